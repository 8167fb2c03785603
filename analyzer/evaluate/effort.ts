/**
 * How much work a function has been in requests, which decides how exactly it is followed from then on. A run's own steps
 * are those of its body and of the small runs that it leads to. A large run has its own account.
 */
import type { Code } from './code.js';
import type { Frame } from './frame.js';
import type { Machine } from './machine.js';

const LARGE_RUN = 60;
/** A function is in such a class once its runs have taken that many steps of their own, each on average and in all. */
const COSTLY = { each: LARGE_RUN, inAll: 400 };
const BUSY = { each: 0, inAll: 2500 };
const HEAVY = { each: 300, inAll: BUSY.inAll };
/** A run is tired past the first of these, and is given up past the second. */
export const STEPS_FOR_A_RUN = { fresh: 400, most: 30_000 };
/** A loop of start-up's is tired once it has taken this many steps of its own, and none has added a handler. */
export const STEPS_FOR_A_LOOP = 100_000;

const hasTaken =
  ({ each, inAll }: typeof COSTLY) =>
  ({ ownSteps, requestRuns }: Code): boolean =>
    ownSteps >= inAll && ownSteps >= requestRuns * each;

/** It gets general summaries. */
export const isCostly = hasTaken(COSTLY);
/** Its general runs take any data that has differed for input, so that input needs no further run. */
export const isBusy = hasTaken(BUSY);
/** Each further run of it costs much, so all are general, and tired from the start. */
export const isHeavy = hasTaken(HEAVY);

/** A heavy function may take this many steps in all. Past a package's first million, that falls, so that every scan ends. */
const STEPS_FOR_A_FUNCTION = { most: 150_000, least: 3000, fallsFrom: 1_000_000 };

/** It is not run again. */
export function isSpent({ largeSteps }: Machine, code: Code): boolean {
  const { most, least, fallsFrom } = STEPS_FOR_A_FUNCTION;
  return isHeavy(code) && code.ownSteps > Math.max(least, most * Math.min(1, fallsFrom / largeSteps) ** 3);
}

/** Thrown when the running function has used up the steps of its own. */
export class RunTooLong extends Error {}

/** Opens a run's account. A tired caller hands that on, but to a function that requests have yet to run. */
export function beginRun(m: Machine, frame: Frame): void {
  const { code } = frame;
  const isPart = (): boolean => code.module.isStandIn || code.requestRuns > 0 || isWrittenIn(code, m.frame);
  frame.startsTired = isHeavy(code) || (m.isTired && isPart());
  frame.firstStep = m.steps - m.largeSteps;
}

function isWrittenIn(inner: Code, { code, caller }: Frame): boolean {
  if (code.module.isStandIn && caller) return isWrittenIn(inner, caller);
  return code.module === inner.module && code.id === inner.ir.parent;
}

/** Puts the running function's steps so far on its account. */
export function charge({ frame, ownSteps }: Machine): void {
  frame.code.ownSteps += ownSteps - frame.charged;
  frame.charged = ownSteps;
}

export function endRun(m: Machine): void {
  const { frame, ownSteps } = m;
  charge(m);
  frame.code.requestRuns++;
  if (ownSteps >= LARGE_RUN && !frame.code.module.isStandIn) m.largeSteps += ownSteps;
}

/** Runs a loop, and at start-up keeps an account of its steps. */
export function asLoop({ frame, heap, steps }: Machine, loop: () => void): undefined {
  if (heap.isInRequest || frame.loopStart !== undefined) return void loop();
  frame.loopStart = steps;
  try {
    loop();
  } finally {
    frame.loopStart = undefined;
  }
}

/** Takes the steps of a call, or of loading a file, off the account of the loop around it. */
export function excuse(frame: Frame | undefined, steps: number): void {
  if (frame?.loopStart !== undefined) frame.loopStart += steps;
}
