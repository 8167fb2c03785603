/**
 * A place that keeps being given new objects would hold ever more of them. Those that are alike are folded into one,
 * which gets the fields of all. Objects with other texts or other functions in them are never alike, so the rows of a
 * table stay apart however many there are.
 */
import { either, join, mapChoice, merged } from './choices.js';
import { slotAt } from './fields.js';
import { areOfAKind, isData, isFlag, isFromAStore, isLimit, isName, scalarTypeOf } from './kinds.js';
import type { Machine } from './machine.js';
import { inputIn } from './unknowns.js';
import {
  ABSENT,
  Choice,
  isInput,
  isLater,
  isLikeOrigin,
  isScalar,
  membersOf,
  Obj,
  SOME_NUMBER,
  SOME_TEXT,
  Unknown,
} from './values.js';
import type { Guard, Single, Slot, Value } from './values.js';

/** A choice of no more than this many is left as it is. */
const FEW_MEMBERS = 3;
/** Past this many, a choice that may be anything keeps of its data only the input. */
export const MANY_MEMBERS = 6;
/** How far into objects their likeness is judged. */
const DEPTH = 3;

/** What to keep of a value that is stored. */
export function thinned(m: Machine, choice: Choice): Value {
  if (m.isTired) return thinnedHard(m, choice);
  if (choice.members.length <= FEW_MEMBERS) return choice;
  m.spend(1 + (choice.members.length >> 2));
  return blurred(m, folded(m, choice));
}

/** In a function that has taken long, several pieces of data in one place are any data. */
function thinnedHard(m: Machine, choice: Choice): Value {
  const isLoose = (one: Single): boolean => !isFlag(one) && !isName(m, one) && !isLimit(one) && isData(m, one);
  m.spend(choice.members.length >> 2);
  const data = choice.members.filter(isLoose);
  const vague = (one: Single): Value =>
    scalarTypeOf(one) === 'number' && !isInput(one)
      ? SOME_NUMBER
      : (inputIn(m, one) ?? (scalarTypeOf(one) === 'string' ? SOME_TEXT : isFromAStore(one) ? one : m.unknown()));
  const value = data.length > 1 ? mapChoice(m.heap, choice, (one) => (data.includes(one) ? vague(one) : one)) : choice;
  return value instanceof Choice && value.members.length > 1 ? blurred(m, folded(m, value)) : value;
}

function blurred(m: Machine, value: Value): Value {
  if (!(value instanceof Choice) || value.members.length <= MANY_MEMBERS) return value;
  const { members, guards } = value;
  const isOpen = members.some((one) => one instanceof Unknown && !isLater(one));
  if (!isOpen && !m.heap.isInRequest) return value;
  const open = new Set<Obj | Unknown>();
  const vague = members.map((one, index) => {
    if (index >= members.length - FEW_MEMBERS) return one;
    if (typeof one === 'string' || (one instanceof Unknown && one.text !== undefined && !one.isInput))
      return isOpen && (m.heap.isInRequest || members.length > 2 * MANY_MEMBERS ** 2) ? SOME_TEXT : one;
    const isLoose =
      one instanceof Obj
        ? m.heap.isInRequest
          ? isData(m, one)
          : !holdsBehaviour(one, DEPTH)
        : one instanceof Unknown && isFoldable(one) && !one.real && one.writtenAt !== Infinity;
    return isLoose && (!m.heap.isFrozen(one as Obj) || (one instanceof Unknown && one.isInput))
      ? (inputIn(m, one, 'all', open) ?? m.unknown())
      : one;
  });
  return join(m.heap, vague, guards);
}

export function holdsBehaviour(value: Single, depth: number): boolean {
  const depths = new Map([[value, depth]]);
  for (const [one, left] of depths) {
    if (isBehaviour(one) || (left > 0 && one instanceof Obj && one.proto instanceof Obj)) return true;
    for (const slot of (left > 0 && one instanceof Obj && one.slots?.values()) || [])
      for (const member of membersOf(slot.value))
        if (typeof member === 'object' && !depths.has(member)) depths.set(member, left - 1);
  }
  return false;
}

/** Whether two values name the same things. Data that is not known, or that changes, makes no difference. */
function areAlike(a: Value, b: Value, depth: number): boolean {
  if (a === b) return true;
  if (a instanceof Obj && b instanceof Obj) return depth === 0 ? a.site === b.site : areObjectsAlike(a, b, depth);
  if (typeof a === 'string' && typeof b === 'string') return false;
  return a instanceof Choice || b instanceof Choice || ![a, b].some(isBehaviour);
}

const isBehaviour = (one: Value): boolean =>
  one instanceof Obj
    ? one.kind === 'function' || one.kind === 'regex'
    : one instanceof Unknown &&
      (one.real !== undefined ||
        (one.call !== undefined && one.api !== undefined && one.origin.kind !== 'store' && !one.isInput));

function areObjectsAlike(a: Obj, b: Obj, depth: number): boolean {
  if (
    a.site !== b.site ||
    a.kind !== b.kind ||
    a.code !== b.code ||
    a.native !== b.native ||
    a.pattern?.source !== b.pattern?.source
  )
    return false;
  if (a.proto instanceof Obj && a.proto !== b.proto) return false;
  if (a.captures?.some((slot, index) => !areAlike(slot.value, b.captures?.[index]?.value, depth - 1))) return false;
  for (const [key, { value }] of a.slots ?? []) if (!areAlike(value, b.slots?.get(key)?.value, depth - 1)) return false;
  for (const [key, { value }] of b.slots ?? []) if (!a.slots?.has(key) && !areAlike(undefined, value, 0)) return false;
  return true;
}

/** Plain data is made one as it is joined, so what is left is what has been written to, or comes from a store. */
const isFoldable = (value: Unknown): boolean =>
  (!isBehaviour(value) || value.real instanceof Obj) && !value.isCarrier && !isScalar(value);

/** Objects that are alike mostly agree in this. */
function hashOf({ site, slots, captures }: Obj, depth: number): number {
  let hash = site ? site.functionId * 8191 + site.at : 0;
  for (const { value } of captures ?? slots?.values() ?? []) {
    if (typeof value === 'string')
      for (let index = Math.max(0, value.length - 12); index < value.length; index++)
        hash = (hash * 31 + value.charCodeAt(index)) | 0;
    else if (value instanceof Obj && depth > 1) hash = (hash * 31 + hashOf(value, depth - 1)) | 0;
  }
  return hash;
}

function areTwins(a: Single, b: Obj | Unknown): boolean {
  if (b instanceof Obj) return a instanceof Obj && areObjectsAlike(a, b, DEPTH);
  if (
    !(a instanceof Unknown) ||
    a.api !== b.api ||
    a.text !== b.text ||
    !isLikeOrigin(a.origin, b.origin) ||
    !areAlike(a.real, b.real, DEPTH)
  )
    return false;
  return b.writtenAt === Infinity ? !b.isInput && !a.isInput : a.writtenAt !== Infinity;
}

/** The choice with fewer members. The newest of those that are alike stands for them, since it may yet be written to. */
function folded(m: Machine, choice: Choice): Value {
  const { heap } = m;
  const { members } = choice;
  const byHash = new Map<unknown, number[]>();
  let guards: (Guard | undefined)[] | undefined;
  const inputs: Unknown[] = [];
  const gone = new Set<number>();
  const isRough = m.isTired;
  for (let index = members.length - 1; index >= 0; index--) {
    const one = members[index];
    if (!(one instanceof Obj || (one instanceof Unknown && isFoldable(one))) || heap.isFrozen(one)) continue;
    const key = one instanceof Obj ? (isRough ? one.site : hashOf(one, 2)) : (one.api ?? '');
    const kept = byHash.get(key);
    const twin = kept?.find((other) =>
      isRough && one instanceof Obj
        ? areOfAKind(members[other] as Obj, heap.frozenBefore, one, heap.frozenBefore)
        : areTwins(members[other], one),
    );
    if (twin === undefined) {
      if (!kept?.push(index)) byHash.set(key, [index]);
      continue;
    }
    gone.add(index);
    // The input that it was goes on as plain data.
    if (one instanceof Unknown && one.isInput)
      inputs.push(merged(heap, [{ kind: 'same', from: one, guard: choice.guards?.[index] }]));
    guards ??= members.map((_, at) => choice.guards?.[at]);
    guards[twin] = either([guards[twin], guards[index]]);
    absorb(m, members[twin] as typeof one, one);
  }
  if (gone.size === 0) return choice;
  const isKept = (_: unknown, index: number): boolean => !gone.has(index);
  const left = members.filter(isKept);
  return join(heap, [
    left.length === 1 ? left[0] : new Choice(left, choice.guards && guards?.filter(isKept)),
    ...inputs,
  ]);
}

/** Gives `kept` all that is in `other`. What the two hold from the same site is folded in turn. */
function absorb(m: Machine, kept: Obj | Unknown, other: Obj | Unknown): void {
  const { heap } = m;
  const pairs = new Map([[other, kept]]);
  const add = (slot: Slot, from: Slot | undefined): void => {
    if (!from || from === slot) return;
    const held = membersOf(heap.readToAdd(slot));
    const fresh = membersOf(heap.read(from)).filter((one) => {
      if (one === ABSENT || held.includes(one)) return false;
      const isOwn = (value: Single): value is Obj => value instanceof Obj && !heap.isFrozen(value);
      const twin =
        isOwn(one) &&
        held.find(
          (near): near is Obj =>
            isOwn(near) && near.site === one.site && near.kind === one.kind && near.code === one.code,
        );
      if (twin && !pairs.has(one)) pairs.set(one, twin);
      return !twin;
    });
    m.spend(fresh.length > 0 ? 1 + (held.length >> 2) : 0);
    if (fresh.length > 0) heap.writeAsItIs(slot, blurred(m, join(heap, [...fresh, slot.value])));
  };
  for (const [from, to] of pairs) {
    m.steps++;
    for (const [key, slot] of [...(from.slots ?? [])])
      if (from instanceof Obj || slot.value !== from.members?.get(key)) add(slotAt(to, key), slot);
    if (to instanceof Obj && from instanceof Obj)
      to.captures?.forEach((slot, index) => add(slot, from.captures?.[index]));
  }
}
