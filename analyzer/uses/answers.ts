/** Answers uses: which of their libraries' functions are given input, and where that can stall. */
import { withCallers } from '../evaluate/activation.js';
import type { Activation } from '../evaluate/activation.js';
import type { Code } from '../evaluate/code.js';
import { Machine } from '../evaluate/machine.js';
import type { Obj } from '../evaluate/values.js';
import type { InputSizes } from '../flow/inputs.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Catalogue } from '../models/catalogue.js';
import type { Project } from '../project/project.js';
import { placeOf } from '../project/site.js';
import type { Site } from '../project/site.js';
import { isInput } from '../query/detector.js';
import type { Detector, Stall } from '../query/detector.js';
import { Program } from '../query/program.js';
import type { Judge } from '../regex/verdict.js';
import { findingOf, groupStalls } from '../report/findings.js';
import type { Thresholds } from '../severity.js';
import { CALLER } from '../use.js';
import type { Answer, Entered, FunctionId, Gap, Question } from '../use.js';
import { atRiskFrom } from './at-risk.js';
import { Entries } from './entries.js';
import { Replay } from './replay.js';

/** The libraries that some uses import, with all that those depend on. */
export interface Libraries {
  /** Whether a file's code is read, and not left to a model. */
  follows(file: string): boolean;
  /** Between a path and `name@version/path`. */
  fileOf(module: string): string;
  moduleOf(file: string): string;
}

export interface Judges {
  catalogue: Catalogue;
  detectors: readonly Detector[];
  regexes: Judge;
  sizes: InputSizes;
  thresholds?: Thresholds;
}

export async function answer(
  project: Project,
  libraries: Libraries,
  questions: Question[],
  { catalogue, detectors, regexes, sizes, thresholds }: Judges,
): Promise<Answer[]> {
  const entries = new Entries();
  const unit = { name: '', folder: project.root, roots: [], entries: [], files: [], exported: [], namedExports: [] };
  const m = new Machine(project, unit, catalogue, {
    takesStoredData: false,
    takesReplies: false,
    followed: { has: libraries.follows },
    readsModelled: true,
    onlooker: entries,
  });
  const replay = new Replay(m, entries, libraries.fileOf);
  const replayed = questions.map((question) => replay.ask(question));

  const lifelines = replayed.map(({ lifeline }) => lifeline);
  const program = new Program({ m, lifelines, byRun: replay.requests.lifelines }, sizes);
  const context = { program, regexes, argumentBytes: sizes.argument, wantsLow: false };
  const stalls = new Map(lifelines.map((lifeline) => [lifeline, [] as { detector: Detector; stall: Stall }[]]));
  const unjudged: [Site, string, string][] = [];
  for (const detector of detectors) {
    m.seen.undecided.clear();
    for (const stall of await detector.detect(context))
      if (isInput(stall.cause)) stalls.get(stall.cause.lifeline)?.push({ detector, stall });
    for (const [site, reason] of m.seen.undecided) unjudged.push([site, reason, detector.id]);
  }

  const moduleOf = (file: string): string => libraries.moduleOf(file) || CALLER;
  const named = <T extends { file: string }>(place: T): T => ({ ...place, file: moduleOf(place.file) });
  const idOf = ({ module, functionId }: Site): FunctionId => ({ file: moduleOf(module.path), id: functionId });
  const callees = calleesAmong(withCallers(entries.withInput));
  return replayed.map(({ lifeline, failure, unfinished, explored, unknownRegexes }): Answer => {
    const entered = enteredOn(lifeline, callees, entries.withInput).map(named);
    const files = new Set(entered.map(({ file }) => file));
    const own = unjudged.filter(([site]) => files.has(idOf(site).file));
    return {
      entered,
      stalls: groupStalls(stalls.get(lifeline) ?? [], {}, thresholds).map((group) => {
        const finding = findingOf(group, () => '');
        return {
          finding: { ...named(finding), trace: finding.trace.map(named), related: finding.related.map(named) },
          within: idOf(group[0].stall.site),
        };
      }),
      gaps: [
        ...(failure ? [{ reason: failure }] : []),
        ...(unfinished.length > 0 ? [gapIn(unfinished, explored, idOf)] : []),
        ...unknownRegexes.map((site) => ({
          file: idOf(site).file,
          reason: "a route's regex is not known",
          rule: 'redos',
        })),
        ...own.map(([site, reason, rule]) => ({ file: idOf(site).file, reason, rule })),
      ],
    };
  });
}

function gapIn(unfinished: Obj[], explored: ReadonlySet<Code>, idOf: (site: Site) => FunctionId): Gap {
  const { codes, imports } = atRiskFrom(unfinished, explored);
  const atRisk: Record<string, number[]> = {};
  for (const { file, id } of Array.from(codes, ({ site }) => idOf(site))) (atRisk[file] ??= []).push(id);
  const { site, ir } = unfinished.at(-1)?.code as Code;
  const reason = `following ${ir.name ? `\`${ir.name}\`` : 'a function'} ran out of steps`;
  return { file: idOf(site).file, reason, atRisk, imports: [...imports] };
}

function calleesAmong(activations: Set<Activation>): Map<Activation, Activation[]> {
  const callees = new Map<Activation, Activation[]>();
  for (const callee of activations)
    for (const { activation } of callee.callers)
      if (!callees.get(activation)?.push(callee)) callees.set(activation, [callee]);
  return callees;
}

/** Breadth first, so that each function is found by a shortest chain of calls. */
function enteredOn({ runs }: Lifeline, callees: Map<Activation, Activation[]>, withInput: Set<Activation>): Entered[] {
  const entered: Entered[] = [];
  const indexes = new Map<Activation['code'], number>();
  const nearest = new Map(runs.map((run) => [run, -1]));
  for (const [activation, above] of nearest) {
    const { code } = activation;
    const counts = code && !code.module.isStandIn && withInput.has(activation);
    if (counts && !indexes.has(code)) {
      const { file, line } = placeOf(code.site);
      indexes.set(code, entered.push({ file, id: code.id, line, name: code.ir.name, caller: above }) - 1);
    }
    for (const callee of callees.get(activation) ?? [])
      if (!nearest.has(callee)) nearest.set(callee, counts ? (indexes.get(code) ?? above) : above);
  }
  return entered;
}
