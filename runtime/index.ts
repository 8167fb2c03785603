import { installedRuntime } from './installed.js';

export { CHANNEL, type Frame, type RequestSummary, type RuntimeEvent } from './events.js';
export { TimeoutError } from './timeout-error.js';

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
