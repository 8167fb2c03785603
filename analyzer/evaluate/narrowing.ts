/** Inside a branch, a variable holds only those of its values that let the test come out that way. */
import { nodesIn } from '../ir.js';
import type { CallNode, Node } from '../ir.js';
import { memoized } from '../memoized.js';
import { keeping } from './choices.js';
import type { Machine } from './machine.js';
import { isEquality, typeOf } from './operators.js';
import { isArray, isScalar, truthOf, Unknown } from './values.js';
import type { Single } from './values.js';

/** A test of one variable. `holdsOf` gives undefined for a value that can go either way. */
interface Sieve {
  subject: Node;
  holdsOf(value: Single): boolean | undefined;
}

/** After `if (!router) router = Router()` there is a router, and `if (typeof rule === 'function')` has no table to call. */
export function narrow(m: Machine, test: Node, holds: boolean): void {
  if (test.op === 'unary' && test.operator === '!') return narrow(m, test.operand, !holds);
  if (test.op === 'logical' && test.operator === (holds ? '&&' : '||')) {
    if (!mayAssign(test.right)) narrow(m, test.left, holds);
    return narrow(m, test.right, holds);
  }
  const { subject, holdsOf } = sieveOf(test);
  if (subject.op !== 'local') return;
  const slot = m.frame.slotOf(subject);
  const kept = keeping(slot.value, (one) => holdsOf(one) !== !holds);
  if (kept !== slot.value) m.heap.write(slot, kept);
}

/** By itself, or through a closure that it calls. */
const mayAssign = memoized(
  (node: Node): boolean =>
    nodesIn(node, 'assign').length > 0 || nodesIn(node, 'call').some(({ form }) => form === 'plain'),
  new WeakMap(),
);

const isArrayTest = ({ callee }: CallNode): boolean =>
  callee.op === 'load' && callee.key === 'isArray' && callee.object.op === 'global' && callee.object.name === 'Array';

function sieveOf(test: Node): Sieve {
  if (test.op === 'call' && isArrayTest(test) && test.args[0] && test.args[0].op !== 'spread')
    return {
      subject: test.args[0],
      holdsOf: (one) => (one instanceof Unknown && !isScalar(one) ? undefined : isArray(one)),
    };
  if (test.op === 'binary' && isEquality(test.operator)) {
    const [asked, expected] = test.left.op === 'const' ? [test.right, test.left] : [test.left, test.right];
    if (asked.op === 'unary' && asked.operator === 'typeof' && expected.op === 'const')
      return {
        subject: asked.operand,
        holdsOf(one) {
          const type = typeOf(one);
          return type === undefined ? undefined : (type === expected.value) === test.operator.startsWith('=');
        },
      };
  }
  return { subject: test, holdsOf: truthOf };
}
