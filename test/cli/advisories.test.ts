import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { affecting, jsonLines, osvRecord, packageLock } from '../support/advisories.js';
import { ehpScanHere } from '../support/command-here.js';
import { project } from '../support/project.js';

function inProject(files: Record<string, string> = {}) {
  const lock = packageLock({ '.': ['trimmer'], 'trimmer@1.0.0': [], 'runner@1.0.0': [] }, ['runner']);
  const cwd = project({ 'package-lock.json': lock, ...files });
  return {
    cwd,
    run: (args: string, input?: string) => ehpScanHere([...args.split(' '), '--db', 'a.db'], { cwd, input }),
  };
}

test('import names what it skips, and fails only if it could read nothing', async () => {
  const { run } = inProject({ 'some.jsonl': `${jsonLines(osvRecord('A'))}{"id"\n`, 'none.txt': 'hello' });
  expect(await run('advisories import some.jsonl')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('1 new'),
    stderr: expect.stringMatching(/^skipped: some\.jsonl:2: invalid JSON/m),
  });
  expect((await run('advisories import none.txt')).status).toBe(2);
});

test('triage with no database says what fills one, and a clean audit does', async () => {
  const { run } = inProject();
  expect(await run('triage')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('ehp-scan advisories sync --db "a.db"'),
  });
  await run('advisories import -', 'not JSON');
  expect((await run('triage')).status).toBe(2);
  await run('advisories import -', '{"auditReportVersion": 2, "vulnerabilities": {}}');
  expect(await run('triage')).toMatchObject({ status: 0, stdout: expect.stringContaining('No EHP advisory') });
});

test('triage passes what is for development only, and fails what it could not analyse', async () => {
  const { run, cwd } = inProject();
  await run('advisories import -', jsonLines(osvRecord('DEV', affecting('runner'))));
  expect((await run('triage')).status).toBe(0);
  await run('advisories import -', jsonLines(osvRecord('A')));
  expect((await run('triage --output report.json')).status).toBe(1);
  expect(JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'))).toMatchObject({
    schemaVersion: 1,
    advisories: [
      { id: 'A', package: 'trimmer', version: '1.0.0', fixedIn: '2.0.0', reach: 'not-analysed' },
      { id: 'DEV', reach: 'development-only' },
    ],
  });
});

test('list passes its filters on', async () => {
  const { run } = inProject();
  await run('advisories import -', jsonLines(osvRecord('A'), osvRecord('B', { summary: 'XSS' }), osvRecord('C')));
  const ids = async (flags: string) =>
    JSON.parse((await run(`advisories list --format json${flags}`)).stdout).advisories.map(
      ({ id }: { id: string }) => id,
    );
  expect([await ids(''), await ids(' --no-ehp'), await ids(' --ehp --limit 1')]).toEqual([
    ['A', 'B', 'C'],
    ['B'],
    ['A'],
  ]);
});
