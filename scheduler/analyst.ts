/** Import this lazily: it loads TypeScript and every rule. */
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { analyze, catalogueFor } from '../analyzer/analyze.js';
import type { Progress } from '../analyzer/analyze.js';
import { Revisable } from '../analyzer/edits/revisable.js';
import type { Lowerer } from '../analyzer/project/modules.js';
import { Project } from '../analyzer/project/project.js';
import { Files } from '../analyzer/project/snapshot.js';
import type { Observations, Snapshot } from '../analyzer/project/snapshot.js';
import type { Scope } from '../analyzer/project/survey.js';
import { RegexJudge } from '../analyzer/regex/judge.js';
import type { RegexQuestion, Verdict } from '../analyzer/regex/verdict.js';
import type { PackageReport } from '../analyzer/report/package-report.js';
import { copyOf } from '../analyzer/use.js';
import type { Answer, Question } from '../analyzer/use.js';
import { answer } from '../analyzer/uses/answers.js';
import type { Inbox } from './ahead.js';
import { analysisOf } from './analysis.js';
import type { Job, Outcome, Settings } from './job.js';
import type { LibraryTree } from './libraries.js';
import { cachingLowerer } from './lowerer.js';

export interface AnalystOptions {
  cacheFolder?: string;
  /** False for files that are unpacked for one scan: of those, only regex verdicts are worth a place on disk. */
  isLasting: boolean;
  /** How many characters of source have their IR kept for later jobs. */
  retains: number;
  /** How many packages have their evaluation kept, for edits to revise. */
  keeps?: number;
}

export interface Watch {
  onProgress?: (progress: Progress) => void;
  /** Called often; it stops the work by throwing. */
  checkpoint?: () => void;
  /** If given, a regex with no verdict yet is left undecided, and its verdict to come is put here. */
  awaited?: Promise<Verdict>[];
  /** A provisional report will do. */
  isHasty?: boolean;
}

const NOT_YET: Verdict = { kind: 'undecided', reason: 'it is still being judged' };

/** Does jobs on this thread, one after another, keeping the IR and the verdicts that later ones may need. */
export class Analyst {
  private readonly regexes: RegexJudge;
  private readonly lower: Lowerer;
  /** By the folder of the package. An evaluation serves only a job that equals the one it was made for. */
  private readonly kept?: LRUCache<string, { job: Job; evaluation: Revisable }>;

  constructor(
    private readonly snapshot: Snapshot,
    { cacheFolder, isLasting, retains, keeps }: AnalystOptions,
    inbox?: Inbox,
  ) {
    this.regexes = new RegexJudge({ cacheFolder });
    this.lower = cachingLowerer(retains, isLasting ? cacheFolder : undefined, inbox);
    if (keeps) this.kept = new LRUCache({ max: keeps });
  }

  async run(job: Job, { onProgress, checkpoint, awaited, isHasty }: Watch = {}): Promise<Outcome> {
    const { outline, unit, settings } = job;
    let [isWaiting, isUnanswered] = [false, false];
    const judge = async (question: RegexQuestion): Promise<Verdict> => {
      const verdict = awaited ? this.regexes.known(question) : await this.regexes.judge(question);
      if (!verdict) awaited?.push(this.regexes.judge(question));
      isWaiting ||= !verdict;
      isUnanswered ||= verdict?.kind === 'undecided' && verdict.isPassing === true;
      return verdict ?? NOT_YET;
    };
    const analysis = { ...settings, ...analysisOf(settings), regexes: { judge }, onProgress };
    const known = this.evaluationFor(job, isHasty);
    const project = known?.project ?? new Project(outline, { files: new Files(this.snapshot), lower: this.lower });
    project.checkpoint = checkpoint;
    const outcome = (value: PackageReport, isProvisional = false): Outcome => ({
      value,
      observations: project.files.observations(),
      state: isWaiting ? 'waiting' : isProvisional ? 'provisional' : isUnanswered ? 'unanswered' : 'settled',
    });
    if (!this.kept) return outcome(await analyze(project, unit, analysis));

    const evaluation = known ?? new Revisable(project, unit, analysis);
    const { report, accept } = await evaluation.draft(analysis);
    if (!isWaiting) accept();
    this.kept.set(unit.folder, evaluation.isWorthKeeping || isWaiting ? { job, evaluation } : undefined);
    return outcome(report, evaluation.isRevised);
  }

  /** The evaluation that was kept, if it can be brought up to date. */
  private evaluationFor(job: Job, isHasty = false): Revisable | undefined {
    const known = this.kept?.get(job.unit.folder);
    if (!known || !isDeepStrictEqual(known.job, job)) return undefined;
    const { evaluation } = known;
    const edits = evaluation.project.files.edits();
    if (!edits) return undefined;
    const serves =
      (edits.size === 0 && !evaluation.isRevised) || (isHasty && evaluation.isWorthKeeping && evaluation.take(edits));
    return serves ? evaluation : undefined;
  }

  /** Follows uses into their libraries. The project's own rows play no part, so the answers suit any project. */
  async answer(
    scope: Scope,
    { fileOf, moduleOf }: LibraryTree,
    questions: Question[],
    { sizes, thresholds, minSeverity, usesOf = [] }: Settings,
  ): Promise<{ answers: Answer[]; observations: Observations; isSettled: boolean }> {
    let isSettled = true;
    const judge = async (question: RegexQuestion): Promise<Verdict> => {
      const verdict = await this.regexes.judge(question);
      isSettled &&= !(verdict.kind === 'undecided' && verdict.isPassing);
      return verdict;
    };
    const files = new Files(this.snapshot);
    const project = new Project({ ...scope, members: [] }, { files, lower: this.lower });
    const { detectors } = analysisOf({ sizes, minSeverity });
    const catalogue = catalogueFor({ detectors });
    // Of the packages that lead to no advisory only one-file helpers are read: the others build themselves with those.
    const isHelper = (file: string): boolean =>
      project.modules.load(file)?.ir.imports.every((name) => !name.startsWith('.') || name.endsWith('.json')) ?? false;
    const follows = (file: string): boolean => {
      const name = copyOf(moduleOf(file)).replace(/@[^@]*$/, '');
      return name !== '' && (usesOf.includes(name) || (!catalogue.module(name) && isHelper(file)));
    };
    const judges = { catalogue, detectors, regexes: { judge }, sizes, thresholds };
    const answers = await answer(project, { follows, fileOf, moduleOf }, questions, judges);
    return { answers, observations: files.observations(), isSettled };
  }

  /** Stops the processes that it started. It starts others if it is given more to do. */
  async rest(): Promise<void> {
    await this.regexes.close();
  }
}
