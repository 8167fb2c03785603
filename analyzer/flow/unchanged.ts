/** `clean(name) === name`: text that a cleaning leaves as it is holds nothing of what the cleaning takes out. */
import { UNKNOWN } from '../fold/constant.js';
import type { Folder } from '../fold/folder.js';
import { replaced } from '../fold/operations.js';
import type { Call, Node } from '../link/graph.js';
import { factsAbout } from './limits.js';
import type { Fact } from './limits.js';
import { traitsStoppedBy } from './probes.js';
import { PATH_FORMS } from './traits.js';
import type { Traits } from './traits.js';

const MAX_HELPERS = 2;

export function unchangedBy(cleaned: Node, text: Node, folder: Folder): Fact[] {
  const stops = cleaned.call ? stoppedBetween(cleaned, text, folder, MAX_HELPERS) : undefined;
  return stops ? factsAbout(text, { stops }) : [];
}

/** Undefined unless `result` is made from `text` by a chain of calls. */
function stoppedBetween(result: Node, text: Node, folder: Folder, helpers: number): Traits | undefined {
  if (result === text) return 0;
  const { call } = result;
  const [target, another] = call?.targets ?? [];
  const isOwnMethod = !target && call?.apis.some(({ module }) => module === '*');
  const operand = isOwnMethod ? call?.receiver : call?.args[0];
  const before = operand && !another ? stoppedBetween(operand, text, folder, helpers) : undefined;
  if (!call || before === undefined) return undefined;
  if (!target) return before | stoppedBy(call, folder);
  const { callee } = target;
  const results = callee.fn.returns
    .map(({ value }) => callee.node(value))
    .filter((end) => end.instruction?.op !== 'const');
  const inside = results.map((end) => (helpers > 0 && stoppedBetween(end, callee.param(0), folder, helpers - 1)) || 0);
  return before | inside.reduce((all, stops) => all & stops, inside[0] ?? 0);
}

function stoppedBy({ name, args, rows }: Call, folder: Folder): Traits {
  if (rows.some(({ effect }) => effect === 'safeFileName')) return PATH_FORMS;
  const [pattern, another] = name.startsWith('replace') ? folder.constants(args[0]) : [];
  if (pattern === undefined || pattern === UNKNOWN || another !== undefined) return 0;
  const [substitute] = folder.constants(args[1]);
  if (typeof substitute !== 'string') return 0;
  const keeps = (sample: string): boolean => (replaced(sample, pattern, substitute, false) ?? sample) === sample;
  return traitsStoppedBy((sample) => (keeps(sample) ? sample : undefined));
}
