import type { Advisory } from '../classifier/advisory.js';
import type { ImportCounts, SkippedRecord } from '../classifier/import.js';
import { listIn, type AdvisoryFilter } from '../classifier/list.js';
import { statsOf, type AdvisoryStats } from '../classifier/stats.js';
import { withFilledStore, withStore, type DatabaseOptions } from '../classifier/store/open.js';
import type { SyncRequest } from '../classifier/sync/sync.js';

export interface ImportOptions extends DatabaseOptions {
  onSkip?: (skipped: SkippedRecord) => void;
  /** `total` is 0 while it is not known. */
  onProgress?: (progress: { phase: string; done: number; total: number }) => void;
}

export type SyncOptions = DatabaseOptions & SyncRequest;

/** Reads files, folders and zips of advisories, in any known format. `-` is standard input. */
export async function importAdvisories(paths: string[], options: ImportOptions = {}): Promise<ImportCounts> {
  const [{ Importer }, { assertExists }] = await Promise.all([
    import('../classifier/import.js'),
    import('../classifier/read/files.js'),
  ]);
  paths.forEach(assertExists);
  return withStore(options, async (store) => {
    const onRecords = (done: number): void => options.onProgress?.({ phase: 'Importing records', done, total: 0 });
    const importer = new Importer(store, { onSkip: options.onSkip, onRecords });
    for (const path of paths) await importer.addPath(path);
    importer.commit();
    return importer.counts;
  });
}

/** Fetches what has changed since the last sync. What was committed before a failure is kept. */
export async function syncAdvisories(options: SyncOptions = {}): Promise<ImportCounts> {
  const { syncInto } = await import('../classifier/sync/sync.js');
  return withStore(options, (store) => syncInto(store, options));
}

/** Newest first. Withdrawn advisories are listed too, and marked. */
export function listAdvisories(options: DatabaseOptions & AdvisoryFilter = {}): Promise<Advisory[]> {
  return withFilledStore(options, (store) => listIn(store, options));
}

export function advisoryStats(options: DatabaseOptions = {}): Promise<AdvisoryStats> {
  return withFilledStore(options, (store) => statsOf(store.tallies()));
}
