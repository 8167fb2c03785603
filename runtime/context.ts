import { AsyncLocalStorage } from 'node:async_hooks';
import type { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { interceptRequests } from './http-hook.js';
import { apply } from './patch.js';

export interface Exchange {
  request: IncomingMessage;
  /** Absent for an upgraded connection, whose messages all belong to its handshake. */
  response: ServerResponse | undefined;
  /** As it arrived: routers rewrite `request.url`. */
  url: string;
  /** Under --enforce, the first thing outside the process that its work has touched. */
  touched: string | undefined;
}

/** What follows a request along its lifeline, from callback to callback. */
export interface Context {
  exchange?: Exchange;
  /** Set by `withTimeout`. */
  timeoutMs?: number;
}

/** Before Node 24 a context is followed by async hooks, which cost. */
export const FOLLOWS_BY_HOOKS = Number.parseInt(process.versions.node) < 24;

export const NO_CONTEXT: Context = {};
const storage = new AsyncLocalStorage<Context>();

/** The context of work that is not in the storage. It lasts until its callback returns, unless relay.ts passes it on. */
export const unstored = { context: NO_CONTEXT };

let isStoring = true;
let mustStore = false;

export function currentContext(): Context {
  return storage.getStore() ?? unstored.context;
}

export function runInContext<T>(context: Context, work: () => T): T {
  if (isStoring || storage.getStore()) return storage.run(context, work);
  const outer = unstored.context;
  unstored.context = context;
  try {
    return work();
  } finally {
    unstored.context = outer;
  }
}

/** Whether new contexts go into the storage. The requests that are in it keep theirs until the next call. */
export function setStoring(wanted: boolean): void {
  if (!isStoring && !wanted) storage.disable();
  isStoring = wanted || mustStore;
}

/** For whatever depends on the context to reach every kind of callback. */
export function alwaysStore(): void {
  isStoring = mustStore = true;
  // Node switches its hooks on at the first run.
  storage.run({}, () => undefined);
}

/** A request reaches the server's listeners if `admit` says so. */
export function followRequests(admit: (exchange: Exchange) => boolean): void {
  interceptRequests((request, response, proceed) => {
    const exchange = { request, response, url: request.url ?? '', touched: undefined };
    const context = { exchange };
    if (!admit(exchange)) return;
    if (!response) followEvents(request.socket, context);
    else if (mayHaveBody(request)) followEvents(request, context);
    runInContext(context, proceed);
  });
}

export function mayHaveBody({ method, headers }: IncomingMessage): boolean {
  return method !== 'GET' || 'content-length' in headers || 'transfer-encoding' in headers;
}

/** For events that come from outside the context, as a body's come from its connection. */
export function followEvents(emitter: EventEmitter, context: Context): void {
  const own = Object.hasOwn(emitter, 'emit') ? emitter.emit : undefined;
  Object.defineProperty(emitter, 'emit', {
    configurable: true,
    writable: true,
    value(this: EventEmitter, ...args: unknown[]): boolean {
      // Looked up at each call, because frameworks swap the prototype.
      const emit = (): boolean => apply(own ?? (Object.getPrototypeOf(this) as EventEmitter).emit, this, args);
      return currentContext().exchange === context.exchange ? emit() : runInContext(context, emit);
    },
  });
}
