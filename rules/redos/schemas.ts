/** Regexes that a schema runs, as in `z.string().regex(…)`. They are reported where the schema names them. */
import type { Input } from '../../analyzer/flow/inputs.js';
import { Path } from '../../analyzer/flow/path.js';
import { validationAt } from '../../analyzer/flow/schemas/calls.js';
import { readerFor } from '../../analyzer/flow/schemas/index.js';
import type { Test } from '../../analyzer/flow/schemas/shape.js';
import { TEXT } from '../../analyzer/flow/traits.js';
import { Pattern } from '../../analyzer/fold/constant.js';
import type { Site } from '../../analyzer/link/graph.js';
import type { Program } from '../../analyzer/program.js';
import { mayBeSlow } from '../../analyzer/regex/plain.js';

export interface SchemaRun {
  site: Site;
  pattern: Pattern;
  inputs: Input[];
}

export function* schemaRunsIn(program: Program): Generator<SchemaRun> {
  const reader = readerFor(program.folder);
  for (const call of program.linked.linker.calls.all) {
    const validation = program.reach.isOnALifeline(call.frame) ? validationAt(call, reader) : undefined;
    if (validation)
      yield* runsOf(validation.shape.tests, (fields) => program.inputs(call, validation.data, TEXT, Path.of(fields)));
  }
  for (const lifeline of program.lifelines)
    for (const { shape } of program.sources.validators.on(lifeline))
      yield* runsOf(shape.tests, (fields) => program.sources.unchecked(lifeline, fields));
}

function* runsOf(tests: Test[], inputsAt: (fields: string[]) => Input[]): Generator<SchemaRun> {
  for (const { runs: pattern, site, fields, passed } of tests) {
    if (!(pattern instanceof Pattern) || !mayBeSlow(pattern.source, pattern.flags, false)) continue;
    const inputs = inputsAt(fields).map((input) =>
      passed && passed.maxLength < input.bytes ? { ...input, bytes: passed.maxLength, limitedBy: 'the schema' } : input,
    );
    if (inputs.length > 0) yield { site, pattern, inputs };
  }
}
