import type { Node, Placed, Variable } from '../ir.js';
import type { Site } from '../project/site.js';
import type { Activation, Iteration } from './activation.js';
import type { Code } from './code.js';
import type { End, Fork } from './heap.js';
import type { Summary } from './summaries.js';
import { ABSENT, Slot } from './values.js';
import type { Call, Guard, Obj, Unknown, Value } from './values.js';

/** Where `return`, `break` or `continue` goes on, with the paths that have jumped there so far. */
export interface Target {
  fork: Fork;
  ends: End[];
}

/** A recursive call. It is made once the outer call is over, and has a summary that it may fit. */
export interface Postponed {
  work: () => Value;
  result: Unknown;
}

/** A function while it runs. */
export class Frame {
  readonly slots: (Slot | undefined)[];
  readonly returns: Target;
  labels: Target[] | undefined = undefined;
  loops: Iteration | undefined = undefined;
  /** How many tests that could go either way decide whether this point is reached. */
  undecided = 0;
  /** Callbacks that wait until the function is over. */
  waiting: (() => void)[] | undefined = undefined;
  /** What unknown code is to give each of those that start-up has handed to it. */
  answers: Map<Value, Unknown[]> | undefined = undefined;
  postponed: Postponed[] | undefined = undefined;
  /** The input in what has been thrown, and not yet caught. */
  thrown: Unknown | undefined = undefined;
  rejects = false;
  /** What held before the promise was made whose `then` or `catch` is being called. */
  beforePromise: Guard | undefined = undefined;
  /** Set once a postponed call leads here: how many of those have been run, by their sites. */
  recursions: Map<Site, number> | undefined;
  /** How many loops are being unrolled around this point. */
  unrolling = 0;
  /** At start-up: the step at which its outermost loop began, put forward by what that loop has called. */
  loopStart: number | undefined = undefined;
  /** The elements that it has taken by a computed index, so that a check of `a[i]` holds for the next `a[i]`. */
  picks: Unknown[] | undefined = undefined;
  /** Where the machine's count of steps outside large runs stood when it began. */
  firstStep = 0;
  /** How many of its own steps are on its function's account. */
  charged = 0;
  isGivenUp = false;
  /** It is a small part of a run that has taken long. */
  startsTired = false;
  /** For a general run: takes its summary, once before its postponed calls are made and once after. */
  keep: ((summary: Summary) => void) | undefined = undefined;
  /** For a generator: what it has yielded, and what `next` was given. */
  yields: Obj | undefined = undefined;
  sent: Value = undefined;

  constructor(
    readonly code: Code,
    readonly closure: Obj | undefined,
    readonly call: Call,
    readonly activation: Activation,
    fork: Fork,
    readonly caller: Frame | undefined,
  ) {
    this.slots = closure ? [] : code.module.slots;
    this.recursions = caller?.recursions;
    this.returns = { fork, ends: [] };
  }

  siteOf(node: Node & Placed): Site {
    return this.code.module.isStandIn ? this.call.site : this.code.siteOf(node);
  }

  slotOf({ op, index }: Variable): Slot {
    if (op === 'captured') return this.closure?.captures?.[index] as Slot;
    if (op === 'local') return this.slots[index] ?? this.declare(index, ABSENT, this.activation.start);
    const { module } = this.code;
    return (module.slots[index] ??= variable(module.code(0), index, ABSENT, module.record.born));
  }

  declare(index: number, value: Value, born: number): Slot {
    return (this.slots[index] = variable(this.code, index, value, born));
  }
}

function variable({ ir: { shared } }: Code, index: number, value: Value, born: number): Slot {
  const slot = new Slot(value, born);
  if (shared.length > 0) slot.isShared = shared.includes(index);
  return slot;
}
