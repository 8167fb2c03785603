/** The SQLite file, which holds the advisories and may hold a corpus beside them. */
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Libsql from 'libsql';
import { InputError } from '../../analyzer/errors.js';

/** "EHPa": tells our files from other programs' databases. */
const APPLICATION_ID = 0x45485061;

const LOCK_WAIT_MS = 300_000;

/** Step n takes the schema from version n to n + 1. Add steps; never edit one that was released. */
export const MIGRATIONS = [
  `
  -- What each source said. The next three tables are derived from this one.
  CREATE TABLE records (
    id TEXT NOT NULL, source TEXT NOT NULL, body TEXT NOT NULL,
    UNIQUE (id, source)
  ) STRICT;
  CREATE TABLE advisories (
    key INTEGER PRIMARY KEY, category TEXT NOT NULL, vector TEXT, year INTEGER,
    withdrawn INTEGER NOT NULL, other_ecosystem INTEGER NOT NULL, body TEXT NOT NULL
  ) STRICT;
  CREATE TABLE ids (id TEXT PRIMARY KEY, advisory INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE packages (
    name TEXT NOT NULL, advisory INTEGER NOT NULL,
    PRIMARY KEY (name, advisory)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
  `,
];

/** Never a boolean: libsql aborts the process on one. */
export type Parameter = string | number | null;

export class Database {
  readonly #connection: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement<unknown[]>>();

  /** Makes the file if it is not there, and brings its schema up to date. */
  constructor(
    readonly file: string,
    migrations = MIGRATIONS,
  ) {
    // An absolute path, because libsql takes anything like a URL for a remote server.
    const path = resolve(file);
    if (!existsSync(path)) mkdirSync(dirname(path), { recursive: true });
    this.#connection = new Libsql(path, { timeout: LOCK_WAIT_MS });
    try {
      this.#migrate(
        migrations,
        () => this.#version(),
        (version) =>
          this.#connection.exec(`PRAGMA user_version = ${version}; PRAGMA application_id = ${APPLICATION_ID}`),
      );
      this.#connection.exec('PRAGMA cache_size = -32000');
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Adds tables with a version of their own, so that a release which lacks them still opens the file. */
  extend(part: string, migrations: string[]): void {
    this.#migrate(
      migrations,
      () => Number(this.setting(part) ?? 0),
      (version) => this.set(part, String(version)),
    );
  }

  close(): void {
    this.#connection.close();
  }

  /** libsql's own helper hides a full disk behind the failure of its rollback, which SQLite has already done. */
  inTransaction<Result>(work: () => Result, purpose: 'read' | 'write' = 'write'): Result {
    this.#connection.exec(purpose === 'write' ? 'BEGIN IMMEDIATE' : 'BEGIN');
    try {
      const result = work();
      this.#connection.exec('COMMIT');
      return result;
    } finally {
      if (this.#connection.inTransaction) this.#connection.exec('ROLLBACK');
    }
  }

  rows<Row>(sql: string, ...parameters: Parameter[]): Iterable<Row> {
    return this.#prepared(sql).iterate(parameters) as Iterable<Row>;
  }

  /** The column named `value` of the first row. */
  value<Value>(sql: string, ...parameters: Parameter[]): Value | undefined {
    return (this.#prepared(sql).get(parameters) as { value: Value } | undefined)?.value;
  }

  /** Returns the key of the last row inserted. */
  run(sql: string, ...parameters: Parameter[]): number {
    return Number(this.#prepared(sql).run(parameters).lastInsertRowid);
  }

  setting(name: string): string | undefined {
    return this.value('SELECT value FROM settings WHERE name = ?', name);
  }

  set(name: string, value: string): void {
    this.run('INSERT OR REPLACE INTO settings VALUES (?, ?)', name, value);
  }

  #prepared(sql: string): Libsql.Statement<unknown[]> {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #migrate(steps: string[], readVersion: () => number, writeVersion: (version: number) => void): void {
    const stepsLeft = (): string[] => {
      const version = readVersion();
      if (version <= steps.length) return steps.slice(version);
      throw new InputError(
        `${this.file} was written by a newer ehp-scan (schema ${version}; this one knows ${steps.length}): upgrade, or choose another file`,
      );
    };
    if (stepsLeft().length === 0) return;
    this.inTransaction(() => {
      // Another process may have got here first.
      for (const step of stepsLeft()) this.#connection.exec(step);
      writeVersion(steps.length);
    });
  }

  #version(): number {
    const [version, application, tables] = this.#connection
      .prepare('SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id')
      .raw()
      .get() as [number, number, number];
    if (application !== APPLICATION_ID && (application !== 0 || tables > 0)) {
      throw new InputError(`${this.file} is a database, but not one of advisories: choose another file`);
    }
    return version;
  }
}

/** Has the file open for as long as the work takes. */
export async function withDatabase<Result>(
  file: string,
  work: (database: Database) => Result | Promise<Result>,
): Promise<Result> {
  let database;
  try {
    database = new Database(file);
    return await work(database);
  } catch (error) {
    throw explained(error, file);
  } finally {
    database?.close();
  }
}

const CAUSES = {
  SQLITE_FULL: 'the disk is full; what was committed before is kept',
  SQLITE_IOERR: 'the disk refused a read or a write, and may be full; what was committed before is kept',
  SQLITE_BUSY: 'another process has kept it locked for five minutes',
  SQLITE_READONLY: 'it is read-only',
  SQLITE_CANTOPEN: 'it cannot be opened',
  SQLITE_NOTADB: 'it is not a database',
  SQLITE_CORRUPT: 'it is damaged: delete it, and fill a new one',
};

/** Names the file and the cause when the fault lies with the file or the disk. Other errors are ours, and pass. */
function explained(error: unknown, file: string): unknown {
  const { code = '', message = '', syscall } = error as NodeJS.ErrnoException;
  const sqliteCode = message.includes('Unable to open connection') ? 'SQLITE_CANTOPEN' : String(code);
  const [, cause] = Object.entries(CAUSES).find(([prefix]) => sqliteCode.startsWith(prefix)) ?? [];
  if (cause) return new InputError(`cannot use ${file}: ${cause}`, { cause: error });
  return syscall ? new InputError(message, { cause: error }) : error;
}
