/** The operators and built-ins that folding knows. Each takes constants and gives one. */
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import bytes from 'bytes';
import type { Site } from '../link/graph.js';
import { safeRegExp } from '../regex/language.js';
import { Pattern, textOf, UNKNOWN, UNKNOWN_TEXT } from './constant.js';
import type { Constant } from './constant.js';

const MAX_TEXT = 50_000;

type Method = (receiver: Constant, args: Constant[], site: Site) => Constant;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '**': (a, b) => a ** b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
  '|': (a, b) => a | b,
};

export function foldBinary(operator: string, [left, right]: Constant[]): Constant {
  const apply = ARITHMETIC[operator];
  return apply && typeof left === 'number' && typeof right === 'number' ? apply(left, right) : UNKNOWN;
}

export function foldUnary(operator: string, operand: Constant): Constant {
  if (operator === '+') return toNumber(operand);
  return operator === '-' && typeof operand === 'number' ? -operand : UNKNOWN;
}

export function foldConcat(parts: Constant[]): Constant {
  if (parts.every((part) => typeof part === 'number')) return parts.reduce((sum, part) => sum + part, 0);
  if (!parts.some((part) => typeof part === 'string' || part instanceof Pattern)) return UNKNOWN;
  return bounded(parts.map(textOf).join(''));
}

export function foldField(object: Constant, key: string): Constant {
  if (object instanceof Pattern && (key === 'source' || key === 'flags')) return object[key];
  if (typeof object === 'string' && key !== 'length') return undefined;
  return key === 'length' && typeof object === 'string' && !object.includes(UNKNOWN_TEXT) ? object.length : UNKNOWN;
}

const bounded = (text: string): Constant => (text.length > MAX_TEXT ? UNKNOWN : text);

function toNumber(constant: Constant): Constant {
  const number = typeof constant === 'string' || typeof constant === 'number' ? Number(constant) : NaN;
  return Number.isNaN(number) ? UNKNOWN : number;
}

const onText =
  (apply: (text: string, args: Constant[]) => Constant): Method =>
  (receiver, args) =>
    typeof receiver === 'string' ? apply(receiver, args) : UNKNOWN;

const onNumbers =
  (apply: (...numbers: number[]) => number): Method =>
  (_, args) =>
    args.every((arg) => typeof arg === 'number') ? apply(...args) : UNKNOWN;

/** What `replace` makes of a text; undefined where the pattern is unknown, or might stall the scan. */
export function replaced(text: string, pattern: Constant, replacement: string, all: boolean): string | undefined {
  if (typeof pattern === 'string')
    return all ? text.replaceAll(pattern, replacement) : text.replace(pattern, replacement);
  const regex = pattern instanceof Pattern ? safeRegExp(pattern.source, pattern.flags, text) : undefined;
  return regex && text.replace(regex, replacement);
}

const replacing = (all: boolean): Method =>
  onText((text, [pattern, replacement]) => {
    const inserted = textOf(replacement);
    const result = text.length * inserted.length > MAX_TEXT ** 1.5 ? undefined : replaced(text, pattern, inserted, all);
    return result === undefined ? UNKNOWN : bounded(result);
  });

const joinPaths: Method = (_, args) => join(...args.map(textOf));

/** By the called name, for a call that no scanned function answers. */
export const METHODS = new Map<string, Method>(
  Object.entries<Method>({
    RegExp: (_, [source, flags], site) =>
      new Pattern(
        source instanceof Pattern ? source.source : textOf(source ?? ''),
        typeof flags === 'string' ? flags.replaceAll(UNKNOWN_TEXT, '') : source instanceof Pattern ? source.flags : '',
        site,
      ),
    String: (_, [value]) => textOf(value),
    Number: (_, [value]) => toNumber(value),
    parseInt: (_, [value]) => toNumber(value),
    bytes: (_, [size]) => (typeof size === 'string' ? (bytes.parse(size) ?? UNKNOWN) : UNKNOWN),
    pow: onNumbers(Math.pow),
    min: onNumbers(Math.min),
    max: onNumbers(Math.max),
    toString: (receiver: Constant) => (receiver === UNKNOWN ? UNKNOWN : textOf(receiver)),
    toLowerCase: onText((text) => text.toLowerCase()),
    toUpperCase: onText((text) => text.toUpperCase()),
    trim: onText((text) => text.trim()),
    slice: onText((text, [from, to]) =>
      typeof from === 'number' && to !== UNKNOWN ? text.slice(from, to as number | undefined) : UNKNOWN,
    ),
    split: onText((text, [separator]) => (typeof separator === 'string' ? text.split(separator) : UNKNOWN)),
    repeat: onText((text, [count]) =>
      typeof count === 'number' && count >= 0 && count * text.length < MAX_TEXT ? text.repeat(count) : UNKNOWN,
    ),
    replace: replacing(false),
    replaceAll: replacing(true),
    concat: (receiver, args) => (Array.isArray(receiver) ? receiver.concat(...args) : foldConcat([receiver, ...args])),
    join: (receiver, [separator = ',']) =>
      Array.isArray(receiver) ? bounded(receiver.map(textOf).join(textOf(separator))) : UNKNOWN,
    'path.join': joinPaths,
    'path.resolve': joinPaths,
    'path.dirname': (_, [path]) => (typeof path === 'string' ? dirname(path) : UNKNOWN),
    'url.fileURLToPath': (_, [url]) =>
      typeof url === 'string' && url.startsWith('file:///') ? fileURLToPath(url) : url,
    'url.pathToFileURL': (_, [path]) => path,
  }),
);
