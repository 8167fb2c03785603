// Instruments ES modules. Where Node has no `registerHooks`, this file is also loaded on its hooks thread.
import type { InitializeHook, LoadFnOutput, LoadHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import type { Shift } from '../stacks/columns.js';
import { instrumentModule } from './module-source.js';

export type PostedShifts = [file: string, shifts: Shift[]];

let mainThread: MessagePort;

export const initialize: InitializeHook<MessagePort> = (port) => {
  mainThread = port;
};

export const load: LoadHook = async (url, context, next) =>
  instrumentLoaded(url, await next(url, context), (shifts) => mainThread.postMessage(shifts));

export function instrumentLoaded(
  url: string,
  loaded: LoadFnOutput,
  keep: (shifts: PostedShifts) => void,
): LoadFnOutput {
  // CommonJS gets its checks in `_compile`, which the loader of ES modules goes round when it has types to strip.
  const isTypedCommonJs = String(loaded.format) === 'commonjs-typescript';
  if (!(loaded.format?.startsWith('module') || isTypedCommonJs) || !loaded.source) return loaded;
  const source = typeof loaded.source === 'string' ? loaded.source : new TextDecoder().decode(loaded.source);
  const instrumented = instrumentModule(source, loaded.format);
  if (!instrumented) return loaded;
  keep([isTypedCommonJs && url.startsWith('file:') ? fileURLToPath(url) : url, instrumented.shifts]);
  return { ...loaded, source: instrumented.code };
}
