import { exploreWithDependencies } from './dependencies.js';
import { Machine } from './evaluate/machine.js';
import type { Settings } from './evaluate/machine.js';
import type { InputSizes } from './flow/inputs.js';
import { explore } from './lifelines/exploration.js';
import type { Evaluation } from './lifelines/exploration.js';
import { Catalogue } from './models/catalogue.js';
import { MODEL_ROWS } from './models/index.js';
import type { Row } from './models/row.js';
import type { Package, Project } from './project/project.js';
import type { Detected, Detector } from './query/detector.js';
import { Program } from './query/program.js';
import type { Judge } from './regex/verdict.js';
import { describePackage } from './report/describe.js';
import { groupStalls, inReportOrder } from './report/findings.js';
import type { Asked, PackageReport } from './report/package-report.js';
import type { Level } from './result.js';
import type { Thresholds } from './severity.js';
import { Recorder } from './uses/recorder.js';
import { usageOf } from './uses/usage.js';

export interface Progress {
  phase: string;
  done: number;
  total: number;
}

export interface Analysis extends Asked {
  detectors: readonly Detector[];
  regexes: Judge;
  sizes: InputSizes;
  /** The user's own model rows. */
  rows?: Row[];
  /** The severity to give a rule's findings that are not low. */
  levels?: Record<string, Level>;
  thresholds?: Thresholds;
  onProgress?: (progress: Progress) => void;
}

/** One for each evaluation: asking a catalogue about a path adds that path to it. */
export function catalogueFor({ detectors, rows: own = [] }: Pick<Analysis, 'detectors' | 'rows'>): Catalogue {
  const watched = detectors.flatMap(({ sinks, rows = [] }) => [
    ...rows,
    ...sinks.map(({ api, needsNoInput, isBesideCode }): Row => ({
      api,
      watched: needsNoInput ? 'always' : 'with input',
      isBesideCode,
    })),
  ]);
  return new Catalogue([...MODEL_ROWS, ...watched, ...own]);
}

/** The whole pipeline for one package: lower, evaluate start-up and each lifeline, ask each rule, report. */
export async function analyze(project: Project, unit: Package, analysis: Analysis): Promise<PackageReport> {
  const { sizes, usesOf } = analysis;
  if (!usesOf) {
    const program = new Program(evaluatePackage(project, unit, analysis), sizes);
    return reportOn(program, await stallsIn(program, analysis), analysis);
  }
  const onlooker = new Recorder();
  const explored = evaluatePackage(project, unit, { ...analysis, deps: false }, { followed: new Set(), onlooker });
  const program = new Program(explored, sizes);
  const usage = usageOf(explored, program, onlooker, usesOf);
  return { ...describePackage(program, [], analysis), usage };
}

export function evaluatePackage(
  project: Project,
  unit: Package,
  analysis: Analysis,
  more: Partial<Settings> = {},
): Evaluation {
  const { sizes, deps, onProgress } = analysis;
  unit.roots.forEach((path, done) => {
    onProgress?.({ phase: 'reading', done, total: unit.roots.length });
    project.checkpoint?.();
    project.modules.load(path);
  });

  onProgress?.({ phase: 'analysing', done: 0, total: 1 });
  const catalogue = catalogueFor(analysis);
  const settings = { takesStoredData: sizes.stored !== undefined, takesReplies: unit.exported.length > 0 };
  const evaluate = (followed?: ReadonlySet<string>): Evaluation =>
    explore(new Machine(project, unit, catalogue, { ...settings, followed, ...more }));
  return deps ? exploreWithDependencies(evaluate) : evaluate();
}

export async function stallsIn(program: Program, analysis: Analysis): Promise<Detected[]> {
  const { detectors, regexes, minSeverity, sizes, unusedIgnores, off } = analysis;
  const wantsLow = minSeverity === 'low' || unusedIgnores === true;
  const context = { program, regexes, argumentBytes: sizes.argument, wantsLow };
  // What an export gets to is low for most rules, and not worth a search unless low findings are wanted.
  const narrow = wantsLow ? context : { ...context, program: program.withoutExports() };
  // All at once, so that the other rules run while regexes are being judged.
  const answers = await Promise.all(
    detectors
      .filter(({ id }) => !off?.includes(id))
      .map(async (detector, rank) => {
        const stalls = await detector.detect(detector.concernsLibraries ? context : narrow);
        return Array.from(stalls, (stall) => ({ detector, rank, stall }));
      }),
  );
  return answers.flat();
}

export function reportOn(program: Program, stalls: readonly Detected[], analysis: Analysis): PackageReport {
  const ordered = inReportOrder(stalls, program.lifelines);
  return describePackage(program, groupStalls(ordered, analysis.levels ?? {}, analysis.thresholds), analysis);
}
