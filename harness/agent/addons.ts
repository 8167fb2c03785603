// The watchdog cannot ask a thread that is inside an add-on where it is, nor see the add-on's pool tasks. So for a
// finding about one, each call of an add-on says so first, as the calls of Node's own native code do.
import { isPromise } from 'node:util/types';
import type { Handler } from '../../analyzer/result.js';
import { apply, wrap, type Method } from '../../runtime/patch.js';
import { callNoted } from '../../runtime/watch/loop.js';
import { originHere, Task } from '../../runtime/watch/pool.js';

const API = 'addon';

export function watchAddons(handler: Handler): void {
  const call = handler === 'event-loop' ? callOnLoop : callOnPool;

  function watched(native: Method): Method {
    return new Proxy(native, {
      apply: (_, receiver, args) => call(native, receiver, args),
      construct(_, args, derived) {
        const made = callOnLoop(Reflect.construct, undefined, [native, args, derived]) as object;
        // The methods of a native class are mostly read-only, so each instance gets its own.
        for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(native.prototype)))
          if (typeof value === 'function' && name !== 'constructor' && Reflect.get(made, name) === value)
            Object.defineProperty(made, name, { value: watched(value as Method), writable: true, configurable: true });
        return made;
      },
    });
  }

  /** A copy, since exports are mostly read-only too. */
  function watchedExports(exported: object): object {
    const fields = Object.getOwnPropertyDescriptors(exported);
    for (const field of Object.values(fields))
      if (typeof field.value === 'function') field.value = watched(field.value);
    return Object.create(Object.getPrototypeOf(exported), fields) as object;
  }

  wrap(process, 'dlopen', (dlopen, receiver, args) => {
    apply(dlopen, receiver, args);
    const module = args[0] as { exports: unknown };
    const { exports } = module;
    module.exports = typeof exports === 'function' ? watched(exports as Method) : watchedExports(Object(exports));
  });
}

const callOnLoop = (native: Method, receiver: unknown, args: unknown[]): unknown =>
  callNoted(API, native, receiver, args);

/** The work lasts until the callback is called, or the promise settles. */
function callOnPool(native: Method, receiver: unknown, args: unknown[]): unknown {
  const task = new Task(originHere(API), () => undefined, undefined);
  const finish = (): void => void task.finish();
  const callback = args.at(-1);
  const finishing = (...results: unknown[]): unknown => (finish(), apply(callback as Method, undefined, results));
  try {
    if (typeof callback === 'function') return apply(native, receiver, args.with(-1, finishing));
    const result: unknown = apply(native, receiver, args);
    if (isPromise(result)) result.then(finish, finish);
    else finish();
    return result;
  } catch (error) {
    finish();
    throw error;
  }
}
