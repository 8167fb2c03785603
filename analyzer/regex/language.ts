import { LRUCache } from 'lru-cache';
import { memoized } from '../memoized.js';
import { alphabetOf, ANY_CHARACTER, type Alphabet } from './alphabet.js';
import type { CharacterSet } from './characters.js';
import { Matcher } from './matcher.js';
import { longestMatch, parsePattern, shortestMatch, type Pattern, type Term } from './pattern.js';

export interface Language {
  alphabet: Alphabet;
  /** In UTF-16 units, as `length` counts. */
  maxLength: number;
}

const ANY_TEXT: Language = { alphabet: ANY_CHARACTER, maxLength: Infinity };
const BEYOND_ASCII = alphabetOf('\x80');

/** What is known of a whole text that passes `.test`. */
export function acceptedBy(source: string, flags: string): Language {
  return withPattern(source, flags, (pattern) => accepted(pattern.root, pattern, false, false)) ?? ANY_TEXT;
}

/** The characters of which every occurrence is matched, so that a failed `.test` or a global replace rules them out. */
export function alwaysMatched(source: string, flags: string): Alphabet {
  const matched = withPattern(source, flags, ({ root, samples, sticky, exact }) => {
    if (sticky) return 0n;
    const missed = alphabetOf(samples.members(samples.all & ~matchedAlone(root)).join(''));
    return ANY_CHARACTER & ~missed & ~(exact ? 0n : BEYOND_ASCII);
  });
  return matched ?? 0n;
}

const CHEAP_STEPS = 500_000;

/** Not sticky, because `split` tries every place whatever the flags say. */
const matcherFor = memoized((pattern: Pattern) => new Matcher({ ...pattern, sticky: false }), new WeakMap());

/** A native RegExp, if running it over `text`, once or globally, is known to be cheap. */
export function safeRegExp(source: string, flags: string, text: string): RegExp | undefined {
  return withPattern(source, flags, (pattern) => {
    const { steps } = matcherFor(pattern).run(text, true, CHEAP_STEPS);
    if (steps > CHEAP_STEPS) return undefined;
    // V8 compiles on first use, and only then refuses a pattern that is too large.
    const native = new RegExp(source, flags);
    native.test(text);
    native.lastIndex = 0;
    return native;
  });
}

/** Start-up runs a table's regexes on each other's sources, and a guard is tried on a score of samples. */
const parsed = new LRUCache<string, { pattern: Pattern | undefined }>({ max: 500 });

/** Undefined for a pattern that is not valid, or cannot be read. */
function withPattern<T>(source: string, flags: string, use: (pattern: Pattern) => T): T | undefined {
  try {
    const key = `${flags}/${source}`;
    const { pattern } = parsed.get(key) ?? { pattern: parsePattern(source, flags) };
    parsed.set(key, { pattern });
    // Under the v flag a class can match a whole string, which a term cannot express.
    return pattern && (pattern.exact || !flags.includes('v')) ? use(pattern) : undefined;
  } catch (error) {
    if (error instanceof RangeError || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** `fromStart` and `toEnd` say that what surrounds the term ties its match to that end of the text. */
function accepted(term: Term, pattern: Pattern, fromStart: boolean, toEnd: boolean): Language {
  if (term.kind === 'capture') return accepted(term.body, pattern, fromStart, toEnd);
  if (term.kind === 'choice') {
    return term.terms
      .map((inner) => accepted(inner, pattern, fromStart, toEnd))
      .reduce((a, b) => ({ alphabet: a.alphabet | b.alphabet, maxLength: Math.max(a.maxLength, b.maxLength) }));
  }
  const starts = fromStart || isAnchored(term, pattern, true);
  let known = starts && (toEnd || isAnchored(term, pattern, false)) ? spelledBy(term, pattern) : ANY_TEXT;

  // A lookahead at the very start sees the whole text too: /^(?=.{1,254}$)…/
  for (const inner of starts && term.kind === 'sequence' ? term.terms : []) {
    if (inner.kind !== 'look') break;
    if (inner.behind || inner.negate) continue;
    const { alphabet, maxLength } = accepted(inner.body, pattern, true, false);
    known = { alphabet: known.alphabet & alphabet, maxLength: Math.min(known.maxLength, maxLength) };
  }
  return known;
}

function isAnchored(term: Term, pattern: Pattern, atStart: boolean): boolean {
  switch (term.kind) {
    case 'look': {
      const { body, behind, negate } = term;
      return negate && behind === atStart && body.kind === 'character' && body.set === pattern.samples.all;
    }
    case 'capture':
      return isAnchored(term.body, pattern, atStart);
    case 'choice':
      return term.terms.every((inner) => isAnchored(inner, pattern, atStart));
    case 'sequence':
      return term.terms.some((inner) => isAnchored(inner, pattern, atStart));
    default:
      return false;
  }
}

function spelledBy(term: Term, { samples, unicode, exact }: Pattern): Language {
  const alphabet = alphabetOf(samples.members(consumed(term)).join('')) | (exact ? 0n : BEYOND_ASCII);
  return { alphabet, maxLength: longestMatch(term) * (unicode && alphabet & BEYOND_ASCII ? 2 : 1) };
}

function consumed(term: Term): CharacterSet {
  if (term.kind === 'character') return term.set;
  if (term.kind === 'look') return 0n;
  if (term.kind === 'backreference') return -1n;
  return 'body' in term ? consumed(term.body) : term.terms.reduce((set, inner) => set | consumed(inner), 0n);
}

/** The characters at which the term is sure to match, taking that character in. */
function matchedAlone(term: Term): CharacterSet {
  switch (term.kind) {
    case 'character':
      return term.set;
    case 'capture':
      return matchedAlone(term.body);
    case 'repeat':
      return term.max > 0 && (term.min === 1 || (term.min === 0 && term.greedy)) ? matchedAlone(term.body) : 0n;
    case 'choice': {
      // An alternative that can match nothing hides those after it.
      const hider = term.terms.findIndex(canBeEmpty);
      return term.terms
        .slice(0, hider < 0 ? undefined : hider + 1)
        .reduce((set, inner) => set | matchedAlone(inner), 0n);
    }
    case 'sequence': {
      const [required, ...others] = term.terms.filter((inner) => !(inner.kind === 'repeat' && inner.min === 0));
      return required && others.length === 0 && !canBeEmpty(required) ? matchedAlone(required) : 0n;
    }
    default:
      return 0n;
  }
}

const canBeEmpty = (term: Term): boolean => shortestMatch(term) === 0;
