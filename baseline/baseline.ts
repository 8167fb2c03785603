import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isWithin } from '../analyzer/project/disk.js';
import { atLeast, type Change, type Finding, type Lifeline, type Step } from '../analyzer/result.js';
import type { Baseline, BaselineEntry, BaselineGap } from './file.js';
import { pair } from './match.js';
import { likeness } from './names.js';
import { folderWith, pathsFrom, real, repositoryOf } from '../disk/paths.js';
import type { Scan, ScanOptions } from '../scheduler/scan.js';
import { targetOf } from '../corpus/targets.js';
import { Gaps, split, unionOfGaps } from './gaps.js';

/** What the scan was asked to look at. A known finding outside it is neither gone nor moved. */
export type BaselineScope = Pick<ScanOptions, 'targets' | 'cwd' | 'minSeverity' | 'deps'>;

/** The scan with only its new findings: those that the baseline lacks, and those that have grown worse. */
export function applyBaseline(scan: Scan, baseline: Baseline, scope: BaselineScope = {}): Scan {
  const comparison = new Comparison(scan, baseline, scope);
  const findings = comparison.newFindings();
  const kept = new Set(findings.map(({ fingerprint }) => fingerprint));
  const lifelines = scan.result.lifelines.map((lifeline) => ({
    ...lifeline,
    vertices: lifeline.vertices.map((vertex) => ({
      ...vertex,
      findings: vertex.findings.filter((id) => kept.has(id)),
    })),
  }));
  const counts = { known: scan.result.findings.length - findings.length, gone: comparison.gone().length };
  const gaps = comparison.gaps.among(baseline.gaps ?? []);
  const coverage = comparison.gaps.without(gaps);
  const accepted = { ...counts, ...(gaps.length > 0 && { gaps: gaps.length }) };
  return { ...scan, result: { ...scan.result, findings, lifelines, coverage, baseline: accepted } };
}

/** A baseline that accepts all of the scan's findings and gaps, and keeps those of `previous` that the scan did not look for. */
export function updateBaseline(scan: Scan, previous: Baseline = { findings: [] }, scope: BaselineScope = {}): Baseline {
  const comparison = new Comparison(scan, previous, scope);
  const gaps = [...comparison.gaps.all(), ...comparison.unseenGaps];
  return { findings: [...comparison.entries.values(), ...comparison.unseen()], ...(gaps.length > 0 && { gaps }) };
}

/** What either side of a merge has accepted, less what is gone. It accepts nothing that neither did. */
export function settleBaselines(scan: Scan, ours: Baseline, theirs: Baseline, scope: BaselineScope = {}): Baseline {
  const byPlace = new Map<string, BaselineEntry>();
  for (const entry of [...ours.findings, ...theirs.findings]) {
    const place = `${entry.file}\0${entry.fingerprint}`;
    const other = byPlace.get(place) ?? entry;
    const [, added] = split(entry.lifelines, other.lifelines.map(String), String);
    const worse = atLeast(other.severity, entry.severity) ? other : entry;
    byPlace.set(place, { ...worse, lifelines: [...other.lifelines, ...added].sort() });
  }
  const both = { findings: [...byPlace.values()], gaps: unionOfGaps(ours.gaps ?? [], theirs.gaps ?? []) };
  const comparison = new Comparison(scan, both, scope);
  const gone = new Set(comparison.gone());
  return {
    findings: both.findings.filter((entry) => !gone.has(entry)),
    gaps: [...comparison.gaps.among(both.gaps), ...comparison.unseenGaps],
  };
}

class Comparison {
  readonly entries: Map<Finding, BaselineEntry>;
  readonly gaps: Gaps;
  /** The accepted gaps in files that the scan was not asked about. */
  readonly unseenGaps: BaselineGap[];
  readonly #lifelines: Map<string, Lifeline>;
  readonly #names: Set<string>;
  readonly #packages: Set<string>;
  readonly #pairs: Map<BaselineEntry, BaselineEntry>;
  readonly #unpaired: BaselineEntry[];
  readonly #wasLookedFor: (entry: BaselineEntry) => boolean;

  constructor(scan: Scan, baseline: Baseline, scope: BaselineScope) {
    const { findings, lifelines } = scan.result;
    const base = repositoryOf(scan.root) ?? folderWith('package.json', real(scan.root)) ?? real(scan.root);
    const pathOf = pathsFrom(base, scan.root);
    this.#lifelines = new Map(lifelines.map((lifeline) => [lifeline.id, lifeline]));
    this.#names = new Set(lifelines.map(({ name }) => name));
    this.#packages = new Set(lifelines.map((lifeline) => lifeline.package));
    this.#wasLookedFor = lookedFor(scan, scope, base);
    this.gaps = new Gaps(scan.result.coverage, pathOf);
    const scanned = foldersOf(scan, scope);
    const found = new Set(this.gaps.all().map(({ file }) => file));
    this.unseenGaps = (baseline.gaps ?? []).filter(
      ({ file }) => !found.has(file) && !scanned.some((target) => isWithin(target, resolve(base, file))),
    );
    this.entries = new Map(findings.map((finding) => [finding, this.#entry(finding, pathOf(finding.file))]));
    this.#pairs = pair([...this.entries.values()], baseline.findings, this.#wasLookedFor);
    const paired = new Set(this.#pairs.values());
    this.#unpaired = baseline.findings.filter((entry) => !paired.has(entry));
  }

  newFindings(): Finding[] {
    return [...this.entries].flatMap(([finding, entry]) => {
      const known = this.#pairs.get(entry);
      if (!known) return finding;
      const changes = [...this.#newLifelines(finding, known), ...risenSeverity(finding, known)];
      return changes.length > 0 ? { ...finding, changes } : [];
    });
  }

  gone(): BaselineEntry[] {
    return this.#unpaired.filter(this.#wasLookedFor);
  }

  unseen(): BaselineEntry[] {
    return this.#unpaired.filter((entry) => !this.#wasLookedFor(entry));
  }

  #entry(finding: Finding, file: string): BaselineEntry {
    const { rule, severity, shape, fingerprint } = finding;
    const lifelines = this.#lifelinesOf(finding).map((lifeline): [string, string] => [lifeline.package, lifeline.name]);
    const steps = stepsOf(finding).map(stepHash).join('');
    return { file, rule, severity, shape, fingerprint, lifelines: lifelines.sort(), steps };
  }

  #lifelinesOf({ lifelineIds }: Finding): Lifeline[] {
    return lifelineIds.flatMap((id) => this.#lifelines.get(id) ?? []);
  }

  #newLifelines(finding: Finding, known: BaselineEntry): Change[] {
    // A finding with no path is a setting, such as a body limit. It applied to any request already.
    if (finding.trace.length === 0) return [];
    return this.#unknownAmong(this.#lifelinesOf(finding), known).map(({ id, name, file, line }) => {
      const declared = finding.inputs.find(({ lifelineId }) => lifelineId === id)?.at;
      const at = declared ?? { file, line, column: 1, endLine: line, endColumn: 2 };
      return { ...at, kind: 'lifeline', note: `${name} now reaches this finding` };
    });
  }

  /**
   * Lifelines are compared by name and number, because the ids of namesakes swap when their files are renamed. Each
   * known name is claimed once: by its namesake or, if the scan has none, by the likeliest correction of it.
   */
  #unknownAmong(lifelines: Lifeline[], known: BaselineEntry): Lifeline[] {
    const isOwner = (was: string, lifeline: Lifeline): boolean => was === lifeline.package || !this.#packages.has(was);
    const unclaimed = [...known.lifelines];
    const unknown = new Set<Lifeline>();
    for (const lifeline of lifelines) {
      const index = unclaimed.findIndex(([was, name]) => name === lifeline.name && isOwner(was, lifeline));
      if (index >= 0) unclaimed.splice(index, 1);
      else unknown.add(lifeline);
    }

    const vanished = unclaimed.filter(([, name]) => !this.#names.has(name));
    const claims = vanished.flatMap(([was, name], index) =>
      [...unknown].flatMap((lifeline) => {
        const strength = isOwner(was, lifeline) ? likeness(name, lifeline) : 0;
        return strength > 0 ? { index, lifeline, strength } : [];
      }),
    );
    const claimed = new Set<number>();
    for (const { index, lifeline } of claims.sort((a, b) => b.strength - a.strength))
      if (!claimed.has(index) && unknown.delete(lifeline)) claimed.add(index);
    return [...unknown];
  }
}

/** Placed at the first step that the baseline has not seen, such as a raised limit; failing that, at the finding. */
function risenSeverity(finding: Finding, known: BaselineEntry): Change[] {
  if (atLeast(known.severity, finding.severity)) return [];
  const seen = new Set(known.steps.match(/.{4}/g));
  const { file, line, column, endLine, endColumn } =
    stepsOf(finding).find((step) => !seen.has(stepHash(step))) ?? finding;
  const note = `the severity has risen from ${known.severity} to ${finding.severity}`;
  return [{ file, line, column, endLine, endColumn, kind: 'severity', note }];
}

const stepsOf = ({ related, trace }: Finding): Step[] => [...related, ...trace];

const stepHash = ({ note }: Step): string => createHash('sha256').update(note).digest('hex').slice(0, 4);

function foldersOf(scan: Scan, { targets = [], cwd = process.cwd() }: BaselineScope): string[] {
  const onDisk = targets.map((target) => real(targetOf(target, cwd).path)).filter((path) => existsSync(path));
  return onDisk.length > 0 ? onDisk : [real(scan.root)];
}

/** Whether this scan would have reported a known finding, were it still there. */
function lookedFor(scan: Scan, scope: BaselineScope, base: string): (entry: BaselineEntry) => boolean {
  const { minSeverity = 'medium', deps = false } = scope;
  const scanned = foldersOf(scan, scope);
  const { skipped, undecided } = scan.result.coverage;
  const pathOf = pathsFrom(base, scan.root);
  const unread = new Set([...skipped, ...undecided].map(({ file }) => pathOf(file)));

  return ({ file, severity }) => {
    const path = resolve(base, file);
    if (!atLeast(severity, minSeverity)) return false;
    if (!deps && file.split('/').includes('node_modules')) return false;
    if (!existsSync(path)) return true;
    return !unread.has(file) && scanned.some((target) => isWithin(target, path));
  };
}
