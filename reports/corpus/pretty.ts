import type { CorpusStats } from '../../corpus/survey/result.js';
import { aligned } from '../advisories/columns.js';
import { visible } from '../escape.js';
import { paintFor, wrap, type Terminal } from '../pretty/terminal.js';
import { shortened } from '../wording.js';
import { footnotes, headline, tablesOf, type Table } from './tables.js';

const MOST_LISTED = 10;
const LONGEST_BAR = 30;
const WIDEST_CELL = 40;

export function corpusPretty(stats: CorpusStats, terminal: Terminal): string {
  const { bold, dim } = paintFor(terminal);
  const blocks = [
    wrap(headline(stats), terminal.width).map(bold),
    ...tablesOf(stats, MOST_LISTED).map((table) => linesOf(table, terminal)),
    footnotes(stats).flatMap((note) => wrap(visible(note), terminal.width).map(dim)),
  ];
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

function linesOf({ headings, rows, holds, bars, note }: Table, terminal: Terminal): string[] {
  const { bold, dim, yellow } = paintFor(terminal);
  const last = headings.length - 1;
  const texts = [headings, ...rows].map((row) =>
    row.map((cell, column) => (column < last ? shortened(visible(cell), WIDEST_CELL) : visible(cell))),
  );
  const [heading = [], ...body] = aligned(texts, (column) => holds === 'figures' && column > 0);
  const room = Math.max(5, Math.min(LONGEST_BAR, terminal.width - heading.join('  ').length - 2));
  const lines = body.flatMap((row, index) => {
    if (holds === 'text') return hanging(row, terminal.width);
    return [...row, ...(bars ? [yellow('█'.repeat(Math.ceil(room * (bars[index] ?? 0))))] : [])].join('  ');
  });
  return [bold(heading.join('  ').trimEnd()), ...lines, ...(note ? wrap(visible(note), terminal.width).map(dim) : [])];
}

/** The last cell wraps under itself. */
function hanging(row: string[], width: number): string[] {
  const lead = [...row.slice(0, -1), ''].join('  ');
  return wrap(row.at(-1)?.trimEnd() ?? '', width - lead.length).map(
    (line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + line,
  );
}
