// Instruments ES modules. Where Node has no sound `registerHooks`, this file is also loaded on its hooks thread.
import type { InitializeHook, LoadFnOutput, LoadHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { instrumentModule, type LoadedScript } from './module-source.js';

export interface HooksData {
  port: MessagePort;
  /** This file is registered again after each of the program's hooks, and only the latest copy acts. */
  generation: number;
  latest: Int32Array;
  ownPackage: string;
}

/** The checks, as functions that do nothing. */
const IDLE_HELPERS = {
  __ehp: () => undefined,
  __ehpExec: (value: unknown) => value,
  __ehpKeyed: (value: unknown) => value,
  __ehpEval: (source: unknown) => source,
  __ehpCompile: (_: unknown, ...args: unknown[]) => args,
};

let data: HooksData;

export const initialize: InitializeHook<HooksData> = (given) => {
  data = given;
  // The program's own hooks are loaded through this one, and run on this thread.
  for (const [name, value] of Object.entries(IDLE_HELPERS)) Reflect.defineProperty(globalThis, name, { value });
};

export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context);
  if (Atomics.load(data.latest, 0) !== data.generation) return loaded;
  // CommonJS that a hook has given a source never reaches `_compile`.
  if (!loaded.format?.startsWith('commonjs') && !goesRoundCompile(loaded)) return loaded;
  return instrumentLoaded(url, loaded, data.ownPackage, (script) => data.port.postMessage(script));
};

/** CommonJS gets its checks in `_compile`, which the loader of ES modules goes round when it has types to strip. */
export function goesRoundCompile({ format }: LoadFnOutput): boolean {
  return String(format).startsWith('module') || String(format) === 'commonjs-typescript';
}

export function instrumentLoaded(
  url: string,
  loaded: LoadFnOutput,
  ownPackage: string,
  keep: (script: LoadedScript) => void,
): LoadFnOutput {
  if (!loaded.source) return loaded;
  const source = typeof loaded.source === 'string' ? loaded.source : new TextDecoder().decode(loaded.source);
  const file = url.startsWith('file:') ? fileURLToPath(url) : url;
  const instrumented = instrumentModule(source, file, loaded.format, ownPackage);
  if (!instrumented) return loaded;
  keep(instrumented.script);
  return { ...loaded, source: instrumented.code };
}
