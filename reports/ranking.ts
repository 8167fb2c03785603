import { LEVELS, type Finding, type Level } from '../analyzer/result.js';
import { isDoubtful } from './report.js';

/** For ordering: a stall without limit outranks any figure. */
const stallOf = ({ cost }: Finding): number => cost.estimateMs ?? Number.MAX_VALUE;

/** What can fail the run comes first, then by severity and stall. Ties keep the result's own order. */
export function worstFirst(findings: readonly Finding[], minConfidence: Level): Finding[] {
  return findings.toSorted(
    (a, b) =>
      Number(isDoubtful(a, minConfidence)) - Number(isDoubtful(b, minConfidence)) ||
      LEVELS.indexOf(b.severity) - LEVELS.indexOf(a.severity) ||
      stallOf(b) - stallOf(a),
  );
}
