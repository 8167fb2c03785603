import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { affecting, jsonLines, osvRecord, packageLock } from '../support/advisories.js';
import { ehpScan } from '../support/command.js';
import { project } from '../support/project.js';

function inProject(files: Record<string, string> = {}) {
  const lock = packageLock({ '.': ['trimmer'], 'trimmer@1.0.0': [], 'runner@1.0.0': [] }, ['runner']);
  const cwd = project({ 'package-lock.json': lock, ...files });
  return { cwd, run: (args: string, input?: string) => ehpScan([...args.split(' '), '--db', 'a.db'], { cwd, input }) };
}

test('import names what it skips, and fails only if it could read nothing', () => {
  const { run } = inProject({ 'some.jsonl': `${jsonLines(osvRecord('A'))}{"id"\n`, 'none.txt': 'hello' });
  expect(run('advisories import some.jsonl')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('1 new'),
    stderr: expect.stringMatching(/^skipped: some\.jsonl:2: invalid JSON/m),
  });
  expect(run('advisories import none.txt').status).toBe(2);
});

test('triage with no database says what fills one, and a clean audit does', () => {
  const { run } = inProject();
  expect(run('triage')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('ehp-scan advisories sync --db "a.db"'),
  });
  run('advisories import -', 'not JSON');
  expect(run('triage').status).toBe(2);
  run('advisories import -', '{"auditReportVersion": 2, "vulnerabilities": {}}');
  expect(run('triage')).toMatchObject({ status: 0, stdout: expect.stringContaining('No EHP advisory') });
});

test('triage passes what is for development only, and fails what it could not analyse', () => {
  const { run, cwd } = inProject();
  run('advisories import -', jsonLines(osvRecord('DEV', affecting('runner'))));
  expect(run('triage').status).toBe(0);
  run('advisories import -', jsonLines(osvRecord('A')));
  expect(run('triage --output report.json').status).toBe(1);
  expect(JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'))).toMatchObject({
    schemaVersion: 1,
    advisories: [
      { id: 'A', package: 'trimmer', version: '1.0.0', fixedIn: '2.0.0', reach: 'not-analysed' },
      { id: 'DEV', reach: 'development-only' },
    ],
  });
});

test('list passes its filters on', () => {
  const { run } = inProject();
  run('advisories import -', jsonLines(osvRecord('A'), osvRecord('B', { summary: 'XSS' }), osvRecord('C')));
  const ids = (flags: string) =>
    JSON.parse(run(`advisories list --format json${flags}`).stdout).advisories.map(({ id }: { id: string }) => id);
  expect([ids(''), ids(' --no-ehp'), ids(' --ehp --limit 1')]).toEqual([['A', 'B', 'C'], ['B'], ['A']]);
});
