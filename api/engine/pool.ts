import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Piscina } from 'piscina';
import type { Progress } from '../../analyzer/analyze.js';
import type { AnalystOptions } from './analyst.js';
import type { Job, Outcome } from './job.js';

const LIMITS = {
  /** Most of what a job makes lives until it ends, so a small nursery copies it for nothing. */
  maxYoungGenerationSizeMb: 192,
  /** What the main thread has, so that the same files are too deep to parse. */
  stackSizeMb: 1.15,
};

/** Does jobs on threads of their own. */
export class Pool {
  private readonly piscina: Piscina<Job, string>;

  constructor(threads: number, options: AnalystOptions, onProgress?: (progress: Progress) => void) {
    this.piscina = new Piscina({
      filename: join(createRequire(import.meta.url).resolve('ehp-scan/package.json'), '../dist/api/engine/thread.js'),
      minThreads: threads,
      maxThreads: threads,
      workerData: options,
      resourceLimits: LIMITS,
      execArgv: process.execArgv.filter((flag) => /^--(?:cpu|heap)-prof/.test(flag)),
    });
    if (onProgress) this.piscina.on('message', onProgress);
  }

  async run(job: Job): Promise<Outcome> {
    return JSON.parse(await this.piscina.run(job)) as Outcome;
  }

  async close(): Promise<void> {
    await this.piscina.destroy();
  }
}
