import type { Finding, Lifeline } from '../../analyzer/result.js';
import { visible } from '../escape.js';
import { asOne, byCause, worstFirst } from '../ranking.js';
import type { Report } from '../report.js';
import { UNEXPLAINED, unexplainedStalls } from '../seen.js';
import { gapsOf, NO_LIFELINE, number, understood, verdict } from '../wording.js';
import { FindingPrinter } from './finding.js';
import { paintFor, PLAIN_TERMINAL, SEVERITY_COLOURS, wrap, type Terminal } from './terminal.js';

/** Of each kind of gap; JSON lists them all. */
const MOST_GAPS = 10;

/** Findings under the lifeline that they cost most, the worst lifeline first, and then what was understood. */
export function pretty(report: Report, terminal: Terminal = PLAIN_TERMINAL): string {
  const printer = new FindingPrinter(report, terminal);
  const lifelines = new Map(report.result.lifelines.map((lifeline) => [lifeline.id, lifeline]));
  const manyPackages = new Set(report.result.lifelines.map((lifeline) => lifeline.package)).size > 1;
  const { bold, dim, underline } = paintFor(terminal);

  const heading = (name: string, lifeline: Lifeline | undefined): string => {
    const title = bold(underline(visible(name)));
    if (!lifeline) return title;
    const owner = manyPackages ? ` in ${lifeline.package}` : '';
    return `${title}  ${dim(visible(`${report.pathOf(lifeline.file)}:${lifeline.line}${owner}`))}`;
  };

  const blocks = [...byLifeline(report)].flatMap(([id, findings]) => [
    heading(findings[0]?.lifelines[0] ?? NO_LIFELINE, lifelines.get(id)),
    ...findings.map((finding) => printer.print(finding).join('\n')),
  ]);
  const stalls = unexplainedStalls(report).map(({ where, text }) => `  ${visible(where)}  ${dim(visible(text))}`);
  if (stalls.length > 0) blocks.push(heading(UNEXPLAINED, undefined), stalls.join('\n'));
  return [...blocks, summary(report, terminal)].join('\n\n');
}

function byLifeline({ result, minConfidence }: Report): Map<string, Finding[]> {
  const groups = new Map<string, Finding[]>();
  for (const finding of byCause(result.findings, minConfidence).map(asOne)) {
    const [id = ''] = finding.lifelineIds;
    if (!groups.get(id)?.push(finding)) groups.set(id, [finding]);
  }
  return groups;
}

/** The closing lines, which also stand alone beside a format meant for machines. */
export function summary(report: Report, terminal: Terminal): string {
  const paint = paintFor(terminal);
  const gaps = gapsOf(report);
  const gapLines = (['skipped', 'undecided'] as const).flatMap((wanted) => {
    const all = gaps.filter(({ kind }) => kind === wanted);
    const lines = all.slice(0, MOST_GAPS).map(({ where, reason }) => visible(`${where}: ${reason}`));
    if (all.length > MOST_GAPS) lines.push(`${number(all.length - MOST_GAPS)} more, which --format json lists`);
    return lines.map((line) => `${paint.yellow(`${wanted}:`)} ${line}`);
  });

  const [worst] = worstFirst(report.result.findings, report.minConfidence);
  const allUnderstood = gaps.length === 0 && report.result.lifelines.length > 0;
  const tint = paint[worst ? SEVERITY_COLOURS[worst.severity] : allUnderstood ? 'green' : 'yellow'];
  const sentences = [
    paint.bold(tint(verdict(report))),
    ...(worst ? [paint.dim(`For more about a rule, run \`ehp-scan explain ${visible(worst.rule)}\`.`)] : []),
    ...understood(report.result),
  ];
  const unused = (report.result.unusedIgnores ?? []).map(
    ({ file, line, rule }) =>
      `${paint.yellow('unused ignore:')} ${visible(`${report.pathOf(file)}:${line}: no ${rule} finding to silence`)}`,
  );
  return `${[...sentences.flatMap((sentence) => wrap(sentence, terminal.width)), ...gapLines, ...unused].join('\n')}\n`;
}
