/** The lifelines on which something happens, whatever their input. */
import type { Activation, Edge } from '../evaluate/activation.js';
import { isLater, isNullish, membersOf, Unknown } from '../evaluate/values.js';
import type { Guard, Moment, Value } from '../evaluate/values.js';
import type { Contexts, RequestContext } from '../flow/context.js';
import { callsAlong } from '../flow/trace.js';
import { ELEMENT } from '../ir.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Step } from '../result.js';

export interface Visit {
  lifeline: Lifeline;
  doubt: number;
  context?: RequestContext;
  trace(): Step[];
}

/** Those that get there each time, and not just to fill a cache. */
export function visitsTo(moment: Moment, byRun: ReadonlyMap<Activation, Lifeline>, contexts: Contexts): Visit[] {
  const { activation, guard } = moment;
  const visits = new Map<Lifeline, Visit>();
  const onward = new Map<Activation, Edge | undefined>(fillsCache(guard) ? [] : [[activation, undefined]]);
  for (const one of onward.keys()) {
    for (const edge of one.callers)
      if (!onward.has(edge.activation) && !fillsCache(edge.guard)) onward.set(edge.activation, edge);
    const lifeline = byRun.get(one);
    const trace = (): Step[] => {
      const edges: Edge[] = [];
      for (let edge = onward.get(one); edge; edge = onward.get(edge.callee)) edges.push(edge);
      return callsAlong(edges);
    };
    if (lifeline && !visits.has(lifeline))
      visits.set(lifeline, { lifeline, doubt: 0, context: contexts.at(moment, lifeline), trace });
  }
  return [...visits.values()];
}

/** `key ??= derive()`, or `if (this.key) return this.key`. */
function fillsCache(guard: Guard | undefined): boolean {
  for (let one = guard; one; one = one.parent)
    if (one.kind === 'test' && isMissing(one.test, one.outcome === 'truthy')) return true;
  return false;
}

/** Whether a test with this outcome has found a place empty that a request then fills. */
function isMissing(test: Value, holds: boolean): boolean {
  return membersOf(test).some((one) => {
    if (!(one instanceof Unknown) || !isLater(one)) return false;
    const {
      comparison,
      origin: { slot },
    } = one;
    if (!comparison) return !holds && slot?.isFilled === true && slot.key !== ELEMENT;
    const { operator, left, right } = comparison;
    if (operator === '!') return isMissing(left, !holds);
    return (
      /^[=!]=/.test(operator) &&
      (isNullish(right) || right === false) &&
      isMissing(left, holds !== operator.startsWith('='))
    );
  });
}
