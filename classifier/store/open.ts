/** Which database is meant, and opening it. The driver is native, and is loaded only then. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { InputError } from '../../analyzer/errors.js';
import type { Store } from './store.js';

export interface DatabaseOptions {
  /** The SQLite file. By default `EHP_SCAN_DB`, or else one in the user's data folder. */
  db?: string | undefined;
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

export async function withStore<Result>(
  options: DatabaseOptions,
  work: (store: Store) => Result | Promise<Result>,
): Promise<Result> {
  const [{ Store }, { withDatabase }] = await Promise.all([import('./store.js'), import('./database.js')]);
  return withDatabase(databaseFile(options), (database) => work(new Store(database)));
}
