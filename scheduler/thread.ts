/** What each thread of a scan runs. */
import { parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { InputError } from '../analyzer/errors.js';
import { Snapshot } from '../analyzer/project/snapshot.js';
import { Inbox } from './ahead.js';
import { Analyst } from './analyst.js';
import type { AnalystOptions } from './analyst.js';
import type { Order } from './pool.js';
import { collectSooner, inlineLess } from './tuning.js';

const FILES_BETWEEN_MESSAGES = 20;

const inbox = new Inbox();
const analyst = new Analyst(new Snapshot(), workerData as AnalystOptions, inbox);
inlineLess();

/** Gives JSON, which crosses to another thread several times faster than the objects would. */
export default async function run({ job, lowered }: Order): Promise<string> {
  // A job gets help only if it is most of the scan. Any other shares the memory with jobs as large.
  if (!lowered) collectSooner();
  inbox.open(lowered);
  try {
    const outcome = await analyst.run(job, {
      onProgress: (progress) => {
        if (progress.phase !== 'reading') inbox.close();
        if (progress.done % FILES_BETWEEN_MESSAGES === 0) parentPort?.postMessage(progress);
      },
    });
    return JSON.stringify(outcome);
  } catch (error) {
    // An error that is thrown to another thread loses its class.
    if (error instanceof InputError) return JSON.stringify({ refusal: error.message });
    throw error;
  } finally {
    inbox.close();
    collectSooner();
    await analyst.rest();
  }
}
