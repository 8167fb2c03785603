/** Reads what is known of a value, for those who look at the heap and do not run on it. */
import { ELEMENT } from '../ir.js';
import type { Site } from '../project/site.js';
import { SPREAD } from './unknowns.js';
import {
  ABSENT,
  Choice,
  HIDDEN,
  HOLE,
  isArray,
  isLater,
  isNullish,
  membersOf,
  Obj,
  SYMBOL,
  Unknown,
} from './values.js';
import type { LibraryCall, Pattern, Single, Value } from './values.js';

/** The slot in which an instance of a subclass keeps the library's value that `super()` gave. */
export const BASE = `${HIDDEN}base`;

export interface Field {
  value: Value;
  /** Where it is written. */
  site: Site | undefined;
}

export const isIndex = (key: string): boolean => /^(?:0|[1-9]\d*)$/.test(key);
export const isVisible = (key: string): boolean => !key.startsWith(HIDDEN) && !key.startsWith(SYMBOL);

/** A value as a text, with a `HOLE` for what is not known. */
export function textOf(value: Single): string {
  if (value instanceof Unknown) return value.text ?? HOLE;
  if (value instanceof Obj) return value.pattern?.toString() ?? HOLE;
  return String(value === ABSENT ? undefined : value);
}

/** The strings that it can be. */
export const textsOf = (value: Value): string[] =>
  membersOf(value).flatMap((one) =>
    typeof one === 'string' || (one instanceof Unknown && !isLater(one)) ? textOf(one) : [],
  );

/** The one string that it is, or that it is by default. */
export function literalOf(value: Value): string | undefined {
  const [only, another] = membersOf(value).filter((one) => typeof one === 'string');
  return another === undefined ? only : undefined;
}

/** The largest number that it is known to be; `Number(process.env.MAX) || 100` gives 100. */
export function numberOf(value: Value): number | undefined {
  const numbers = membersOf(value).filter((one): one is number => typeof one === 'number' && !Number.isNaN(one));
  return numbers.length > 0 ? Math.max(...numbers) : undefined;
}

/** As `numberOf`, but a counter, which is 0 at first and unknown after, is no setting with a default. */
export function settingOf(value: Value): number | undefined {
  const number = numberOf(value);
  return number !== undefined && (number > 1 || !membersOf(value).some((one) => one instanceof Unknown))
    ? number
    : undefined;
}

export const patternsOf = (value: Value): Pattern[] =>
  membersOf(value).flatMap((one) => (one instanceof Obj && one.pattern) || []);

/** Those with the fewest unknown parts: where a setting has a default, that is the one that is known. */
export function bestKnown(texts: string[]): string[] {
  const gaps = (text: string): number => (text === HOLE ? Infinity : text.split(HOLE).length);
  const fewest = Math.min(...texts.map(gaps));
  return [...new Set(texts)].filter((text) => gaps(text) === fewest);
}

/** What stands under a name, in the object or in what it inherits from. `ELEMENT` gives every field. */
export function fieldsAt(value: Value, key: string, heirs: readonly Single[] = []): Field[] {
  return membersOf(value).flatMap((holder): Field[] => {
    // What stands behind an unknown value may inherit from it.
    if (!(holder instanceof Obj || holder instanceof Unknown) || heirs.includes(holder)) return [];
    if (key === ELEMENT) return [...fieldsOf(holder).values()];
    const slot = holder.slots?.get(key);
    const isWritten =
      slot && slot.value !== ABSENT && !(holder instanceof Unknown && slot.value === holder.members?.get(key));
    if (isWritten) return slot.value === undefined ? [] : [{ value: slot.value, site: slot.site }];
    return fieldsAt(holder instanceof Obj ? holder.proto : holder.real, key, [...heirs, holder]);
  });
}

export const fieldAt = (value: Value, key: string): Value => fieldsAt(value, key)[0]?.value;

/** Its own fields. A list's elements at unknown places are under `ELEMENT`. */
export function fieldsOf(holder: Obj | Unknown): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (const [key, { value, site, isEnumerable }] of holder.slots ?? [])
    if (isVisible(key) && isEnumerable && value !== ABSENT) fields.set(key, { value, site });
  return fields;
}

/** The unknown values that were spread into an object. */
export const spreadInto = (object: Obj): readonly Single[] =>
  membersOf(object.slots?.get(SPREAD)?.value).filter((one) => !isNullish(one));

/** The values themselves, or however deep the elements of those that are arrays. A choice of others stays one item. */
export function flattened(values: readonly Value[], open?: ReadonlySet<Obj>): Value[] {
  if (values.every((value) => !(value instanceof Choice) && !isArray(value)))
    return values.filter((one) => !isNullish(one));
  return values.flatMap((value) => {
    const lists = membersOf(value).filter(isArray);
    if (lists.length === 0) return membersOf(value).every(isNullish) ? [] : [value];
    const elements = lists.flatMap((list) =>
      open?.has(list)
        ? []
        : [...fieldsOf(list)].flatMap(([key, field]): readonly Value[] =>
            key === ELEMENT ? membersOf(field.value) : [field.value],
          ),
    );
    const others = membersOf(value).filter((one) => !isArray(one));
    return flattened([...others, ...elements], new Set([...(open ?? []), ...lists]));
  });
}

/** Every single value that is in the lists and choices. */
export const singlesIn = (values: readonly Value[]): Single[] =>
  flattened(values).flatMap((value) => membersOf(value).filter((one) => !isNullish(one)));

/** The library's value that it is, or that it is an instance of a subclass of. */
export function libraryValue(value: Value): Unknown | undefined {
  const own = value instanceof Obj ? value.slots?.get(BASE)?.value : value;
  return membersOf(own).find((one): one is Unknown => one instanceof Unknown && one.api !== undefined);
}

/** The calls that a library's value came from, the nearest first: those of a socket, its server, and so on. */
export function* callsBehind(value: Value): Generator<LibraryCall> {
  for (let one = libraryValue(value); one; one = one.call ? libraryValue(one.call.callee) : one.parent)
    if (one.call) yield one.call;
}
