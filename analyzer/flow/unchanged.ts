/** `clean(name) === name`: text that a cleaning leaves as it is holds nothing of what the cleaning takes out. */
import { boundAt } from '../evaluate/binder.js';
import { replaced } from '../evaluate/builtins/constants.js';
import { membersOf, Unknown } from '../evaluate/values.js';
import type { Inflow, Value } from '../evaluate/values.js';
import { traitsStoppedBy } from '../models/probes.js';
import { PATH_FORMS } from '../models/traits.js';
import type { Traits } from '../models/traits.js';
import { factsAbout } from './facts.js';
import type { Fact } from './facts.js';

export function unchangedBy(cleaned: Value, text: Unknown): Fact[] {
  const [only] = membersOf(cleaned).filter((one) => one instanceof Unknown);
  const stops = only && stoppedBetween(only, (value) => value === text);
  return stops ? factsAbout(text, { stops }) : [];
}

/** Undefined unless `result` is made from the text by a chain of calls. */
function stoppedBetween(result: Unknown, isText: (value: Unknown) => boolean): Traits | undefined {
  if (isText(result)) return 0;
  const [only, another] = result.isCyclic ? [] : result.inflows;
  if (!only?.from || another) return undefined;
  if (only.kind === 'summary')
    return stoppedBetween(only.from, (value) => [boundAt(only.edge, value)].some((given) => given && isText(given)));
  const before = only.kind === 'effect' || only.kind === 'same' ? stoppedBetween(only.from, isText) : undefined;
  return before === undefined ? undefined : before | stoppedBy(only);
}

function stoppedBy(inflow: Inflow): Traits {
  if (inflow.kind !== 'effect') return 0;
  if (inflow.effect === 'safeFileName') return PATH_FORMS;
  const [pattern, substitute] = inflow.call.args;
  if (inflow.effect !== 'replaced' || typeof substitute !== 'string') return 0;
  return traitsStoppedBy((sample) =>
    (replaced(sample, pattern, substitute, false) ?? sample) === sample ? sample : undefined,
  );
}
