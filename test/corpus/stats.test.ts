import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { corpusEntries, corpusStats, guides, listAdvisories } from '../../api/index.js';
import type { CorpusFinding, CorpusOutcome } from '../../api/index.js';
import { withDatabase } from '../../classifier/store/database.js';
import { CorpusStore } from '../../corpus/survey/store.js';
import { findingsCsv, packagesCsv, summaryCsv } from '../../reports/corpus/csv.js';
import { corpusHtml } from '../../reports/corpus/html.js';
import { corpusPretty } from '../../reports/corpus/pretty.js';
import { progressOf } from '../../reports/corpus/running.js';
import { PLAIN_TERMINAL } from '../../reports/pretty/terminal.js';
import { affecting, imported, osvRecord } from '../support/advisories.js';
import { ehpScanHere } from '../support/command-here.js';
import { project } from '../support/project.js';

function finding(rule: string, fields: Partial<CorpusFinding> = {}): CorpusFinding {
  const place = { file: 'index.js', line: 3, column: 1 };
  return {
    rule,
    severity: 'high',
    confidence: 'high',
    ...place,
    message: 'Slow',
    fingerprint: 'f',
    estimateMs: null,
    ...fields,
  };
}

function done(id: string, findings: CorpusFinding[] = [], scanMs = 900, nativeAddon = false): CorpusOutcome {
  const [name, version] = id.split('@');
  const scan = { files: 1, lines: 10, lifelines: 1, gaps: 0, nativeAddon, findings };
  return { spec: id, name, version, scan, fetchMs: 100, scanMs, scanner: '1.0.0' };
}

const newFile = () => join(project(), 'corpus.db');

async function recorded(outcomes: CorpusOutcome[], db = newFile()) {
  await withDatabase(db, (database) => new CorpusStore(database).record(outcomes));
  return { db, stats: await corpusStats({ db }), entries: await corpusEntries({ db }) };
}

const OUTCOMES: CorpusOutcome[] = [
  done('trimmer@1.0.0', [finding('redos'), finding('redos', { line: 9, severity: 'medium', estimateMs: 150.5 })]),
  done('trimmer@2.0.0', [finding('redos', { severity: 'medium' })]),
  done('files@1.0.0', [finding('sync-io')], 400),
  done('addon@1.0.0', [], 1400, true),
  { spec: 'trimmer@1', name: 'trimmer', version: '1.0.0' },
  { spec: 'gone', failure: { kind: 'not-found', cause: 'the registry does not have it' } },
];

const withAdvisories = () =>
  imported([
    osvRecord('REDOS'),
    osvRecord('WITHDRAWN', { withdrawn: '2025-01-01T00:00:00Z' }),
    osvRecord('XSS', { summary: 'XSS' }),
    osvRecord('PATH', { summary: 'Path traversal', ...affecting('files') }),
  ]);

test('a finding is not called unmatched if its package has an advisory that gives no versions', async () => {
  const { db } = await imported(osvRecord('VAGUE', { affected: [{ package: { ecosystem: 'npm', name: 'trimmer' } }] }));
  const { stats } = await recorded([done('trimmer@1.0.0', [finding('redos')])], db);
  expect(stats.advisories).toMatchObject({ matches: [], unmatchedPackages: 0, unversionedPackages: 1 });
  expect(corpusHtml(stats)).toMatch(/trimmer@1.0.0.*VAGUE \(gives no versions\).*index.js:3/);
});

test('shares count each release once', async () => {
  const { stats } = await recorded(OUTCOMES);
  expect(stats).toMatchObject({
    packages: { done: 4, failed: 1, pending: 0 },
    lines: 40,
    withFindings: { packages: 3, share: 0.75 },
    nativeAddons: { packages: 1, share: 0.25, paperShare: 0.007 },
    timings: { scan: { medianMs: 900, maxMs: 1400, totalMs: 3600 }, packagesPerCoreHour: 3600 },
    advisories: null,
  });
  expect(stats.rules).toHaveLength(guides.length);
  expect(stats.rules.slice(0, 3)).toEqual([
    { rule: 'redos', packages: 2, share: 0.5, findings: 3, high: 1 },
    { rule: 'sync-io', packages: 1, share: 0.25, findings: 1, high: 1 },
    { rule: 'code-eval', packages: 0, share: 0, findings: 0, high: 0 },
  ]);
});

test('outcomes count the same in any order, however often each arrives', async () => {
  const { stats } = await recorded(OUTCOMES);
  const arrivals = fc.shuffledSubarray([...OUTCOMES, ...OUTCOMES], { minLength: 2 * OUTCOMES.length });
  const isSame = async (outcomes: CorpusOutcome[]) => void expect((await recorded(outcomes)).stats).toEqual(stats);
  await fc.assert(fc.asyncProperty(arrivals, isSame), { numRuns: 10 });
});

test('a corpus of many pages is read whole', async () => {
  const { stats } = await recorded(Array.from({ length: 2001 }, (_, index) => done(`p${index}@1.0.0`)));
  expect(stats.timings.fetch.totalMs).toBe(2001 * 100);
});

test('findings join the EHP advisories in force of their release and vector', async () => {
  const { stats } = await recorded(OUTCOMES, (await withAdvisories()).db);
  expect(stats.advisories).toMatchObject({
    matches: [
      { id: 'PATH', package: 'files', findings: [] },
      { id: 'REDOS', package: 'trimmer', version: '1.0.0', findings: [{ line: 3 }, { line: 9, estimateMs: 150.5 }] },
    ],
    found: 1,
    unmatchedPackages: 2,
  });
});

describe('the file', () => {
  test('keeps its advisories, and their format, when a corpus joins them', async () => {
    const { db, advisories } = await withAdvisories();
    const schemaVersion = () => readFileSync(db).readUInt32BE(60);
    await recorded(OUTCOMES, db);
    expect([await listAdvisories({ db }), schemaVersion()]).toEqual([advisories, 1]);
  });

  test('with no corpus is left as it is', async () => {
    const [{ db }, missing] = [await withAdvisories(), newFile()];
    const before = readFileSync(db);
    for (const file of [db, missing]) await expect(corpusStats({ db: file })).rejects.toThrow('there is no corpus');
    expect([readFileSync(db).equals(before), existsSync(missing)]).toEqual([true, false]);
  });

  test('with a corpus from a newer release is refused', async () => {
    const { db } = await recorded(OUTCOMES);
    await withDatabase(db, (database) => database.set('corpus', '99'));
    await expect(corpusStats({ db })).rejects.toThrow('newer ehp-scan');
  });
});

test('the command writes every format', async () => {
  const { db, stats } = await recorded(OUTCOMES, (await withAdvisories()).db);
  const shown = async (...args: string[]) => (await ehpScanHere(['corpus', 'stats', '--db', db, ...args])).stdout;
  expect(JSON.parse(await shown('-f', 'json'))).toEqual(stats);
  expect(await shown()).toMatch(
    /^Findings in 3 of 4 packages \(75.0%\).*^redos +2 +50.0% +1 +3 .*^gone +the registry/ms,
  );
  expect(await shown('-f', 'html')).toContain('<th scope="row">redos</th><td>2</td><td>50.0%</td>');
  expect(await shown('-f', 'csv')).toMatch(/^rule,redos,2,0.500000,\r$.*^advisory,trimmer@1.0.0,2,,REDOS\r$/ms);
  expect((await shown('--table', 'findings')).split('\r\n').slice(1)).toEqual([
    'files,1.0.0,sync-io,high,high,index.js,3,1,,Slow,,f,',
    'trimmer,1.0.0,redos,high,high,index.js,3,1,,Slow,REDOS,f,',
    'trimmer,1.0.0,redos,medium,high,index.js,9,1,150.5,Slow,REDOS,f,',
    'trimmer,2.0.0,redos,medium,high,index.js,3,1,,Slow,,f,',
    '',
  ]);
});

test("a stranger's text stays text", async () => {
  const text = `=1+1'); --<script>\x1b[2J\n`;
  const outcomes: CorpusOutcome[] = [
    done('trimmer@1.0.0', [finding('redos', { file: text, message: `${text}\0.` })]),
    { spec: text, failure: { kind: 'bad-spec', cause: text } },
  ];
  const { stats, entries } = await recorded(outcomes, (await withAdvisories()).db);
  expect(entries).toMatchObject(outcomes.toReversed());
  expect(corpusHtml(stats)).not.toContain('<script>');
  expect(corpusPretty(stats, PLAIN_TERMINAL)).not.toContain('\x1b');
  for (const csv of [summaryCsv(stats), packagesCsv(entries, ['redos']), findingsCsv(entries)]) {
    expect(csv).toContain("'=1+1");
    expect(csv).not.toMatch(/(^|,)"?=/m);
  }
});

test('the time left goes by this run alone', () => {
  expect(progressOf({ listed: 2000, done: 1007, failed: 3, earlier: 1000 }, 10_000)).toBe(
    '1,010/2,000, 3 failed, about 17 min left',
  );
});
