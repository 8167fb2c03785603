import type { Install, Reach, TriagedAdvisory, TriageResult, Upgrade } from '../../classifier/triage/result.js';
import { quoted } from '../advisories/wording.js';
import { escapeHtml } from '../escape.js';
import { htmlPage } from '../html/page.js';
import { count } from '../wording.js';
import { aboutStep, leadingSteps, stepOf } from './upgrades.js';
import { copyName, factsOf, kindOf, REACH_NAMES, remarksOn, sectionsOf, titleOf, TONES, verdict } from './wording.js';

const STYLE = `
h1, h2, h3, p, dl, dd { margin: 0; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; }
h1 span { margin-left: 0.5rem; font-weight: 400; }
header p { margin-top: 0.3rem; }
h2 { margin-top: 1.8rem; color: var(--tint, var(--muted)); font-size: 1.1rem; }
h3 { font-size: 1rem; }
article { margin-top: 0.7rem; padding: 0.8rem 1rem; border: 1px solid var(--line); border-left: 3px solid var(--tint, var(--muted)); border-radius: 6px; }
article > p, details, dl, .others { font-size: 0.9rem; }
.copy { margin-top: 0.6rem; }
.copy > code { margin-right: 0.4rem; font-weight: 600; }
.badge.muted { --tint: var(--muted); }
dl { display: grid; grid-template-columns: 2.6rem minmax(0, 1fr); gap: 0.1rem 0.6rem; margin-top: 0.2rem; }
dt { color: var(--muted); }
details { margin-top: 0.4rem; }
summary { color: var(--accent); cursor: pointer; }
ol, ul { margin: 0.3rem 0; overflow-wrap: anywhere; }
.unranked { padding: 0.5rem 0.8rem; border-left: 3px solid var(--tint); background: var(--panel); }
.upgrades { padding-left: 1.8rem; font-size: 0.9rem; }
.upgrades li { padding: 0.6rem 0; border-bottom: 1px solid var(--line); break-inside: avoid; }
.upgrades li::marker { color: var(--muted); }
.step { margin-right: 0.5rem; font-size: 0.95rem; font-weight: 600; }
.upgrades pre { margin: 0.3rem 0; padding: 0.35rem 0.6rem; border-radius: 6px; background: var(--panel); white-space: pre-wrap; user-select: all; }
.ids a { display: inline-block; margin-right: 0.5rem; font-size: 0.8rem; }
:target { background: var(--panel); }
footer { margin-top: 1.8rem; font-size: 0.9rem; }
footer p { margin-top: 0.3rem; }
.others td:nth-child(2) { overflow-wrap: anywhere; }
.others td:first-child { white-space: nowrap; }
`;

export function triageHtml(result: TriageResult): string {
  const body = [
    '<main>',
    `<header><h1>ehp-scan triage<span class="muted">${escapeHtml(result.project.name)}</span></h1>`,
    `<p><b>${escapeHtml(verdict(result))}</b></p>`,
    result.unranked ? `<p class="unranked medium">${escapeHtml(result.unranked)}</p>` : '',
    '</header>',
    upgradesSection(result),
    ...sectionsOf(result).map(({ title, tone, advisories }) => {
      return `<section class="${tone === 'muted' ? '' : tone}"><h2>${title}</h2>\n${advisories.map(article).join('\n')}</section>`;
    }),
    othersTable(result.others),
    `<footer>${remarksOn(result)
      .map((remark) => `<p class="muted">${escapeHtml(remark)}</p>`)
      .join('')}</footer>`,
    '</main>',
  ];
  return htmlPage({ title: `ehp-scan triage: ${result.project.name}`, body: body.join('\n'), style: STYLE });
}

function upgradesSection(result: TriageResult): string {
  const { steps } = leadingSteps(result);
  const rest = result.upgrades.filter((upgrade) => !steps.includes(upgrade));
  const list = (upgrades: Upgrade[]): string => `<ol class="upgrades">${upgrades.map(step).join('\n')}</ol>`;
  const more = `<details><summary>${count(rest.length, 'package')} with no EHP advisory in production</summary>${list(rest)}</details>`;
  return result.upgrades.length === 0
    ? ''
    : `<section><h2>Upgrades</h2>${steps.length > 0 ? list(steps) : ''}${rest.length > 0 ? more : ''}</section>`;
}

function step(upgrade: Upgrade): string {
  const { reach, command, advisories, remaining } = upgrade;
  const links = [...advisories, ...remaining].map((id) => `<a href="#${anchorOf(id)}">${escapeHtml(id)}</a>`);
  return [
    `<li><p><code class="step">${escapeHtml(stepOf(upgrade))}</code>${reach ? badge(reach) : ''}</p>`,
    `<p>${escapeHtml(aboutStep(upgrade))}</p>`,
    command ? `<pre>${escapeHtml(command)}</pre>` : '',
    `<p class="ids">${links.join(' ')}</p></li>`,
  ].join('');
}

const anchorOf = (id: string): string => id.replace(/[^\w-]/g, '_');

const badge = (reach: Reach): string => `<span class="badge ${TONES[reach]}">${REACH_NAMES[reach]}</span>`;

const link = ({ id, url }: TriagedAdvisory): string =>
  url && /^https?:\/\//.test(url)
    ? `<a href="${escapeHtml(url)}" rel="noreferrer">${escapeHtml(id)}</a>`
    : escapeHtml(id);

const fold = (summary: string, tag: 'ol' | 'ul', items: string[]): string =>
  items.length === 0
    ? ''
    : `<details><summary>${summary}</summary><${tag}><li>${items.join('</li><li>')}</li></${tag}></details>`;

function article(advisory: TriagedAdvisory): string {
  const about = [link(advisory), ...[...advisory.aliases, kindOf(advisory)].map(escapeHtml)];
  return [
    `<article id="${anchorOf(advisory.id)}"><h3>${escapeHtml(titleOf(advisory) || advisory.id)}</h3>`,
    `<p class="muted">${about.join(' · ')}</p>`,
    ...advisory.installs.map((install) => copy(advisory, install)),
    fold('Why it is classed so', 'ul', advisory.evidence.map(quoted).map(escapeHtml)),
    '</article>',
  ].join('\n');
}

function copy(advisory: TriagedAdvisory, install: Install): string {
  const facts = factsOf(advisory, install).map(({ label, text }) => `<dt>${label}</dt><dd>${escapeHtml(text)}</dd>`);
  const calls = install.calls?.[0]?.functions.map((called) => ({ ...called, note: called.name }));
  const steps = (install.findings[0]?.trace ?? calls)?.map(
    ({ file, line, note }) => `<code>${escapeHtml(`${file}:${line}`)}</code> ${escapeHtml(note)}`,
  );
  return `<div class="copy"><code>${escapeHtml(copyName(install))}</code>${advisory.ehp ? badge(install.reach) : ''}<dl>${facts.join('')}</dl>${fold('How the input gets there', 'ol', steps ?? [])}</div>`;
}

function othersTable(others: TriagedAdvisory[]): string {
  if (others.length === 0) return '';
  const rows = others.map((advisory) => {
    const fixes = advisory.installs.map((install) => `${copyName(install)}: ${install.fixedIn ?? 'no fix'}`);
    const cells = [titleOf(advisory), kindOf(advisory)].map(escapeHtml);
    const copies = [...new Set(fixes)].map(escapeHtml).join('<br>');
    return `<tr id="${anchorOf(advisory.id)}"><td>${[link(advisory), ...cells, copies].join('</td><td>')}</td></tr>`;
  });
  const headings = '<thead><tr><th>Advisory</th><th>Title</th><th>Kind</th><th>Copy, and its fix</th></tr></thead>';
  return `<section><h2>Not EHP</h2><table class="others stacks">${headings}\n${rows.join('\n')}</table></section>`;
}
