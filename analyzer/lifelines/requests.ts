/** Runs one request through its middleware and handlers, on the heap that start-up has left. */
import type { Activation, Edge } from '../evaluate/activation.js';
import { singlesIn } from '../evaluate/constants.js';
import { optionsAt } from '../evaluate/endpoints.js';
import { define, getPath, own, slotAt } from '../evaluate/fields.js';
import type { Fork } from '../evaluate/heap.js';
import { callApi } from '../evaluate/library.js';
import { limitsOf } from '../evaluate/limits.js';
import type { SetLimit } from '../evaluate/limits.js';
import type { Machine } from '../evaluate/machine.js';
import type { Registration } from '../evaluate/registrations.js';
import { ANSWERED, kindOf, PARSER, PASSED, requestValue, ROUTE } from '../evaluate/request.js';
import { isRouter } from '../evaluate/unknown-calls.js';
import { inputIn } from '../evaluate/unknowns.js';
import { membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { closureIn } from '../frameworks/framework.js';
import type { Site } from '../project/site.js';
import { conformInPlace, shapeOf } from '../schemas/conform.js';
import type { Lifeline } from './lifeline.js';

/** Each handler has this many steps of its own. One that needs more is reported as undecided. */
const STEPS_FOR_A_HANDLER = 1_500_000;
/** Its first run has made the summaries of most that it calls. */
const STEPS_FOR_A_FURTHER_RUN = 150_000;
const STEPS_FOR_A_CALLBACK = 15_000;

const FURTHER_RUNS = 4;

export class Requests {
  /** The lifeline of each run. */
  readonly lifelines = new Map<Activation, Lifeline>();
  /** The step past which no lifeline is run again. */
  stopsSharingAt = Infinity;
  /** For each call that a framework has made: the handler or middleware that it was for. */
  private readonly handlers = new Map<Edge, Value>();
  /** For each middleware: the fields of the request in which it has left input. */
  private readonly left = new Map<Value, Set<string>>();
  private readonly grown = new Set<Value>();
  private isRunningAgain = false;

  constructor(private readonly m: Machine) {}

  /** Does work as one request, and then undoes all but what later ones may see of it. */
  run<T>(site: Site, lifeline: Lifeline | undefined, work: (state: Obj) => T): T {
    const { m } = this;
    m.project.checkpoint?.();
    return m.heap.inRequest(() => {
      m.site = site;
      const state = (m.request = m.object('request'));
      m.heap.passing = slotAt(state, PASSED);
      if (lifeline) this.lifelines.set(m.heap.activation, lifeline);
      lifeline?.runs.push(m.heap.activation);
      try {
        const result = work(state);
        m.asRoot(() => m.memory.publish());
        return result;
      } finally {
        m.request = undefined;
      }
    });
  }

  /** The lifelines to run so that each handler among the calls runs once. A middleware is run for one of its routes. */
  lifelinesThrough(calls: Iterable<Activation>, isCurrent: (lifeline: Lifeline) => boolean): Set<Lifeline> {
    const byHandler = new Map<Value | Lifeline, Lifeline>();
    for (const { callers } of calls)
      for (const edge of callers) {
        const lifeline = this.lifelines.get(edge.activation);
        const handler = this.handlers.get(edge) ?? lifeline;
        const chosen = byHandler.get(handler);
        if (lifeline && isCurrent(lifeline) && !(chosen && chosen.name < lifeline.name))
          byHandler.set(handler, lifeline);
      }
    return new Set(byHandler.values());
  }

  /** A middleware that now leaves input in more places on the request matters to each route after it. */
  private noteLeft(middleware: Value, fork: Fork, state: Obj): void {
    const { m, left } = this;
    const known = left.get(middleware);
    const places = known ?? new Set<string>();
    const { size } = places;
    for (const [{ holder, key }, { after }] of m.heap.changesSince(fork, fork.time))
      if (
        holder &&
        !places.has(key) &&
        !m.heap.isFrozen(holder) &&
        (holder === state || holder instanceof Unknown) &&
        inputIn(m, after)
      )
        places.add(key);
    left.set(middleware, places);
    if (known && places.size > size && this.isRunningAgain) this.grown.add(middleware);
  }

  /** Runs lifelines once more, and with them all whose middleware turns out to hand on more than it did. */
  serveAgain(lifelines: Lifeline[], all: Iterable<Lifeline>): void {
    const { grown } = this;
    for (const lifeline of lifelines) this.againIfTimeLeft(lifeline);
    for (const lifeline of grown.size > 0 ? all : [])
      if (!lifelines.includes(lifeline) && lifeline.chain.some(({ items }) => items.some((item) => grown.has(item))))
        this.againIfTimeLeft(lifeline);
    grown.clear();
  }

  /** One that has used up its steps is reported as undecided instead. */
  againIfTimeLeft(lifeline: Lifeline, run: () => unknown = () => this.serve(lifeline)): void {
    const { m } = this;
    if (lifeline.runs.length > FURTHER_RUNS || m.steps > this.stopsSharingAt)
      return m.leaveUndecided(
        lifeline.registration.site,
        'what other requests store for this one was not followed to its end',
      );
    this.isRunningAgain = true;
    run();
    this.isRunningAgain = false;
  }

  /** One call that the framework makes, with all that it sets going. */
  step(
    site: Site,
    work: () => Value,
    steps = this.isRunningAgain ? STEPS_FOR_A_FURTHER_RUN : STEPS_FOR_A_HANDLER,
  ): Value {
    const { m } = this;
    let result: Value;
    m.site = site;
    if (!m.within(steps, () => void (result = m.asRoot(() => m.attempt(work)))))
      m.leaveUndecided(site, 'following this handler ran out of steps, so some of what it calls was not looked at');
    return result;
  }

  /** Runs what start-up has left with a library, to see whether it comes upon input that a request has stored. */
  runCallback(callback: Obj): void {
    const { m } = this;
    const args = (): Value[] => callback.code?.ir.params.map(() => m.unknown()) ?? [];
    this.run(callback.site, undefined, () =>
      m.within(STEPS_FOR_A_CALLBACK, () => void m.asRoot(() => m.call(callback, args()))),
    );
  }

  serve(lifeline: Lifeline): void {
    const { m } = this;
    const { chain, route, registration } = lifeline;
    this.run(registration.site, lifeline, (state) => {
      if (route && route.method !== 'ALL') define(m, state, 'method', route.method);
      if (registration.router) define(m, state, 'router', registration.router);
      if (route) define(m, state, ROUTE, route.path);
      for (const [key, value] of Object.entries(registration.ambient ?? {})) define(m, state, key, value);
      const { guard } = m.heap;
      const at = chain.indexOf(registration as Registration);
      const { items, validatedAfter = 0 } = registration;
      for (const one of chain.slice(0, at)) if (!one.afterValidation) this.pass(one, state, lifeline);
      const target = chain[at] as Registration;
      this.pass(target, state, lifeline, items?.slice(0, validatedAfter));
      this.validate(target);
      for (const one of chain.slice(0, at)) if (one.afterValidation) this.pass(one, state, lifeline);
      this.pass(target, state, lifeline, items?.slice(validatedAfter), true);
      // An error may have come before any check.
      m.heap.guard = guard;
      for (const one of chain.slice(at + 1)) this.pass(one, state, lifeline);
      lifeline.limits = inEffect([
        ...parsersOf(state),
        ...chain.flatMap(({ limits = [] }) => limits),
        ...limitsOf(registration.router),
      ]);
    });
  }

  private validate({ site, params: [type = ''], validated = [], call }: Registration): void {
    const { m } = this;
    for (const { fields, schema } of validated)
      this.step(site, () => conformInPlace(m, getPath(m, requestValue(m, type, call), fields), shapeOf(m, schema)));
  }

  private pass(
    registration: Registration,
    state: Obj,
    lifeline: Lifeline,
    items = registration.items,
    isOwn = false,
  ): void {
    const { m } = this;
    const { site, params, replies, call } = registration;
    if (items.length === 0) return;
    m.site = site;
    const args = params.map((type) => requestValue(m, type, call));

    items.forEach((item, index) => {
      if (singlesIn([item]).every(isRouter)) return;
      const { guard } = m.heap;
      for (const { call } of membersOf(item).flatMap(limitsOf)) (lifeline.parsedUnder ??= new Map()).set(call, guard);
      const isLast = isOwn && index === items.length - 1;
      for (const key of [PASSED, ANSWERED]) define(m, state, key, false);
      const [before, fork] = [m.heap.activation.beats?.length ?? 0, m.heap.fork()];
      this.step(site, () => {
        const result = m.forEachMember(item, (one) =>
          isRouter(one) ? undefined : callHandler(m, one, registration, args),
        );
        if (isLast && replies) reply(m, result);
        return result;
      });
      const calls = m.heap.activation.beats?.slice(before).filter((beat) => 'callee' in beat) ?? [];
      for (const edge of calls) this.handlers.set(edge, item);
      if (isLast) lifeline.entry = { guard, calls };
      if (!isLast) this.noteLeft(item, fork, state);
      // What follows runs only where this one has called `next`, or else has not sent a reply.
      const passed = own(m, state, PASSED);
      if (membersOf(passed).includes(true)) m.assume(passed, 'truthy');
      else if (membersOf(own(m, state, ANSWERED)).includes(false)) m.assume(own(m, state, ANSWERED), 'falsy');
    });
  }
}

function callHandler(m: Machine, handler: Value, { takesErrors, self, receiver }: Registration, args: Value[]): Value {
  const { params = [], isGenerator } = closureIn(handler)?.code?.ir ?? {};
  if (takesErrors && params.length === args.length + 1 && handler instanceof Obj && handler.code)
    return m.call(handler, [m.unknown(), ...args], receiver || undefined);
  const spare = Array.from({ length: params.length - args.length }, () => m.unknown());
  if (self)
    return m.call(
      handler,
      isGenerator && params.length < args.length ? args.slice(1) : [...args, ...spare],
      requestValue(m, self),
    );
  return m.call(handler, [...args, ...spare], receiver || undefined);
}

function reply(m: Machine, result: Value): void {
  const made = membersOf(result).find((one) => one instanceof Obj || one instanceof Unknown);
  if (made)
    callApi(m, m.catalogue.at('reply#Returned:'), undefined, { ...m.callOf([result]), site: made.site ?? m.site });
}

function parsersOf({ slots }: Obj): SetLimit[] {
  return [...(slots ?? [])].flatMap(([key, { value }]) =>
    (key.startsWith(PARSER) ? membersOf(value) : [])
      .flatMap(limitsOf)
      .filter(({ row }) => PARSER + kindOf(row) === key),
  );
}

/** The first limit of a kind is the one that holds, unless its parser asks for other types. */
function inEffect(limits: SetLimit[]): SetLimit[] {
  const taken = new Set<string>();
  return limits.filter(({ row, call }) => {
    if (row.isAdditional) return true;
    if (taken.has(kindOf(row))) return false;
    if (!call || optionsAt(call, '0.type').length === 0) taken.add(kindOf(row));
    return true;
  });
}
