/** Joins a corpus to the advisories, and counts. */
import { byText } from '../../analyzer/project/disk.js';
import type { Advisory, Affected } from '../../classifier/advisory.js';
import { groupBy } from '../../classifier/group-by.js';
import { affects } from '../../classifier/ranges.js';
import { vectorOfRule } from '../../classifier/triage/reach.js';
import type { AdvisoryMatch, CorpusEntry, CorpusStats, PackageScan, PackageShare, Timing } from './result.js';

/** Of npm's packages in 2018, by Davis, Williamson and Lee. */
const PAPER_ADDON_SHARE = 0.007;
const SLOWEST = 5;

/** Gives each scanned entry the EHP advisories that affect its release. */
export function* withAdvisories(
  entries: Iterable<Omit<CorpusEntry, 'advisories' | 'unversioned'>>,
  advisories: Advisory[],
): Generator<CorpusEntry> {
  const sorted = advisories.toSorted((a, b) => byText(a.id, b.id));
  const byPackage = groupBy(
    sorted.flatMap((advisory) => advisory.affected.map((affected) => ({ advisory, affected }))),
    ({ affected }) => affected.package,
  );
  for (const entry of entries) {
    const { name = '', version = '', scan } = entry;
    const matching = (isMatch: (affected: Affected) => boolean): AdvisoryMatch[] =>
      (byPackage.get(name) ?? []).flatMap(({ advisory, affected }): AdvisoryMatch[] => {
        const { id, aliases, title, vector } = advisory;
        if (!scan || !vector || !isMatch(affected)) return [];
        const findings = scan.findings.filter(({ rule }) => vectorOfRule(rule) === vector);
        return [{ id, aliases, title, vector, package: name, version, findings }];
      });
    yield {
      ...entry,
      advisories: matching((affected) => affects(affected, version)),
      unversioned: matching(({ range }) => range === null),
    };
  }
}

/** Counts each release once. */
class Tally {
  readonly seen = new Set<string>();
  readonly counts = {
    lines: 0,
    withFindings: 0,
    withoutLifelines: 0,
    withGaps: 0,
    nativeAddons: 0,
    unmatched: 0,
    unversioned: 0,
  };
  readonly findings: CorpusStats['findings'] = [];
  readonly rules = new Map<string, { packages: number; findings: number; high: number }>();
  readonly matches: AdvisoryMatch[] = [];

  add(
    { name = '', version = '', advisories, unversioned }: CorpusEntry,
    { lines, findings, lifelines, gaps, nativeAddon }: PackageScan,
  ): void {
    if (this.seen.has(`${name}@${version}`)) return;
    this.seen.add(`${name}@${version}`);
    const isAmong = (matches: AdvisoryMatch[], rule: string): boolean =>
      matches.some(({ vector }) => vector === vectorOfRule(rule));
    const rules = findings.map(({ rule }) => rule).filter((rule) => !isAmong(advisories, rule));
    const isUnmatched = rules.some((rule) => !isAmong(unversioned, rule));
    const idsOf = (matches: AdvisoryMatch[]): string[] => matches.map(({ id }) => id);
    if (findings.length > 0)
      this.findings.push({
        package: name,
        version,
        findings,
        advisories: idsOf(advisories),
        unversioned: idsOf(unversioned),
      });
    this.counts.unversioned += Number(rules.some((rule) => isAmong(unversioned, rule)));
    this.counts.lines += lines;
    this.counts.withFindings += Number(findings.length > 0);
    this.counts.withoutLifelines += Number(lifelines === 0);
    this.counts.withGaps += Number(gaps > 0);
    this.counts.nativeAddons += Number(nativeAddon);
    this.counts.unmatched += Number(isUnmatched);
    this.matches.push(...advisories);
    for (const [rule, ofRule] of groupBy(findings, (finding) => finding.rule)) {
      const sums = this.ofRule(rule);
      sums.packages++;
      sums.findings += ofRule.length;
      sums.high += Number(ofRule.some(({ severity }) => severity === 'high'));
      this.rules.set(rule, sums);
    }
  }

  ofRule(rule: string): { packages: number; findings: number; high: number } {
    return this.rules.get(rule) ?? { packages: 0, findings: 0, high: 0 };
  }

  share(packages: number): PackageShare {
    return { packages, share: packages && packages / this.seen.size };
  }
}

export function statsOf(entries: Iterable<CorpusEntry>, ruleIds: string[], hasAdvisories: boolean): CorpusStats {
  const tally = new Tally();
  const failures: CorpusStats['failures'] = [];
  const fetches: number[] = [];
  const scans: CorpusStats['timings']['slowest'] = [];
  const scanners = new Set<string>();
  let pending = 0;
  for (const entry of entries) {
    const { spec, status, scan, failure, fetchMs, scanMs, scanner } = entry;
    if (status === 'pending') pending++;
    if (scan) tally.add(entry, scan);
    if (failure) failures.push({ spec, ...failure });
    if (fetchMs !== undefined) fetches.push(fetchMs);
    if (scanMs !== undefined) scans.push({ spec, scanMs });
    if (scanner !== undefined) scanners.add(scanner);
  }

  const { counts, matches } = tally;
  const [fetch, scan] = [timingOf(fetches), timingOf(scans.map(({ scanMs }) => scanMs))];
  const hours = (fetch.totalMs + scan.totalMs) / 3_600_000;
  const found = matches.filter(({ findings }) => findings.length > 0).length;
  return {
    schemaVersion: 1,
    packages: { done: tally.seen.size, failed: failures.length, pending },
    lines: counts.lines,
    withFindings: tally.share(counts.withFindings),
    withoutLifelines: tally.share(counts.withoutLifelines),
    withGaps: tally.share(counts.withGaps),
    nativeAddons: { ...tally.share(counts.nativeAddons), paperShare: PAPER_ADDON_SHARE },
    rules: [...new Set([...ruleIds, ...tally.rules.keys()])]
      .map((rule) => ({ rule, ...tally.share(tally.ofRule(rule).packages), ...tally.ofRule(rule) }))
      .sort((a, b) => b.packages - a.packages || byText(a.rule, b.rule)),
    timings: {
      fetch,
      scan,
      packagesPerCoreHour: scan.totalMs > 0 ? Math.round(scans.length / hours) : null,
      slowest: scans.sort((a, b) => b.scanMs - a.scanMs).slice(0, SLOWEST),
    },
    findings: tally.findings.sort(
      (a, b) => highIn(b) - highIn(a) || b.findings.length - a.findings.length || byText(a.package, b.package),
    ),
    failures,
    advisories: hasAdvisories
      ? { matches, found, unmatchedPackages: counts.unmatched, unversionedPackages: counts.unversioned }
      : null,
    scanners: [...scanners].sort(byText),
  };
}

const highIn = ({ findings }: CorpusStats['findings'][number]): number =>
  findings.filter(({ severity }) => severity === 'high').length;

function timingOf(times: number[]): Timing {
  const sorted = Float64Array.from(times).sort();
  const at = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return { medianMs: at(0.5), p95Ms: at(0.95), maxMs: at(1), totalMs: sorted.reduce((sum, ms) => sum + ms, 0) };
}
