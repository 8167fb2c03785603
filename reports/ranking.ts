import { ACCESS_LEVELS, LEVELS, type Finding, type Level, type Step } from '../analyzer/result.js';
import { isDoubtful } from './report.js';

/** For ordering: a stall without limit outranks any figure. */
const stallOf = ({ cost }: Finding): number => cost.estimateMs ?? Number.MAX_VALUE;

/**
 * What has stalled a running service comes first, then what can fail the run, then by severity, access and stall. Ties keep
 * the result's own order.
 */
export function worstFirst(findings: readonly Finding[], minConfidence: Level): Finding[] {
  return findings.toSorted(
    (a, b) =>
      (b.seen?.totalMs ?? -1) - (a.seen?.totalMs ?? -1) ||
      Number(isDoubtful(a, minConfidence)) - Number(isDoubtful(b, minConfidence)) ||
      LEVELS.indexOf(b.severity) - LEVELS.indexOf(a.severity) ||
      ACCESS_LEVELS.indexOf(a.access) - ACCESS_LEVELS.indexOf(b.access) ||
      stallOf(b) - stallOf(a),
  );
}

/** The findings that one change mends, the worst first. */
export type Cause = [Finding, ...Finding[]];

/** What people are shown: each cause once, the worst first. */
export function byCause(findings: readonly Finding[], minConfidence: Level): Cause[] {
  const causes = new Map<string, Cause>();
  for (const finding of worstFirst(findings, minConfidence))
    if (!causes.get(finding.cause)?.push(finding)) causes.set(finding.cause, [finding]);
  return [...causes.values()];
}

/** A cause as one finding: its worst, with the other places among those to see. */
export const asOne = ([worst, ...others]: Cause): Finding => ({
  ...worst,
  related: [...worst.related, ...others.map(otherPlace)],
});

function otherPlace({ file, line, column, endLine, endColumn, severity, access, lifelines: [name] }: Finding): Step {
  const note = `the same fix mends this: ${severity}, ${access}${name ? `, on ${name}` : ''}`;
  return { file, line, column, endLine, endColumn, note };
}
