import { isProxy } from 'node:util/types';
import { replace } from '../patch.js';
import { interruptibly } from './clock.js';
import { rateOf, refuseIfDear } from './pricing.js';

const { parse } = JSON;
const { getPrototypeOf, getOwnPropertyDescriptor, keys } = Object;
const { toJSON: dateToJson } = Date.prototype;

/** The worst text of this length parses in about 10 ms. */
const SHORT_TEXT = 100_000;
/** Looking at this many values costs as much as an interruptible run. */
const FEW_VALUES = 1000;
const CHARACTERS_A_VALUE = 256;
/** What is dear in a large result is the garbage collector's copying, which a small sample does not show. */
const COLLECTOR_FACTOR = 3;
const [QUOTE, BACKSLASH, BRACE, BRACKET, COMMA, COLON] = Buffer.from('"\\{[,:');

export function guardJson(): void {
  refuseIfDear(JSON, 'JSON', 'parse', parseCost);
  replace(JSON, 'stringify', (stringify) => {
    return function (this: unknown, value: unknown, replacer?: unknown, indent?: unknown) {
      // A replacer function has checks of its own.
      if (typeof replacer === 'function' || (!Array.isArray(replacer) && valuesLeft(value, FEW_VALUES) >= 0)) {
        return stringify.call(this, value, replacer, indent);
      }
      return interruptibly('JSON.stringify', () => stringify.call(this, value, replacer, indent));
    };
  });
}

/** Counts a value's parts against an allowance, running none of the application's code. Negative if it runs out. */
function valuesLeft(value: unknown, allowance: number): number {
  if (typeof value === 'string') return allowance - 1 - Math.floor(value.length / CHARACTERS_A_VALUE);
  if (typeof value !== 'object' || value === null) return allowance - 1;
  if (allowance <= 0 || isProxy(value)) return -1;
  const prototype: unknown = getPrototypeOf(value);
  if (prototype === Date.prototype && Date.prototype.toJSON === dateToJson) return allowance - 1;
  if ('toJSON' in value || ArrayBuffer.isView(value)) return -1;
  const isArray = Array.isArray(value);
  if (isArray && value.length > allowance) return -1;
  let left = allowance - 1;
  for (const key of isArray ? value.keys() : keys(value)) {
    const property = getOwnPropertyDescriptor(value, key);
    left = property?.get ? -1 : valuesLeft(property?.value, left);
    if (left < 0) break;
  }
  return left;
}

/** By what the text holds, not by its length: 10 MB of one string is quick, and 10 MB of `{},` is not. */
function parseCost(input: unknown): number {
  const text = Buffer.isBuffer(input) && input.length > SHORT_TEXT ? input.toString('latin1') : input;
  if (typeof text !== 'string' || text.length <= SHORT_TEXT) return 0;
  const perContainer = rateOf('container', 20_000, () => parse(`[${'{},'.repeat(20_000)}0]`)) * COLLECTOR_FACTOR;
  const perValue = rateOf('value', 20_000, () => parse(`[${'1.5,'.repeat(20_000)}0]`));
  const perCharacter = rateOf('character', 1e6, () => parse(`"${'x'.repeat(1e6)}"`));
  const { containers, values } = census(text);
  return containers * perContainer + values * perValue + text.length * perCharacter;
}

function census(text: string): { containers: number; values: number } {
  let [containers, values, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit === QUOTE) inString = !inString;
    else if (inString) index += unit === BACKSLASH ? 1 : 0;
    else if (unit === BRACE || unit === BRACKET) containers++;
    else if (unit === COMMA || unit === COLON) values++;
  }
  return { containers, values };
}
