import { randomUUID } from 'node:crypto';
import type { Database } from '../../classifier/store/database.js';
import type { CorpusEntry, CorpusFinding, FailureKind, Outcome, PackageScan } from './result.js';

const PART = 'corpus';
const PAGE = 1000;

/** Step n takes the tables from version n to n + 1. Add steps; never edit one that was released. */
const MIGRATIONS = [
  `
  CREATE TABLE corpus_specs (
    spec TEXT PRIMARY KEY, status TEXT NOT NULL, name TEXT, version TEXT, failure TEXT, cause TEXT,
    fetch_ms INTEGER, scan_ms INTEGER, worker TEXT, scanner TEXT
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE corpus_packages (
    name TEXT NOT NULL, version TEXT NOT NULL, files INTEGER NOT NULL, lines INTEGER NOT NULL,
    lifelines INTEGER NOT NULL, gaps INTEGER NOT NULL, native_addon INTEGER NOT NULL,
    PRIMARY KEY (name, version)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE corpus_findings (
    name TEXT NOT NULL, version TEXT NOT NULL, rule TEXT NOT NULL, severity TEXT NOT NULL, confidence TEXT NOT NULL,
    file TEXT NOT NULL, line INTEGER NOT NULL, "column" INTEGER NOT NULL, message TEXT NOT NULL,
    fingerprint TEXT NOT NULL, estimate_ms REAL
  ) STRICT;
  CREATE INDEX corpus_findings_by_package ON corpus_findings (name, version);
  `,
];

export type Status = CorpusEntry['status'];

type Entry = Outcome & { status: Status };

type SpecRow = Omit<Outcome, 'failure' | 'scan'> &
  Omit<PackageScan, 'nativeAddon' | 'findings'> & {
    status: Status;
    kind?: FailureKind;
    cause: string;
    nativeAddon?: number;
  };

/** A corpus in SQLite: each spec that was ever listed, and a scan of each release that they led to. */
export class CorpusStore {
  readonly #database: Database;

  static isIn(database: Database): boolean {
    return database.setting(PART) !== undefined;
  }

  constructor(database: Database) {
    this.#database = database;
    database.extend(PART, MIGRATIONS);
  }

  /** Tells this database's jobs from others' in a shared queue. */
  id(): string {
    this.#database.run("INSERT OR IGNORE INTO settings VALUES ('corpus-id', ?)", randomUUID());
    return this.#database.setting('corpus-id') ?? '';
  }

  /** Adds the specs that are new as pending, and says how each of them all stands. */
  enlist(specs: string[], { retryFailed = false } = {}): Record<Status, string[]> {
    const sorted: Record<Status, string[]> = { pending: [], done: [], failed: [] };
    this.#database.inTransaction(() => {
      for (const spec of specs) {
        const status = this.statusOf(spec);
        const isFresh = status === undefined || (status === 'failed' && retryFailed);
        if (isFresh)
          this.#database.run("INSERT OR REPLACE INTO corpus_specs (spec, status) VALUES (?, 'pending')", spec);
        sorted[isFresh ? 'pending' : status].push(spec);
      }
    });
    return sorted;
  }

  statusOf(spec: string): Status | undefined {
    return this.#database.value('SELECT status AS value FROM corpus_specs WHERE spec = ?', spec);
  }

  hasScanOf(name: string, version: string): boolean {
    const sql = 'SELECT 1 AS value FROM corpus_packages WHERE name = ? AND version = ?';
    return this.#database.value(sql, name, version) !== undefined;
  }

  /** All of them or none. What is done stays as it is, so an outcome that arrives twice counts once. */
  record(outcomes: Outcome[]): void {
    this.#database.inTransaction(() => {
      for (const outcome of outcomes) if (this.statusOf(outcome.spec) !== 'done') this.#recordOne(outcome);
    });
  }

  /** In order of spec. A read keeps writers out, so it takes a page at a time and a run goes on in between. */
  *entries(): Generator<Entry> {
    for (let page = this.#pageAfter(''); page.length > 0; page = this.#pageAfter(page.at(-1)?.spec ?? '')) yield* page;
  }

  #pageAfter(spec: string): Entry[] {
    const rows = this.#database.rows<Record<string, unknown>>(
      `SELECT spec, status, name, version, failure AS kind, cause, fetch_ms AS fetchMs, scan_ms AS scanMs, worker, scanner,
         files, lines, lifelines, gaps, native_addon AS nativeAddon,
         (SELECT json_group_array(json_object('rule', rule, 'severity', severity, 'confidence', confidence, 'file', file,
            'line', line, 'column', "column", 'message', message, 'fingerprint', fingerprint, 'estimateMs', estimate_ms))
          FROM corpus_findings AS f WHERE f.name = s.name AND f.version = s.version) AS findings
       FROM corpus_specs AS s LEFT JOIN corpus_packages USING (name, version)
       WHERE spec > ? ORDER BY spec LIMIT ${PAGE}`,
      spec,
    );
    return Array.from(rows, entryOf);
  }

  #recordOne({ spec, name, version, scan, failure, fetchMs, scanMs, worker, scanner }: Outcome): void {
    const cells = [name, version, failure?.kind, failure?.cause, fetchMs, scanMs, worker, scanner];
    this.#database.run(
      'INSERT OR REPLACE INTO corpus_specs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      spec,
      failure ? 'failed' : 'done',
      ...cells.map((cell) => cell ?? null),
    );
    if (scan && name && version && !this.hasScanOf(name, version)) this.#insertScan(name, version, scan);
  }

  #insertScan(name: string, version: string, scan: PackageScan): void {
    const figures = [scan.files, scan.lines, scan.lifelines, scan.gaps, Number(scan.nativeAddon)];
    this.#database.run('INSERT INTO corpus_packages VALUES (?, ?, ?, ?, ?, ?, ?)', name, version, ...figures);
    for (const { rule, severity, confidence, file, line, column, message, fingerprint, estimateMs } of scan.findings) {
      const cells = [name, version, rule, severity, confidence, file, line, column, message, fingerprint, estimateMs];
      this.#database.run('INSERT INTO corpus_findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', ...cells);
    }
  }
}

function entryOf({ findings, ...columns }: Record<string, unknown>): Entry {
  const row = Object.fromEntries(Object.entries(columns).filter(([, value]) => value !== null)) as SpecRow;
  const { kind, cause, files, lines, lifelines, gaps, nativeAddon, ...entry } = row;
  if (kind) return { ...entry, failure: { kind, cause } };
  if (nativeAddon === undefined) return entry;
  const scan = { files, lines, lifelines, gaps, nativeAddon: nativeAddon === 1 };
  return { ...entry, scan: { ...scan, findings: JSON.parse(findings as string) as CorpusFinding[] } };
}
