/** Arrays, maps and sets, and going through anything that can be gone through. */
import { ELEMENT, KEY } from '../ir.js';
import { COUNT, ITEMS } from '../models/traits.js';
import { mapChoice, objectsIn } from './choices.js';
import { keysOf, presenceOf, present } from './computed.js';
import { isIndex, isVisible } from './constants.js';
import { baseOf, define, find, get, include, own, slotAt, TARGET } from './fields.js';
import { elementsAt } from './key-spaces.js';
import type { Machine } from './machine.js';
import { repeat } from './repeat.js';
import type { Rounds } from './repeat.js';
import { elementOf, ENTRIES, inputIn, IS_SMALL, SIZE, SPREAD } from './unknowns.js';
import {
  ABSENT,
  Choice,
  HIDDEN,
  isArray,
  isInput,
  isNullish,
  isPrimitive,
  isScalar,
  membersOf,
  Obj,
} from './values.js';
import { SOME_NUMBER, SOME_TEXT, SYMBOL, Unknown } from './values.js';
import type { Single, Value } from './values.js';

/** Gives true to stop early, which holds only where the item was sure to be there. */
export type Visit = (item: Value, key: Value) => unknown;

/** A length that is one of this many numbers is as good as unknown. */
const FEW_LENGTHS = 8;

/** A request takes this many items of a list in turn, and the others as one. Names are always taken in turn. */
const ONE_BY_ONE = 8;

export function arrayOf(m: Machine, items: readonly Value[] = []): Obj {
  const array = m.object('array');
  items.forEach((item, index) => define(m, array, String(index), item));
  define(m, array, 'length', items.length).isEnumerable = false;
  return array;
}

export function objectOf(m: Machine, fields: Record<string, Value>): Obj {
  const object = m.object();
  for (const [key, value] of Object.entries(fields)) define(m, object, key, value);
  return object;
}

export function append(m: Machine, array: Obj, item: Value): void {
  const length = m.heap.readToAdd(slotAt(array, 'length'));
  // Another request may have added to a frozen list, so no place in it is sure.
  if (typeof length === 'number' && !m.heap.isFrozen(array)) {
    define(m, array, String(length), item);
    return void define(m, array, 'length', length + 1);
  }
  include(m, array, ELEMENT, item);
  const isCounted = membersOf(length).length < FEW_LENGTHS && !m.heap.isFrozen(array);
  const longer = (one: Single): Value => (typeof one !== 'number' ? one : isCounted ? one + 1 : SOME_NUMBER);
  define(m, array, 'length', mapChoice(m.heap, length, longer));
}

export const appendAll = (m: Machine, array: Obj, items: Value): void =>
  forEachItem(m, items, (item) => append(m, array, item), { isCopy: true });

/** An array's items, if it is known how many there are. */
export function knownItems(m: Machine, value: Value): Value[] | undefined {
  const length = isArray(value) ? own(m, value, 'length') : undefined;
  if (
    typeof length !== 'number' ||
    !isArray(value) ||
    length > (value.slots?.size ?? 0) ||
    own(m, value, ELEMENT) !== ABSENT
  )
    return undefined;
  if (length === 0 && m.heap.isFrozen(value)) return undefined;
  return Array.from({ length }, (_, index) => get(m, value, String(index)));
}

/** Any one of its items. */
export function anyItem(m: Machine, collection: Value): Value {
  if (collection instanceof Unknown && collection.writtenAt === Infinity && !m.heap.isFrozen(collection))
    return isScalar(collection) && !collection.isInput ? SOME_TEXT : elementOf(m, collection);
  const items: Value[] = [];
  const collect: Visit = (item) => void items.push(item);
  const isRecord = collection instanceof Obj && collection.kind === 'object' && collection.proto === undefined;
  (isRecord ? forEachField : forEachItem)(m, collection, collect, { isSilent: true });
  return m.join(...items);
}

/** Goes through what `for…of` would. A map gives its values and keys, and not pairs, if `apart` is set. */
export function forEachItem(
  m: Machine,
  collection: Value,
  visit: Visit,
  rounds: Partial<Rounds> & { apart?: true } = {},
): void {
  m.forEachMember(objectsIn(collection), (one) => {
    if (typeof one === 'string') inRounds(m, [SOME_TEXT], undefined, SOME_NUMBER, visit, rounds);
    else if (one instanceof Unknown) ofUnknown(m, one, visit, rounds, false);
    else if (!(one instanceof Obj)) ofUnknown(m, m.unknown(), visit, rounds, false);
    else if (one.kind === 'array') ofArray(m, one, visit, rounds);
    else if (one.kind === 'map' || one.kind === 'set') {
      const paired: Visit = (value, key) => visit(arrayOf(m, [key, value]), SOME_NUMBER);
      ofEntries(m, own(m, one, ENTRIES), one.kind === 'map' && !rounds.apart ? paired : visit, rounds);
    } else ofIterable(m, one, visit, rounds);
    return undefined;
  });
}

function ofArray(m: Machine, array: Obj, visit: Visit, rounds: Partial<Rounds>): void {
  const others: Value[] = [];
  let index = 0;
  for (let item; (item = own(m, array, String(index))) !== ABSENT; index++) {
    if (m.isTired || (index >= ONE_BY_ONE && m.heap.isInRequest && typeof item !== 'string'))
      others.push(present(item));
    else if (visitIfThere(m, item, index, visit)) return;
  }
  if (others.length > 0) inRounds(m, membersOf(m.join(...others)), undefined, SOME_NUMBER, visit, rounds);
  // A list with holes goes on after them.
  const beyond =
    (array.slots?.size ?? 0) > index + 3 ? keysOf(m, array).filter((key) => isIndex(key) && Number(key) > index) : [];
  for (const key of beyond) if (visitIfThere(m, own(m, array, key), Number(key), visit)) return;
  const [rest, length] = [present(own(m, array, ELEMENT)), own(m, array, 'length')];
  if (rest !== ABSENT) return inRounds(m, membersOf(rest), length, SOME_NUMBER, visit, rounds);
  if (index === 0 && m.heap.isFrozen(array)) inRounds(m, [laterIn(m, array)], undefined, SOME_NUMBER, visit, rounds);
  else if (index === 0 && length !== 0) inRounds(m, [undefined], length, SOME_NUMBER, visit, rounds);
}

/** What a request may have put in a collection that start-up left empty. */
const laterIn = (m: Machine, holder: Obj): Single =>
  membersOf(m.heap.orLater(undefined, slotAt(holder, ELEMENT))).at(-1);

function visitIfThere(m: Machine, item: Value, key: Value, visit: Visit): boolean {
  const { site } = m;
  let isDone = false;
  if (!(item instanceof Choice) || !item.members.includes(ABSENT)) isDone = visit(item, key) === true;
  else m.branch(presenceOf(m, item), (isThere) => void (isThere && visit(present(item), key)));
  // The rounds that follow are the loop's, and not those of what its body did last.
  m.site = site;
  return isDone || m.heap.isDead;
}

/** Each of the items may be there, any number of times. */
function inRounds(
  m: Machine,
  items: readonly Single[],
  count: Value,
  key: Value,
  visit: Visit,
  rounds: Partial<Rounds>,
): void {
  repeat(m, { ...rounds, extent: inputIn(m, count, 'itself'), measure: COUNT }, () => {
    // Start-up takes them one by one, so that each row of a table keeps its own path and handler.
    if (items.length === 1 || m.heap.isInRequest || rounds.isCopy || rounds.isSilent) visit(m.join(...items), key);
    else oneByOne(m, items, (item) => void visit(item, key));
    return items.length === 1 && items[0] instanceof Unknown ? items[0] : undefined;
  });
}

/** Once the known names have added handlers, an unknown one would only pair each name with the handlers of the others. */
function oneByOne(m: Machine, items: readonly Single[], visit: (item: Single) => undefined): void {
  const { length } = m.seen.registrations;
  const names = items.filter((item) => typeof item === 'string');
  for (const name of names) m.tryCallback(() => visit(name));
  const isEnough = m.seen.registrations.length > length;
  for (const item of items)
    if (typeof item !== 'string' && !(isEnough && item instanceof Unknown)) m.tryCallback(() => visit(item));
}

function ofUnknown(m: Machine, holder: Unknown, visit: Visit, rounds: Partial<Rounds>, byName: boolean): void {
  if (holder.real instanceof Obj && byName) forEachField(m, holder.real, visit, rounds);
  const isWritten = !isScalar(holder) && (holder.writtenAt !== Infinity || m.heap.isFrozen(holder));
  for (const name of isWritten && byName ? keysOf(m, holder) : [])
    m.maybe(() => void visit(get(m, holder, name), name));
  const added = isWritten ? present(elementsAt(m, holder)) : ABSENT;
  const extent = holder.isInput && !holder.isCarrier ? holder : undefined;
  const round = (): Unknown | undefined => {
    if (isScalar(holder) && !holder.isInput) return void visit(SOME_TEXT, SOME_NUMBER);
    const key = byName || rounds.isKeyed ? elementOf(m, holder, KEY) : SOME_NUMBER;
    const item = byName && holder.isCarrier ? m.unknown() : elementOf(m, holder);
    if (byName) Object.assign(item, { index: key, indexed: holder });
    visit(added === ABSENT ? item : m.join(item, added), key);
    return item;
  };
  // Start-up's work on data from outside is mostly a job in the background.
  repeat(m, { extent, ...rounds, measure: ITEMS }, () => m.briefly(round));
}

function ofIterable(m: Machine, object: Obj, visit: Visit, rounds: Partial<Rounds>): void {
  if (object.kind === 'proxy') return forEachItem(m, own(m, object, TARGET), visit, rounds);
  const [start] = ['iterator', 'asyncIterator']
    .map((name) => present(find(m, object, SYMBOL + name, object)))
    .filter((fn) => fn !== ABSENT);
  const iterator = start === undefined ? undefined : m.call(start, [], object);
  if (m.heap.isDead) return;
  if (iterator instanceof Obj && iterator.kind === 'object' && find(m, iterator, 'next', iterator) !== ABSENT)
    return repeat(m, { ...rounds, extent: undefined, measure: ITEMS }, () => {
      const step = m.call(get(m, iterator, 'next'), [], iterator);
      return void (m.heap.isDead || visit(get(m, step, 'value'), SOME_NUMBER));
    });
  if (!isNullish(iterator) && iterator !== object) return forEachItem(m, iterator, visit, rounds);
  const [chunks, base] = [present(own(m, object, ELEMENT)), baseOf(m, object)];
  if (chunks !== ABSENT) inRounds(m, membersOf(chunks), present(own(m, object, SIZE)), SOME_NUMBER, visit, rounds);
  else if (base !== undefined) forEachItem(m, base, visit, rounds);
  else ofArray(m, object, visit, rounds);
}

/** Goes through what `Object.entries` would, or with `inherited` what `for…in` would. */
export function forEachField(
  m: Machine,
  object: Value,
  visit: Visit,
  rounds: Partial<Rounds> & { inherited?: true } = {},
): void {
  m.forEachMember(objectsIn(object), (one) => {
    if (one instanceof Unknown) ofUnknown(m, one, visit, rounds, true);
    else if (!(one instanceof Obj)) return undefined;
    else if (one.kind === 'proxy') forEachField(m, own(m, one, TARGET), visit, rounds);
    else if (one.kind === 'array')
      ofArray(m, one, (item, key) => visit(item, isPrimitive(key) ? String(key) : SOME_TEXT), rounds);
    else ofFields(m, one, visit, rounds);
    return undefined;
  });
}

function ofFields(m: Machine, object: Obj, visit: Visit, rounds: Partial<Rounds> & { inherited?: true }): void {
  const seen = new Set<string>();
  const others: Value[] = [];
  for (let holder: Value = object; holder instanceof Obj; holder = rounds.inherited && holder.proto)
    for (const key of keysOf(m, holder).filter((name) => isVisible(name) && !name.startsWith('#') && !seen.has(name))) {
      seen.add(key);
      const held = own(m, holder, key);
      const value = rounds.keysOnly || membersOf(held).includes(ABSENT) ? held : get(m, object, key);
      if (m.isTired) others.push(present(value));
      else if (visitIfThere(m, value, key, visit)) return;
    }
  if (others.length > 0) inRounds(m, membersOf(m.join(...others)), undefined, SOME_TEXT, visit, rounds);
  ofOpenPart(m, object, seen.size === 0, visit, rounds);
  const isSmall = object.slots?.has(IS_SMALL) && own(m, object, IS_SMALL) === true;
  for (const source of membersOf(own(m, object, SPREAD)))
    if (source instanceof Unknown && !m.heap.isDead)
      ofUnknown(m, source, visit, isSmall ? { ...rounds, extent: undefined } : rounds, true);
}

function ofOpenPart(m: Machine, object: Obj, isEmpty: boolean, visit: Visit, rounds: Partial<Rounds>): void {
  const rest = present(elementsAt(m, object));
  if (rest === ABSENT && isEmpty && m.heap.isFrozen(object)) {
    const later = laterIn(m, object);
    inRounds(m, [later], undefined, later, visit, rounds);
  }
  if (rest === ABSENT) return;
  const key = present(own(m, object, KEY));
  inRounds(m, membersOf(rest), present(own(m, object, SIZE)), key === ABSENT ? SOME_TEXT : key, visit, rounds);
}

/** In a map's entries, this goes before the name of the slot that holds a key. */
export const KEY_OF = `${HIDDEN}key `;

function ofEntries(m: Machine, held: Value, visit: Visit, rounds: Partial<Rounds>): void {
  for (const entries of membersOf(held)) {
    if (!(entries instanceof Obj)) continue;
    const names = keysOf(m, entries);
    for (const name of names) {
      const key = present(own(m, entries, KEY_OF + name));
      if (visitIfThere(m, own(m, entries, name), key === ABSENT ? name : key, visit)) return;
    }
    ofOpenPart(m, entries, names.length === 0, visit, rounds);
  }
}

export const holdsInput = (m: Machine, value: Value): boolean => isInput(value) || inputIn(m, value) !== undefined;
