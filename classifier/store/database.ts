/** Opens the SQLite file, and brings its schema up to date. */
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Database from 'libsql';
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

export type Connection = Database.Database;

export function openDatabase(file: string, migrations = MIGRATIONS): Connection {
  // An absolute path, because libsql takes anything like a URL for a remote server.
  const path = resolve(file);
  if (!existsSync(path)) mkdirSync(dirname(path), { recursive: true });
  const connection = new Database(path, { timeout: LOCK_WAIT_MS });
  try {
    if (schemaVersion(connection, file, migrations.length) < migrations.length) {
      inTransaction(connection, () => {
        // Another process may have got here first.
        for (const step of migrations.slice(schemaVersion(connection, file, migrations.length))) connection.exec(step);
        connection.exec(`PRAGMA user_version = ${migrations.length}; PRAGMA application_id = ${APPLICATION_ID}`);
      });
    }
    connection.exec('PRAGMA cache_size = -32000');
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

function schemaVersion(connection: Connection, file: string, latest: number): number {
  const [version, application, tables] = connection
    .prepare('SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id')
    .raw()
    .get() as [number, number, number];
  if (application !== APPLICATION_ID && (application !== 0 || tables > 0)) {
    throw new InputError(`${file} is a database, but not one of advisories: choose another file`);
  }
  if (version > latest) {
    throw new InputError(
      `${file} was written by a newer ehp-scan (schema ${version}; this one knows ${latest}): upgrade, or choose another file`,
    );
  }
  return version;
}

/** libsql's own helper hides a full disk behind the failure of its rollback, which SQLite has already done. */
export function inTransaction<Result>(connection: Connection, work: () => Result): Result {
  connection.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    connection.exec('COMMIT');
    return result;
  } finally {
    if (connection.inTransaction) connection.exec('ROLLBACK');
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
export function explained(error: unknown, file: string): unknown {
  const { code = '', message = '', syscall } = error as NodeJS.ErrnoException;
  const sqliteCode = message.includes('Unable to open connection') ? 'SQLITE_CANTOPEN' : String(code);
  const [, cause] = Object.entries(CAUSES).find(([prefix]) => sqliteCode.startsWith(prefix)) ?? [];
  if (cause) return new InputError(`cannot use ${file}: ${cause}`, { cause: error });
  return syscall ? new InputError(message, { cause: error }) : error;
}
