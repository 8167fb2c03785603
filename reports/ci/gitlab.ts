import { visible, visibleJson } from '../escape.js';
import type { Report } from '../report.js';
import { annotationsOf } from './annotation.js';

const SEVERITIES = { high: 'critical', medium: 'major', low: 'minor' } as const;

/** A Code Quality report, which GitLab shows on a merge request. */
export function gitlab(report: Report): string {
  const entries = annotationsOf(report).map(({ finding, at, message, level, fingerprint }) => ({
    description: `${message} ${visible(finding.advice)}`,
    check_name: finding.rule,
    fingerprint,
    severity: SEVERITIES[level],
    location: { path: report.pathOf(at.file), lines: { begin: at.line, end: at.endLine } },
  }));
  return `${visibleJson(entries, 2)}\n`;
}
