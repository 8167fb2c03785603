// Instruments ES modules. Where Node has no `registerHooks`, this file is also loaded on its hooks thread.
import type { InitializeHook, LoadFnOutput, LoadHook } from 'node:module';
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
  if (!loaded.format?.startsWith('module') || !loaded.source) return loaded;
  const source = typeof loaded.source === 'string' ? loaded.source : new TextDecoder().decode(loaded.source);
  const instrumented = instrumentModule(source, loaded.format);
  if (!instrumented) return loaded;
  keep([url, instrumented.shifts]);
  return { ...loaded, source: instrumented.code };
}
