import type { Importer } from '../import.js';
import type { Store } from '../store/store.js';
import type { ServiceOptions } from './service.js';

/** What the sync of each source works with. */
export interface SyncRun {
  store: Store;
  importer: Importer;
  env: Record<string, string | undefined>;
  /** Fetch everything, wherever the last sync got to. */
  full: boolean;
  wait: ServiceOptions['wait'];
  progress(phase: string, done: number, total: number): void;
}

export const DAY_MS = 86_400_000;

/** Where the last sync of a feed got to. */
export function bookmarkOf({ store, full }: SyncRun, feed: string): string | undefined {
  return (!full && store.setting(`sync:${feed}`)) || undefined;
}

/** Commits first: a bookmark never gets ahead of the records. */
export function setBookmark({ store, importer }: SyncRun, feed: string, place: string): void {
  importer.commit();
  store.set(`sync:${feed}`, place);
}
