import type { CorpusEntry, CorpusStats, PackageShare } from '../../corpus/survey/result.js';
import { csv } from '../advisories/csv.js';

interface Figure {
  section: string;
  name: string;
  value?: number | null;
  share?: number;
  detail?: string;
}

/** A row for each figure of the JSON, then one for each advisory that matches and each failure. */
export function summaryCsv(stats: CorpusStats): string {
  const { packages, withFindings, withoutLifelines, withGaps, nativeAddons, rules, timings, advisories } = stats;
  const values = (section: string, named: object): Figure[] =>
    Object.entries(named).map(([name, value]) => ({ section, name, value: value as number }));
  const shareOf = (section: string, name: string, { packages: value, share }: PackageShare): Figure => {
    return { section, name, value, share };
  };
  const traits = Object.entries({ withFindings, withoutLifelines, withGaps, nativeAddons });
  const figures: Figure[] = [
    ...values('packages', { ...packages, lines: stats.lines }),
    ...traits.map(([name, share]) => shareOf('packages', name, share)),
    { section: 'paper', name: 'nativeAddons', share: nativeAddons.paperShare },
    ...rules.map((each) => shareOf('rule', each.rule, each)),
    ...rules.map(({ rule, high }) => ({ section: 'rule-high', name: rule, value: high })),
    ...rules.map(({ rule, findings }) => ({ section: 'rule-findings', name: rule, value: findings })),
    ...values('fetch', timings.fetch),
    ...values('scan', { ...timings.scan, packagesPerCoreHour: timings.packagesPerCoreHour }),
    ...values('advisories', advisories ? { ...advisories, matches: advisories.matches.length } : {}),
    ...(advisories?.matches ?? []).map(({ id, package: name, version, findings }) => {
      return { section: 'advisory', name: `${name}@${version}`, value: findings.length, detail: id };
    }),
    ...stats.failures.map(({ spec, kind, cause }) => ({ section: 'failure', name: spec, detail: `${kind}: ${cause}` })),
  ];
  return csv(figures, {
    section: (each) => each.section,
    name: (each) => each.name,
    value: (each) => each.value,
    share: (each) => each.share?.toFixed(6),
    detail: (each) => each.detail,
  });
}

/** A row for each spec, with a column of findings for each rule. */
export function packagesCsv(entries: CorpusEntry[], rules: string[]): string {
  const byRule = rules.map((rule) => [
    rule,
    ({ scan }: CorpusEntry) => scan?.findings.filter((finding) => finding.rule === rule).length,
  ]);
  return csv(entries, {
    spec: (each) => each.spec,
    status: (each) => each.status,
    package: (each) => each.name,
    version: (each) => each.version,
    failure: (each) => each.failure?.kind,
    cause: (each) => each.failure?.cause,
    files: (each) => each.scan?.files,
    lines: (each) => each.scan?.lines,
    lifelines: (each) => each.scan?.lifelines,
    gaps: (each) => each.scan?.gaps,
    nativeAddon: (each) => each.scan?.nativeAddon,
    advisories: (each) => each.advisories.map(({ id }) => id).join(' '),
    findings: (each) => each.scan?.findings.length,
    ...(Object.fromEntries(byRule) as Record<string, (entry: CorpusEntry) => number | undefined>),
    fetchMs: (each) => each.fetchMs,
    scanMs: (each) => each.scanMs,
    worker: (each) => each.worker,
    unversionedAdvisories: (each) => each.unversioned.map(({ id }) => id).join(' '),
  });
}

/** A row for each finding of each release, with the advisories of its vector. */
export function findingsCsv(entries: CorpusEntry[]): string {
  const releases = new Map(entries.filter(({ scan }) => scan).map((each) => [`${each.name}@${each.version}`, each]));
  const rows = [...releases.values()].flatMap(
    (entry) => entry.scan?.findings.map((finding) => ({ entry, finding })) ?? [],
  );
  return csv(rows, {
    package: ({ entry }) => entry.name,
    version: ({ entry }) => entry.version,
    rule: ({ finding }) => finding.rule,
    severity: ({ finding }) => finding.severity,
    confidence: ({ finding }) => finding.confidence,
    file: ({ finding }) => finding.file,
    line: ({ finding }) => finding.line,
    column: ({ finding }) => finding.column,
    estimateMs: ({ finding }) => finding.estimateMs,
    message: ({ finding }) => finding.message,
    advisories: ({ entry, finding }) =>
      entry.advisories.flatMap(({ id, findings }) => (findings.includes(finding) ? id : [])).join(' '),
    fingerprint: ({ finding }) => finding.fingerprint,
    unversionedAdvisories: ({ entry, finding }) =>
      entry.unversioned.flatMap(({ id, findings }) => (findings.includes(finding) ? id : [])).join(' '),
  });
}
