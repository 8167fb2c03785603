/** The built-ins of strings, numbers and paths, worked out where their operands are known. */
import * as path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import bytes from 'bytes';
import type { Primitive } from '../../ir.js';
import { safeRegExp } from '../../regex/language.js';
import { mapChoice, usable } from '../choices.js';
import { arrayOf, objectOf } from '../collections.js';
import { bestKnown, textOf } from '../constants.js';
import { define, get, own } from '../fields.js';
import { derived } from '../flows.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { asText, concat, LONGEST_TEXT, unary } from '../operators.js';
import { isCallable } from '../unknown-calls.js';
import { inputIn } from '../unknowns.js';
import {
  ABSENT,
  Choice,
  HOLE,
  isInput,
  isNullish,
  isPrimitive,
  membersOf,
  Obj,
  Pattern,
  SOME_NUMBER,
  SOME_TEXT,
  Unknown,
} from '../values.js';
import type { LibraryCall, Single, Value } from '../values.js';
import { SHARED } from './arrays.js';

type Fold = (m: Machine, operands: Single[], call: LibraryCall) => Value;

/** Works it out for each member of the one choice among the operands. Gives undefined for what it cannot. */
function forEachCombination(m: Machine, operands: readonly Value[], fold: (operands: Single[]) => Value): Value {
  const index = operands.findIndex((operand) => operand instanceof Choice);
  if (index < 0) return fold(operands as Single[]);
  const others = operands.map((operand, at) =>
    at !== index && operand instanceof Choice ? defaultOf(m, operand) : operand,
  );
  return mapChoice(m.heap, usable(operands[index]), (one) => fold(others.with(index, one) as Single[]));
}

function defaultOf(m: Machine, choice: Choice): Single {
  const [only, another] = choice.members.filter((one) => !isNullish(one) && !(one instanceof Unknown));
  return only !== undefined && another === undefined ? only : m.unknown();
}

const folding =
  (fold: Fold): Hook =>
  (m, call) => {
    const operands = call.api.module === '*' ? [call.receiver, ...call.args] : call.args;
    return operands.some(isInput) ? DECLINED : forEachCombination(m, operands, (singles) => fold(m, singles, call));
  };

const isText = (value: Value): value is string | Unknown =>
  typeof value === 'string' || (value instanceof Unknown && value.text !== undefined && !value.isInput);

const onText =
  (fold: Fold): Hook =>
  (m, call) =>
    isText(call.receiver) ? folding(fold)(m, call) : (SHARED[call.api.name]?.(m, call) ?? DECLINED);

function fromHost(m: Machine, value: Primitive | readonly (string | undefined)[]): Value {
  if (typeof value === 'string') return m.text(value);
  return typeof value === 'object' && value
    ? arrayOf(
        m,
        value.map((item) => fromHost(m, item)),
      )
    : value;
}

/** The host's own method of that name, on constants. Its worst case is linear in the text. */
const plainMethod: Fold = (m, [receiver, ...args], { api: { name } }) => {
  const text = textOf(receiver);
  const keepsHoles = /^(?:to|trim|concat)/.test(name);
  const isHuge =
    /^(?:repeat|pad)/.test(name) &&
    !(Number(args[0]) >= 0 && Number(args[0]) * (name === 'repeat' ? text.length : 1) <= LONGEST_TEXT);
  if (isHuge || !args.every(isPrimitive) || (text.includes(HOLE) && !keepsHoles)) return m.unknown();
  return fromHost(m, (String.prototype[name as 'slice'] as (...args: Primitive[]) => Primitive).apply(text, args));
};

/** What to hand the host for a pattern; undefined where that is not known, or might stall the scan. */
function hostPattern(pattern: Single, text: string): string | RegExp | undefined {
  if (typeof pattern === 'string') return pattern;
  const regex = pattern instanceof Obj ? pattern.pattern : undefined;
  return regex && !regex.source.includes(HOLE) ? safeRegExp(regex.source, regex.flags, text) : undefined;
}

/** What `replace` makes of a text; undefined where the pattern is not known. */
export function replaced(text: string, pattern: Value, replacement: string, all: boolean): string | undefined {
  const sought = pattern instanceof Choice ? undefined : hostPattern(pattern, text);
  return sought === undefined
    ? undefined
    : text[all && typeof sought === 'string' ? 'replaceAll' : 'replace'](sought, replacement);
}

const replace: Fold = (m, [receiver, pattern, replacement], { api: { name } }) => {
  const text = textOf(receiver);
  const sought = hostPattern(pattern, text);
  const inserted = isCallable(replacement)
    ? ''
    : textOf(replacement instanceof Obj ? membersOf(asText(m, replacement))[0] : replacement);
  if (sought === undefined || text.length * inserted.length > LONGEST_TEXT ** 1.5) {
    if (isCallable(replacement)) m.maybe(() => m.call(replacement, [SOME_TEXT, SOME_TEXT, SOME_TEXT]));
    return SOME_TEXT;
  }
  const answers: Value[] = [];
  const byCall = (...found: unknown[]): string => {
    answers.push(
      m.attempt(() =>
        m.call(
          replacement,
          found.filter((one) => typeof one !== 'object').map((one) => fromHost(m, one as Primitive)),
        ),
      ),
    );
    return bestKnown(membersOf(answers.at(-1)).map(textOf))[0] ?? HOLE;
  };
  const method = name === 'replaceAll' && typeof sought === 'string' ? 'replaceAll' : 'replace';
  const result = isCallable(replacement) ? text[method](sought, byCall) : text[method](sought, inserted);
  return answers.some(isInput) ? concat(m, [SOME_TEXT, m.join(...answers)]) : m.text(result);
};

function matching(m: Machine, regex: Single, text: Single, name: string): Value {
  const host = typeof text === 'string' && regex instanceof Obj ? hostPattern(regex, text) : undefined;
  if (!(host instanceof RegExp) || typeof text !== 'string') return m.unknown();
  // A global regex goes on from where it was, which requests would have to share.
  const goesOn = name !== 'match' && (host.global || host.sticky);
  const from = goesOn ? own(m, regex as Obj, 'lastIndex') : ABSENT;
  if (goesOn && (m.heap.isInRequest || (from !== ABSENT && typeof from !== 'number'))) return m.unknown();
  host.lastIndex = typeof from === 'number' ? from : 0;
  const found = name === 'match' ? text.match(host) : host.exec(text);
  if (goesOn) define(m, regex as Obj, 'lastIndex', host.lastIndex);
  if (name === 'test') return found !== null;
  const made = found && fromHost(m, [...found]);
  if (made instanceof Obj && found?.index !== undefined) {
    define(m, made, 'index', found.index).isEnumerable = false;
    define(m, made, 'groups', found.groups && objectOf(m, found.groups)).isEnumerable = false;
  }
  return made;
}

const regExp: Hook = (m, call) => {
  const [source, flags] = call.args;
  const [given] = bestKnown(membersOf(usable(flags)).map(textOf));
  const sources = membersOf(usable(source));
  const texts = bestKnown(
    sources.map((one) => (one instanceof Obj && one.pattern ? one.pattern.source : textOf(one ?? ''))),
  );
  for (const one of sources) if (typeof one === 'string') m.names.add(one);
  const inherited = sources.map((one) => (one instanceof Obj ? one.pattern?.flags : undefined)).find(Boolean);
  const regexes = texts.map((text) => {
    const pattern = new Pattern(
      text,
      flags === undefined ? (inherited ?? '') : (given ?? '').replaceAll(HOLE, ''),
      call.site,
    );
    m.seen.compiled.push(pattern);
    return Object.assign(m.object('regex'), { pattern });
  });
  return m.join(...regexes);
};

const onNumbers = (work: (...args: never[]) => Primitive | null): Hook =>
  folding((_, operands) =>
    operands.every(isPrimitive) ? (work(...(operands as never[])) ?? SOME_NUMBER) : SOME_NUMBER,
  );

/** An unknown start of a path is most likely the working folder. */
const onPaths = (work: (m: Machine, ...parts: string[]) => string): Hook =>
  folding((m, operands) =>
    m.text(work(m, ...operands.filter((one) => one !== undefined).map((one) => pathIn(m, one)))),
  );

export function pathIn(m: Machine, value: Single): string {
  const text = textOf(value instanceof Obj && !value.pattern ? membersOf(get(m, value, 'href'))[0] : value);
  return /^file:\/\/\/[^%]*$/.test(text)
    ? text.slice('file://'.length)
    : text.startsWith('file:///') && !text.includes(HOLE) && !/%2f/i.test(text)
      ? fileURLToPath(text)
      : text;
}

const fileUrl = (m: Machine, href: string): Value =>
  objectOf(m, { href, pathname: new URL(href).pathname, protocol: 'file:', toString: m.native(() => href) });

export const CONSTANTS: Hooks = {
  '*:{trim,trimStart,trimEnd,toLowerCase,toUpperCase,toLocaleLowerCase,toLocaleUpperCase,padStart,padEnd,repeat}':
    onText(plainMethod),
  '*:{slice,substring,substr,charAt,charCodeAt,startsWith,endsWith,includes,indexOf,lastIndexOf,concat}':
    onText(plainMethod),
  '*:join': (m, call) => SHARED.join?.(m, call) ?? DECLINED,
  '*:{replace,replaceAll}': onText(replace),
  '*:split': onText((m, [receiver, separator, limit]) => {
    const text = textOf(receiver);
    const sought = typeof receiver === 'string' && isPrimitive(limit) ? hostPattern(separator, text) : undefined;
    return sought === undefined ? m.unknown() : fromHost(m, text.split(sought, limit as number | undefined));
  }),
  '*:match': onText((m, [text, regex]) => matching(m, regex, text, 'match')),
  '*:{test,exec}': (m, call) =>
    call.receiver instanceof Obj && call.receiver.pattern
      ? folding((_, [regex, text]) => matching(m, regex, text, call.api.name))(m, call)
      : DECLINED,
  'global:RegExp': regExp,
  'global:String': (m, call) => {
    const text = asText(m, call.args[0]);
    return isInput(text) ? derived(m, call, text, 'stringified') : concat(m, ['', text]);
  },
  'global:Boolean': (m, { args: [value] }) => unary(m, '!', unary(m, '!', value)),
  'global:Number': onNumbers(Number),
  'global:{,Number.}parseInt': onNumbers(Number.parseInt),
  'global:{,Number.}parseFloat': onNumbers(Number.parseFloat),
  'bytes:{,parse}': folding((m, [size]) =>
    typeof size === 'string' ? bytes.parse(size) : typeof size === 'number' ? size : m.unknown(),
  ),
  ...Object.fromEntries(
    (['floor', 'ceil', 'round', 'trunc', 'abs', 'max', 'min', 'pow'] as const).map((name) => [
      `global:Math.${name}`,
      onNumbers(Math[name]),
    ]),
  ),
  'global:{isNaN,Number.{isNaN,isInteger,isFinite,isSafeInteger}}': (_, { args: [value], api }) =>
    isPrimitive(value)
      ? api.name === 'isNaN'
        ? Number.isNaN(Number(value))
        : Number[api.name as 'isFinite'](value)
      : DECLINED,
  'global:encodeURI{,Component}': (_, { args: [text] }) =>
    typeof text === 'string' && /^[\w.-]*$/.test(text) ? text : DECLINED,
  'path:join': onPaths((_, ...parts) => path.posix.join(...parts)),
  'path:normalize': onPaths((_, text = '') => path.posix.normalize(text)),
  'path:resolve': onPaths(({ unit }, ...parts) =>
    parts[0]?.startsWith(HOLE) ? path.join(...parts) : path.resolve(unit.folder, ...parts),
  ),
  'path:dirname': onPaths((_, text = '') => (text.includes(HOLE) ? HOLE : path.dirname(text))),
  'path:basename': onPaths((_, text = '', ending) => path.basename(text, ending)),
  'path:extname': onPaths((_, text = '') => (text.endsWith(HOLE) ? HOLE : path.extname(text))),
  'path:relative': onPaths(({ unit }, ...ends) =>
    ends.join().includes(HOLE)
      ? HOLE
      : path.relative(...(ends.map((end) => path.resolve(unit.folder, end)) as [string, string])),
  ),
  'path:parse': (m, { args: [text] }) => (typeof text === 'string' ? objectOf(m, { ...path.parse(text) }) : DECLINED),
  'url:fileURLToPath': onPaths((_, text = '') => text),
  'url:pathToFileURL': (m, { args: [file] }) =>
    typeof file === 'string'
      ? fileUrl(m, pathToFileURL(path.resolve(m.unit.folder, file)).href)
      : inputIn(m, file)
        ? DECLINED
        : file,
  '{global,url}:URL': (m, { args: [url, base] }) =>
    typeof url === 'string' && typeof base === 'string' && base.startsWith('file:') && URL.canParse(url, base)
      ? fileUrl(m, new URL(url, base).href)
      : DECLINED,
  'global:process.cwd': ({ unit }) => unit.folder,
};
