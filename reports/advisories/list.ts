import { CATEGORIES, type Advisory } from '../../classifier/advisory.js';
import { visible } from '../escape.js';
import { paintFor, wrap, type Terminal } from '../pretty/terminal.js';
import { number, shortened } from '../wording.js';
import { aligned, labelled } from './columns.js';
import { csv } from './csv.js';
import { advisories as counted, quoted, VECTOR_NAMES } from './wording.js';

const NARROWEST_TITLE = 30;

/** A line for each advisory; a lone one in full. `matching` counts those past the limit too. */
export function listPretty(advisories: Advisory[], matching: number, terminal: Terminal): string {
  const [only] = advisories;
  if (only && matching === 1) return inFull(only, terminal);
  if (matching === 0) return 'No advisory matches.\n';

  const { dim, yellow } = paintFor(terminal);
  const cells = advisories.map(({ id, published, vector, category, affected }) => [
    visible(id),
    published?.slice(0, 10) ?? '',
    vector ?? category,
    shortened(visible(affected[0]?.package ?? ''), 20),
  ]);
  const lines = aligned(cells).map(([id = '', date = '', kind = '', name = ''], index) => {
    const { ehp, withdrawn, title = '' } = advisories[index] ?? {};
    const room = Math.max(NARROWEST_TITLE, terminal.width - [id, date, kind, name, ''].join('  ').length);
    const text = shortened((withdrawn ? '(withdrawn) ' : '') + visible(title), room);
    return [id, dim(date), ehp ? yellow(kind) : kind, name, text].join('  ').trimEnd();
  });
  const ehp = advisories.filter((advisory) => advisory.ehp).length;
  const more = matching > advisories.length ? ` ${number(matching - advisories.length)} more match.` : '';
  return [...lines, '', `${counted(advisories.length)}, ${number(ehp)} of them EHP.${more}\n`].join('\n');
}

function inFull(advisory: Advisory, terminal: Terminal): string {
  const { bold, dim } = paintFor(terminal);
  const { id, title, aliases, category, vector, confidence, evidence, affected, withdrawn } = advisory;
  const verdict = vector ? `EHP, by ${VECTOR_NAMES[vector]}` : 'not EHP';
  const facts: Record<string, (string | null)[]> = {
    aliases: [aliases.join(', ')],
    category: [CATEGORIES[category]],
    verdict: [`${verdict} (${confidence} confidence)`],
    evidence: evidence.map(quoted),
    affects: affected.map(
      ({ package: name, range, fixes }) =>
        `${name} ${range ?? '(no versions given)'}${fixes.length > 0 ? `; fixed in ${fixes.join(', ')}` : ''}`,
    ),
    severity: [advisory.severity],
    published: [advisory.published?.slice(0, 10) ?? null],
    sources: [advisory.sources.join(', ')],
    see: [advisory.url],
  };
  const lines = Object.entries(facts).flatMap(([label, texts]) =>
    texts.flatMap((text, index) =>
      text ? labelled(index === 0 ? label : '', visible(text), terminal.width - 2, dim) : [],
    ),
  );
  const heading = wrap(visible(`${id}${withdrawn ? ' (withdrawn)' : ''}: ${title}`), terminal.width).map(bold);
  return `${[...heading, ...lines.map((line) => `  ${line}`)].join('\n')}\n`;
}

export function listCsv(advisories: Advisory[]): string {
  return csv(advisories, {
    id: (each) => each.id,
    aliases: (each) => each.aliases.join(' '),
    title: (each) => each.title,
    packages: (each) => each.affected.map((entry) => entry.package).join(' '),
    category: (each) => each.category,
    ehp: (each) => each.ehp,
    vector: (each) => each.vector,
    confidence: (each) => each.confidence,
    evidence: (each) => each.evidence[0]?.quote,
    severity: (each) => each.severity,
    published: (each) => each.published,
    withdrawn: (each) => each.withdrawn,
    url: (each) => each.url,
  });
}
