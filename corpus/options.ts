import type { DatabaseOptions } from '../classifier/store/open.js';
import type { Wait } from './survey/polite-registry.js';
import type { CorpusCounts, Outcome } from './survey/result.js';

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
