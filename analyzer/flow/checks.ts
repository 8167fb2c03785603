/** What the outcome of a built-in or library call proves about its operands. Model rows name these. */
import { UNKNOWN_TEXT } from '../fold/constant.js';
import type { Folder } from '../fold/folder.js';
import { ELEMENT } from '../ir.js';
import { basesAt } from '../link/endpoints.js';
import type { Call, Node } from '../link/graph.js';
import { isList } from '../link/registry.js';
import { ObjectToken } from '../link/tokens.js';
import { alphabetOf, ANY_CHARACTER, canSpell } from '../regex/alphabet.js';
import { acceptedBy, alwaysMatched, safeRegExp } from '../regex/language.js';
import type { EffectName } from './effects.js';
import { accessOf, either, factsAbout, HARMLESS } from './limits.js';
import type { Facts } from './limits.js';
import { traitsBeyond, traitsStoppedBy } from './probes.js';
import { chainsPassed, conforms, passesRule } from './schemas/calls.js';
import { signed, signedWith } from './signatures.js';
import * as T from './traits.js';

/** `returned` only says that the call did not throw. */
export type Outcome = 'truthy' | 'falsy' | 'returned';

export interface Evidence {
  call: Call;
  outcome: Outcome;
  /** Set when the outcome is that of a field of the result, as in `schema.safeParse(x).success`. */
  field?: string;
  folder: Folder;
  /** What follows from a value's being truthy or falsy. */
  factsIf: (node: Node, outcome: Outcome) => Facts;
  /** What follows, about the callback's own values, from its result. */
  factsIfCallback: (outcome: Outcome) => Facts;
}

export type Check = (evidence: Evidence) => Facts;

/** A path that is free of `..` after these was free of it before. */
const KEEPS_DOTS: EffectName[] = ['text', 'split', 'decoded', 'pathNormalised'];
const BUILDS_A_PATH: EffectName[] = ['pathNormalised', 'pathJoined', 'pathResolved'];

/** A table or list of the program's own, as against one that came with the request. */
export const isOwnCollection = (node: Node | undefined): boolean =>
  node?.tokens.some((token) => token instanceof ObjectToken) ?? false;

/** Of `path.relative(root, file)`, the file. */
function relativeTo({ inflows }: Node): Node | undefined {
  const relative = inflows?.find((inflow) => inflow.kind === 'derive' && inflow.row.effect === 'pathRelative');
  return relative?.kind === 'derive' ? relative.from : undefined;
}

/** The text was found not to hold `part`, anywhere or at its start. */
function lacking(text: Node | undefined, part: string, where: 'anywhere' | 'start'): Facts {
  if (!text || part === '') return [];
  const file = relativeTo(text);
  if (file && part.startsWith('..')) return factsAbout(file, { stops: T.ESCAPE }, BUILDS_A_PATH);
  const sought = part.replaceAll(UNKNOWN_TEXT, '/');
  const stops = traitsStoppedBy((sample) =>
    (where === 'start' ? sample.startsWith(sought) : sample.includes(sought)) ? undefined : sample,
  );
  const alphabet = part.length === 1 && where === 'anywhere' ? ANY_CHARACTER & ~alphabetOf(part) : ANY_CHARACTER;
  return part === UNKNOWN_TEXT ? [] : factsAbout(text, { stops, alphabet }, where === 'anywhere' ? KEEPS_DOTS : []);
}

/** A path that starts with a folder is in it, unless dots that were never resolved lead out again. */
export function startingWith(text: Node | undefined, prefix: string): Facts {
  const isResolved = text?.inflows?.some(
    (inflow) => inflow.kind === 'derive' && BUILDS_A_PATH.some((effect) => effect === inflow.row.effect),
  );
  // A known prefix such as `/static` is a route, which dots can follow and normalising then turns into anything.
  if (prefix === '/' || prefix === '') return [];
  return isResolved
    ? factsAbout(text, { stops: T.ESCAPE }, BUILDS_A_PATH)
    : factsAbout(text, { stops: T.ABSOLUTE | T.CLIMBING });
}

/** `path.sep` is the one library string that checks compare with. */
function soughtText({ call, folder }: Evidence): string {
  const made = call.args[0]?.instruction;
  const [text = UNKNOWN_TEXT, another] = made?.op === 'load' && made.key === 'sep' ? ['/'] : folder.texts(call.args[0]);
  return another === undefined ? text : UNKNOWN_TEXT;
}

function regexTest(regex: Node | undefined, text: Node | undefined, { outcome, folder, call }: Evidence): Facts {
  const patterns = folder.patterns(regex);
  if (outcome === 'returned' || patterns.length === 0) return [];
  const file = text && relativeTo(text);
  return either(
    patterns.map(({ source, flags }) => {
      if (outcome === 'truthy') {
        const { alphabet, maxLength } = acceptedBy(source, flags);
        const stops = traitsBeyond((sample) => canSpell(alphabet, sample));
        return factsAbout(text, { stops, alphabet, maxLength, maxCount: maxLength, boundAt: call });
      }
      const stops = traitsStoppedBy((sample) => (safeRegExp(source, flags, sample)?.test(sample) ? undefined : sample));
      if (file && stops & T.CLIMBING) return factsAbout(file, { stops: T.ESCAPE }, BUILDS_A_PATH);
      return factsAbout(text, { stops, alphabet: ANY_CHARACTER & ~alwaysMatched(source, flags) }, KEEPS_DOTS);
    }),
  );
}

/** What the callback proves about its first parameter holds for every element. */
function forEachElement({ call, factsIfCallback }: Evidence, outcome: Outcome): Facts {
  if (!call.receiver) return [];
  const { root, fields } = accessOf(call.receiver);
  const facts = factsIfCallback(outcome)?.filter((fact) => fact.root.param === 0) ?? [];
  return facts.map((fact) => ({ ...fact, root, fields: [...fields, ELEMENT, ...fact.fields] }));
}

function signedAt({ call }: Evidence): Facts {
  return call.rows
    .flatMap((row) => (row.signed ? basesAt(call, row.signed) : []))
    .flatMap((message) => signed(message));
}

const ifTruthy =
  (check: Check): Check =>
  (evidence) =>
    evidence.outcome === 'truthy' ? check(evidence) : [];

export const CHECKS = {
  /** `text.includes('..')`, or `ALLOWED.includes(name)`. */
  includes: (evidence): Facts => {
    const { call, outcome, folder } = evidence;
    if (outcome === 'falsy') return lacking(call.receiver, soughtText(evidence), 'anywhere');
    const isListed = isOwnCollection(call.receiver) || folder.constants(call.receiver).every(Array.isArray);
    return outcome === 'truthy' && isListed ? factsAbout(call.args[0], HARMLESS, ['text']) : [];
  },
  startsWith: (evidence): Facts => {
    const { call, outcome } = evidence;
    if (outcome === 'falsy') return lacking(call.receiver, soughtText(evidence), 'start');
    return outcome === 'truthy' ? startingWith(call.receiver, soughtText(evidence)) : [];
  },
  /** `Object.hasOwn(TABLE, name)` */
  keyOfFirst: ifTruthy(({ call }) => (isOwnCollection(call.args[0]) ? factsAbout(call.args[1], HARMLESS) : [])),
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
    outcome === 'falsy' && !call.args[0]?.tokens.some(isList) ? factsAbout(call.args[0], { maxCount: 0 }) : [],
  /** An address, a UUID or the like: short, and of a fixed form. */
  isIdentifier: ifTruthy(({ call }) => factsAbout(call.args[0], HARMLESS)),
  /** Throws unless its first argument is harmless. */
  assertsHarmless: ({ call }): Facts => factsAbout(call.args[0], HARMLESS),
  every: (evidence): Facts => (evidence.outcome === 'truthy' ? forEachElement(evidence, 'truthy') : []),
  some: (evidence): Facts => {
    const { call, outcome, factsIfCallback } = evidence;
    if (outcome === 'falsy') return forEachElement(evidence, 'falsy');
    // `ROOTS.some((root) => file.startsWith(root))` speaks of what the callback captured.
    return (outcome === 'truthy' ? (factsIfCallback('truthy') ?? []) : []).flatMap((fact) => {
      const made = fact.root.instruction;
      if (made?.op !== 'outer' || fact.root.frame.parent !== call.frame) return [];
      const { root, fields } = accessOf(call.frame.node(made.value));
      return { ...fact, root, fields: [...fields, ...fact.fields] };
    });
  },
  each: (evidence): Facts => forEachElement(evidence, 'returned'),
  /** Throws unless its first argument is truthy. */
  asserts: ({ call, factsIf }): Facts => (call.args[0] ? factsIf(call.args[0], 'truthy') : []),
  /** Its result is as truthy as its first argument. */
  truthiness: ({ call, outcome, factsIf }): Facts =>
    call.args[0] && outcome !== 'returned' ? factsIf(call.args[0], outcome) : [],
  /** `timingSafeEqual(expected, given)` */
  sameDigest: ifTruthy(({ call }) => call.args.flatMap((arg) => signedWith(arg))),
  /** It is true, or comes back at all, only if the message at the row's `signed` has the right signature. */
  signatureHolds: ifTruthy(signedAt),
  assertsSignature: signedAt,
  conforms,
  passesRule,
  chainsPassed,
  throws: (): Facts => undefined,
} satisfies Record<string, Check>;

export type CheckName = keyof typeof CHECKS;
