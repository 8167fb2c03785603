/**
 * Routes that share one function, which runs the callbacks in each route's settings: `guarded({ handler })`, or a loop
 * over a table. Linking sees that function call them all; this says which belong to which lifeline.
 */
import type { Folder } from '../fold/folder.js';
import type { Frame, Invocation, Node } from '../link/graph.js';
import { isCallable } from '../link/registry.js';
import { ObjectToken } from '../link/tokens.js';
import type { Token } from '../link/tokens.js';
import type { Lifeline } from './lifeline.js';

/** From a route back to the factory that made its handler, through exports, imports and lists. */
const MAX_STEPS_BACK = 40;
/** `{ hooks: { before: [check] } }` */
const MAX_NESTING = 3;

export interface Settings {
  callbacks: Set<Token>;
  /** The shared functions that they are handed to. */
  runners: Frame[];
}

/** Level by level, so that an object is read once, however many others hold it. */
export function callbacksIn(tokens: readonly Token[]): Token[] {
  const reached = new Set(tokens);
  for (let depth = 0, read = 0; depth < MAX_NESTING; depth++) {
    const holders = [...reached].slice(read).filter((token) => token instanceof ObjectToken);
    read = reached.size;
    for (const { stores } of holders)
      for (const { value } of stores) if (!value.isVague) for (const token of value.tokens) reached.add(token);
  }
  return [...reached].filter(isCallable);
}

/** What is given to the calls that made these handlers. */
export function settingsBehind(handlers: Node[], folder: Folder): Settings {
  const settings: Settings = { callbacks: new Set(), runners: [] };
  const nodes = new Set(handlers);
  for (const node of nodes) {
    const { call } = node;
    for (const { callee } of call?.targets ?? []) if (callee.callers.length > 1) settings.runners.push(callee);
    for (const { tokens } of call?.targets.length ? call.written : [])
      for (const token of callbacksIn(tokens)) settings.callbacks.add(token);
    for (const source of call?.written ?? sourcesOf(node, folder))
      if (nodes.size < MAX_STEPS_BACK && source.tokens.length > 0) nodes.add(source);
  }
  return settings;
}

function sourcesOf({ instruction: made, frame, inflows = [], made: list }: Node, folder: Folder): Node[] {
  const stored = (holder: Node, key: string): Node[] => folder.fields(holder, key).map(({ value }) => value);
  if (made?.op === 'load') return stored(frame.node(made.object), made.key);
  if (made?.op === 'outer') return [frame.enclosing(1).node(made.value)];
  if (made?.op === 'object' && made.isArray) return list?.stores.map(({ value }) => value) ?? [];
  return inflows.flatMap((inflow) =>
    inflow.kind === 'copy' ? inflow.from : inflow.kind === 'load' ? stored(inflow.from, inflow.key) : [],
  );
}

export class Callbacks {
  private readonly all = new Set<Token | undefined>();
  private readonly runners = new Set<Frame>();

  constructor(lifelines: Lifeline[]) {
    for (const settings of new Set(lifelines.flatMap(({ chain }) => chain.map((entry) => entry.settings)))) {
      for (const token of settings.callbacks) this.all.add(token);
      for (const frame of settings.runners) this.runners.add(frame);
    }
  }

  /** Whether shared code calls some route's callback here. */
  isDispatch({ callee, call, handler }: Invocation): boolean {
    if (!call || handler || !this.all.has(callee.closure)) return false;
    for (let frame: Frame | undefined = call.frame; frame; frame = frame.parent)
      if (this.runners.has(frame)) return true;
    return call.targets.length > 1;
  }
}

/** False if the lifeline has settings of its own for this dispatch, and the callback is not in them. */
export function takesDispatch({ chain }: Lifeline, { callee: { closure }, call }: Invocation): boolean {
  if (!closure || !call || chain.some(({ settings }) => settings.callbacks.has(closure))) return true;
  return !chain.some(
    ({ settings: { runners, callbacks } }) =>
      runners.some((runner) => call.frame.isInside(runner)) ||
      (callbacks.size > 0 && call.targets.some(({ callee }) => callee.closure && callbacks.has(callee.closure))),
  );
}
