/** The front door of the corpus. Its work is heavy to load, and is loaded when it is called. */
import type { Wait } from '../corpus/survey/polite-registry.js';
import type { CorpusCounts, CorpusEntry, CorpusStats, Outcome } from '../corpus/survey/result.js';
import type { DatabaseOptions } from './advisories.js';

export interface SurveyOptions extends DatabaseOptions {
  /** Packages at once; one for each core by default. */
  jobs?: number | undefined;
  /** Where npm's settings are looked for; the working folder by default. */
  cwd?: string | undefined;
  /** False keeps nothing on disk between scans. */
  cache?: boolean | undefined;
  signal?: AbortSignal | undefined;
  onOutcome?: (outcome: Outcome) => void;
  /** Called when the registry asks for a pause. */
  onWait?: (wait: Wait) => void;
  /** News of the queue, as a sentence. */
  onNotice?: (text: string) => void;
}

export interface CorpusRunOptions extends SurveyOptions {
  /** A `redis://` or `rediss://` address. The scans are then left to its workers. */
  queue?: string | undefined;
  /** For each request and each scan; two minutes by default. */
  timeoutMs?: number | undefined;
  /** For each scanning process; 2 GiB by default. */
  memoryBytes?: number | undefined;
  /** The most packages begun in a second, by all workers together; 5 by default. */
  rate?: number | undefined;
  /** Tries again the listed packages that failed before. */
  retryFailed?: boolean | undefined;
  onProgress?: (counts: CorpusCounts) => void;
}

export interface CorpusWorkerOptions extends SurveyOptions {
  queue: string;
  /** A file for a copy of this worker's outcomes. By default it keeps none. */
  db?: string | undefined;
}

/**
 * Scans the packages of a list that the database does not have yet. `list` is a file of specs, a lockfile or its
 * folder, `-` for standard input, or the specs themselves. The signal makes it reject; what was recorded is kept.
 */
export async function runCorpus(list: string | string[], options: CorpusRunOptions = {}): Promise<CorpusCounts> {
  return (await import('./corpus-run.js')).run(list, options);
}

/** Scans for the runs that use a queue, until the signal. */
export async function runCorpusWorker(options: CorpusWorkerOptions): Promise<void> {
  return (await import('./corpus-run.js')).runWorker(options);
}

export async function corpusStats(options: DatabaseOptions = {}): Promise<CorpusStats> {
  return (await import('./corpus-read.js')).stats(options);
}

/** Every spec in the database, in order, with its findings and advisories. */
export async function corpusEntries(options: DatabaseOptions = {}): Promise<CorpusEntry[]> {
  return (await import('./corpus-read.js')).entries(options);
}
