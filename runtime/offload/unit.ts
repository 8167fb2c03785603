import { createRequire } from 'node:module';
import type { Worker } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { FIGURES_PERIOD_MS, publish, type OffloadFigures } from '../guard/events.js';
import { clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from '../time.js';
import { TimeoutError } from '../timeout-error.js';
import { pack, unpack } from './copies.js';
import type { OffloadSettings } from './offload.js';
import type { Call, Outcome, Started, Target } from './protocol.js';
import { QueueFullError } from './queue-full-error.js';

interface Job extends Call {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** First for its wait, and then for its run. */
  timer?: NodeJS.Timeout;
  abort: AbortController;
  thread?: Worker;
  /** Its caller has been given a TimeoutError. */
  isLate?: boolean;
}

const LONGEST_LOAD_MS = 60_000;

const require = createRequire(import.meta.url);

/**
 * One function's queue and threads. Piscina starts, reuses and reclaims the threads. The queue is here, because
 * piscina's neither counts calls that can be aborted nor starts a thread for them after an abort.
 */
export class Unit {
  readonly ready: Promise<void>;
  readonly #pool: Piscina<Call, Outcome>;
  readonly #queued = new Set<Job>();
  readonly #running = new Map<number, Job>();
  readonly #counts = { completed: 0, failed: 0, timedOut: 0, refused: 0 };
  readonly #timer: NodeJS.Timeout;
  #state: 'loading' | 'open' | 'closed' = 'loading';
  #calls = 0;

  constructor(
    private readonly name: string,
    target: Target,
    private readonly settings: OffloadSettings,
  ) {
    const piscina = require('piscina') as typeof import('piscina');
    this.#pool = new piscina.Piscina({
      filename: new URL('./thread.js', import.meta.url).href,
      workerData: target,
      minThreads: 1,
      maxThreads: settings.maxThreads,
      idleTimeout: settings.idleMs,
      // A thread that waits on an atomic runs none of its module's timers.
      atomics: 'disabled',
      recordTiming: false,
    });
    this.#pool.on('message', (message: Partial<Started> | null) => this.#onStarted(message ?? {}));
    this.#pool.on('error', (error) => process.emitWarning(`ehp-scan: an idle thread of ${name} failed: ${error}`));
    this.#timer = setInterval(() => publish(() => ({ type: 'offload', ...this.figures() })), FIGURES_PERIOD_MS).unref();
    this.ready = this.#load();
  }

  call(args: unknown[]): Promise<unknown> {
    const { maxQueue, maxThreads, maxWaitMs } = this.settings;
    if (this.#state === 'closed') return Promise.reject(this.#closedError());
    // A failure to load now has a caller to hear of it.
    if (this.#calls === 0) this.ready.catch(() => {});
    if (this.#queued.size + this.#running.size >= maxThreads + maxQueue) {
      this.#counts.refused++;
      return Promise.reject(new QueueFullError(`${this.name} was refused: its queue of ${maxQueue} is full`));
    }
    return new Promise((resolve, reject) => {
      // Copied now: the caller may change them before a thread is free.
      const copy = structuredClone(pack(args));
      const job: Job = { id: ++this.#calls, args: copy, resolve, reject, abort: new AbortController() };
      this.#allow(job, maxWaitMs, `waited ${maxWaitMs} ms for a thread`);
      this.#queued.add(job);
      this.#startQueued();
    });
  }

  figures(): OffloadFigures {
    const [threads, running, queued] = [this.#pool.threads.length, this.#running.size, this.#queued.size];
    return { unit: this.name, threads, running, queued, ...this.#counts };
  }

  async close(): Promise<void> {
    this.#state = 'closed';
    clearInterval(this.#timer);
    this.ready.catch(() => {});
    for (const job of [...this.#queued, ...this.#running.values()]) {
      disarm(job);
      job.reject(this.#closedError());
    }
    this.#queued.clear();
    await this.#pool.destroy();
  }

  async #load(): Promise<void> {
    try {
      unwrap(await this.#pool.run({ id: 0 }));
    } finally {
      if (this.#state === 'loading') this.#state = 'open';
      this.#startQueued();
    }
  }

  #startQueued(): void {
    for (const job of this.#queued) {
      if (this.#state !== 'open' || this.#running.size >= this.settings.maxThreads) return;
      this.#queued.delete(job);
      this.#running.set(job.id, job);
      void this.#run(job);
    }
  }

  async #run(job: Job): Promise<void> {
    const { id, args, abort } = job;
    try {
      job.resolve(unwrap(await this.#pool.run({ id, args }, { signal: abort.signal })));
      if (!job.isLate) this.#counts.completed++;
    } catch (error) {
      if (!job.isLate) this.#counts.failed++;
      job.reject(error);
    }
    disarm(job);
    // A thread in native code ends only when that returns. Until then it counts, or a flood could pile them up.
    if (abort.signal.aborted) await job.thread?.terminate();
    this.#running.delete(id);
    this.#startQueued();
  }

  #onStarted({ startedCall = 0, threadId }: Partial<Started>): void {
    const job = this.#running.get(startedCall);
    if (!job || job.abort.signal.aborted || this.#state === 'closed') return;
    const { timeoutMs } = this.settings;
    job.thread = this.#pool.threads.find((thread) => thread.threadId === threadId);
    this.#allow(job, timeoutMs, `ran past its limit of ${timeoutMs} ms`);
  }

  #allow(job: Job, ms: number, reason: string): void {
    disarm(job);
    // The immediate lets in an answer that came in time while the loop was held.
    const timer = setTimeout(() => setImmediate(() => job.timer === timer && this.#expire(job, reason)), ms);
    job.timer = timer;
  }

  #expire(job: Job, reason: string): void {
    // Ending a thread that is still loading would leave the next call, which is nearly as old, to end the next.
    const spareThread = !job.isLate && !job.thread && !this.#queued.delete(job);
    if (!job.isLate) this.#counts.timedOut++;
    job.isLate = true;
    job.reject(new TimeoutError(`${this.name} ${reason}`));
    if (spareThread) this.#allow(job, LONGEST_LOAD_MS, reason);
    else job.abort.abort();
  }

  #closedError(): Error {
    return new Error(`${this.name} has been closed`);
  }
}

function disarm(job: Job): void {
  clearTimeout(job.timer);
  job.timer = undefined;
}

function unwrap(outcome: Outcome): unknown {
  if ('value' in outcome) return unpack(outcome.value);
  throw outcome.thrown instanceof Error ? Object.assign(outcome.thrown, outcome.fields) : outcome.thrown;
}
