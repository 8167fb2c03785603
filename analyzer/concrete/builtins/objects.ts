/** Objects, functions, errors, dates and JSON. */
import { SYMBOL } from '../../evaluate/values.js';
import type { Primitive } from '../../ir.js';
import { OUTCOME } from '../meter.js';
import { NS } from '../prices.js';
import { Accessor, BLIND, Box, Bytes, Fn, isNullish, List, NONE, stateOf, Thing, UNSEEN } from '../things.js';
import type { Value } from '../things.js';
import type { BuiltIn, Members, Native, World } from '../world.js';
import { itemsFrom } from './lists.js';
import { each, hosted, primitives } from './texts.js';

function thingIn(value: Value): Thing {
  if (isNullish(value)) throw new TypeError('Cannot convert undefined or null to object');
  if (value === UNSEEN) throw BLIND;
  return value instanceof Thing ? value : new Thing(null);
}

const listing =
  (itemFor: (world: World, holder: Value, key: string) => Value, withHidden = false): Native =>
  (world, _, [holder]) => {
    const keys = typeof holder === 'string' ? Object.keys(holder) : thingIn(holder).keys(withHidden);
    world.meter.charge(keys.length, NS.key);
    return world.list(keys.map((key) => itemFor(world, holder, key)));
  };

function define(world: World, target: Value, name: Value, descriptor: Value): Value {
  if (target === UNSEEN) return target;
  const [holder, key] = [thingIn(target), world.text(name)];
  const [getter, setter, value, isListed] = ['get', 'set', 'value', 'enumerable'].map((one) =>
    world.get(descriptor, one),
  );
  const isNew = holder.own(key) === NONE;
  if (isNew || getter || setter || thingIn(descriptor).own('value') !== NONE)
    holder[isNew && !isListed ? 'hide' : 'put'](key, getter || setter ? new Accessor(getter, setter) : value);
  return target;
}

function defineAll(world: World, target: Value, descriptors: Value): Value {
  for (const key of thingIn(descriptors).keys()) define(world, target, key, world.get(descriptors, key));
  return target;
}

const hasOwn = (world: World, holder: Value, key: Value): boolean => thingIn(holder).own(world.text(key)) !== NONE;

function tagOf(world: World, value: Value): string {
  if (value === UNSEEN) throw BLIND;
  if (!(value instanceof Thing))
    return value === null ? 'Null' : (typeof value).replace(/^./, (first) => first.toUpperCase());
  const own = world.get(value, `${SYMBOL}toStringTag`);
  if (typeof own === 'string') return own;
  if (value instanceof Box) return value.kind;
  if (value instanceof Bytes) return value.view[Symbol.toStringTag];
  if (world.inherits(value, world.prototypeOf('Error'))) return 'Error';
  return value instanceof List ? 'Array' : value instanceof Fn ? 'Function' : 'Object';
}

const REFLECTION: Members = {
  getPrototypeOf: (_, __, [value]) => thingIn(value).proto,
  setPrototypeOf: (world, _, [target, proto]) => (world.setPrototype(thingIn(target), proto), target),
  defineProperty: (world, _, [target, key, descriptor]) => define(world, target, key, descriptor),
  getOwnPropertyDescriptor(world, _, [holder, name]) {
    const key = world.text(name);
    const field = thingIn(holder).own(key);
    if (field === NONE) return undefined;
    const held =
      field instanceof Accessor ? { get: field.getter, set: field.setter } : { value: field, writable: true };
    return world.object({ ...held, enumerable: true, configurable: true });
  },
};

const OBJECT: BuiltIn = {
  call: (world, _, [value]) => (value instanceof Thing ? value : world.object()),
  statics: {
    ...REFLECTION,
    ...each(
      'freeze seal preventExtensions',
      () =>
        (_, __, [value]) =>
          value,
    ),
    keys: listing((_, __, key) => key),
    getOwnPropertyNames: listing((_, __, key) => key, true),
    getOwnPropertySymbols: (world) => world.list([]),
    values: listing((world, holder, key) => world.get(holder, key)),
    entries: listing((world, holder, key) => world.list([key, world.get(holder, key)])),
    hasOwn: (world, _, [holder, key]) => hasOwn(world, holder, key),
    is: (_, __, [a, b]) => (a === UNSEEN || b === UNSEEN ? UNSEEN : Object.is(a, b)),
    isFrozen: () => false,
    isExtensible: () => true,
    defineProperties: (world, _, [target, descriptors]) => defineAll(world, target, descriptors),
    create: (world, _, [proto, descriptors = world.object()]) =>
      defineAll(world, new Thing(proto instanceof Thing ? proto : null), descriptors),
    assign(world, _, [target, ...sources]) {
      for (const source of sources) world.copyFields(thingIn(target), source);
      return target;
    },
    fromEntries(world, _, [entries]) {
      const made = world.object();
      for (const entry of world.itemsOf(entries)) made.put(world.text(world.get(entry, 0)), world.get(entry, 1));
      return made;
    },
  },
  methods: {
    ...each(
      'hasOwnProperty propertyIsEnumerable',
      () =>
        (world, self, [key]) =>
          hasOwn(world, self, key),
    ),
    isPrototypeOf: (world: World, self: Value, [value]: Value[]) =>
      value instanceof Thing && world.inherits(value, self),
    toString: (world: World, self: Value) => `[object ${tagOf(world, self)}]`,
    valueOf: (_: World, self: Value) => self,
    ['__proto__']: { get: (_, self) => thingIn(self).proto },
  },
};

const argumentsIn = (world: World, list: Value): Value[] => (isNullish(list) ? [] : itemsFrom(world, [list]));

const FUNCTION: BuiltIn = {
  call: () => UNSEEN,
  methods: {
    call: (world, self, [receiver, ...args]) => world.call(self, receiver, args),
    apply: (world, self, [receiver, list]) => world.call(self, receiver, argumentsIn(world, list)),
    bind: (world, self, [receiver, ...first]) =>
      world.native((_, __, args, isNew) =>
        isNew ? world.construct(self, [...first, ...args]) : world.call(self, receiver, [...first, ...args]),
      ),
    toString: () => 'function () { [native code] }',
  },
};

const error = (name: string): BuiltIn => ({
  parent: name === 'Error' ? 'Object' : 'Error',
  call(world, self, [message], newTarget) {
    const made = newTarget && self instanceof Thing ? self : new Thing(world.prototypeOf(name));
    world.meter.charge(1, NS.error);
    made.hide('message', message ?? '');
    return made;
  },
  statics: { captureStackTrace: () => undefined },
  methods: { name, message: '', stack: '', toString: (world: World, self: Value) => world.get(self, 'message') },
});

/** The clock goes on by a millisecond each time that it is read. */
const now = (world: World): number => Date.UTC(2030, 0) + world.ticks++;

function dateMethod(name: string): Native {
  // Local time is taken to be UTC, so that a scan finds the same everywhere.
  const inUtc = name.replace(/^([gs]et)(?!UTC|Time)/, '$1UTC').replace(/^to(?!ISO|JSON)\w*String$/, 'toUTCString');
  return (world, self, args) => {
    const date = stateOf<Date>(self, 'Date') as unknown as Record<string, (...args: Primitive[]) => Primitive>;
    world.meter.charge(1, /^(?:get|valueOf)/.test(name) ? NS.builtIn : NS.date);
    return name === 'getTimezoneOffset' ? 0 : date[inUtc]?.(...primitives(world, args));
  };
}

const FAR_DATES = ['0001-01-01', '9999-12-31'];

const DATE: BuiltIn = {
  call(world, _, args) {
    const given = primitives(world, args) as [number, number];
    world.meter.charge(1, NS.date);
    for (const date of args.length === 1 && typeof args[0] === 'string' ? FAR_DATES : [])
      world.meter.hint(args[0] as string, date);
    if (typeof args[0] === 'string')
      world.meter.cover(world.meter.call, OUTCOME.further << Number(Date.parse(args[0]) > 0));
    return world.box(
      'Date',
      new Date(args.length === 0 ? now(world) : args.length > 1 ? Date.UTC(...given) : given[0]),
    );
  },
  statics: { now, parse: hosted(Date, 'parse'), UTC: hosted(Date, 'UTC') },
  methods: each(
    Object.getOwnPropertyNames(Date.prototype)
      .filter((name) => name !== 'constructor')
      .join(' '),
    dateMethod,
  ),
};

function fromData(world: World, data: unknown): Value {
  if (typeof data !== 'object' || !data) return data as Value;
  world.meter.charge(1, NS.key);
  if (Array.isArray(data)) return world.list(data.map((item) => fromData(world, item)));
  const made = world.object();
  for (const [key, item] of Object.entries(data)) made.put(key, fromData(world, item));
  return made;
}

function toData(world: World, given: Value, around: Value[]): unknown {
  const toJson = given instanceof Thing ? world.get(given, 'toJSON') : undefined;
  const value = toJson instanceof Fn ? toJson.call(given, []) : given;
  if (value === UNSEEN) throw BLIND;
  if (around.includes(value)) throw new TypeError('Converting circular structure to JSON');
  world.meter.charge(1, NS.key);
  if (typeof value === 'string') world.meter.charge(value.length, NS.character);
  if (!(value instanceof Thing) || value instanceof Fn) return value instanceof Fn ? undefined : value;
  const inner = (item: Value): unknown => toData(world, item, [...around, value]);
  if (value instanceof List) return world.itemsOf(value).map(inner);
  return Object.fromEntries(value.keys().map((key) => [key, inner(world.get(value, key))]));
}

export const OBJECTS: Record<string, BuiltIn> = {
  Object: OBJECT,
  Function: FUNCTION,
  Date: DATE,
  Reflect: {
    statics: {
      ...REFLECTION,
      ownKeys: listing((_, __, key) => key, true),
      get: (world, _, [holder, key]) => world.get(holder, world.text(key)),
      apply: (world, _, [callee, receiver, list]) => world.call(callee, receiver, argumentsIn(world, list)),
      construct: (world, _, [callee, list, target]) => world.construct(callee, argumentsIn(world, list), target),
    },
  },
  JSON: {
    statics: {
      parse(world, _, [source, reviver]) {
        if (reviver) throw BLIND;
        const text = world.text(source);
        world.meter.charge(text.length, NS.character);
        return world.parsed.get(text)?.() ?? fromData(world, JSON.parse(text));
      },
      stringify: (world, _, [value]) => JSON.stringify(toData(world, value, [])),
    },
  },
  structuredClone: { call: (world, _, [value]) => fromData(world, toData(world, value, [])) },
  ...Object.fromEntries(
    ['', 'Type', 'Range', 'Syntax', 'URI', 'Reference'].map((kind) => [`${kind}Error`, error(`${kind}Error`)]),
  ),
};
