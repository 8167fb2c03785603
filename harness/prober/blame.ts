import { join } from 'node:path';
import type { Place } from '../../analyzer/result.js';
import type { Frame } from '../../runtime/events.js';
import type { Case, Plan } from '../plan.js';
import { HOST } from './launch.js';
import type { Blame } from './timeline.js';

export const pathsOf = (file: string, { root, originalRoot }: Plan): string[] => [
  join(root, file),
  join(originalRoot, file),
];

/** Whether a stack shows the finding's code at work. */
export function blameFor({ culprit, finding }: Case, plan: Plan): Blame {
  if (culprit.kind === 'body-parser') return (_, api) => api === 'JSON.parse';
  if (culprit.kind === 'exported-regex') return (stack) => innermost(stack)?.file === HOST;

  const paths = pathsOf(finding.file, plan);
  const isInside = (frame?: Frame): boolean => paths.includes(frame?.file ?? '') && covers(culprit.region, frame);
  // The callback of a `replace` is called by the regex, but is not its work.
  return (stack) => (finding.rule === 'redos' ? isInside(innermost(stack)) : stack.some(isInside));
}

const innermost = (stack: Frame[]): Frame | undefined => stack.find(({ file }) => file && !file.startsWith('node:'));

function covers({ line, column, endLine, endColumn }: Place, frame?: Frame): boolean {
  const [row, offset] = [frame?.line ?? 0, frame?.column ?? 0];
  return (
    (row > line || (row === line && offset >= column)) && (row < endLine || (row === endLine && offset < endColumn))
  );
}
