/** Joins values. Nothing is ever dropped: what is alike is made one, and the rest is kept side by side. */
import { trimmed } from '../trimmed.js';
import { Choice, isFunction, isLater, isLikeOrigin, isNullish, isScalar, SOME_NUMBER, Unknown } from './values.js';
import type { Guard, Inflow, Origin, Single, Value } from './values.js';

export interface Clock {
  tick(): number;
}

type MaybeGuard = Guard | undefined;

/** Past this many, members are looked up in a table. */
const FEW = 12;

export const both = (parent: MaybeGuard, inner: MaybeGuard): MaybeGuard =>
  parent && inner && parent !== inner ? { kind: 'after', parent, inner, edge: undefined } : (parent ?? inner);

export function either(branches: MaybeGuard[], parent?: Guard): MaybeGuard {
  if (branches.some((guard) => guard === undefined || guard === parent)) return parent;
  return branches.every((guard) => guard === branches[0])
    ? branches[0]
    : { kind: 'either', parent, branches: branches as Guard[] };
}

/** Data, as against a library's value or one that the program has written to, which have to stay themselves. */
const isPlain = (value: Unknown): boolean =>
  value.api === undefined && value.writtenAt === Infinity && value.real === undefined;

const nameOfField = ({ table, fields, isOfSomeRow }: Origin): string => `${table}.${fields} ${isOfSomeRow}`;

const isAlike = (a: Single, b: Unknown): boolean =>
  a instanceof Unknown &&
  !a.isInput &&
  isPlain(a) &&
  a.text === b.text &&
  a.type === b.type &&
  isLikeOrigin(a.origin, b.origin) &&
  (a.origin === b.origin || !a.origin.fields || nameOfField(a.origin) === nameOfField(b.origin)) &&
  a.origin.specifier === b.origin.specifier &&
  a.origin.addon === b.origin.addon;

/** Any of the values, each under its guard. All plain input among them becomes one value, with an inflow for each. */
export function join(clock: Clock, values: readonly Value[], guards?: readonly MaybeGuard[]): Value {
  const [first] = values;
  if (values.every((value) => value === first)) return first;
  const members: Single[] = [];
  const memberGuards: MaybeGuard[] = [];
  let table: Map<Single, number> | undefined;

  function add(member: Single, guard: MaybeGuard): void {
    let index = table ? (table.get(member) ?? -1) : members.findIndex((other) => Object.is(other, member));
    if (index < 0 && member instanceof Unknown && !member.isInput && isPlain(member))
      index = members.findIndex((other) => isAlike(other, member));
    if (index >= 0) return void (memberGuards[index] = either([memberGuards[index], guard]));
    table?.set(member, members.length);
    members.push(member);
    memberGuards.push(guard);
    if (!table && members.length > FEW) table = new Map(members.map((one, at) => [one, at]));
  }

  values.forEach((value, index) => {
    const guard = guards?.[index];
    if (!(value instanceof Choice)) return add(value, guard);
    value.members.forEach((member, at) => add(member, both(guard, value.guards?.[at])));
  });
  if (members.length > 1) mergeInput(clock, members, memberGuards);
  if (members.length === 1) return members[0];
  return new Choice(trimmed(members), memberGuards.some(Boolean) ? trimmed(memberGuards) : undefined);
}

function mergeInput(clock: Clock, members: Single[], guards: MaybeGuard[]): void {
  const isMerged = (member: Single): member is Unknown =>
    member instanceof Unknown && member.isInput && isPlain(member);
  const first = members.findIndex(isMerged);
  if (first < 0 || (guards[first] === undefined && members.findLastIndex(isMerged) === first)) return;
  const inflows: (Inflow & { from: Unknown })[] = [];
  for (let index = members.length - 1; index >= first; index--) {
    const from = members[index];
    if (!isMerged(from)) continue;
    inflows.unshift({ kind: 'same', from, guard: guards[index] });
    if (index > first) for (const list of [members, guards]) list.splice(index, 1);
  }
  members[first] = merged(clock, inflows);
  guards[first] = undefined;
}

/** A value that is any of those that flow in. */
export function merged(clock: Clock, inflows: (Inflow & { from: Unknown })[]): Unknown {
  const sources = inflows.map(({ from }) => from);
  const first = sources[0] as Unknown;
  const origin = sources.every((source) => source.origin === first.origin) ? first.origin : SOME_NUMBER.origin;
  const value = new Unknown(clock.tick(), origin);
  value.isInput = true;
  value.inflows = trimmed(inflows);
  if (sources.every(({ type }) => type === first.type)) value.type = first.type;
  if (sources.every(({ text }) => text === first.text)) value.text = first.text;
  return value;
}

/** Applies `change` to each member, and keeps the guards. */
export function mapChoice(clock: Clock, value: Value, change: (member: Single) => Value): Value {
  return value instanceof Choice ? join(clock, value.members.map(change), value.guards) : change(value);
}

/** The members that pass, or the value as it is if none does. */
export function keeping(value: Value, passes: (member: Single) => boolean): Value {
  if (!(value instanceof Choice) || value.members.every(passes)) return value;
  const members = value.members.filter(passes);
  if (members.length < 2) return members.length === 1 ? members[0] : value;
  const guards = value.guards?.filter((_, index) => passes(value.members[index]));
  return new Choice(trimmed(members), guards && trimmed(guards));
}

/** What is left of a value that the program goes on to use: it would not use one that is missing. */
export const usable = (value: Value): Value =>
  value instanceof Choice
    ? keeping(
        keeping(value, (member) => !isNullish(member)),
        (member) => !isLater(member),
      )
    : value;

/** What is left of a value that the program reads a field of. */
export const objectsIn = (value: Value): Value =>
  keeping(usable(value), (member) => typeof member !== 'boolean' && !(member instanceof Unknown && isFlag(member)));

const isFlag = (value: Unknown): boolean => isScalar(value) && value.type === 'boolean';

/** What is left of a value that the program writes a field of. A function among data is a marker, and is not meant. */
export const targetsIn = (value: Value): Value => keeping(objectsIn(value), (member) => !isFunction(member));
