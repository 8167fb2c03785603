/** How wide a piece of a text or a list is, as far as the code that cuts it says. */
import type { Node } from '../ir.js';
import { definitionOf, plus, sumOf } from './terms.js';
import type { Scope, Sum } from './terms.js';

/** One sum that a piece is no wider than, and the start that it is measured from. */
export interface Span {
  start: Sum;
  width: Sum;
}

/** The sums that a value is one of. `Math.min` is at most each of its arguments, and `Math.max` at least each. */
export function boundsOf(around: Scope, bound: Node, by: 'min' | 'max'): Sum[] {
  const [scope, node] = definitionOf(around, bound);
  const isExtreme = node.op === 'call' && node.name === by && node.callee.op === 'load';
  if (isExtreme) return node.args.flatMap((arg) => boundsOf(scope, arg, by));
  return [sumOf(around, bound) ?? []].flat();
}

export function spansBetween(scope: Scope, from: Node, to: Node): Span[] {
  const ends = boundsOf(scope, to, 'min');
  return boundsOf(scope, from, 'max').flatMap((start) => ends.map((end) => ({ start, width: plus(end, start, -1) })));
}

/** A negative end counts from the back, and so bounds nothing. */
export const numericWidthOf = (spans: Span[]): number =>
  Math.min(...spans.flatMap(({ width: { terms, constant } }) => (terms.size === 0 && constant >= 0 ? constant : [])));

export const endsOf = (node: Node | undefined): Node[] =>
  node?.op === 'call' && /^(?:slice|subarray|substring)$/.test(node.name) ? node.args : [];

/** 3 for `list.slice(at - 3, at)` or `list.slice(-3)`; infinite if it is no number. */
export function widthOf(scope: Scope, cut: Node | undefined): number {
  const [from, to] = endsOf(cut);
  const start = from && sumOf(scope, from);
  const countsFromTheBack = cut?.op === 'call' && cut.name !== 'substring';
  if (countsFromTheBack && start?.terms.size === 0 && start.constant < 0) return -start.constant;
  return from && to ? numericWidthOf(spansBetween(scope, from, to)) : Infinity;
}
