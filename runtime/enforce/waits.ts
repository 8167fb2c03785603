// Calls that wait rather than work, and take a timeout of their own.
import childProcess, { type SpawnSyncOptions, type SpawnSyncReturns } from 'node:child_process';
import { apply, wrap } from '../patch.js';
import { remainingMs, timedOut } from './clock.js';

export function limitWaits(): void {
  for (const name of ['execSync', 'execFileSync', 'spawnSync']) limitChild(name);

  wrap(Atomics, 'wait', (wait, receiver, args) => {
    const ms = Math.max(remainingMs(), 0);
    if (Number(args[3]) <= ms) return apply(wait, receiver, args);
    const outcome: unknown = apply(wait, receiver, [args[0], args[1], args[2], ms]);
    if (outcome === 'timed-out') throw timedOut('Atomics.wait');
    return outcome;
  });
}

function limitChild(name: string): void {
  const api = `child_process.${name}`;
  wrap(childProcess, name, (original, receiver, args) => {
    const ms = remainingMs();
    if (ms <= 0) throw timedOut(api);
    // The list of arguments before the options may be left out, or be null.
    const position = name !== 'execSync' && (Array.isArray(args[1]) || (args[1] ?? null) === null) ? 2 : 1;
    const options = (args[position] ?? {}) as SpawnSyncOptions;
    if (ms === Infinity || typeof options !== 'object' || (options.timeout || Infinity) <= ms) {
      return apply(original, receiver, args);
    }
    args[position] = { ...options, timeout: Math.ceil(ms), killSignal: 'SIGKILL' };
    let result: unknown;
    try {
      result = apply(original, receiver, args);
    } catch (error) {
      throw wasKilled(error) ? timedOut(api) : error;
    }
    if (wasKilled((result as SpawnSyncReturns<unknown> | null)?.error)) throw timedOut(api);
    return result;
  });
}

function wasKilled(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === 'ETIMEDOUT';
}
