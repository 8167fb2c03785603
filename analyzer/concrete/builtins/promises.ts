/** Promises and timers. What follows a promise runs as soon as it is settled. */
import { Box, Fn, stateOf, Thing, Thrown, UNSEEN } from '../things.js';
import type { Value } from '../things.js';
import type { BuiltIn, Native, World } from '../world.js';

interface PromiseState {
  outcome?: { value: Value; isFulfilled: boolean };
  waiting: (() => void)[];
}

/** The steps that a turn of the queue of microtasks is worth. */
const MICROTASK = 100;

const pending = (world: World): Box<PromiseState> => world.box<PromiseState>('Promise', { waiting: [] });
const isPromise = (value: Value): value is Box<PromiseState> => value instanceof Box && value.kind === 'Promise';

function settle(world: World, promise: Box<PromiseState>, value: Value, isFulfilled: boolean): void {
  const { state } = promise;
  const then = isFulfilled && value instanceof Thing && value !== UNSEEN ? world.get(value, 'then') : undefined;
  if (then instanceof Fn) return void then.call(value, settlersOf(world, promise));
  if (state.outcome) return;
  state.outcome = { value, isFulfilled };
  for (const work of state.waiting.splice(0)) work();
}

const settlersOf = (world: World, promise: Box<PromiseState>): Fn[] =>
  [true, false].map((isFulfilled) => world.native((_, __, [value]) => void settle(world, promise, value, isFulfilled)));

export function promiseOf(world: World, work: () => Value, promise = pending(world)): Box<PromiseState> {
  try {
    settle(world, promise, work(), true);
  } catch (error) {
    if (!(error instanceof Thrown)) throw error;
    settle(world, promise, error.value, false);
  }
  return promise;
}

/** Only a timer, or something unseen, gives other requests a turn. */
export function awaited(world: World, value: Value): Value {
  const { meter, timers } = world;
  meter.charge(MICROTASK, 1);
  const { state } = isPromise(value) ? value : promiseOf(world, () => value);
  while (!state.outcome && timers.length > 0) runTimer(world);
  if (!state.outcome || state.outcome.value === UNSEEN) return (meter.turns++, meter.blind++, UNSEEN);
  if (!state.outcome.isFulfilled) throw new Thrown(state.outcome.value);
  return state.outcome.value;
}

export function runTimer({ meter, timers }: World): void {
  meter.turns++;
  meter.step(MICROTASK);
  timers.shift()?.();
}

const then: Native = (world, self, [onValue, onError]) => {
  const [state, next] = [stateOf<PromiseState>(self, 'Promise'), pending(world)];
  const goOn = (): void => {
    const { value, isFulfilled } = state.outcome ?? {};
    const callback = isFulfilled ? onValue : onError;
    if (value === UNSEEN) world.meter.turns++;
    if (callback instanceof Fn) promiseOf(world, () => callback.call(undefined, [value]), next);
    else settle(world, next, value, isFulfilled === true);
  };
  if (state.outcome) goOn();
  else state.waiting.push(goOn);
  return next;
};

const timer: BuiltIn = {
  call: (world, _, [callback]) => (world.timers.push(() => world.call(callback, undefined, [])), UNSEEN),
};

export const PROMISES: Record<string, BuiltIn> = {
  Promise: {
    call(world, _, [executor]) {
      const promise = pending(world);
      try {
        world.call(executor, undefined, settlersOf(world, promise));
      } catch (error) {
        if (!(error instanceof Thrown)) throw error;
        settle(world, promise, error.value, false);
      }
      return promise;
    },
    statics: {
      resolve: (world, _, [value]) => promiseOf(world, () => value),
      reject: (world, _, [value]) =>
        world.box<PromiseState>('Promise', { outcome: { value, isFulfilled: false }, waiting: [] }),
      all: (world, _, [all]) =>
        promiseOf(world, () => world.list(world.itemsOf(all).map((one) => awaited(world, one)))),
    },
    methods: {
      then,
      catch: (world, self, [onError]) => then(world, self, [undefined, onError]),
      finally: (world, self, [callback]) => (then(world, self, [callback, callback]), self),
    },
  },
  setTimeout: timer,
  setImmediate: timer,
  queueMicrotask: timer,
};
