/** What two calls must have in common to share a template: the parts of the program and the names that they are handed. */
import { idOf } from '../project/site.js';
import { isLimit, isName, isPlain } from './kinds.js';
import type { Machine } from './machine.js';
import { Choice, Obj, Unknown } from './values.js';
import type { Single, Value } from './values.js';

/** Unless it `isRough`, an outline also has the limits and the tables of start-up's. */
export function outlineOf(m: Machine, operands: readonly Value[], isRough = false): string {
  const { heap } = m;
  const ofPart = (value: Single): string => {
    if (value instanceof Unknown) return value.api && value.call && !value.isInput ? idOf(value.call.site) : '';
    if (!(value instanceof Obj) || isPlain(value)) return '';
    if (heap.isFrozen(value)) return `#${value.born}`;
    const { code, captures = [], proto } = value;
    if (!code) return proto instanceof Obj && !heap.isFromARequest(proto) ? `<${proto.born}` : '';
    return `${code.id}@${code.module.record.born}${captures.map((slot) => (heap.isFrozen(slot) ? slot.born : ''))}`;
  };
  const ofOperand = (value: Value): string => {
    if (value instanceof Choice) return [...new Set(value.members.map(ofPart))].sort().join('');
    if (isName(m, value) || (!isRough && isLimit(value))) return String(value);
    return !isRough && value instanceof Obj && heap.isFrozen(value) ? `#${value.born}` : ofPart(value);
  };
  return operands.map(ofOperand).join();
}
