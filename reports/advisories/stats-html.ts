import type { AdvisoryStats } from '../../classifier/stats.js';
import { escapeHtml } from '../escape.js';
import { htmlPage } from '../html/page.js';
import { number } from '../wording.js';
import { besidePaper, chartsOf, footnotes, headline, percent, type Bar } from './wording.js';

const STYLE = `
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 2rem 0 0.3rem; font-size: 1.1rem; }
td, thead th { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
thead th { color: var(--muted); font-size: 0.85rem; }
tbody th { font-weight: 400; }
.paper { max-width: 34rem; }
.chart th, .chart td { padding-block: 0.2rem; border: 0; vertical-align: middle; }
.chart tbody th { width: 14.5rem; }
.chart td { width: 4rem; }
.chart .bar { width: auto; min-width: 6rem; text-align: left; }
.bar svg { display: block; width: 100%; height: 1.1rem; }
.ehp { color: var(--high); fill: currentColor; }
.rest { color: color-mix(in srgb, var(--muted) 45%, var(--page)); fill: currentColor; }
footer { margin-top: 2rem; font-size: 0.85rem; }
@media (max-width: 40rem) {
  table { font-size: 0.85rem; }
  .paper :is(td, thead th), .chart thead .bar { white-space: normal; }
  .chart tbody th { width: 8rem; }
  .chart td { width: 2.6rem; }
  .chart .bar { min-width: 3.5rem; }
}
`;

export function statsHtml(stats: AdvisoryStats): string {
  const [headings = [], ...rows] = besidePaper(stats);
  const body = [
    '<main>',
    '<h1>Event Handler Poisoning in npm advisories</h1>',
    `<p>${escapeHtml(headline(stats))}</p>`,
    `<table class="paper"><thead>${row(headings, 'th')}</thead><tbody>${rows.map((cells) => row(cells, 'td')).join('')}</tbody></table>`,
    ...chartsOf(stats).map(({ title, bars }) => `<h2>${escapeHtml(title)}</h2>\n${chart(bars)}`),
    `<footer class="muted">${footnotes(stats)
      .map((note) => `<p>${escapeHtml(note)}</p>`)
      .join('')}</footer>`,
    '</main>',
  ];
  return htmlPage({ title: 'ehp-scan: advisories', body: body.join('\n'), style: STYLE });
}

function row([label = '', ...cells]: string[], tag: 'th' | 'td', last = ''): string {
  const first = label === '' ? '<td></td>' : `<th scope="row">${escapeHtml(label)}</th>`;
  return `<tr>${first}${cells.map((cell) => `<${tag}>${escapeHtml(cell)}</${tag}>`).join('')}${last}</tr>\n`;
}

/** A table with a bar in each row, so that the figures are also there for a screen reader. */
function chart(bars: Bar[]): string {
  const most = Math.max(...bars.map((bar) => bar.total));
  const rect = (kind: string, amount: number): string =>
    `<rect class="${kind}" width="${((100 * amount) / most).toFixed(2)}%" height="100%"/>`;
  const legend = '<th class="bar"><span class="ehp">■</span>&nbsp;EHP <span class="rest">■</span>&nbsp;other</th>';
  const rows = bars.map((bar) => {
    const drawing = `<td class="bar"><svg aria-hidden="true">${rect('rest', bar.total)}${rect('ehp', bar.ehp)}</svg></td>`;
    return row([bar.label, number(bar.total), number(bar.ehp), percent(bar)], 'td', drawing);
  });
  return `<table class="chart"><thead>${row(['', 'All', 'EHP', 'Share'], 'th', legend)}</thead><tbody>${rows.join('')}</tbody></table>`;
}
