/** Draws a lifeline as a graph: each vertex is a stretch that holds the loop, or a pool thread, without a break. */
import type { Activation } from '../evaluate/activation.js';
import { placeOf } from '../project/site.js';
import type { Site } from '../project/site.js';
import type { Handler, Lifeline as Reported, Vertex } from '../result.js';
import type { Lifeline } from './lifeline.js';

/** A drawing is for people, and stops here; findings beyond it are put on the last vertex of their handler. */
const MAX_VERTICES = 40;
const MAX_FUNCTIONS = 150;

export interface Mark {
  site: Site;
  handler: Handler;
  finding: string;
}

type Graph = Pick<Reported, 'vertices' | 'edges'>;

export function drawLifeline({ runs, registration }: Lifeline, marks: Mark[]): Graph {
  const graph: Graph = { vertices: [], edges: [] };
  const unplaced = new Set(marks);
  const seen = new Set<Activation['code'] | Activation>();

  function open(kind: Vertex['kind'], label: string, site: Site, from?: Vertex): Vertex {
    if (from && graph.vertices.length >= MAX_VERTICES) return from;
    const { file, line } = placeOf(site);
    const handler = kind === 'pool-task' ? 'worker-pool' : 'event-loop';
    const vertex: Vertex = { id: graph.vertices.length, kind, handler, label, file, line, findings: [] };
    graph.vertices.push(vertex);
    if (from) graph.edges.push({ from: from.id, to: vertex.id });
    return vertex;
  }

  function mark(vertex: Vertex | undefined, isHere: (site: Site) => boolean): void {
    for (const found of unplaced)
      if (found.handler === vertex?.handler && isHere(found.site)) {
        if (!vertex.findings.includes(found.finding)) vertex.findings.push(found.finding);
        unplaced.delete(found);
      }
  }

  function start(activation: Activation, at: Site, from?: Vertex): Vertex {
    const code = activation.code?.module.isStandIn ? undefined : activation.code;
    return run(activation, open('callback', code?.ir.name || 'callback', code?.site ?? at, from));
  }

  /** Returns the vertex in which the call ends. */
  function run(activation: Activation, first: Vertex): Vertex {
    const { code, beats = [] } = activation;
    const identity = code?.module.isStandIn ? activation : code;
    if (seen.has(identity) || seen.size >= MAX_FUNCTIONS) return first;
    seen.add(identity);
    let current = first;
    /** What an `await` here waits for, and the latest task on the pool. */
    let pending: Vertex | undefined;
    let task: Vertex | undefined;
    const drawn = new Set<Site>();
    for (const beat of beats) {
      const { site } = beat;
      if ('callee' in beat) {
        if (beat.timing === 'now') pending = [run(beat.callee, current)].find((end) => end !== current) ?? pending;
        else if (!seen.has(beat.callee.code) && !seen.has(beat.callee))
          start(beat.callee, site, (beat.timing === 'pool' && task) || current);
      } else if (beat.kind === 'step') for (const vertex of [current, task]) mark(vertex, (other) => other === site);
      else if (drawn.size === drawn.add(site).size) continue;
      else if (beat.kind === 'pool')
        pending = task = open('pool-task', site.node?.op === 'call' ? site.node.name : 'task', site, current);
      else {
        current =
          pending?.kind === 'continuation' ? pending : open('continuation', 'after await', site, pending ?? current);
        pending = undefined;
      }
    }
    mark(current, ({ module, functionId }) => module === code?.site.module && functionId === code.id);
    return current;
  }

  let previous: Vertex | undefined;
  for (const beat of runs.at(-1)?.beats ?? []) if ('callee' in beat) previous = start(beat.callee, beat.site, previous);
  for (const { site, handler, finding } of unplaced) {
    const kind = handler === 'worker-pool' ? 'pool-task' : 'callback';
    const vertex =
      graph.vertices.findLast((one) => one.handler === handler) ??
      open(kind, 'handler', site.node ? site : registration.site, previous);
    if (!vertex.findings.includes(finding)) vertex.findings.push(finding);
  }
  return graph;
}
