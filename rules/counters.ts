/** How a loop's counter moves, for the rules about loops. */
import { isOrdering } from '../analyzer/flow/comparisons.js';
import { at } from '../analyzer/ir.js';
import type { FunctionIr, InstructionOf, ValueId } from '../analyzer/ir.js';
import { instructionAt } from '../analyzer/link/graph.js';
import type { Site } from '../analyzer/link/graph.js';

/** The values that `id` is reached from by adding and subtracting, and by merging branches. */
export function summands({ code }: FunctionIr, id: ValueId): Set<ValueId> {
  const found = new Set([id]);
  for (const value of found) {
    const made = at(code, value);
    if (made.op === 'phi') for (const input of made.inputs) found.add(input.value);
    else if (made.op === 'concat') for (const part of made.parts) found.add(part);
    else if (made.op === 'unary' && (made.operator === '++' || made.operator === '--')) found.add(made.operand);
    else if (made.op === 'binary' && made.operator === '-') found.add(made.left);
  }
  return found;
}

/** The variable in the loop's test that goes up or down by steps; one that is halved ends the loop soon. */
export function counterOf(loop: Site): ValueId | undefined {
  const { fn } = loop.frame;
  const { test = 0 } = instructionAt(loop) as InstructionOf<'loop'>;
  const made = at(fn.code, test);
  const sides = made.op === 'binary' ? [made.left, made.right] : [test];
  const squared = sides.map((side) => at(fn.code, side)).flatMap((side) => (side.op === 'binary' ? side.left : []));
  return [...sides, ...squared]
    .flatMap((side) => [...summands(fn, side)])
    .find((id) => {
      const phi = at(fn.code, id);
      const again = phi.op === 'phi' && phi.loop === loop.id ? phi.inputs[1]?.value : undefined;
      return again !== undefined && again !== id && again > id && summands(fn, again).has(id);
    });
}

/** Whether the body leaves the loop on a comparison of its counter, which is then the real bound. */
export function hasSecondBound(loop: Site, counter: ValueId): boolean {
  const { fn } = loop.frame;
  return (instructionAt(loop) as InstructionOf<'loop'>).exits.some((exit) => {
    const guard = at(fn.guards, exit);
    if (!('test' in guard) || guard.kind === 'returned' || guard.test < loop.id) return false;
    const test = at(fn.code, guard.test);
    if (test.op === 'binary' && isOrdering(test.operator)) return true;
    // `if (!items[i]) break`
    const tested = at(fn.code, test.op === 'unary' ? test.operand : test.op === 'binary' ? test.left : guard.test);
    return tested.op === 'load' && tested.index !== undefined && summands(fn, tested.index).has(counter);
  });
}

/** `while (Date.now() < end)` */
export function watchesTheClock(loop: Site): boolean {
  const { test = 0 } = instructionAt(loop) as InstructionOf<'loop'>;
  return loop.frame.fn.code.slice(loop.id, test).some((made) => made.op === 'call' && /^(?:now|Date)$/.test(made.name));
}
