import { relative } from 'node:path';
import type { Choices } from '../api/choices.js';
import { reportOf } from '../api/report.js';
import type { Scan } from '../scheduler/scan.js';
import { groupBy } from '../classifier/group-by.js';
import { annotationsByPlace } from '../reports/ci/annotation.js';
import { gapsOf, keepEnds, number, understood, verdict } from '../reports/wording.js';
import type { FolderReport } from './messages.js';

const MOST_GAPS = 6;

/** JavaScript ends a line at these, and the protocol does not. */
const hasUnicodeLineEnd = (text: string): boolean => text.includes('\u2028') || text.includes('\u2029');

export function folderReportOf(
  scan: Scan,
  { minConfidence, confirm }: Choices,
  buffers: Iterable<string>,
): FolderReport {
  const { root, result, sourceOf } = scan;
  const { findings, lifelines, coverage } = result;
  const asPrinted = { ...reportOf(scan, 'pretty', { minConfidence, cwd: root }), pathOf: (file: string) => file };
  const gaps = gapsOf(asPrinted).map(({ kind, where, reason }) => `${where} (${kind}): ${reason}`);
  const files = new Set(findings.flatMap((one) => [one, ...one.trace, ...one.related]).map(({ file }) => file));
  for (const lifeline of lifelines) for (const { file } of [lifeline, ...lifeline.vertices]) files.add(file);
  const byFile = groupBy(lifelines, ({ file }) => file);
  const texts = [...files].map((file) => [file, sourceOf(file) ?? ''] as const);
  return {
    kind: 'report',
    root,
    annotations: annotationsByPlace(asPrinted),
    lifelinesByFile: new Map([...byFile].map(([file, here]) => [file, JSON.stringify(here)])),
    lifelineCount: lifelines.length,
    coverage,
    summary: [
      verdict(asPrinted),
      ...understood(result),
      ...keepEnds(gaps, MOST_GAPS, (rest) => `${number(rest)} more`),
    ],
    minConfidence,
    confirming: confirm,
    buffersRead: new Set([...buffers].filter((path) => sourceOf(relative(root, path)) !== undefined)),
    oddTexts: new Map(texts.filter(([, text]) => hasUnicodeLineEnd(text))),
  };
}
