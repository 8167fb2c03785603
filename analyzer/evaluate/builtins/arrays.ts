/** The methods of arrays. Those that take a callback serve any collection, known or not. */
import { ELEMENT } from '../../ir.js';
import { both, either, join, mapChoice } from '../choices.js';
import { anyItem, append, appendAll, arrayOf, forEachItem, knownItems, objectOf } from '../collections.js';
import type { Visit } from '../collections.js';
import { present } from '../computed.js';
import { numberOf } from '../constants.js';
import { define, getPath, include, own, set } from '../fields.js';
import { enter, GENERATOR } from '../invoke.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { asText, concat } from '../operators.js';
import { noteCut } from '../sizes.js';
import { isCallable } from '../unknown-calls.js';
import { inputIn } from '../unknowns.js';
import {
  ABSENT,
  Choice,
  isArray,
  isInput,
  isPrimitive,
  isScalar,
  membersOf,
  Obj,
  Slot,
  SOME_BOOLEAN,
  SOME_NUMBER,
  truthOf,
  Unknown,
} from '../values.js';
import type { Guard, LibraryCall, Value } from '../values.js';

type Going = (visit: (answer: Value, item: Value, key: Value) => unknown) => void;

const isCallback = (value: Value): boolean =>
  isCallable(value) ||
  membersOf(value).some(
    (one) => one instanceof Unknown && !one.isInput && (one.api !== undefined || one.origin.specifier !== undefined),
  );

/** `go` calls the callback for each item. Without a callback the method is some library's own, such as a model's `find`. */
const withCallback =
  (work: (m: Machine, go: Going, call: LibraryCall) => Value): Hook =>
  (m, call) => {
    const {
      receiver,
      args: [callback, self],
    } = call;
    if (!isCallback(callback) && !isArray(receiver)) return DECLINED;
    const isKeyed = call.api.name === 'forEach';
    const go: Going = (visit) =>
      forEachItem(
        m,
        receiver,
        (item, key) => {
          m.site = call.site;
          const answer = m.call(callback, [item, key, receiver], self);
          return m.heap.isDead || visit(answer, item, key);
        },
        { apart: true, isKeyed },
      );
    return work(m, go, call);
  };

const collecting = (add: (m: Machine, list: Obj, answer: Value, item: Value) => unknown): Hook =>
  withCallback((m, go) => {
    const list = arrayOf(m);
    go((answer, item) => void add(m, list, answer, item));
    return list;
  });

function appendFlat(m: Machine, list: Obj, value: Value): void {
  m.forEachMember(value, (one) => {
    const mayBeList = one instanceof Unknown && !isScalar(one) && one.isInput;
    if (isArray(one) || mayBeList) appendAll(m, list, one);
    return isArray(one) ? undefined : void append(m, list, one);
  });
}

/** `every`, or with `wanted` false `some`: the answer that holds only if the callback gave `wanted` for each item. */
const forAll = (wanted: boolean): Hook =>
  withCallback((m, go) => {
    const { heap } = m;
    const { guard } = heap;
    const exceptions: (Guard | undefined)[] = [];
    const { undecided } = m.frame;
    let isRefuted = false;
    go((answer) => {
      if (truthOf(answer) === wanted) return false;
      exceptions.push({ kind: 'test', parent: undefined, test: answer, outcome: wanted ? 'falsy' : 'truthy' });
      m.assume(truthOf(answer) === undefined ? answer : undefined, wanted ? 'truthy' : 'falsy');
      return (isRefuted ||= truthOf(answer) === !wanted && m.frame.undecided === undecided);
    });
    const ifAll = heap.guard;
    heap.guard = guard;
    if (exceptions.length === 0 || isRefuted) return exceptions.length === 0 ? wanted : !wanted;
    return new Choice(
      [wanted, !wanted],
      ifAll === guard && !isTold(exceptions) ? undefined : [ifAll, both(guard, either(exceptions))],
    );
  });

const isTold = (guards: (Guard | undefined)[]): boolean =>
  guards.some((guard) => guard?.kind === 'test' && isInput(guard.test));

const finding = (givesIndex: boolean): Hook =>
  withCallback((m, go) => {
    const found: Value[] = [];
    const guards: (Guard | undefined)[] = [];
    const { undecided } = m.frame;
    let isSure = false;
    go((answer, item, key) => {
      if (truthOf(answer) === false) return false;
      found.push(givesIndex ? key : item);
      guards.push(isInput(answer) ? { kind: 'test', parent: undefined, test: answer, outcome: 'truthy' } : undefined);
      return (isSure = truthOf(answer) === true && m.frame.undecided === undecided);
    });
    return join(m.heap, isSure ? found : [...found, givesIndex ? -1 : undefined], guards);
  });

const reduce: Hook = (m, { receiver, args, api, site }) => {
  const [callback] = args;
  if (!isCallback(callback)) return DECLINED;
  const known = knownItems(m, receiver);
  const items = known && api.name === 'reduceRight' ? known.reverse() : known;
  const first = args.length > 1 ? args[1] : items ? items.shift() : anyItem(m, receiver);
  const total = new Slot(first, m.heap.tick());
  const visit: Visit = (item, key) => {
    m.site = site;
    m.heap.write(total, m.call(callback, [m.heap.read(total), item, key, receiver]));
  };
  if (items) items.forEach((item, index) => visit(item, index + Number(args.length < 2)));
  else forEachItem(m, receiver, visit);
  return total.value;
};

const onArrays =
  (work: (m: Machine, array: Obj, args: readonly Value[]) => Value | typeof DECLINED): Hook =>
  (m, { receiver, args }) =>
    isArray(receiver) ? work(m, receiver, args) : DECLINED;

function copyOf(m: Machine, collection: Value): Obj {
  const copy = Object.assign(arrayOf(m), { isCopy: true });
  forEachItem(m, collection, (item) => append(m, copy, item), { isSilent: true });
  return copy;
}

const MOVES_ITEMS = /^(?:shift|unshift|splice)$/;

/** Changes a list in place by the host's own method, if all is known. Otherwise its items lose their places. */
const rearranging = (
  change: (items: Value[], args: readonly Value[], m: Machine, array: Obj) => Value,
  addedFrom = Infinity,
  gives: 'item' | 'list' | 'size' = 'list',
): Hook =>
  onArrays((m, array, args) => {
    const items = m.heap.isFrozen(array) ? undefined : knownItems(m, array);
    if (items && args.slice(0, addedFrom).every(isPrimitive)) {
      const result = change(items, args, m, array);
      set(m, array, 'length', 0);
      for (const item of items) append(m, array, item);
      return result;
    }
    const name = m.site.node?.op === 'call' ? m.site.node.name : '';
    if (MOVES_ITEMS.test(name)) m.noteIteration(array);
    if (gives === 'item' || name === 'splice') noteCut(array);
    const [item, length] = [anyItem(m, array), own(m, array, 'length')];
    set(m, array, 'length', 0);
    define(m, array, 'length', inputIn(m, length, 'itself') ?? SOME_NUMBER);
    for (const value of [item, ...args.slice(addedFrom)]) if (value !== undefined) include(m, array, ELEMENT, value);
    return gives === 'item' ? m.join(item, undefined) : gives === 'size' ? SOME_NUMBER : array;
  });

const splice = rearranging((items, args, m) => arrayOf(m, items.splice(...(args as [number, number]))), 2);

/** Taking so many at a time, or from the end, moves too few of the others to matter. */
const BATCH = 10;

const takesABatch = ({ args: [start, count, added] }: LibraryCall): boolean =>
  added === undefined && ((numberOf(count) ?? 0) >= BATCH || (numberOf(start) ?? 0) < 0);

/** Some of a list's items, and no more than the program says. */
function someOf(m: Machine, list: Value): Obj {
  noteCut(list);
  const some = arrayOf(m);
  define(m, some, ELEMENT, anyItem(m, list));
  define(m, some, 'length', SOME_NUMBER);
  return some;
}

const sorting: Hook = (m, { receiver, args: [compare], api }) => {
  if (!isArray(receiver) && !isCallable(compare)) return DECLINED;
  m.noteIteration(receiver);
  const items = knownItems(m, receiver)?.slice();
  if (isCallable(compare)) m.maybe(() => m.call(compare, [anyItem(m, receiver), anyItem(m, receiver)]));
  if (!items || api.name !== 'sort' || compare !== undefined || !items.every((item) => typeof item === 'string'))
    return receiver;
  items.sort().forEach((item, index) => set(m, receiver, String(index), item));
  return receiver;
};

const searching: Hook = (m, { receiver, args: [sought], api }) => {
  const items = knownItems(m, receiver);
  const isKnown = (value: Value): boolean => isPrimitive(value) || value instanceof Obj;
  if (!items?.every(isKnown) || !membersOf(sought).every(isKnown)) return DECLINED;
  return mapChoice(m.heap, sought, (one) => (api.name === 'includes' ? items.includes(one) : items.indexOf(one)));
};

const viewing =
  (itemFor: (m: Machine, item: Value, key: Value) => Value): Hook =>
  (m, { receiver }) => {
    const isSent = receiver instanceof Unknown && receiver.isInput && !receiver.api;
    if (!isSent && (!(receiver instanceof Obj) || receiver.kind === 'object')) return DECLINED;
    const list = arrayOf(m);
    const rounds = { apart: true, isSilent: true, isKeyed: true } as const;
    forEachItem(m, receiver, (item, key) => append(m, list, itemFor(m, item, key)), rounds);
    return list;
  };

/** A generator has run to its end already, so a value that is sent to it makes it run again. */
const next = onArrays((m, yields, [sent]) => {
  const [closure, receiver, returned, ...args] = knownItems(m, present(own(m, yields, GENERATOR))) ?? [];
  const again =
    closure instanceof Obj && inputIn(m, sent)
      ? enter(m, closure, m.callOf(args, receiver), m.moment(), { sent })
      : yields;
  return objectOf(m, { value: m.join(anyItem(m, again), returned), done: SOME_BOOLEAN });
});

export const ARRAYS: Hooks = {
  '*:forEach': withCallback((_, go) => void go(() => false)),
  '*:map': collecting((m, list, answer) => append(m, list, answer)),
  '*:flatMap': collecting(appendFlat),
  '*:filter': collecting((m, list, answer, item) => m.branch(answer, (holds) => void (holds && append(m, list, item)))),
  '*:{find,findLast}': finding(false),
  '*:{findIndex,findLastIndex}': finding(true),
  '*:every': forAll(true),
  '*:some': forAll(false),
  '*:{reduce,reduceRight}': reduce,
  '*:{sort,toSorted}': sorting,
  '*:push': onArrays((m, array, args) => {
    for (const item of args) append(m, array, item);
    return SOME_NUMBER;
  }),
  '*:unshift': rearranging((items, args) => items.unshift(...args), 0, 'size'),
  '*:shift': rearranging((items) => items.shift(), Infinity, 'item'),
  '*:pop': rearranging((items) => items.pop(), Infinity, 'item'),
  '*:reverse': rearranging((items, _, __, array) => (items.reverse(), array)),
  '*:splice': (m, call) =>
    takesABatch(call) && !knownItems(m, call.receiver) ? someOf(m, call.receiver) : splice(m, call),
  '*:fill': onArrays((m, array, [value]) => (include(m, array, ELEMENT, value), array)),
  '*:toReversed': onArrays((m, array) => m.callMethod(copyOf(m, array), 'reverse', [])),
  '*:at': onArrays(
    (m, array, [index]) =>
      (typeof index === 'number' ? knownItems(m, array)?.at(index) : undefined) ?? anyItem(m, array),
  ),
  '*:flat': onArrays((m, array) => {
    const list = arrayOf(m);
    forEachItem(m, array, (item) => appendFlat(m, list, item));
    return list;
  }),
  '*:keys': viewing((_, __, key) => key),
  '*:values': viewing((_, item) => item),
  '*:entries': viewing((m, item, key) => arrayOf(m, [key, item])),
  '*:next': next,
  '*:return': onArrays((m, yields) =>
    objectOf(m, { value: getPath(m, present(own(m, yields, GENERATOR)), ['2']), done: true }),
  ),
  'global:Array': (m, { args }) => {
    if (args.length !== 1 || args[0] instanceof Obj || typeof args[0] === 'string') return arrayOf(m, args);
    const made = arrayOf(m);
    define(m, made, 'length', SOME_NUMBER);
    return made;
  },
  'global:Array.of': (m, { args }) => arrayOf(m, args),
  'global:Array.from': (m, { args: [source, callback] }) => {
    const list = arrayOf(m);
    const length = source instanceof Obj && source.kind === 'object' ? own(m, source, 'length') : ABSENT;
    forEachItem(m, length === ABSENT ? source : m.unknown(), (item, key) =>
      append(m, list, callback === undefined ? item : m.call(callback, [item, key])),
    );
    return list;
  },
  'global:Array.isArray': (m, { args: [value] }) => {
    const isKnown = membersOf(value).every(
      (one) => !(one instanceof Unknown) || isScalar(one) || one.type === 'object',
    );
    return isKnown ? mapChoice(m.heap, value, isArray) : DECLINED;
  },
};

/** These share their names with the methods of strings. */
export const SHARED: Record<string, Hook> = {
  includes: searching,
  indexOf: searching,
  lastIndexOf: searching,
  slice: onArrays((m, array, args) => {
    const items = args.every(isPrimitive) ? knownItems(m, array) : undefined;
    if (items) return Object.assign(arrayOf(m, items.slice(...(args as number[]))), { isCopy: true });
    const copy = copyOf(m, array);
    if (args.length > 0) m.callMethod(copy, 'splice', [SOME_NUMBER]);
    if ((numberOf(args[1]) ?? -1) >= 0) define(m, copy, 'length', SOME_NUMBER);
    return copy;
  }),
  concat: onArrays((m, array, args) => {
    m.noteIteration(array);
    const copy = copyOf(m, array);
    for (const value of args) appendFlat(m, copy, value);
    return copy;
  }),
  join: onArrays((m, array, [separator = ',']) => {
    const items = knownItems(m, array);
    if (!items || items.some((item) => isInput(item) || isArray(item))) return DECLINED;
    return concat(m, ['', ...items.flatMap((item, index) => [index > 0 ? separator : '', asText(m, item ?? '')])]);
  }),
};
