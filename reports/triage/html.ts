import type { Install, TriagedAdvisory, TriageResult } from '../../classifier/triage/result.js';
import { quoted } from '../advisories/wording.js';
import { escapeHtml } from '../escape.js';
import { htmlPage } from '../html/page.js';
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
.others { overflow-x: auto; }
.others td:first-child { white-space: nowrap; }
`;

export function triageHtml(result: TriageResult): string {
  const body = [
    '<main>',
    `<header><h1>ehp-scan triage<span class="muted">${escapeHtml(result.project.name)}</span></h1>`,
    `<p><b>${escapeHtml(verdict(result))}</b></p>`,
    ...remarksOn(result).map((remark) => `<p class="muted">${escapeHtml(remark)}</p>`),
    '</header>',
    ...sectionsOf(result).map(({ title, tone, advisories }) => {
      return `<section class="${tone === 'muted' ? '' : tone}"><h2>${title}</h2>\n${advisories.map(article).join('\n')}</section>`;
    }),
    othersTable(result.others),
    '</main>',
  ];
  return htmlPage({ title: `ehp-scan triage: ${result.project.name}`, body: body.join('\n'), style: STYLE });
}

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
    `<article><h3>${escapeHtml(titleOf(advisory) || advisory.id)}</h3>`,
    `<p class="muted">${about.join(' · ')}</p>`,
    ...advisory.installs.map((install) => copy(advisory, install)),
    fold('Why it is classed so', 'ul', advisory.evidence.map(quoted).map(escapeHtml)),
    '</article>',
  ].join('\n');
}

function copy(advisory: TriagedAdvisory, install: Install): string {
  const badge = advisory.ehp ? `<span class="badge ${TONES[install.reach]}">${REACH_NAMES[install.reach]}</span>` : '';
  const facts = factsOf(advisory, install).map(({ label, text }) => `<dt>${label}</dt><dd>${escapeHtml(text)}</dd>`);
  const steps = install.findings[0]?.trace.map(
    ({ file, line, note }) => `<code>${escapeHtml(`${file}:${line}`)}</code> ${escapeHtml(note)}`,
  );
  return `<div class="copy"><code>${escapeHtml(copyName(install))}</code>${badge}<dl>${facts.join('')}</dl>${fold('How the input gets there', 'ol', steps ?? [])}</div>`;
}

function othersTable(others: TriagedAdvisory[]): string {
  if (others.length === 0) return '';
  const rows = others.map((advisory) => {
    const copies = advisory.installs.map(copyName).join(', ');
    const cells = [copies, titleOf(advisory), kindOf(advisory), advisory.fixedIn ?? '–'].map(escapeHtml);
    return `<tr><td>${[link(advisory), ...cells].join('</td><td>')}</td></tr>`;
  });
  const headings = '<tr><th>Advisory</th><th>Package</th><th>Title</th><th>Kind</th><th>Fixed in</th></tr>';
  return `<section><h2>Not EHP</h2><div class="others"><table>${headings}\n${rows.join('\n')}</table></div></section>`;
}
