/** Runs attempts, and says how each has ended. */
import { runTimer } from '../concrete/builtins/promises.js';
import { Halt } from '../concrete/meter.js';
import type { Meter } from '../concrete/meter.js';
import { BLIND, Thrown } from '../concrete/things.js';
import type { Attempt } from './attempt.js';
import { Supply } from './supply.js';
import type { Filler } from './supply.js';

export interface Conditions {
  steps: number;
  /** How many copies there are of what the attempt repeats. */
  count?: number;
  filler?: Filler;
  isFresh?: boolean;
  /** No loop is halted for its number of rounds. */
  isPatient?: boolean;
  /** What the meter is to keep. */
  watch?: Partial<Pick<Meter, 'hints' | 'gaps' | 'onRound'>>;
}

export const STEPS_FOR_AN_ATTEMPT = 50_000;
/** What setting up a run costs the analyzer. */
export const STEPS_FOR_A_RUN = 1500;
const MOST_TIMERS = 32;

/** Undefined if the program has come to its end, or has thrown. */
export function haltOf(work: () => void): Halt | undefined {
  try {
    return void work();
  } catch (error) {
    if (error instanceof Halt) return error;
    if (error instanceof Thrown) return undefined;
    // The host has run out of stack, or has refused a length that the program asked for.
    if (error === BLIND || error instanceof RangeError) return new Halt('other');
    throw error;
  }
}

export function run(
  attempt: Attempt,
  { steps, count = 1, filler, isFresh = false, isPatient = false, watch }: Conditions,
): Halt | undefined {
  const { meter } = attempt.entry;
  const world = attempt.entry.world(isFresh);
  meter.startRun(steps, attempt.guesses);
  meter.spent += STEPS_FOR_A_RUN;
  if (!world) return new Halt('other');
  Object.assign(meter, { isPatient }, watch);
  world.forgetRun();
  attempt.isAccepted = attempt.isPrinted = false;
  const halt = haltOf(() => {
    attempt.entry.run(world, new Supply(world, attempt, count, filler));
    for (let turn = 0; world.timers.length > 0 && turn < MOST_TIMERS; turn++) runTimer(world);
    attempt.isAccepted = true;
  });
  meter.hints = meter.gaps = meter.onRound = undefined;
  // A client can send a text for a list. A library's caller who does so has made a mistake of their own.
  const isMisuse = meter.misfits > 0 && attempt.entry.lifeline.export;
  // Only a run that the search can go on from uses up what is new.
  if (halt || isMisuse || !filler) meter.uncover();
  return isMisuse ? new Halt('other') : halt;
}
