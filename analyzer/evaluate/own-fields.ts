/** Tells the fields that a class keeps for itself from those that it may get from a base class whose code is not seen. */
import { nodesIn } from '../ir.js';
import type { FunctionIr } from '../ir.js';
import { memoized } from '../memoized.js';
import { Obj } from './values.js';

const assignedBy = ({ body, self }: FunctionIr): string[] =>
  nodesIn(body, 'store').flatMap(({ object, key }) =>
    object.op === 'local' && object.index === self && typeof key === 'string' ? key : [],
  );

const assignedByMethodsOf = memoized(
  ({ slots }: Obj): ReadonlySet<string> =>
    new Set(
      [...(slots?.values() ?? [])].flatMap(({ value }) =>
        value instanceof Obj && value.code ? assignedBy(value.code.ir) : [],
      ),
    ),
  new WeakMap(),
);

/** Whether one of the object's own methods assigns that field of `this`. */
export const keepsField = ({ proto }: Obj, key: string): boolean =>
  proto instanceof Obj && (assignedByMethodsOf(proto).has(key) || keepsField(proto, key));
