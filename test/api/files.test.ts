import { execFileSync, spawnSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeWhole } from '../../disk/write.js';
import { project } from '../support/project.js';
import { scanFiles } from '../support/scenarios.js';

test('folders are made, and a link is written through', async () => {
  const root = project();
  await writeWhole(join(root, 'a/b/real'), 'old');
  symlinkSync('a/b/real', join(root, 'link'));
  await writeWhole(join(root, 'link'), 'new');
  expect(readFileSync(join(root, 'a/b/real'), 'utf8')).toBe('new');
});

test('a pipe is written to, not replaced', async () => {
  const pipe = join(project(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  const [text] = await Promise.all([readFile(pipe, 'utf8'), writeWhole(pipe, 'text')]);
  expect([text, lstatSync(pipe).isFIFO()]).toEqual(['text', true]);
});

test('a failure names the file and the cause', async () => {
  const root = project();
  await expect(writeWhole(root, '')).rejects.toThrow(`cannot write ${root}: illegal operation on a directory`);
});

test('a write that runs out of room leaves the old file whole', () => {
  const root = project({ out: 'old' });
  const module = new URL('../../dist/disk/write.js', import.meta.url);
  const script = `import('${module}').then(({ writeWhole }) => writeWhole('out', 'x'.repeat(100000)))`;
  const run = spawnSync('sh', ['-c', 'ulimit -f 8; exec "$0" -e "$1"', process.execPath, script], { cwd: root });
  expect(run.status).not.toBe(0);
  expect(readFileSync(join(root, 'out'), 'utf8')).toBe('old');
  expect(readdirSync(root)).toEqual(['out']);
});

test('what is left out is counted under the outermost folder of which nothing was read', async () => {
  const files = ['app.js', 'test/unit/a.js', 'test/b.js', 'lib/c.js', 'lib/c.test.js'];
  const { coverage } = await scanFiles(Object.fromEntries(files.map((file) => [file, 'module.exports = 1;'])));
  expect(coverage.leftOutIn).toEqual([
    { folder: 'test', files: 2 },
    { folder: 'lib', files: 1 },
  ]);
});
