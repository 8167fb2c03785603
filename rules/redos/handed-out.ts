import type { Pattern } from '../../analyzer/fold/constant.js';
import type { Lifeline } from '../../analyzer/lifelines/lifeline.js';
import { ForeignToken, ObjectToken } from '../../analyzer/link/tokens.js';
import type { Token } from '../../analyzer/link/tokens.js';
import { memoized } from '../../analyzer/memoized.js';
import type { Program } from '../../analyzer/program.js';
import type { Run } from './runs.js';

export interface HandedOut {
  pattern: Pattern;
  lifeline: Lifeline;
  doubt: number;
}

/** The regexes that a library leaves to others to run: its callers, or a lexer or validator that it depends on. */
export function* handedOut(program: Program, runs: Run[]): Generator<HandedOut> {
  const { folder, lifelines, linked, reach } = program;
  for (const lifeline of lifelines) {
    const token = linked.exports.regexes.get(lifeline.registration);
    for (const pattern of token ? folder.patternsOf(token) : []) yield { pattern, lifeline, doubt: 0 };
  }
  if (!lifelines.some(({ kind }) => kind === 'export')) return;

  const runHere = new Set(runs.flatMap(({ patterns }) => patterns.map(({ pattern }) => pattern.source)));
  const patternsIn = memoized((token: Token): Pattern[] =>
    withFields(token)
      .flatMap((held) => folder.patternsOf(held))
      .filter(({ source }) => !runHere.has(source)),
  );
  const given = new Set<Pattern>();
  for (const call of linked.linker.calls.all) {
    const isForeign = call.callee.tokens.some((token) => token instanceof ForeignToken && !token.isInert);
    if (!isForeign || call.targets.length > 0 || !reach.isOnALifeline(call.frame)) continue;
    const patterns = call.args.flatMap(({ tokens }) => tokens.flatMap(patternsIn)).filter((one) => !given.has(one));
    const visit = patterns.length > 0 && program.visits(call).find(({ lifeline }) => lifeline.kind === 'export');
    if (!visit) continue;
    for (const pattern of patterns) {
      given.add(pattern);
      yield { pattern, lifeline: visit.lifeline, doubt: 1 };
    }
  }
}

const withFields = (token: Token): Token[] =>
  token instanceof ObjectToken && !token.owner ? token.stores.flatMap(({ value }) => value.tokens) : [token];
