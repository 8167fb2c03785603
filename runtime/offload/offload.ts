import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { basename, isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { OffloadFigures } from '../guard/events.js';
import { settle, show, whole, type OptionTable } from '../guard/options.js';
import { Unit } from './unit.js';

export interface OffloadOptions {
  /** How long a call may run, from when a thread takes it. Default 1000. */
  timeoutMs?: number;
  /** How long a call may wait for a thread. Default 5000. */
  maxWaitMs?: number;
  /** How many calls may wait. Default 100. */
  maxQueue?: number;
  /** Default: one less than the machine's cores, from 1 to 4. */
  maxThreads?: number;
  /** How long a thread beyond the first is kept with nothing to do. Default 10000. */
  idleMs?: number;
}

export type OffloadSettings = Required<OffloadOptions>;

type AnyFunction = (...args: never[]) => unknown;

export interface Offloaded<Work extends AnyFunction> {
  (...args: Parameters<Work>): Promise<Awaited<ReturnType<Work>>>;
  /** Settles when the first thread has loaded the function. */
  readonly ready: Promise<void>;
  figures(): OffloadFigures;
  /** Rejects the calls that are unfinished, and ends the threads. An idle unit does not keep the process alive. */
  close(): Promise<void>;
}

const OPTIONS: OptionTable<OffloadSettings> = {
  timeoutMs: whole(1000, 1),
  maxWaitMs: whole(5000, 1),
  maxQueue: whole(100, 0, 1_000_000),
  // A core is left for the event loop.
  maxThreads: whole(Math.min(Math.max(availableParallelism() - 1, 1), 4), 1, 1024),
  idleMs: whole(10_000, 1),
};

/**
 * Gives one exported function a queue and worker threads of its own, so that its worst input holds up only its own
 * callers. `module` is an absolute path or a file URL. Arguments are copied at the call.
 */
export function offload<Work extends AnyFunction = (...args: unknown[]) => unknown>(
  module: string | URL,
  exportName: string,
  options?: OffloadOptions,
): Offloaded<Work> {
  const path = locate(module);
  if (typeof exportName !== 'string' || exportName === '') {
    throw new TypeError(`offload: the export's name must be a string, such as "default", not ${show(exportName)}`);
  }
  const settings = settle('offload', OPTIONS, options);
  const unit = new Unit(`${basename(path)}#${exportName}`, { url: pathToFileURL(path).href, exportName }, settings);
  const call = (...args: unknown[]): Promise<unknown> => unit.call(args);
  const controls = { ready: unit.ready, figures: () => unit.figures(), close: () => unit.close() };
  return Object.assign(call, controls) as Offloaded<Work>;
}

function locate(module: unknown): string {
  const text = module instanceof URL ? module.href : module;
  const path = typeof text === 'string' && text.startsWith('file:') ? fileURLToPath(text) : text;
  if (typeof path !== 'string' || !isAbsolute(path)) {
    throw new TypeError(
      `offload: the module must be an absolute path or a file URL, not ${show(text)}; ` +
        'use new URL(path, import.meta.url) or require.resolve(path)',
    );
  }
  try {
    return createRequire(path).resolve(path);
  } catch {
    throw new TypeError(`offload: cannot find the module ${path}`);
  }
}
