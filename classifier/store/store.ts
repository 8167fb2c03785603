import type { Advisory, Category, SourceName, SourceRecord, Vector } from '../advisory.js';
import { CLASSIFIER_REVISION } from '../classify/classify.js';
import { connectedGroups, idsOf, merge, type Records } from '../merge.js';
import type { Database, Parameter } from './database.js';

export type Outcome = 'added' | 'updated' | 'unchanged';

export interface StoreFilter {
  category?: Category | undefined;
  vector?: Vector | undefined;
  ehp?: boolean | undefined;
  year?: number | undefined;
  withdrawn?: boolean | undefined;
  otherEcosystem?: boolean | undefined;
  packages?: string[] | undefined;
  id?: string | undefined;
}

/** How many advisories share these traits. */
export interface Tally {
  category: Category;
  vector: Vector | null;
  year: number | null;
  withdrawn: boolean;
  otherEcosystem: boolean;
  count: number;
}

const CONDITIONS: Record<keyof StoreFilter, string> = {
  category: 'category = ?',
  vector: 'vector = ?',
  ehp: '(vector IS NOT NULL) = ?',
  year: 'year = ?',
  withdrawn: 'withdrawn = ?',
  otherEcosystem: 'other_ecosystem = ?',
  packages: 'key IN (SELECT advisory FROM packages WHERE name IN (SELECT value FROM json_each(?)))',
  id: 'key IN (SELECT advisory FROM ids WHERE id = ? COLLATE NOCASE)',
};

/** Advisories in SQLite. It keeps every source's record, and merges and classifies them as they arrive. */
export class Store {
  readonly #database: Database;

  /** Without a write, which opening a store may make. */
  static isFilledIn(database: Database): boolean {
    return database.setting('filled') !== undefined;
  }

  constructor(database: Database) {
    this.#database = database;
    if (this.setting('classifier') !== CLASSIFIER_REVISION) database.inTransaction(() => this.#reclassify());
  }

  /** Saves all of the records or none. A record gives way to a later one from its source, unless that is older. */
  save(records: SourceRecord[]): Outcome[] {
    return this.#database.inTransaction(() => {
      const outcomes = records.map((record) => this.#saveOne(record));
      if (outcomes.some((outcome) => outcome !== 'unchanged')) this.markFilled();
      return outcomes;
    });
  }

  find(filter: StoreFilter = {}): Advisory[] {
    const given = Object.entries(filter).filter(([, value]) => value !== undefined);
    const conditions = given.map(([name]) => CONDITIONS[name as keyof StoreFilter]);
    const parameters = given.map(([, value]): Parameter => {
      if (Array.isArray(value)) return JSON.stringify(value);
      return typeof value === 'boolean' ? Number(value) : value;
    });
    const sql = `SELECT body FROM advisories WHERE ${conditions.join(' AND ') || 'true'}`;
    const rows = this.#database.rows<{ body: string }>(sql, ...parameters);
    return Array.from(rows, ({ body }) => JSON.parse(body) as Advisory);
  }

  tallies(): Tally[] {
    const rows = this.#database.rows<Tally>(
      `SELECT category, vector, year, withdrawn, other_ecosystem AS otherEcosystem, count(*) AS count
       FROM advisories GROUP BY 1, 2, 3, 4, 5`,
    );
    return Array.from(rows, (row) => ({ ...row, withdrawn: !!row.withdrawn, otherEcosystem: !!row.otherEcosystem }));
  }

  /** When it last took in something new; undefined if it was never filled. */
  filledAt(): string | undefined {
    return this.setting('filled');
  }

  markFilled(): void {
    this.set('filled', new Date().toISOString());
  }

  knows(id: string): boolean {
    return this.#keyOf(id) !== undefined;
  }

  /** When the stored record from this source was last modified. */
  modifiedAt(id: string, source: SourceName): string | null | undefined {
    return this.#database.value(
      "SELECT body ->> 'modified' AS value FROM records WHERE id = ? AND source = ?",
      id,
      source,
    );
  }

  setting(name: string): string | undefined {
    return this.#database.setting(name);
  }

  set(name: string, value: string): void {
    this.#database.set(name, value);
  }

  #saveOne(record: SourceRecord): Outcome {
    const body = JSON.stringify(record);
    const stored = this.#database.value<string>(
      'SELECT body AS value FROM records WHERE id = ? AND source = ?',
      record.id,
      record.source,
    );
    if (stored === body) return 'unchanged';
    if (stored && ((JSON.parse(stored) as SourceRecord).modified ?? '') > (record.modified ?? '')) return 'unchanged';
    this.#database.run('INSERT OR REPLACE INTO records VALUES (?, ?, ?)', record.id, record.source, body);

    // The record may join advisories together, or part one by dropping an alias.
    const keys = new Set(idsOf(record).flatMap((id) => this.#keyOf(id) ?? []));
    if (keys.size === 0) this.#insert([record]);
    else this.#rebuild([record.id, ...[...keys].flatMap((key) => this.#remove(key))]);
    return stored ? 'updated' : 'added';
  }

  /** Makes advisories afresh from the records that have these ids. */
  #rebuild(ids: string[]): void {
    const bodies = this.#database.value<string>(
      "SELECT '[' || group_concat(body) || ']' AS value FROM records WHERE id IN (SELECT value FROM json_each(?))",
      JSON.stringify(ids),
    );
    for (const group of connectedGroups(JSON.parse(bodies ?? '[]') as SourceRecord[])) this.#insert(group);
  }

  #insert(group: Records): void {
    const advisory = merge(group);
    const key = this.#database.run(
      'INSERT INTO advisories VALUES (NULL, ?, ?, ?, ?, ?, ?)',
      advisory.category,
      advisory.vector,
      advisory.published === null ? null : new Date(advisory.published).getUTCFullYear(),
      Number(advisory.withdrawn),
      Number(advisory.otherEcosystem),
      JSON.stringify(advisory),
    );
    for (const id of [advisory.id, ...advisory.aliases]) this.#database.run('INSERT INTO ids VALUES (?, ?)', id, key);
    for (const entry of advisory.affected) this.#database.run('INSERT INTO packages VALUES (?, ?)', entry.package, key);
  }

  /** Returns the ids that the advisory had. */
  #remove(key: number): string[] {
    const body = this.#database.value<string>('SELECT body AS value FROM advisories WHERE key = ?', key);
    const { id, aliases, affected } = JSON.parse(body ?? '') as Advisory;
    const ids = [id, ...aliases];
    for (const each of ids) this.#database.run('DELETE FROM ids WHERE id = ?', each);
    for (const entry of affected)
      this.#database.run('DELETE FROM packages WHERE name = ? AND advisory = ?', entry.package, key);
    this.#database.run('DELETE FROM advisories WHERE key = ?', key);
    return ids;
  }

  /** Verdicts are stored, so a release with another classifier goes over them once. */
  #reclassify(): void {
    if (this.setting('classifier') === CLASSIFIER_REVISION) return;
    const keys = this.#database.value<string>('SELECT json_group_array(key) AS value FROM advisories');
    for (const key of JSON.parse(keys ?? '[]') as number[]) this.#rebuild(this.#remove(key));
    this.set('classifier', CLASSIFIER_REVISION);
  }

  #keyOf(id: string): number | undefined {
    return this.#database.value('SELECT advisory AS value FROM ids WHERE id = ?', id);
  }
}
