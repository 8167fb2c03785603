import { createHash } from 'node:crypto';
import type { Finding, Level, Place } from '../../analyzer/result.js';
import { visible } from '../escape.js';
import { asOne, byCause, worstFirst } from '../ranking.js';
import { isDoubtful, type Report } from '../report.js';

/** A finding as a code host shows it: one remark on one line of the repository. */
export interface Annotation {
  finding: Finding;
  at: Place;
  title: string;
  /** One line, safe to show. */
  message: string;
  /** How loud to be: a finding that cannot fail the run is never an error. */
  level: Level;
  /** Unique in the repository, even among services that are scanned apart. */
  fingerprint: string;
}

/** One for each cause. Worst first, because hosts show only the first few. */
export const annotationsOf = (report: Report): Annotation[] =>
  annotated(byCause(report.result.findings, report.minConfidence).map(asOne), report);

/** One for each place, as an editor marks them. */
export const annotationsByPlace = (report: Report): Annotation[] =>
  annotated(worstFirst(report.result.findings, report.minConfidence), report);

function annotated(findings: Finding[], report: Report): Annotation[] {
  const titles = new Map(report.guides.map(({ id, title }) => [id, title]));
  return findings.map((finding) => {
    const path = report.pathOf(finding.file);
    const at = anchorOf(finding);
    const doubtful = isDoubtful(finding, report.minConfidence);
    const sentences = [
      ...(finding.changes ?? []).slice(0, 3).map(({ note }) => `Since the baseline, ${note}.`),
      finding.message.replace(/\.?$/, '.'),
      ...(at.file === finding.file && at.line === finding.line ? [] : [`The slow code is at ${path}:${finding.line}.`]),
      ...(finding.access === 'public' ? [] : [`It needs ${finding.access} access.`]),
      ...(doubtful ? [`Confidence is ${finding.confidence}.`] : []),
    ];
    return {
      finding,
      at,
      title: titles.get(finding.rule) ?? finding.rule,
      message: visible(sentences.join(' ')),
      level: doubtful ? 'low' : finding.severity,
      fingerprint: createHash('sha256').update(`${path}\0${finding.fingerprint}`).digest('hex').slice(0, 32),
    };
  });
}

/** A line that the author can see in their own diff: what changed, or the last step before a dependency. */
function anchorOf(finding: Finding): Place {
  const candidates = [...(finding.changes ?? []), finding, ...finding.trace.toReversed()];
  return candidates.find(({ file }) => !file.split('/').includes('node_modules')) ?? finding;
}
