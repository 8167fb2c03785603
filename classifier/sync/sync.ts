import { setTimeout as sleep } from 'node:timers/promises';
import { Importer, type ImportCounts, type SkippedRecord } from '../import.js';
import type { Store } from '../store/store.js';
import { SYNC_SOURCES, type SyncSource } from './sources.js';

export interface SyncRequest {
  /** By default OSV alone. */
  sources?: SyncSource[] | undefined;
  /** Fetch everything, and not only what has changed. */
  full?: boolean | undefined;
  /** Called before waiting out a rate limit or a failure. */
  onWait?: (wait: { ms: number; reason: string }) => void;
  onSkip?: (skipped: SkippedRecord) => void;
  /** `total` is 0 while it is not known. */
  onProgress?: (progress: { phase: string; done: number; total: number }) => void;
}

export async function syncInto(store: Store, request: SyncRequest): Promise<ImportCounts> {
  const { sources = ['osv'], full = false, onSkip, onProgress, onWait } = request;
  const importer = new Importer(store, { onSkip });
  const progress = (phase: string, done: number, total: number): void => onProgress?.({ phase, done, total });
  const wait = (ms: number, reason?: string): Promise<void> => {
    if (reason !== undefined) onWait?.({ ms, reason });
    return sleep(ms);
  };
  // In the table's order: NVD keeps only the CVEs that are on npm, or that the others have named.
  for (const [source, load] of Object.entries(SYNC_SOURCES)) {
    if (!sources.includes(source as SyncSource)) continue;
    const sync = await load();
    await sync({ store, importer, env: process.env, full, wait, progress });
    importer.commit();
  }
  return importer.counts;
}
