/** What a schema says of a value, whichever library it is written for. */
import { numberOf, patternsOf, singlesIn, textsOf } from '../evaluate/constants.js';
import { HOLE, Pattern } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import { HARMLESS, limitAt, looser, MAX_DOUBT, NO_LIMIT, tighter } from '../models/limit.js';
import type { Bound, Limit, Tag } from '../models/limit.js';
import { traitsBeyond } from '../models/probes.js';
import { ITEMS, MAGNITUDE, NUMERIC } from '../models/traits.js';
import type { Site } from '../project/site.js';
import { alphabetOf, canSpell } from '../regex/alphabet.js';
import { acceptedBy } from '../regex/language.js';

/** A regex that the schema runs on a field, or a function of the program's that it calls with one. */
export interface Test {
  fields: string[];
  site: Site;
  runs: Pattern | Value;
  /** The rules that the field has passed by then. */
  passed?: Limit;
  /** Those that it has passed if the validator stops at the first that fails. */
  passedSoFar?: Limit;
}

export interface Shape {
  bounds: Bound[];
  tests: Test[];
  /** Says what `max` measures: a number's value, or else a length. */
  isNumber?: boolean;
  /** The value has been trimmed or transformed, so later rules are about a copy. */
  isRewritten?: boolean;
  /** The rules whose failure ends the validation. */
  barrier?: Shape;
}

/** Reads any value that holds a schema. */
export interface Reader {
  /** The schemas being read, outermost first. */
  open: Value[];
  read(value: Value): Shape;
  /** What a function that only puts off naming a schema gives. */
  force(thunk: Value, ...args: Value[]): Value;
}

export const ANYTHING: Shape = { bounds: [], tests: [] };

export const limited = (limit: Partial<Limit>): Shape => ({
  bounds: [{ fields: [], limit: { ...NO_LIMIT, ...limit } }],
  tests: [],
});

/** One of a few values, or a short text of a fixed form. */
export const FIXED = limited(HARMLESS);
export const STRING = limited({ form: 'text' });
/** A list, which is no number to count up to. */
export const COLLECTION = limited({ stops: MAGNITUDE, maxValue: 0 });
export const NUMBER: Shape = { ...limited({ stops: ~NUMERIC }), isNumber: true };

export const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
export const DIGITS = '0123456789';

export const spelledWith = (characters: string): Shape => textOver(alphabetOf(characters));

export const textOver = (alphabet: Limit['alphabet']): Shape =>
  limited({ form: 'text', alphabet, stops: traitsBeyond((text) => canSpell(alphabet, text)) });

export const ofLength = (most: number, boundAt?: Site): Shape =>
  limited({ maxLength: most, maxCount: most, maxValue: 10 ** most, boundAt });

/** A rule that allows one value, which may be the tag of a variant. */
export function exactly(value: Value): Shape {
  const [equals, another] = singlesIn([value]);
  return typeof equals === 'string' && another === undefined ? limited({ ...HARMLESS, equals }) : FIXED;
}

/** A `max` rule. If its number cannot be read, there is still a bound. */
export function atMost(measure: 'length' | 'value', most: Value, boundAt: Site): Shape {
  const number = numberOf(most);
  if (most === undefined) return ANYTHING;
  if (number === undefined) return limited(measure === 'value' ? { stops: MAGNITUDE } : { doubt: MAX_DOUBT });
  return measure === 'value' ? limited({ maxValue: Math.max(number, 1), boundAt }) : ofLength(number, boundAt);
}

/** A rule that the text match a regex, which may be written as a string. */
export function matching(regex: Value, site: Site, soFar?: Shape): Shape {
  const literals = patternsOf(regex);
  const sources = literals.length > 0 ? [] : textsOf(regex).filter((text) => !text.includes(HOLE));
  const patterns = [...literals, ...sources.map((source) => new Pattern(source, '', site))];
  return anyOf(
    patterns.map((runs) => {
      const { alphabet, maxLength } = acceptedBy(runs.source, runs.flags);
      const test = { fields: [], site, runs, passedSoFar: soFar && limitAt(soFar.bounds, []) };
      return allOf([textOver(alphabet), ofLength(maxLength, site), { bounds: [], tests: [test] }]);
    }),
  );
}

export const calling = (runs: Value, site: Site, soFar?: Shape): Shape =>
  runs
    ? { bounds: [], tests: [{ fields: [], site, runs, passedSoFar: soFar && limitAt(soFar.bounds, []) }] }
    : ANYTHING;

/** The shape, where its tests run only on what has passed another. */
export const behind = (barrier: Shape | undefined, shape: Shape): Shape => ({
  ...shape,
  tests: shape.tests.map((test) => {
    const limits = [test.passed, barrier && limitAt(barrier.bounds, test.fields)].filter((one) => one !== undefined);
    return limits.length > 0 ? { ...test, passed: limits.reduce(tighter) } : test;
  }),
});

/** The shape for a validator that goes on after a rule has failed. */
export const withEveryRule = (shape: Shape): Shape => ({
  ...shape,
  tests: shape.tests.map((test) => ({ ...test, passedSoFar: undefined })),
});

/** The shape, where it is held against a changed copy of the value. */
export const ofACopy = (shape: Shape): Shape => ({
  ...shape,
  bounds: shape.bounds.map((bound) => ({ ...bound, isOfOutput: true })),
  isRewritten: true,
});

export const REWRITTEN = ofACopy(ANYTHING);

/** One step of a chain after another. */
export function followedBy(before: Shape, next: Shape): Shape {
  const added = behind(before.barrier, before.isRewritten ? ofACopy(next) : next);
  return { ...allOf([before, added]), barrier: next.barrier ?? before.barrier };
}

/** The shape of an object whose field has the given one. */
export function under(fields: readonly string[], { bounds, tests }: Shape): Shape {
  const moved = <T extends Bound | Test>(part: T): T => ({ ...part, fields: [...fields, ...part.fields] });
  return { bounds: bounds.map(moved), tests: tests.map(moved) };
}

/** The shape of one field of an object. */
export function inside(field: string, { bounds, tests }: Shape): Shape {
  const moved = <T extends Bound | Test>(part: T): T[] =>
    part.fields[0] === field ? [{ ...part, fields: part.fields.slice(1) }] : [];
  const found = { bounds: bounds.flatMap(moved), tests: tests.flatMap(moved) };
  return { ...found, isNumber: Boolean((limitAt(found.bounds, [])?.stops ?? 0) & ITEMS) };
}

export function keeping(isKept: (field: string) => boolean, { bounds, tests }: Shape): Shape {
  const stays = ({ fields: [first] }: Bound | Test): boolean => first === undefined || isKept(first);
  return { bounds: bounds.filter(stays), tests: tests.filter(stays) };
}

export const allOf = (shapes: Shape[]): Shape => ({
  bounds: shapes.flatMap(({ bounds }) => bounds),
  tests: shapes.flatMap(({ tests }) => tests),
  isNumber: shapes.some(({ isNumber }) => isNumber),
  isRewritten: shapes.some(({ isRewritten }) => isRewritten),
});

/** An alternative that does not name a field at all is taken to have none, as the variants of a union do. */
export function anyOf(shapes: Shape[]): Shape {
  if (shapes.length < 2) return shapes[0] ?? ANYTHING;
  const places = new Map(shapes.flatMap(({ bounds }) => bounds.map((bound) => [bound.fields.join('.'), bound])));
  const bounds = [...places.values()].map((place): Bound => {
    const limits: Limit[] = [];
    const variants = new Map<Tag, Limit>();
    for (const shape of shapes.filter((one) => !lacks(one, place.fields))) {
      const limit = limitAt(shape.bounds, place.fields) ?? NO_LIMIT;
      limits.push(limit);
      for (const tag of tagsOf(shape)) variants.set(tag, looser(limit, variants.get(tag) ?? limit));
    }
    const isOfOutput = shapes.some(({ bounds }) =>
      bounds.some((one) => one.isOfOutput && one.fields.join('.') === place.fields.join('.')),
    );
    return {
      ...place,
      ...(isOfOutput && { isOfOutput }),
      limit: { ...limits.reduce(looser), ...(variants.size > 1 && { variants }) },
    };
  });
  return { bounds, tests: shapes.flatMap(({ tests }) => tests), isNumber: shapes.every(({ isNumber }) => isNumber) };
}

/** Whether the shape says what some object on the way to the fields holds, and the next field is not among that. */
function lacks({ bounds }: Shape, fields: readonly string[]): boolean {
  let inner = bounds;
  for (const [depth, field] of fields.entries()) {
    if (depth === 0 ? inner.length === 0 : inner.every((bound) => bound.fields.length === depth)) return false;
    inner = inner.filter((bound) => bound.fields[depth] === field || (depth > 0 && bound.fields[depth] === ELEMENT));
    if (inner.length === 0) return true;
  }
  return false;
}

const tagsOf = ({ bounds }: Shape): Tag[] =>
  bounds.flatMap(({ fields: [key, inner], limit: { equals } }) =>
    key === undefined || inner !== undefined || equals === undefined ? [] : (`${key}=${equals}` as const),
  );

/** An object with these fields. Each gets a bound, if only an empty one, which says that it is there. */
export const objectOf = (fields: Iterable<[string, Shape]>): Shape =>
  allOf([...fields].map(([key, shape]) => under([key], shape.bounds.length > 0 ? shape : allOf([OPEN, shape]))));

export const OPEN = limited({});
