import { basename } from 'node:path';
import { LEVELS, type Finding, type Lifeline, type Vertex } from '../../analyzer/result.js';
import { escapeHtml, visible } from '../escape.js';
import { excerptsFrom } from '../excerpt.js';
import { worstFirst } from '../ranking.js';
import type { Report } from '../report.js';
import { UNEXPLAINED, unexplainedStalls } from '../seen.js';
import { count, gapsOf, NO_LIFELINE, stall, understood, verdict } from '../wording.js';
import { browse, type FindingRow, type Index, type LifelineRow } from './browser.js';
import { findingCard, guideFold } from './finding.js';
import { graph } from './graph.js';
import { htmlPage } from './page.js';
import { STYLE } from './style.js';

/** One page: lifelines ranked by their worst stall on the left, and the chosen one's graph and findings on the right. */
export function html(report: Report): string {
  const { result, guides } = report;
  const findings = worstFirst(result.findings, 'low');
  const rules = [...new Set(findings.map(({ rule }) => rule))].sort();
  const excerpts = excerptsFrom(report.sourceOf);
  const worstIn = worstFinder(findings);

  const parts = [
    ...findings.map((finding, rank) => part(`finding-${rank}`, findingCard(finding, report, excerpts))),
    ...result.lifelines.map((lifeline, index) => part(`lifeline-${index}`, lifelineHead(lifeline, report, worstIn))),
    ...guides.filter(({ id }) => rules.includes(id)).map((guide) => part(`guide-${guide.id}`, guideFold(guide))),
  ];
  return htmlPage({
    title: `ehp-scan: ${count(findings.length, 'finding')}`,
    style: STYLE,
    body: [masthead(report), browser(rules), '<div id="parts">', ...parts, '</div>'].join('\n'),
    data: indexOf(findings, report),
    script: `(${browse})(window);`,
  });
}

/**
 * With scripts on, a browser keeps a `noscript` element's content as mere text, so thousands of parts cost little until
 * one is shown. With scripts off, as in some CI artifact viewers, they all show, one after another.
 */
const part = (id: string, markup: string): string => `<noscript id="${escapeHtml(id)}">${markup}</noscript>`;

function worstFinder(ranked: Finding[]): (vertex: Vertex) => Finding | undefined {
  const ranks = new Map(ranked.map(({ fingerprint }, rank) => [fingerprint, rank]));
  return ({ findings }) => ranked[findings.reduce((best, id) => Math.min(best, ranks.get(id) ?? best), Infinity)];
}

function lifelineHead(lifeline: Lifeline, report: Report, worstIn: (vertex: Vertex) => Finding | undefined): string {
  const about = [`${report.pathOf(lifeline.file)}:${lifeline.line}`, lifeline.framework, lifeline.package];
  const subtitle = escapeHtml(about.filter(Boolean).join(' · '));
  return `<h2>${escapeHtml(lifeline.name)}</h2><p class="muted">${subtitle}</p>${graph(lifeline, worstIn)}`;
}

function masthead(report: Report): string {
  const gaps = gapsOf(report).map(
    ({ kind, where, reason }) => `<li>${kind}: <code>${escapeHtml(where)}</code> ${escapeHtml(reason)}</li>`,
  );
  const fold = `<details><summary>Not analysed: ${count(gaps.length, 'place')}</summary><ul>${gaps.join('')}</ul></details>`;
  const stalls = unexplainedStalls(report).map(
    ({ where, text }) => `<li><code>${escapeHtml(where)}</code> ${escapeHtml(text)}</li>`,
  );
  const stallFold = `<details><summary>${UNEXPLAINED}</summary><ul>${stalls.join('')}</ul></details>`;
  return `<header id="masthead">
<h1>ehp-scan <span>${verdict(report)}</span></h1>
<p class="muted">${understood(report.result).join(' ')}</p>
${gaps.length > 0 ? fold : ''}${stalls.length > 0 ? stallFold : ''}
</header>`;
}

function browser(rules: string[]): string {
  const select = (id: string, values: readonly string[]): string => {
    const options = values.map((value) => `<option>${escapeHtml(value)}</option>`).join('');
    return `<select id="${id}" aria-label="Filter by ${id}"><option value="">${id}</option>${options}</select>`;
  };
  return `<div id="browser" hidden>
<nav aria-label="Lifelines, worst stall first">
<form id="filters" role="search">
<input id="search" type="search" placeholder="Filter by route, file or text" aria-label="Filter by text">
${select('severity', LEVELS.toReversed())}${select('rule', rules)}${select('handler', ['event-loop', 'worker-pool'])}
</form>
<p id="tally" class="muted" role="status"></p>
<div id="lifelines"></div>
<footer class="muted"><span><kbd>j</kbd> <kbd>k</kbd> move <kbd>/</kbd> filter</span><button id="theme">light / dark</button></footer>
</nav>
<main id="detail" tabindex="0"></main>
</div>`;
}

/** The little that the script needs in order to filter and rank. */
function indexOf(ranked: Finding[], { result, pathOf }: Report): Index {
  const uses = new Map<string, number>();
  for (const { name } of result.lifelines) uses.set(name, (uses.get(name) ?? 0) + 1);
  const manyPackages = new Set(result.lifelines.map((lifeline) => lifeline.package)).size > 1;
  const rows = new Map(
    result.lifelines.map(({ id, name, package: owner, file, line }): [string, LifelineRow] => {
      const text = `${name} ${owner} ${pathOf(file)}`.toLowerCase();
      const place = uses.get(name) === 1 ? '' : `${basename(file)}:${line}`;
      return [id, { id, name: visible(name), hint: visible(manyPackages ? owner : place), text, findings: [] }];
    }),
  );
  const strays: LifelineRow = { id: 'none', name: NO_LIFELINE, hint: '', text: '', findings: [] };
  for (const [rank, { lifelineIds }] of ranked.entries()) {
    const reached = lifelineIds.flatMap((id) => rows.get(id) ?? []);
    for (const row of reached.length > 0 ? reached : [strays]) row.findings.push(rank);
  }

  const findings = ranked.map(({ rule, severity, handler, cost, file, line, message, lifelineIds }): FindingRow => {
    const text = `${rule} ${pathOf(file)}:${line} ${message}`.toLowerCase();
    return { rule, severity, handler, text, stall: stall(cost), ms: cost.estimateMs, costliest: lifelineIds[0] };
  });
  return { findings, lifelines: [...rows.values(), ...(strays.findings.length > 0 ? [strays] : [])] };
}
