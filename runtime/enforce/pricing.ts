// Some calls cannot be interrupted. Their cost is estimated first, from a small run of the same work on this machine.
import { apply, replace } from '../patch.js';
import { now } from '../time.js';
import { taskBeingQueued } from '../watch/pool-calls.js';
import { refused, remainingMs, timedOut } from './clock.js';

/** Milliseconds. It may throw on arguments that make no sense: the call itself then says what is wrong. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each estimate knows its own API's arguments
export type Estimate = (this: any, ...args: any[]) => number;

const NEGLIGIBLE_MS = 2;
/** Estimates are rough, so a call near the limit gets the benefit of the doubt. */
const DOUBT = 1.25;

/** The quickest of a few runs, which is the one least disturbed by other processes. */
export function timeOf(work: () => unknown, runs = 3): number {
  let quickest = Infinity;
  for (let run = 0; run < runs; run++) {
    const start = now();
    work();
    quickest = Math.min(quickest, now() - start);
  }
  return quickest;
}

const rates = new Map<string, number>();

/** The time for one unit of some work, measured once. */
export function rateOf(name: string, units: number, work: () => unknown): number {
  const rate = rates.get(name) ?? timeOf(work) / units;
  rates.set(name, rate);
  return rate;
}

/** Refuses a call, on the loop or on the pool, that would take longer than it may. */
export function refuseIfDear(owner: object, prefix: string, name: string, estimate: Estimate): void {
  const api = `${prefix}.${name}`;
  replace(owner, name, (original) => {
    return function (this: unknown, ...args) {
      const cost = costOf(estimate, this, args);
      if (!(cost > NEGLIGIBLE_MS)) return apply(original, this, args);
      const task = taskBeingQueued();
      const allowed = task ? task.allowedMs : remainingMs();
      if (allowed <= 0) throw timedOut(api);
      if (cost > allowed * DOUBT) {
        const reason = `it would take about ${Math.round(cost)} ms, and has ${Math.round(allowed)} ms`;
        if (task) return task.refuse(reason);
        throw refused(api, reason);
      }
      const result: unknown = apply(original, this, args);
      // Thrown here, so that it does not land in whatever runs next.
      if (!task && remainingMs() <= 0) throw timedOut(api);
      return result;
    };
  });
}

function costOf(estimate: Estimate, receiver: unknown, args: unknown[]): number {
  try {
    return apply(estimate, receiver, args);
  } catch {
    return 0;
  }
}
