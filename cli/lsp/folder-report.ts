import { relative } from 'node:path';
import { reportOf } from '../../api/report.js';
import type { Scan } from '../../api/scan.js';
import { annotationsOf } from '../../reports/ci/annotation.js';
import { gapsOf, keepEnds, number, understood, verdict } from '../../reports/wording.js';
import type { Settings } from '../scan-settings.js';
import type { FolderReport } from './messages.js';

const MOST_GAPS = 6;

/** JavaScript ends a line at these, and the protocol does not. */
const UNICODE_LINE_END = /[\u2028\u2029]/;

export function folderReportOf(
  scan: Scan,
  { minConfidence, confirm }: Settings,
  buffers: Iterable<string>,
): FolderReport {
  const { root, result, sourceOf } = scan;
  const { findings, lifelines, coverage } = result;
  const asPrinted = { ...reportOf(scan, 'pretty', { minConfidence, cwd: root }), pathOf: (file: string) => file };
  const gaps = gapsOf(asPrinted).map(({ kind, where, reason }) => `${where} (${kind}): ${reason}`);
  const places = [
    ...findings.flatMap((finding) => [finding, ...finding.trace, ...finding.related]),
    ...lifelines.flatMap((lifeline) => [lifeline, ...lifeline.vertices]),
  ];
  const texts = [...new Set(places.map(({ file }) => file))].map((file) => [file, sourceOf(file) ?? ''] as const);
  return {
    kind: 'report',
    root,
    annotations: annotationsOf(asPrinted),
    lifelines,
    coverage,
    summary: [
      verdict(asPrinted),
      ...understood(result),
      ...keepEnds(gaps, MOST_GAPS, (rest) => `${number(rest)} more`),
    ],
    minConfidence,
    confirming: confirm,
    buffersRead: new Set([...buffers].filter((path) => sourceOf(relative(root, path)) !== undefined)),
    oddTexts: new Map(texts.filter(([, text]) => UNICODE_LINE_END.test(text))),
  };
}
