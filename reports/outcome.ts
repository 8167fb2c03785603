import { atLeast, needsAtMost, type Access, type Level, type ScanResult } from '../analyzer/result.js';
import { isDoubtful } from './report.js';
import { count } from './wording.js';

export interface Thresholds {
  failOn: Level | 'never';
  /** Findings that need more access than this do not fail the run. */
  failFor?: Access;
  minConfidence: Level;
}

export function failsRun({ findings }: ScanResult, { failOn, failFor = 'admin', minConfidence }: Thresholds): boolean {
  if (failOn === 'never') return false;
  return findings.some(
    (finding) =>
      atLeast(finding.severity, failOn) && needsAtMost(finding.access, failFor) && !isDoubtful(finding, minConfidence),
  );
}

/** Why the scan's silence cannot be relied on; empty when it can. */
export function coverageFault({ lifelines, coverage: { skipped, undecided } }: ScanResult): string {
  const faults = [
    lifelines.length === 0 && 'no entry point was recognised',
    skipped.length > 0 && `${count(new Set(skipped.map(({ file }) => file)).size, 'file')} skipped`,
    undecided.length > 0 && `${count(undecided.length, 'question')} undecided`,
  ];
  return faults.filter(Boolean).join(', ');
}
