/** Joins a library's answers to the requests of the project that asked. */
import { join } from 'node:path';
import { digest } from '../../analyzer/digest.js';
import { LEVELS, mostOpen } from '../../analyzer/result.js';
import type { Finding, Lifeline, Place } from '../../analyzer/result.js';
import { CALLER, copyOf, REQUEST } from '../../analyzer/use.js';
import type { Entered } from '../../analyzer/use.js';
import { groupBy } from '../group-by.js';
import type { CallChain } from './result.js';
import type { Followed, Tracing } from './tracing.js';

type Request = Followed['use']['requests'][number];
type Stall = Followed['answer']['stalls'][number];

/** For a server or a middleware that answers requests with no handler of the project's. */
const ANY_REQUEST = 'ALL /*';
const MOST_CHAINS = 5;

/** One for each place, the worst first. */
export function findingsOf(
  followed: Followed[],
  isWanted: (stall: Stall, from: Followed) => boolean,
  tracing: Tracing,
): Finding[] {
  const all = followed
    .flatMap((from) =>
      from.answer.stalls.filter((one) => isWanted(one, from)).map((one) => findingOf(one, from, tracing)),
    )
    .sort((a, b) => stallRank(b) - stallRank(a));
  return [...groupBy(all, ({ fingerprint }) => fingerprint).values()].map((twins) => {
    const names = new Map(twins.flatMap((one) => one.lifelines.map((name, at) => [name, one.lifelineIds[at] ?? ''])));
    return { ...twins[0], lifelines: [...names.keys()], lifelineIds: [...names.values()] };
  });
}

function findingOf({ finding }: Stall, from: Followed, tracing: Tracing): Finding {
  const { use } = from;
  const own = <T extends Place>(place: T): T => ({ ...place, file: tracing.pathOf(place.file) });
  const placed = <T extends Place>(place: T): T =>
    place.file === CALLER ? { ...place, ...own(use.at) } : { ...place, file: pathOf(place.file, from, tracing) };
  const requests: Request[] = use.requests.length > 0 ? use.requests : [{ name: ANY_REQUEST, at: use.at }];
  const lifelineOf = ({ name, at }: Request): Lifeline | undefined =>
    tracing.result.lifelines.find((one) => one.name === name && one.line === at.line);
  const idOf = (request: Request): string => lifelineOf(request)?.id ?? '';
  const [first = { name: ANY_REQUEST, at: use.at }] = requests;
  const inputs = finding.inputs.slice(0, 1).map((inner) => {
    const outer = first.source?.part === inner.part ? first.source : undefined;
    return {
      ...inner,
      ...(outer && { ...outer, path: [...outer.path, ...inner.path] }),
      lifelineId: idOf(first),
      at: own(first.at),
    };
  });
  const copy = copyOf([finding, ...finding.related].find(({ file }) => file !== CALLER)?.file ?? '');
  const start = use.trace.length > 0 ? use.trace : [{ ...first.at, note: `${first.name} starts here` }];
  const inner = finding.trace.filter((step, index, all) => step.file !== CALLER || index === all.length - 1);
  const chain = [...new Set(finding.trace.map(({ file }) => nameIn(copyOf(file))).filter(Boolean))];
  const fingerprint = digest(finding.rule, placed(finding).file, placed(finding).line, finding.column);
  return {
    ...placed(finding),
    access: mostOpen(requests.map((one) => lifelineOf(one)?.access ?? 'public')),
    cause: fingerprint,
    message: finding.message.replace(REQUEST, () => first.name),
    fingerprint,
    lifelines: requests.map(({ name }) => name),
    lifelineIds: requests.map(idOf),
    trace: [...start.map(own), { ...own(use.at), note: 'is handed to the library' }, ...inner.map(placed)],
    related: finding.related.map(placed),
    inputs,
    ...(copy && { dependency: { name: nameIn(copy), version: copy.slice(nameIn(copy).length + 1), chain } }),
  };
}

const nameIn = (copy: string): string => copy.slice(0, Math.max(0, copy.lastIndexOf('@')));

function pathOf(module: string, { folders }: Followed, tracing: Tracing): string {
  const copy = copyOf(module);
  return tracing.pathOf(join(folders.get(copy) ?? '', module.slice(copy.length)));
}

/** The shortest chains of calls that end in such a function, one for each line of the project's that starts one. */
export function callsOf(followed: Followed[], isWanted: (entered: Entered) => boolean, tracing: Tracing): CallChain[] {
  const chains = followed.flatMap((from): CallChain[] => {
    const { use, answer } = from;
    const functions: CallChain['functions'] = [];
    for (let one = answer.entered.find(isWanted); one; one = answer.entered[one.caller])
      functions.unshift({ name: one.name, file: pathOf(one.file, from, tracing), line: one.line });
    const lifelines = use.requests.length > 0 ? use.requests.map(({ name }) => name) : [ANY_REQUEST];
    return functions.length > 0 ? [{ lifelines, file: tracing.pathOf(use.at.file), line: use.at.line, functions }] : [];
  });
  chains.sort((a, b) => b.lifelines.length - a.lifelines.length || a.functions.length - b.functions.length);
  return [...groupBy(chains, ({ file, line }) => `${file}:${line}`).values()]
    .slice(0, MOST_CHAINS)
    .map(([first]) => first);
}

/** Higher is worse: by severity, then by the estimate, of which "no limit" is the worst. */
export function stallRank(finding: Finding | undefined): number {
  if (!finding) return 0;
  const { estimateMs } = finding.cost;
  return 2 * (LEVELS.indexOf(finding.severity) + 1) + (estimateMs === null ? 1 : estimateMs / (estimateMs + 1000));
}
