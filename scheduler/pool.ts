import type { MessagePort } from 'node:worker_threads';
import { Piscina } from 'piscina';
import type { Progress } from '../analyzer/analyze.js';
import { InputError } from '../analyzer/errors.js';
import { causeOf } from '../analyzer/project/disk.js';
import type { AnalystOptions } from './analyst.js';
import { codeCacheIn } from './cache-folder.js';
import { HEAP_LIMITS } from './tuning.js';
import type { Job, Outcome } from './job.js';

export interface Order {
  job: Job;
  /** Brings the files that the calling thread lowers for it. */
  lowered?: MessagePort;
}

/** Does jobs on threads of their own. */
export class Pool {
  private readonly piscina: Piscina<Order, string>;
  /** Of a thread that has no job at the time. */
  private readonly failure: Promise<Error>;

  constructor(threads: number, options: AnalystOptions, onProgress?: (progress: Progress) => void) {
    const { cacheFolder } = options;
    this.piscina = new Piscina({
      filename: new URL('./thread.js', import.meta.url).href,
      minThreads: threads,
      maxThreads: threads,
      // Otherwise every second job goes to the back of the queue, and large ones are left for the end.
      stricterFIFO: true,
      workerData: options,
      resourceLimits: HEAP_LIMITS,
      env: { ...process.env, ...(cacheFolder && { NODE_COMPILE_CACHE: codeCacheIn(cacheFolder) }) } as Record<
        string,
        string
      >,
      execArgv: [],
    });
    this.failure = new Promise((resolve) => this.piscina.on('error', resolve));
    if (onProgress) this.piscina.on('message', onProgress);
  }

  async run({ job, lowered }: Order): Promise<Outcome> {
    const running = this.piscina.run({ job, lowered }, { transferList: lowered ? [lowered] : [] });
    const answer = await Promise.race([running, this.failure]).catch((error: unknown) => error);
    if (typeof answer !== 'string') {
      if (causeOf(answer) !== 'ERR_WORKER_OUT_OF_MEMORY') throw answer;
      throw new InputError(
        `the analysis of ${job.unit.folder} ran out of memory: ignore some of it, or allow more with NODE_OPTIONS=--max-old-space-size=MEGABYTES`,
      );
    }
    const outcome = JSON.parse(answer) as Outcome | { refusal: string };
    if ('refusal' in outcome) throw new InputError(outcome.refusal);
    return outcome;
  }

  async close(): Promise<void> {
    await this.piscina.destroy();
  }
}
