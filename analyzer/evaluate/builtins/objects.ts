/** `Object`, `Symbol` and the errors. */
import { mapChoice, objectsIn } from '../choices.js';
import { append, arrayOf, forEachField, forEachItem, objectOf } from '../collections.js';
import { has, keysOf, present, setAt, spread } from '../computed.js';
import { isVisible, textOf } from '../constants.js';
import { define, defineAccessor, get, getPath, own, set } from '../fields.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { asText, typeOf } from '../operators.js';
import { memberOf } from '../unknowns.js';
import {
  ABSENT,
  INERT,
  isNullish,
  isPrimitive,
  isScalar,
  membersOf,
  Obj,
  SOME_TEXT,
  SYMBOL,
  Unknown,
} from '../values.js';
import type { Single, Value } from '../values.js';

const listing =
  (itemFor: (m: Machine, value: Value, key: Value) => Value, keysOnly = false): Hook =>
  (m, { args: [object] }) => {
    const list = arrayOf(m);
    forEachField(m, object, (value, key) => append(m, list, itemFor(m, value, key)), { keysOnly });
    return list;
  };

const keys = listing((_, __, key) => key, true);

function describe(m: Machine, object: Value, key: Value, descriptor: Value): void {
  const field = (name: string): Value => getPath(m, descriptor, [name]);
  const [getter, setter] = descriptor instanceof Obj ? [field('get'), field('set')] : [];
  if (!isPrimitive(key) || !(object instanceof Obj || (object instanceof Unknown && !isScalar(object))))
    return setAt(m, object, key, isNullish(getter) ? field('value') : m.attempt(() => m.call(getter, [], object)));
  const name = String(key);
  const existing = object.slots?.get(name);
  const wasEnumerable = existing !== undefined && existing.value !== ABSENT && existing.isEnumerable;
  if (!isNullish(setter)) defineAccessor(m, object, name, 'set', setter);
  if (!isNullish(getter)) defineAccessor(m, object, name, 'get', getter);
  else if (isNullish(setter) && has(m, descriptor, 'value', false) !== false) define(m, object, name, field('value'));
  const slot = object.slots?.get(name);
  if (slot) slot.isEnumerable = (field('enumerable') ?? wasEnumerable) !== false;
}

function descriptorOf(m: Machine, object: Value, key: Value): Value {
  if (!(object instanceof Obj) || !isPrimitive(key)) return m.unknown(INERT);
  const value = present(own(m, object, String(key)));
  if (value === ABSENT) return undefined;
  const flags = { enumerable: object.slots?.get(String(key))?.isEnumerable, configurable: true };
  if (!(value instanceof Obj) || value.kind !== 'accessor') return objectOf(m, { value, writable: true, ...flags });
  const [getter, setter] = ['get', 'set']
    .map((kind) => own(m, value, kind))
    .map((fn) => (fn === ABSENT ? undefined : fn));
  return objectOf(m, { get: getter, set: setter, ...flags });
}

const describeAll = (m: Machine, object: Value, descriptors: Value): void =>
  forEachField(m, descriptors, (descriptor, key) => describe(m, object, key, descriptor), { isSilent: true });

const prototypeOf = (m: Machine, name: string): Value => memberOf(m.loader.global(name) as Unknown, 'prototype');

/** The language's own prototypes are where every chain ends, and are no unknown base. */
const asPrototype = (value: Value): Value =>
  membersOf(value).find(
    (one) =>
      one instanceof Obj ||
      (one instanceof Unknown && !(one.parent?.api?.module === 'global' && one.parent.key === 'Object')),
  );

function setPrototype(object: Value, prototype: Value): void {
  const parent = asPrototype(prototype);
  for (let above = parent; above instanceof Obj; above = above.proto) if (above === object) return;
  if (object instanceof Obj) object.proto = parent;
}

const TAGS: Record<string, string> = { array: 'Array', function: 'Function', regex: 'RegExp', map: 'Map', set: 'Set' };

function tagOf(value: Single): Value {
  if (value instanceof Obj)
    return value.proto instanceof Unknown ? SOME_TEXT : `[object ${TAGS[value.kind] ?? 'Object'}]`;
  const type = value === null ? 'null' : typeOf(value);
  return type && type !== 'object' ? `[object ${type.replace(/^./, (first) => first.toUpperCase())}]` : SOME_TEXT;
}

/** `Object.prototype.toString.call(value)`, or an object's own text. */
export const toString: Hook = (m, { callee, receiver }) => {
  if (callee instanceof Unknown && callee.parent?.key === 'prototype') return mapChoice(m.heap, receiver, tagOf);
  return receiver instanceof Obj ? asText(m, receiver) : isPrimitive(receiver) ? String(receiver) : DECLINED;
};

const ownField: Hook = (m, { receiver, args, api }) =>
  (api.module === '*' ? has(m, receiver, args[0], true) : has(m, args[0], args[1], true)) ?? DECLINED;

export const OBJECTS: Hooks = {
  'global:Object': (m, { args: [value] }) => (isNullish(value) ? m.object() : value),
  'global:Object.keys': keys,
  'global:Object.values': listing((_, value) => value),
  'global:Object.entries': listing((m, value, key) => arrayOf(m, [key, value])),
  'global:{Object.getOwnPropertyNames,Reflect.ownKeys}': (m, call) => {
    const [object] = call.args;
    return object instanceof Obj && object.slots?.has('constructor')
      ? arrayOf(m, keysOf(m, object, true).filter(isVisible))
      : keys(m, call);
  },
  'global:Object.getOwnPropertySymbols': (m) => arrayOf(m),
  'global:Object.fromEntries': (m, { args: [entries] }) => {
    if (entries instanceof Unknown) return DECLINED;
    const object = m.object();
    if (entries instanceof Obj && entries.kind === 'map')
      forEachItem(m, entries, (value, key) => setAt(m, object, key, value), { apart: true });
    else forEachItem(m, entries, (pair) => setAt(m, object, get(m, pair, '0'), get(m, pair, '1')));
    return object;
  },
  'global:Object.assign': (m, { args: [target, ...sources] }) => {
    for (const source of sources) {
      m.noteIteration(source);
      spread(m, target, source);
    }
    return target;
  },
  'global:Object.create': (m, { args: [prototype, descriptors] }) => {
    const object = Object.assign(m.object(), { proto: asPrototype(prototype) });
    if (descriptors !== undefined) describeAll(m, object, descriptors);
    return object;
  },
  'global:{Object,Reflect}.defineProperty': (m, { args: [object, key, descriptor] }) => {
    m.forEachMember(objectsIn(object), (one) => void describe(m, one, key, descriptor));
    return object;
  },
  'global:Object.defineProperties': (m, { args: [object, descriptors] }) => (
    describeAll(m, object, descriptors),
    object
  ),
  'global:{Object,Reflect}.getOwnPropertyDescriptor': (m, { args: [object, key] }) => descriptorOf(m, object, key),
  'global:Object.getOwnPropertyDescriptors': (m, { args: [object] }) =>
    object instanceof Obj
      ? objectOf(m, Object.fromEntries(keysOf(m, object, true).map((key) => [key, descriptorOf(m, object, key)])))
      : DECLINED,
  'global:{Object,Reflect}.getPrototypeOf': (m, { args: [value] }) =>
    mapChoice(m.heap, value, (one) => {
      if (one instanceof Obj) return one.proto ?? prototypeOf(m, TAGS[one.kind] ?? 'Object');
      return one === prototypeOf(m, 'Object') ? null : m.unknown(INERT);
    }),
  'global:{Object,Reflect}.setPrototypeOf': (m, { args: [object, prototype] }) => {
    m.markImpure();
    setPrototype(object, prototype);
    return object;
  },
  '{util:inherits,inherits:}': (m, { args: [child, parent] }) => {
    m.markImpure();
    setPrototype(get(m, child, 'prototype'), get(m, parent, 'prototype'));
    return void set(m, child, 'super_', parent);
  },
  '{global:Object.hasOwn,*:{hasOwnProperty,propertyIsEnumerable}}': ownField,
  '*:toString': toString,
  'global:Symbol': (m, { args: [name] }) => {
    if (!m.heap.isInRequest) m.markImpure();
    return `${SYMBOL}${textOf(membersOf(name)[0])} ${m.heap.tick()}`;
  },
  'global:Symbol.for': (m, { args: [name] }) => (isPrimitive(name) ? `${SYMBOL}for ${name}` : m.unknown(INERT)),
  'global:{,Type,Range,Syntax,Reference,URI,Eval}Error': (m, { receiver, newTarget, args: [message] }) => {
    const isSuper = newTarget !== undefined && receiver instanceof Obj;
    const error = isSuper ? receiver : Object.assign(m.object(), { proto: prototypeOf(m, 'Error') });
    define(m, error, 'message', message ?? '');
    return isSuper ? undefined : error;
  },
};
