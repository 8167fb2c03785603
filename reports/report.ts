import { atLeast, type Finding, type Level, type ScanResult } from '../analyzer/result.js';
import type { RuleGuide } from '../rules/guide.js';

/** All that a format may draw on. Files are named as in the result. */
export interface Report {
  result: ScanResult;
  guides: readonly RuleGuide[];
  version: string;
  /** Findings under it are marked, and do not fail the run. */
  minConfidence: Level;
  sourceOf(file: string): string | undefined;
  /** The path by which this report's reader knows a file. */
  pathOf(file: string): string;
}

export const isDoubtful = (finding: Finding, minConfidence: Level): boolean =>
  !atLeast(finding.confidence, minConfidence);
