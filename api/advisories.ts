import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import envPaths from 'env-paths';
import { InputError } from '../analyzer/errors.js';
import {
  ADVISORY_SEVERITIES,
  type Advisory,
  type AdvisorySeverity,
  type Category,
  type Vector,
} from '../classifier/advisory.js';
import type { ImportCounts, SkippedRecord } from '../classifier/import.js';
import { statsOf, type AdvisoryStats } from '../classifier/stats.js';
import type { Store } from '../classifier/store/store.js';
import { SYNC_SOURCES, type SyncSource } from '../classifier/sync/sources.js';

export interface DatabaseOptions {
  /** The SQLite file. By default `EHP_SCAN_DB`, or else one in the user's data folder. */
  db?: string | undefined;
}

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

export function databaseFile({ db }: DatabaseOptions): string {
  return db ?? (process.env.EHP_SCAN_DB || join(envPaths('ehp-scan', { suffix: '' }).data, 'advisories.db'));
}

/** For a command that a message suggests. */
export const databaseFlag = ({ db }: DatabaseOptions): string =>
  db === undefined ? '' : ` --db ${JSON.stringify(db)}`;

export function noAdvisories(options: DatabaseOptions): InputError {
  const flag = databaseFlag(options);
  return new InputError(
    `there are no advisories in ${databaseFile(options)} yet. Fill it with one of:\n` +
      `  ehp-scan advisories sync${flag}\n` +
      `  npm audit --json | ehp-scan advisories import -${flag}`,
  );
}

/** For reading: a mistyped name is an error, and never a new, empty database. */
export async function withFilledStore<Result>(
  options: DatabaseOptions,
  read: (store: Store) => Result,
): Promise<Result> {
  if (!existsSync(databaseFile(options))) throw noAdvisories(options);
  return withStore(options, read);
}

async function withStore<Result>(
  options: DatabaseOptions,
  work: (store: Store) => Result | Promise<Result>,
): Promise<Result> {
  const [{ Store }, { withDatabase }] = await Promise.all([
    import('../classifier/store/store.js'),
    import('../classifier/store/database.js'),
  ]);
  return withDatabase(databaseFile(options), (database) => work(new Store(database)));
}
