import type { Finding, Step } from '../analyzer/result.js';
import { escapeHtml, escapeMarkdown, markdownBlock, markdownCode } from './escape.js';
import { excerptsFrom, type Excerpts } from './excerpt.js';
import { asOne, byCause } from './ranking.js';
import { isDoubtful, type Report } from './report.js';
import { UNEXPLAINED, unexplainedStalls } from './seen.js';
import {
  count,
  factsOf,
  gapsOf,
  keepEnds,
  number,
  shortened,
  stall,
  understood,
  verdict,
  withCode,
} from './wording.js';

/** GitHub drops a job summary of over 1 MiB, and a reader gives up long before. */
const MOST = { findings: 100, findingBytes: 900_000, steps: 20, gaps: 20 };

/** For a job summary or a comment: a table of the findings, worst first, then each in a fold. */
export function markdown(report: Report): string {
  const excerpts = excerptsFrom(report.sourceOf);
  const findings = byCause(report.result.findings, report.minConfidence).map(asOne);
  let bytes = 0;
  const shown = findings
    .slice(0, MOST.findings)
    .map((finding) => ({ row: row(finding, report), fold: fold(finding, report, excerpts) }))
    .filter(({ row, fold }) => (bytes += Buffer.byteLength(row + fold)) <= MOST.findingBytes);
  const unlisted = findings.length - shown.length;

  const header = ['| Severity | Access | Stall | Lifeline | Rule | Place |', '| --- | --- | --- | --- | --- | --- |'];
  const blocks = [
    '## ehp-scan',
    `**${verdict(report)}**`,
    shown.length > 0 && [...header, ...shown.map(({ row }) => row)].join('\n'),
    unlisted > 0 && `Not listed here: ${count(unlisted, 'more finding')}. The HTML and JSON reports have them all.`,
    ...shown.map(({ fold }) => fold),
    stallList(report),
    understood(report.result).join(' '),
    gapList(report),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function row(finding: Finding, { minConfidence, pathOf }: Report): string {
  const cell = (text: string): string => markdownCode(shortened(text, 200), { inTable: true });
  const [first, ...others] = finding.lifelines;
  const cells = [
    finding.severity + (isDoubtful(finding, minConfidence) ? ` (${finding.confidence} confidence)` : ''),
    finding.access,
    stall(finding.cost),
    first === undefined ? 'none known' : cell(first) + (others.length > 0 ? ` and ${number(others.length)} more` : ''),
    cell(finding.rule),
    cell(`${pathOf(finding.file)}:${finding.line}`),
  ];
  return `| ${cells.join(' | ')} |`;
}

function fold(finding: Finding, report: Report, excerpts: Excerpts): string {
  const where = ({ file, line }: Pick<Step, 'file' | 'line'>): string => `${report.pathOf(file)}:${line}`;
  const steps = (label: string, all: readonly Step[], bullet: string): string[] => {
    const items = all.map((step) => `${markdownCode(where(step))} ${prose(step.note)}`);
    const kept = keepEnds(items, MOST.steps, (omitted) => `… ${count(omitted, 'more step')}`);
    return items.length === 0 ? [] : [`- **${label}:**`, ...kept.map((item) => `  ${bullet} ${item}`)];
  };
  const notes = [
    ...steps('changed', finding.changes ?? [], '-'),
    ...steps('path', finding.trace, '1.'),
    ...steps('see', finding.related, '-'),
    ...factsOf(finding, report).map(
      ({ label, text, code }) => `- **${label}:** ${code ? markdownCode(text) : prose(text)}`,
    ),
  ];
  const lines = excerpts(finding, { context: 1, width: 110 });
  const frame = lines.map(({ before, marked, after }) => before + marked + after).join('\n');
  const title = `<b>${finding.severity}</b> ${escapeHtml(finding.rule)} at <code>${escapeHtml(where(finding))}</code>`;
  return [
    `<details>\n<summary>${title}</summary>`,
    prose(finding.message),
    ...(lines.length > 0 ? [markdownBlock(frame, 'js')] : []),
    notes.join('\n'),
    '</details>',
  ].join('\n\n');
}

const prose = (text: string): string => withCode(text.trim(), escapeMarkdown, markdownCode);

function stallList(report: Report): string {
  const items = unexplainedStalls(report).map(({ where, text }) => {
    return `- ${markdownCode(shortened(where, 200))} ${escapeMarkdown(shortened(text, 400))}`;
  });
  return items.length > 0 ? [`**${UNEXPLAINED}**`, '', ...items].join('\n') : '';
}

function gapList(report: Report): string {
  const gaps = gapsOf(report);
  const items = gaps.slice(0, MOST.gaps).map(({ kind, where, reason }) => {
    return `- ${kind}: ${markdownCode(shortened(where, 200))} ${escapeMarkdown(shortened(reason, 200))}`;
  });
  if (gaps.length > MOST.gaps) items.push(`- and ${number(gaps.length - MOST.gaps)} more`);
  return items.join('\n');
}
