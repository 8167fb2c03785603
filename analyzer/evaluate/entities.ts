/** The records of a mapper such as TypeORM or Objection are instances of the program's class for their table. */
import { memoized } from '../memoized.js';
import { STORE_METHODS } from '../models/stores.js';
import { fieldAt } from './constants.js';
import { isClass } from './injector.js';
import type { Machine } from './machine.js';
import { tableOfValue } from './records.js';
import { isFunction } from './values.js';
import type { Obj, Unknown } from './values.js';

/** The classes by table, among the closures that have been counted. */
const indexOf = memoized<Machine, { classes: Map<string | undefined, Obj[]>; counted: number }>(
  () => ({ classes: new Map(), counted: 0 }),
  new WeakMap(),
);

function classesFor(m: Machine, table: string): Obj[] {
  const index = indexOf(m);
  const { classes } = index;
  for (const owner of m.seen.closures.slice(index.counted).filter(isClass))
    classes.set(tableOfValue(owner), [...(classes.get(tableOfValue(owner)) ?? []), owner]);
  index.counted = m.seen.closures.length;
  return classes.get(table) ?? [];
}

/** The program's own method that a member of a record is, if no store has one of that name. */
export function methodOfEntity(m: Machine, { origin: { table, fields }, key, real }: Unknown): Obj | undefined {
  if (!table || fields?.length !== 1 || real !== undefined) return undefined;
  const method = classesFor(m, table)
    .map((owner) => fieldAt(fieldAt(owner, 'prototype'), key))
    .find(isFunction);
  return method && !Object.values(STORE_METHODS).some((names) => names.test(key)) ? method : undefined;
}
