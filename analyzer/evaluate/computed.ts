/** Fields whose names are computed, and the copying of all of an object's fields. */
import { ELEMENT, KEY } from '../ir.js';
import { HARMLESS } from '../models/limit.js';
import { join, keeping, mapChoice, objectsIn, targetsIn, usable } from './choices.js';
import { isIndex, isVisible, textOf } from './constants.js';
import { define, find, get, include, isNamed, own, set, slotAt, TARGET } from './fields.js';
import { MANY_MEMBERS } from './folding.js';
import { addElement, elementsAt } from './key-spaces.js';
import { isObject } from './kinds.js';
import type { Machine } from './machine.js';
import { elementOf, inputIn, IS_SMALL, SIZE, SPREAD } from './unknowns.js';
import { ABSENT, Choice, HOLE, isFunction, isInput, isLater, isNullish, isPrimitive, isScalar } from './values.js';
import { membersOf, Obj, SOME_NUMBER, SOME_TEXT, Unknown } from './values.js';
import type { Guard, Single, Value } from './values.js';

/** Tests for the known parts of a text in order, with anything in between. */
export function matcherFor(pattern: string): (text: string) => boolean {
  const [first = '', ...parts] = pattern.split(HOLE);
  const last = parts.pop();
  return (text) => {
    if (last === undefined || !text.startsWith(first)) return text === first;
    let offset = first.length;
    for (const part of parts) {
      offset = text.indexOf(part, offset);
      if (offset < 0) return false;
      offset += part.length;
    }
    return text.endsWith(last) && text.length - last.length >= offset;
  };
}

/** The names of an object's own fields, some of which may be absent. Symbols come too, as a spread copies them. */
export function keysOf(m: Machine, holder: Obj | Unknown, withHidden = false): string[] {
  m.heap.noteListing(holder, () => new Set(holder.slots?.keys()));
  const keys: string[] = [];
  for (const [key, slot] of holder.slots ?? []) {
    if (!isNamed(key) || !(slot.isEnumerable || withHidden)) continue;
    const value = m.heap.read(slot);
    if (value !== ABSENT && (holder instanceof Obj || value !== holder.members?.get(key))) keys.push(key);
  }
  return keys;
}

/** What a slot holds where it holds anything; `ABSENT` if it never does. */
export const present = (value: Value): Value => keeping(value, (one) => one !== ABSENT);

/** Whether a slot holds anything, as a value that can be tested. */
export const presenceOf = (m: Machine, value: Value): Value => mapChoice(m.heap, value, (one) => one !== ABSENT);

/** In a request, a name that is one of many is as good as unknown. */
const isAnyName = ({ heap }: Machine, key: Choice): boolean => heap.isInRequest && key.members.length > MANY_MEMBERS;

export function getAt(m: Machine, object: Value, key: Value): Value {
  if (isPrimitive(key)) return get(m, object, String(key));
  if (key instanceof Choice && isInput(object) && isAnyName(m, key)) return getAt(m, object, SOME_TEXT);
  if (key instanceof Choice) return mapChoice(m.heap, usable(key), (one) => getAt(m, object, one));
  return mapChoice(m.heap, objectsIn(object), (holder) => {
    if (holder instanceof Unknown) return pickFromUnknown(m, holder, key);
    if (holder instanceof Obj)
      return holder.kind === 'proxy' ? getAt(m, own(m, holder, TARGET), key) : pick(m, holder, key);
    return typeof holder === 'string' ? SOME_TEXT : m.unknown();
  });
}

/** Any field that the key can name. Where input names one that the program wrote, that input is harmless. */
function pick(m: Machine, object: Obj, key: Single): Value {
  const matches = key instanceof Unknown && key.type === 'number' ? isIndex : matcherFor(textOf(key));
  const names = new Set<string>();
  for (let holder: Value = object; holder instanceof Obj; holder = holder.proto)
    for (const name of keysOf(m, holder, holder !== object))
      if (isVisible(name) && name !== 'constructor' && matches(name)) names.add(name);
  const values = [...names].map((name) => present(find(m, object, name, object)));
  const bounds = [{ fields: [], limit: HARMLESS }];
  const isListed: Guard | undefined =
    key instanceof Unknown && key.isInput && object.kind !== 'array'
      ? { kind: 'within', parent: undefined, data: key, bounds }
      : undefined;
  const guards = values.map((value) => (isInput(value) ? undefined : isListed));
  const [element, spread] = [present(elementsAt(m, object, textOf(key))), present(own(m, object, SPREAD))];
  if (element !== ABSENT) values.push(element);
  if (spread !== ABSENT) values.push(getAt(m, spread, key));
  const mayBeFilled = m.heap.isFrozen(object) && (names.size === 0 || element !== ABSENT);
  values.push(mayBeFilled ? m.heap.orLater(undefined, slotAt(object, ELEMENT)) : undefined);
  return join(m.heap, values, guards);
}

function pickFromUnknown(m: Machine, holder: Unknown, key: Single): Value {
  if (isScalar(holder) && !holder.isInput) return SOME_TEXT;
  // `req[name]` is some part of the request, and no chunk of its body.
  if (holder.isCarrier && holder.api?.member(ELEMENT)?.isInput)
    return m.join(m.unknown(), ...holder.api.inputMembers.map((name) => get(m, holder, name)));
  const { frame } = m;
  const since = frame.loops?.start ?? 0;
  const isSame = ({ index, born, inflows }: Unknown): boolean =>
    index === key && born > since && inflows[0]?.from === holder;
  let element = frame.picks?.findLast(isSame);
  if (!element) {
    element = Object.assign(elementOf(m, holder), { index: key, indexed: holder });
    if (holder.isInput) (frame.picks ??= []).push(element);
  }
  const real = holder.real instanceof Obj ? [pick(m, holder.real, key)] : [];
  if (holder.writtenAt === Infinity && !m.heap.isFrozen(holder)) return m.join(element, ...real);
  const named = keysOf(m, holder).filter(matcherFor(textOf(key)));
  const written = [...named.map((name) => own(m, holder, name)), elementsAt(m, holder, textOf(key))].map(present);
  return m.join(element, ...real, ...written.filter((value) => value !== ABSENT));
}

export function setAt(m: Machine, object: Value, key: Value, value: Value): void {
  if (isPrimitive(key)) return set(m, object, String(key), value);
  if (key instanceof Choice && isAnyName(m, key))
    return setAt(m, object, inputIn(m, key, 'itself') ?? SOME_TEXT, value);
  if (key instanceof Choice) return void m.forEachMember(usable(key), (one) => void setAt(m, object, one, value));
  m.forEachMember(withoutDefaults(m, targetsIn(object)), (holder) => {
    if (!(holder instanceof Obj || (holder instanceof Unknown && !isScalar(holder)))) return undefined;
    if (holder instanceof Obj && holder.kind === 'array' && !isInput(own(m, holder, 'length')))
      define(m, holder, 'length', SOME_NUMBER);
    else if (isInput(key)) include(m, holder, KEY, key);
    // `target[name] = source[name]` is the heart of every copy and merge, and keeps the fields apart.
    const source = value instanceof Unknown && value.index === key ? value.indexed : undefined;
    if (source && holder instanceof Obj && holder.kind !== 'array') return void spreadUnknown(m, holder, source, []);
    if (holder instanceof Obj && holder.kind === 'object' && isInput(value) && !m.heap.isFrozen(holder))
      overwrite(m, holder, [], () => value);
    addElement(m, holder, key, value);
    return undefined;
  });
}

/**
 * A tired run takes many objects together, and a copy or a merge into them would fill start-up's settings with input.
 * Beside a request's own objects, those are only read.
 */
export const withoutDefaults = (m: Machine, targets: Value): Value =>
  m.isTired ? keeping(targets, (one) => isObject(one) && !m.heap.isFrozen(one)) : targets;

/** Any of the object's fields may now hold something else. */
function overwrite(m: Machine, target: Obj, except: readonly string[], valueFor: (key: string) => Value): void {
  for (const key of keysOf(m, target)) {
    const old = own(m, target, key);
    const isCode = membersOf(old).some((one) => isFunction(one) || (one instanceof Obj && one.kind === 'accessor'));
    if (!isCode && !except.includes(key)) m.heap.write(slotAt(target, key), m.join(old, valueFor(key)));
  }
}

function spreadUnknown(m: Machine, target: Obj | Unknown, source: Unknown, except: readonly string[]): void {
  if (target.slots?.has(IS_SMALL)) define(m, target, IS_SMALL, false);
  if (target instanceof Obj) overwrite(m, target, except, (key) => get(m, source, key));
  if (target instanceof Obj || source.isInput) include(m, target, SPREAD, source);
}

/** `Object.assign`, and a spread in a literal. */
export function spread(m: Machine, target: Value, source: Value, except: readonly string[] = []): void {
  m.forEachMember(withoutDefaults(m, objectsIn(target)), (to) => {
    if (!(to instanceof Obj || (to instanceof Unknown && !isScalar(to)))) return undefined;
    const sources = keeping(source, (one) => !isLater(one));
    return m.forEachMember(sources, (from) => void copyFields(m, to, from, except));
  });
}

function copyFields(m: Machine, to: Obj | Unknown, from: Single, except: readonly string[]): void {
  if (!(from instanceof Obj || from instanceof Unknown) || from === to) return;
  if (from instanceof Obj && from.kind === 'proxy') return spread(m, to, own(m, from, TARGET), except);
  if (from instanceof Unknown && (isScalar(from) || isLater(from))) return;
  if (to instanceof Obj) to.isCopy = true;
  if (from instanceof Unknown) spreadUnknown(m, to, from, except);
  else {
    const [element, size] = [present(elementsAt(m, from)), present(own(m, from, SIZE))];
    for (const inner of membersOf(own(m, from, SPREAD)))
      if (inner instanceof Unknown) spreadUnknown(m, to, inner, except);
    if (element !== ABSENT) setAt(m, to, m.join(SOME_TEXT, present(own(m, from, KEY))), element);
    if (size !== ABSENT) include(m, to, SIZE, size);
  }
  if (from instanceof Unknown && from.writtenAt === Infinity) return;
  for (const key of keysOf(m, from, from.slots?.has('constructor')).filter(
    (name) => name !== 'constructor' && !except.includes(name),
  )) {
    const held = own(m, from, key);
    const value =
      from instanceof Obj && membersOf(held).includes(ABSENT)
        ? mapChoice(m.heap, held, (one) => (one === ABSENT ? own(m, to, key) : one))
        : get(m, from, key);
    if (to instanceof Obj && to.proto !== undefined && !membersOf(value).some(isNullish)) set(m, to, key, value);
    else define(m, to, key, value, from.slots?.get(key)?.site);
  }
}

/** `key in object`, or with `ownOnly` `Object.hasOwn`. Undefined if the key or the object is not known. */
export function has(m: Machine, object: Value, key: Value, ownOnly: boolean): Value {
  if (!(object instanceof Obj) || !isPrimitive(key) || object.kind === 'proxy') return undefined;
  const name = String(key);
  let value = own(m, object, name);
  let holder: Value = object.proto;
  for (; !ownOnly && value === ABSENT && holder instanceof Obj; holder = holder.proto) value = own(m, holder, name);
  if (value !== ABSENT) return presenceOf(m, value);
  const isOpen =
    own(m, object, ELEMENT) !== ABSENT || own(m, object, SPREAD) !== ABSENT || (!ownOnly && holder instanceof Unknown);
  return isOpen ? undefined : false;
}
