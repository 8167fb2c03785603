/** Settles what the conditions on the way to some point prove, through helpers and middleware too. */
import { Choice, membersOf, truthOf, Unknown } from '../evaluate/values.js';
import type { Comparison, Guard, Outcome, Value } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import { HARMLESS } from '../models/limit.js';
import { CHECKS } from './checks.js';
import { compare, measured } from './comparisons.js';
import { asSeenAt, both, either, factOn, factsAbout, factsWithin, NO_FACTS } from './facts.js';
import type { Facts } from './facts.js';

const OPPOSITE = { truthy: 'falsy', falsy: 'truthy', returned: 'returned' } as const;

const byGuard = new WeakMap<Guard, Facts>();
const byOutcome = {
  truthy: new WeakMap<Unknown, Facts>(),
  falsy: new WeakMap<Unknown, Facts>(),
  returned: new WeakMap<Unknown, Facts>(),
};

export function factsAt(guard: Guard | undefined): Facts {
  const known = guard ? byGuard.get(guard) : NO_FACTS;
  if (known || !guard) return known;
  // A long function's guards form a chain deeper than the stack.
  const chain: Guard[] = [];
  for (let one: Guard | undefined = guard; one && !byGuard.has(one); one = one.parent) chain.push(one);
  for (const one of chain.reverse()) byGuard.set(one, both(factsAt(one.parent), addedBy(one)));
  return byGuard.get(guard);
}

function addedBy(guard: Guard): Facts {
  switch (guard.kind) {
    case 'test':
      return factsIf(guard.test, guard.outcome);
    case 'either':
      return either(guard.branches.map(factsAt));
    case 'after':
      return asSeenAt(guard.edge, factsAt(guard.inner));
    case 'context':
      return NO_FACTS;
    case 'within':
      return factsWithin(guard.data, guard.bounds);
    case 'each': {
      const collection = guard.item.inflows[0]?.from;
      const own = factsAt(guard.inner)?.filter(({ root }) => root === guard.item) ?? [];
      return own.flatMap(({ fields, bounds }) =>
        collection
          ? factOn(
              collection,
              bounds.map((bound) => ({ ...bound, fields: [ELEMENT, ...fields, ...bound.fields] })),
            )
          : [],
      );
    }
  }
}

/** What follows from a value's being truthy or falsy. */
export function factsIf(value: Value, outcome: Outcome): Facts {
  if (value instanceof Choice)
    return either(value.members.map((one, index) => ifPossible(factsIf(one, outcome), value.guards?.[index])));
  const truth = outcome === 'returned' ? undefined : truthOf(value);
  if (truth !== undefined && truth !== (outcome === 'truthy')) return undefined;
  if (!(value instanceof Unknown) || !value.isInput) return NO_FACTS;
  const known = byOutcome[outcome];
  if (!known.has(value)) known.set(value, NO_FACTS).set(value, reason(value, outcome));
  return known.get(value);
}

const ifPossible = (facts: Facts, guard: Guard | undefined): Facts => facts && both(factsAt(guard), facts);

function reason(value: Unknown, outcome: Outcome): Facts {
  const { comparison, call, inflows } = value;
  if (comparison?.operator === '!') return factsIf(comparison.left, OPPOSITE[outcome]);
  if (comparison) return outcome === 'returned' ? NO_FACTS : compare(comparison, outcome === 'truthy', factsIf);
  const check = call?.rows.find((row) => row.check)?.check;
  if (call && check) return CHECKS[check]({ call, outcome });
  const isEmpty = outcome === 'falsy' && !value.isCarrier;
  const own = isEmpty ? factsAbout(measured(value) ?? value, HARMLESS) : NO_FACTS;
  const sources = inflows.map((inflow): Facts => {
    if (inflow.kind === 'same') return ifPossible(factsIf(inflow.from, outcome), inflow.guard);
    return inflow.kind === 'summary' ? asSeenAt(inflow.edge, factsIf(inflow.from, outcome)) : NO_FACTS;
  });
  return both(own, (sources.length > 0 && either(sources)) || NO_FACTS);
}

/** A test with its negations taken off. */
function plain(test: Value, outcome: Outcome): [Value, Outcome] {
  return test instanceof Unknown && test.comparison?.operator === '!'
    ? plain(test.comparison.left, OPPOSITE[outcome])
    : [test, outcome];
}

/** Whether the newest test of `branch` has come out the other way. */
export function contradicts(outcomes: ReadonlyMap<Value, Outcome>, branch: Guard): boolean {
  if (branch.kind !== 'test' || branch.outcome === 'returned') return false;
  const [test, outcome] = plain(branch.test, branch.outcome);
  return outcomes.get(test) === OPPOSITE[outcome];
}

/** The latest outcome of each test on the way. */
export function outcomesUnder(guard: Guard | undefined): Map<Value, Outcome> {
  const outcomes = new Map<Value, Outcome>();
  for (let one = guard; one; one = one.parent) {
    const [test, outcome] = one.kind === 'test' ? plain(one.test, one.outcome) : [];
    if (outcome && !outcomes.has(test)) outcomes.set(test, outcome);
  }
  return outcomes;
}

/** Every comparison that has been made on the way, whichever way it came out. */
export function comparisonsBefore(guard: Guard | undefined): Comparison[] {
  const found: Comparison[] = [];
  const open = new Set<Guard | Value>([guard]);
  for (const one of open) {
    if (one instanceof Choice) for (const part of [...one.members, ...(one.guards ?? [])]) open.add(part);
    else if (one instanceof Unknown) {
      if (one.comparison) found.push(one.comparison);
      for (const operand of membersOf(one.comparison?.left)) open.add(operand);
      for (const inflow of one.type === 'boolean' ? one.inflows : []) open.add(inflow.from);
    } else if (typeof one === 'object' && one && 'parent' in one) {
      const parts =
        one.kind === 'test'
          ? [one.test]
          : one.kind === 'either'
            ? one.branches
            : one.kind === 'within' || one.kind === 'context'
              ? []
              : [one.inner];
      for (const part of [one.parent, ...parts]) open.add(part);
    }
  }
  return found;
}
