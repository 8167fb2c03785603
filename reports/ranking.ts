import { LEVELS, type Finding, type Level } from '../analyzer/result.js';
import { isDoubtful } from './report.js';

/** For ordering: a stall without limit outranks any figure. */
const stallOf = ({ cost }: Finding): number => cost.estimateMs ?? Number.MAX_VALUE;

/**
 * What has stalled a running service comes first, then what can fail the run, then by severity and stall. Ties keep
 * the result's own order.
 */
export function worstFirst(findings: readonly Finding[], minConfidence: Level): Finding[] {
  return findings.toSorted(
    (a, b) =>
      (b.seen?.totalMs ?? -1) - (a.seen?.totalMs ?? -1) ||
      Number(isDoubtful(a, minConfidence)) - Number(isDoubtful(b, minConfidence)) ||
      LEVELS.indexOf(b.severity) - LEVELS.indexOf(a.severity) ||
      stallOf(b) - stallOf(a),
  );
}
