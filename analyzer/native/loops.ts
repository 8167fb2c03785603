/**
 * When one loop in another multiplies the work. Most nests in real C do not: a compressor's outer loop takes a block
 * and its inner loops share one cursor through it. So only loops that plainly start afresh count.
 */
import type { Node } from 'web-tree-sitter';
import { declaredBy } from './definitions.js';
import { namesIn, spanOf } from './syntax.js';
import type { Span } from './syntax.js';

export const LOOPS = ['for_statement', 'for_range_loop', 'while_statement', 'do_statement'];

export interface Loop extends Span {
  /** The names that decide when it ends. */
  bounds: string[];
  /** The variable of a loop that takes one step at a time from a start of its own. */
  counter?: string;
  /** It has a counter, and runs to what looks like a size. */
  coversAll: boolean;
  /** The names that differ from turn to turn. */
  varying: Set<string>;
}

const SIZE = /size(?!_t)|len|count|end\b|\b[nm]\b|num/i;

export function readLoop(node: Node): Loop {
  const field = (name: string): Node | null => node.childForFieldName(name);
  const [range, start, condition] = [field('right'), field('initializer'), field('condition')];
  const stepsByOne = start && /\+\+|--/.test(field('update')?.text ?? '');
  const counter = range ? declaredBy(field('declarator')) : stepsByOne ? namesIn(field('update'))[0] : undefined;
  const tested = namesIn(range ?? condition);
  const others = tested.filter((name) => name !== counter);
  // `for (i = n; i > 0; i--)` is bounded by where it starts, and `for (;;)` by whatever is in it.
  const bounds =
    others.length > 0 ? others : namesIn(tested.length > 0 ? start : node).filter((name) => name !== counter);
  const changes = node.descendantsOfType(['assignment_expression', 'update_expression', 'init_declarator']);
  const varying = new Set(changes.filter(({ startIndex }) => startIndex >= (start?.endIndex ?? 0)).map(declaredBy));
  if (counter) varying.add(counter);
  const coversAll = Boolean(range ?? (counter && SIZE.test(`${start?.text} ${condition?.text}`)));
  return { ...spanOf(node), bounds: condition?.text === '(0)' ? [] : bounds, counter, coversAll, varying };
}

/** `for (i…) for (j = 0; j < i; j++)` */
export const runsUpTo = (inner: Loop, outer: Loop): boolean =>
  inner.counter !== undefined && !inner.coversAll && inner.bounds.length === 1 && inner.bounds[0] === outer.counter;

/** Whether those names mean the same on every turn of a loop over all of something, unlike `rows[i]`. */
export const isSteadyIn = (outer: Loop, names: string[]): boolean =>
  outer.coversAll && !names.some((name) => outer.varying.has(name));

export const multiplies = (outer: Loop, inner: Loop): boolean =>
  (outer.coversAll && runsUpTo(inner, outer)) || (inner.coversAll && isSteadyIn(outer, inner.bounds));
