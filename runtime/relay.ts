// Passes a context on without async hooks, which Node would run for every resource and callback in the process. It goes
// through promises, timers, ticks and pool tasks, and the events of what a request makes for itself. What a shared
// connection calls back has none.
import { ChildProcess } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import { ClientRequest } from 'node:http';
import timers from 'node:timers';
import { promiseHooks } from 'node:v8';
import zlib from 'node:zlib';
import { FOLLOWS_BY_HOOKS, followEvents, NO_CONTEXT, setStoring, unstored, type Context } from './context.js';
import { apply, replace, wrap, type Method } from './patch.js';

const CONTEXT = Symbol('ehp-scan.context');

type Carrier = Promise<unknown> & { [CONTEXT]?: Context };

/** `onPromiseCallback` shares the hook, since Node calls a single one faster than a list of them. */
export function relayContexts(onPromiseCallback: () => void): void {
  if (!FOLLOWS_BY_HOOKS) return void promiseHooks.onBefore(onPromiseCallback);
  setStoring(false);
  promiseHooks.createHook({
    init(promise: Carrier) {
      if (unstored.context !== NO_CONTEXT) promise[CONTEXT] = unstored.context;
    },
    before(promise: Carrier) {
      unstored.context = promise[CONTEXT] ?? NO_CONTEXT;
      onPromiseCallback();
    },
    after() {
      unstored.context = NO_CONTEXT;
    },
  });
  for (const name of ['setTimeout', 'setInterval', 'setImmediate'] as const) {
    replace(timers, name, relaying);
    Reflect.set(globalThis, name, timers[name]);
  }
  replace(globalThis, 'queueMicrotask', relaying);
  replace(process, 'nextTick', relaying);
  relayEvents();
}

function relayEvents(): void {
  const followed = new WeakSet<EventEmitter>();
  const follow = (emitter: EventEmitter | null | undefined): void => {
    if (!emitter || unstored.context === NO_CONTEXT || followed.has(emitter)) return;
    followed.add(emitter);
    followEvents(emitter, unstored.context);
  };
  const after = <T>(owner: object, name: string, emittersOf: (receiver: T, args: unknown[]) => unknown[]): void =>
    wrap(owner, name, (original, receiver, args) => {
      const result: unknown = apply(original, receiver, args);
      for (const emitter of emittersOf(receiver as T, args)) follow(emitter as EventEmitter | null);
      return result;
    });
  after<ChildProcess>(ChildProcess.prototype, 'spawn', (child) => [child, child.stdout, child.stderr]);
  after(ClientRequest.prototype, 'end', (request) => [request]);
  after(ClientRequest.prototype, 'emit', (_, [event, response]) => (event === 'response' ? [response] : []));
  after(Object.getPrototypeOf(Object.getPrototypeOf(zlib.Gunzip.prototype)) as object, '_transform', (stream) => [
    stream,
  ]);
}

function relaying(schedule: Method): Method {
  return function (this: unknown, callback: unknown, ...args) {
    return schedule.call(this, relayed(callback), ...args);
  };
}

/** The callback, to be run in the context that is current now. */
export function relayed<T>(callback: T): T {
  const { context } = unstored;
  if (context === NO_CONTEXT || typeof callback !== 'function') return callback;
  return function (this: unknown, ...args: unknown[]): unknown {
    const outer = unstored.context;
    unstored.context = context;
    try {
      return apply(callback, this, args);
    } finally {
      unstored.context = outer;
    }
  } as T;
}
