/** What the text of a loop, a recursion or a call shows. */
import { isOrdering } from '../evaluate/operators.js';
import { isSameVariable, isVariable, nameOf, nodesIn, walk } from '../ir.js';
import type { CallNode, Loop, Node, Variable } from '../ir.js';
import { functionAt } from '../project/site.js';
import type { Site } from '../project/site.js';

function variablesIn(node: Node): Variable[] {
  const found: Variable[] = [];
  walk(node, (inner) => void (isVariable(inner) && found.push(inner)));
  return found;
}

const mentions = (node: Node, variable: Variable): boolean =>
  variablesIn(node).some((other) => isSameVariable(other, variable));

function isStep(value: Node, variable: Variable): boolean {
  if (value.op === 'unary') return value.operator === '++' || value.operator === '--';
  if (value.op === 'concat') return value.parts.some((part) => isSameVariable(part, variable));
  return value.op === 'binary' && value.operator === '-' && isSameVariable(value.left, variable);
}

export const loopAt = ({ node }: Site): Loop | undefined => (node?.op === 'loop' ? node : undefined);

/** The variable in the loop's test that goes up or down by steps; one that is halved ends the loop soon. */
export function counterOf(loop: Loop): Variable | undefined {
  const assignments = nodesIn(loop, 'assign');
  return (loop.test ? variablesIn(loop.test) : []).find((variable) =>
    assignments.some(({ target, value }) => isSameVariable(target, variable) && isStep(value, variable)),
  );
}

/** Whether the body leaves the loop on a comparison, or where a list ends, which is then the real bound. */
export function hasSecondBound({ body, breaks }: Loop, counter: Variable): boolean {
  const leaves = (branch: Node): boolean =>
    nodesIn(branch, 'return').length > 0 || nodesIn(branch, 'jump').some(({ label }) => label === breaks);
  const isBound = (test: Node): boolean =>
    nodesIn(test, 'binary').some(({ operator }) => isOrdering(operator)) ||
    nodesIn(test, 'load').some(({ key }) => typeof key !== 'string' && mentions(key, counter));
  return nodesIn(body, 'if').some(({ test, then, otherwise }) => (leaves(then) || leaves(otherwise)) && isBound(test));
}

/** `while (Date.now() < end)` */
export const watchesTheClock = ({ test }: Loop): boolean =>
  test !== undefined && nodesIn(test, 'call').some(({ name }) => name === 'now' || name === 'Date');

export const callsInEachRound = ({ body }: Loop): number => nodesIn(body, 'call').length;

/** `while (i < n) { while (i < n) i++ }` goes through its input once, and so does a loop that ends with `i = j`. */
export function sharesCursor(inner: Site, outer: Site): boolean {
  const [own, around] = [loopAt(inner), loopAt(outer)];
  const [cursor, counter] = [own && counterOf(own), around?.test && variablesIn(around.test)];
  if (!cursor || !around || !counter || functionAt(inner) !== functionAt(outer)) return false;
  const takesOver = nodesIn(around, 'assign').some(
    ({ target, value }) => counter.some((one) => isSameVariable(one, target)) && mentions(value, cursor),
  );
  return takesOver || counter.some((one) => isSameVariable(one, cursor));
}

/** For the first call in `fib(n - 1) + fib(n - 2)`: which argument counts down. A function that stores its results is memoised. */
export function branchingArgument(site: Site): number | undefined {
  const { body } = functionAt(site);
  const countdownIn = ({ args }: CallNode): number =>
    args.findIndex(
      (arg, index) =>
        arg.op === 'binary' &&
        arg.operator === '-' &&
        arg.left.op === 'local' &&
        arg.left.index === index &&
        arg.right.op === 'const',
    );
  const calls = nodesIn(body, 'call');
  const [first, second] = calls.filter(
    (call) => site.node?.op === 'call' && call.name === site.node.name && countdownIn(call) >= 0,
  );
  if (
    !first ||
    !second ||
    first !== site.node ||
    nodesIn(body, 'store').length > 0 ||
    calls.some(({ name }) => name === 'set')
  )
    return undefined;
  const isApart = nodesIn(body, 'if').some(
    ({ then }) => nodesIn(then, 'call').includes(first) && !nodesIn(then, 'call').includes(second),
  );
  return isApart ? undefined : countdownIn(first);
}

/** Whether the call's result is awaited, or has `then` called on it. */
export function isUsedAsPromise(site: Site): boolean {
  const { body } = functionAt(site);
  return (
    nodesIn(body, 'await').some(({ value }) => value === site.node) ||
    nodesIn(body, 'load').some(({ object, key }) => object === site.node && key === 'then')
  );
}

/** Whether nothing but the `length` of the call's result is used. */
export const isOnlyMeasured = (site: Site): boolean =>
  nodesIn(functionAt(site).body, 'load').some(({ object, key }) => object === site.node && key === 'length');

/** Whether the call's result is put in a field, at once or by way of a variable. */
export function isPutInAField(site: Site): boolean {
  const { body } = functionAt(site);
  const variable = nodesIn(body, 'assign').find(({ value }) => value === site.node)?.target;
  return [...nodesIn(body, 'member'), ...nodesIn(body, 'store')].some(
    ({ value }) => value === site.node || (variable && isSameVariable(value, variable)),
  );
}

/** What the code calls the receiver of a method, and whether that is the parameter of a callback. */
export function receiverAt(site: Site): { name: string; isCallbackParameter: boolean } {
  const receiver = site.node?.op === 'call' && site.node.callee.op === 'load' ? site.node.callee.object : undefined;
  const { name, params } = functionAt(site);
  return {
    name: receiver?.op === 'call' ? `${receiver.name}()` : receiver ? nameOf(receiver) : '',
    isCallbackParameter: !name && params.length > 0 && receiver?.op === 'local' && receiver.index === 0,
  };
}

/** Whether the call's result is the exponent of a power, at once or by way of a variable. */
export function isExponent(site: Site): boolean {
  const { body } = functionAt(site);
  const variable = nodesIn(body, 'assign').find(({ value }) => value === site.node)?.target;
  return nodesIn(body, 'binary').some(
    ({ operator, right }) =>
      operator === '**' && (right === site.node || (variable && isSameVariable(right, variable))),
  );
}

/** Whether what stands there is a spread into an object, as against one into a list. */
export const copiesFields = (site: Site): boolean =>
  nodesIn(functionAt(site).body, 'object').some(({ members }) => members.some((member) => member === site.node));

/** How many nodes one round of a loop has. */
export function sizeOfRound({ node }: Site): number {
  let size = 0;
  if (node?.op === 'loop' || node?.op === 'each') walk(node.body, () => void size++);
  return size;
}

/** `try { new RegExp(text); } catch { … }`: the call is made only to see whether it throws. */
export const isOnlyTried = (site: Site): boolean =>
  nodesIn(functionAt(site).body, 'try').some(({ body, handler }) => {
    const statements = body.op === 'block' ? body.items : [body];
    return handler && statements.some((one) => one === site.node);
  });
