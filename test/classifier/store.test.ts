import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import Libsql from 'libsql';
import { describe, expect, test, vi } from 'vitest';
import { advisoryStats, importAdvisories, listAdvisories } from '../../api/index.js';
import { Database, MIGRATIONS } from '../../classifier/store/database.js';
import { affecting, imported, jsonLines, osvRecord } from '../support/advisories.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';

const GHSA = 'GHSA-2222-3333-4444';
const audit = (range: string) => ({
  trimmer: [{ id: 7, title: 'ReDoS', url: `https://github.com/advisories/${GHSA}`, vulnerable_versions: range }],
});
const LATER = '2025-01-01T00:00:00Z';

function sql(file: string, statement: string) {
  const connection = new Libsql(file);
  const rows = /^(select|pragma \w+$)/i.test(statement)
    ? connection.prepare(statement).raw().all()
    : connection.exec(statement);
  connection.close();
  return rows;
}

describe('merging', () => {
  test('a record that links two advisories joins them, and loses no id', async () => {
    const { advisories } = await imported(
      osvRecord('CVE-1'),
      osvRecord('X-1', { aliases: ['X-2'] }),
      osvRecord(GHSA, { aliases: ['CVE-1', 'X-2'] }),
    );
    expect(advisories).toMatchObject([{ id: GHSA, aliases: ['CVE-1', 'X-1', 'X-2'] }]);
  });

  test('related and upstream ids are not aliases', async () => {
    expect((await imported(osvRecord('A', { related: ['B'], upstream: ['B'] }), osvRecord('B'))).ids).toEqual([
      'A',
      'B',
    ]);
  });

  test('an alias that its source takes back parts them again', async () => {
    const { ids } = await imported(
      osvRecord('A', { aliases: ['B'] }),
      osvRecord('B'),
      osvRecord('A', { modified: LATER }),
    );
    expect(ids).toEqual(['A', 'B']);
  });

  test('an older copy does not replace a newer one', async () => {
    const { advisories, counts } = await imported(osvRecord('A', { summary: 'XSS', modified: LATER }), osvRecord('A'));
    expect([advisories[0]!.category, counts.unchanged]).toEqual(['xss', 1]);
  });

  test("OSV's range outranks an audit's, which still fills in for a missing one", async () => {
    const rangeWith = async (fields: Record<string, unknown>) =>
      (await imported(audit('<9.0.0'), osvRecord(GHSA, fields))).advisories[0]!.affected[0]!.range;
    expect(await rangeWith({})).toBe('<2.0.0');
    expect(await rangeWith({ affected: [{ package: { ecosystem: 'npm', name: 'trimmer' } }] })).toBe('<9.0.0');
  });

  test('a stale audit does not revive a withdrawn advisory', async () => {
    expect((await imported(osvRecord(GHSA, { withdrawn: LATER }), audit('<2.0.0'))).advisories).toMatchObject([
      { withdrawn: true },
    ]);
  });

  test('a withdrawn duplicate takes neither the original nor its name with it', async () => {
    const duplicate = osvRecord('GHSA-1', {
      aliases: ['CVE-1'],
      summary: 'Duplicate Advisory: ReDoS',
      ...affecting('other'),
    });
    const { advisories } = await imported(duplicate, osvRecord('GHSA-2', { aliases: ['CVE-1'] }));
    expect(advisories).toMatchObject([
      { id: 'GHSA-2', aliases: ['CVE-1', 'GHSA-1'], withdrawn: false, affected: [{ package: 'trimmer' }] },
    ]);
  });

  test('the order of imports makes no difference', async () => {
    const id = fc.constantFrom('GHSA-1', 'GHSA-2', 'CVE-1', 'CVE-2', 'X-1', 'X-2');
    const fields = fc.record({
      aliases: fc.array(id, { maxLength: 2 }),
      summary: fc.constantFrom('ReDoS', 'XSS'),
      withdrawn: fc.constantFrom(null, LATER),
    });
    const records = fc
      .array(fc.tuple(id, fields), { minLength: 1, maxLength: 8 })
      .map((all) => all.map(([each, rest], day) => osvRecord(each, { ...rest, modified: `2024-01-1${day}` })));
    await fc.assert(
      fc.asyncProperty(records, async (all) => {
        expect((await imported(all.toReversed())).advisories).toEqual((await imported(all)).advisories);
      }),
      { numRuns: 30 },
    );
  });
});

test('importing twice changes not a byte', async () => {
  const { files, db } = await imported(osvRecord(GHSA), audit('<2.0.0'));
  const before = readFileSync(db);
  expect(await importAdvisories(files, { db })).toMatchObject({ added: 0, updated: 0, unchanged: 2 });
  expect(readFileSync(db).equals(before)).toBe(true);
});

test('text stays text in SQL', async () => {
  const hostile = `'); DROP TABLE records; --`;
  const summary = `${hostile} \0 \ud800 end`;
  const { db } = await imported(osvRecord(hostile, { summary, ...affecting(hostile) }), osvRecord('B'));
  expect(await listAdvisories({ db, id: hostile, package: hostile })).toMatchObject([{ title: summary }]);
  expect(await listAdvisories({ db, package: "' OR 1 = 1 --" })).toEqual([]);
});

test('filters narrow the list, and stats leave out what is not in force', async () => {
  const { db } = await imported([
    osvRecord('A', { aliases: ['CVE-1'], database_specific: { severity: 'HIGH' } }),
    osvRecord('B', { summary: 'Path traversal', published: '2019-05-05', ...affecting('files') }),
    osvRecord('C', { summary: 'XSS', database_specific: { severity: 'LOW' } }),
    osvRecord('D', { withdrawn: LATER }),
    osvRecord('MAL-1'),
    osvRecord('F', { affected: [{ package: { ecosystem: 'PyPI', name: 'x' } }] }),
  ]);
  const ids = async (filter: object) => (await listAdvisories({ db, ...filter })).map(({ id }) => id).join(' ');
  expect(await ids({})).toBe('A C D MAL-1 B');
  expect(await ids({ ehp: true, withdrawn: false })).toBe('A B');
  expect(await ids({ ehp: false })).toBe('C MAL-1');
  expect(await ids({ id: 'cve-1' })).toBe('A');
  expect(await ids({ minSeverity: 'medium' })).toBe('A');
  expect(await ids({ vector: 'file-read', category: 'path-traversal', year: 2019, package: 'files' })).toBe('B');
  expect(await advisoryStats({ db })).toMatchObject({
    total: 4,
    ehp: 2,
    malicious: 1,
    leftOut: { withdrawn: 1, otherEcosystem: 1 },
    vectors: { redos: 1, cpu: 0, 'file-read': 1, 'file-write': 0 },
    years: [
      { year: 2019, total: 1, ehp: 1 },
      { year: 2024, total: 3, ehp: 1, malicious: 1 },
    ],
  });
});

describe('the file', () => {
  test('is migrated with its contents, and left as it was if a step fails', async () => {
    const { db } = await imported(osvRecord('A'));
    const step = 'ALTER TABLE records ADD COLUMN note TEXT';
    expect(() => new Database(db, [...MIGRATIONS, step, 'nonsense'])).toThrow();
    expect(sql(db, 'PRAGMA user_version')).toEqual([[MIGRATIONS.length]]);
    new Database(db, [...MIGRATIONS, step]).close();
    expect(sql(db, 'SELECT id, note FROM records')).toEqual([['A', null]]);
  });

  test('is classified again after the classifier has changed', async () => {
    const { db } = await imported(osvRecord('A'));
    sql(db, "UPDATE settings SET value = '0' WHERE name = 'classifier'; UPDATE advisories SET vector = NULL");
    expect(await listAdvisories({ db, ehp: true })).toHaveLength(1);
  });

  test.each([
    ['from a newer release', 'PRAGMA user_version = 999', 'newer ehp-scan'],
    ["of another program's", 'PRAGMA application_id = 0', 'not one of advisories'],
  ])('%s is refused untouched', async (_, change, message) => {
    const { db, files } = await imported(osvRecord('A'));
    sql(db, change);
    const before = readFileSync(db);
    await expect(importAdvisories(files, { db })).rejects.toThrow(message);
    await expect(listAdvisories({ db })).rejects.toThrow(message);
    expect(readFileSync(db).equals(before)).toBe(true);
  });

  test('that is no database, or a folder, is named as such', async () => {
    const { files, root } = await imported(osvRecord('A'));
    await expect(importAdvisories(files, { db: files[0] })).rejects.toThrow('it is not a database');
    await expect(importAdvisories(files, { db: root })).rejects.toThrow('it cannot be opened');
  });
});

describe('a database opens with all that was committed', () => {
  const many = (prefix: string, count: number) =>
    Array.from({ length: count }, (_, index) => jsonLines(osvRecord(`MAL-${prefix}-${index}`))).join('');
  function setUp(files: Record<string, string>) {
    const root = project(files);
    const db = join(root, 'db');
    return { db, root, importing: (file: string) => [COMMAND, 'advisories', 'import', join(root, file), '--db', db] };
  }
  async function soundTotal(db: string) {
    const { total } = await advisoryStats({ db });
    expect(sql(db, 'PRAGMA integrity_check')).toEqual([['ok']]);
    expect(sql(db, 'SELECT count(*) FROM records')).toEqual([[total]]);
    return total;
  }

  test('after a kill in mid-import', async () => {
    const { db, importing } = setUp({ big: many('a', 40_000) });
    const child = spawn(process.execPath, importing('big'), { stdio: 'ignore' });
    const exited = once(child, 'exit');
    await vi.waitUntil(() => existsSync(db) && statSync(db).size > 6e6 && existsSync(`${db}-journal`), {
      timeout: 100_000,
      interval: 2,
    });
    child.kill('SIGKILL');
    await exited;
    const kept = await soundTotal(db);
    expect([kept > 0, kept < 40_000]).toEqual([true, true]);
  });

  test.skipIf(process.platform === 'win32')('after the disk takes no more', async () => {
    const { db, importing } = setUp({ small: many('a', 5), big: many('b', 4000) });
    spawnSync(process.execPath, importing('small'));
    const limited = spawnSync(
      'sh',
      ['-c', 'ulimit -f 1000 && exec "$@"', 'sh', process.execPath, ...importing('big')],
      { encoding: 'utf8' },
    );
    expect([limited.status, limited.stderr]).toEqual([2, expect.stringContaining('what was committed before is kept')]);
    expect(await soundTotal(db)).toBe(5);
  });

  test('after two imports at once into a new file', async () => {
    const { db, importing } = setUp({
      one: many('a', 5000) + many('both', 500),
      two: many('both', 500) + many('b', 5000),
    });
    await Promise.all(['one', 'two'].map((file) => promisify(execFile)(process.execPath, importing(file))));
    expect(await soundTotal(db)).toBe(10_500);
  });
});
