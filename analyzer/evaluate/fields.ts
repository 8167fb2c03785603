/** Reads and writes the fields of any value. */
import { ELEMENT, KEY } from '../ir.js';
import type { Site } from '../project/site.js';
import { join, mapChoice, objectsIn, targetsIn } from './choices.js';
import { BASE, isIndex, isVisible } from './constants.js';
import { slotOf } from './heap.js';
import { elementsAt, isKeySpace } from './key-spaces.js';
import { callApi } from './library.js';
import type { Machine } from './machine.js';
import { keepsField } from './own-fields.js';
import { ENTRIES, memberOf, SIZE, SPREAD } from './unknowns.js';
import {
  ABSENT,
  Choice,
  HIDDEN,
  isNullish,
  isScalar,
  membersOf,
  Obj,
  SOME_NUMBER,
  SOME_TEXT,
  Unknown,
} from './values.js';
import type { Single, Slot, Value } from './values.js';

/** What a proxy stands for, and its traps. */
export const TARGET = `${HIDDEN}target`;
export const TRAPS = `${HIDDEN}traps`;

/** The value of an object's own slot, which may be `ABSENT`. */
export function own(m: Machine, holder: Obj | Unknown, key: string): Value {
  return m.heap.read(slotAt(holder, key));
}

/** Whether it is the name of one field, which an unknown value has even if nothing was written there. */
export const isNamed = (key: string): boolean =>
  key !== ELEMENT && key !== KEY && !key.startsWith(HIDDEN) && !isKeySpace(key);

export function slotAt(holder: Obj | Unknown, key: string): Slot {
  const known = holder.slots?.get(key);
  if (known) return known;
  const slot = slotOf(holder, key);
  if (holder instanceof Unknown) {
    if (isNamed(key)) slot.value = memberOf(holder, key);
  } else if (key === 'prototype' && holder.code && holder.code.ir.kind !== 'arrow') {
    const prototype = new Obj('object', holder.born, holder.site);
    Object.assign(slotOf(prototype, 'constructor'), { value: holder, isEnumerable: false });
    Object.assign(slot, { value: prototype, isEnumerable: false });
  }
  return slot;
}

/** Makes or replaces an own field, whatever setters there are. */
export function define(m: Machine, holder: Obj | Unknown, key: string, value: Value, site: Site = m.site): Slot {
  const slot = slotAt(holder, key);
  if (holder instanceof Unknown) markWritten(m, holder);
  slot.site = site;
  if (!m.heap.isInRequest) m.noteField(holder, key, value);
  m.heap.write(slot, value);
  return slot;
}

export function markWritten(m: Machine, holder: Unknown): void {
  for (let one: Unknown | undefined = holder; one?.writtenAt === Infinity; one = one.parent)
    one.writtenAt = m.heap.clock;
}

/** Adds to what a slot may hold. */
export function include(m: Machine, holder: Obj | Unknown, key: string, value: Value): void {
  const old = m.heap.readToAdd(slotAt(holder, key));
  define(m, holder, key, old === ABSENT ? value : join(m.heap, [old, value]));
}

export function defineAccessor(m: Machine, holder: Obj | Unknown, key: string, kind: 'get' | 'set', fn: Value): Slot {
  const existing = holder.slots?.get(key)?.value;
  const accessor = isAccessor(existing) ? existing : m.object('accessor');
  define(m, accessor, kind, fn);
  return define(m, holder, key, accessor);
}

const isAccessor = (value: Value): value is Obj => value instanceof Obj && value.kind === 'accessor';
const needsResolving = (one: Single): boolean => one === ABSENT || isAccessor(one);

/** What the object or the program's own prototypes have under the key; `ABSENT` where they have nothing. */
export function find(m: Machine, holder: Value, key: string, receiver: Value): Value {
  if (holder instanceof Choice) return mapChoice(m.heap, holder, (one) => find(m, one, key, receiver));
  if (!(holder instanceof Obj)) return ABSENT;
  const value = own(m, holder, key);
  if (value === ABSENT) return find(m, holder.proto, key, receiver);
  if (!(value instanceof Choice)) return isAccessor(value) ? callGetter(m, value, receiver) : value;
  if (!value.members.some(needsResolving)) return value;
  return mapChoice(m.heap, value, (one) =>
    one === ABSENT ? find(m, holder.proto, key, receiver) : isAccessor(one) ? callGetter(m, one, receiver) : one,
  );
}

function callGetter(m: Machine, accessor: Obj, receiver: Value): Value {
  const getter = own(m, accessor, 'get');
  return getter === ABSENT ? undefined : m.attempt(() => m.call(getter, [], receiver));
}

export function get(m: Machine, object: Value, key: string, receiver: Value = object): Value {
  if (object instanceof Obj) {
    if (object.kind === 'proxy') return throughProxy(m, object, key);
    const found = find(m, object, key, receiver);
    if (found === ABSENT) return missing(m, object, key);
    const mayLack = found instanceof Choice && found.members.includes(ABSENT);
    return mayLack ? mapChoice(m.heap, found, (one) => (one === ABSENT ? missing(m, object, key) : one)) : found;
  }
  if (object instanceof Unknown) return ofUnknown(m, object, key);
  if (object instanceof Choice) {
    if (object.guards) assumeFound(m, object, key);
    return mapChoice(m.heap, objectsIn(object), (one) => get(m, one, key));
  }
  // The program would have thrown, so something that it relies on has not been understood.
  if (isNullish(object)) return m.unknown();
  if (typeof object === 'string' && (key === 'length' || isIndex(key)))
    return key === 'length' ? object.length : object[Number(key)];
  return builtInMember(m, key);
}

/** The program would have thrown here, had the store found no record. */
function assumeFound(m: Machine, record: Choice, key: string): void {
  const { node } = m.site;
  const isWritten = node?.op === 'load' && node.key === key && !node.isOptional;
  if (isWritten && record.guards?.some((guard) => guard?.kind === 'within') && record.members.includes(null))
    m.assume(record, 'truthy');
}

export const getPath = (m: Machine, object: Value, keys: readonly string[]): Value =>
  keys.reduce((holder: Value, key) => (isNullish(holder) ? undefined : get(m, holder, key)), object);

function throughProxy(m: Machine, proxy: Obj, key: Value): Value {
  const [target, trap] = [own(m, proxy, TARGET), getPath(m, own(m, proxy, TRAPS), ['get'])];
  return isNullish(trap) ? get(m, target, String(key)) : m.attempt(() => m.call(trap, [target, key, proxy]));
}

/** The unknown value at the end of an object's prototypes, as when its class extends a library's. */
export function baseOf(m: Machine, object: Obj): Value {
  let last: Value = object;
  while (last instanceof Obj) last = last.proto;
  if (isNullish(last)) return undefined;
  const base = own(m, object, BASE);
  return base === ABSENT ? last : base;
}

function missing(m: Machine, object: Obj, key: string): Value {
  const intrinsic = intrinsicOf(m, object, key);
  if (intrinsic !== ABSENT) return intrinsic;
  const injected = object.proto === undefined ? undefined : m.injector.fieldOf(object, key);
  if (injected !== undefined) return injected;
  const base = baseOf(m, object);
  const mayBeSetLater = m.heap.isFrozen(object) && m.heap.assigned.has(key);
  const isUnseen = base instanceof Unknown && !base.api && base.origin.kind === 'foreign';
  if (base !== undefined && !(mayBeSetLater && isUnseen && keepsField(object, key))) return get(m, base, key);
  if (!isVisible(key)) return undefined;
  const isField = object.kind !== 'array' || isIndex(key);
  const [element, spread] = isField ? [elementsAt(m, object, key), own(m, object, SPREAD)] : [ABSENT, ABSENT];
  const found: Value[] = [];
  if (spread !== ABSENT)
    found.push(mapChoice(m.heap, spread, (one) => (one === ABSENT ? undefined : get(m, one, key))));
  if (element !== ABSENT)
    found.push(
      undefined,
      mapChoice(m.heap, element, (one) => (one === ABSENT ? undefined : one)),
    );
  if (found.length > 0) return join(m.heap, found);
  if (object.kind !== 'object' || key in Object.prototype) return builtInMember(m, key);
  return mayBeSetLater ? m.heap.orLater(undefined, slotAt(object, key)) : undefined;
}

const CONSTRUCTORS: Partial<Record<Obj['kind'], string>> = {
  array: 'Array',
  function: 'Function',
  regex: 'RegExp',
  map: 'Map',
  set: 'Set',
};

function intrinsicOf(m: Machine, object: Obj, key: string): Value {
  const { kind, code, pattern } = object;
  if (key === 'constructor') return m.loader.global(CONSTRUCTORS[kind] ?? 'Object');
  if (kind === 'function' && key === 'name') return code?.ir.name ?? SOME_TEXT;
  if (kind === 'function' && key === 'length') return code?.ir.params.length ?? SOME_NUMBER;
  if (pattern && (key === 'source' || key === 'flags')) return m.text(pattern[key]);
  if (pattern && key in RegExp.prototype && !m.catalogue.method(key)) return m.unknown();
  if ((kind === 'map' || kind === 'set') && key === 'size') {
    const size = own(m, own(m, object, ENTRIES) as Obj, SIZE);
    return size instanceof Unknown ? size : SOME_NUMBER;
  }
  return ABSENT;
}

/** A built-in method as a value, which `call` and `bind` can then be used on. */
function builtInMember(m: Machine, key: string): Value {
  const isBuiltIn = key !== 'then' && key !== 'catch' && m.catalogue.method(key) && BUILT_IN_MEMBERS.has(key);
  return isBuiltIn ? memberOf(memberOf(m.loader.global('Object') as Unknown, 'prototype'), key) : undefined;
}

export const BUILT_IN_MEMBERS = new Set(
  [Object, Array, String, Map, Set, Promise, Function, RegExp].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype),
  ),
);

function ofUnknown(m: Machine, holder: Unknown, key: string): Value {
  const member = memberOf(holder, key);
  // A request may yet write to what start-up has made, and must then find out who has read it.
  const isWatched = holder.writtenAt !== Infinity || (m.heap.isFrozen(holder) && !holder.isInput && !isScalar(holder));
  if (!isWatched) return asItCame(m, holder, member);
  const held = own(m, holder, key);
  return mapChoice(m.heap, held, (one) => {
    // What the program leaves on a request on some paths is not there on the others.
    if (one === member && held !== member && isLeftOnARequest(member)) return undefined;
    if (one !== member) return isAccessor(one) ? callGetter(m, one, holder) : one === ABSENT ? undefined : one;
    const value = asItCame(m, holder, member);
    if (holder.isCarrier || holder.writtenAt === Infinity) return value;
    const spread = membersOf(own(m, holder, SPREAD)).flatMap((source) =>
      source instanceof Unknown ? memberOf(source, key) : [],
    );
    return m.join(
      value,
      ...spread,
      ...(holder.api ? [] : membersOf(elementsAt(m, holder, key)).filter((item) => item !== ABSENT)),
    );
  });
}

const isLeftOnARequest = ({ isInput, api, parent, origin }: Unknown): boolean =>
  !isInput && !api && !origin.identity && [parent, parent?.parent].some((holder) => holder?.isCarrier);

function asItCame(m: Machine, holder: Unknown, member: Unknown): Value {
  const { api, key } = member;
  if (api?.constant !== undefined) return api.constant;
  const ambient = api?.ambient && m.request ? own(m, m.request, api.ambient) : ABSENT;
  if (ambient !== ABSENT) return ambient;
  const { real } = holder;
  if (real !== undefined && (!api?.rows.length || api.isOnlyPriced)) {
    const found = real instanceof Obj ? m.injector.memberOf(real, key, holder) : get(m, real, key);
    // A stand-in's function hides which library is called.
    const isWatched = m.settings.onlooker?.calls && found instanceof Obj && found.code?.module.isStandIn;
    if (found !== ABSENT && holder.origin.kind !== 'store' && !isWatched && !api?.isOnlyPriced) return found;
    if (found !== ABSENT) member.real = found;
  }
  return key === 'default' && !api && holder.type === 'function' ? holder : member;
}

export function set(m: Machine, object: Value, key: string, value: Value): void {
  if (object instanceof Choice) return void m.forEachMember(targetsIn(object), (one) => void set(m, one, key, value));
  if (object instanceof Unknown) return setOnUnknown(m, object, key, value);
  if (!(object instanceof Obj) || object === m.rejected) return;
  if (object.kind === 'proxy') return set(m, own(m, object, TARGET), key, value);
  for (let holder: Value = object; holder instanceof Obj; holder = holder.proto) {
    const existing = holder.slots?.get(key)?.value;
    if (!isAccessor(existing)) continue;
    const setter = own(m, existing, 'set');
    return void (setter !== ABSENT && m.call(setter, [value], object));
  }
  if (object.kind === 'array') resize(m, object, key, value);
  define(m, object, key, value);
}

function resize(m: Machine, array: Obj, key: string, value: Value): void {
  if (key === 'length' && typeof value === 'number') {
    for (const [name, slot] of array.slots ?? [])
      if (name === ELEMENT ? value === 0 : isIndex(name) && Number(name) >= value) m.heap.write(slot, ABSENT);
  } else if (isIndex(key)) {
    const length = own(m, array, 'length');
    if (typeof length === 'number' && Number(key) >= length) define(m, array, 'length', Number(key) + 1);
  }
}

function setOnUnknown(m: Machine, holder: Unknown, key: string, value: Value): void {
  if (isScalar(holder)) return;
  const { api } = holder;
  const setter = api?.setter(key);
  if (setter) callApi(m, setter, holder, m.callOf([value], holder, key));
  if (api?.isPerRequest && !m.request) define(m, m.prototypeOf(api), key, value);
  define(m, holder, key, value);
}
