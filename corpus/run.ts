import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import pMap from 'p-map';
import { InputError } from '../analyzer/errors.js';
import { withDatabase } from '../classifier/store/database.js';
import { npmSettings } from './packages/registry.js';
import { dispatch } from './survey/dispatch.js';
import { readList, specsOf } from './survey/list.js';
import { connect, type QueueLink } from './survey/queue.js';
import type { CorpusCounts, Outcome } from './survey/result.js';
import { CorpusStore } from './survey/store.js';
import { Surveyor, type Equipment } from './survey/surveyor.js';
import { work } from './survey/worker.js';
import { databaseFile } from '../classifier/store/open.js';
import type { CorpusRunOptions, CorpusWorkerOptions, SurveyOptions } from './options.js';

const CHILD = fileURLToPath(new URL('../api/corpus-child.js', import.meta.url));

export async function run(list: string | string[], options: CorpusRunOptions): Promise<CorpusCounts> {
  const { timeoutMs = 120_000, memoryBytes = 2 ** 31, rate = 5, queue, signal, onNotice } = options;
  const jobs = jobsOf(options);
  checkRange('the timeout', timeoutMs, 1, 86_400_000, '1 ms to a day');
  checkRange('the cap on memory', memoryBytes, 2 ** 25, 2 ** 40, '32 MB to 1 TB');
  checkRange('the rate', rate, 0.001, 1e6, '0.001 to 1,000,000');
  const limits = { timeoutMs, memoryBytes };
  const specs = typeof list === 'string' ? await readList(list) : specsOf(list);

  const goThrough = (link?: QueueLink): Promise<CorpusCounts> =>
    withDatabase(databaseFile(options), async (database) => {
      const store = new CorpusStore(database);
      const { pending, counts, record } = begin(store, specs, options);
      if (link) {
        await dispatch(link, { specs: pending, corpusId: store.id(), limits, rate, record, signal, onNotice });
        return counts;
      }
      const surveyor = await equip(options, { rate, isScanned: ({ name, version }) => store.hasScanOf(name, version) });
      const survey = async (spec: string): Promise<void> => record([await surveyor.survey(spec, limits)]);
      await pMap(pending, survey, { concurrency: jobs, signal }).finally(() => surveyor.close());
      return counts;
    });
  return queue === undefined ? goThrough() : withQueue(queue, options, goThrough);
}

export async function runWorker(options: CorpusWorkerOptions): Promise<void> {
  const { queue, db, signal, onNotice } = options;
  const jobs = jobsOf(options);
  await withQueue(queue, options, async (link) => {
    // The queue keeps the rate, for all workers together.
    const surveyor = await equip(options, { rate: Infinity });
    const workInto = (store?: CorpusStore): Promise<void> => {
      const onOutcome = (outcome: Outcome): void => {
        store?.record([outcome]);
        options.onOutcome?.(outcome);
      };
      return work(link, { surveyor, jobs, signal, onOutcome, onNotice });
    };
    await (db === undefined ? workInto() : withDatabase(db, (database) => workInto(new CorpusStore(database))));
  });
}

/** What is left of a list, and how to record it so that the caller hears. */
function begin(
  store: CorpusStore,
  specs: string[],
  { retryFailed, onOutcome, onProgress }: CorpusRunOptions,
): { pending: string[]; counts: CorpusCounts; record(outcomes: Outcome[]): void } {
  const { pending, done, failed } = store.enlist(specs, { retryFailed });
  const counts = {
    listed: specs.length,
    done: done.length,
    failed: failed.length,
    earlier: specs.length - pending.length,
  };
  onProgress?.({ ...counts });
  const record = (outcomes: Outcome[]): void => {
    store.record(outcomes);
    for (const outcome of outcomes) {
      counts[outcome.failure ? 'failed' : 'done']++;
      onOutcome?.(outcome);
    }
    onProgress?.({ ...counts });
  };
  return { pending, counts, record };
}

async function equip(
  { cwd = '.', cache = true, onWait }: SurveyOptions,
  more: Pick<Equipment, 'rate' | 'isScanned'>,
): Promise<Surveyor> {
  const { version } = createRequire(import.meta.url)('ehp-scan/package.json') as { version: string };
  const settings = await npmSettings(resolve(cwd));
  return new Surveyor({ settings, child: CHILD, scanner: version, cache, onWait, ...more });
}

async function withQueue<Result>(
  url: string,
  { onNotice }: SurveyOptions,
  use: (link: QueueLink) => Promise<Result>,
): Promise<Result> {
  const link = await connect(url, onNotice);
  return use(link).finally(() => link.connection.disconnect());
}

function jobsOf({ jobs = availableParallelism() }: SurveyOptions): number {
  checkRange('the number of jobs', Number.isInteger(jobs) ? jobs : NaN, 1, 1024, '1 to 1,024, and whole');
  return jobs;
}

function checkRange(name: string, value: number, least: number, most: number, range: string): void {
  if (!(value >= least && value <= most)) throw new InputError(`${name} must be from ${range}`);
}
