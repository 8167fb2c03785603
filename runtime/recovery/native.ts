// Native code keeps state where no other wrapper sees it: SQLite's open transaction, for one.
import { apply, disguise, wrap, type Method } from '../patch.js';

const BUILT_IN_DATABASE = 'NativeModule sqlite';

/** Calls `touch` before each call of an add-on. Returns a function to call now and then, which finds `node:sqlite`. */
export function watchNativeCalls(touch: (what: string) => void): () => void {
  function watched(native: Method): Method {
    watchMethods(native.prototype as object | undefined);
    watchMethods(native);
    // A proxy, since it may be a class.
    return new Proxy(native, { apply: (_, receiver, args) => (touch('native code'), apply(native, receiver, args)) });
  }

  function watchMethods(owner: object | undefined): void {
    for (const [name, { value, writable }] of Object.entries(Object.getOwnPropertyDescriptors(owner ?? {}))) {
      if (typeof value !== 'function' || !writable || name === 'constructor') continue;
      Reflect.set(owner as object, name, disguise(watched(value as Method), value as Method));
    }
  }

  wrap(process, 'dlopen', (dlopen, receiver, args) => {
    const result: unknown = apply(dlopen, receiver, args);
    const module = args[0] as { exports: unknown };
    if (typeof module.exports === 'function') module.exports = watched(module.exports as Method);
    else watchMethods(Object(module.exports) as object);
    return result;
  });

  // Loading it to patch it would print its warning in every program.
  const loaded = Reflect.get(process, 'moduleLoadList') as string[];
  let seen = 0;
  return () => {
    if (seen === loaded.length) return;
    const isNew = loaded.includes(BUILT_IN_DATABASE, seen);
    seen = loaded.length;
    if (!isNew) return;
    const classes = Object.values(process.getBuiltinModule('node:sqlite') as object) as { prototype?: object }[];
    for (const { prototype } of classes) watchMethods(prototype);
  };
}
