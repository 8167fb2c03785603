/**
 * Tests of a place in which start-up may have left an object, as a container's `if (entry.instance)` is. Unless such a
 * test narrows that place, a service that may have been made is made again for every way that leads to it.
 */
import { isVariable } from '../ir.js';
import type { Node } from '../ir.js';
import { memoized } from '../memoized.js';
import { keeping } from './choices.js';
import type { Frame } from './frame.js';
import type { Machine } from './machine.js';
import { initialiserOf, slotOfField, slotReadBy } from './places.js';
import { ABSENT, isNullish, membersOf, Obj } from './values.js';
import type { Call, Single, Slot, Value } from './values.js';

/** A place, and what it held before the test. */
interface Narrowed {
  slot: Slot;
  before: Value;
}

/** Goes on with only those values of an expression that pass. */
export function narrowLazyObject(m: Machine, read: Node, passes: (value: Single) => boolean): void {
  if (m.heap.isInRequest) return;
  const narrowed = sift(m, read, passes);
  if (passes(undefined) && narrowed.some((place) => isRepeatedMiss(m.frame, place))) m.heap.isDead = true;
}

const asRead = (one: Single): Single => (one === ABSENT ? undefined : one);

/** Narrows the place that the expression has read, the one that holds that, and the one that it is a copy of. */
function sift(m: Machine, read: Node, passes: (value: Single) => boolean): Narrowed[] {
  const mayPass = (one: Single): boolean => passes(asRead(one));
  const hasPassingField = (holder: Single, key: string): boolean => {
    const field = slotOfField(m, holder, key);
    return !field || membersOf(field.value).some(mayPass);
  };
  const key = read.op === 'load' ? read.key : undefined;
  const holders =
    read.op === 'load' && typeof key === 'string' ? sift(m, read.object, (one) => hasPassingField(one, key)) : [];
  const slot = slotReadBy(m, read);
  const [before, kept] = [slot?.value, keeping(slot?.value, mayPass)];
  if (!slot || kept === before || !isObjectOrNothing(before)) return holders;
  m.heap.write(slot, kept);
  const source = isVariable(read) ? initialiserOf(m, read) : undefined;
  const sources = source && isCopyOf(before, slotReadBy(m, source)?.value) ? sift(m, source, passes) : [];
  return [...holders, { slot, before }, ...sources];
}

const isObjectOrNothing = (value: Value): boolean =>
  membersOf(value).every((one) => isNullish(one) || (one instanceof Obj && one.kind !== 'accessor'));

function isCopyOf(copy: Value, held: Value): boolean {
  const members = new Set(membersOf(held).map(asRead));
  return members.size === membersOf(copy).length && membersOf(copy).every((one) => members.has(one));
}

/** A call that has found a place empty, and what the place could hold then. */
interface Miss {
  call: Call;
  operands: Value[];
  held: readonly Single[];
}

const missesOf = memoized<Slot, Miss[]>(() => [], new WeakMap());

/**
 * Notes a miss, and says whether an earlier call with the same operands has had it, and the place has been filled since.
 * A join forgets that a service came with all that it needs, so each of those would miss over and over.
 */
function isRepeatedMiss({ closure, call }: Frame, { slot, before }: Narrowed): boolean {
  const [misses, operands, held] = [missesOf(slot), [closure, call.receiver, ...call.args], membersOf(before)];
  const first = misses.find(
    (miss) => miss.operands.length === operands.length && miss.operands.every((one, at) => one === operands[at]),
  );
  if (!first) misses.push({ call, operands, held });
  if (!closure || !first || first.call === call) return false;
  const added = held.filter((one) => !first.held.includes(one));
  return added.length > 0 && added.every((one) => one instanceof Obj && !membersOf(slot.value).includes(one));
}
