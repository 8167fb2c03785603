/** What the corpus commands hand out: plain data, as `--format json` prints it. Fields are added, never removed. */
import type { Finding } from '../../analyzer/result.js';
import type { Vector } from '../../classifier/advisory.js';

/** Each kind's id, and its name for people. */
export const FAILURES = {
  'bad-spec': 'Not a package name',
  'not-found': 'Not in the registry',
  refused: 'Refused by the registry',
  registry: 'Registry down or busy',
  tarball: 'Bad tarball',
  timeout: 'Out of time',
  memory: 'Out of memory',
  crash: 'Crashed',
} as const;

export type FailureKind = keyof typeof FAILURES;

export interface Failure {
  kind: FailureKind;
  cause: string;
}

export interface CorpusFinding extends Pick<
  Finding,
  'rule' | 'severity' | 'confidence' | 'file' | 'line' | 'column' | 'message' | 'fingerprint'
> {
  /** Null when the stall has no limit. */
  estimateMs: number | null;
}

/** What is kept of one package's scan. */
export interface PackageScan {
  files: number;
  lines: number;
  lifelines: number;
  /** Files that were skipped, and questions left undecided. */
  gaps: number;
  nativeAddon: boolean;
  findings: CorpusFinding[];
}

/** What became of one spec. It has neither a scan nor a failure when another spec has brought the same release. */
export interface Outcome {
  spec: string;
  /** The release that the spec names, once the registry has said. */
  name?: string;
  version?: string;
  scan?: PackageScan;
  failure?: Failure;
  fetchMs?: number;
  scanMs?: number;
  /** The host and process that did the work, and its version of ehp-scan. */
  worker?: string;
  scanner?: string;
}

/** How the specs of a list stand. */
export interface CorpusCounts {
  listed: number;
  done: number;
  failed: number;
  /** Of those done or failed, the ones that an earlier run had settled. */
  earlier: number;
}

/** An EHP advisory that affects a scanned release. */
export interface AdvisoryMatch {
  id: string;
  aliases: string[];
  title: string;
  vector: Vector;
  package: string;
  version: string;
  /** Those of the advisory's vector. An advisory names no line, so they need not be the fault that it means. */
  findings: CorpusFinding[];
}

export interface CorpusEntry extends Outcome {
  status: 'done' | 'failed' | 'pending';
  advisories: AdvisoryMatch[];
  /** The package's EHP advisories that give no versions, and so may or may not affect this release. */
  unversioned: AdvisoryMatch[];
}

export interface PackageShare {
  packages: number;
  /** Of the packages that are done, from 0 to 1. */
  share: number;
}

export interface RuleShare extends PackageShare {
  rule: string;
  findings: number;
  /** Packages with a high finding of the rule. */
  high: number;
}

export interface Timing {
  medianMs: number;
  p95Ms: number;
  maxMs: number;
  totalMs: number;
}

export interface CorpusStats {
  schemaVersion: 1;
  /** `done` counts releases, however many specs name each. The others count specs. */
  packages: { done: number; failed: number; pending: number };
  lines: number;
  withFindings: PackageShare;
  /** Nothing was followed in these, which says nothing of their safety. */
  withoutLifelines: PackageShare;
  withGaps: PackageShare;
  nativeAddons: PackageShare & { paperShare: number };
  /** Every rule, the most widespread first. */
  rules: RuleShare[];
  timings: {
    fetch: Timing;
    scan: Timing;
    /** Each job counts as a core, also while it waits for the registry. Null until something is scanned. */
    packagesPerCoreHour: number | null;
    slowest: { spec: string; scanMs: number }[];
  };
  /** Each release that has a finding, the worst first, with the ids of its advisories. */
  findings: {
    package: string;
    version: string;
    findings: CorpusFinding[];
    advisories: string[];
    unversioned: string[];
  }[];
  failures: (Failure & { spec: string })[];
  /** Null when the database holds no advisories. */
  advisories: {
    matches: AdvisoryMatch[];
    /** The matches that have a finding. */
    found: number;
    /** Packages with a finding whose vector no advisory of theirs has. */
    unmatchedPackages: number;
    /** Packages with a finding whose vector only an advisory that gives no versions has. */
    unversionedPackages: number;
  } | null;
  /** The versions of ehp-scan that made the results. */
  scanners: string[];
}
