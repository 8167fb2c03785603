/** What the outcome of a built-in or library call proves about its operands. Model rows name these. */
import { patternsOf, textsOf } from '../evaluate/constants.js';
import { basesAt } from '../evaluate/endpoints.js';
import { inputAt } from '../evaluate/library.js';
import { HOLE, isInput, membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { LibraryCall, Outcome, Pattern, Value } from '../evaluate/values.js';
import { memoized } from '../memoized.js';
import { HARMLESS } from '../models/limit.js';
import { traitsBeyond, traitsStoppedBy } from '../models/probes.js';
import type { CheckName, EffectName } from '../models/row.js';
import * as T from '../models/traits.js';
import { alphabetOf, ANY_CHARACTER, canSpell } from '../regex/alphabet.js';
import { acceptedBy, alwaysMatched, safeRegExp } from '../regex/language.js';
import { ruleShape } from '../schemas/validators.js';
import { either, factsAbout, factsWithin } from './facts.js';
import type { Facts } from './facts.js';
import { signed, signedWith } from './signatures.js';

/** The traits that a text has lost if the regex does not match it. */
const traitsMatchedBy = memoized(
  ({ source, flags }: Pattern) =>
    traitsStoppedBy((sample) => (safeRegExp(source, flags, sample)?.test(sample) ? undefined : sample)),
  new WeakMap(),
);

interface Evidence {
  call: LibraryCall;
  outcome: Outcome;
}

type Check = (evidence: Evidence) => Facts;

/** A path that is free of `..` after these was free of it before. */
const KEEPS_DOTS: EffectName[] = ['text', 'split', 'decoded', 'pathNormalised'];
const BUILDS_A_PATH: EffectName[] = ['pathNormalised', 'pathJoined', 'pathResolved'];

/** A table or list of the program's own, as against one that came with the request. */
const isOwnCollection = (call: LibraryCall, value: Value): boolean =>
  membersOf(value).some((one) => one instanceof Obj) && !inputAt(call, value);

/** The operand from which one of the effects made the value. */
function madeFrom(value: Value, effects: readonly EffectName[]): Unknown | undefined {
  const open = new Set(membersOf(value));
  for (const one of open)
    for (const inflow of one instanceof Unknown ? one.inflows : []) {
      if (inflow.kind === 'effect' && effects.includes(inflow.effect)) return inflow.from;
      if (inflow.kind === 'same' || inflow.kind === 'summary') open.add(inflow.from);
    }
  return undefined;
}

/** Of `path.relative(root, file)`, the file. */
const relativeTo = (value: Value): Unknown | undefined => madeFrom(value, ['pathRelative']);

/** The text was found not to hold `part`, anywhere or at its start. */
function lacking(text: Value, part: string, where: 'anywhere' | 'start'): Facts {
  if (!text || part === '') return [];
  const file = relativeTo(text);
  if (file && part.startsWith('..')) return factsAbout(file, { stops: T.ESCAPE }, BUILDS_A_PATH);
  const sought = part.replaceAll(HOLE, '/');
  const stops = traitsStoppedBy((sample) =>
    (where === 'start' ? sample.startsWith(sought) : sample.includes(sought)) ? undefined : sample,
  );
  const alphabet = part.length === 1 && where === 'anywhere' ? ANY_CHARACTER & ~alphabetOf(part) : ANY_CHARACTER;
  return part === HOLE ? [] : factsAbout(text, { stops, alphabet }, where === 'anywhere' ? KEEPS_DOTS : []);
}

/** A path that starts with a folder is in it, unless dots that were never resolved lead out again. */
export function startingWith(text: Value, prefix: string): Facts {
  const isResolved = madeFrom(text, BUILDS_A_PATH);
  // A known prefix such as `/static` is a route, which dots can follow and normalising then turns into anything.
  if (prefix === '/' || prefix === '') return [];
  return isResolved
    ? factsAbout(text, { stops: T.ESCAPE }, BUILDS_A_PATH)
    : factsAbout(text, { stops: T.ABSOLUTE | T.CLIMBING, prefix: prefix.split(HOLE)[0] || undefined });
}

function soughtText({ call }: Evidence): string {
  const [text = HOLE, another] = textsOf(call.args[0]);
  return another === undefined ? text : HOLE;
}

function regexTest(regex: Value, text: Value, { outcome, call }: Evidence): Facts {
  const patterns = patternsOf(regex);
  if (outcome === 'returned' || patterns.length === 0) return [];
  const file = text && relativeTo(text);
  return either(
    patterns.map((pattern) => {
      const { source, flags } = pattern;
      if (outcome === 'truthy') {
        const { alphabet, maxLength } = acceptedBy(source, flags);
        const stops = traitsBeyond((sample) => canSpell(alphabet, sample));
        return factsAbout(text, { stops, alphabet, maxLength, maxCount: maxLength, boundAt: call.site });
      }
      const stops = traitsMatchedBy(pattern);
      if (file && stops & T.CLIMBING) return factsAbout(file, { stops: T.ESCAPE }, BUILDS_A_PATH);
      return factsAbout(text, { stops, alphabet: ANY_CHARACTER & ~alwaysMatched(source, flags) }, KEEPS_DOTS);
    }),
  );
}

function signedAt({ call }: Evidence): Facts {
  return call.rows
    .flatMap((row) => (row.signed ? basesAt(call, row.signed) : []))
    .flatMap((message) => signed(inputAt(call, message)));
}

const ifTruthy =
  (check: Check): Check =>
  (evidence) =>
    evidence.outcome === 'truthy' ? check(evidence) : [];

const provesNothing: Check = () => [];

export const CHECKS: Record<CheckName, Check> = {
  /** `text.includes('..')`, or `ALLOWED.includes(name)`. */
  includes: (evidence): Facts => {
    const { call, outcome } = evidence;
    if (outcome === 'falsy') return lacking(call.receiver, soughtText(evidence), 'anywhere');
    const isListed = isOwnCollection(call, call.receiver);
    return outcome === 'truthy' && isListed ? factsAbout(call.args[0], HARMLESS, ['text']) : [];
  },
  startsWith: (evidence): Facts => {
    const { call, outcome } = evidence;
    if (outcome === 'falsy') return lacking(call.receiver, soughtText(evidence), 'start');
    return outcome === 'truthy' ? startingWith(call.receiver, soughtText(evidence)) : [];
  },
  /** `Object.hasOwn(TABLE, name)` */
  keyOfFirst: ifTruthy(({ call }) => (isOwnCollection(call, call.args[0]) ? factsAbout(call.args[1], HARMLESS) : [])),
  /** `regex.test(text)` */
  regexTest: (evidence): Facts => regexTest(evidence.call.receiver, evidence.call.args[0], evidence),
  /** `text.match(regex)` */
  regexMatch: (evidence): Facts => regexTest(evidence.call.args[0], evidence.call.receiver, evidence),
  isAbsolute: ({ call, outcome }): Facts =>
    outcome === 'falsy' ? factsAbout(call.args[0], { stops: T.ABSOLUTE }) : [],
  /** `isInside(file, folder)` */
  isInside: ifTruthy(({ call }) => factsAbout(call.args[0], { stops: T.ESCAPE }, BUILDS_A_PATH)),
  isNumber: ifTruthy(({ call }) => factsAbout(call.args[0], { stops: ~T.NUMERIC })),
  isNaN: ({ call, outcome }): Facts =>
    outcome === 'falsy' ? factsAbout(call.args[0], { stops: T.PATH_FORMS | T.PATTERN | T.CODE }) : [],
  isArray: ({ call, outcome }): Facts =>
    outcome === 'returned' ? [] : factsAbout(call.args[0], outcome === 'falsy' ? { maxCount: 0 } : { form: 'list' }),
  /** An address, a UUID or the like: short, and of a fixed form. */
  isIdentifier: ifTruthy(({ call }) => factsAbout(call.args[0], HARMLESS)),
  /** Throws unless its first argument is harmless. */
  assertsHarmless: ({ call }): Facts => factsAbout(call.args[0], HARMLESS),
  /** The comparison of its result says what it proves. */
  position: provesNothing,
  /** The interpreter goes on only where these hold. */
  asserts: provesNothing,
  throws: provesNothing,
  /** `timingSafeEqual(expected, given)` */
  sameDigest: ifTruthy(({ call }) => call.args.flatMap((arg) => signedWith(arg))),
  /** It is true, or comes back at all, only if the message at the row's `signed` has the right signature. */
  signatureHolds: ifTruthy(signedAt),
  assertsSignature: signedAt,
  /** `validator.isUUID(text)` */
  passesRule: ifTruthy(({ call }) => {
    const [text, ...settings] = call.args;
    const data = isInput(text) ? inputAt(call, text) : undefined;
    return data
      ? factsWithin(data, ruleShape(call.name === 'default' ? '' : call.name, settings, call.site).bounds)
      : [];
  }),
};
