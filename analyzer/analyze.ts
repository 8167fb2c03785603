import { linkWithDependencies } from './dependencies.js';
import type { Detector, Stall } from './detector.js';
import { NoSourceError } from './errors.js';
import { groupStalls } from './findings.js';
import type { InputSizes } from './flow/inputs.js';
import { link } from './link/index.js';
import { Catalogue } from './models/catalogue.js';
import { FRAMEWORKS, MODEL_ROWS } from './models/index.js';
import type { Row } from './models/row.js';
import { Program } from './program.js';
import type { Project } from './project/project.js';
import type { RegexJudge } from './regex/judge.js';
import { buildResult } from './report.js';
import type { Asked } from './report.js';
import type { Level, ScanResult } from './result.js';
import type { Thresholds } from './severity.js';

export interface Progress {
  phase: string;
  done: number;
  total: number;
}

export interface Analysis extends Asked {
  detectors: readonly Detector[];
  regexes: RegexJudge;
  sizes: InputSizes;
  /** The user's own model rows. */
  rows?: Row[];
  /** The severity to give a rule's findings that are not low. */
  levels?: Record<string, Level>;
  thresholds?: Thresholds;
  onProgress?: (progress: Progress) => void;
}

/** The whole pipeline: lower, link, find lifelines, ask each rule, report. */
export async function analyze(project: Project, analysis: Analysis): Promise<ScanResult> {
  const { detectors, regexes, minSeverity, sizes, onProgress = (): void => undefined } = analysis;
  const files = project.packages.flatMap(({ roots }) => roots);
  files.forEach((path, done) => {
    onProgress({ phase: 'reading', done, total: files.length });
    project.modules.load(path);
  });
  if (files.length === 0 && project.skipped.size === 0) throw new NoSourceError(noSourceIn(project));

  const sinks = detectors.flatMap(({ sinks, rows = [] }) => [...rows, ...sinks.map(({ api }) => ({ api }))]);
  const catalogue = new Catalogue([...MODEL_ROWS, ...sinks, ...(analysis.rows ?? [])]);
  const wantsLow = minSeverity === 'low' || analysis.unusedIgnores === true;
  const switchedOn = detectors.filter(({ id }) => !analysis.off?.includes(id));
  const programs: Program[] = [];
  const found: { detector: Detector; stall: Stall }[] = [];
  for (const [done, unit] of project.packages.entries()) {
    onProgress({ phase: 'analysing', done, total: project.packages.length });
    const program = new Program(
      (analysis.deps ? linkWithDependencies : link)(project, unit, catalogue, FRAMEWORKS),
      sizes,
    );
    const context = { program, regexes, argumentBytes: sizes.argument, wantsLow };
    // What an export gets to is low for most rules, and not worth a search unless low findings are wanted.
    const narrow = context.wantsLow ? context : { ...context, program: program.withoutExports() };
    // All at once, so that the other rules run while regexes are being judged.
    const answers = await Promise.all(
      switchedOn.map(async (detector) =>
        [...(await detector.detect(detector.concernsLibraries ? context : narrow))].map((stall) => ({
          detector,
          stall,
        })),
      ),
    );
    for (const answer of answers.flat()) found.push(answer);
    programs.push(program);
  }
  return buildResult(project, programs, groupStalls(found, analysis.levels ?? {}, analysis.thresholds), analysis);
}

function noSourceIn({ targets, packages }: Project): string {
  const where = targets.join(', ');
  return packages.some(({ files }) => files.length > 0)
    ? `${where} holds only tests, examples, docs, browser code or ignored files: name a folder or file to scan it anyway`
    : `${where} holds no JavaScript or TypeScript source`;
}
