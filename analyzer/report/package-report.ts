/**
 * All that a scan needs of one package, as plain data: so it can come from another thread, or from an earlier scan.
 * Ids and fingerprints depend on the other packages, and until the reports are merged keys stand in for them.
 * A position is only ever in an object with a `file` and a `line`, where `edits/moves.ts` finds it.
 */
import type { Layout } from '../ir.js';
import type { Start } from '../project/site.js';
import type { Finding, InstalledCopy, Level, Lifeline, Place, Skipped, Undecided, UnusedIgnore } from '../result.js';
import { rankOf } from '../severity.js';
import type { Usage } from '../use.js';

/** What the result is to hold. */
export interface Asked {
  minSeverity: Level;
  deps?: boolean;
  unusedIgnores?: boolean;
  /** Rules that are switched off. */
  off?: string[];
  /** In place of findings: what requests ask of these packages. */
  usesOf?: string[];
}

/** What decides which of several stalls at one place is the one to describe. */
export interface Rating {
  rule: string;
  severity: Level;
  confidence: Level;
  isExport: boolean;
  ms: number;
}

export interface Candidate extends Rating {
  file: string;
  line: number;
  column: number;
  /** The fingerprint, before it tells files and twins apart. */
  likeness: string;
  /** The same for those that one change mends: a place, or a package's folder. */
  root: Start | Pick<Place, 'file'>;
  /** The check whose line the finding's `limitedBy` names. */
  check?: Start;
  /** Only for one that is severe enough to be shown. */
  finding?: Finding;
}

export interface ReportedLifeline {
  /** The same in every package that reads it. */
  key: string;
  name: string;
  /** Otherwise it is shown only with a finding. */
  isInTarget: boolean;
  /** Only for one that may be shown. Its vertices name their findings by their index among the candidates. */
  drawn?: Lifeline;
}

export interface Copy extends Omit<InstalledCopy, 'use'> {
  isRead: boolean;
  isModelled: boolean;
}

export interface Source {
  file: string;
  lines: number;
  /** It is in a target, and not in a dependency. */
  isOwn: boolean;
  /** Its text was read, and not only its IR. */
  isVerbatim: boolean;
}

/** One rule of an ignore comment. */
export interface Ignore extends UnusedIgnore {
  /** The line that it silences. */
  target: number;
}

export const ignoresIn = (file: string, { ignores }: Layout): Ignore[] =>
  ignores.flatMap(({ rules, line, target }) => rules.map((rule) => ({ file, line, rule, target })));

/** Paths are relative to the root of the scan. */
export interface PackageReport {
  name: string;
  candidates: Candidate[];
  lifelines: ReportedLifeline[];
  /** The files of code that were read. */
  sources: Source[];
  skipped: Skipped[];
  undecided: (Undecided & { column: number })[];
  ignores: Ignore[];
  copies: Copy[];
  usage?: Usage;
}

export const placeKey = ({ file, line, column }: Start): string => `${file}:${line}:${column}`;

const worstFirst = (a: Rating, b: Rating): number =>
  rankOf(b.severity) - rankOf(a.severity) ||
  Number(a.isExport) - Number(b.isExport) ||
  rankOf(b.confidence) - rankOf(a.confidence) ||
  Math.sign(b.ms - a.ms);

/**
 * Groups by place, the worst first. A place gets one rule: the most severe, and among equals the first in the list of
 * rules, which is the most specific.
 */
export function groupByPlace<T extends Rating>(all: T[], keyOf: (one: T) => string): [T, ...T[]][] {
  const groups = new Map<string, T[]>();
  for (const one of all) {
    const key = keyOf(one);
    if (!groups.get(key)?.push(one)) groups.set(key, [one]);
  }
  return Array.from(groups.values(), (group) => {
    const { rule, severity } = group.reduce((best, next) =>
      rankOf(next.severity) > rankOf(best.severity) ? next : best,
    );
    // A route on which a guard makes it harmless is not to blame.
    const isToBlame = (one: T): boolean => severity === 'low' || one.severity !== 'low';
    return group.filter((one) => one.rule === rule && isToBlame(one)).sort(worstFirst) as [T, ...T[]];
  });
}

export const MAX_INPUTS = 50;

export const distinct = <T>(items: T[]): T[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];
