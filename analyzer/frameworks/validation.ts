/** The calls and the middleware that hold a value against a schema. */
import { both, join } from '../evaluate/choices.js';
import { arrayOf, objectOf } from '../evaluate/collections.js';
import { keysOf, present, spread } from '../evaluate/computed.js';
import { callsBehind, fieldAt, libraryValue } from '../evaluate/constants.js';
import { basesAt, optionsAt } from '../evaluate/endpoints.js';
import { define, get, getPath, include, own } from '../evaluate/fields.js';
import { isClass } from '../evaluate/injector.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hook, Hooks, Machine } from '../evaluate/machine.js';
import { ABSENT, HIDDEN, INERT, isArray, membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Guard, LibraryCall, Value } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import { ORMS } from '../models/orms.js';
import type { Conformance, Row } from '../models/row.js';
import { VALIDATION } from '../models/validation.js';
import { addRule } from '../schemas/classes.js';
import {
  conform,
  conformInPlace,
  copyOf,
  guardFor,
  guardWithin,
  outputWithin,
  runTests,
  shapeOf,
} from '../schemas/conform.js';
import { allOf, keeping, withEveryRule } from '../schemas/shape.js';
import type { Shape } from '../schemas/shape.js';
import type { Framework } from './framework.js';

/** The slots in which a request keeps the express-validator chains that have run, and what they ran on. */
const CHAINS = `${HIDDEN}chains`;
const CHECKED = `${HIDDEN}checked`;

const either = (m: Machine, guard: Guard | undefined, passed: Value, failed: Value): Value =>
  join(m.heap, [passed, failed], [guard]);
const withMore = (m: Machine, object: Obj): Obj => Object.assign(object, { proto: m.unknown(INERT) });

function errorList(m: Machine, guard: Guard | undefined): Obj {
  const list = arrayOf(m);
  define(m, list, ELEMENT, m.unknown(INERT));
  define(m, list, 'length', either(m, guard, 0, 1));
  return list;
}

/** Whether a validator stops at the first error is up to its library, and to the options of the calls that made it. */
function asRunBy(call: LibraryCall, shape: Shape): Shape {
  const calls = [call, ...callsBehind(call.callee)];
  const options = calls.flatMap(({ args }) => args).flatMap((arg) => [arg, fieldAt(arg, 'joi')]);
  const has = (key: string, value: boolean): boolean => options.some((one) => fieldAt(one, key) === value);
  const isUsual = calls.some(({ rows }) => rows.some((row) => row.runsEveryRule)) && !has('abortEarly', true);
  return isUsual || has('abortEarly', false) || has('allErrors', true) ? withEveryRule(shape) : shape;
}

const checking =
  ({ data: where, schema, passes, output, isOutputValid }: Conformance): Hook =>
  (m, call) => {
    const [data] = basesAt(call, where);
    const shape = asRunBy(call, shapeOf(m, basesAt(call, schema)[0]));
    if (!passes) return conform(m, data, shape);
    runTests(m, data, shape);
    const copy = output && !isOutputValid ? copyOf(m, data) : undefined;
    const guard = both(guardFor(m, data, shape), guardWithin(m, copy, shape.bounds));
    if (passes.includes('result')) return either(m, guard, true, false);
    if (passes.includes('!length')) return errorList(m, guard);
    const result = withMore(m, m.object());
    for (const field of passes)
      define(
        m,
        result,
        field.replace('!', ''),
        field.startsWith('!') ? either(m, guard, undefined, withMore(m, m.object())) : either(m, guard, true, false),
      );
    if (output) define(m, result, output, copy ?? outputWithin(m, data, shape.bounds));
    return result;
  };

/** A model's rules run on the data, and bound nothing. */
const writing =
  ({ data, schema }: Conformance): Hook =>
  (m, call) => {
    const [record] = basesAt(call, data);
    const shape = shapeOf(m, basesAt(call, schema)[0]);
    // Of a record that was read back, only the fields that have changed are checked again.
    const wasRead = libraryValue(record)?.call?.name.startsWith('find') && record instanceof Unknown;
    runTests(m, record, wasRead ? keeping((field) => keysOf(m, record).includes(field), shape) : shape);
    return DECLINED;
  };

const hooksFor = (rows: Row[], hook: (how: Conformance) => Hook): Hooks =>
  Object.fromEntries(rows.flatMap(({ api, conforms }) => (conforms ? [[api, hook(conforms)]] : [])));

function runChain(m: Machine, chain: Value, request: Value): void {
  if (!m.request) return;
  runTests(m, request, shapeOf(m, chain));
  include(m, m.request, CHAINS, chain);
  define(m, m.request, CHECKED, request);
}

/** The request, and all that the chains which have run say of it. */
function chainsSoFar(m: Machine): [Value, Shape] {
  const [request, chains] = [CHECKED, CHAINS].map((key) => (m.request ? present(own(m, m.request, key)) : ABSENT));
  return chains === ABSENT
    ? [undefined, allOf([])]
    : [request, allOf(membersOf(chains).map((chain) => shapeOf(m, chain)))];
}

/** Only the fields that a chain names, and that passed. */
const matchedData: Hook = (m) => {
  const [request, { bounds }] = chainsSoFar(m);
  const matched = m.object();
  for (const [part = '', name] of new Map(bounds.map(({ fields }) => [fields.slice(0, 2).join(), fields])).values()) {
    const inside = bounds.flatMap((bound) =>
      bound.fields[0] === part && bound.fields[1] === name ? { ...bound, fields: bound.fields.slice(2) } : [],
    );
    if (name) include(m, matched, name, outputWithin(m, getPath(m, request, [part, name]), inside));
  }
  return matched;
};

const EXPRESS_VALIDATOR: Hooks = {
  'express-validator#Chain:': (m, { callee, args: [request, , next] }) => (
    runChain(m, callee, request),
    m.call(next, [], undefined)
  ),
  'express-validator#Chain:run': (m, { receiver, args: [request] }) => (runChain(m, receiver, request), DECLINED),
  'express-validator#Result:isEmpty': (m) => either(m, guardFor(m, ...chainsSoFar(m)), true, false),
  'express-validator#Result:array': (m) => errorList(m, guardFor(m, ...chainsSoFar(m))),
  'express-validator#Result:throw': (m) => void (m.heap.guard = both(m.heap.guard, guardFor(m, ...chainsSoFar(m)))),
  'express-validator:matchedData': matchedData,
};

const CLASSES: Hooks = {
  'class-validator#Rule:': (m, { callee, args: [prototype, field] }) => {
    const rule = libraryValue(callee)?.call;
    m.markImpure();
    return void (rule && prototype instanceof Obj && typeof field === 'string' && addRule(prototype, field, rule));
  },
  'class-transformer:{plainToInstance,plainToClass}': (m, { args: [owner, plain] }) => {
    if (!isClass(owner) || isArray(plain)) return DECLINED;
    const instance = Object.assign(objectOf(m, {}), { proto: get(m, owner, 'prototype') });
    spread(m, instance, plain);
    return instance;
  },
};

const middleware: Hook = (m, { callee, args }) => {
  const [request, next] = [args[0], args.at(-1)];
  const maker = libraryValue(callee)?.call;
  if (!maker) return DECLINED;
  const hold = maker.rows.some((row) => row.keepsInput) ? conform : conformInPlace;
  for (const [part, endpoint] of maker.rows.flatMap(({ validates = {} }) => Object.entries(validates)))
    for (const { value } of optionsAt(maker, endpoint))
      hold(m, getPath(m, request, part.split('.').filter(Boolean)), asRunBy(maker, shapeOf(m, value)));
  return m.call(next, []);
};

export const validation: Framework = () => ({
  hooks: {
    ...hooksFor(VALIDATION, checking),
    ...hooksFor(ORMS, writing),
    ...EXPRESS_VALIDATOR,
    ...CLASSES,
    'validation#Middleware:': middleware,
  },
});
