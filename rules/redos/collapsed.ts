/**
 * `text.replace(/\W+/g, '-').replace(/^-+|-+$/g, '')`: the second regex is slow only on a run of dashes, and the first
 * leaves none.
 */
import { replaced, Unknown } from '../../analyzer/query/index.js';
import type { Call, Value } from '../../analyzer/query/index.js';
import { alphabetOf } from '../../analyzer/regex/alphabet.js';
import type { Alphabet } from '../../analyzer/regex/alphabet.js';
import type { SlowInput } from '../../analyzer/result.js';

type Rewrite = (text: string) => string;

const RUN = 16;
/** More than a chain of calls that each replace only the first. */
const RUNS = 4;
const CHARACTERS = [...Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)), 'é'];
const ONLY_SHORTENS = /^(?:trim\w*|slice|substr|substring|toString)$/;

/** The characters that the slow input repeats, and that cannot come in a long run in `subject`. */
export function collapsedIn(subject: Value, { parts }: SlowInput): Alphabet {
  const rewrites = rewritesBefore(subject);
  const rewritten: Rewrite = (text) => rewrites.reduce((result, rewrite) => rewrite(result), text);
  // A run can also be made by replacing another character, or by taking out what stands between.
  const canRun = (character: string): boolean =>
    CHARACTERS.flatMap((other) => [other, character + other]).some((unit) =>
      rewritten(`x${unit.repeat(RUN)}x`.repeat(RUNS)).includes(character.repeat(RUN)),
    );
  const repeated = parts.map(({ pump }) => pump).filter((pump) => pump.length === 1);
  return alphabetOf(repeated.filter((character) => rewrites.length > 0 && !canRun(character)).join(''));
}

function rewritesBefore(text: Value): Rewrite[] {
  const [only, another] = text instanceof Unknown && !text.isCyclic ? text.inflows : [];
  if (!only || another) return [];
  if (only.kind === 'same' || only.kind === 'summary') return rewritesBefore(only.from);
  const rewrite = only.kind === 'effect' ? rewriteBy(only.call) : undefined;
  return rewrite ? [...rewritesBefore(only.from), rewrite] : [];
}

function rewriteBy({ name, args }: Call): Rewrite | undefined {
  if (ONLY_SHORTENS.test(name)) return (text) => text;
  if (name === 'toLowerCase' || name === 'toUpperCase') return (text) => text[name]();
  if (name !== 'replace' && name !== 'replaceAll') return undefined;
  const [pattern, substitute] = args;
  if (pattern instanceof Unknown || typeof substitute !== 'string') return undefined;
  return (text) => replaced(text, pattern, substitute, name === 'replaceAll') ?? text;
}
