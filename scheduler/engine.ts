import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import type { Progress } from '../analyzer/analyze.js';
import { Cache } from '../analyzer/cache/cache.js';
import { Memo } from '../analyzer/cache/memo.js';
import { revisionOf } from '../analyzer/cache/revision.js';
import { checksum } from '../analyzer/digest.js';
import { sizeOf } from '../analyzer/project/disk.js';
import { Files } from '../analyzer/project/snapshot.js';
import type { Snapshot } from '../analyzer/project/snapshot.js';
import type { Scope, Survey } from '../analyzer/project/survey.js';
import { mergeReports } from '../analyzer/report/merge.js';
import type { PackageReport } from '../analyzer/report/package-report.js';
import type { ScanResult } from '../analyzer/result.js';
import type { Usage } from '../analyzer/use.js';
import { lowerAhead } from './ahead.js';
import type { Analyst, AnalystOptions, Watch } from './analyst.js';
import { carriedOver } from './carry-over.js';
import { irCacheIn } from './ir-cache.js';
import type { Job, Outcome, Settings } from './job.js';
import type { Pool } from './pool.js';

export interface EngineOptions extends AnalystOptions {
  /** With 1, all is done on the calling thread. */
  threads: number;
}

export interface Analysed {
  result: ScanResult;
  /** The text of a file that the result names, as it was scanned. */
  sourceOf(file: string): string | undefined;
  /** Set when `usesOf` was asked. */
  usages?: Usage[];
}

interface Task {
  job: Job;
  slot: string;
  given: string;
  report?: PackageReport;
  isProvisional?: boolean;
}

/** A thread must load and warm up the analyzer for itself, which pays from about this much source. */
const BYTES_FOR_A_THREAD = 500_000;

/** Scans by package, and analyses only those packages whose last report no longer holds. */
export class Engine {
  private readonly memo: Memo;
  private readonly cache?: Cache;
  private readonly irCache?: Cache;
  private analyst?: Analyst;
  /** The slots of the packages that it has analysed itself, as against read from the cache. */
  private readonly analysed = new Set<string>();
  /** Whether a scan that is not hasty would have nothing left to do. */
  isSettled = true;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly options: EngineOptions,
  ) {
    const { cacheFolder, isLasting } = options;
    this.memo = new Memo(snapshot);
    if (cacheFolder === undefined || !isLasting) return;
    const revision = revisionOf('analyzer', 'rules', 'config', 'scheduler');
    this.cache = new Cache(join(cacheFolder, 'reports'), revision);
    this.cache.sweep();
    // An evaluation that is kept takes such edits itself.
    if (!options.keeps) this.irCache = irCacheIn(cacheFolder);
  }

  async scan(scope: Scope, settings: Settings, watch: Watch): Promise<Analysed> {
    const survey = await this.survey(scope);
    const shared = checksum(JSON.stringify([survey.outline, settings]));
    const tasks: Task[] = [];
    for (const unit of survey.packages) {
      const slot = JSON.stringify([scope.targets, unit.folder, settings]);
      const given = checksum(shared + JSON.stringify(unit));
      const report = await this.recall(slot, given, survey.outline.root);
      tasks.push({ job: { outline: survey.outline, unit, settings }, slot, given, report });
    }
    this.memo.trim();
    for (const task of tasks) if (!watch.isHasty && this.isUnprepared(task, survey)) task.report = undefined;
    await this.complete(
      tasks.filter(({ report }) => !report),
      watch,
    );
    this.isSettled = !tasks.some((task) => task.isProvisional || this.isUnprepared(task, survey));

    const reports = tasks.flatMap(({ report }) => report ?? []);
    const texts = new Map<string, unknown>();
    for (const { file } of reports.flatMap(({ sources }) => sources))
      texts.set(file, this.snapshot.answer(`text ${join(scope.root, file)}`).value);
    return {
      result: mergeReports(survey, reports, settings),
      sourceOf: (file) => texts.get(file) as string | undefined,
      ...(settings.usesOf && { usages: reports.flatMap(({ usage }) => usage ?? []) }),
    };
  }

  /** The one that works on the calling thread. */
  async analystHere(): Promise<Analyst> {
    return (this.analyst ??= new (await import('./analyst.js')).Analyst(this.snapshot, this.options));
  }

  async close(): Promise<void> {
    await this.analyst?.rest();
  }

  /** The last report, if it still holds or needs only its places moved. */
  private async recall(slot: string, given: string, root: string): Promise<PackageReport | undefined> {
    const { memo, cache, irCache, snapshot } = this;
    const last = memo.last<PackageReport>(slot, given, cache);
    if (!last || memo.holds(slot, last)) return last?.value;
    const carried = irCache && (await carriedOver(last, root, snapshot, irCache));
    if (carried) memo.remember(slot, carried, cache);
    return carried?.value;
  }

  /** The package is about to be edited, but its report came from the cache, so there is no evaluation to revise. */
  private isUnprepared({ slot, job }: Task, { packages }: Survey): boolean {
    if (this.analysed.has(slot)) return false;
    return packages.length <= (this.options.keeps ?? 0) || job.unit.files.some((file) => this.snapshot.isOpen(file));
  }

  private async survey(scope: Scope): Promise<Survey> {
    const [slot, given] = [JSON.stringify(scope.targets), checksum(JSON.stringify(scope))];
    const known = this.memo.last<Survey>(slot, given, this.cache);
    if (known && this.memo.holds(slot, known)) return known.value;
    const { survey } = await import('../analyzer/project/survey.js');
    const files = new Files(this.snapshot);
    const value = survey(scope, files);
    this.memo.remember(slot, { given, observations: files.observations(), value }, this.cache);
    return value;
  }

  private async complete(tasks: Task[], watch: Watch): Promise<void> {
    let done = 0;
    const count = (): void => watch.onProgress?.({ phase: 'analysing', done: done++, total: tasks.length });
    // Several packages are counted; one speaks for itself.
    const onProgress = tasks.length === 1 ? watch.onProgress : undefined;
    const finish = (task: Task, { state, ...outcome }: Outcome): void => {
      task.report = outcome.value;
      task.isProvisional = state === 'provisional';
      this.analysed.add(task.slot);
      if (state === 'settled' || state === 'unanswered')
        this.memo.remember(task.slot, { given: task.given, ...outcome }, state === 'settled' ? this.cache : undefined);
      if (tasks.length > 1) count();
    };
    if (tasks.length > 1) count();

    if (this.options.threads > 1) await this.onThreads(tasks, finish, onProgress);
    for (const task of tasks.filter(({ report }) => !report)) {
      const analyst = await this.analystHere();
      finish(task, await analyst.run(task.job, { ...watch, onProgress }));
    }
  }

  /** Leaves undone what is too little for a thread, and any package that was edited while a thread read it. */
  private async onThreads(
    tasks: Task[],
    finish: (task: Task, outcome: Outcome) => void,
    onProgress?: (progress: Progress) => void,
  ): Promise<void> {
    // Of all a package's files: which of them its imports lead to is not known yet.
    const sized = tasks.map((task) => ({ task, bytes: sum(task.job.unit.files.map(sizeOf)) }));
    // The largest first, so that none is left to run alone at the end.
    const [largest = 0, ...others] = sized.sort((a, b) => b.bytes - a.bytes).map(({ bytes }) => bytes);
    if (largest + sum(others) < BYTES_FOR_A_THREAD) return;
    const worthwhile = Math.floor((Math.min(largest, BYTES_FOR_A_THREAD) + sum(others)) / BYTES_FOR_A_THREAD);

    const { Pool } = await import('./pool.js');
    const pool = new Pool(Math.min(this.options.threads, tasks.length, worthwhile), this.options, onProgress);
    const run = async ({ task, bytes }: { task: Task; bytes: number }): Promise<void> => {
      // The scan waits for a package that is larger than all the others together.
      const outcome = await (bytes > sum(others) ? this.runWithHelp(pool, task.job) : pool.run({ job: task.job }));
      const texts = outcome.observations.filter(([question]) => question.startsWith('text '));
      if (this.snapshot.agreesWith(texts)) finish(task, outcome);
    };
    try {
      await Promise.all(sized.map(run));
    } finally {
      await pool.close();
    }
  }

  private async runWithHelp(pool: Pool, job: Job): Promise<Outcome> {
    const { cacheFolder, isLasting } = this.options;
    const { port1, port2 } = new MessageChannel();
    try {
      const help = lowerAhead(job.unit.roots, this.snapshot, port1, isLasting ? cacheFolder : undefined);
      return (await Promise.all([pool.run({ job, lowered: port2 }), help]))[0];
    } finally {
      port1.close();
    }
  }
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
