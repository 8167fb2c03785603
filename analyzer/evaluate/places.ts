/** Finds the slot that an expression has just read, without evaluating it again. */
import { ELEMENT, isSameVariable, isVariable, nodesIn } from '../ir.js';
import type { CallNode, FunctionIr, Load, Node, Variable } from '../ir.js';
import { memoized } from '../memoized.js';
import { slotOfEntry } from './builtins/maps.js';
import { fieldsAt } from './constants.js';
import { baseOf, slotAt } from './fields.js';
import type { Machine } from './machine.js';
import { SPREAD } from './unknowns.js';
import { ABSENT, Choice, isPrimitive, Obj } from './values.js';
import type { Kind, Slot, Value } from './values.js';

const BUILT_IN_PROTOTYPES: Partial<Record<Kind, object>> = { object: Object.prototype, function: Function.prototype };

/** `table.get(key)` or `table.has(key)` */
export const isLookUp = (node: Node): node is CallNode & { callee: Load } =>
  node.op === 'call' && node.callee.op === 'load' && (node.name === 'get' || node.name === 'has');

export function slotReadBy(m: Machine, node: Node): Slot | undefined {
  if (isVariable(node)) return m.frame.slotOf(node);
  const [object, key] =
    node.op === 'load' ? [node.object, node.key] : isLookUp(node) ? [node.callee.object, node.args[0]] : [];
  const holder = object && slotReadBy(m, object)?.value;
  if (!(holder instanceof Obj) || key === undefined) return undefined;
  const name = typeof key === 'string' ? key : key.op === 'const' ? key.value : slotReadBy(m, key)?.value;
  if (name === undefined || name instanceof Choice) return undefined;
  if (node.op === 'call') return slotOfEntry(m, holder, name);
  return isPrimitive(name) ? slotOfField(m, holder, String(name)) : undefined;
}

/** None if the field's value may come from elsewhere: a getter, a prototype, a computed key or a spread. */
export function slotOfField(m: Machine, holder: Value, key: string): Slot | undefined {
  if (!(holder instanceof Obj) || baseOf(m, holder) !== undefined) return undefined;
  const builtIn = BUILT_IN_PROTOTYPES[holder.kind];
  if (!builtIn || key in builtIn) return undefined;
  const isOpen = [ELEMENT, SPREAD].some((name) => (holder.slots?.get(name)?.value ?? ABSENT) !== ABSENT);
  if (isOpen || fieldsAt(holder.proto, key).length > 0) return undefined;
  const slot = slotAt(holder, key);
  return slot.value instanceof Obj && slot.value.kind === 'accessor' ? undefined : slot;
}

const declarationsIn = memoized(
  ({ body }: FunctionIr) => nodesIn(body, 'assign').filter(({ declares }) => declares),
  new WeakMap(),
);

/** What a variable of the running function was first given. */
export const initialiserOf = ({ frame }: Machine, variable: Variable): Node | undefined =>
  declarationsIn(frame.code.ir).find(({ target }) => isSameVariable(target, variable))?.value;
