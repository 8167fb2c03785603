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
h2 { margin: 0 0.6rem; font-size: 1.1rem; }
article { padding: 0.6rem; border-bottom: 1px solid var(--line); overflow-wrap: anywhere; }
h3 { margin: 0; font: 600 0.95rem/1.5 var(--mono); }
article ul { margin: 0; padding: 0; list-style: none; font-size: 0.9rem; }
article li { margin-top: 0.4rem; }
section article p { margin: 0.1rem 0 0; }
footer { margin-top: 2rem; font-size: 0.85rem; }
@media screen {
  article:nth-of-type(n + 200) { content-visibility: auto; contain-intrinsic-size: auto 8rem; }
}
@media (max-width: 40rem) {
  .figures { width: 100%; font-size: 0.85rem; }
  .figures tr > :is(:first-child, :not(:first-child)) { width: auto; }
  .figures .bar { display: none; }
  .figures thead tr > th { white-space: normal; }
  thead th:first-child { font-size: 1rem; }
}
`;

export function corpusHtml(stats: CorpusStats): string {
  const body = [
    '<main>',
    '<h1>Event Handler Poisoning in npm packages</h1>',
    paragraph(headline(stats)),
    ...tablesOf(stats, MOST_LISTED).map(section),
    packages(stats),
    `<footer class="muted">${footnotes(stats).map(paragraph).join('')}</footer>`,
    '</main>',
  ];
  return htmlPage({ title: 'ehp-scan: corpus', body: body.join('\n'), style: STYLE });
}

const paragraph = (text: string): string => `<p>${escapeHtml(text)}</p>`;

function packages({ findings: releases }: CorpusStats): string {
  const items = releases.map(({ package: name, version, findings, advisories, unversioned }) => {
    const lines = findings.map(
      ({ severity, rule, file, line, message }) =>
        `<li class="${severity}"><span class="badge">${severity}</span> <b>${escapeHtml(rule)}</b> <code>${escapeHtml(file)}:${line}</code>${paragraph(message)}</li>`,
    );
    const known = [...advisories, ...unversioned.map((id) => `${id} (gives no versions)`)];
    const about = known.length > 0 ? `<div class="muted">${paragraph(`Advisories: ${known.join(', ')}`)}</div>` : '';
    return `<article><h3>${escapeHtml(`${name}@${version}`)}</h3>${about}<ul>${lines.join('')}</ul></article>\n`;
  });
  return items.length > 0 ? `<section><h2>Packages with findings</h2>\n${items.join('')}</section>` : '';
}

function section({ headings, rows, holds, bars, note }: Table): string {
  const bar = (length = 0): string =>
    `<td class="bar"><svg aria-hidden="true"><rect width="${(100 * length).toFixed(2)}%" height="100%"/></svg></td>`;
  const head = headings.map((text) => `<th scope="col">${escapeHtml(text)}</th>`).join('') + (bars ? bar() : '');
  const body = rows.map(([label = '', ...cells], index) => {
    const rest = cells.map((cell) => `<td>${escapeHtml(cell)}</td>`).join('') + (bars ? bar(bars[index]) : '');
    return `<tr><th scope="row">${escapeHtml(label)}</th>${rest}</tr>\n`;
  });
  const table = `<table class="${holds === 'text' ? 'text stacks' : holds}"><thead><tr>${head}</tr></thead><tbody>${body.join('')}</tbody></table>`;
  return `<section>${table}${note ? `<div class="muted">${paragraph(note)}</div>` : ''}</section>`;
}
