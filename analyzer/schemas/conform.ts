/** Holds a value against a schema while a request runs. */
import { anyItem } from '../evaluate/collections.js';
import { both } from '../evaluate/choices.js';
import { get } from '../evaluate/fields.js';
import { callBuiltIn } from '../evaluate/library.js';
import type { Machine } from '../evaluate/machine.js';
import { flowingFrom, inputIn, memberOf } from '../evaluate/unknowns.js';
import { isNullish, Pattern, Unknown } from '../evaluate/values.js';
import type { Guard, Value } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Bound } from '../models/limit.js';
import { mayBeSlow } from '../regex/plain.js';
import { SchemaReader } from './reader.js';
import type { Shape } from './shape.js';

const readerOf = memoized((m: Machine) => new SchemaReader(m), new WeakMap());

export const shapeOf = (m: Machine, schema: Value): Shape => readerOf(m).read(schema);

/** What holds if the data is within the bounds. Of a request they are about each part as it stands now. */
export function guardWithin(m: Machine, value: Value, bounds: readonly Bound[]): Guard | undefined {
  if (value instanceof Unknown && value.isCarrier) {
    const parts = new Set(bounds.flatMap(({ fields }) => fields.slice(0, 1)));
    const inside = (part: string): Bound[] =>
      bounds.flatMap((bound) => (bound.fields[0] === part ? { ...bound, fields: bound.fields.slice(1) } : []));
    return [...parts].reduce(
      (all: Guard | undefined, part) => both(all, guardWithin(m, get(m, value, part), inside(part))),
      undefined,
    );
  }
  const data = bounds.length > 0 ? inputIn(m, value) : undefined;
  return data && { kind: 'within', parent: undefined, data, bounds };
}

/** What holds of the data itself once it has passed. */
export const guardFor = (m: Machine, data: Value, { bounds }: Shape): Guard | undefined =>
  guardWithin(
    m,
    data,
    bounds.filter(({ isOfOutput }) => !isOfOutput),
  );

/** The data as a schema gives it back. */
export function outputWithin(m: Machine, value: Value, bounds: readonly Bound[]): Value {
  const guard = guardWithin(m, value, bounds);
  return guard?.kind === 'within' ? flowingFrom(m, [{ kind: 'same', from: guard.data, guard }]) : value;
}

/** Runs the schema's own regexes and functions, each at the place where the schema names it. */
export function runTests(m: Machine, data: Value, { tests }: Shape): void {
  const { site: here, heap } = m;
  for (const { fields, site, runs, passed, passedSoFar } of heap.isInRequest ? tests : []) {
    if (runs instanceof Pattern && !mayBeSlow(runs.source, runs.flags, false)) continue;
    const given = fields.reduce(
      (holder: Value, key) =>
        isNullish(holder) ? undefined : key === ELEMENT ? anyItem(m, holder) : get(m, holder, key),
      data,
    );
    if (isNullish(given)) continue;
    const value = outputWithin(
      m,
      given,
      [passed, passedSoFar].flatMap((limit) => (limit ? { fields: [], limit } : [])),
    );
    m.site = site;
    if (runs instanceof Pattern)
      callBuiltIn(m, 'test', undefined, m.callOf([value], Object.assign(m.object('regex'), { pattern: runs }), 'test'));
    else m.maybe(() => m.call(runs, [value, m.unknown()], data));
  }
  m.site = here;
}

/** Goes on only if the data fits. Gives what the schema makes of it. */
export function conform(m: Machine, data: Value, shape: Shape): Value {
  runTests(m, data, shape);
  m.heap.guard = both(m.heap.guard, guardFor(m, data, shape));
  return outputWithin(m, data, shape.bounds);
}

/** As `conform`, for a framework that puts the schema's output in the place of the data. */
export function conformInPlace(m: Machine, data: Value, shape: Shape): undefined {
  runTests(m, data, shape);
  m.heap.guard = both(m.heap.guard, guardWithin(m, data, shape.bounds));
}

/** The same data, of which a check says nothing about the original. */
export function copyOf(m: Machine, data: Value): Value {
  const from = inputIn(m, data);
  return from ? memberOf(flowingFrom(m, [{ kind: 'holds', from, key: 'value', site: undefined }]), 'value') : data;
}
