/** What a check proves: that some value, named by a root and fields, is within a limit. */
import { ELEMENT } from '../ir.js';
import type { InstructionOf } from '../ir.js';
import { literalOf } from '../link/endpoints.js';
import type { Node, Site } from '../link/graph.js';
import { LibraryToken } from '../link/tokens.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import type { Alphabet } from '../regex/alphabet.js';
import type { Choice } from './choices.js';
import type { EffectName } from './effects.js';
import type { Flow } from './flow.js';
import { DEEP } from './path.js';
import { ALL_TRAITS, ITEMS, TEXT } from './traits.js';
import type { Traits } from './traits.js';

export interface Limit {
  stops: Traits;
  maxLength: number;
  maxCount: number;
  maxValue: number;
  alphabet: Alphabet;
  /** There is a bound, but its number is a setting that cannot be read. */
  doubt: number;
  boundAt?: Site;
  form?: 'text';
  /** The one string that it is, or is not. */
  equals?: string;
  differsFrom?: string;
  /** The tighter limit that holds in each variant of a union. */
  variants?: Map<Choice, Limit>;
  /** It holds for all that is in the value, too. */
  isDeep?: boolean;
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

export interface Access {
  root: Node;
  fields: readonly string[];
}

export type Fact = Access & { limit: Limit };

/** The facts at some point; undefined where control never gets. */
export type Facts = readonly Fact[] | undefined;

/** Every read of `req.body.name` is a value of its own, and they all have the one access. */
export function accessOf(node: Node): Access {
  const made = node.instruction;
  if (made?.op === 'await') return accessOf(node.frame.node(made.value));
  const read = made?.op === 'load' ? { from: node.frame.node(made.object), key: keyOf(node, made) } : readByRow(node);
  if (!read || read.key === ELEMENT) return { root: node, fields: [] };
  const { root, fields } = accessOf(read.from);
  return { root, fields: [...fields, read.key] };
}

/** `req.get('host')` is a read of `req.headers.host`, as its row says. */
function readByRow({ inflows = [], tokens }: Node): { from: Node; key: string } | undefined {
  const [only, another] = inflows;
  // A library's own object, such as the request that `getRequest()` gives, is a root.
  if (another || tokens.some((token) => token instanceof LibraryToken)) return undefined;
  if (only?.kind === 'copy' && only.row && !only.row.effect && only.from.isSynthetic) return readByRow(only.from);
  return only?.kind === 'load' && only.site.frame.fn.code[only.site.id]?.op === 'call' ? only : undefined;
}

/** `req.body[field]` names one field where `field` can be only one string. */
export const keyOf = ({ frame }: Node, { key, index }: InstructionOf<'load'>): string =>
  index === undefined ? key : (literalOf(frame.node(index)) ?? key);

const SAME_VALUE: EffectName[] = ['stringified', 'number'];

/**
 * The fact about a value, and about what it was converted from: a check of `String(x || '')` is one of `x`.
 * `through` names further effects that the fact holds across.
 */
export function factsAbout(node: Node | undefined, limit: Partial<Limit>, through: EffectName[] = []): Fact[] {
  const subjects = new Set(node ? [node] : []);
  for (const subject of subjects) {
    const { instruction: made, frame } = subject;
    const variable = (ids: number[]): number[] => ids.filter((id) => frame.node(id).instruction?.op !== 'const');
    const operands =
      made?.op === 'phi'
        ? variable(made.inputs.map(({ value }) => value))
        : made?.op === 'concat'
          ? variable(made.parts)
          : made?.op === 'unary' && made.operator === '+'
            ? [made.operand]
            : [];
    if (operands.length === 1) subjects.add(frame.node(operands[0] ?? 0));
    for (const inflow of subject.inflows ?? [])
      if (inflow.kind === 'derive' && [...SAME_VALUE, ...through].includes(inflow.row.effect ?? 'text'))
        subjects.add(inflow.from);
  }
  return [...subjects].map((subject) => ({ ...accessOf(subject), limit: { ...NO_LIMIT, ...limit } }));
}

/** A long function checks hundreds of things, and the latest are the ones about the values in use. */
const MAX_FACTS = 64;

export function both(a: Facts, b: Facts): Facts {
  if (!a || !b) return undefined;
  if (b.length === 0) return a;
  const added = b.filter((fact) => !a.includes(fact));
  return added.length === 0 ? a : [...a, ...added].slice(-Math.max(MAX_FACTS, added.length));
}

/** What holds whichever of the alternatives did. */
export function either(alternatives: Facts[]): Facts {
  const [first, ...others] = alternatives.filter((facts) => facts !== undefined);
  if (!first || others.length === 0) return first;
  const merged: Fact[] = [];
  for (const fact of first) {
    if (others.every((facts) => facts.includes(fact))) merged.push(fact);
    else {
      const limits = [first, ...others].map((facts) => limitOn(facts, fact.root, fact.fields));
      if (!limits.includes(undefined)) merged.push({ ...fact, limit: (limits as Limit[]).reduce(looser) });
    }
  }
  return merged;
}

/** All that the facts say about one access. */
export function limitOn(
  facts: readonly (Omit<Fact, 'root'> & { root?: Node })[],
  root: Node | undefined,
  fields: readonly string[],
): Limit | undefined {
  // What bounds a text bounds all that is in it.
  if (fields.at(-1) === DEEP) return limitOn(facts, root, fields.slice(0, -1));
  let found: Limit | undefined;
  for (const fact of facts)
    if (
      (!root || fact.root === root) &&
      (fact.fields.length === fields.length || (fact.limit.isDeep && fact.fields.length < fields.length))
    )
      if (fact.fields.every((field, index) => field === fields[index] || field === ELEMENT))
        found = found ? tighter(found, fact.limit) : fact.limit;
  return found;
}

/** What is still wanted of a value once it is known to be within the limit, and what that does to the flow. */
export function within(
  limit: Limit,
  wanted: Traits,
  choices: readonly Choice[],
): { wanted: Traits; flow: Partial<Flow> } {
  const chosen = choices.flatMap((choice) => limit.variants?.get(choice) ?? []).reduce(tighter, limit);
  const { stops, maxLength, maxCount, maxValue, alphabet, doubt, boundAt, form } = chosen;
  const emptied = (maxLength === 0 ? TEXT : 0) | (maxCount === 0 ? ITEMS : 0);
  return {
    wanted: wanted & ~(stops | emptied),
    flow: {
      maxLength: maxLength || Infinity,
      maxCount: maxCount || Infinity,
      maxValue,
      alphabet,
      doubt,
      boundAt,
      form,
    },
  };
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
  differsFrom: ifSame(a.differsFrom, b.differsFrom),
  variants: ifSame(a.variants, b.variants),
  isDeep: a.isDeep && b.isDeep,
});

const tighter = (a: Limit, b: Limit): Limit => ({
  stops: a.stops | b.stops,
  maxLength: Math.min(a.maxLength, b.maxLength),
  maxCount: Math.min(a.maxCount, b.maxCount),
  maxValue: Math.min(a.maxValue, b.maxValue),
  alphabet: a.alphabet & b.alphabet,
  doubt: Math.max(a.doubt, b.doubt),
  boundAt: b.boundAt ?? a.boundAt,
  form: b.form ?? a.form,
  equals: b.equals ?? a.equals,
  differsFrom: b.differsFrom ?? a.differsFrom,
  variants: b.variants ?? a.variants,
  isDeep: a.isDeep ?? b.isDeep,
});
