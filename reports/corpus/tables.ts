/** What the terminal and the page both show, as plain text that is not yet escaped. */
import { groupBy } from '../../classifier/group-by.js';
import { FAILURES, type CorpusStats, type PackageShare, type Timing } from '../../corpus/survey/result.js';
import { VECTOR_NAMES } from '../advisories/wording.js';
import { count, duration, number, someOf } from '../wording.js';

export interface Table {
  /** The first names the table. */
  headings: string[];
  rows: string[][];
  /** Whether the cells after the first are figures, or else text. */
  holds: 'figures' | 'text';
  /** The length of each row's bar, from 0 to 1. */
  bars?: number[];
  note?: string;
}

/** A rare thing is never rounded to nothing. */
export const percent = (share: number): string =>
  share > 0 && share < 0.0005 ? '<0.1%' : `${(100 * share).toFixed(1)}%`;

export function headline({ packages: { done, failed, pending }, withFindings, lines }: CorpusStats): string {
  const others = [failed > 0 && `${number(failed)} failed`, pending > 0 && `${number(pending)} not scanned yet`];
  const rest = others.filter(Boolean).join(', ');
  const scanned =
    done === 0
      ? 'No package has been scanned.'
      : `Findings in ${number(withFindings.packages)} of ${count(done, 'package')} (${percent(withFindings.share)}), ${count(lines, 'line')} in all.`;
  return rest ? `${scanned} Left out: ${rest}.` : scanned;
}

/** Lists of packages are cut to `most` rows. */
export function tablesOf(stats: CorpusStats, most: number): Table[] {
  const scanned = stats.packages.done > 0 ? [rules(stats), traits(stats), timings(stats), advisories(stats)] : [];
  const lists = [matches(stats), failureKinds(stats), failures(stats)].map((table) => cut(table, most));
  return [...scanned, ...lists].filter(({ rows }) => rows.length > 0);
}

export function footnotes({ advisories, scanners }: CorpusStats): string[] {
  return [
    !advisories && 'The database holds no advisories to join: "ehp-scan advisories sync" with the same --db adds them.',
    scanners.length > 1 && `The results come from several versions of ehp-scan: ${someOf(scanners, 5)}.`,
    'Findings are those of medium or high severity, at any confidence. None is confirmed.',
    'The paper is Davis, Williamson and Lee, “A Sense of Time for JavaScript and Node.js”, USENIX Security 2018.',
  ].filter((note) => typeof note === 'string');
}

function cut(table: Table, most: number): Table {
  const more = table.rows.length - most;
  if (more <= 0 || table.holds === 'figures') return table;
  return { ...table, rows: table.rows.slice(0, most), note: `And ${number(more)} more: JSON and CSV have them all.` };
}

function rules(stats: CorpusStats): Table {
  const seen = stats.rules.filter(({ packages }) => packages > 0);
  const unseen = stats.rules.filter(({ packages }) => packages === 0).map(({ rule }) => rule);
  return {
    headings: ['Rule', 'Packages', 'Share', 'With a high', 'Findings'],
    rows: seen.map((each) => [each.rule, ...cells(each), number(each.high), number(each.findings)]),
    holds: 'figures',
    bars: seen.map(({ packages }) => packages / (seen[0]?.packages ?? 1)),
    note: unseen.length > 0 ? `In no package: ${unseen.join(', ')}.` : undefined,
  };
}

const cells = ({ packages, share }: PackageShare): string[] => [number(packages), percent(share)];

function traits({ nativeAddons, withoutLifelines, withGaps }: CorpusStats): Table {
  return {
    headings: ['Packages with', 'Packages', 'Share'],
    rows: [
      ['a native add-on', ...cells(nativeAddons)],
      ['no entry point recognised', ...cells(withoutLifelines)],
      ['something skipped or undecided', ...cells(withGaps)],
    ],
    holds: 'figures',
    note: `The paper found native add-ons in ${percent(nativeAddons.paperShare)} of npm's packages.`,
  };
}

function timings({ timings: { fetch, scan, packagesPerCoreHour, slowest } }: CorpusStats): Table {
  const row = (name: string, { medianMs, p95Ms, maxMs, totalMs }: Timing): string[] => [
    name,
    ...[medianMs, p95Ms, maxMs, totalMs].map(duration),
  ];
  const slow = slowest.slice(0, 3).map(({ spec, scanMs }) => `${spec} (${duration(scanMs)})`);
  return {
    headings: ['Time', 'Median', '95%', 'Longest', 'In all'],
    rows: [row('download', fetch), row('scan', scan)],
    holds: 'figures',
    note: `${count(packagesPerCoreHour ?? 0, 'package')} a core-hour. The slowest: ${slow.join(', ')}.`,
  };
}

function advisories({ advisories: joined }: CorpusStats): Table {
  const rows = joined && [
    ['that affect a scanned release', number(joined.matches.length)],
    ['with a finding of their kind there', number(joined.found)],
  ];
  const unsure = joined?.unversionedPackages
    ? ` ${count(joined.unversionedPackages, 'package')} with one of a kind whose advisory gives no versions.`
    : '';
  const note = `${count(joined?.unmatchedPackages ?? 0, 'package')} with a finding of a kind that no advisory of theirs has.${unsure}`;
  return { headings: ['EHP advisories', 'Count'], rows: rows ?? [], holds: 'figures', note };
}

function matches({ advisories: joined }: CorpusStats): Table {
  const rows = joined?.matches.map(({ id, package: name, version, vector, findings }) => {
    const places = findings.map(({ file, line }) => `${file}:${line}`);
    return [`${name}@${version}`, id, VECTOR_NAMES[vector], someOf([...new Set(places)], 1) || 'none'];
  });
  return { headings: ['Affected', 'Advisory', 'Kind', 'Findings of that kind'], rows: rows ?? [], holds: 'text' };
}

function failureKinds({ failures: all }: CorpusStats): Table {
  const kinds = [...groupBy(all, ({ kind }) => kind)].sort(([, a], [, b]) => b.length - a.length);
  const rows = kinds.map(([kind, { length }]) => [FAILURES[kind], number(length)]);
  return { headings: ['Failures', 'Count'], rows, holds: 'figures' };
}

function failures({ failures: all }: CorpusStats): Table {
  return { headings: ['Failed', 'Cause'], rows: all.map(({ spec, cause }) => [spec, cause]), holds: 'text' };
}
