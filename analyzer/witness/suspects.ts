/** Which loops are worth trying on concrete input: those whose cost their text does not show. */
import { isSameVariable, isVariable, nodesIn, walk } from '../ir.js';
import type { Loop, Node, Variable } from '../ir.js';
import { memoized } from '../memoized.js';
import { functionAt } from '../project/site.js';
import type { Site } from '../project/site.js';

/** The built-ins that go through all of their receiver, or of their first argument, and that reasoning does not price. */
const OF_RECEIVER =
  /^(?:shift|unshift|splice|concat|slice|join|replace|replaceAll|match|search|split|reverse|lastIndexOf)$/;
const OF_ARGUMENT = /^(?:test|exec|stringify|concat|byteLength|join|resolve)$/;

function rootOf(node: Node | undefined): Variable | undefined {
  if (node?.op === 'load') return rootOf(node.object);
  if (node?.op === 'array') return rootOf(node.items[0]);
  return node?.op === 'spread' ? rootOf(node.value) : node && isVariable(node) ? node : undefined;
}

/** Whether the code goes through, in one step, something that `isLasting` says outlives it. */
function rescans(code: Node, isLasting: (variable: Variable) => boolean): boolean {
  let found = false;
  walk(code, (node) => {
    const receiver =
      node.op === 'call' && node.callee.op === 'load' && OF_RECEIVER.test(node.name) && node.callee.object;
    const argument = node.op === 'call' && OF_ARGUMENT.test(node.name) && node.args[0];
    const operands = [receiver, argument];
    found ||= operands
      .map((one) => rootOf(one || undefined))
      .some((root) => root && root.op !== 'top' && isLasting(root));
    return !found;
  });
  return found;
}

/** Whether each round of a loop, or each call of a callback, may go through all that the earlier ones did. */
export const mayRescan = memoized(({ node, module }: Site): boolean => {
  if (node?.op === 'call') {
    const callback = node.args.find((arg) => arg.op === 'function');
    const body = callback && module.ir.functions[callback.id]?.body;
    const carries = node.name.startsWith('reduce');
    return body !== undefined && rescans(body, ({ op, index }) => op === 'captured' || (carries && index === 0));
  }
  if (node?.op !== 'loop' && node?.op !== 'each') return false;
  const declared = nodesIn(node.body, 'assign').filter(({ declares }) => declares);
  const isLasting = (variable: Variable): boolean => !declared.some(({ target }) => isSameVariable(target, variable));
  return [node.body, node.op === 'loop' && node.test].some((part) => part && rescans(part, isLasting));
}, new WeakMap());

/** The most calls of that name on a way through the code that goes on after it, and on one that returns. */
function mostCallsIn(node: Node, name: string): [onward: number, returning: number] {
  const countIn = (tree: Node): number => nodesIn(tree, 'call').filter((call) => call.name === name).length;
  if (node.op === 'return') return [-Infinity, Math.max(...mostCallsIn(node.value, name))];
  if (node.op === 'if') {
    const [before, a, b] = [countIn(node.test), mostCallsIn(node.then, name), mostCallsIn(node.otherwise, name)];
    return [before + Math.max(a[0], b[0]), before + Math.max(a[1], b[1])];
  }
  if (node.op !== 'block') return [countIn(node), -Infinity];
  return node.items.reduce<[number, number]>(
    ([onward, returning], item) => {
      const next = mostCallsIn(item, name);
      return [onward + next[0], Math.max(returning, onward + next[1])];
    },
    [0, -Infinity],
  );
}

/** Whether a function that calls itself can do so twice in one run, or goes through its arguments each time. */
export function mayMultiply(site: Site): boolean {
  const { body, params } = functionAt(site);
  const name = site.node?.op === 'call' ? site.node.name : '';
  return (
    Math.max(...mostCallsIn(body, name)) > 1 ||
    rescans(body, ({ op, index }) => op === 'local' && index < params.length)
  );
}

/** Whether only its head moves its counter, by a constant, towards a length or a constant. */
function isSteady({ test, update, body }: Pick<Loop, 'test' | 'update' | 'body'>): boolean {
  if (test?.op === 'logical' && test.operator === '&&')
    return [test.left, test.right].some((part) => isSteady({ test: part, update, body }));
  if (test?.op !== 'binary' || !/^[<>]=?$/.test(test.operator) || !update || isVariable(test.right)) return false;
  const isByConstant = (value: Node): boolean =>
    value.op === 'unary' ||
    (value.op === 'concat' ? value.parts[1] : value.op === 'binary' ? value.right : value)?.op === 'const';
  const movesCounter = ({ target }: { target: Variable }): boolean => isSameVariable(target, test.left);
  return (
    nodesIn(update, 'assign').some((one) => movesCounter(one) && isByConstant(one.value)) &&
    !nodesIn(body, 'assign').some(movesCounter)
  );
}

/** Whether it is a loop whose text does not show that it ends. */
export const isUnsteady = memoized(
  ({ node }: Site): boolean => node?.op === 'loop' && (node.awaits || !isSteady(node)),
  new WeakMap(),
);
