/**
 * `text.replace(/\W+/g, '-').replace(/^-+|-+$/g, '')`: the second regex is slow only on a run of dashes, and the first
 * leaves none. Only the calls chained before the regex, in its own function, are seen.
 */
import { UNKNOWN } from '../../analyzer/fold/constant.js';
import type { Folder } from '../../analyzer/fold/folder.js';
import { replaced } from '../../analyzer/fold/operations.js';
import type { Call, Node } from '../../analyzer/link/graph.js';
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
export function collapsedIn(subject: Node, { parts }: SlowInput, folder: Folder): Alphabet {
  const rewrites = rewritesBefore(subject, folder);
  const rewritten: Rewrite = (text) => rewrites.reduce((result, rewrite) => rewrite(result), text);
  // A run can also be made by replacing another character, or by taking out what stands between.
  const canRun = (character: string): boolean =>
    CHARACTERS.flatMap((other) => [other, character + other]).some((unit) =>
      rewritten(`x${unit.repeat(RUN)}x`.repeat(RUNS)).includes(character.repeat(RUN)),
    );
  const repeated = parts.map(({ pump }) => pump).filter((pump) => pump.length === 1);
  return alphabetOf(repeated.filter((character) => rewrites.length > 0 && !canRun(character)).join(''));
}

function rewritesBefore({ call }: Node, folder: Folder): Rewrite[] {
  const rewrite = call?.targets.length === 0 ? rewriteBy(call, folder) : undefined;
  return rewrite && call?.receiver ? [...rewritesBefore(call.receiver, folder), rewrite] : [];
}

function rewriteBy({ name, args }: Call, folder: Folder): Rewrite | undefined {
  if (ONLY_SHORTENS.test(name)) return (text) => text;
  if (name === 'toLowerCase' || name === 'toUpperCase') return (text) => text[name]();
  if (name !== 'replace' && name !== 'replaceAll') return undefined;
  const [pattern, ...otherPatterns] = folder.constants(args[0]);
  const [substitute, ...otherSubstitutes] = folder.constants(args[1]);
  const isFixed = pattern !== UNKNOWN && otherPatterns.length + otherSubstitutes.length === 0;
  if (!isFixed || typeof substitute !== 'string') return undefined;
  return (text) => replaced(text, pattern, substitute, name === 'replaceAll') ?? text;
}
