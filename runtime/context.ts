import { AsyncLocalStorage } from 'node:async_hooks';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { RequestSummary } from './events.js';
import { interceptRequests } from './http-hook.js';
import { apply } from './patch.js';

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** As it arrived: routers rewrite `request.url`. */
  url: string;
}

/** What follows a request along its lifeline, from callback to callback. */
export interface Context {
  exchange?: Exchange;
  /** Set by `withTimeout`. */
  timeoutMs?: number;
}

/** Before Node 24 a context is followed by async hooks, which cost. */
export const FOLLOWS_BY_HOOKS = Number.parseInt(process.versions.node) < 24;

const URL_CHARACTERS_KEPT = 200;
const NO_CONTEXT: Context = {};
const storage = new AsyncLocalStorage<Context>();

let isFollowing = true;
let mustFollow = false;
/** The context while it is not followed: known only until the callback that entered it returns. */
let entered = NO_CONTEXT;

export function currentContext(): Context {
  return (isFollowing && storage.getStore()) || entered;
}

export function runInContext<T>(context: Context, work: () => T): T {
  if (isFollowing) return storage.run(context, work);
  const outer = entered;
  entered = context;
  try {
    return work();
  } finally {
    entered = outer;
  }
}

/** Whether a context outlives the callback that entered it. */
export function setFollowing(wanted: boolean): void {
  isFollowing = wanted || mustFollow;
  if (!isFollowing) storage.disable();
}

/** For whatever depends on the context to be correct, and not only to be informative. */
export function alwaysFollow(): void {
  isFollowing = mustFollow = true;
  // Node switches its hooks on at the first run.
  storage.run({}, () => undefined);
}

export function followRequests(onRequest?: () => void): void {
  interceptRequests((request, response, proceed) => {
    onRequest?.();
    const context = { exchange: { request, response, url: request.url ?? '' } };
    if (mayHaveBody(request)) followEvents(request, context);
    runInContext(context, proceed);
  });
}

export function mayHaveBody({ method, headers }: IncomingMessage): boolean {
  return method !== 'GET' || 'content-length' in headers || 'transfer-encoding' in headers;
}

/** A body's events come from the connection, which is older than the request and so outside its context. */
function followEvents(request: IncomingMessage, context: Context): void {
  Object.defineProperty(request, 'emit', {
    configurable: true,
    writable: true,
    value(this: IncomingMessage, ...args: unknown[]): boolean {
      // Looked up at each call, because frameworks swap the prototype.
      const emit = (): boolean => apply((Object.getPrototypeOf(this) as IncomingMessage).emit, this, args);
      return currentContext().exchange === context.exchange ? emit() : runInContext(context, emit);
    },
  });
}

export function summarise({ exchange }: Context): RequestSummary | null {
  if (!exchange) return null;
  const { request, url } = exchange;
  return {
    method: request.method ?? '',
    url: url.length > URL_CHARACTERS_KEPT ? `${url.slice(0, URL_CHARACTERS_KEPT)}…` : url,
    address: request.socket?.remoteAddress ?? null,
  };
}
