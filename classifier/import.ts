import type { SourceRecord } from './advisory.js';
import { filesAt, type InputFile } from './read/files.js';
import { recordsInFile } from './read/records.js';
import type { Store } from './store/store.js';

export interface SkippedRecord {
  file: string;
  /** Null when the whole file, or the rest of it, could not be read. */
  line: number | null;
  reason: string;
}

/** Counts of records, each of which is one source's account of an advisory. */
export interface ImportCounts {
  added: number;
  updated: number;
  unchanged: number;
  skipped: number;
  /** Of the records that were read, those that are not about npm packages. */
  otherEcosystem: number;
}

export interface ImportListeners {
  onSkip?: ((skipped: SkippedRecord) => void) | undefined;
  /** Called after each commit, with the number of records read so far. */
  onRecords?: ((count: number) => void) | undefined;
}

/** Each batch is one transaction: large enough to be fast, small enough to let another import take turns. */
const BATCH = { records: 5000, characters: 8_000_000 };

/** Reads files into a store, in batches. */
export class Importer {
  readonly counts: ImportCounts = { added: 0, updated: 0, unchanged: 0, skipped: 0, otherEcosystem: 0 };
  readonly #store: Store;
  readonly #listeners: ImportListeners;
  #batch: SourceRecord[] = [];
  #characters = 0;

  constructor(store: Store, listeners: ImportListeners = {}) {
    this.#store = store;
    this.#listeners = listeners;
  }

  async addPath(path: string): Promise<void> {
    const skippedBefore = this.counts.skipped;
    const skip = (reason: string): void => this.skip({ file: path, line: null, reason });
    let files = 0;
    for await (const file of untilFailure(() => filesAt(path), skip)) {
      files++;
      await this.addFile(file);
    }
    if (this.counts.skipped > skippedBefore) return;
    if (files === 0) return skip('it holds no .json or .jsonl file');
    // An audit that found nothing fills a database too.
    if (this.#batch.length === 0 && this.#store.filledAt() === undefined) this.#store.markFilled();
  }

  async addFile(file: InputFile, isWanted: (record: SourceRecord) => boolean = () => true): Promise<void> {
    let isEmpty = true;
    const skip = (reason: string): void => {
      isEmpty = false;
      this.skip({ file: file.name, line: null, reason });
    };
    for await (const batch of untilFailure(async () => recordsInFile(await file.open()), skip)) {
      isEmpty = false;
      for (const found of batch) {
        if (!('record' in found)) this.skip({ file: file.name, ...found });
        else if (isWanted(found.record)) this.#add(found.record);
      }
    }
    if (isEmpty) skip('the file is empty');
  }

  skip(skipped: SkippedRecord): void {
    this.counts.skipped++;
    this.#listeners.onSkip?.(skipped);
  }

  commit(): void {
    if (this.#batch.length === 0) return;
    for (const outcome of this.#store.save(this.#batch)) this.counts[outcome]++;
    this.#batch = [];
    this.#characters = 0;
    this.#listeners.onRecords?.(this.counts.added + this.counts.updated + this.counts.unchanged);
  }

  #add(record: SourceRecord): void {
    if (record.otherEcosystem) this.counts.otherEcosystem++;
    this.#characters += record.details.length;
    if (this.#batch.push(record) >= BATCH.records || this.#characters >= BATCH.characters) this.commit();
  }
}

/** Ends early when the reading fails. A failure of the loop that consumes it, such as a full disk, is not caught. */
async function* untilFailure<Item>(
  start: () => AsyncIterable<Item> | Promise<AsyncIterable<Item>>,
  onFailure: (reason: string) => void,
): AsyncGenerator<Item> {
  try {
    yield* await start();
  } catch (error) {
    onFailure((error as Error).message);
  }
}
