/** What the middleware before a handler has done to the request: checked parts of it, or replaced them. */
import type { Frame, Handler, Node } from '../link/graph.js';
import { isPerRequest } from '../link/tokens.js';
import { memoized } from '../memoized.js';
import { follows } from './guards.js';
import type { Guards } from './guards.js';
import { accessOf, either } from './limits.js';
import type { Fact, Facts } from './limits.js';

/** Enough for a middleware, the wrapper round it, and a callback in it. */
const MAX_CALL_DEPTH = 3;

export class EarlierHandlers {
  private readonly known = new Map<Handler, Fact[]>();
  private readonly replaced = new Map<Handler, string[][]>();

  constructor(private readonly guards: Guards) {}

  /** What holds of the request whenever the handler lets it go on. The facts' fields start at the request. */
  checksOf(handler: Handler): Fact[] {
    let facts = this.known.get(handler);
    if (!facts) {
      const passes = framesOf(handler)
        .flatMap(({ calls }) => calls)
        .filter(({ rows }) => rows.some((row) => row.continues));
      const ends =
        passes.length > 0
          ? passes.filter(({ args }) => args.length === 0).map(({ frame, guard }) => this.guards.at(frame, guard))
          : handler.frames.flatMap((frame) => this.onPassing(frame, handler));
      const [request] = handler.frames.map((frame) => frame.param(0));
      facts = request ? [...(either(ends.map((end) => aboutRequest(end, request))) ?? [])] : [];
      this.known.set(handler, facts);
    }
    return facts;
  }

  /** Whether it assigns to that part, so that later reads get what it stored and not what the client sent. */
  replaces(handler: Handler, fields: readonly string[]): boolean {
    let stored = this.replaced.get(handler);
    if (!stored) this.replaced.set(handler, (stored = framesOf(handler).flatMap(storesOnRequest)));
    return stored.some((path) => path.every((field, index) => field === fields[index]));
  }

  /** What holds at each return that does not turn the request away. */
  private onPassing(frame: Frame, { registration }: Handler): Facts[] {
    if (registration.isGate) return [this.guards.onReturn(frame, 'truthy')];
    const answers = frame.calls.filter(({ rows }) => rows.some((row) => row.answers));
    if (answers.length === 0) return [this.guards.onReturn(frame, 'returned')];
    return frame.fn.returns
      .filter(({ guard }) => !answers.some((answer) => follows(frame, guard, answer.guard)))
      .map(({ guard }) => this.guards.at(frame, guard));
  }
}

/** The handler's own frames, and those that it hands the request on to. */
export const framesOf = memoized(({ frames }: Handler): Frame[] => {
  const found = new Set(frames);
  const seen = new Set(frames);
  for (let depth = 0, layer = frames; depth < MAX_CALL_DEPTH; depth++) {
    const next: Frame[] = [];
    for (const { callees } of layer)
      for (const { callee } of callees) {
        if (seen.has(callee)) continue;
        seen.add(callee);
        if (frames.some((own) => callee.isInside(own)) || takesRequest(callee)) next.push(callee);
      }
    for (const frame of (layer = next)) found.add(frame);
  }
  return [...found];
}, new WeakMap());

export const isRequest = ({ tokens }: Node): boolean => tokens.some(isPerRequest);

const takesRequest = (frame: Frame): boolean =>
  isRequest(frame.param(0)) || (frame.parent ? takesRequest(frame.parent) : false);

/** Gives facts from different frames the one root. */
const aboutRequest = (facts: Facts, request: Node): Facts =>
  facts?.filter(({ root }) => isRequest(root)).map((fact) => ({ ...fact, root: request }));

const storesOnRequest = memoized(
  (frame: Frame): string[][] =>
    frame.fn.code.flatMap((made) => {
      if (made.op !== 'store') return [];
      const { root, fields } = accessOf(frame.node(made.object));
      // What is stored deeper than this is not tracked, and a conditional store leaves the old value on other paths.
      const isTracked = isRequest(frame.node(made.object)) && isRequest(root);
      return isTracked && !isDefault(frame, made.guard, made.key) ? [[...fields, made.key]] : [];
    }),
  new WeakMap(),
);

/** `if (!req.query.page) req.query.page = 1` */
function isDefault(frame: Frame, guard: number, key: string): boolean {
  const condition = frame.fn.guards[guard];
  if (!condition || !('test' in condition) || condition.kind === 'returned') return false;
  const test = frame.node(condition.test).instruction;
  const tested =
    test?.op === 'unary' ? test.operand : test?.op === 'binary' && test.operator.includes('==') ? test.left : -1;
  return tested >= 0 && accessOf(frame.node(tested)).fields.at(-1) === key;
}
