/** What a check or a schema proves about a value. */
import type { Site } from '../project/site.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import type { Alphabet } from '../regex/alphabet.js';
import { ELEMENT } from '../ir.js';
import { ALL_TRAITS, ITEMS, TEXT } from './traits.js';
import type { Traits } from './traits.js';

/** Stands for a value and everything inside it, as `JSON.stringify` reads it. */
export const DEEP = '**';

/** At this much doubt, a finding's confidence is low. */
export const MAX_DOUBT = 2;

/** The tag of a union's variant, as in `type=join`. */
export type Tag = `${string}=${string}`;

export interface Limit {
  stops: Traits;
  maxLength: number;
  maxCount: number;
  maxValue: number;
  alphabet: Alphabet;
  /** There is a bound, but its number is a setting that cannot be read. */
  doubt: number;
  boundAt?: Site;
  form?: 'text' | 'list';
  /** The one string that it is. */
  equals?: string;
  /** The text that it starts with. */
  prefix?: string;
  /** The tighter limit that holds in each variant of a union. */
  variants?: Map<Tag, Limit>;
  /** It holds for all that is in the value, too. */
  isDeep?: boolean;
}

/** A limit on what is under those fields of some value. */
export interface Bound {
  fields: readonly string[];
  limit: Limit;
  /** It holds for what a schema gives back, and not for what it is given. */
  isOfOutput?: true;
}

export const NO_LIMIT: Limit = {
  stops: 0,
  maxLength: Infinity,
  maxCount: Infinity,
  maxValue: Infinity,
  alphabet: ANY_CHARACTER,
  doubt: 0,
};

/** The value is one of the program's own choosing, or is not there at all. */
export const HARMLESS: Limit = { stops: ALL_TRAITS, maxLength: 0, maxCount: 0, maxValue: 0, alphabet: 0n, doubt: 2 };

/** All that the bounds say about one field. */
export function limitAt(bounds: readonly Bound[], fields: readonly string[]): Limit | undefined {
  // What bounds a text bounds all that is in it.
  if (fields.at(-1) === DEEP) return limitAt(bounds, fields.slice(0, -1));
  let found: Limit | undefined;
  for (const { fields: own, limit } of bounds)
    if (own.length === fields.length || (limit.isDeep && own.length < fields.length))
      if (own.every((field, index) => field === fields[index] || field === ELEMENT))
        found = found ? tighter(found, limit) : limit;
  return found;
}

const isScalar = ({ stops }: Limit): boolean => (stops & (TEXT | ITEMS)) === (TEXT | ITEMS);
const ifSame = <T>(a: T, b: T): T | undefined => (a === b ? a : undefined);

export const looser = (a: Limit, b: Limit): Limit => ({
  stops: a.stops & b.stops,
  maxLength: Math.max(a.maxLength, b.maxLength),
  maxCount: Math.max(a.maxCount, b.maxCount),
  maxValue: Math.max(a.maxValue, b.maxValue),
  alphabet: a.alphabet | b.alphabet,
  doubt: Math.min(a.doubt, b.doubt),
  boundAt: a.boundAt ?? b.boundAt,
  form: isScalar(a) ? b.form : isScalar(b) ? a.form : ifSame(a.form, b.form),
  equals: ifSame(a.equals, b.equals),
  prefix: ifSame(a.prefix, b.prefix),
  variants: ifSame(a.variants, b.variants),
  isDeep: a.isDeep && b.isDeep,
});

export const tighter = (a: Limit, b: Limit): Limit => ({
  stops: a.stops | b.stops,
  maxLength: Math.min(a.maxLength, b.maxLength),
  maxCount: Math.min(a.maxCount, b.maxCount),
  maxValue: Math.min(a.maxValue, b.maxValue),
  alphabet: a.alphabet & b.alphabet,
  doubt: Math.max(a.doubt, b.doubt),
  boundAt: b.boundAt ?? a.boundAt,
  form: b.form ?? a.form,
  equals: b.equals ?? a.equals,
  prefix: b.prefix ?? a.prefix,
  variants: b.variants ?? a.variants,
  isDeep: a.isDeep ?? b.isDeep,
});
