/** Which iterations run inside which. */
import type { Activation, Edge, Iteration } from '../evaluate/activation.js';
import { boundAt } from '../evaluate/binder.js';
import { isInput, Unknown } from '../evaluate/values.js';
import type { Guard, Inflow, Moment, Tally } from '../evaluate/values.js';
import { ELEMENT, KEY } from '../ir.js';
import { memoized } from '../memoized.js';
import type { EffectName } from '../models/row.js';
import type { Site } from '../project/site.js';
import { leavingAt } from './leaving.js';
import type { Leaving } from './leaving.js';
import type { Claim } from './rounds/claims.js';
import { isShortLoop, isWindow } from './rounds/operands.js';
import { rarityAt } from './rounds/rarity.js';
import type { WorkKind, Rarity } from './rounds/rarity.js';

/** Those whose result is as large as their operand. */
const KEEPS_SIZE: readonly EffectName[] = ['text', 'sliced', 'split', 'stringified', 'size', 'capped'];

const keepsSize = ({ effect, call }: Inflow & { kind: 'effect' }): boolean =>
  KEEPS_SIZE.includes(effect) &&
  !(effect === 'sliced' && isWindow(call.site, call.site.node, !call.args.some(isInput)));

/** For each call and each of its results: the arguments whose size sets that result's. */
const formals = new WeakMap<Activation, Map<Unknown, Unknown[]>>();

function formalsBehind(result: Unknown, callee: Activation): Unknown[] {
  const known = formals.get(callee) ?? new Map<Unknown, Unknown[]>();
  formals.set(callee, known);
  if (!known.has(result)) {
    // A recursion that comes back here adds nothing.
    known.set(result, []);
    known.set(result, olderSources([result], callee.start));
  }
  return known.get(result) ?? [];
}

/** The values from before `since` whose size sets this one's. An element that has been taken since is a part, and none. */
function olderSources(extents: Iterable<Unknown>, since: number): Unknown[] {
  const open = new Set(extents);
  for (const { born, inflows, isCyclic } of open)
    for (const inflow of born < since || isCyclic ? [] : inflows) {
      if (inflow.kind === 'summary')
        for (const formal of formalsBehind(inflow.from, inflow.edge.callee)) {
          const given = boundAt(inflow.edge, formal);
          if (given) open.add(given);
        }
      const isPart = inflow.kind === 'field' ? inflow.key === ELEMENT || inflow.key === KEY : inflow.kind === 'holds';
      const isOther = inflow.kind === 'summary' || (inflow.kind === 'effect' && !keepsSize(inflow));
      if (inflow.from && !isPart && !isOther) open.add(inflow.from);
    }
  return [...open].filter(({ born }) => born < since);
}

/** The values that flow into one by any of the inflows that are followed, with the inflows at which that ends. */
function endsOf(
  value: Unknown,
  isEnd: (inflow: Inflow) => boolean,
  isFollowed: (inflow: Inflow) => boolean,
): Set<Unknown> {
  const [open, ends] = [new Set([value]), new Set<Unknown>()];
  for (const { inflows } of open)
    for (const inflow of inflows)
      if (inflow.from && (isEnd(inflow) || isFollowed(inflow))) (isEnd(inflow) ? ends : open).add(inflow.from);
  return ends;
}

/** The collections that it is made from one item of. */
const pickedFrom = memoized(
  (value: Unknown) =>
    endsOf(
      value,
      (inflow) => inflow.kind === 'field' && (inflow.key === ELEMENT || inflow.key === KEY),
      () => true,
    ),
  new WeakMap(),
);

/** The collections that it is as long as, because a loop over them has built it. */
const builtFrom = memoized((extent: Unknown) => {
  const found = new Set([extent]);
  for (const one of found)
    for (const source of endsOf(
      one,
      ({ kind }) => kind === 'size',
      ({ kind }) => kind === 'same' || kind === 'summary',
    ))
      found.add(source);
  found.delete(extent);
  return found;
}, new WeakMap());

/** A list that an earlier loop has built holds what that loop made of each item, and so each round gets its own. */
const isOfOneItem = (source: Unknown, { extent }: Iteration): boolean =>
  [...builtFrom(extent)].some((collection) => pickedFrom(source).has(collection));

/** The collection that was sorted into groups, if this is surely the number of those, or of the members of one. */
function groupedBy(size: Unknown, counts: Tally['counts']): Unknown | undefined {
  const [open, grouped] = [new Set([size]), new Set<Unknown>()];
  for (const { inflows } of open) {
    if (inflows.length === 0) return undefined;
    for (const inflow of inflows)
      if (inflow.kind === 'size' && inflow.tally?.counts === counts) grouped.add(inflow.from);
      else if (inflow.kind === 'same' || inflow.kind === 'summary' || inflow.kind === 'size') open.add(inflow.from);
      else return undefined;
  }
  return grouped.size === 1 ? [...grouped][0] : undefined;
}

/** Going through each group's members is going through what was grouped, once. */
function isOfOneGroup(source: Unknown, { extent }: Iteration): boolean {
  const grouped = groupedBy(source, 'members');
  return grouped !== undefined && grouped === groupedBy(extent, 'groups');
}

/** Whether each value that this may be is a key of some object. */
function isKey(value: Unknown): boolean {
  const open = new Set([value]);
  for (const { inflows } of open)
    for (const inflow of inflows)
      if (inflow.kind === 'same') open.add(inflow.from);
      else if (inflow.kind !== 'field' || inflow.key !== KEY) return false;
  return value.isInput;
}

/** `for (const key of keys) if (key === 'data') …` gets there once. */
function isForOneItem(guard: Guard | undefined, { guard: before }: Iteration): boolean {
  for (let one = guard; one && one !== before; one = one.parent) {
    const {
      operator = '',
      left,
      right,
    } = (one.kind === 'test' && one.outcome === 'truthy' && one.test instanceof Unknown && one.test.comparison) || {};
    if (operator.startsWith('==') && typeof right === 'string' && left instanceof Unknown && isKey(left)) return true;
  }
  return false;
}

const isDirect = ({ timing, isRecursive }: Edge): boolean => timing === 'now' && !isRecursive;

const isSort = ({ node }: Site): boolean => node?.op === 'call' && /^(?:sort|toSorted)$/.test(node.name);

function workKindAt({ site, loops, callee: { code } }: Edge): WorkKind {
  if (isSort(site)) return 'closure';
  if (loops?.site === site) return site.node?.op === 'call' ? 'callback' : 'closure';
  return code?.ir.captures.length === 0 && code.ir.self === undefined ? 'function' : 'closure';
}

/** Some iterations, each with the most of its rounds in which the work is done. */
export type Repeats = ReadonlyMap<Iteration, number>;

const NO_REPEATS: Repeats = new Map();

/** What the text of a function says of some work in it, for its callers. `key` is the same if the rest is. */
interface CalleeFacts {
  exit: Leaving['exit'];
  claims: readonly Claim[];
  key: string;
}

const calleeFacts = (exit: CalleeFacts['exit'], claims: readonly Claim[]): CalleeFacts => ({
  exit,
  claims,
  key: JSON.stringify([exit, claims]),
});

const NO_FACTS = calleeFacts(undefined, []);

/** What the text around a site says of the work there. */
interface Reading {
  left: Leaving['loops'];
  most: Rarity['most'];
  onward: CalleeFacts;
}

function readingAt(site: Site, kind: WorkKind, below: CalleeFacts): Reading | undefined {
  const rarity = kind === 'itself' && isShortLoop(site) ? undefined : rarityAt(site, kind, below.claims);
  const leaving = leavingAt(site, kind === 'itself' ? undefined : below);
  return rarity && { left: leaving.loops, most: rarity.most, onward: calleeFacts(leaving.exit, rarity.onward) };
}

/** Going through a part of each item, however deep, adds up to the input once, and so is no nesting. */
export class Nesting {
  /** For each call and each value that it was given: the iterations of its callers that give it the same each round. */
  private readonly above = new Map<Activation, Map<string, Repeats>>();
  /** Whether some loop's round calls an activation, at any depth. No other has a caller worth asking. */
  private readonly inALoop = new Map<Activation, boolean>();
  private readonly readings = memoized<Site, Map<string, Reading | undefined>>(() => new Map());

  /** For each activation, the sorts in it, whose rounds are the calls of a comparator. */
  private readonly sorts = new Map<Activation, Iteration[]>();

  constructor(iterations: readonly Iteration[]) {
    for (const one of iterations.filter(({ site }) => isSort(site)))
      if (!this.sorts.get(one.activation)?.push(one)) this.sorts.set(one.activation, [one]);
  }

  around(inner: Iteration): [outer: Iteration, most: number][] {
    // A loop that is inside itself is a recursion, which goes through the parts of each item.
    return [...this.repeating(inner, inner.loops, inner.extent, 'itself', NO_FACTS)].filter(
      ([{ site }]) => site !== inner.site,
    );
  }

  private repeating(
    { site, guard, activation }: Moment,
    loops: Iteration | undefined,
    extent: Unknown,
    kind: WorkKind,
    below: CalleeFacts,
  ): Repeats {
    const outers: Iteration[] = [];
    for (let outer = loops; outer; outer = outer.loops)
      if (
        !outer.awaits &&
        olderSources([extent], outer.start).some(
          (source) => !isOfOneItem(source, outer) && !isOfOneGroup(source, outer),
        ) &&
        !isForOneItem(guard, outer)
      )
        outers.push(outer);
    const given = this.isInALoop(activation) ? olderSources([extent], activation.start) : [];
    const reading = outers.length + given.length > 0 ? this.readingAt(site, kind, below) : undefined;
    if (!reading) return NO_REPEATS;
    const own = outers
      .filter((outer) => !reading.left.has(outer.site.node))
      .map((outer) => [outer, reading.most.get(outer.site.node) ?? Infinity] as const);
    return union([new Map(own), ...given.map((formal) => this.inCallers(activation, formal, reading.onward))]);
  }

  private readingAt(site: Site, kind: WorkKind, below: CalleeFacts): Reading | undefined {
    const [known, key] = [this.readings(site), kind + below.key];
    if (!known.has(key)) known.set(key, readingAt(site, kind, below));
    return known.get(key);
  }

  private loopsAt({ activation, site, loops, callee }: Edge): Iteration | undefined {
    const sorts = isSort(site) ? this.sorts.get(activation) : undefined;
    return (
      sorts?.findLast((sort) => sort.site === site && sort.start <= callee.start) ??
      sorts?.find((sort) => sort.site === site) ??
      loops
    );
  }

  private isInALoop(callee: Activation): boolean {
    let known = this.inALoop.get(callee);
    if (known !== undefined) return known;
    // Where the calls go round in a circle, it may be.
    this.inALoop.set(callee, true);
    known = callee.callers.some(
      (edge) => isDirect(edge) && (this.loopsAt(edge) !== undefined || this.isInALoop(edge.activation)),
    );
    this.inALoop.set(callee, known);
    return known;
  }

  private inCallers(callee: Activation, formal: Unknown, below: CalleeFacts): Repeats {
    const known = this.above.get(callee) ?? new Map<string, Repeats>();
    // The fields of a value are as old as it is. Told apart by their last name alone, there are only so many.
    const key = `${formal.born} ${formal.key} ${below.key}`;
    if (!known.has(key)) {
      this.above.set(callee, known.set(key, NO_REPEATS));
      const found = callee.callers.map((edge) => {
        const given = isDirect(edge) ? boundAt(edge, formal) : undefined;
        return given ? this.repeating(edge, this.loopsAt(edge), given, workKindAt(edge), below) : NO_REPEATS;
      });
      known.set(key, union(found));
    }
    return known.get(key) ?? NO_REPEATS;
  }
}

function union(all: Repeats[]): Repeats {
  const [first = NO_REPEATS, ...others] = new Set(all.filter(({ size }) => size > 0));
  if (others.length === 0) return first;
  const joined = new Map(first);
  for (const repeats of others)
    for (const [outer, most] of repeats) joined.set(outer, Math.max(most, joined.get(outer) ?? 0));
  return joined;
}

/** Whether its items are the characters of a text. */
export function goesThroughText({ extent }: Iteration): boolean {
  const open = new Set([extent]);
  for (const { type, parent, key, inflows } of open) {
    if (type === 'string') return true;
    if (parent && key === 'length') open.add(parent);
    for (const { kind, from } of inflows)
      if (from && (kind === 'same' || kind === 'size' || kind === 'number')) open.add(from);
  }
  return false;
}
