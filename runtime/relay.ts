// Passes a context on without async hooks, which Node would run for every resource and callback in the process. Only
// promises, timers, ticks and pool tasks carry it: what a socket or a child process calls back has none.
import timers from 'node:timers';
import { promiseHooks } from 'node:v8';
import { FOLLOWS_BY_HOOKS, NO_CONTEXT, unstored, type Context } from './context.js';
import { apply, replace, type Method } from './patch.js';

const CONTEXT = Symbol('ehp-scan.context');

type Carrier = Promise<unknown> & { [CONTEXT]?: Context };

/** `onPromiseCallback` shares the hook, since Node calls a single one faster than a list of them. */
export function relayContexts(onPromiseCallback: () => void): void {
  if (!FOLLOWS_BY_HOOKS) return void promiseHooks.onBefore(onPromiseCallback);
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
