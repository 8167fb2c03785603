/** What is left of a call once it has run: who made it, and what it relied on. Together they are the call graph. */
import type { Traits } from '../models/traits.js';
import type { Site } from '../project/site.js';
import type { Code } from './code.js';
import type { Guard, Moment, Obj, Slot, Unknown, Value } from './values.js';

/** When a callback runs. `pool` means after a task on the worker pool. */
export type Timing = 'now' | 'later' | 'pool';

/** One call, made at a moment in its caller. */
export interface Edge extends Moment {
  callee: Activation;
  timing: Timing;
  /** Set if a summary stood in for the call: the caller's values, by those that the summary was made with. */
  bindings: Map<Unknown, Unknown> | undefined;
  isRecursive: boolean;
}

/** A loop, or a call that goes through a collection, whose number of rounds input may set. */
export interface Iteration extends Moment {
  extent: Unknown;
  /** What to ask of the extent: `ITEMS` of a collection, or `COUNT` of a number. */
  measure: Traits;
  /** When its first round began. */
  start: number;
  /** Whether other work gets a turn between its rounds. */
  awaits: boolean;
}

/** What a drawing of a lifeline shows of a call, in order. */
export type Beat = Edge | { kind: 'await' | 'pool' | 'step'; site: Site };

export interface Read {
  value: Value;
  writtenAt: number;
}

export class Activation {
  callers: Edge[] = [];
  beats: Beat[] | undefined = undefined;
  /** The slots from before its start that it has read, and the objects whose fields it has listed. */
  reads: Map<Slot, Read> | undefined = undefined;
  listed: Map<Obj | Unknown, Set<string>> | undefined = undefined;
  /** It has done something that no summary can repeat, such as adding a route. */
  isImpure: boolean;
  /** No summary will be made of it or of its callers, so what it reads is not noted. */
  isBlind: boolean;
  /** Something in the frozen heap that it read has since been written. */
  isStale = false;
  /** The outermost call that has yet to make a recursive call on its behalf. */
  waitsFor: Activation | undefined = undefined;
  /** It, or something that it calls, talks to a database or another server. */
  usesStore = false;
  /** What held each time that it asked a store for something other than who the client is. */
  storeGuards: (Guard | undefined)[] | undefined = undefined;
  isOver = false;
  /** No request leads to it. */
  isPruned = false;
  /** The fewest calls by which a request gets to it, once the call graph is pruned. */
  depth = 0;
  /** What held when it came back. */
  exit: Guard | undefined = undefined;

  constructor(
    /** None for start-up, or for a request as a whole. */
    readonly code: Code | undefined,
    readonly start: number,
    /** What was born before this was frozen when it ran. */
    readonly frozenBefore = 0,
  ) {
    this.isImpure = this.isBlind = code === undefined;
  }

  /** Most have one caller, and a push would make room for 17. */
  addCaller(edge: Edge): void {
    if (this.callers.length === 0) this.callers = [edge];
    else this.callers.push(edge);
  }
}

/** The activations that lead to these, and these too. */
export function withCallers(activations: Iterable<Activation>): Set<Activation> {
  const found = new Set(activations);
  for (const { callers } of found) for (const { activation } of callers) found.add(activation);
  return found;
}
