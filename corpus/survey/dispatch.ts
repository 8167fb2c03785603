/** The run's side of a queue: it hands specs out, and brings their outcomes home. It scans nothing itself. */
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { aborted } from 'node:util';
import type { Queue } from 'bullmq';
import type { Limits } from './protocol.js';
import { QUEUE_NAME, type Job, type QueueLink } from './queue.js';
import type { Outcome } from './result.js';

/** So many jobs are in Redis at once, however long the list. */
const WINDOW = 2000;
const POLL_MS = 250;
const PATIENCE_MS = 3000;

export interface Dispatch {
  specs: string[];
  /** The same after a kill, so that the jobs from before it are found again. */
  corpusId: string;
  limits: Limits;
  rate: number;
  /** Outcomes are durable when it returns. */
  record(outcomes: Outcome[]): void;
  signal?: AbortSignal | undefined;
  onNotice?: ((text: string) => void) | undefined;
}

export async function dispatch({ bullmq, connection, name }: QueueLink, work: Dispatch): Promise<void> {
  const queue = new bullmq.Queue<Job, Outcome>(QUEUE_NAME, { connection });
  // The link reports a lost connection, and any other fault rejects the call that met it.
  queue.on('error', () => {});
  const { signal = new AbortController().signal } = work;
  try {
    // A call waits for as long as the server is away, and the signal must not.
    await Promise.race([goRound(queue, work, name), aborted(signal, queue)]).finally(() => signal.throwIfAborted());
  } finally {
    await queue.close();
  }
}

/**
 * Each round compares Redis with what is left to do, and an outcome leaves Redis only once it is recorded. So nothing
 * is lost if the run is killed, and what Redis itself loses is handed out again.
 */
async function goRound(queue: Queue<Job, Outcome>, work: Dispatch, address: string): Promise<void> {
  const { corpusId, signal, onNotice } = work;
  const unsent = work.specs.toReversed();
  const window = new Map<string, string>();
  const patienceMs = PATIENCE_MS + 1000 / work.rate;
  let lonelyAt = performance.now() + patienceMs;
  while (window.size + unsent.length > 0) {
    for (const spec of unsent.splice(Math.max(0, unsent.length + window.size - WINDOW)).reverse())
      window.set(`${corpusId}-${createHash('sha256').update(spec).digest('base64url')}`, spec);
    await handOut(queue, window, work);
    const collected = await collect(queue, window, work);
    if (collected > 0 || (await queue.getActiveCount()) > 0) lonelyAt = performance.now() + patienceMs;
    if (performance.now() > lonelyAt) {
      lonelyAt = Infinity;
      onNotice?.(`Waiting for workers. Start each with: ehp-scan corpus worker --queue ${address}`);
    }
    if (window.size > 0) await sleep(POLL_MS, undefined, { signal });
  }
}

/** Adds the jobs of the window, by id, that Redis does not have. */
async function handOut(queue: Queue<Job, Outcome>, window: Map<string, string>, work: Dispatch): Promise<void> {
  const { limits, rate } = work;
  await queue.setGlobalRateLimit(1, Math.ceil(1000 / rate));
  const present = new Set(await queue.getRanges(['wait', 'active', 'completed', 'failed'], 0, -1));
  const missing = [...window].filter(([jobId]) => !present.has(jobId));
  if (missing.length === 0) return;
  await queue.addBulk(missing.map(([jobId, spec]) => ({ name: 'scan', data: { spec, limits }, opts: { jobId } })));
}

/** Moves what is finished from Redis and the window into the record, and says how much that was. */
async function collect(queue: Queue<Job, Outcome>, window: Map<string, string>, work: Dispatch): Promise<number> {
  const ids = (await queue.getRanges(['completed', 'failed'], 0, -1)).filter((id) => window.has(id));
  const jobs = (await Promise.all(ids.map((id) => queue.getJob(id)))).filter((job) => job !== undefined);
  if (jobs.length === 0) return 0;
  work.record(
    jobs.map(
      ({ data, returnvalue, failedReason }): Outcome =>
        returnvalue ?? { spec: data.spec, failure: { kind: 'crash', cause: `its workers died: ${failedReason}` } },
    ),
  );
  for (const { id = '' } of jobs) window.delete(id);
  await Promise.all(jobs.map((job) => job.remove()));
  return jobs.length;
}
