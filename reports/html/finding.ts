import type { Place, Step } from '../../analyzer/result.js';
import type { RuleGuide } from '../../rules/guide.js';
import { escapeHtml } from '../escape.js';
import type { Excerpts } from '../excerpt.js';
import { proseLines } from '../guide/prose.js';
import { asOne, type Cause } from '../ranking.js';
import { isDoubtful, type Report } from '../report.js';
import { count, factsOf, keepEnds, withCode } from '../wording.js';
import { chart } from './chart.js';

const MOST_STEPS = 30;

/** One cause, by its worst finding: the message, the path through the code, the facts and the cost curve. */
export function findingCard(cause: Cause, report: Report, excerpts: Excerpts): string {
  const [finding] = cause;
  const others = asOne(cause).related.slice(finding.related.length);
  const where = ({ file, line, column }: Place): string =>
    `<code class="where">${escapeHtml(report.pathOf(file))}:${line}:${column}</code>`;

  const code = (place: Place, context: number): string => {
    const lines = excerpts(place, { context, width: 120 }).map(({ number, before, marked, after }) => {
      const mark = marked && `<mark>${escapeHtml(marked)}</mark>`;
      return `<i>${number}</i>${escapeHtml(before)}${mark}${escapeHtml(after)}`;
    });
    return lines.length > 0 ? `<pre>${lines.join('\n')}</pre>` : '';
  };

  const steps = (heading: string, all: readonly Step[], list: 'ol' | 'ul', most = MOST_STEPS): string => {
    const items = all.map((step) => `<li><p>${prose(step.note)} ${where(step)}</p>${code(step, 0)}</li>`);
    const kept = keepEnds(items, most, (omitted) => `<li class="muted">… ${count(omitted, 'more step')}</li>`);
    return all.length > 0 ? `<h4>${heading}</h4><${list} class="steps">${kept.join('')}</${list}>` : '';
  };

  const facts = factsOf(finding, report).map(({ label, text, code: isCode }) => {
    return `<dt>${label}</dt><dd>${isCode ? `<code>${escapeHtml(text)}</code>` : prose(text)}</dd>`;
  });
  const doubtful = isDoubtful(finding, report.minConfidence);
  const origin = finding.lifelines.length > 1 ? ` on ${escapeHtml(finding.lifelines[0] ?? '')}, the costliest` : '';
  return [
    `<article class="finding ${finding.severity}"><header>`,
    `<span class="badge">${finding.severity}</span><span class="badge plain">${finding.access}</span>`,
    `<b>${escapeHtml(finding.rule)}</b>`,
    doubtful ? `<span class="badge plain">${finding.confidence} confidence</span>` : '',
    `${where(finding)}<a class="address" href="#finding=${escapeHtml(finding.fingerprint)}" aria-label="Link to this finding"></a>`,
    `</header><h3>${prose(finding.message)}</h3>`,
    code(finding, 1),
    '<div class="columns"><div>',
    `<dl>${facts.join('')}</dl>`,
    steps('Since the baseline', finding.changes ?? [], 'ul'),
    steps(`Path of the input${origin}`, finding.trace, 'ol'),
    steps(`${count(others.length, 'more place')} with this cause`, others, 'ul', Infinity),
    steps('See also', finding.related, 'ul'),
    `</div>${chart(finding.cost)}</div></article>`,
  ].join('');
}

export function guideFold({ id, title, harm, advice, example }: RuleGuide): string {
  const marks = { plain: escapeHtml, code: tagged('code'), strong: tagged('b') };
  const paragraphs = proseLines(`${harm.trim()}\n\n${advice.trim()}`, marks).filter(Boolean);
  const program = (text: string): string => `<pre>${text.trim().split('\n').map(escapeHtml).join('\n')}</pre>`;
  return [
    `<details class="guide"><summary>About ${escapeHtml(id)}: ${escapeHtml(title)}</summary>`,
    ...paragraphs.map((paragraph) => `<p>${paragraph}</p>`),
    `<h4>Reported</h4>${program(example.slow)}<h4>Mended</h4>${program(example.mended)}</details>`,
  ].join('');
}

const prose = (text: string): string => withCode(text, escapeHtml, tagged('code'));

const tagged =
  (tag: string) =>
  (text: string): string =>
    `<${tag}>${escapeHtml(text)}</${tag}>`;
