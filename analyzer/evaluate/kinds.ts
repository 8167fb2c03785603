/** Tells data, for which one unknown value can stand, from the parts of a program, which have to stay what they are. */
import { memoized } from '../memoized.js';
import type { Machine } from './machine.js';
import { ABSENT, HOLE, isLater, isLikeOrigin, isNullish, isScalar, membersOf, Obj, SYMBOL, Unknown } from './values.js';
import type { Origin, Single, Slot, Value } from './values.js';

/** A smaller number is an index or a flag. */
const SMALLEST_LIMIT = 16;

export const isLimit = (value: Single): boolean => typeof value === 'number' && value >= SMALLEST_LIMIT;

/** A text that has been seen to choose code: an event's name, a key of a table of handlers, or a regex's source. */
export const isName = (m: Machine, value: Single): boolean =>
  typeof value === 'string' && (m.names.has(value) || value.startsWith(SYMBOL));

/** There are only a few of these, so they are listed and need no unknown value to stand for them. */
export const isFlag = (value: Single): boolean =>
  isNullish(value) ||
  typeof value === 'boolean' ||
  (value instanceof Unknown && isLater(value) && value.writtenAt === Infinity);

export const isObject = (value: Single): value is Obj | Unknown => value instanceof Obj || value instanceof Unknown;

export const isFromAStore = (value: Single): value is Unknown =>
  value instanceof Unknown && value.origin.kind === 'store';

export const isSameSource = (a: Origin, b: Origin): boolean =>
  a.kind === b.kind && a.table === b.table && a.isOfSomeRow === b.isOfSomeRow && a.fields?.join() === b.fields?.join();

export function scalarTypeOf(value: Single): Unknown['type'] {
  if (value instanceof Unknown) return isScalar(value) ? value.type : undefined;
  const type = value === ABSENT ? undefined : typeof value;
  return type === 'string' || type === 'number' || type === 'boolean' ? type : undefined;
}

/** Whether it is data itself, whatever is in it. So is a regex of which nothing is known, and an instance with no methods. */
export function isPlain(value: Obj | Unknown): boolean {
  if (value instanceof Obj && value.pattern) return value.pattern.source === HOLE;
  if (value instanceof Obj) return (value.kind === 'object' || value.kind === 'array') && !hasMethods(value.proto);
  const { api, real, isCarrier, origin, type } = value;
  return !api && real === undefined && !isCarrier && origin.kind !== 'addon' && type !== 'function';
}

const hasMethods = (proto: Value): boolean => (proto instanceof Obj ? givesMethods(proto) : !isNullish(proto));

const givesMethods = memoized(
  ({ slots, proto }: Obj): boolean =>
    hasMethods(proto) || [...(slots ?? [])].some(([key, { value }]) => key !== 'constructor' && value instanceof Obj),
  new WeakMap(),
);

/** Whether it can be taken for any data: it neither is nor holds a part of the program. */
export function isData(m: Machine, value: Single): boolean {
  if (!isObject(value)) return true;
  if (!isPlain(value) || (value instanceof Unknown && value.origin.identity)) return false;
  if (!value.slots) return true;
  if (m.heap.isFrozen(value) && !(value instanceof Obj && value.isChanged)) return isFrozenData(value);
  const isRough = m.isTired;
  for (const { value: field } of value.slots.values())
    for (const one of membersOf(field))
      if (one instanceof Obj ? !isPlain(one) || holdsCode(one) : !isRough && steers(m, one, value)) return false;
  return true;
}

/** What steers the code that is given it in an object, though it is no code itself. */
function steers(m: Machine, field: Single, holder: Obj | Unknown): boolean {
  if (!(field instanceof Unknown))
    return holder instanceof Obj && holder.kind === 'object' && (isLimit(field) || isName(m, field));
  const isLasting = !field.isInput && !m.heap.isFromARequest(field);
  return field.isCarrier || field.real !== undefined || (isLasting && (!isPlain(field) || field.type === 'object'));
}

function holdsCode({ slots }: Obj): boolean {
  for (const { value } of slots?.values() ?? [])
    for (const one of membersOf(value)) if (one instanceof Obj && !isPlain(one)) return true;
  return false;
}

const isFrozenData = memoized((root: Obj | Unknown): boolean => {
  const open = new Set([root]);
  for (const holder of open) {
    if (!isPlain(holder)) return false;
    for (const { value } of holder.slots?.values() ?? [])
      for (const one of membersOf(value)) if (isObject(one)) open.add(one);
  }
  return true;
}, new WeakMap());

/**
 * A member of an unknown value, with no input and nothing written to it. Its own members go on without end, so of all
 * such values of a kind only one is looked into.
 */
export const isBlank = (value: Obj | Unknown): boolean =>
  value instanceof Unknown &&
  !value.isInput &&
  value.writtenAt === Infinity &&
  value.real === undefined &&
  !!value.parent;

/** Whether one object can stand for both. What is older than the time given with each has to be the very same. */
export function areOfAKind(a: Obj | Unknown, aSince: number, b: Obj | Unknown, bSince: number): boolean {
  if (a instanceof Unknown || b instanceof Unknown)
    return (
      a instanceof Unknown &&
      b instanceof Unknown &&
      a.api === b.api &&
      a.isCarrier === b.isCarrier &&
      isLikeOrigin(a.origin, b.origin) &&
      a.origin.addon === b.origin.addon &&
      (a.isInput || a.call?.site === b.call?.site)
    );
  const agree = (ours: Single | Slot, theirs: Single | Slot): boolean =>
    ours === theirs || (isOwn(ours, aSince) && isOwn(theirs, bSince));
  return (
    a.kind === b.kind &&
    a.code === b.code &&
    a.native === b.native &&
    a.pattern?.source === b.pattern?.source &&
    (a.site === b.site || (a.kind !== 'function' && a.kind !== 'regex')) &&
    (a.proto === b.proto || agree(membersOf(a.proto)[0] ?? undefined, membersOf(b.proto)[0] ?? undefined)) &&
    (a.captures?.every((slot, index) => agree(slot, b.captures?.[index])) ?? true)
  );
}

const isOwn = (value: Single | Slot, since: number): boolean =>
  typeof value === 'object' && value !== null && value.born >= since;

/** Whether there is input in it now. This is no read, so the running call does not come to depend on it. */
export function containsInput({ heap }: Machine, value: Single): boolean {
  if (!isObject(value) || (value instanceof Unknown && (value.isInput || value.writtenAt === Infinity)))
    return value instanceof Unknown && value.isInput;
  const open = new Set([value]);
  for (const holder of open) {
    if (holder instanceof Unknown && holder.isInput) return true;
    if (heap.isFrozen(holder) && !(holder instanceof Obj && holder.isChanged)) continue;
    for (const slot of holder.slots?.values() ?? [])
      for (const one of membersOf(slot.value)) if (isObject(one)) open.add(one);
  }
  return false;
}
