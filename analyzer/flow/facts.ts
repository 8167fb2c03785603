/** What a check proves: that some value, or some of its fields, is within a limit. */
import type { Edge } from '../evaluate/activation.js';
import { boundAt } from '../evaluate/binder.js';
import { membersOf, Unknown } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { ELEMENT, KEY } from '../ir.js';
import { memoized } from '../memoized.js';
import { limitAt, looser, NO_LIMIT, tighter } from '../models/limit.js';
import type { Bound, Limit, Tag } from '../models/limit.js';
import type { EffectName } from '../models/row.js';
import { ITEMS, TEXT } from '../models/traits.js';
import type { Traits } from '../models/traits.js';
import type { Flow } from './flow.js';

export interface Access {
  root: Unknown;
  fields: readonly string[];
}

/** The bounds' fields start at the subject, which is at `fields` of the root. */
export interface Fact extends Access {
  subject: Unknown;
  bounds: readonly Bound[];
}

/** The facts at some point; undefined where control never gets. */
export type Facts = readonly Fact[] | undefined;

export const NO_FACTS: readonly Fact[] = [];

/** What it is a field of, or the one value that it is another name for. */
function behind({ parent, inflows, isCyclic }: Unknown): Unknown | undefined {
  const only = inflows.length === 1 && !isCyclic ? inflows[0] : undefined;
  return parent ?? (only?.kind === 'same' ? only.from : undefined);
}

export function rootOf(value: Unknown): Unknown {
  let root = value;
  for (let next = behind(root); next; next = behind(root)) root = next;
  return root;
}

/** However `req.body.name` was come by, it has the one access. */
export function accessOf(value: Unknown): Access {
  const fields: string[] = [];
  let root = value;
  for (let next = behind(root); next; next = behind((root = next))) if (root.parent) fields.push(root.key);
  return { root, fields: fields.reverse() };
}

export function factOn(subject: Unknown, bounds: readonly Bound[]): Fact {
  const { root, fields } = accessOf(subject);
  return { root, fields, subject, bounds };
}

const SAME_VALUE: readonly EffectName[] = ['stringified', 'number'];

/** What a value was converted from, if from one thing alone. */
function unconverted({ inflows: [only, another] }: Unknown, through: readonly EffectName[]): Unknown | undefined {
  if (!only || another) return undefined;
  if (only.kind === 'effect')
    return SAME_VALUE.includes(only.effect) || through.includes(only.effect) ? only.from : undefined;
  return only.kind === 'same' || only.kind === 'text' ? only.from : undefined;
}

/**
 * The fact about a value, and about what it was converted from: a check of `String(x || '')` is one of `x`.
 * `through` names further effects that the fact holds across.
 */
export function factsAbout(value: Value, limit: Partial<Limit>, through: readonly EffectName[] = []): Fact[] {
  const subjects = new Set(membersOf(value).filter((one): one is Unknown => one instanceof Unknown && one.isInput));
  for (const subject of subjects) subjects.add(unconverted(subject, through) ?? subject);
  const bounds = [{ fields: [], limit: { ...NO_LIMIT, ...limit } }];
  return Array.from(subjects, (subject) => factOn(subject, bounds));
}

/** The facts about data that is within bounds, and about the input that it was put together from. */
export function factsWithin(data: Unknown, bounds: readonly Bound[]): Fact[] {
  if (bounds.length === 0) return [];
  const whole = limitAt(bounds, []);
  const facts = [factOn(data, bounds), ...(whole ? factsAbout(data, whole).slice(1) : [])];
  const isPutTogether = data.inflows.some(({ kind }) => kind === 'holds');
  for (const inflow of isPutTogether ? data.inflows : []) {
    if (inflow.kind === 'same') facts.push(factOn(inflow.from, bounds));
    if (inflow.kind !== 'holds') continue;
    const own = bounds.filter(
      ({ fields: [first] }) => first === inflow.key || (first === ELEMENT && inflow.key !== KEY),
    );
    facts.push(
      ...factsWithin(
        inflow.from,
        own.map((bound) => ({ ...bound, fields: bound.fields.slice(1) })),
      ),
    );
  }
  return facts;
}

/** Restates what a summary has proved as facts about the values of one call. */
export function asSeenAt(edge: Edge | undefined, facts: Facts): Facts {
  if (!edge?.bindings) return facts;
  return facts?.flatMap(({ subject, bounds }) => {
    const given = boundAt(edge, subject);
    return given ? factsWithin(given, bounds) : [];
  });
}

export function both(a: Facts, b: Facts): Facts {
  if (!a || !b) return undefined;
  if (a.length === 0 || b.length === 0 || a === b) return a.length === 0 ? b : a;
  const all = new Set(a);
  for (const fact of b) all.add(fact);
  return all.size === a.length ? a : [...all];
}

/** What holds whichever of the alternatives did. */
export function either(alternatives: Facts[]): Facts {
  const [first, ...others] = new Set(alternatives.filter((facts) => facts !== undefined));
  if (!first || others.length === 0) return first;
  const sets = others.map((facts) => new Set(facts));
  const shared = new Set(first.filter((fact) => sets.every((set) => set.has(fact))));
  const merged = [...shared];
  const all = [first, ...others];
  const stated = memoized<Unknown, Fact[]>(() => []);
  for (const fact of shared) stated(fact.subject).push(fact);
  const loosestOf = memoized<Unknown, Map<string, Limit | undefined>>(() => new Map());
  const loosestAt = (root: Unknown, fields: string[]): Limit | undefined => {
    const [known, key] = [loosestOf(root), JSON.stringify(fields)];
    if (!known.has(key)) known.set(key, loosest(all.map((facts) => limitOn(facts, root, fields))));
    return known.get(key);
  };
  // One side may speak of an object, and the other of a field of it.
  for (const fact of all.flat()) {
    if (shared.has(fact) || !others.every((facts) => factsOn(facts, fact.root).length > 0)) continue;
    const bounds = fact.bounds.flatMap(({ fields }) => {
      const limit = loosestAt(fact.root, [...fact.fields, ...fields]);
      return limit ? { fields, limit } : [];
    });
    const known = stated(fact.subject);
    if (bounds.length === 0 || known.some((other) => isSameBounds(other.bounds, bounds))) continue;
    const made = { ...fact, bounds };
    known.push(made);
    merged.push(made);
  }
  return merged;
}

const loosest = (limits: (Limit | undefined)[]): Limit | undefined =>
  limits.includes(undefined) ? undefined : (limits as Limit[]).reduce(looser);

const isSameBounds = (a: readonly Bound[], b: readonly Bound[]): boolean =>
  a.length === b.length &&
  a.every(({ fields, limit }, index) => {
    const other = b[index] as Bound;
    return (
      fields.join() === other.fields.join() &&
      (limit === other.limit ||
        Object.entries(limit).every(([key, value]) => other.limit[key as keyof Limit] === value))
    );
  });

const indexes = new WeakMap<readonly Fact[], Map<Unknown, Fact[]>>();

export function factsOn(facts: readonly Fact[], root: Unknown): readonly Fact[] {
  if (facts.length === 0) return NO_FACTS;
  let index = indexes.get(facts);
  if (!index) {
    indexes.set(facts, (index = new Map()));
    for (const fact of facts) if (!index.get(fact.root)?.push(fact)) index.set(fact.root, [fact]);
  }
  return index.get(root) ?? NO_FACTS;
}

const isPrefix = (start: readonly string[], fields: readonly string[]): boolean =>
  start.every((field, index) => field === fields[index]);

/** All that the facts say about one access. */
export function limitOn(facts: readonly Fact[], root: Unknown, fields: readonly string[]): Limit | undefined {
  let found: Limit | undefined;
  for (const fact of factsOn(facts, root)) {
    const limit = isPrefix(fact.fields, fields) ? limitAt(fact.bounds, fields.slice(fact.fields.length)) : undefined;
    if (limit) found = found ? tighter(found, limit) : limit;
  }
  return found;
}

/** What the facts say of the tags of those objects that the value is in. */
export function tagsAround(facts: readonly Fact[], { root, fields }: Access): Tag[] {
  return factsOn(facts, root).flatMap(({ fields: own, bounds: [bound, another] }): Tag[] => {
    const text = bound?.fields.length === 0 && !another ? bound.limit.equals : undefined;
    return text !== undefined && own.length > 0 && isPrefix(own.slice(0, -1), fields) ? [`${own.at(-1)}=${text}`] : [];
  });
}

/** What is still wanted of a value once it is known to be within the limit, and what that does to the flow. */
export function within(limit: Limit, wanted: Traits, tags: readonly Tag[]): { wanted: Traits; flow: Partial<Flow> } {
  const chosen = tags.flatMap((tag) => limit.variants?.get(tag) ?? []).reduce(tighter, limit);
  const { stops, maxLength, maxCount, maxValue, alphabet, doubt, boundAt: site, form, prefix } = chosen;
  const emptied = (maxLength === 0 ? TEXT : 0) | (maxCount === 0 ? ITEMS : 0);
  return {
    wanted: wanted & ~(stops | emptied),
    flow: {
      maxLength: maxLength || Infinity,
      maxCount: maxCount || Infinity,
      maxValue,
      alphabet,
      doubt,
      boundAt: site,
      form,
      prefix,
    },
  };
}
