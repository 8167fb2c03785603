/** JSON and deep copies. */
import type { Primitive } from '../../ir.js';
import { mapChoice } from '../choices.js';
import { arrayOf, objectOf } from '../collections.js';
import { keysOf, present } from '../computed.js';
import { define, find, own } from '../fields.js';
import { DECLINED } from '../machine.js';
import type { Hooks, Machine } from '../machine.js';
import { ABSENT, HIDDEN, Obj, SOME_TEXT, Unknown } from '../values.js';
import type { Value } from '../values.js';

/** The slot in which a JSON text keeps what it was made from. */
const SERIALISED = `${HIDDEN}serialised`;

/** Calls the `toJSON` of each object that a request has made, and gives the value with its own replaced. */
export function callToJson(m: Machine, value: Value, seen = new Set<Obj>()): Value {
  return mapChoice(m.heap, value, (one) => {
    if (
      !(one instanceof Obj) ||
      !m.heap.isInRequest ||
      m.heap.isFrozen(one) ||
      one.kind === 'function' ||
      seen.has(one)
    )
      return one;
    seen.add(one);
    const toJson = one.proto === undefined && !one.slots?.has('toJSON') ? ABSENT : present(find(m, one, 'toJSON', one));
    if (toJson !== ABSENT) return m.attempt(() => m.call(toJson, [], one));
    for (const key of [...keysOf(m, one), '[]']) callToJson(m, own(m, one, key), seen);
    return one;
  });
}

function fromJson(m: Machine, data: unknown): Value {
  m.steps++;
  if (typeof data !== 'object' || data === null) return data as Primitive;
  if (Array.isArray(data))
    return arrayOf(
      m,
      data.map((item) => fromJson(m, item)),
    );
  return objectOf(m, Object.fromEntries(Object.entries(data).map(([key, item]) => [key, fromJson(m, item)])));
}

export const JSON_HOOKS: Hooks = {
  'global:JSON.parse': (m, { args: [text] }) => {
    if (text instanceof Unknown && text.slots?.has(SERIALISED)) return own(m, text, SERIALISED);
    try {
      return typeof text === 'string' ? fromJson(m, JSON.parse(text)) : DECLINED;
    } catch {
      return DECLINED;
    }
  },
  // At start-up this is mostly the first half of a deep copy.
  'global:JSON.stringify': (m, { args: [value] }) => {
    if (m.heap.isInRequest || !(value instanceof Obj)) return DECLINED;
    const text = m.unknown(SOME_TEXT.origin);
    define(m, text, SERIALISED, value);
    return text;
  },
};
