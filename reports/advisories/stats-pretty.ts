import type { AdvisoryStats } from '../../classifier/stats.js';
import { paintFor, wrap, type Terminal } from '../pretty/terminal.js';
import { number } from '../wording.js';
import { aligned } from './columns.js';
import { besidePaper, chartsOf, footnotes, headline, percent, type Bar } from './wording.js';

const LONGEST_BAR = 50;

export function statsPretty(stats: AdvisoryStats, terminal: Terminal): string {
  const { bold, dim, yellow } = paintFor(terminal);
  const isFigure = (column: number): boolean => column > 0;

  const chart = (title: string, bars: Bar[]): string[] => {
    const figures = bars.map((bar) => [bar.label, number(bar.total), number(bar.ehp), percent(bar)]);
    const [heading = '', ...rows] = aligned([[title, 'All', 'EHP', ''], ...figures], isFigure).map((row) =>
      row.join('  '),
    );
    const room = Math.max(10, Math.min(LONGEST_BAR, terminal.width - heading.length - 2));
    const most = Math.max(...bars.map((bar) => bar.total));
    const length = (amount: number): number => Math.ceil((room * amount) / most);
    const drawn = bars.map(
      ({ total, ehp }) => yellow('█'.repeat(length(ehp))) + dim('░'.repeat(length(total) - length(ehp))),
    );
    return [
      `${bold(heading)}  ${yellow('█')} EHP  ${dim('░')} other`,
      ...rows.map((row, index) => `${row}  ${drawn[index]}`),
    ];
  };

  const blocks = [
    wrap(headline(stats), terminal.width).map(bold),
    aligned(besidePaper(stats), isFigure).map((row, index) => (index === 0 ? bold : String)(row.join('  '))),
    ...chartsOf(stats).map(({ title, bars }) => chart(title, bars)),
    footnotes(stats).flatMap((note) => wrap(note, terminal.width).map(dim)),
  ];
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
