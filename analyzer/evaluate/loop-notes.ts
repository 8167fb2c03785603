/** Notes the loops that touch input, for those who will try them. It reads no slot in a way that a summary would see. */
import { isVariable, walk } from '../ir.js';
import type { Loop, Variable } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Machine } from './machine.js';
import { HOLE, membersOf, Obj, Unknown } from './values.js';
import type { Moment, Value } from './values.js';

/** How far into a request's own objects input is looked for, as in `this.reader.text`. */
const DEPTH = 2;

const variablesOf = memoized((loop: Loop): Variable[] => {
  const found = new Map<string, Variable>();
  walk(loop, (node) => void (isVariable(node) && node.op !== 'top' && found.set(node.op + node.index, node)));
  return [...found.values()];
}, new WeakMap());

function touchesInput(m: Machine, value: Value, depth: number): boolean {
  return membersOf(value).some((one) => {
    if (one instanceof Unknown) return one.isInput;
    if (!(one instanceof Obj) || m.heap.isFrozen(one)) return false;
    if (one.pattern?.source.includes(HOLE)) return true;
    const slots = depth > 0 ? [...(one.slots?.values() ?? []), ...(one.captures ?? [])] : [];
    return slots.some((slot) => touchesInput(m, slot.value, depth - 1));
  });
}

export function noteLoop(m: Machine, loop: Loop, moment: Moment): void {
  const { frame, heap, seen } = m;
  if (!heap.isInRequest || frame.code.module.isStandIn) return;
  const slotOf = ({ op, index }: Variable): Value =>
    (op === 'local' ? frame.slots : frame.closure?.captures)?.[index]?.value;
  const used = variablesOf(loop).map(slotOf);
  // What Node's own code has made, such as a date, does not say what it was made of.
  const isOpaque = used.some((value) => value instanceof Unknown && value.origin.kind === 'inert');
  const values = isOpaque ? [...used, ...frame.slots.map((slot) => slot?.value)] : used;
  if (values.some((value) => touchesInput(m, value, DEPTH))) seen.loops.push(moment);
}
