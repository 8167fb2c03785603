import type { CorpusStats } from '../../corpus/survey/result.js';
import { escapeHtml } from '../escape.js';
import { htmlPage } from '../html/page.js';
import { footnotes, headline, tablesOf, type Table } from './tables.js';

const MOST_LISTED = 500;

const STYLE = `
h1 { margin: 0; font-size: 1.5rem; }
section { margin-top: 2rem; overflow-x: auto; }
section p { margin: 0.4rem 0.6rem 0; font-size: 0.9rem; }
thead th { color: var(--muted); font-size: 0.85rem; white-space: nowrap; }
thead th:first-child { color: var(--text); font-size: 1.1rem; }
thead th, .bar { vertical-align: baseline; }
tbody th { font-weight: 400; }
.figures { width: auto; }
.figures tr > :first-child { width: 18rem; }
.figures tr > :not(:first-child) { width: 6.5rem; text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.figures tr > .bar { width: 22rem; vertical-align: middle; }
.bar svg { display: block; width: 100%; height: 1rem; fill: var(--high); }
.text tbody { font-size: 0.9rem; overflow-wrap: anywhere; }
.text tbody tr > * { min-width: 7rem; }
footer { margin-top: 2rem; font-size: 0.85rem; }
`;

export function corpusHtml(stats: CorpusStats): string {
  const body = [
    '<main>',
    '<h1>Event Handler Poisoning in npm packages</h1>',
    paragraph(headline(stats)),
    ...tablesOf(stats, MOST_LISTED).map(section),
    `<footer class="muted">${footnotes(stats).map(paragraph).join('')}</footer>`,
    '</main>',
  ];
  return htmlPage({ title: 'ehp-scan: corpus', body: body.join('\n'), style: STYLE });
}

const paragraph = (text: string): string => `<p>${escapeHtml(text)}</p>`;

function section({ headings, rows, holds, bars, note }: Table): string {
  const bar = (length = 0): string =>
    `<td class="bar"><svg aria-hidden="true"><rect width="${(100 * length).toFixed(2)}%" height="100%"/></svg></td>`;
  const head = headings.map((text) => `<th scope="col">${escapeHtml(text)}</th>`).join('') + (bars ? bar() : '');
  const body = rows.map(([label = '', ...cells], index) => {
    const rest = cells.map((cell) => `<td>${escapeHtml(cell)}</td>`).join('') + (bars ? bar(bars[index]) : '');
    return `<tr><th scope="row">${escapeHtml(label)}</th>${rest}</tr>\n`;
  });
  const table = `<table class="${holds}"><thead><tr>${head}</tr></thead><tbody>${body.join('')}</tbody></table>`;
  return `<section>${table}${note ? `<div class="muted">${paragraph(note)}</div>` : ''}</section>`;
}
