import { fileURLToPath } from 'node:url';
import type { Frame } from '../events.js';
import { ForeignError } from '../realm.js';
import { originalColumn } from './columns.js';

/** A stack that is taken but not yet read. Reading is the dear part, and most are never read. */
export interface Trace {
  readonly stack: NodeJS.CallSite[] | string;
}

export const FRAMES_KEPT = 100;
const BRIDGES = ['node:vm', 'node:async_hooks', 'node:internal/async_local_storage/'];
const RUNTIME_FOLDER = new URL('..', import.meta.url).href;

ForeignError.prepareStackTrace = (_, sites) => sites;

export function trace(depth = FRAMES_KEPT + 10): Trace {
  ForeignError.stackTraceLimit = depth;
  return new ForeignError() as Trace;
}

function isRuntimeSite(site: NodeJS.CallSite | undefined): boolean {
  return site?.getFileName()?.startsWith(RUNTIME_FOLDER) ?? false;
}

/** Also leaves out Node's frame where the runtime calls itself through `vm` or an AsyncLocalStorage. */
export function withoutRuntimeSites(sites: NodeJS.CallSite[]): NodeJS.CallSite[] {
  const isBridge = (site: NodeJS.CallSite, index: number): boolean =>
    BRIDGES.some((name) => site.getFileName()?.startsWith(name)) &&
    isRuntimeSite(sites[index - 1]) &&
    isRuntimeSite(sites[index + 1]);
  return sites.filter((site, index) => !isRuntimeSite(site) && !isBridge(site, index));
}

/** Every frame of the running code, with the functions that await it. */
export function wholeStack(): Frame[] {
  return framesOf(trace(Infinity), Infinity);
}

export function framesOf(taken: Trace, most = FRAMES_KEPT): Frame[] {
  const sites = withoutRuntimeSites(sitesOf(taken));
  return sites.slice(0, most).map((site) => {
    const file = site.getFileName() || null;
    return {
      function: site.getFunctionName() || null,
      file: file?.startsWith('file:') ? fileURLToPath(file) : file,
      line: site.getLineNumber(),
      column: originalColumn(site),
    };
  });
}

/** Whether the code was called by Node's loader rather than the event loop. Needs a whole stack. */
export function isStartUp(taken: Trace): boolean {
  const outermost = sitesOf(taken).findLast((site) => !site.isAsync() && !isRuntimeSite(site) && !isPlumbing(site));
  return outermost !== undefined && isLoaderSite(outermost);
}

/** Whether a module's top level is running, at start-up or in a later `require`. Needs a whole stack. */
export function isLoading(taken: Trace): boolean {
  return sitesOf(taken).some((site) => !site.isAsync() && isLoaderSite(site));
}

function isLoaderSite(site: NodeJS.CallSite): boolean {
  const file = site.getFileName() ?? '';
  return file.startsWith('node:internal/modules/') || file.startsWith('node:internal/main/');
}

function isPlumbing(site: NodeJS.CallSite): boolean {
  return !site.getFileName() || site.getFileName() === 'node:internal/process/task_queues';
}

function sitesOf({ stack }: Trace): NodeJS.CallSite[] {
  // V8 gives text instead when it is asked in the middle of preparing another stack.
  return typeof stack === 'string' ? [] : stack;
}
