/** Where a counter starts, and so how many steps take it to a limit. */
import { assignmentsTo, isLength, splitOf, sumOf, termOf } from '../../flow/terms.js';
import type { Scope, Term } from '../../flow/terms.js';
import { walk } from '../../ir.js';
import type { Member, NodeOf } from '../../ir.js';
import { memoized } from '../../memoized.js';
import { writesOf } from './writes.js';
import type { Effect } from './writes.js';

/** The position that a call such as `forEach` gives its callback. */
export const INDEX: Term = 'index';

/** Code that gives a variable or a field a value. */
interface Definition {
  scope: Scope;
  node: NodeOf<'assign' | 'store'> | Member;
}

const fieldDefinitionsIn = memoized((module: Scope['module']) => {
  const byName = memoized<string, Definition[]>(() => []);
  module.ir.functions.forEach(({ body }, functionId) => {
    const scope = { module, functionId };
    walk(body, (node) => {
      if ((node.op === 'store' || node.op === 'member') && typeof node.key === 'string')
        byName(node.key).push({ scope, node });
      return true;
    });
  });
  return byName;
}, new WeakMap());

/** Unless a field's holder is a literal, it may be any that the file defines under that name. A parameter has none. */
function definitionsOf(scope: Scope, term: Term): Definition[] {
  const [holder, key] = splitOf(term) ?? [];
  if (holder === undefined || key === undefined) {
    const assignments = assignmentsTo(scope, term);
    return assignments.some(({ node }) => node.declares) ? assignments : [];
  }
  const named = fieldDefinitionsIn(scope.module)(key);
  const holders = definitionsOf(scope, holder).map(({ node }) => node.value);
  if (holders.length === 0 || !holders.every((one) => one.op === 'object')) return named;
  return named.filter(({ scope: home, node }) =>
    node.op === 'store'
      ? termOf(home, node.object) === holder
      : holders.some(({ members }) => members.some((member) => member === node)),
  );
}

/** The numbers that it can hold before it is first moved; none if one of them is not known. */
function startsOf(scope: Scope, counter: Term, by: Effect): number[] {
  if (counter === INDEX || isLength(counter)) return by === 'up' ? [0] : [];
  const starts = definitionsOf(scope, counter)
    .filter(({ node: { value } }) => value.op !== 'const' || value.value !== undefined)
    .filter(({ scope: home, node }) => !writesOf(home, node).some(({ effects }) => effects.includes(by)))
    .map(({ scope: home, node }) => sumOf(home, node.value));
  return starts.every((sum) => sum?.terms.size === 0) ? starts.flatMap((sum) => sum?.constant ?? []) : [];
}

/** How many values it takes on the way, at most. */
export function stepsTo(limit: number, scope: Scope, counter: Term, by: Effect): number {
  const starts = startsOf(scope, counter, by);
  return starts.length > 0 ? Math.max(...starts.map((start) => Math.abs(limit - start))) + 1 : Infinity;
}
