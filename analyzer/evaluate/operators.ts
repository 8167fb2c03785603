/** Operators, on whatever is known of their operands. */
import { ELEMENT } from '../ir.js';
import type { Primitive } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';
import { keeping, mapChoice, usable } from './choices.js';
import { knownItems } from './collections.js';
import { has, present } from './computed.js';
import { bestKnown, numberOf, textOf, textsOf } from './constants.js';
import { find, own } from './fields.js';
import { accessTest } from './identity.js';
import type { Machine } from './machine.js';
import { pathTest } from './request.js';
import { noteCheck } from './sizes.js';
import { asStoredText, flowingFrom, inputIn, isStoredField, memberOf } from './unknowns.js';
import { ABSENT, Choice, HOLE, isInput, isLater, isNullish, isPrimitive, isScalar, membersOf, Obj } from './values.js';
import { SOME_BOOLEAN, SOME_NUMBER, SOME_TEXT, SYMBOL, truthOf, Unknown } from './values.js';
import type { Comparison, Inflow, Single, Value } from './values.js';

/** Choices in several places multiply into values that no run ever makes; past this many, the result is unknown. */
const COMBINATIONS = 16;
/** A longer text is unknown. */
export const LONGEST_TEXT = 100_000;

/* eslint-disable eqeqeq -- these are the operators themselves */
export const ON_CONSTANTS: Record<string, (a: number, b: number) => Primitive> = {
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '**': (a, b) => a ** b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
  '>>>': (a, b) => a >>> b,
  '|': (a, b) => a | b,
  '&': (a, b) => a & b,
  '^': (a, b) => a ^ b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '==': (a, b) => a == b,
  '!=': (a, b) => a != b,
  '===': (a, b) => a === b,
  '!==': (a, b) => a !== b,
};
/* eslint-enable eqeqeq */

/** Operators whose result is as large as their operands make it. `%` and `&` are bounded by the right one. */
const GROWING: Record<string, 'left' | 'both'> = {
  '-': 'left',
  '/': 'left',
  '*': 'both',
  '**': 'both',
  '<<': 'both',
  '>>': 'both',
  '>>>': 'both',
  '|': 'both',
};

export const isOrdering = (operator: string): boolean => operator[0] !== operator[1] && /^[<>]=?$/.test(operator);
export const isEquality = (operator: string): boolean => operator[0] === '=' || operator[0] === '!';

export function binary(m: Machine, operator: string, left: Value, right: Value, site: Site): Value {
  const onConstants = ON_CONSTANTS[operator];
  if (onConstants && isPrimitive(left) && isPrimitive(right)) return onConstants(left as number, right as number);
  const isTest = !onConstants || isEquality(operator) || isOrdering(operator);
  const size = membersOf(left).length * membersOf(right).length;
  // A bound on a value that may be missing is a bound on it where it is there.
  const given = isOrdering(operator) && left instanceof Choice && isInput(left) ? usable(left) : left;
  if (left instanceof Choice && !(given instanceof Choice)) return binary(m, operator, given, right, site);
  // Beside input, a setting and its default stay together: the default is the bound.
  if (isOrdering(operator) && left instanceof Unknown && left.isInput && numberOf(right) !== undefined)
    return undecided(m, { operator, left, right, site });
  if (size <= COMBINATIONS || (isTest && !(left instanceof Choice && right instanceof Choice))) {
    if (left instanceof Choice && (isInput(left) || !isInput(right)))
      return mapChoice(m.heap, isTest ? left : usable(left), (one) => binary(m, operator, one, right, site));
    if (right instanceof Choice && (isInput(right) || !isInput(left)))
      return mapChoice(m.heap, isTest ? right : usable(right), (one) => binary(m, operator, left, one, site));
  }
  if (!isTest) return arithmetic(m, GROWING[operator] === 'both' ? [left, right] : GROWING[operator] ? [left] : []);
  const decided =
    operator === 'in'
      ? has(m, right, left, false)
      : operator === 'instanceof'
        ? isInstance(m, left, right)
        : isOrdering(operator)
          ? undefined
          : equality(m, operator, left, right);
  const measured = (side: Value): Value => (isOrdering(operator) ? lengthOfStoredText(m, side) : side);
  return decided ?? undecided(m, { operator, left: measured(left), right: measured(right), site });
}

/** A limit on the length of a stored field is a check of its text. */
const lengthOfStoredText = (m: Machine, value: Value): Value =>
  value instanceof Unknown && value.key === 'length' && isStoredField(value.parent)
    ? memberOf(asStoredText(m, value.parent) as Unknown, 'length')
    : value;

function arithmetic(m: Machine, operands: Value[]): Value {
  const inflows = operands.flatMap((operand): Inflow[] => {
    const from = inputIn(m, operand, 'itself');
    return from ? [{ kind: 'number', from }] : [];
  });
  return inflows.length > 0 ? flowingFrom(m, inflows, 'number') : SOME_NUMBER;
}

function undecided(m: Machine, comparison: Comparison): Value {
  const check = accessTest(comparison);
  if (check) return check;
  const operands = [comparison.left, comparison.right];
  const isAboutInput = operands.some(isInput);
  if (!isAboutInput && !operands.some(isLater)) return SOME_BOOLEAN;
  const test = m.unknown(isAboutInput ? undefined : { kind: 'later' });
  Object.assign(test, {
    isInput: isAboutInput,
    type: comparison.operator === 'typeof' ? 'string' : 'boolean',
    comparison,
  });
  if (isAboutInput && isOrdering(comparison.operator)) for (const operand of operands) noteTotal(operand, comparison);
  if (isAboutInput) for (const operand of operands) noteCheck(operand, comparison);
  return test;
}

/**
 * `size += chunk.length; if (size > MAX) req.destroy()` guards no one use of the body, it stops the stream. So a chunk
 * remembers each comparison that its size goes into.
 */
function noteTotal(value: Value, comparison: Comparison): void {
  for (const one of membersOf(value))
    if (one instanceof Unknown) for (const chunk of chunksMeasuredBy(one)) (chunk.totals ??= []).push(comparison);
}

/** Of a sum of sizes, the chunks that they are the sizes of. */
const chunksMeasuredBy = memoized(
  ({ inflows, isCyclic }: Unknown): Unknown[] => [
    ...new Set(
      (isCyclic ? [] : inflows).flatMap((inflow) => {
        const isSize =
          inflow.kind === 'field'
            ? /^(?:length|byteLength)$/.test(inflow.key)
            : inflow.kind === 'effect' && inflow.effect === 'size';
        if (isSize && inflow.from) return chunksIn(inflow.from);
        return inflow.kind === 'text' || inflow.kind === 'same' ? chunksMeasuredBy(inflow.from) : [];
      }),
    ),
  ],
  new WeakMap(),
);

const chunksIn = memoized(
  (value: Unknown): Unknown[] => [
    ...new Set(
      (value.isCyclic ? [] : value.inflows).flatMap((inflow) => {
        if (inflow.kind === 'field') return inflow.key === ELEMENT && inflow.from.api ? [value] : [];
        return (inflow.kind === 'text' ? inflow.appends : inflow.kind === 'same' || inflow.kind === 'effect') &&
          inflow.from
          ? chunksIn(inflow.from)
          : [];
      }),
    ),
  ],
  new WeakMap(),
);

function equality(m: Machine, operator: string, left: Value, right: Value): boolean | undefined {
  const isSame = areSame(left, right) ?? areSame(right, left) ?? pathTest(m, left, right, true);
  return isSame === undefined ? undefined : isSame === (operator[0] === '=');
}

function areSame(a: Value, b: Value): boolean | undefined {
  if (a instanceof Obj && (b instanceof Obj || isPrimitive(b))) return a === b;
  if (!(a instanceof Unknown)) return undefined;
  if (a === b && !isScalar(a)) return true;
  if (b instanceof Obj) return a.type !== undefined || a.origin.kind === 'inert' ? false : undefined;
  // The language's own, as in `value.constructor === Object`.
  if (b instanceof Unknown)
    return a.api?.module === 'global' && b.api?.module === 'global' && a.type === 'function' ? false : undefined;
  if (!isPrimitive(b) || a.type === undefined) return undefined;
  if (isNullish(b) || !isScalar(a)) return false;
  const [start = ''] = a.text?.split(HOLE) ?? [];
  return typeof b === 'string' && a.text !== undefined && (b === '' || !b.startsWith(start)) ? false : undefined;
}

const KINDS: Record<string, Obj['kind']> = {
  Array: 'array',
  Map: 'map',
  Set: 'set',
  RegExp: 'regex',
  Function: 'function',
};

function isInstance(m: Machine, value: Value, owner: Value): boolean | undefined {
  if (isPrimitive(value) || (value instanceof Unknown && isScalar(value))) return false;
  if (!(value instanceof Obj) || owner instanceof Choice) return undefined;
  const prototype = owner instanceof Obj ? own(m, owner, 'prototype') : undefined;
  let inherited = value.proto;
  for (; inherited instanceof Obj; inherited = inherited.proto) if (inherited === prototype) return true;
  if (owner instanceof Obj) return owner.code ? false : undefined;
  const name = owner instanceof Unknown && owner.api?.module === 'global' ? owner.key : '';
  if (name === 'Object' || KINDS[name]) return name === 'Object' || KINDS[name] === value.kind;
  // A promise is taken to be its value, so any value may have been one.
  return isNullish(inherited) && name !== 'Promise' && value.kind !== 'proxy' ? false : undefined;
}

export function unary(m: Machine, operator: string, operand: Value): Value {
  if (operand instanceof Choice) {
    const isCounting = (operator === '++' || operator === '--') && operand.members.length > COMBINATIONS;
    return isCounting ? arithmetic(m, [operand]) : mapChoice(m.heap, operand, (one) => unary(m, operator, one));
  }
  const test = (): Value => undecided(m, { operator, left: operand, right: undefined, site: undefined });
  if (operator === 'typeof') return typeOf(operand) ?? (isInput(operand) || isLater(operand) ? test() : SOME_TEXT);
  if (operator === '!') {
    const truth = truthOf(operand);
    return truth === undefined ? test() : !truth;
  }
  if (!isPrimitive(operand)) {
    const result = arithmetic(m, [operand]);
    // `~text.indexOf(part)` is a test, too.
    if (operator === '~' && result instanceof Unknown && result.isInput)
      result.comparison = { operator, left: operand, right: undefined, site: undefined };
    return result;
  }
  const number = Number(operand);
  return operator === '-'
    ? -number
    : operator === '~'
      ? ~number
      : operator === '+'
        ? number
        : number + (operator === '++' ? 1 : -1);
}

export function typeOf(value: Single): string | undefined {
  if (value instanceof Obj)
    return value.kind === 'proxy' ? undefined : value.kind === 'function' ? 'function' : 'object';
  if (value instanceof Unknown)
    return isScalar(value) || value.api?.module === 'global' || value.isCarrier ? value.type : undefined;
  return typeof value === 'string' && value.startsWith(SYMBOL)
    ? 'symbol'
    : value === ABSENT
      ? 'undefined'
      : typeof value;
}

/** An object as a text, by its own `toString` if it has one. */
export function asText(m: Machine, value: Value): Value {
  if (!membersOf(value).some((one) => one instanceof Obj)) return value;
  return mapChoice(m.heap, value, (one) => {
    if (!(one instanceof Obj)) return one;
    const toString = present(find(m, one, 'toString', one));
    if (toString !== ABSENT)
      return keeping(
        m.attempt(() => m.call(toString, [], one)),
        (text) => !(text instanceof Obj),
      );
    if (one.pattern) return m.text(one.pattern.toString());
    const items = knownItems(m, one);
    return items?.every(isPrimitive) ? items.join() : one.kind === 'array' ? m.callMethod(one, 'join', []) : SOME_TEXT;
  });
}

/** `+`, on any number of operands. */
export function concat(m: Machine, operands: readonly Value[], appends = false): Value {
  if (operands.every(isPrimitive)) return sumOf(m, operands);
  const parts = operands.map((operand) => asStoredText(m, usable(asText(m, operand))));
  if (parts.some(isInput)) return concatInput(m, parts, appends);
  // One table of texts may be long, but several choices multiply, and so does a text that is added to in branches.
  const isTooMany = (): boolean => {
    const sizes = parts.map((part) => membersOf(part).length).filter((size) => size > 1);
    return (sizes.length > 1 || appends) && sizes.reduce((product, size) => product * size, 1) > COMBINATIONS;
  };
  while (isTooMany()) {
    const largest = Math.max(...parts.map((part) => membersOf(part).length));
    parts[parts.findIndex((part) => membersOf(part).length === largest)] = m.unknown();
  }
  let picks: Single[][] = [[]];
  for (const part of parts) {
    if (part instanceof Choice) picks = picks.flatMap((pick) => part.members.map((member) => [...pick, member]));
    else for (const pick of picks) pick.push(part);
  }
  const sums = picks.map((pick) => sumOf(m, pick));
  return sums.length > COMBINATIONS && sums.every((sum) => typeof sum !== 'string') ? SOME_NUMBER : m.join(...sums);
}

const isText = (one: Single): boolean => typeof one === 'string' || (one instanceof Unknown && one.type === 'string');
const isNumber = (one: Single): boolean => typeof one === 'number' || (one instanceof Unknown && one.type === 'number');

function sumOf(m: Machine, parts: readonly Single[]): Value {
  // Start-up does not mean to spell `undefined`: what would have been there has not been understood.
  if (!m.heap.isInRequest && parts.includes(undefined) && parts.some(isText))
    return m.text(parts.map((part) => (part === undefined ? HOLE : textOf(part))).join(''));
  if (parts.every(isPrimitive)) {
    const sum = (parts as string[]).reduce((total, part) => (`${total}`.length > LONGEST_TEXT ? total : total + part));
    return typeof sum === 'string' && sum.length > LONGEST_TEXT ? SOME_TEXT : sum;
  }
  if (parts.some(isText)) return m.text(parts.map(textOf).join(''));
  return parts.every(isNumber) ? SOME_NUMBER : m.unknown();
}

function concatInput(m: Machine, parts: readonly Value[], appends: boolean): Value {
  const inflows: Inflow[] = [];
  let prefix = '';
  for (const part of parts) {
    const from = inputIn(m, part, 'itself');
    if (from) inflows.push({ kind: 'text', from, prefix: prefix.slice(0, 2), appends });
    const [text = HOLE, another] = isPrimitive(part) ? [String(part)] : bestKnown(textsOf(part));
    prefix += another === undefined && !(from && part instanceof Choice) ? text : HOLE;
  }
  const isString = parts.some((part) => membersOf(part).every(isText));
  const made = flowingFrom(
    m,
    inflows,
    isString ? 'string' : parts.every((part) => membersOf(part).every(isNumber)) ? 'number' : undefined,
  );
  const known = isString ? m.text(prefix) : undefined;
  if (known instanceof Unknown) made.text = known.text;
  return made;
}
