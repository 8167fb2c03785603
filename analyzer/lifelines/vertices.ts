/** Draws a lifeline as a graph: each vertex is a stretch that holds the loop, or a pool thread, without a break. */
import type { Instruction, ValueId } from '../ir.js';
import type { Call, Frame, Invocation, Site } from '../link/graph.js';
import { placeOf } from '../places.js';
import type { Handler, Lifeline as Reported, Vertex } from '../result.js';
import type { Lifeline } from './lifeline.js';

/** A drawing is for people, and stops here; findings beyond it are put on the last vertex of their handler. */
const MAX_VERTICES = 40;
const MAX_FRAMES = 150;

export interface Mark {
  site: Site;
  handler: Handler;
  fingerprint: string;
}

type Graph = Pick<Reported, 'vertices' | 'edges'>;

export function drawLifeline(lifeline: Lifeline, marks: Mark[]): Graph {
  const graph: Graph = { vertices: [], edges: [] };
  const unplaced = new Set(marks);
  const seen = new Set<Frame>();

  function open(kind: Vertex['kind'], label: string, site: Site, from?: Vertex): Vertex {
    if (from && graph.vertices.length >= MAX_VERTICES) return from;
    const { file, line } = placeOf(site);
    const handler = kind === 'pool-task' ? 'worker-pool' : 'event-loop';
    const vertex: Vertex = { id: graph.vertices.length, kind, handler, label, file, line, findings: [] };
    graph.vertices.push(vertex);
    if (from) graph.edges.push({ from: from.id, to: vertex.id });
    return vertex;
  }

  function mark(vertex: Vertex, frame: Frame, id: number): void {
    for (const found of unplaced)
      if (found.site.frame === frame && found.site.id === id && found.handler === vertex.handler) {
        if (!vertex.findings.includes(found.fingerprint)) vertex.findings.push(found.fingerprint);
        unplaced.delete(found);
      }
  }

  const start = (frame: Frame, from?: Vertex): Vertex =>
    run(frame, open('callback', frame.fn.name || 'callback', frame.closure?.site ?? { frame, id: 0 }, from));

  /** Returns the vertex in which the frame's last instruction runs. */
  function run(frame: Frame, first: Vertex): Vertex {
    if (seen.has(frame) || seen.size >= MAX_FRAMES) return first;
    seen.add(frame);
    let current = first;
    let pending: Vertex | undefined;
    const marked = marks.filter(({ site }) => site.frame === frame).map(({ site }) => site.id);
    const ids =
      marked.length > 0 ? [...new Set([...eventsIn(frame), ...marked])].sort((a, b) => a - b) : eventsIn(frame);
    for (const id of ids) {
      mark(current, frame, id);
      const { call, instruction } = frame.node(id);
      if (call) pending = follow(call, current);
      if (instruction?.op !== 'await') continue;
      const isResumed = pending?.kind === 'continuation';
      current = pending && isResumed ? pending : open('continuation', 'after await', { frame, id }, pending ?? current);
      pending = undefined;
    }
    return current;
  }

  /** Returns the vertex whose end an `await` of the call waits for, if that is another one. */
  function follow(call: Call, current: Vertex): Vertex | undefined {
    const task = isPooled(call) ? open('pool-task', call.name, call, current) : undefined;
    if (task) mark(task, call.frame, call.id);
    let last = task;
    for (const { callee, timing } of seen.size < MAX_FRAMES ? invocationsAt(call) : []) {
      const end = timing === 'now' ? run(callee, current) : seen.has(callee) ? current : start(callee, task ?? current);
      if (timing === 'now' && end !== current) last = end;
    }
    return last;
  }

  let previous: Vertex | undefined;
  for (const frame of lifeline.handlers.flatMap(({ frames }) => frames)) previous = start(frame, previous);
  for (const { site, handler, fingerprint } of unplaced) {
    const kind = handler === 'worker-pool' ? 'pool-task' : 'callback';
    const vertex = graph.vertices.findLast((one) => one.handler === handler) ?? open(kind, 'handler', site, previous);
    if (!vertex.findings.includes(fingerprint)) vertex.findings.push(fingerprint);
  }
  return graph;
}

const isPooled = ({ rows, name }: Call): boolean =>
  rows.some(({ timing }) => timing === 'pool') && !name.endsWith('Sync');

const events = new WeakMap<Frame, ValueId[]>();

/** The instructions that can start a vertex or lead to one. */
function eventsIn(frame: Frame): ValueId[] {
  let ids = events.get(frame);
  if (!ids) {
    const isEvent = ({ op }: Instruction, id: ValueId): boolean => {
      const call = op === 'call' ? frame.node(id).call : undefined;
      return op === 'await' || (call !== undefined && (isPooled(call) || invocationsAt(call).length > 0));
    };
    events.set(frame, (ids = frame.fn.code.flatMap((made, id) => (isEvent(made, id) ? id : []))));
  }
  return ids;
}

const byCall = new WeakMap<Frame, Map<Call | undefined, Invocation[]>>();

function invocationsAt(call: Call): Invocation[] {
  let groups = byCall.get(call.frame);
  if (!groups) {
    byCall.set(call.frame, (groups = new Map()));
    for (const invocation of call.frame.callees)
      groups.set(invocation.call, [...(groups.get(invocation.call) ?? []), invocation]);
  }
  return groups.get(call) ?? [];
}
