/** A worker's side of a queue. */
import { once } from 'node:events';
import type { Job as QueuedJob } from 'bullmq';
import { QUEUE_NAME, type Job, type QueueLink } from './queue.js';
import type { Outcome } from './result.js';
import type { Surveyor } from './surveyor.js';

/**
 * A job is locked to its worker, who renews the lock. When a lock lapses another worker takes the job, and Redis
 * refuses a late outcome from the first. A package that outlives four workers is a failure.
 */
const LOCKS = { lockDuration: 15_000, lockRenewTime: 3000, stalledInterval: 3000, maxStalledCount: 3 };

export interface Shift {
  surveyor: Surveyor;
  jobs: number;
  signal?: AbortSignal | undefined;
  /** Called for each outcome that Redis has accepted. */
  onOutcome(outcome: Outcome): void;
  onNotice?: ((text: string) => void) | undefined;
}

/** Works until the signal, or until it cannot go on. Either way the jobs in hand go straight back to the queue. */
export async function work({ bullmq, connection, name }: QueueLink, shift: Shift): Promise<void> {
  const { surveyor, jobs, signal, onOutcome, onNotice } = shift;
  const ending = new AbortController();
  const ended = once(ending.signal, 'abort');
  let fault: unknown;
  const end = (error?: unknown): void => {
    if (!ending.signal.aborted) fault = error;
    ending.abort();
  };

  const scan = (job: QueuedJob<Job>, token?: string): Promise<Outcome> =>
    surveyor.survey(job.data.spec, job.data.limits).catch(async (error: unknown) => {
      end(error);
      await job.moveToWait(token);
      throw new bullmq.WaitingError();
    });
  const worker = new bullmq.Worker<Job, Outcome>(QUEUE_NAME, scan, { connection, concurrency: jobs, ...LOCKS });
  worker.on('error', ({ message }) => connection.status === 'ready' && onNotice?.(`The queue: ${message}`));
  worker.on('completed', (_, outcome) => {
    try {
      onOutcome(outcome);
    } catch (error) {
      end(error);
    }
  });
  onNotice?.(`Taking work from ${name}, ${jobs} at a time.`);

  const stop = (): void => end();
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) stop();
  await ended;
  signal?.removeEventListener('abort', stop);
  // Without the server nothing can be handed back, and the locks lapse instead. So if it goes now, it is not waited for.
  connection.options.retryStrategy = null;
  await Promise.all([worker.close(connection.status !== 'ready'), surveyor.close()]);
  if (fault) throw fault;
}
