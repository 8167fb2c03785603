import { basename } from 'node:path';
import { ACCESS_LEVELS, LEVELS, type Finding, type Vertex } from '../../analyzer/result.js';
import { escapeHtml, visible } from '../escape.js';
import { excerptsFrom } from '../excerpt.js';
import { byCause, worstFirst, type Cause } from '../ranking.js';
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
  const causes = byCause(result.findings, 'low');
  const rules = [...new Set(causes.map(([{ rule }]) => rule))].sort();
  const excerpts = excerptsFrom(report.sourceOf);

  const parts = [
    ...causes.map((cause, rank) => part(`finding-${rank}`, findingCard(cause, report, excerpts))),
    ...guides.filter(({ id }) => rules.includes(id)).map((guide) => part(`guide-${guide.id}`, guideFold(guide))),
  ];
  return htmlPage({
    title: `ehp-scan: ${count(causes.length, 'finding')}`,
    style: STYLE,
    body: [masthead(report), browser(rules), '<div id="paper"></div><div id="parts">', ...parts, '</div>'].join('\n'),
    data: indexOf(causes, report),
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

function masthead(report: Report): string {
  const gaps = gapsOf(report).map(
    ({ kind, where, reason }) => `<li>${kind}: <code>${escapeHtml(where)}</code> ${escapeHtml(reason)}</li>`,
  );
  const { skipped, undecided, leftOutIn = [] } = report.result.coverage;
  const kinds = [
    skipped.length > 0 && `${count(skipped.length, 'path')} not read in full`,
    undecided.length > 0 && `${count(undecided.length, 'question')} left undecided`,
  ];
  const fold = `<details><summary>Gaps: ${kinds.filter(Boolean).join(', ')}</summary><ul>${gaps.join('')}</ul></details>`;
  const folders = leftOutIn.map(
    ({ folder, files }) => `<li><code>${escapeHtml(report.pathOf(folder) || '.')}/</code> ${count(files, 'file')}</li>`,
  );
  const folderFold = `<details><summary>Left out: files in ${count(folders.length, 'folder')}</summary><ul>${folders.join('')}</ul></details>`;
  const stalls = unexplainedStalls(report).map(
    ({ where, text }) => `<li><code>${escapeHtml(where)}</code> ${escapeHtml(text)}</li>`,
  );
  const stallFold = `<details><summary>${UNEXPLAINED}</summary><ul>${stalls.join('')}</ul></details>`;
  return `<header id="masthead">
<h1>ehp-scan <span>${verdict(report)}</span></h1>
<p class="muted">${escapeHtml(understood(report.result).join(' '))}</p>
${gaps.length > 0 ? fold : ''}${folders.length > 0 ? folderFold : ''}${stalls.length > 0 ? stallFold : ''}
</header>`;
}

function browser(rules: string[]): string {
  const select = (id: string, values: readonly string[]): string => {
    const options = values.map((value) => `<option>${escapeHtml(value)}</option>`).join('');
    return `<select id="${id}" aria-label="Filter by ${id}"><option value="">${id}</option>${options}</select>`;
  };
  return `<div id="browser" hidden>
<nav aria-label="Lifelines, worst stall first">
<form id="filters" role="search" autocomplete="off">
<input id="search" type="search" placeholder="Search routes, files, code and text" aria-label="Filter by text">
${select('severity', LEVELS.toReversed())}${select('access', ACCESS_LEVELS)}${select('rule', rules)}${select('handler', ['event-loop', 'worker-pool'])}
</form>
<p id="tally" class="muted" role="status"></p>
<div id="lifelines"></div>
<footer class="muted"><span><kbd>j</kbd> <kbd>k</kbd> move <kbd>/</kbd> filter</span><button id="theme">light / dark</button></footer>
</nav>
<main id="detail" tabindex="0"></main>
</div>`;
}

/** The little that the script needs in order to filter and rank. */
function indexOf(ranked: Cause[], { result, pathOf }: Report): Index {
  const worstIn = worstFinder(worstFirst(result.findings, 'low'));
  const pieces = new Map<string, number>();
  const placeOf = (piece: string): number => pieces.get(piece) ?? pieces.set(piece, pieces.size).size - 1;
  const uses = new Map<string, number>();
  for (const { name } of result.lifelines) uses.set(name, (uses.get(name) ?? 0) + 1);
  const manyPackages = new Set(result.lifelines.map((lifeline) => lifeline.package)).size > 1;
  const rows = new Map(
    result.lifelines.map((lifeline): [string, LifelineRow] => {
      const { id, name, package: owner, framework, file, line } = lifeline;
      const about = visible([`${pathOf(file)}:${line}`, framework, owner].filter(Boolean).join(' · '));
      const hint = visible(manyPackages ? owner : uses.get(name) === 1 ? '' : `${basename(file)}:${line}`);
      return [id, { id, name: visible(name), hint, about, findings: [], graph: graph(lifeline, worstIn).map(placeOf) }];
    }),
  );
  const strays: LifelineRow = { id: 'none', name: NO_LIFELINE, hint: '', about: '', findings: [], graph: [] };
  for (const [rank, cause] of ranked.entries()) {
    const reached = new Set(cause.flatMap(({ lifelineIds }) => lifelineIds.flatMap((id) => rows.get(id) ?? [])));
    for (const row of reached.size > 0 ? reached : [strays]) row.findings.push(rank);
  }

  const findings = ranked.map((cause): FindingRow => {
    const [{ rule, severity, access, handler, cost, lifelineIds }] = cause;
    const ids = cause.map(({ fingerprint }) => fingerprint);
    return { ids, rule, severity, access, handler, stall: stall(cost), ms: cost.estimateMs, costliest: lifelineIds[0] };
  });
  const lifelines = [...rows.values(), ...(strays.findings.length > 0 ? [strays] : [])];
  return { findings, lifelines, pieces: [...pieces.keys()] };
}
