/** What triage hands out: plain data, exactly as `--format json` prints it. Fields are added, never removed. */
import type { Finding } from '../../analyzer/result.js';
import type { Advisory } from '../advisory.js';

/** Most urgent first. */
export const REACHES = ['reached', 'not-analysed', 'no-path-found', 'development-only'] as const;
export type Reach = (typeof REACHES)[number];

/** One installed copy of an affected package. */
export interface Install {
  package: string;
  version: string;
  /** The lowest later version that the advisory names as fixed. */
  fixedIn: string | null;
  reach: Reach;
  /** Why it has that reach, as a sentence. */
  reason: string;
  /** From the lockfile's folder, where the lockfile says. */
  folder: string | null;
  /**
   * Package names, from one that the project depends on down to this one: the shortest chain through each direct
   * dependency, production first. A workspace's chains start with its name.
   */
  chains: string[][];
  /** The sinks in this copy that input arrives at, worst first, with paths from the triaged folder. */
  findings: Finding[];
  /** What `reached` rests on: the advisory's own place, a sink of its kind, or only that input gets into the copy. */
  match?: 'place' | 'same-kind' | 'package';
  /** The advisory's functions and regexes, and whether its text or its fix told them. */
  place?: { from: 'advisory' | 'fix'; names: string[] };
  /** How input gets to that place, or into the copy. */
  calls?: CallChain[];
  /** It is for development, and the scan has found the server's code and no import that leads to it. */
  isLeftOut?: boolean;
}

/** From a line of the project's, through a library's functions. */
export interface CallChain {
  lifelines: string[];
  file: string;
  line: number;
  functions: { name: string; file: string; line: number }[];
}

/** Least first: a new lockfile, a new range in package.json, an override of a dependency's range, a breaking release. */
export const EFFORTS = ['refresh', 'bump', 'override', 'major'] as const;
export type Effort = (typeof EFFORTS)[number];

/** All that there is to do about one package. */
export interface Upgrade {
  package: string;
  from: string[];
  /** The lowest version that clears all that can be cleared; null if no fix is known. */
  to: string | null;
  /** The ids that the step clears, and those that no known release does. */
  advisories: string[];
  remaining: string[];
  /** The direct dependencies that lead to it. */
  through: string[];
  /** That of its most urgent EHP advisory; null if it has only others. */
  reach: Reach | null;
  effort: Effort | null;
  /** For a POSIX shell, in the lockfile's folder. */
  command: string | null;
  /** An older line may have a fix of its own, which the command then takes. */
  copies: { from: string; to: string; effort: Effort }[];
}

export type AdvisoryFacts = Omit<Advisory, 'affected' | 'withdrawn' | 'otherEcosystem' | 'mentions'>;

/** `package`, `version`, `fixedIn` and `reach` repeat the first install, which is the most urgent. */
export interface TriagedAdvisory extends AdvisoryFacts, Pick<Install, 'package' | 'version' | 'fixedIn' | 'reach'> {
  installs: Install[];
}

export interface Ignore {
  /** Any of the advisory's ids. */
  id: string;
  reason: string;
  /** The last day on which it holds, as YYYY-MM-DD, in UTC. */
  until?: string | undefined;
  /** Only the chains that start with these packages, written `a>b`. */
  path?: string | undefined;
}

export interface IgnoredAdvisory extends TriagedAdvisory {
  ignores: Ignore[];
}

export interface TriageResult {
  schemaVersion: 1;
  project: { name: string; version: string | null; lockfile: string; packages: number };
  /** Set if advisories could not be ranked for a cause that the user can mend: why, and what to do. */
  unranked?: string;
  /** Most urgent first. */
  upgrades: Upgrade[];
  /** The EHP advisories that affect the project, most urgent first. */
  advisories: TriagedAdvisory[];
  malicious: TriagedAdvisory[];
  /** The rest of those that affect it. Their reach is `not-analysed` or `development-only`. */
  others: TriagedAdvisory[];
  /** With the installs that are ignored. The same advisory may stand above with its other installs. */
  ignored: IgnoredAdvisory[];
  /** Advisories that name a locked package but no versions, so that they could not be matched. */
  unversioned: (Pick<Advisory, 'id' | 'title' | 'category' | 'ehp'> & { package: string })[];
  /** What the user should know of this run: an ignore that has ended, a second lockfile. */
  notes: string[];
}

/** Whether triage fails a CI run. */
export const needsAttention = ({ advisories, malicious }: TriageResult): boolean =>
  malicious.length > 0 || advisories.some(({ reach }) => reach === 'reached' || reach === 'not-analysed');
