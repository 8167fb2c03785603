import type { AccountingOptions } from './guard/accounting/options.js';
import type { ConditioningOptions } from './guard/conditioning/options.js';
import * as ownDefences from './guard/defences.js';
import type { Defence } from './guard/defences.js';
import type { AccountingFigures, ConditioningFigures } from './guard/events.js';
import { installedRuntime } from './installed.js';

export { CHANNEL, type Frame, type HotLine, type RequestSummary, type RuntimeEvent } from './events.js';
export { GUARD_CHANNEL, type Cost, type GuardEvent, type OffloadFigures } from './guard/events.js';
export { offload, type Offloaded, type OffloadOptions } from './offload/offload.js';
export { QueueFullError } from './offload/queue-full-error.js';
export { TimeoutError } from './timeout-error.js';
export type { AccountingFigures, AccountingOptions, ConditioningFigures, ConditioningOptions, Defence };

/**
 * Runs `work` with a limit of its own, shorter or longer than the process's; `Infinity` lifts the limit. It also
 * applies to each callback and pool task that `work` sets off. In a process that is not patched, it only runs `work`.
 */
export function withTimeout<T>(ms: number, work: () => T): T {
  if (typeof ms !== 'number' || !(ms > 0)) {
    throw new RangeError(`withTimeout needs a positive number of milliseconds, not ${String(ms)}`);
  }
  if (typeof work !== 'function') throw new TypeError(`withTimeout needs a function to run, not ${typeof work}`);
  const runtime = installedRuntime();
  return runtime ? runtime.withTimeout(ms, work) : work();
}

/**
 * Charges each request's event-loop and pool time to its client, on every server in the process. While the process is
 * busy, a client far out of line with the others gets 429. A later call replaces an earlier one, and `--guard`'s.
 */
export function accountResources(options?: AccountingOptions): Defence<AccountingFigures> {
  return (installedRuntime()?.defences ?? ownDefences).accountResources(options);
}

/**
 * On every http and https server in the process: closes stalled connections to make room for new ones, serves subnets
 * in turn under load, and caps TLS renegotiation. A later call replaces an earlier one, and `--guard`'s.
 */
export function conditionConnections(options?: ConditioningOptions): Defence<ConditioningFigures> {
  return (installedRuntime()?.defences ?? ownDefences).conditionConnections(options);
}
