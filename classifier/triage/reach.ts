/** Reads from a scan whether input arrives in an installed copy. Only what was followed can have "no path". */
import { LEVELS, type Finding, type ScanResult } from '../../analyzer/result.js';
import type { Vector } from '../advisory.js';
import type { Copy } from '../lockfiles/graph.js';
import type { Install } from './result.js';

/** A scan that followed input into dependencies, or why there is none. */
export type Analysis =
  | {
      result: ScanResult;
      /** The scan's name for a folder that the lockfile names, if it is there. */
      locate(folder: string): string | undefined;
    }
  | { failure: string };

export type Verdict = Pick<Install, 'reach' | 'reason' | 'findings'>;

export interface Subject {
  copy: Copy;
  vector: Vector;
  isDev: boolean;
  /** The production packages that depend on it. */
  above: Copy[];
}

const VECTOR_OF_RULE: Record<string, Vector> = {
  redos: 'redos',
  'regex-injection': 'redos',
  'file-read': 'file-read',
  'file-write': 'file-write',
};

/** The vector of the advisories that a rule's findings answer to. */
export const vectorOfRule = (rule: string): Vector => VECTOR_OF_RULE[rule] ?? 'cpu';

const SINKS: Record<Vector, string> = {
  redos: 'a slow regex',
  cpu: 'costly work',
  'file-read': 'a read of a path that it steers',
  'file-write': 'a write to a path that it steers',
};

export const DEVELOPMENT_ONLY: Verdict = {
  reach: 'development-only',
  reason: 'Only development dependencies need it.',
  findings: [],
};

export const notAnalysed = (reason: string): Verdict => ({ reach: 'not-analysed', reason, findings: [] });

export function reachOf({ copy, vector, isDev, above }: Subject, analysis: Analysis): Verdict {
  if ('failure' in analysis) return isDev ? DEVELOPMENT_ONLY : notAnalysed(analysis.failure);
  const { result, locate } = analysis;
  const { dependencies: loaded = [] } = result.coverage;
  const foldersOf = ({ name, version, folder }: Copy): string[] => {
    const twins = loaded.filter((each) => each.name === name && each.version === version).map((each) => each.folder);
    const exact = folder && locate(folder);
    return exact ? twins.filter((twin) => twin === exact) : twins;
  };
  const folders = foldersOf(copy);
  const isInside = ({ file }: { file: string }): boolean =>
    folders.some((folder) => file.startsWith(`${folder}/`) && !file.includes('/node_modules/', folder.length));

  // Before the lockfile's word: servers that are bundled keep what they run under devDependencies.
  const findings = result.findings
    .filter((finding) => finding.inputs.length > 0 && vectorOfRule(finding.rule) === vector && isInside(finding))
    .sort((a, b) => stallRank(b) - stallRank(a));
  if (findings.length > 0)
    return { reach: 'reached', reason: `Input arrives at ${SINKS[vector]} in this copy.`, findings };
  if (isDev) return DEVELOPMENT_ONLY;

  if (result.lifelines.length === 0)
    return notAnalysed('The scan found no route, message handler or export to start from.');
  const unfollowed = above.findLast((each) => foldersOf(each).length === 0);
  if (unfollowed) return notAnalysed(`It is used by ${unfollowed.name}, whose code the scan did not follow.`);
  if (folders.length === 0) {
    return notAnalysed(
      'The scan did not follow into it: nothing was seen to import it, or it is modelled, or not installed.',
    );
  }
  if (loaded.some(({ folder, use }) => use === 'partly-modelled' && folders.includes(folder)))
    return notAnalysed('The scan has a model of some of its functions, and did not read the code of those.');
  const gap = [...result.coverage.skipped, ...result.coverage.undecided].find(isInside);
  if (gap) return notAnalysed(`The scan left ${gap.file} unsettled: ${gap.reason}.`);
  const reason = `It is imported, but no path was found from input to ${SINKS[vector]}. That does not prove it safe.`;
  return { reach: 'no-path-found', reason, findings: [] };
}

/** Higher is worse: by severity, then by the estimate, of which "no limit" is the worst. */
export function stallRank(finding: Finding | undefined): number {
  if (!finding) return 0;
  const { estimateMs } = finding.cost;
  return 2 * (LEVELS.indexOf(finding.severity) + 1) + (estimateMs === null ? 1 : estimateMs / (estimateMs + 1000));
}
