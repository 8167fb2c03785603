import { visible } from '../escape.js';
import type { Report } from '../report.js';
import { count, factsOf, gapsOf, NO_ENTRY_POINT, someOf } from '../wording.js';
import { annotationsOf, type Annotation } from './annotation.js';

const COMMANDS = { high: 'error', medium: 'warning', low: 'notice' } as const;

const MOST_PLACES = 20;

/** Workflow commands, which GitHub Actions shows on the lines of a pull request. */
export function github(report: Report): string {
  const gaps = gapsOf(report).map(({ where }) => where);
  const warnings = [
    ...(report.result.lifelines.length === 0 ? [NO_ENTRY_POINT] : []),
    ...(gaps.length > 0 ? [`${count(gaps.length, 'place')} could not be analysed: ${someOf(gaps, 5)}.`] : []),
  ];
  return [
    ...annotationsOf(report).map((annotation) => annotate(annotation, report)),
    ...warnings.map((warning) => command('warning', { title: 'ehp-scan' }, [warning])),
  ].join('');
}

function annotate({ finding, at, title, message, level }: Annotation, report: Report): string {
  const properties = {
    file: report.pathOf(at.file),
    line: at.line,
    endLine: at.endLine,
    // GitHub takes columns only within one line.
    ...(at.endLine === at.line && { col: at.column, endColumn: at.endColumn }),
    title: `${title} (${finding.rule})`,
  };
  const facts = factsOf(finding, report).map(({ label, text }) => `${label}: ${text}`);
  const related = finding.related.map(({ file, line, note }) => `see: ${report.pathOf(file)}:${line} ${note}`);
  return command(COMMANDS[level], properties, [message, '', ...related.slice(0, MOST_PLACES), ...facts]);
}

function command(name: string, properties: Record<string, string | number>, lines: string[]): string {
  const pairs = Object.entries(properties).map(([key, value]) => `${key}=${escapeProperty(String(value))}`);
  return `::${name} ${pairs.join(',')}::${lines.map(escapeData).join('%0A')}\n`;
}

const escapeData = (text: string): string => visible(text).replaceAll('%', '%25');

const escapeProperty = (text: string): string => escapeData(text).replaceAll(':', '%3A').replaceAll(',', '%2C');
