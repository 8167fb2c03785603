import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Progress } from '../../analyzer/analyze.js';
import { Cache } from '../../analyzer/cache/cache.js';
import { Memo } from '../../analyzer/cache/memo.js';
import { revisionOf } from '../../analyzer/cache/revision.js';
import { checksum } from '../../analyzer/digest.js';
import { Files, Snapshot } from '../../analyzer/project/snapshot.js';
import type { Scope, Survey } from '../../analyzer/project/survey.js';
import { mergeReports } from '../../analyzer/report/merge.js';
import type { PackageReport } from '../../analyzer/report/package-report.js';
import type { ScanResult } from '../../analyzer/result.js';
import type { Analyst, AnalystOptions, Watch } from './analyst.js';
import type { Job, Outcome, Settings } from './job.js';

export interface EngineOptions extends AnalystOptions {
  /** With 1, all is done on the calling thread. */
  threads: number;
}

export interface Analysed {
  result: ScanResult;
  /** The text of a file that the result names, as it was scanned. */
  sourceOf(file: string): string | undefined;
}

interface Task {
  job: Job;
  slot: string;
  given: string;
  report?: PackageReport;
}

/** A thread must load and warm up the analyzer for itself, which pays from about this much source. */
const BYTES_FOR_A_THREAD = 500_000;

/** Scans by package, and analyses only those packages whose last report no longer holds. */
export class Engine {
  private readonly memo: Memo;
  private readonly cache?: Cache;
  private analyst?: Analyst;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly options: EngineOptions,
  ) {
    const { cacheFolder, isLasting } = options;
    this.memo = new Memo(snapshot);
    if (cacheFolder === undefined || !isLasting) return;
    const revision = revisionOf(['analyzer', 'rules', 'api'], ['typescript', 'recheck']);
    this.cache = new Cache(join(cacheFolder, 'reports'), revision);
    this.cache.sweep();
  }

  async scan(scope: Scope, settings: Settings, watch: Watch): Promise<Analysed> {
    const survey = await this.survey(scope);
    const shared = checksum(JSON.stringify([survey.outline, settings]));
    const tasks = survey.packages.map((unit): Task => {
      const slot = JSON.stringify([scope.targets, unit.folder, settings]);
      const given = checksum(shared + JSON.stringify(unit));
      const report = this.memo.recall<PackageReport>(slot, given, this.cache);
      return { job: { outline: survey.outline, unit, settings }, slot, given, report };
    });
    this.memo.trim();
    await this.complete(
      tasks.filter(({ report }) => !report),
      watch,
    );

    const reports = tasks.flatMap(({ report }) => report ?? []);
    const texts = new Map<string, unknown>();
    for (const [file] of reports.flatMap(({ sources }) => sources))
      texts.set(file, this.snapshot.answer(`text ${join(scope.root, file)}`).value);
    return {
      result: mergeReports(survey, reports, settings),
      sourceOf: (file) => texts.get(file) as string | undefined,
    };
  }

  async close(): Promise<void> {
    await this.analyst?.rest();
  }

  private async survey(scope: Scope): Promise<Survey> {
    const [slot, given] = [JSON.stringify(scope.targets), checksum(JSON.stringify(scope))];
    const known = this.memo.recall<Survey>(slot, given, this.cache);
    if (known) return known;
    const { survey } = await import('../../analyzer/project/survey.js');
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
    const finish = (task: Task, { isSettled, ...outcome }: Outcome): void => {
      task.report = outcome.value;
      if (isSettled) this.memo.remember(task.slot, { given: task.given, ...outcome }, this.cache);
      if (!onProgress) count();
    };
    if (tasks.length > 1) count();

    const sizes = new Map(this.options.threads > 1 ? tasks.map((task) => [task, sizeOf(task.job)]) : []);
    const worthwhile = Math.floor([...sizes.values()].reduce((sum, size) => sum + size, 0) / BYTES_FOR_A_THREAD);
    const threads = Math.min(this.options.threads, tasks.length, worthwhile);
    if (threads > 0) {
      // The largest first, so that none is left to run alone at the end.
      const ordered = [...sizes].sort(([, a], [, b]) => b - a).map(([task]) => task);
      return this.onThreads(ordered, threads, finish, onProgress);
    }
    for (const task of tasks) {
      this.analyst ??= new (await import('./analyst.js')).Analyst(this.snapshot, this.options);
      finish(task, await this.analyst.run(task.job, { ...watch, onProgress }));
    }
  }

  private async onThreads(
    tasks: Task[],
    threads: number,
    finish: (task: Task, outcome: Outcome) => void,
    onProgress?: (progress: Progress) => void,
  ): Promise<void> {
    const { Pool } = await import('./pool.js');
    const pool = new Pool(threads, this.options, onProgress);
    try {
      await Promise.all(tasks.map(async (task) => finish(task, await pool.run(task.job))));
    } finally {
      await pool.close();
    }
  }
}

/** Of all its files: which of them its imports lead to is not known yet. */
const sizeOf = ({ unit }: Job): number =>
  unit.files.reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0);
