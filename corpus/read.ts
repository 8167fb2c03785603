import { existsSync } from 'node:fs';
import { InputError } from '../analyzer/errors.js';
import { withDatabase } from '../classifier/store/database.js';
import { Store } from '../classifier/store/store.js';
import type { CorpusEntry, CorpusStats } from './survey/result.js';
import { statsOf, withAdvisories } from './survey/stats.js';
import { CorpusStore } from './survey/store.js';
import { guides } from '../rules/index.js';
import { databaseFile, databaseFlag, type DatabaseOptions } from '../classifier/store/open.js';

export function stats(options: DatabaseOptions): Promise<CorpusStats> {
  const rules = guides.map(({ id }) => id);
  return reading(options, (all, hasAdvisories) => statsOf(all, rules, hasAdvisories));
}

export const entries = (options: DatabaseOptions): Promise<CorpusEntry[]> => reading(options, (all) => [...all]);

/** A mistyped name is an error, and never a new, empty database. */
async function reading<Result>(
  options: DatabaseOptions,
  read: (entries: Iterable<CorpusEntry>, hasAdvisories: boolean) => Result,
): Promise<Result> {
  const file = databaseFile(options);
  const flag = databaseFlag(options);
  const noCorpus = new InputError(`there is no corpus in ${file} yet. Make one with: ehp-scan corpus run LIST${flag}`);
  if (!existsSync(file)) throw noCorpus;
  return withDatabase(file, (database) => {
    if (!CorpusStore.isIn(database)) throw noCorpus;
    const advisories = Store.isFilledIn(database)
      ? new Store(database).find({ ehp: true, withdrawn: false })
      : undefined;
    return read(withAdvisories(new CorpusStore(database).entries(), advisories ?? []), advisories !== undefined);
  });
}
