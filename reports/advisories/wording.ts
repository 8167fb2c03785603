/** The phrases that the formats share, as plain text that is not yet escaped. */
import { CATEGORIES, type Evidence, type Vector } from '../../classifier/advisory.js';
import type { AdvisoryStats, Share } from '../../classifier/stats.js';
import { number } from '../wording.js';

export const VECTOR_NAMES: Record<Vector, string> = {
  redos: 'ReDoS',
  cpu: 'CPU cost',
  'file-read': 'file read',
  'file-write': 'file write',
};

export const advisories = (amount: number, kind = ''): string =>
  `${number(amount)} ${kind && `${kind} `}${amount === 1 ? 'advisory' : 'advisories'}`;

export const percent = ({ ehp, total }: Share): string => (total === 0 ? '–' : `${Math.round((100 * ehp) / total)}%`);

export const quoted = ({ field, quote }: Evidence): string =>
  field === 'cwe' || field === 'id' ? quote : `“${quote}”`;

/** One bar of a chart. */
export interface Bar extends Share {
  label: string;
}

/** Malware is left out of every share and chart: its notices can outnumber all the vulnerabilities. */
const vulnerabilities = ({ total, ehp, malicious }: Share & { malicious: number }): Share => ({
  total: total - malicious,
  ehp,
});

export function headline(stats: AdvisoryStats): string {
  const share = vulnerabilities(stats);
  if (share.total === 0) return 'The database holds no vulnerability in an npm package.';
  return `${percent(share)} of ${advisories(share.total)} can hold the event loop or the worker pool.`;
}

/** The rows of a table, headings first, that sets this database beside the paper. */
export function besidePaper(stats: AdvisoryStats): string[][] {
  const { paper, vectors } = stats;
  const share = vulnerabilities(stats);
  const part = (ehp: number, total: number): string => `${number(ehp)} (${percent({ ehp, total })})`;
  return [
    ['', 'This database', `The paper, ${paper.year}`],
    ['Advisories', number(share.total), number(paper.total)],
    ['EHP', part(share.ehp, share.total), percent({ ehp: paper.ehpShare, total: 1 })],
    [
      'Path traversal',
      part(vectors['file-read'] + vectors['file-write'], share.total),
      part(paper.pathTraversal, paper.total),
    ],
    ['ReDoS', part(vectors.redos, share.total), part(paper.redos, paper.total)],
    ['Other CPU-bound', part(vectors.cpu, share.total), '–'],
  ];
}

export function chartsOf({ categories, years }: AdvisoryStats): { title: string; bars: Bar[] }[] {
  const byCategory = categories
    .filter(({ category }) => category !== 'malicious-package')
    .map((each) => ({ ...each, label: CATEGORIES[each.category] }));
  const byYear = years.map((each) => ({ ...vulnerabilities(each), label: String(each.year ?? 'No date') }));
  return [
    { title: 'By category', bars: byCategory.filter((bar) => bar.total > 0) },
    { title: 'By year of publication', bars: byYear.filter((bar) => bar.total > 0) },
  ].filter(({ bars }) => bars.length > 0);
}

export function footnotes({ malicious, leftOut }: AdvisoryStats): string[] {
  const apart = [
    malicious > 0 && `${number(malicious)} about malicious packages`,
    leftOut.withdrawn > 0 && `${number(leftOut.withdrawn)} withdrawn`,
    leftOut.otherEcosystem > 0 && `${number(leftOut.otherEcosystem)} not about npm packages`,
  ].filter(Boolean);
  return [
    ...(apart.length > 0 ? [`Left out: ${apart.join(', ')}.`] : []),
    'The paper is Davis, Williamson and Lee, “A Sense of Time for JavaScript and Node.js”, USENIX Security 2018. It drew on another database, with its own method.',
  ];
}
