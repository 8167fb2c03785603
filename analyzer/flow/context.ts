/** What holds of a request as a whole at some point: the access that its client has shown, and any time limit. */
import type { Activation, Edge } from '../evaluate/activation.js';
import { accessShownBy } from '../evaluate/identity.js';
import { Choice, truthOf, Unknown } from '../evaluate/values.js';
import type { Guard, Moment, Outcome, Value } from '../evaluate/values.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { memoized } from '../memoized.js';
import { ACCESS_LEVELS } from '../result.js';
import type { Access } from '../result.js';

export interface RequestContext {
  access: Access;
  /** The longest that a `vm` lets the code run. */
  timeoutMs: number;
}

/**
 * Something that guards prove more or less of, as a number. Checks in a row prove the most that any does, and
 * alternatives the least. Where control never gets, anything holds.
 */
class Measure {
  private readonly known = new WeakMap<Guard, number>();

  constructor(
    private readonly nothing: number,
    private readonly ofContext: (guard: Guard & { kind: 'context' }) => number | undefined,
    private readonly ofTruthy: (value: Value) => number | undefined = () => undefined,
  ) {}

  under(guard: Guard | undefined): number {
    const { known, nothing } = this;
    if (!guard) return nothing;
    const proved = known.get(guard);
    if (proved !== undefined) return proved;
    // A long function's guards form a chain deeper than the stack.
    const chain: Guard[] = [];
    for (let one: Guard | undefined = guard; one && !known.has(one); one = one.parent) chain.push(one);
    for (const one of chain.reverse()) known.set(one, Math.max(this.under(one.parent), this.addedBy(one)));
    return known.get(guard) ?? nothing;
  }

  private addedBy(guard: Guard): number {
    if (guard.kind === 'context') return this.ofContext(guard) ?? this.nothing;
    if (guard.kind === 'after') return this.under(guard.inner);
    if (guard.kind === 'either') return Math.min(...guard.branches.map((branch) => this.under(branch)));
    const proved = guard.kind === 'test' ? this.ofTest(guard.test, guard.outcome) : this.nothing;
    return proved === Infinity ? this.nothing : proved;
  }

  private ofTest(value: Value, outcome: Outcome): number {
    if (outcome === 'returned') return this.nothing;
    if (value instanceof Choice)
      return Math.min(
        ...value.members.map((one, index) => Math.max(this.ofTest(one, outcome), this.under(value.guards?.[index]))),
      );
    if (truthOf(value) === (outcome === 'falsy')) return Infinity;
    const own = outcome === 'truthy' ? this.ofTruthy(value) : undefined;
    return Math.max(own ?? this.nothing, this.ofSources(value, outcome));
  }

  /** Input that was chosen in a branch has that branch's guard on its inflow. */
  private ofSources(value: Value, outcome: Outcome): number {
    if (!(value instanceof Unknown) || value.isCyclic) return this.nothing;
    const { comparison } = value;
    if (comparison?.operator === '!') return this.ofTest(comparison.left, outcome === 'truthy' ? 'falsy' : 'truthy');
    return outcome === 'truthy' ? this.whereMade(value) : this.nothing;
  }

  private readonly whereMade: (value: Unknown) => number = memoized(({ inflows, isCyclic }: Unknown) => {
    const ways = (isCyclic ? [] : inflows).map((inflow) => {
      if (inflow.kind !== 'same' && inflow.kind !== 'summary') return this.nothing;
      const guard = inflow.kind === 'same' ? inflow.guard : undefined;
      return Math.max(this.under(guard), this.ofTruthy(inflow.from) ?? this.nothing, this.whereMade(inflow.from));
    });
    return ways.length > 0 ? Math.min(...ways) : this.nothing;
  }, new WeakMap());

  /** For each request that leads to a call, the least that any way from there proves. */
  onTheWayTo(activation: Activation): Map<Activation, number> {
    const least = new Map([[activation, this.nothing]]);
    const runs = new Map<Activation, number>();
    const queue = [activation];
    for (const callee of queue) {
      const below = least.get(callee) as number;
      if (!callee.code) runs.set(callee, below);
      for (const edge of callee.callers) {
        const known = least.get(edge.activation) ?? Infinity;
        const proved = below < known ? Math.max(below, this.under(edge.guard)) : known;
        if (proved >= known) continue;
        least.set(edge.activation, proved);
        queue.push(edge.activation);
      }
    }
    return runs;
  }
}

const rankOf = (access: Access | undefined): number | undefined => access && ACCESS_LEVELS.indexOf(access);
const accessAt = (rank: number): Access => ACCESS_LEVELS[rank] ?? 'public';

const ACCESS = new Measure(
  0,
  ({ access }) => rankOf(access),
  (value) => rankOf(accessShownBy(value)),
);
/** Negated, since a shorter limit proves more. */
const TIMEOUT = new Measure(-Infinity, ({ timeoutMs }) => timeoutMs && -timeoutMs);

export const accessUnder = (guard: Guard | undefined): Access => accessAt(ACCESS.under(guard));

/** What holds at moments on lifelines, for as long as the call graph stays as it is. */
export class Contexts {
  private readonly ways = memoized((measure: Measure) => memoized((call: Activation) => measure.onTheWayTo(call)));

  /** Without a time limit anywhere, no way to a sink need be searched for one. */
  constructor(readonly hasTimeLimit: boolean) {}

  at(moment: Moment, lifeline: Lifeline): RequestContext {
    return new LazyContext(this, moment, lifeline);
  }

  least(measure: Measure, { activation, guard }: Moment, { runs }: Lifeline): number {
    const ways = this.ways(measure)(activation);
    return Math.max(measure.under(guard), Math.min(...runs.map((run) => ways.get(run) ?? Infinity)));
  }
}

/** Few of the inputs that a search finds are ever asked for theirs. */
class LazyContext implements RequestContext {
  constructor(
    private readonly contexts: Contexts,
    private readonly moment: Moment,
    private readonly lifeline: Lifeline,
  ) {}

  get access(): Access {
    const { contexts, moment, lifeline } = this;
    return accessAt(Math.max(contexts.least(ACCESS, moment, lifeline), ACCESS.under(lifeline.registration.guard)));
  }

  get timeoutMs(): number {
    const { contexts, moment, lifeline } = this;
    return contexts.hasTimeLimit ? Math.abs(contexts.least(TIMEOUT, moment, lifeline)) : Infinity;
  }
}

/** The least access with which a call gets to use a store; `Infinity` if it uses none. */
function toUseAStore(activation: Activation, known: Map<Activation, number>): number {
  if (!known.has(activation)) {
    known.set(activation, Infinity);
    const calls = (activation.beats ?? []).filter((beat): beat is Edge => 'callee' in beat);
    const ways = [
      ...(activation.storeGuards ?? []).map((guard) => ACCESS.under(guard)),
      ...calls.map(({ guard, callee }) => Math.max(ACCESS.under(guard), toUseAStore(callee, known))),
    ];
    known.set(
      activation,
      ways.reduce((a, b) => Math.min(a, b), Infinity),
    );
  }
  return known.get(activation) ?? Infinity;
}

/**
 * What a client needs to get past the middleware, and then to the handler's first work: a store, or one of `stalls`.
 * So a check at the top of the handler counts.
 */
export function accessOfLifeline(
  { entry, registration }: Lifeline,
  stalls: Access[],
  known: Map<Activation, number>,
): Access {
  const work = Math.min(
    ...stalls.map((access) => ACCESS_LEVELS.indexOf(access)),
    ...(entry?.calls ?? []).map(({ guard, callee }) => Math.max(ACCESS.under(guard), toUseAStore(callee, known))),
  );
  return accessAt(Math.max(ACCESS.under(registration.guard), ACCESS.under(entry?.guard), work === Infinity ? 0 : work));
}
