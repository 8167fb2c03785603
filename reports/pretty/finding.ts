import stringWidth from 'fast-string-width';
import type { Finding, Place, Step } from '../../analyzer/result.js';
import { visible } from '../escape.js';
import { excerptsFrom, type Excerpts } from '../excerpt.js';
import { isDoubtful, type Report } from '../report.js';
import { count, factsOf, keepEnds, stall } from '../wording.js';
import { paintFor, SEVERITY_COLOURS, WIDEST, wrap, type Paint, type Terminal } from './terminal.js';

/** A longer path keeps its two ends. */
const MOST_STEPS = 10;
const HELD = { 'event-loop': 'the event loop', 'worker-pool': 'a pool thread' };
const LABEL_WIDTH = 'slow input: '.length;

/** Prints findings in the manner of rustc: a headline, a code frame, then labelled notes. */
export class FindingPrinter {
  readonly #report: Report;
  readonly #width: number;
  readonly #paint: Paint;
  readonly #excerpts: Excerpts;

  constructor(report: Report, terminal: Terminal) {
    this.#report = report;
    this.#width = terminal.width;
    this.#paint = paintFor(terminal);
    this.#excerpts = excerptsFrom(report.sourceOf);
  }

  print(finding: Finding): string[] {
    const { blue } = this.#paint;
    const margin = ' '.repeat(Math.max(2, String(finding.line + 1).length));
    return [
      ...this.#headline(finding),
      `${margin}${blue('-->')} ${this.#where(finding)}`,
      ...this.#frame(finding, margin),
      ...this.#notes(finding, this.#width - margin.length - 3 - LABEL_WIDTH).map((line) => `${margin} ${line}`),
    ];
  }

  #headline(finding: Finding): string[] {
    const { bold, dim, [SEVERITY_COLOURS[finding.severity]]: tint } = this.#paint;
    const doubt = isDoubtful(finding, this.#report.minConfidence) ? dim(` (${finding.confidence} confidence)`) : '';
    const tag = bold(tint(`${finding.severity}[${visible(finding.rule)}]`));
    const lines = wrap(`${tag}${doubt}: ${bold(visible(finding.message))}`, this.#width - 2);
    return lines.map((line, index) => (index === 0 ? line : `  ${line}`));
  }

  #frame(finding: Finding, margin: string): string[] {
    const { blue, bold, [SEVERITY_COLOURS[finding.severity]]: tint } = this.#paint;
    const width = Math.min(this.#width, WIDEST) - margin.length - 3;
    const lines = this.#excerpts(finding, { context: 1, width, measure: stringWidth });
    if (lines.length === 0) return [];

    const bar = `${margin} ${blue('|')}`;
    const rows = lines.flatMap(({ number, before, marked, after }) => {
      const row = `${blue(`${String(number).padStart(margin.length)} |`)} ${before}${marked && bold(marked)}${after}`;
      if (number !== finding.line) return row.trimEnd();
      const label = `holds ${HELD[finding.handler]} ${held(finding)}`;
      return [row, `${bar} ${bold(tint(underline(stringWidth(before), stringWidth(marked), label, width)))}`];
    });
    return [bar, ...rows, bar];
  }

  #notes(finding: Finding, width: number): string[] {
    const { blue, bold, green } = this.#paint;
    const facts = factsOf(finding, this.#report).filter(
      ({ label, text }) => label !== 'pattern' || !finding.message.includes(text),
    );
    const notes = [
      { label: 'changed', lines: this.#steps(finding.changes ?? [], width) },
      { label: 'path', lines: this.#steps(finding.trace, width) },
      { label: 'see', lines: this.#steps(finding.related, width) },
      ...facts.map(({ label, text, code }) => ({
        label,
        lines: code ? [visible(text)] : wrap(visible(text), width),
      })),
    ];
    return notes.flatMap(({ label, lines }) => {
      const name = bold(label === 'fix' ? green(`${label}:`) : `${label}:`);
      const lead = `${blue('=')} ${name}${' '.repeat(LABEL_WIDTH - label.length - 1)}`;
      return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(LABEL_WIDTH + 2)) + line);
    });
  }

  /** Places in one column and notes in the next; where that is too narrow, each note under its place. */
  #steps(all: readonly Step[], width: number): string[] {
    const { cyan, dim } = this.#paint;
    const steps = all.map((step) => ({ where: this.#where(step), note: visible(step.note) }));
    const column = Math.max(0, ...steps.map(({ where }) => stringWidth(where))) + 2;
    const stacked = steps.some(({ note }) => column + Math.min(50, note.length) > width);

    const rows = steps.map(({ where, note }) => {
      if (stacked) return [cyan(where), ...wrap(note, width - 2).map((line) => `  ${line}`)];
      const lead = cyan(where) + ' '.repeat(column - stringWidth(where));
      return wrap(note, width - column).map((line, index) => (index === 0 ? lead : ' '.repeat(column)) + line);
    });
    return keepEnds(rows, MOST_STEPS, (omitted) => [dim(`… ${count(omitted, 'more step')}`)]).flat();
  }

  #where({ file, line, column }: Place): string {
    return `${visible(this.#report.pathOf(file))}:${line}:${column}`;
  }
}

/** Carets with their label on the right, or else on the left, or else alone. */
function underline(indent: number, length: number, label: string, width: number): string {
  const carets = '^'.repeat(Math.max(1, length));
  if (indent + carets.length + label.length < width) return `${' '.repeat(indent)}${carets} ${label}`;
  return (label.length < indent ? `${label} ` : '').padStart(indent) + carets;
}

const held = ({ cost }: Finding): string =>
  cost.estimateMs === null || cost.heldUntil ? stall(cost) : `for ${stall(cost)}`;
