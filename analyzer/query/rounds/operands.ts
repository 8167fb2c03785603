/** Work that goes through only a little of a collection, however long that is. */
import { assignmentsTo, definitionOf, isLength, plus, sumOf, termOf } from '../../flow/terms.js';
import type { Scope, Sum } from '../../flow/terms.js';
import { boundsOf, endsOf, numericWidthOf, spansBetween, widthOf } from '../../flow/windows.js';
import type { Span } from '../../flow/windows.js';
import { isSameVariable, nameOf, nodesIn, walk } from '../../ir.js';
import type { Loop, Node } from '../../ir.js';
import type { Site } from '../../project/site.js';
import { ancestorsAt } from '../leaving.js';
import type { Write } from './writes.js';

/** A wider window is priced by its width, like any list with a limit. */
const WIDEST = 2000;

/** `isSetting`: no input is in either end, so a width that is a variable is one that the program has chosen. */
function isNarrow(scope: Scope, from: Node, to: Node, isSetting: boolean): boolean {
  const spans = spansBetween(scope, from, to);
  const isFixed = (term: string): boolean =>
    isSetting && !isLength(term) && assignmentsTo(scope, term).every(({ node }) => node.declares);
  const isChosen = ({ start, width }: Span): boolean => {
    const counters = [...start.terms.keys()].filter((term) => !width.terms.has(term));
    if (width.constant > WIDEST || counters.length === 0) return false;
    return [...width.terms.keys()].every(isFixed) || counters.some((term) => stepsBy(scope, term, width));
  };
  return numericWidthOf(spans) <= WIDEST || spans.some(isChosen);
}

/** Pieces that are as wide as their counter's step add up to the whole, once. */
function stepsBy(scope: Scope, counter: string, width: Sum): boolean {
  return assignmentsTo(scope, counter).some(({ scope: home, node, isUpdate }) => {
    const next = isUpdate ? sumOf(home, node.value) : undefined;
    const left = next && plus(next, width, -1).terms;
    return left?.size === 1 && left.get(counter) === 1;
  });
}

/** `list.slice(start, at)`, beside `start = at`: the pieces add up to the whole. */
export function isNextPiece(around: Scope, operand: Node, writes: readonly Write[]): boolean {
  const [scope, node] = definitionOf(around, operand);
  const [from, to] = endsOf(node);
  const [start, end] = [from && termOf(scope, from), to && sumOf(scope, to)];
  return writes.some(({ term, value }) => term === start && value && end && plus(value, end, -1).terms.size === 0);
}

/** `list.slice(at - 3, at)`, or `list.slice(-3)`. */
export function isWindow(scope: Scope, node: Node | undefined, isSetting = false): boolean {
  const [from, to] = endsOf(node);
  if (widthOf(scope, node) <= WIDEST) return true;
  return from !== undefined && to !== undefined && isNarrow(scope, from, to, isSetting);
}

const isData = ({ op }: Node): boolean => op !== 'const' && op !== 'function';

/** What a chain such as `.filter(…).map(…)` starts from, or the window in it. */
function sourceOf(around: Scope, operand: Node): [Scope, Node] {
  const [scope, node] = definitionOf(around, operand);
  if (isWindow(scope, node)) return [scope, node];
  if (node !== operand || node.op !== 'call' || node.callee.op !== 'load' || node.args.some(isData))
    return [around, operand];
  return sourceOf(scope, node.callee.object);
}

/** The collections that the work there goes through. `isCall`: some function does it, that has only its arguments. */
export function operandsAt(site: Site, isCall: boolean): [Scope, Node][] {
  const { node } = site;
  const measured = (test: Node): Node[] =>
    nodesIn(test, 'load').flatMap((load) => (nameOf(load) === 'length' ? load.object : []));
  let operands: Node[] = [];
  if (node?.op === 'call')
    operands = isCall ? node.args.filter(isData) : node.callee.op === 'load' ? [node.callee.object] : [];
  else if (node?.op === 'each' || node?.op === 'spread') operands = [node.op === 'each' ? node.over : node.value];
  else if (node?.op === 'loop' && node.test) operands = measured(node.test);
  return operands.map((operand) => sourceOf(site, operand));
}

/** A search that halves its range in each round. */
function halves({ test, body }: Loop): boolean {
  const isHalf = (tree: Node): boolean =>
    nodesIn(tree, 'load').every(({ key }) => typeof key === 'string') &&
    nodesIn(tree, 'binary').some(({ operator, right }) =>
      right.op === 'const' ? (operator === '/' ? right.value === 2 : operator.startsWith('>>')) : false,
    );
  const assignments = nodesIn(body, 'assign');
  const middles = assignments.filter(({ value }) => isHalf(value)).map(({ target }) => target);
  const mentions = (tree: Node | undefined, variables: Node[]): boolean => {
    let found = false;
    if (tree) walk(tree, (node) => !(found ||= variables.some((one) => isSameVariable(one, node))));
    return found;
  };
  const moves = assignments.filter(({ target }) => mentions(test, [target]));
  return moves.length > 0 && moves.every(({ value }) => isHalf(value) || mentions(value, middles));
}

/** `for (let near = at; near < Math.min(at + 3, length); near++)`, and a binary search. */
export function isShortLoop(site: Site): boolean {
  const { node } = site;
  if (node?.op !== 'loop') return false;
  if (!node.update) return halves(node);
  const [, parent] = ancestorsAt(site);
  const starts = parent?.op === 'block' ? parent.items.slice(0, parent.items.indexOf(node)) : [];
  const endsSoon = (test: Node | undefined): boolean => {
    if (test?.op === 'logical') return test.operator === '&&' && [test.left, test.right].some(endsSoon);
    if (test?.op !== 'binary' || !/^<=?$/.test(test.operator)) return false;
    const start = starts.findLast((one) => one.op === 'assign' && isSameVariable(one.target, test.left));
    // A constant ceiling may be a high one, and bounds the rounds by its number.
    const isRelative = start?.op === 'assign' && boundsOf(site, start.value, 'max').some(({ terms }) => terms.size > 0);
    return isRelative && isNarrow(site, start.value, test.right, false);
  };
  return endsSoon(node.test);
}
