/** Says whether a request gets to an advisory's place in an installed copy. Only what was followed can have "no path". */
import { atLeast } from '../../analyzer/result.js';
import { copyOf } from '../../analyzer/use.js';
import type { Entered, FunctionId, Gap } from '../../analyzer/use.js';
import type { Vector } from '../advisory.js';
import { callsOf, findingsOf } from './evidence.js';
import type { FaultPlace } from './places.js';
import type { Install } from './result.js';
import type { Followed, Tracing } from './tracing.js';

/** `advice` says what to do about it. */
export interface Failure {
  failure: string;
  advice: string;
}

export type Analysis = Tracing | Failure;

export type Verdict = Pick<Install, 'reach' | 'reason' | 'findings' | 'match' | 'place' | 'calls' | 'isLeftOut'>;

export interface Subject {
  /** `name@version` */
  id: string;
  vector: Vector;
  isDev: boolean;
  /** The names of the direct dependencies that lead to it. */
  heads: string[];
  /** Its name, and that of every package that depends on it, however indirectly. */
  above: string[];
  /** Finds the advisory's place in the copy's folder. */
  locate(folder: string): Promise<FaultPlace | undefined>;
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

const NO_PROOF = 'That does not prove it safe.';

export const DEVELOPMENT_ONLY: Verdict = {
  reach: 'development-only',
  reason: 'Only development dependencies need it.',
  findings: [],
};

export const notAnalysed = (reason: string): Verdict => ({ reach: 'not-analysed', reason, findings: [] });
const noPath = (reason: string): Verdict => ({ reach: 'no-path-found', reason: `${reason} ${NO_PROOF}`, findings: [] });

export const NO_LIFELINE: Failure = {
  failure: 'The scan found no route, message handler or export to start from.',
  advice: 'Name where the server starts, with entryPoints in the configuration.',
};

export const NOT_INSTALLED: Failure = {
  failure: 'It is not installed at its locked version, so its code could not be read.',
  advice: 'Install the dependencies, or pass --fetch to download the few that matter. Neither needs their scripts.',
};

export async function reachOf(subject: Subject, analysis: Analysis): Promise<Verdict> {
  const { id, isDev, heads } = subject;
  if ('failure' in analysis) return isDev ? DEVELOPMENT_ONLY : notAnalysed(analysis.failure);
  const { result, imported, running, servers, installed } = analysis;
  const folder = installed.get(id);
  const followed = analysis.followed.filter(({ folders }) => folders.has(id));
  const isTouched = followed.some(({ answer }) =>
    [...answer.entered, ...answer.stalls.flatMap(({ finding }) => [finding, ...finding.related])].some(isIn(id)),
  );
  const hasGaps = followed.some(({ answer }) => answer.gaps.length > 0);
  const place = folder && (isTouched || hasGaps) ? await subject.locate(folder) : undefined;
  // Before the lockfile's word: servers that are bundled keep what they run under devDependencies.
  const withInput = followed.filter(({ use }) => !use.isOfStoredData);
  const reached = reachedIn(subject, withInput, place, analysis);
  if (reached) return reached;

  const isUsed = (names: ReadonlySet<string>): boolean => heads.some((head) => names.has(head) || servers.has(head));
  if (isDev && !isUsed(running)) {
    const isLeftOut = !isUsed(imported) && result.lifelines.length > 0;
    const reason = `${DEVELOPMENT_ONLY.reason} No server-side file imports one that does.`;
    return isLeftOut ? { ...DEVELOPMENT_ONLY, reason, isLeftOut } : DEVELOPMENT_ONLY;
  }
  if (result.lifelines.length === 0) return notAnalysed(NO_LIFELINE.failure);
  const unserved = heads.find((head) => servers.has(head) && !followed.some(isServing(head)));
  if (!isUsed(imported)) return noPath(`No server-side file imports ${heads.join(' or ')}.`);
  if (!folder) return notAnalysed(NOT_INSTALLED.failure);
  if (unserved) return notAnalysed(`Requests come through ${unserved}, and could not be followed into its own code.`);
  const stored = reachedIn(subject, followed, place, analysis);
  if (stored && (stored.match === 'place' || stored.findings.some(({ severity }) => atLeast(severity, 'medium')))) {
    const what = place ? nameOf(place) : SINKS[subject.vector];
    const reason = `A request takes stored or unknown data to ${what}. The scan cannot tell whether a client wrote that.`;
    return { ...notAnalysed(reason), calls: stored.calls, place: stored.place };
  }
  const gap = gapBefore(subject, place, withInput);
  if (gap) return notAnalysed(gap);
  if (!isTouched) return noPath('No request was seen to give it input.');
  if (!place) return noPath(`Requests call it, but no path was found from input to ${SINKS[subject.vector]}.`);
  const other = findingsOf(withInput, sameKind(subject), analysis).find(({ severity }) => atLeast(severity, 'medium'));
  const besides = other ? ` Input does get to ${SINKS[subject.vector]} elsewhere, at ${other.file}:${other.line}.` : '';
  return {
    ...noPath(`Requests call it, but no input was seen to get to ${nameOf(place)}.${besides}`),
    place: place.described,
  };
}

const isIn =
  (id: string) =>
  ({ file }: { file: string }): boolean =>
    copyOf(file) === id;

const isServing =
  (head: string) =>
  ({ use }: Followed): boolean =>
    use.kind === 'server' && Object.keys(use.copies).some((id) => id.startsWith(`${head}@`));

type Stall = Followed['answer']['stalls'][number];

/** A regex belongs to the copy that writes it, whoever runs it. */
const sameKind =
  ({ id, vector }: Subject) =>
  ({ finding }: Stall): boolean =>
    vectorOfRule(finding.rule) === vector && [finding, ...(finding.regex ? finding.related : [])].some(isIn(id));

function reachedIn(
  subject: Subject,
  followed: Followed[],
  place: FaultPlace | undefined,
  tracing: Tracing,
): Verdict | undefined {
  const { id, vector } = subject;
  const isAtPlace = (one: FunctionId): boolean =>
    isIn(id)(one) && (!place || place.has({ ...one, file: one.file.slice(id.length + 1) }));
  const isUnderPlace = (entered: Entered[], one: Entered | undefined): boolean =>
    one !== undefined && (isAtPlace(one) || isUnderPlace(entered, entered[one.caller]));
  const isOwn = (stall: Stall, from: Followed): boolean => {
    // Any code has some loop, so a cheap one is no sign of a slow algorithm.
    if (!sameKind(subject)(stall) || (vector === 'cpu' && stall.finding.severity === 'low')) return false;
    const { file, id: index } = stall.within;
    const entry = from.answer.entered.find((one) => one.file === file && one.id === index);
    return !place || place.runs(stall.finding) || isAtPlace(stall.within) || isUnderPlace(from.answer.entered, entry);
  };
  const findings = findingsOf(followed, isOwn, tracing);
  // The scan cannot tell every slow algorithm, so for those it is enough that input gets in.
  const calls = place || vector === 'cpu' ? callsOf(followed, isAtPlace, tracing) : [];
  if (findings.length + calls.length === 0) return undefined;
  const evidence = { reach: 'reached' as const, findings, calls };
  if (place)
    return { ...evidence, match: 'place', place: place.described, reason: `Input arrives at ${nameOf(place)}.` };
  const unplaced = "The advisory's own place is not known.";
  return findings.length > 0
    ? { ...evidence, match: 'same-kind', reason: `Input arrives at ${SINKS[vector]} in this copy. ${unplaced}` }
    : { ...evidence, match: 'package', reason: `Input gets into this copy. ${unplaced}` };
}

const SHOWN_NAMES = 6;

function nameOf({ described: { from, names } }: FaultPlace): string {
  const what = from === 'fix' ? 'the code that the fix changed' : 'the code that the advisory names';
  const listed = [...names.slice(0, SHOWN_NAMES), ...(names.length > SHOWN_NAMES ? ['and more'] : [])].join(', ');
  return listed ? `${what} (${listed})` : what;
}

function gapBefore(
  { id, above, vector }: Subject,
  place: FaultPlace | undefined,
  followed: Followed[],
): string | undefined {
  const isAtRisk = ([file, ids]: [string, number[]]): boolean =>
    copyOf(file) === id && (!place || ids.some((index) => place.has({ file: file.slice(id.length + 1), id: index })));
  const mayHide = ({ file, rule, atRisk = {}, imports = [] }: Gap): boolean =>
    rule
      ? vectorOfRule(rule) === vector && copyOf(file ?? '') === id
      : !file || imports.some((name) => above.includes(name)) || Object.entries(atRisk).some(isAtRisk);
  for (const { use, answer } of followed) {
    const gap = answer.gaps.find(mayHide);
    if (gap)
      return `The scan left ${gap.file ?? `a use of ${Object.keys(use.copies).join(' and ')}`} unsettled: ${gap.reason}.`;
  }
  return undefined;
}
