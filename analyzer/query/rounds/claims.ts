/** What a condition says of how often it can hold, if the code keeps moving what it tests. */
import { definitionOf, plus, sumOf, termOf, variableOf } from '../../flow/terms.js';
import type { Scope, Sum, Term } from '../../flow/terms.js';
import { isVariable, walk } from '../../ir.js';
import type { Node } from '../../ir.js';
import { stepsTo } from './counters.js';
import { entryReadBy } from './entries.js';
import type { Entry } from './entries.js';
import { copiedEntry } from './writes.js';
import type { Effect } from './writes.js';

/** It holds at `most` so many times, if each time `term` is moved `by` this, and nothing else changes it or `fixed`. */
export interface Claim {
  term: Term;
  by: Effect;
  fixed: Term[];
  most: number;
  /** The number that a counter is compared with. `most` is infinite until it is known where the counter starts. */
  limit?: number;
  /** It holds from some round on, and that is near the last only if the loop ends at its one fixed term. */
  isAtTheEnd?: boolean;
  isMoved?: boolean;
  /** The variables by way of which the term is tested. One that is older than a loop does not move with it. */
  copies?: Term[];
}

const NEGATED: Record<string, string> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '==': '!=', '!=': '==' };

const othersIn = ({ terms }: Sum, term: Term): Term[] => [...terms.keys()].filter((other) => other !== term);

const entryIn = (scope: Scope, node: Node): Entry | undefined =>
  entryReadBy(scope, node) ?? copiedEntry(scope, node)?.entry;

function ofTruth(scope: Scope, tested: Node, isTruthy: boolean): Claim[] {
  const [term, entry] = [termOf(scope, tested), isTruthy ? undefined : entryIn(scope, tested)];
  const ways: Effect[] = isTruthy ? ['cleared'] : ['set', 'up', 'down'];
  const claims: Claim[] = term === undefined ? [] : ways.map((by) => ({ term, by, fixed: [], most: 1 }));
  return entry ? [...claims, { term: entry.term, by: 'set', fixed: [entry.key], most: 1 }] : claims;
}

/** Works out how often a counter's claim holds, if this function's file says where the counter starts. */
export function counted(scope: Scope, claim: Claim): Claim {
  const { term, by, limit, most } = claim;
  return limit === undefined || most < Infinity ? claim : { ...claim, most: stepsTo(limit, scope, term, by) };
}

/** Of `sum <= 0`. */
function ofOrdering(scope: Scope, sum: Sum): Claim[] {
  return [...sum.terms].flatMap(([term, count]): Claim[] => {
    const [fixed, by] = [othersIn(sum, term), count > 0 ? 'up' : 'down'] as const;
    if (fixed.length === 0) return [counted(scope, { term, by, fixed, most: Infinity, limit: -sum.constant / count })];
    const isAtTheEnd = count === -1 && fixed.length === 1 && sum.terms.get(fixed[0] as Term) === 1;
    return isAtTheEnd ? [{ term, by: 'up', fixed, most: Math.abs(sum.constant) + 1, isAtTheEnd }] : [];
  });
}

/** `isLast`: the loop ends once the test comes out otherwise, so a counter that must differ from a number is below it. */
export function claimsOf(scope: Scope, test: Node, holds: boolean, isLast = false): Claim[] {
  return ofTest(scope, test, holds, isLast).map((claim) => {
    const copies = [...(claim.copies ?? [])];
    walk(test, (node) => {
      if (!isVariable(node)) return node.op !== 'load';
      const variable = variableOf(scope, node);
      const isCopy = sumOf(scope, node)?.terms.has(claim.term) || entryIn(scope, node)?.term === claim.term;
      if (variable !== claim.term && (node === test || isCopy)) copies.push(variable);
      return false;
    });
    return { ...claim, copies };
  });
}

function ofTest(around: Scope, test: Node, holds: boolean, isLast: boolean): Claim[] {
  const [scope, node] = definitionOf(around, test);
  if (node.op === 'unary' && node.operator === '!') return claimsOf(scope, node.operand, !holds, isLast);
  if (node.op === 'logical')
    return node.operator === (holds ? '&&' : '||')
      ? [node.left, node.right].flatMap((part) => claimsOf(scope, part, holds, isLast))
      : [];
  if (node.op !== 'binary' || node.operator === 'in') return ofTruth(around, test, holds);
  const written = node.operator.slice(0, 2);
  const operator = holds ? written : NEGATED[written];
  if (!operator || !(written in NEGATED)) return [];
  if (node.right.op === 'const' && typeof node.right.value !== 'number') {
    const { left } = node;
    const isTypeOf = left.op === 'unary' && left.operator === 'typeof' && node.right.value === 'undefined';
    const [tested, value] = isTypeOf ? [left.operand] : [left, node.right.value];
    if (typeof value === 'string' || !/^[=!]=/.test(operator)) return [];
    return ofTruth(scope, tested, (operator === '==') === (value === true));
  }
  const [left, right] = [sumOf(scope, node.left), sumOf(scope, node.right)];
  if (!left || !right) return [];
  const sum = operator.startsWith('>') ? plus(right, left, -1) : plus(left, right, -1);
  if (operator === '!=')
    return isLast && sum.terms.size === 1 ? ofOrdering(scope, sum).filter(({ most }) => most > 1) : [];
  if (operator !== '==') return ofOrdering(scope, sum);
  return [...sum.terms.keys()].flatMap((term) =>
    (['up', 'down'] as const).map((by) => ({ term, by, fixed: othersIn(sum, term), most: 1 })),
  );
}
