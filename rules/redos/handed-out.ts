import { fieldsOf, Obj, Pattern, patternsOf } from '../../analyzer/query/index.js';
import type { Lifeline, Program, Sink, Value } from '../../analyzer/query/index.js';

export interface HandedOut {
  pattern: Pattern;
  lifeline: Lifeline;
  doubt: number;
}

/** A call of a dependency that is given a regex. */
export const HANDING: Sink = { api: 'unknown#Call:', needsNoInput: true };

/** The regexes that a library leaves to others to run: its callers, or a lexer or validator that it depends on. */
export function* handedOut(program: Program): Generator<HandedOut> {
  for (const lifeline of program.lifelines)
    if (lifeline.export?.pattern) yield { pattern: lifeline.export.pattern, lifeline, doubt: 0 };
  for (const call of program.calls(HANDING.api)) {
    const patterns = call.args
      .flatMap(withFields)
      .flatMap(patternsOf)
      .filter(({ source }) => !program.runsOf(source));
    const visit = patterns.length > 0 && program.visits(call).find(({ lifeline }) => lifeline.kind === 'export');
    if (visit) for (const pattern of patterns) yield { pattern, lifeline: visit.lifeline, doubt: 1 };
  }
}

const withFields = (value: Value): Value[] =>
  value instanceof Obj && !value.pattern ? [...fieldsOf(value).values()].map((field) => field.value) : [value];
