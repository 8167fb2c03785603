/** Strings and numbers. The host does the work, on primitives alone. */
import { SYMBOL } from '../../evaluate/values.js';
import type { Primitive } from '../../ir.js';
import { NS } from '../prices.js';
import { BLIND, Fn, isNullish, UNSEEN } from '../things.js';
import type { Value } from '../things.js';
import type { BuiltIn, Members, Native, World } from '../world.js';
import { exec, groupsOf, isRegex, matchesIn, matchFrom, resultOf } from './regexes.js';
import type { Match, Regex } from './regexes.js';

type Host = Record<string, (...args: Primitive[]) => Primitive>;

export const each = (names: string, make: (name: string) => Members[string]): Members =>
  Object.fromEntries(names.split(' ').map((name) => [name, make(name)]));

export const primitives = (world: World, args: Value[]): Primitive[] => args.map((arg) => world.seen(arg));

/** A function of the host's that takes and gives primitives. `ns` is for each character of its first argument. */
export const hosted =
  (holder: object, name: string, ns = 0): Native =>
  (world, _, args) => {
    const given = primitives(world, args);
    if (typeof given[0] === 'string') world.meter.charge(given[0].length, ns);
    return (holder as Host)[name]?.(...given);
  };

const onText =
  (work: (world: World, text: string, args: Value[]) => Value): Native =>
  (world, self, args) =>
    work(world, world.text(self), args);

const method = (world: World, text: string, name: string, args: Value[]): Primitive =>
  (text as unknown as Host)[name]?.(...primitives(world, args));

/** V8 cuts a text without copying it. An end that the text grows towards is a limit. */
const cutting = (name: string): Native =>
  onText((world, text, args) => {
    if (typeof args[1] === 'number' && !args[0]) world.meter.noteGap(world.meter.call, args[1] - text.length);
    return method(world, text, name, args);
  });

const searching = (name: string): Native =>
  onText((world, text, [sought, from]) => {
    const [part, start] = [world.text(sought), from === undefined ? undefined : world.number(from)];
    const index = name === 'lastIndexOf' ? text.lastIndexOf(part, start) : text.indexOf(part, start);
    const origin = Math.max(0, Math.min(text.length, start ?? (name === 'lastIndexOf' ? text.length : 0)));
    const end = index >= 0 ? index : name === 'lastIndexOf' ? 0 : text.length;
    // V8 looks forward for a character with the processor's help, and backward without.
    world.meter.charge(Math.abs(end - origin), name === 'lastIndexOf' ? NS.item : NS.search);
    world.meter.hint(origin === 0 && index < 0 ? text : '', part);
    if (text.length < part.length * 8) world.meter.hint(part, text);
    return name === 'includes' ? index >= 0 : index;
  });

const padding = (name: string): Native =>
  onText((world, text, args) => {
    const length = world.number(args[0]) * (name === 'repeat' ? text.length : 1);
    if (length < 2 ** 29) world.meter.charge(length, NS.item);
    return method(world, text, name, args);
  });

function* occurrences(world: World, text: string, part: string): Generator<Match> {
  world.meter.charge(text.length, NS.sweep);
  world.meter.hint('', part);
  for (let index = text.indexOf(part); index >= 0; index = text.indexOf(part, index + (part.length || 1))) {
    yield { index, texts: [part], names: [] };
    if (index >= text.length) return;
  }
}

function substituted(template: string, { texts, names, index }: Match, text: string): string {
  return template.replace(/\$(?:[$&`']|\d\d?|<([^>]*)>)/g, (sign, name?: string) => {
    const fixed = { $$: '$', '$&': texts[0], '$`': text.slice(0, index), "$'": text.slice(index + texts[0].length) };
    const group = name === undefined ? Number(sign.slice(1)) : names.indexOf(name) + 1;
    return fixed[sign as '$$'] ?? (group > 0 && group < texts.length ? (texts[group] ?? '') : sign);
  });
}

const replacing = (name: string): Native =>
  onText((world, text, [pattern, replacement]) => {
    const isAll = isRegex(pattern) ? pattern.state.flags.includes('g') : name === 'replaceAll';
    const template = replacement instanceof Fn ? '' : world.text(replacement);
    const matches = isRegex(pattern)
      ? matchesIn(world, pattern.state, text)
      : occurrences(world, text, world.text(pattern));
    let [result, end] = ['', 0];
    for (const match of matches) {
      const groups = groupsOf(world, match);
      const inserted =
        replacement instanceof Fn
          ? world.text(replacement.call(undefined, [...match.texts, match.index, text, ...(groups ? [groups] : [])]))
          : substituted(template, match, text);
      world.meter.charge(1, NS.piece);
      world.meter.charge(inserted.length, NS.item);
      result = world.fitting(result + text.slice(end, match.index) + inserted);
      end = match.index + match.texts[0].length;
      if (!isAll) break;
    }
    return result + text.slice(end);
  });

const regexFrom = (world: World, pattern: Value): Regex =>
  isRegex(pattern) ? pattern.state : { source: world.text(pattern ?? ''), flags: '' };

function split(world: World, text: string, [separator, limit]: Value[]): Value {
  const most = limit === undefined ? Infinity : world.number(limit) >>> 0;
  if (separator === undefined) return world.list([text]);
  const matches = isRegex(separator)
    ? matchesIn(world, separator.state, text)
    : occurrences(world, text, world.text(separator));
  const pieces: Value[] = [];
  let end = 0;
  for (const { index, texts } of matches) {
    if (texts[0] === '' && text === '') return world.list([]);
    if (texts[0] === '' && (index === end || index >= text.length)) continue;
    world.meter.charge(1, NS.piece);
    if (pieces.push(text.slice(end, index), ...texts.slice(1)) >= most) break;
    end = index + texts[0].length;
  }
  if (most < Infinity) world.meter.noteGap(world.meter.call, most - pieces.length);
  return world.list([...pieces, text.slice(end)].slice(0, most));
}

const STRING_METHODS: Members = {
  ...each('at charAt charCodeAt codePointAt concat localeCompare trim trimStart trimEnd trimLeft trimRight', (name) =>
    onText((world, text, args) => world.fitting(method(world, text, name, args))),
  ),
  ...each('toLowerCase toUpperCase toLocaleLowerCase toLocaleUpperCase normalize', (name) =>
    onText((world, text, args) => {
      // V8 moves such a call out of a loop that gives it the same text each time.
      if (text !== world.lastRecased) world.meter.charge((world.lastRecased = text).length, NS.sweep);
      world.meter.toil(text.length >> 6);
      return method(world, text, name, args);
    }),
  ),
  ...each('startsWith endsWith', (name) =>
    onText((world, text, args) => {
      const [part, from] = [world.text(args[0]), Number(world.seen(args[1]) ?? 0)];
      world.meter.hint(name === 'endsWith' ? '' : text.slice(from, from + part.length), part);
      return method(world, text, name, args);
    }),
  ),
  ...each('slice substring substr', cutting),
  ...each('indexOf lastIndexOf includes', searching),
  ...each('repeat padStart padEnd', padding),
  ...each('replace replaceAll', replacing),
  ...each('toString valueOf', () => (_, self) => (typeof self === 'string' ? self : UNSEEN)),
  split: onText(split),
  search: onText((world, text, [pattern]) => matchFrom(world, regexFrom(world, pattern), text, 0)?.index ?? -1),
  match: onText((world, text, [pattern]) => {
    const regex = regexFrom(world, pattern);
    if (!regex.flags.includes('g')) return exec(world, isRegex(pattern) ? pattern : world.box('RegExp', regex), text);
    const found = Array.from(matchesIn(world, regex, text), ({ texts }) => texts[0]);
    world.meter.charge(found.length, NS.piece);
    return found.length > 0 ? world.list(found) : null;
  }),
  matchAll: onText((world, text, [pattern]) => {
    const matches = matchesIn(world, regexFrom(world, pattern), text);
    return world.box('Iterator', Array.from(matches, (match) => resultOf(world, match, text)).values());
  }),
  [`${SYMBOL}iterator`]: onText((world, text) => world.box('Iterator', text[Symbol.iterator]())),
};

/** A boxed primitive is not worth a class of its own. */
const converting =
  (convert: (world: World, value: Value) => Value, empty: Value): Native =>
  (world, _, args, newTarget) => {
    if (newTarget !== undefined || args[0] === UNSEEN) throw BLIND;
    return args.length > 0 ? convert(world, args[0]) : empty;
  };

/** All that a built-in of the host's has: its constants, and its functions on primitives. */
const membersOf = (holder: object): Members =>
  each(
    Object.getOwnPropertyNames(holder)
      .filter((name) => !/^(?:length|name|prototype|raw)$/.test(name))
      .join(' '),
    (name) => {
      const member = (holder as Record<string, unknown>)[name];
      return typeof member === 'number' ? member : hosted(holder, name);
    },
  );

const limiting =
  (name: 'min' | 'max'): Native =>
  (world, _, args) => {
    const numbers = args.map((arg) => world.number(arg));
    if (numbers.length === 2) world.meter.noteGap(world.meter.call, (numbers[0] ?? 0) - (numbers[1] ?? 0));
    world.meter.charge(numbers.length, NS.item);
    return numbers.reduce((a, b) => Math[name](a, b), Math[name]());
  };

const WELL_KNOWN = 'iterator asyncIterator toStringTag toPrimitive hasInstance species';

export const TEXTS: Record<string, BuiltIn> = {
  String: {
    call: converting((world, value) => world.text(value), ''),
    statics: membersOf(String),
    methods: STRING_METHODS,
  },
  Number: {
    call: converting((world, value) => world.number(value), 0),
    statics: {
      ...membersOf(Number),
      ...each(
        'isInteger isSafeInteger isFinite isNaN',
        (name) =>
          (_, __, [value]) =>
            value === UNSEEN ? UNSEEN : Number[name as 'isNaN'](value),
      ),
    },
    methods: each(
      'toString valueOf toFixed toPrecision toExponential',
      (name) => (world, self, args) =>
        typeof self === 'number' ? (self as unknown as Host)[name]?.(...primitives(world, args)) : UNSEEN,
    ),
  },
  Boolean: {
    call: converting((_, value) => Boolean(value), false),
    methods: { toString: (_: World, self: Value) => (typeof self === 'boolean' ? String(self) : UNSEEN) },
  },
  Symbol: {
    call: (world, _, [name]) => `${SYMBOL}${isNullish(name) ? '' : world.text(name)} #${world.symbols++}`,
    statics: { ...each(WELL_KNOWN, (name) => SYMBOL + name), for: (world, _, [name]) => SYMBOL + world.text(name) },
  },
  Math: {
    statics: {
      ...membersOf(Math),
      ...each('min max', (name) => limiting(name as 'min')),
      // The golden ratio spreads these evenly, so a loop that waits for some value gets it.
      random: (world) => (++world.ticks * 0.6180339887498949) % 1,
    },
  },
  ...Object.fromEntries(
    'parseInt parseFloat isNaN isFinite encodeURI encodeURIComponent decodeURI decodeURIComponent escape unescape atob btoa'
      .split(' ')
      .map((name) => [name, { call: hosted(globalThis, name, /^(?:parse|is)/.test(name) ? 0 : NS.character) }]),
  ),
};
