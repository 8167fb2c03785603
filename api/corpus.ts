/** The front door of the corpus. Its work is heavy to load, and is loaded when it is called. */
import type { CorpusRunOptions, CorpusWorkerOptions } from '../corpus/options.js';
import type { CorpusCounts, CorpusEntry, CorpusStats } from '../corpus/survey/result.js';
import type { DatabaseOptions } from '../classifier/store/open.js';

/**
 * Scans the packages of a list that the database does not have yet. `list` is a file of specs, a lockfile or its
 * folder, `-` for standard input, or the specs themselves. The signal makes it reject; what was recorded is kept.
 */
export async function runCorpus(list: string | string[], options: CorpusRunOptions = {}): Promise<CorpusCounts> {
  return (await import('../corpus/run.js')).run(list, options);
}

/** Scans for the runs that use a queue, until the signal. */
export async function runCorpusWorker(options: CorpusWorkerOptions): Promise<void> {
  return (await import('../corpus/run.js')).runWorker(options);
}

export async function corpusStats(options: DatabaseOptions = {}): Promise<CorpusStats> {
  return (await import('../corpus/read.js')).stats(options);
}

/** Every spec in the database, in order, with its findings and advisories. */
export async function corpusEntries(options: DatabaseOptions = {}): Promise<CorpusEntry[]> {
  return (await import('../corpus/read.js')).entries(options);
}
