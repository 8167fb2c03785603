import type { Advisory, Category, SourceName, SourceRecord, Vector } from '../advisory.js';
import { CLASSIFIER_REVISION } from '../classify/classify.js';
import { connectedGroups, idsOf, merge, type Records } from '../merge.js';
import { inTransaction, openDatabase, type Connection } from './database.js';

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

type Parameter = string | number | null;

/** Advisories in SQLite. It keeps every source's record, and merges and classifies them as they arrive. */
export class Store {
  readonly #connection: Connection;
  readonly #statements = new Map<string, ReturnType<Connection['prepare']>>();

  constructor(file: string) {
    this.#connection = openDatabase(file);
    if (this.setting('classifier') !== CLASSIFIER_REVISION) inTransaction(this.#connection, () => this.#reclassify());
  }

  close(): void {
    this.#connection.close();
  }

  /** Saves all of the records or none. A record gives way to a later one from its source, unless that is older. */
  save(records: SourceRecord[]): Outcome[] {
    return inTransaction(this.#connection, () => {
      const outcomes = records.map((record) => this.#saveOne(record));
      if (outcomes.some((outcome) => outcome !== 'unchanged')) this.markFilled();
      return outcomes;
    });
  }

  find(filter: StoreFilter = {}): Advisory[] {
    const given = Object.entries(filter).filter(([, value]) => value !== undefined);
    const conditions = given.map(([name]) => CONDITIONS[name as keyof StoreFilter]);
    // libsql aborts the process on a bound boolean.
    const parameters = given.map(([, value]): Parameter => {
      if (Array.isArray(value)) return JSON.stringify(value);
      return typeof value === 'boolean' ? Number(value) : value;
    });
    const statement = this.#prepared(`SELECT body FROM advisories WHERE ${conditions.join(' AND ') || 'true'}`);
    return Array.from(statement.iterate(parameters), (row) => JSON.parse((row as { body: string }).body) as Advisory);
  }

  tallies(): Tally[] {
    const rows = this.#prepared(
      `SELECT category, vector, year, withdrawn, other_ecosystem AS otherEcosystem, count(*) AS count
       FROM advisories GROUP BY 1, 2, 3, 4, 5`,
    ).all([]) as Tally[];
    return rows.map((row) => ({ ...row, withdrawn: !!row.withdrawn, otherEcosystem: !!row.otherEcosystem }));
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
    return this.#value("SELECT body ->> 'modified' AS value FROM records WHERE id = ? AND source = ?", id, source);
  }

  setting(name: string): string | undefined {
    return this.#value('SELECT value FROM settings WHERE name = ?', name);
  }

  set(name: string, value: string): void {
    this.#run('INSERT OR REPLACE INTO settings VALUES (?, ?)', name, value);
  }

  #saveOne(record: SourceRecord): Outcome {
    const body = JSON.stringify(record);
    const stored = this.#value<string>(
      'SELECT body AS value FROM records WHERE id = ? AND source = ?',
      record.id,
      record.source,
    );
    if (stored === body) return 'unchanged';
    if (stored && ((JSON.parse(stored) as SourceRecord).modified ?? '') > (record.modified ?? '')) return 'unchanged';
    this.#run('INSERT OR REPLACE INTO records VALUES (?, ?, ?)', record.id, record.source, body);

    // The record may join advisories together, or part one by dropping an alias.
    const keys = new Set(idsOf(record).flatMap((id) => this.#keyOf(id) ?? []));
    if (keys.size === 0) this.#insert([record]);
    else this.#rebuild([record.id, ...[...keys].flatMap((key) => this.#remove(key))]);
    return stored ? 'updated' : 'added';
  }

  /** Makes advisories afresh from the records that have these ids. */
  #rebuild(ids: string[]): void {
    const bodies = this.#value<string>(
      "SELECT '[' || group_concat(body) || ']' AS value FROM records WHERE id IN (SELECT value FROM json_each(?))",
      JSON.stringify(ids),
    );
    for (const group of connectedGroups(JSON.parse(bodies ?? '[]') as SourceRecord[])) this.#insert(group);
  }

  #insert(group: Records): void {
    const advisory = merge(group);
    const key = this.#run(
      'INSERT INTO advisories VALUES (NULL, ?, ?, ?, ?, ?, ?)',
      advisory.category,
      advisory.vector,
      advisory.published === null ? null : new Date(advisory.published).getUTCFullYear(),
      Number(advisory.withdrawn),
      Number(advisory.otherEcosystem),
      JSON.stringify(advisory),
    );
    for (const id of [advisory.id, ...advisory.aliases]) this.#run('INSERT INTO ids VALUES (?, ?)', id, key);
    for (const entry of advisory.affected) this.#run('INSERT INTO packages VALUES (?, ?)', entry.package, key);
  }

  /** Returns the ids that the advisory had. */
  #remove(key: number): string[] {
    const body = this.#value<string>('SELECT body AS value FROM advisories WHERE key = ?', key);
    const { id, aliases, affected } = JSON.parse(body ?? '') as Advisory;
    const ids = [id, ...aliases];
    for (const each of ids) this.#run('DELETE FROM ids WHERE id = ?', each);
    for (const entry of affected) this.#run('DELETE FROM packages WHERE name = ? AND advisory = ?', entry.package, key);
    this.#run('DELETE FROM advisories WHERE key = ?', key);
    return ids;
  }

  /** Verdicts are stored, so a release with another classifier goes over them once. */
  #reclassify(): void {
    if (this.setting('classifier') === CLASSIFIER_REVISION) return;
    const keys = this.#value<string>('SELECT json_group_array(key) AS value FROM advisories');
    for (const key of JSON.parse(keys ?? '[]') as number[]) this.#rebuild(this.#remove(key));
    this.set('classifier', CLASSIFIER_REVISION);
  }

  #keyOf(id: string): number | undefined {
    return this.#value('SELECT advisory AS value FROM ids WHERE id = ?', id);
  }

  /** The column named `value` of the first row. */
  #value<Value>(sql: string, ...parameters: Parameter[]): Value | undefined {
    return (this.#prepared(sql).get(parameters) as { value: Value } | undefined)?.value;
  }

  /** Returns the key of the last row inserted. */
  #run(sql: string, ...parameters: Parameter[]): number {
    return Number(this.#prepared(sql).run(parameters).lastInsertRowid);
  }

  #prepared(sql: string): ReturnType<Connection['prepare']> {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
