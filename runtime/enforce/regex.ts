// Every way to run a regex goes through one of RegExp.prototype's methods. A run is left alone if its input is too
// short to matter, or if a rehearsal shows it to be quick. The rest run where V8 can terminate them.
import { isRegExp } from 'node:util/types';
import { RegExpParser } from '@eslint-community/regexpp';
import { BoundedMap } from '../bounded-map.js';
import { apply, disguise, replace, type Method } from '../patch.js';
import { interruptibly } from './clock.js';
import { harmlessLength } from './regex-bound.js';
import { Rehearsal } from './regex-rehearsal.js';

/** Where a method starts, and whether it goes on after a match. */
type Scan = 'next' | 'first' | 'all-if-global' | 'all';

interface Profile {
  flags: string;
  /** The last regex to have this profile. Most are constants, and need not have their flags read again. */
  user: RegExp;
  bits: number;
  harmlessLength: number;
  rehearse: Rehearsal['run'];
}

const regexPrototype = RegExp.prototype;
const nativeExec = regexPrototype.exec;
const profiles = new BoundedMap<string, Profile[]>(5000);
const parser = new RegExpParser();

export function guardRegexes(): void {
  replace(regexPrototype, 'test', (test) => guarded(test, 'RegExp.test', 'next'));
  replace(regexPrototype, Symbol.search, (search) => guarded(search, 'RegExp.search', 'first'));
  replace(regexPrototype, Symbol.match, (match) => guarded(match, 'RegExp.match', 'all-if-global'));
  replace(regexPrototype, Symbol.replace, (replace) => guarded(replace, 'RegExp.replace', 'all-if-global'));
  replace(regexPrototype, Symbol.split, (split) => guarded(split, 'RegExp.split', 'all'));
  guardMatchAll();
}

function guarded(original: Method, api: string, scan: Scan): Method {
  return function (this: RegExp, input: unknown, extra?: unknown) {
    if (!isRegex(this)) return original.call(this, input, extra);
    const text = `${input}`;
    const profile = profileOf(this);
    if (text.length <= profile.harmlessLength || isQuick(profile, text, this.lastIndex, scan)) {
      return original.call(this, text, extra);
    }
    return runDoubtful(api, original, this, text, extra);
  };
}

function runDoubtful(api: string, original: Method, regex: RegExp, text: string, extra: unknown): unknown {
  if (typeof extra !== 'function') return interruptibly(api, () => original.call(regex, text, extra));
  // The application's replacer must not be terminated, so the matching is first tried without it.
  const { lastIndex } = regex;
  interruptibly(api, () => original.call(regex, text, ''));
  Reflect.set(regex, 'lastIndex', lastIndex);
  return original.call(regex, text, extra);
}

function isRegex(value: unknown): value is RegExp {
  return value instanceof RegExp && (Object.getPrototypeOf(value) === regexPrototype || isRegExp(value));
}

function isQuick({ flags, rehearse }: Profile, text: string, lastIndex: number, scan: Scan): boolean {
  const [global, sticky] = [flags.includes('g'), flags.includes('y')];
  const all = scan === 'all' || (scan === 'all-if-global' && global);
  const from = !all && scan !== 'first' && (global || sticky) ? lastIndex : 0;
  return Number.isInteger(from) && from >= 0 && rehearse(text, from, sticky && scan !== 'all', all) !== undefined;
}

function profileOf(regex: RegExp): Profile {
  const { source } = regex;
  const known = profiles.get(source) ?? [];
  if (known[0]?.user === regex) return known[0];
  const bits = bitsOf(regex);
  for (const profile of known) {
    if (profile.bits !== bits) continue;
    profile.user = regex;
    return profile;
  }
  const profile = { user: regex, bits, ...makeProfile(source, regex.flags) };
  profiles.set(source, [...known, profile]);
  return profile;
}

/** The flags as a number. Their text is built anew at each reading, which costs more than a short match. */
function bitsOf(regex: RegExp & { unicodeSets?: boolean }): number {
  const { global, sticky, ignoreCase, multiline, dotAll, unicode, unicodeSets = false } = regex;
  return +global + 2 * +sticky + 4 * +ignoreCase + 8 * +multiline + 16 * +dotAll + 32 * +unicode + 64 * +unicodeSets;
}

function makeProfile(source: string, flags: string): Omit<Profile, 'user' | 'bits'> {
  try {
    const pattern = parser.parsePattern(source, 0, source.length, {
      unicode: flags.includes('u'),
      unicodeSets: flags.includes('v'),
    });
    let rehearsal: Rehearsal | undefined;
    return {
      flags,
      harmlessLength: harmlessLength(pattern, flags.includes('m')),
      rehearse: (...args) => (rehearsal ??= new Rehearsal(pattern, flags)).run(...args),
    };
  } catch {
    // Syntax that is newer than the parser, or nested deeper than its stack.
    return { flags, harmlessLength: -1, rehearse: () => undefined };
  }
}

/** `matchAll` does its matching later, a match at each `next`. */
function guardMatchAll(): void {
  const doubtful = new WeakMap<object, { profile: Profile; text: string; from: number }>();
  const iteratorPrototype = Object.getPrototypeOf(''.matchAll(/./g)) as object;

  replace(regexPrototype, Symbol.matchAll, (matchAll) => {
    return function (this: RegExp, input: unknown) {
      if (!isRegex(this)) return matchAll.call(this, input);
      const [text, profile] = [`${input}`, profileOf(this)];
      const iterator = matchAll.call(this, text) as object;
      if (text.length > profile.harmlessLength) doubtful.set(iterator, { profile, text, from: this.lastIndex });
      return iterator;
    };
  });

  replace(iteratorPrototype, 'next', (next) => {
    return function (this: object) {
      const state = doubtful.get(this);
      if (!state || isQuick(state.profile, state.text, state.from, 'next')) return advance(state, next.call(this));
      return advance(
        state,
        interruptibly('RegExp.matchAll', () => next.call(this)),
      );
    };
  });
}

function advance(state: { from: number } | undefined, result: IteratorResult<RegExpExecArray>): unknown {
  if (state && !result.done) state.from = result.value.index + Math.max(result.value[0].length, 1);
  return result;
}

const guardedExec = guarded(nativeExec, 'RegExp.exec', 'next');

/** Takes a regex's place for the one expression `regex.exec`. */
class ExecReceiver {
  declare exec: Method;
  constructor(readonly regex: unknown) {}
}

ExecReceiver.prototype.exec = disguise(function (this: unknown, input: unknown) {
  return guardedExec.call(this instanceof ExecReceiver ? this.regex : this, input);
}, nativeExec);

function hasNativeExec(value: unknown): value is RegExp {
  return (value instanceof RegExp || value === regexPrototype) && (value as RegExp).exec === nativeExec;
}

/** What instrumented code makes of `value` in `value.exec`. */
export function execReceiver(value: unknown): unknown {
  return hasNativeExec(value) ? new ExecReceiver(value) : value;
}

/** What instrumented code makes of `value` in `value[key](…)`, where the key may be "exec". */
export function keyedReceiver(value: unknown): unknown {
  if (!hasNativeExec(value)) return value;
  const methodOf = (key: PropertyKey): Method => (key === 'exec' ? guardedExec : Reflect.get(value, key));
  return new Proxy(
    {},
    { get: (_, key) => methodOf(key) && ((...args: unknown[]) => apply(methodOf(key), value, args)) },
  );
}
