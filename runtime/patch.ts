// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a wrapper passes on whatever it is given
export type Method = (this: any, ...args: any[]) => any;

/** Stands in for a method: it is handed the original, the receiver and the arguments. */
export type Around = (original: Method, receiver: unknown, args: unknown[]) => unknown;

export const { apply } = Reflect;

const originals = new WeakMap<object, object>();

/** Replaces a method with one that looks the same. A method that this version of Node lacks is skipped. */
export function replace(owner: object, key: PropertyKey, make: (original: Method) => Method): void {
  const original: unknown = Reflect.get(owner, key);
  if (typeof original !== 'function') return;
  const value = disguise(make(original as Method), original);
  const enumerable = Object.prototype.propertyIsEnumerable.call(owner, key);
  Reflect.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}

/** `replace`, for methods that are not so hot that an array of arguments matters. */
export function wrap(owner: object, key: PropertyKey, around: Around): void {
  replace(
    owner,
    key,
    (original) =>
      function (this: unknown, ...args) {
        return around(original, this, args);
      },
  );
}

/** Carries over the name, the length, and extras such as `realpath.native` and `util.promisify`'s symbols. */
export function disguise<T extends object>(wrapper: T, original: object): T {
  for (const key of Reflect.ownKeys(original)) {
    if (key !== 'prototype')
      Reflect.defineProperty(wrapper, key, Reflect.getOwnPropertyDescriptor(original, key) ?? {});
  }
  originals.set(wrapper, unwrapped(original));
  return wrapper;
}

export function unwrapped(method: object): object {
  return originals.get(method) ?? method;
}

/** Libraries read a function's text to tell whether it is native. */
export function disguiseFunctionText(): void {
  replace(Function.prototype, 'toString', (toString) => {
    return function (this: object) {
      return apply(toString, unwrapped(this), []);
    };
  });
}
