/**
 * One cache holds many kinds of entry, and tells them apart by how their keys start. So what a request puts under
 * `user:${id}` has a slot of its own beside `ELEMENT`, and only a key that may start like that finds it.
 */
import { ELEMENT } from '../ir.js';
import { textOf } from './constants.js';
import { include, own } from './fields.js';
import type { Machine } from './machine.js';
import { ofSomeRow } from './unknowns.js';
import { ABSENT, HOLE, isArray } from './values.js';
import type { Obj, Single, Unknown, Value } from './values.js';

/** The slot for the entries whose keys have one start is named by that start and a `HOLE`, as no real field is. */
export const isKeySpace = (slotName: string): boolean => slotName.endsWith(HOLE);

const startOf = (text: string): string => text.split(HOLE, 1)[0] ?? '';

/** Adds a value under a key that is not known in full. */
export function addElement(m: Machine, holder: Obj | Unknown, key: Single, value: Value): void {
  const start = m.heap.isInRequest && !isArray(holder) ? startOf(textOf(key)) : '';
  // `ELEMENT` still says that the holder has fields of unknown names.
  if (start) include(m, holder, ELEMENT, undefined);
  include(m, holder, start ? start + HOLE : ELEMENT, value);
}

/** What `addElement` may have put under a key, which has a `HOLE` for each unknown part. `ABSENT` if there is nothing. */
export function elementsAt(m: Machine, holder: Obj | Unknown, key: string = HOLE): Value {
  const held = own(m, holder, ELEMENT);
  if (held === ABSENT || isArray(holder)) return held;
  const anywhere = key.includes(HOLE) ? held : ofSomeRow(m, held);
  const names = [...(holder.slots?.keys() ?? [])];
  const spaces = names.filter(isKeySpace);
  if (spaces.length === 0) return anywhere;
  m.heap.noteListing(holder, () => new Set(names));
  const reached = spaces.filter(
    (space) => key.startsWith(startOf(space)) || (key.includes(HOLE) && space.startsWith(startOf(key))),
  );
  return m.join(anywhere, ...reached.map((space) => own(m, holder, space)));
}
