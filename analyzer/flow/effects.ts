/** What built-ins and library calls do to input. Model rows name these; each is read backward, from result to operand. */
import { replaced } from '../evaluate/builtins/constants.js';
import { fieldsAt, numberOf, patternsOf, settingOf, textOf, textsOf } from '../evaluate/constants.js';
import { HOLE, isInput, membersOf, Unknown } from '../evaluate/values.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { MAX_DOUBT } from '../models/limit.js';
import { traitsBeyond, traitsStoppedBy } from '../models/probes.js';
import type { EffectName } from '../models/row.js';
import * as T from '../models/traits.js';
import type { Traits } from '../models/traits.js';
import { allBut, alphabetOf, ANY_CHARACTER, canSpell } from '../regex/alphabet.js';
import { acceptedBy, alwaysMatched } from '../regex/language.js';
import { CONTAINER_EFFECTS } from './containers.js';
import type { Flow } from './flow.js';
import { Path } from './path.js';
import { widthOf } from './windows.js';

/** What is asked of a call's result, and about which operand. */
export interface Question {
  wanted: Traits;
  path: Path;
  call: LibraryCall;
  operand: Value;
}

/** What is then asked of the operand: the value itself, unless `path` says otherwise. */
export interface Answer {
  wanted: Traits;
  path?: Path;
  flow?: Partial<Flow>;
}

export type Effect = (question: Question) => Answer | undefined;

const ALPHANUMERIC = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
const MAX_FILE_NAME = 255;

/** For a call that gives a string or a number, which has no fields to ask for. */
const scalar =
  (effect: Effect): Effect =>
  (question) => {
    const answer = question.path.isWhole ? effect(question) : undefined;
    return answer && question.path === Path.DEEP ? { ...answer, flow: { ...answer.flow, form: 'text' } } : answer;
  };

const keeping = (traits: Traits, flow?: Partial<Flow>): Effect =>
  scalar(({ wanted }) => ({ wanted: wanted & traits, flow }));

/** Cutting text up can make any form of path out of any other. */
const reshaped = (wanted: Traits): Traits =>
  wanted | T.ifWanted(wanted, T.ANY_DOTS | T.SEGMENT, T.DOTS | T.ROOTED_DOTS);

/** Whatever a parser gives, the text that it was given can spell. */
const parsed: Effect = ({ wanted, path }) => ({
  wanted: T.ifWanted(wanted, ~(T.COUNT | T.SAVED_UPLOAD), T.TEXT),
  flow: { decoded: true, fields: path.keys, form: 'tree' },
});

const decoded = (wanted: Traits): Traits => wanted | T.ifWanted(wanted, T.ESCAPE | T.SEGMENT, T.ENCODED_DOTS);

/** What is needed of text that comes after `prefix` in a string. */
export function behindPrefix(wanted: Traits, prefix: string): Traits {
  if (prefix === '') return wanted;
  const form = prefix.startsWith('/') ? T.ROOTED_DOTS : T.DOTS;
  const mayBeRooted = prefix.startsWith(HOLE) ? T.ROOTED_DOTS : 0;
  const absolute = prefix === '/' ? T.ifWanted(wanted, T.ABSOLUTE, T.ABSOLUTE) : 0;
  return (wanted & ~T.ESCAPE) | T.ifWanted(wanted, form | mayBeRooted, T.ANY_DOTS) | absolute;
}

function normalised(wanted: Traits): Traits {
  const leaving = T.ifWanted(wanted, T.CLIMBING, T.DOTS | T.CLIMBING);
  return (wanted & ~T.ESCAPE) | leaving | T.ifWanted(wanted, T.ABSOLUTE, T.ABSOLUTE | T.ROOTED_DOTS);
}

/** A spread list may be the segments of a path that was split. */
const orSegments = (wanted: Traits, { call: { tail } }: Question): Traits =>
  wanted | (isInput(tail) ? T.ifWanted(wanted, T.ANY_DOTS, T.SEGMENT) : 0);

/** By the values of its ends if those are known, and else by how they are written. */
function cutLength({ api: { name }, args: [from, to], site }: LibraryCall): number {
  const [start, end] = [settingOf(from), settingOf(to)];
  if (name === 'substr') return end ?? Infinity;
  if (start !== undefined && start < 0 && name !== 'substring') return -start;
  if (end !== undefined && end >= 0) return Math.max(0, end - (start ?? 0));
  return widthOf(site, site.node);
}

function replacing({ wanted, call, operand }: Question): Answer {
  // `(special) => '\\' + special`
  if (operand !== call.receiver && textsOf(operand).includes(`\\${HOLE}`))
    return { wanted: wanted & (T.TEXT | T.ITEMS) };
  if (operand !== call.receiver) return { wanted: behindPrefix(wanted, HOLE) };
  const [pattern, another] = membersOf(call.args[0]);
  if (another !== undefined || pattern instanceof Unknown) return { wanted: reshaped(wanted) };
  const [replacement = HOLE] = textsOf(call.args[1]);
  const [regex] = patternsOf(pattern);
  const all = call.api.name === 'replaceAll';
  const stopped = traitsStoppedBy((sample) => replaced(sample, pattern, replacement, all) ?? sample);
  const removes = regex?.flags.includes('g') && !/[$\ue000]/.test(replacement);
  const gone = regex && removes ? alwaysMatched(regex.source, regex.flags) & ~alphabetOf(replacement) : 0n;
  // Taking something off the front can unroot a path; nothing makes one climb that did not.
  const before = wanted | T.ifWanted(wanted, T.DOTS, T.ROOTED_DOTS);
  return { wanted: before & ~stopped, flow: gone ? { alphabet: ANY_CHARACTER & ~gone } : undefined };
}

/** A match is a piece of the text; an anchored pattern also says what the text is made of. */
function matched({ wanted, path, call, operand }: Question): Answer | undefined {
  if (path.keys.includes('index')) return undefined;
  const regexes = patternsOf(operand === call.receiver ? call.args[0] : call.receiver);
  const [only, another] = regexes;
  const pieces = reshaped(wanted & ~T.ITEMS) | T.ifWanted(wanted, only?.flags.includes('g') ? T.ITEMS : 0, T.TEXT);
  if (!only || another) return { wanted: pieces };
  const { alphabet, maxLength } = acceptedBy(`^(?:${only.source})$`, only.flags.replace('m', ''));
  const stopped = traitsBeyond((text) => canSpell(alphabet, text));
  return { wanted: pieces & ~stopped, flow: path.isWhole ? undefined : { alphabet, maxLength, boundAt: call.site } };
}

export const EFFECTS: Record<EffectName, Effect> = {
  ...CONTAINER_EFFECTS,
  /** The same text, give or take its case and white space. */
  text: keeping(T.ALL_TRAITS),
  /** `String(x)` and `x.toString()`, which with an encoding spells bytes in few characters. */
  stringified: scalar(({ wanted, call }) =>
    textsOf(call.args[0]).some((text) => /^(?:hex|base64)/.test(text)) && call.api.name === 'toString'
      ? { wanted: wanted & T.TEXT, flow: { alphabet: alphabetOf(`${ALPHANUMERIC}+/=-_`), decoded: true } }
      : { wanted },
  ),
  number: keeping(T.NUMERIC),
  /** The size of a text or a collection. */
  size: scalar(({ wanted }) => ({ wanted: T.ifWanted(wanted, T.COUNT, T.ITEMS) })),
  /** `Math.min` and `clamp`: any other operand is a ceiling, known or not. */
  capped: scalar(({ wanted, call, operand }) => {
    const ceilings = (call.api.name === 'min' ? call.args : call.args.slice(-1)).filter((arg) => arg !== operand);
    const known = ceilings.flatMap((arg) => numberOf(arg) ?? []);
    const [most, boundAt] = [Math.min(...known), call.site];
    if (known.length === 0) return { wanted: wanted & T.COUNT };
    return { wanted: wanted & T.NUMERIC, flow: { maxValue: most, maxCount: most, boundAt } };
  }),
  sliced: ({ wanted, path, call }): Answer => {
    if (!path.isWhole) return { wanted, path };
    const most = cutLength(call);
    const flow = most < Infinity ? { maxLength: most, maxCount: most, boundAt: call.site } : undefined;
    return { wanted: reshaped(wanted), path, flow };
  },
  replaced: scalar(replacing),
  split: ({ wanted, path, call }): Answer => {
    const cutsAtSlashes = membersOf(call.args[0]).some((separator) => textOf(separator).match(/^\/$|\[.*\/.*\]|\\\//));
    const pieces = cutsAtSlashes ? (wanted & ~T.ESCAPE) | T.ifWanted(wanted, T.SEGMENT, T.ANY_DOTS) : reshaped(wanted);
    const gone = !path.isWhole && call.args[0] === '.' ? T.ANY_DOTS | T.SEGMENT : 0;
    const maxCount = path.isWhole ? (numberOf(call.args[1]) ?? Infinity) : Infinity;
    const items = path.isWhole ? T.ifWanted(wanted, T.ITEMS, T.TEXT) : wanted & T.ITEMS;
    return { wanted: wanted & ~gone ? (pieces & ~T.ITEMS) | items : 0, flow: { maxCount, boundAt: call.site } };
  },
  matched,
  joined: scalar(({ wanted }) => ({
    wanted: wanted | T.ifWanted(wanted, T.ANY_DOTS, T.SEGMENT),
    flow: { gathered: true },
  })),
  /** All of a stream, as text or bytes. */
  gathered: keeping(T.ALL_TRAITS, { gathered: true }),
  parsed,
  /** What a webhook's library gives once the signature has held. */
  signedAndParsed: (question): Answer | undefined => {
    const answer = parsed(question);
    return answer && { ...answer, flow: { ...answer.flow, doubt: MAX_DOUBT } };
  },
  /** All of a stream, parsed. */
  gatheredAndParsed: (question): Answer | undefined => {
    const answer = parsed(question);
    return answer && { ...answer, flow: { ...answer.flow, gathered: true } };
  },
  serialised: scalar(({ wanted }) => ({ wanted: wanted & (T.TEXT | T.PATTERN), path: Path.DEEP })),
  decoded: scalar(({ wanted }) => ({ wanted: decoded(wanted), flow: { decoded: true } })),
  /** `Buffer.from`, which with an encoding decodes. */
  bytes: (question): Answer | undefined => {
    const isEncoded = textsOf(question.call.args[1]).some((text) => /^(?:hex|base64)/.test(text));
    return scalar(isEncoded ? parsed : ({ wanted }): Answer => ({ wanted: wanted & ~T.NUMERIC }))(question);
  },
  percentEncoded: keeping(T.TEXT | T.PATTERN, { alphabet: alphabetOf(`${ALPHANUMERIC}%-_.!~*'()`), decoded: true }),
  /** Still long, but with no meaning as a pattern, a program or a path. */
  escaped: keeping(T.TEXT | T.ITEMS),
  /** `new URL()`: its path has no dot segments left, and its query is decoded. */
  url: (question): Answer | undefined => {
    const { wanted, path } = question;
    if (path.first === 'searchParams') return parsed({ ...question, path: path.rest ?? path });
    if (path.first === 'protocol' || path.first === 'port') return undefined;
    const dropped = path.first?.startsWith('host')
      ? T.PATH_FORMS
      : path.first === 'search'
        ? 0
        : T.ANY_DOTS | T.SEGMENT;
    return { wanted: wanted & ~dropped, flow: { alphabet: allBut('\t\n\r ') } };
  },
  /** `url.parse()`, which leaves dot segments alone. */
  legacyUrl: (question): Answer | undefined => {
    const { wanted, path } = question;
    if (path.first === 'query' && path.rest?.first) return parsed({ ...question, path: path.rest });
    return path.first === 'protocol' || path.first === 'port' ? undefined : { wanted };
  },
  pathNormalised: scalar(({ wanted }) => ({ wanted: normalised(wanted) })),
  pathJoined: scalar((question) => {
    const { wanted, call, operand } = question;
    const [first = HOLE] = operand === call.args[0] ? [''] : textsOf(call.args[0]);
    const rooted = first === '/' ? wanted & ~(T.DOTS | T.CLIMBING) : wanted;
    return { wanted: orSegments(behindPrefix(normalised(rooted), first), question) };
  }),
  pathResolved: scalar((question) => {
    const { wanted } = question;
    return { wanted: orSegments((wanted & ~T.ESCAPE) | T.ifWanted(wanted, T.ABSOLUTE, T.ESCAPE), question) };
  }),
  pathRelative: scalar(({ wanted }) => ({
    wanted: (wanted & ~T.ESCAPE) | T.ifWanted(wanted, T.DOTS | T.CLIMBING, T.ESCAPE),
  })),
  /** `path.basename`: one segment. It can still be long, or hold encoded slashes. */
  fileName: ({ wanted, path }): Answer => ({ wanted: path.first === 'dir' ? wanted : wanted & ~T.ESCAPE }),
  safeFileName: keeping(~T.PATH_FORMS, { maxLength: MAX_FILE_NAME }),
  expanded: ({ wanted, path, call }): Answer => {
    const ceilings = call.args.flatMap((arg) => fieldsAt(arg, 'maxOutputLength'));
    const maxLength = Math.min(...ceilings.map(({ value }) => numberOf(value) ?? Infinity));
    const flow = { maxLength, boundAt: call.site, expanded: true, decoded: true, gathered: true };
    return {
      wanted: T.ifWanted(wanted, ~(T.NUMERIC | T.SAVED_UPLOAD), T.TEXT),
      path: path.isWhole ? Path.EMPTY : path,
      flow,
    };
  },
  /** Code that is not scanned. It is less likely to shorten text than to defuse it. */
  unknown: ({ wanted }): Answer => ({ wanted, flow: { doubt: wanted & (T.TEXT | T.ITEMS) ? 1 : 2 } }),
  /** The same, given an object: it may hand back any of it, but no one field is known to be any of it. */
  unknownOfObject: ({ wanted, path }): Answer | undefined =>
    path.isWhole ? { wanted, path: Path.DEEP, flow: { doubt: MAX_DOUBT } } : undefined,
  /** A keyed digest is short, and says something only when it is compared. */
  digested: () => undefined,
  /** So is a plain one, by which a token is looked up. */
  hashed: () => undefined,
};
