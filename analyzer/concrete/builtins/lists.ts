/** Arrays, maps, sets and their iterators. */
import { SYMBOL } from '../../evaluate/values.js';
import { LARGEST, OUTCOME } from '../meter.js';
import { NS } from '../prices.js';
import { BLIND, Bytes, isNullish, List, stateOf, Thing, UNSEEN } from '../things.js';
import type { Value } from '../things.js';
import type { BuiltIn, Members, Native, World } from '../world.js';
import { each } from './texts.js';

const STEPS_FOR_A_CALLBACK = 4;
const HINTS_FROM_A_LIST = 40;

/** The host would go through every hole of a list that only claims its length. */
function dense({ meter }: World, { items }: List): Value[] {
  if (items.length > LARGEST) meter.charge(items.length, NS.item);
  return items;
}

/** The items of a list, or a copy of those of anything that has a length. */
function itemsIn(world: World, value: Value): Value[] {
  if (value instanceof List) return dense(world, value);
  const length = Math.max(0, Math.trunc(world.number(world.get(value, 'length'))) || 0);
  // V8 makes no such copy, so it is priced only where no method could get through it.
  if (length > LARGEST) world.meter.charge(length, NS.piece);
  world.meter.toil(length);
  return Array.from({ length }, (_, index) => world.get(value, index));
}

const reading =
  (work: (world: World, items: Value[], args: Value[], self: Value) => Value): Native =>
  (world, self, args) =>
    work(world, itemsIn(world, self), args, self);

const changing =
  (work: (world: World, items: Value[], args: Value[], self: Value) => Value): Native =>
  (world, self, args) => {
    if (!(self instanceof List)) throw BLIND;
    return work(world, dense(world, self), args, self);
  };

const numbers = (world: World, args: Value[]): [number, number] =>
  args.map((arg) => (arg === undefined ? undefined : world.number(arg))) as [number, number];

/** Runs work that calls back for each item, as a loop at the place of the call. */
export function inRounds<T>(
  world: World,
  work: (call: (callback: Value, self: Value, args: Value[]) => Value) => T,
): T {
  const { meter } = world;
  const spot = meter.call;
  const outer = meter.enter(spot);
  const result = work(
    (callback, self, args) => (meter.round(spot, STEPS_FOR_A_CALLBACK), world.call(callback, self, args)),
  );
  meter.leave(outer);
  meter.coverRounds(spot, spot.rounds);
  return result;
}

/** The host's method of that name, with a callback of the program's. */
const visiting = (name: 'map'): Native =>
  reading((world, items, [callback, receiver], self) =>
    inRounds(world, (call) => {
      const spot = world.meter.call;
      const result: Value | Value[] = items[name]((item, index) => {
        const answer = call(callback, receiver, [item, index, self]);
        if (name === 'map' || (name as string) === 'forEach') return answer;
        if ((name as string) === 'flatMap') return (answer instanceof List ? world.itemsOf(answer) : answer) as Value;
        return answer === UNSEEN ? world.meter.guess(spot) : answer;
      });
      return Array.isArray(result) ? world.list(result) : result;
    }),
  );

const reducing = (name: 'reduce'): Native =>
  reading((world, items, [callback, ...first], self) =>
    inRounds(world, (call) =>
      items[name]((sum, item, index) => call(callback, undefined, [sum, item, index, self]), ...(first as [Value])),
    ),
  );

export function noteLookUp({ meter }: World, sought: Value, among: Iterable<Value>, isFound: boolean): void {
  if (sought === UNSEEN) throw BLIND;
  meter.cover(meter.call, isFound ? OUTCOME.truthy : OUTCOME.falsy);
  if (!meter.hints || isFound || (typeof sought !== 'string' && typeof sought !== 'number')) return;
  let count = 0;
  for (const item of among)
    if (count++ > HINTS_FROM_A_LIST) return;
    else if (typeof item === 'string' || typeof item === 'number') meter.hint(sought, item);
}

const searching = (name: string): Native =>
  reading((world, items, [sought, ...from]) => {
    const [start] = numbers(world, from);
    const isBackward = name === 'lastIndexOf';
    const index = isBackward ? items.lastIndexOf(sought, start ?? -1) : items.indexOf(sought, start);
    const passed = index < 0 ? items.length - (start ?? 0) : isBackward ? items.length - index : index - (start ?? 0);
    world.meter.charge(passed, NS.item);
    noteLookUp(world, sought, items, index >= 0);
    return name === 'includes' ? index >= 0 : index;
  });

const copied = (world: World, items: Value[]): List => (world.meter.charge(items.length, NS.item), world.list(items));

function sorted(world: World, items: Value[], compare: Value): Value[] {
  if (compare !== undefined)
    return inRounds(world, (call) => items.sort((a, b) => world.number(call(compare, undefined, [a, b]))));
  world.meter.charge(items.length * Math.log2(items.length + 1), NS.piece);
  const texts = new Map(items.map((item) => [item, world.text(item)]));
  return items.sort(
    (a, b) => Number(`${texts.get(a)}` > `${texts.get(b)}`) - Number(`${texts.get(a)}` < `${texts.get(b)}`),
  );
}

function flattened(world: World, items: Value[], depth: number): Value[] {
  world.meter.charge(items.length + 1, NS.piece);
  return items.flatMap((item) =>
    item instanceof List && depth > 0 ? flattened(world, dense(world, item), depth - 1) : [item],
  );
}

const join = reading((world, items, [separator = ',']) => {
  const between = world.text(separator);
  world.meter.charge(items.length, NS.piece);
  const texts = Array.from(items, (item) => (isNullish(item) ? '' : world.text(item)));
  world.meter.charge(
    texts.reduce((sum, { length }) => sum + length + between.length, 0),
    NS.sweep,
  );
  return world.fitting(texts.join(between));
});

function* pairs(world: World, entries: Iterable<[Value, Value]>): Generator<Value> {
  for (const pair of entries) yield world.list(pair);
}

type Collection = Value[] | Map<Value, Value> | Set<Value>;

function viewsOf(collection: (world: World, self: Value) => Collection, usual: 'values' | 'entries'): Members {
  const view =
    (name: string): Native =>
    (world, self) => {
      const all = collection(world, self);
      return world.box('Iterator', name === 'entries' ? pairs(world, all.entries()) : all[name as 'keys']());
    };
  return { ...each('keys values entries', view), [`${SYMBOL}iterator`]: view(usual) };
}

/** Typed arrays have these too. */
export const READERS: Members = {
  ...each('forEach map flatMap filter some every find findIndex findLast findLastIndex', (name) =>
    visiting(name as 'map'),
  ),
  ...each('reduce reduceRight', (name) => reducing(name as 'reduce')),
  ...each('indexOf lastIndexOf includes', searching),
  ...viewsOf(itemsIn, 'values'),
  at: reading((world, items, [index]) => items.at(world.number(index))),
  join,
  toString: (world: World, self: Value) => join(world, self, []),
};

const ARRAY_METHODS: Members = {
  ...READERS,
  push: changing((world, items, args) => (world.meter.charge(args.length, NS.item), items.push(...args))),
  pop: changing((_, items) => items.pop()),
  shift: changing((world, items) => (world.meter.charge(items.length, NS.move), items.shift())),
  unshift: changing((world, items, args) => (world.meter.charge(items.length, NS.move), items.unshift(...args))),
  splice: changing((world, items, args) => {
    const [start, ...count] = numbers(world, args.slice(0, 2));
    world.meter.charge((start < 0 ? -start : items.length - start) + args.length, NS.move);
    return world.list(items.splice(start, ...([...count, ...args.slice(2)] as [number])));
  }),
  slice: reading((world, items, args) => {
    if (typeof args[1] === 'number' && !args[0]) world.meter.noteGap(world.meter.call, args[1] - items.length);
    return copied(world, items.slice(...numbers(world, args)));
  }),
  concat: reading((world, items, args) => {
    const lists = args.map((arg) => (arg instanceof List ? arg.items : [arg]));
    world.meter.charge(
      lists.reduce((sum, { length }) => sum + length, items.length),
      NS.item,
    );
    return world.list(items.concat(...lists));
  }),
  fill: changing((world, items, [value, ...range], self) => {
    world.meter.charge(items.length, NS.item);
    return (items.fill(value, ...numbers(world, range)), self);
  }),
  reverse: changing((world, items, _, self) => (world.meter.charge(items.length, NS.item), items.reverse(), self)),
  toReversed: reading((world, items) => copied(world, items.toReversed())),
  sort: changing((world, items, [compare], self) => (sorted(world, items, compare), self)),
  toSorted: reading((world, items, [compare]) => world.list(sorted(world, [...items], compare))),
  flat: reading((world, items, [depth = 1]) => world.list(flattened(world, items, world.number(depth)))),
};

export function itemsFrom(world: World, [source, callback]: Value[]): Value[] {
  const isIterable = source instanceof Bytes || world.get(source, `${SYMBOL}iterator`) !== undefined;
  if (source === UNSEEN) throw BLIND;
  const items = isIterable ? world.itemsOf(source) : itemsIn(world, source);
  return callback
    ? inRounds(world, (call) => items.map((item, index) => call(callback, undefined, [item, index])))
    : items;
}

/** A set is a map from each item to itself. */
function table(kind: string): BuiltIn {
  const isMap = kind.endsWith('Map');
  const entriesOf = (_: World, self: Value): Map<Value, Value> => stateOf(self, kind);
  const lookingUp =
    (name: 'get' | 'has'): Native =>
    (world, self, [key]) => {
      const entries = entriesOf(world, self);
      noteLookUp(world, key, entries.keys(), entries.has(key));
      return entries[name](key);
    };
  return {
    call(world, _, [items]) {
      const given = isNullish(items) ? [] : world.itemsOf(items);
      world.meter.charge(given.length, NS.key);
      const pairOf = (item: Value): [Value, Value] => (isMap ? [world.get(item, 0), world.get(item, 1)] : [item, item]);
      return world.box(kind, new Map(given.map(pairOf)));
    },
    methods: {
      ...viewsOf(entriesOf, isMap ? 'entries' : 'values'),
      has: lookingUp('has'),
      ...(isMap && { get: lookingUp('get') }),
      [isMap ? 'set' : 'add']: (world, self, [key, value]) => (
        entriesOf(world, self).set(key, isMap ? value : key),
        self
      ),
      delete: (world, self, [key]) => entriesOf(world, self).delete(key),
      clear: (world, self) => void entriesOf(world, self).clear(),
      forEach: (world, self, [callback, receiver]) =>
        inRounds(
          world,
          (call) => void entriesOf(world, self).forEach((value, key) => call(callback, receiver, [value, key, self])),
        ),
      size: { get: (world, self) => entriesOf(world, self).size },
    },
  };
}

export const LISTS: Record<string, BuiltIn> = {
  Array: {
    call(world, _, args) {
      const [length] = args;
      if (length === UNSEEN) throw BLIND;
      if (args.length !== 1 || typeof length !== 'number') return world.list(args);
      // Past this length V8 keeps only the items that are there.
      if (length <= 2 ** 25) world.meter.charge(length, NS.item);
      return world.list(new Array<Value>(length));
    },
    statics: {
      isArray: (_, __, [value]) => (value === UNSEEN ? UNSEEN : value instanceof List),
      of: (world, _, args) => world.list(args),
      from: (world, _, args) => world.list(itemsFrom(world, args)),
    },
    methods: ARRAY_METHODS,
  },
  ...Object.fromEntries(['Map', 'Set', 'WeakMap', 'WeakSet'].map((kind) => [kind, table(kind)])),
  Iterator: {
    methods: {
      next(world, self): Thing {
        const { done = false, value } = stateOf<Iterator<Value, undefined>>(self, 'Iterator').next();
        return world.object({ done, value });
      },
      [`${SYMBOL}iterator`]: (_, self) => self,
    },
  },
};
