/** Promises, timers and the context of a request. A promise is its value, so `await` and `then` go on at once. */
import { keeping } from '../choices.js';
import { append, arrayOf, forEachItem, objectOf } from '../collections.js';
import { presenceOf, present } from '../computed.js';
import { libraryValue } from '../constants.js';
import { define, include, own } from '../fields.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { PASSED } from '../request.js';
import { isCallable } from '../unknown-calls.js';
import { ABSENT, HIDDEN, INERT, isNullish, membersOf, Obj, Unknown } from '../values.js';
import type { Guard, Native, Value } from '../values.js';

const SETTLED = `${HIDDEN}settled`;

const resolve: Native = (m, { args: [value] }, self) => void (value === m.rejected || include(m, self, SETTLED, value));
const ignore: Native = () => undefined;

function settledBy(m: Machine, resolver: Obj): Value {
  const settled = own(m, resolver, SETTLED);
  if (settled === ABSENT) return m.unknown();
  // Whoever goes on has been given a value, so the checks before `resolve` held.
  m.assume(presenceOf(m, settled), 'truthy');
  return present(settled);
}

/** Calls back in a turn of its own. A throw rejects. */
function inTurn(m: Machine, callback: Value, args: Value[]): Value {
  const fork = m.heap.fork();
  m.timing = 'later';
  const result = m.call(callback, args);
  m.timing = 'now';
  if (!m.heap.isDead) return result;
  m.heap.rewind(fork);
  return m.rejected;
}

/** `before` is what held before the promise was made: a failure proves none of the checks that its success does. */
function recovering(m: Machine, value: Value, handler: Value, before: Guard | undefined): Value {
  if (isNullish(handler)) return value;
  const error = m.frame.thrown ?? m.unknown(INERT);
  if (value === m.rejected) return inTurn(m, handler, [error]);
  const { heap, request } = m;
  const { guard } = heap;
  if (request && guard !== before) {
    heap.guard = before;
    return m.paths(2, (index) => {
      if (index === 0) return ((heap.guard = guard), value);
      if (own(m, request, PASSED) === true) define(m, request, PASSED, false);
      const recovered = inTurn(m, handler, [error]);
      heap.isDead = recovered === m.rejected;
      return recovered;
    });
  }
  const recovered = m.maybe(() => inTurn(m, handler, [error]));
  return keeping(m.join(value, recovered), (one) => one !== m.rejected);
}

const isThenable = (m: Machine, value: Value): boolean => value instanceof Obj && own(m, value, 'then') !== ABSENT;

const timer =
  (argumentsFrom: number): Hook =>
  (m, { args }) => {
    const [callback] = args;
    if (!m.heap.isInRequest) for (const one of membersOf(callback)) if (one instanceof Obj) m.seen.callbacks.add(one);
    if (isCallable(callback))
      m.later('later', () =>
        m.heap.isInRequest
          ? m.call(callback, args.slice(argumentsFrom))
          : m.tryCallback(() => m.call(callback, args.slice(argumentsFrom))),
      );
    return Object.assign(m.unknown(INERT), { type: 'object' });
  };

export const setTimer = timer(2);

/** The slot of the running request in which an `AsyncLocalStorage` keeps its store. */
function storeOf(m: Machine, storage: Value): [Obj, string] | undefined {
  const made = libraryValue(storage);
  return m.request && made && [m.request, `${HIDDEN}storage ${made.born}`];
}

export const PROMISES: Hooks = {
  'global:Promise': (m, { args: [executor] }) => {
    const resolver = m.native(resolve);
    m.attempt(() => m.call(executor, [resolver, m.native(ignore)]));
    return settledBy(m, resolver);
  },
  'global:Promise.withResolvers': (m) =>
    objectOf(m, { promise: m.unknown(), resolve: m.native(ignore), reject: m.native(ignore) }),
  'global:Promise.resolve': (_, { args: [value] }) => value,
  'global:Promise.reject': (m) => m.rejected,
  'global:Promise.try': (m, { args: [work, ...args] }) => inTurn(m, work, args),
  'global:Promise.allSettled': (m, { args: [promises] }) => {
    const list = arrayOf(m);
    forEachItem(
      m,
      promises,
      (value) => append(m, list, objectOf(m, { status: m.join('fulfilled', 'rejected'), value, reason: m.unknown() })),
      { isSilent: true },
    );
    return list;
  },
  '*:then': (m, { receiver, args: [onValue, onError], isUnused }) => {
    if (isThenable(m, receiver)) return DECLINED;
    const { beforePromise } = m.frame;
    const settle = (): Value =>
      recovering(
        m,
        receiver === m.rejected || isNullish(onValue) ? receiver : inTurn(m, onValue, [receiver]),
        onError,
        beforePromise,
      );
    // Where nothing waits for it, the rest of the function comes first, as it really does.
    return isUnused ? void m.later('later', settle) : settle();
  },
  '*:catch': (m, { receiver, args: [onError] }) => recovering(m, receiver, onError, m.frame.beforePromise),
  '*:finally': (m, { receiver, args: [callback] }) => (inTurn(m, callback, []), receiver),
  'global:{setTimeout,setInterval}': setTimer,
  'global:{setImmediate,queueMicrotask,process.nextTick}': timer(1),
  'util:promisify': (m, { args: [fn] }) => (fn instanceof Unknown && fn.api ? fn : DECLINED),
  // The store stays until the request is over, since the handlers after this one run inside `next`.
  'async_hooks:AsyncLocalStorage().{run,enterWith}': (m, { receiver, args: [store, callback, ...args] }) => {
    const place = storeOf(m, receiver);
    if (place) define(m, ...place, store);
    return callback === undefined ? undefined : m.call(callback, args);
  },
  'async_hooks:AsyncLocalStorage().getStore': (m, { receiver }) => {
    const place = storeOf(m, receiver);
    const store = place ? present(own(m, ...place)) : ABSENT;
    return store === ABSENT ? m.unknown(INERT) : store;
  },
};
