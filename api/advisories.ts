import { setTimeout as sleep } from 'node:timers/promises';
import {
  ADVISORY_SEVERITIES,
  type Advisory,
  type AdvisorySeverity,
  type Category,
  type Vector,
} from '../classifier/advisory.js';
import type { ImportCounts, SkippedRecord } from '../classifier/import.js';
import { statsOf, type AdvisoryStats } from '../classifier/stats.js';
import { withFilledStore, withStore, type DatabaseOptions } from '../classifier/store/open.js';
import { SYNC_SOURCES, type SyncSource } from '../classifier/sync/sources.js';

export interface ImportOptions extends DatabaseOptions {
  onSkip?: (skipped: SkippedRecord) => void;
  /** `total` is 0 while it is not known. */
  onProgress?: (progress: { phase: string; done: number; total: number }) => void;
}

export interface SyncOptions extends ImportOptions {
  /** By default OSV alone. */
  sources?: SyncSource[] | undefined;
  /** Fetch everything, and not only what has changed. */
  full?: boolean | undefined;
  /** Called before waiting out a rate limit or a failure. */
  onWait?: (wait: { ms: number; reason: string }) => void;
}

export interface AdvisoryFilter {
  ehp?: boolean | undefined;
  vector?: Vector | undefined;
  category?: Category | undefined;
  package?: string | undefined;
  /** Any of the advisory's ids. */
  id?: string | undefined;
  year?: number | undefined;
  minSeverity?: AdvisorySeverity | undefined;
  withdrawn?: boolean | undefined;
  /** Also list those that are not about npm packages. */
  allEcosystems?: boolean | undefined;
}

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
  const { sources = ['osv'], full = false, onSkip, onProgress, onWait } = options;
  const { Importer } = await import('../classifier/import.js');
  return withStore(options, async (store) => {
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
  });
}

/** Newest first. Withdrawn advisories are listed too, and marked. */
export async function listAdvisories(options: DatabaseOptions & AdvisoryFilter = {}): Promise<Advisory[]> {
  const { ehp, vector, category, id, year, withdrawn, minSeverity, allEcosystems, package: name } = options;
  const otherEcosystem = allEcosystems || id !== undefined ? undefined : false;
  const packages = name === undefined ? undefined : [name];
  const found = await withFilledStore(options, (store) =>
    store.find({ ehp, vector, category, id, year, withdrawn, otherEcosystem, packages }),
  );
  const rank = (severity?: AdvisorySeverity | null): number => (severity ? ADVISORY_SEVERITIES.indexOf(severity) : -1);
  const newestFirst = (a: Advisory, b: Advisory): number => {
    const [first, second] = [a.published ?? '', b.published ?? ''];
    return (first === second ? a.id < b.id : first > second) ? -1 : 1;
  };
  return found.filter(({ severity }) => rank(severity) >= rank(minSeverity)).sort(newestFirst);
}

export function advisoryStats(options: DatabaseOptions = {}): Promise<AdvisoryStats> {
  return withFilledStore(options, (store) => statsOf(store.tallies()));
}
