/** Operators on concrete values. */
import { ON_CONSTANTS } from '../evaluate/operators.js';
import { SYMBOL } from '../evaluate/values.js';
import { OUTCOME } from './meter.js';
import type { Spot } from './meter.js';
import { Fn, isNullish, NONE, Thing, UNSEEN } from './things.js';
import type { Key, Value } from './things.js';
import type { World } from './world.js';

export type Binary = (world: World, left: Value, right: Value) => Value;

export function add(world: World, left: Value, right: Value): Value {
  if (typeof left === 'number' && typeof right === 'number') return left + right;
  const [a, b] = [world.primitive(left), world.primitive(right)];
  return a === UNSEEN || b === UNSEEN ? UNSEEN : world.fitting((a as string) + (b as string));
}

export function binaryOf(operator: string, spot: Spot): Binary {
  if (operator === 'in') return has;
  if (operator === 'instanceof') return isInstance;
  const apply = ON_CONSTANTS[operator] as (left: Value, right: Value) => Value;
  const onPrimitives: Binary = (world, left, right) => {
    if (typeof left === 'number' && typeof right === 'number') return apply(left, right);
    const [a, b] = [world.primitive(left), world.primitive(right)];
    return a === UNSEEN || b === UNSEEN ? UNSEEN : apply(a, b);
  };
  if (!/^(?:[<>]=?|[=!]==?)$/.test(operator)) return onPrimitives;

  const isOrdering = /^[<>]/.test(operator);
  return (world, left, right) => {
    const { meter } = world;
    if (left === UNSEEN || right === UNSEEN) return UNSEEN;
    const isByIdentity =
      !isOrdering && (operator.length === 3 || typeof left === typeof right || isNullish(left) || isNullish(right));
    const a = isByIdentity ? left : world.primitive(left);
    const b = isByIdentity ? right : world.primitive(right);
    if (a === UNSEEN || b === UNSEEN) return UNSEEN;
    const holds = apply(a, b);
    meter.cover(spot, holds ? OUTCOME.truthy : OUTCOME.falsy);
    if (isOrdering && !Number.isFinite((a as number) - (b as number))) meter.cover(spot, OUTCOME.degenerate);
    // A magic number may be put right in some of the inputs that get to it, and not in others.
    if (!isOrdering && typeof b === 'number' && b > 0xff && !meter.hasCovered(spot, OUTCOME.both))
      meter.cover(spot, OUTCOME.further << (Number(a) % 7));
    if (meter.gaps && (isOrdering || typeof a === 'number') && !(b instanceof Thing))
      meter.noteGap(spot, Number(a) - Number(b));
    if (meter.hints && a !== b) noteHints(world, spot, a, b);
    return holds;
  };
}

const isSpelled = (value: Value): value is string | number => typeof value === 'string' || typeof value === 'number';

function noteHints({ meter }: World, spot: Spot, left: Value, right: Value): void {
  const written = spot.site?.node?.op === 'binary' ? spot.site.node : undefined;
  const [seen, wanted] = written?.left.op === 'const' ? [right, left] : [left, right];
  const isOfType = [written?.left, written?.right].some((side) => side?.op === 'unary' && side.operator === 'typeof');
  if (isOfType || !isSpelled(wanted)) return;
  if (isSpelled(seen) || seen === undefined) meter.hint(seen, wanted, spot);
  if (isSpelled(seen) && written?.left.op !== 'const' && written?.right.op !== 'const') meter.hint(wanted, seen, spot);
}

export function keyOf(world: World, value: Value): Key | undefined {
  if (typeof value === 'string' || typeof value === 'number') return value;
  const primitive = world.primitive(value, 'toString');
  return primitive === UNSEEN ? undefined : String(primitive);
}

function has(world: World, name: Value, holder: Value): Value {
  if (!(holder instanceof Thing)) throw world.error('TypeError', "Cannot use 'in' on a primitive");
  const key = keyOf(world, name);
  for (let one: Thing | null = holder; one; one = one.proto) {
    if (one === UNSEEN || key === undefined) return UNSEEN;
    if (one.own(key) !== NONE) return true;
  }
  return false;
}

function isInstance(world: World, value: Value, owner: Value): Value {
  if (!(value instanceof Thing)) return false;
  if (value === UNSEEN || (owner === UNSEEN && world.inherits(value, UNSEEN))) return UNSEEN;
  return world.inherits(value, world.get(owner, 'prototype'));
}

export function typeOf(value: Value): Value {
  if (value === UNSEEN) return UNSEEN;
  if (value instanceof Fn) return 'function';
  return typeof value === 'string' && value.startsWith(SYMBOL) ? 'symbol' : typeof value;
}

export const ON_A_NUMBER: Record<string, (operand: number) => number> = {
  '+': (operand) => operand,
  '-': (operand) => -operand,
  '~': (operand) => ~operand,
  '++': (operand) => operand + 1,
  '--': (operand) => operand - 1,
};
