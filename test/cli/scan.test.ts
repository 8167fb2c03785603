import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ehpScanHere } from '../support/command-here.js';
import { COMMAND, ehpScan } from '../support/command.js';
import { project } from '../support/project.js';

const server = (handler: string) =>
  [
    "const express = require('express');",
    "const crypto = require('node:crypto');",
    "const fs = require('node:fs');",
    'const app = express();',
    `app.get('/a', (req, res) => { ${handler} });`,
    'app.listen(0);',
  ].join('\n');

const HIGH = { 'app.js': server('res.send(fs.readFileSync(req.query.file));') };
const MEDIUM = { 'app.js': server("res.send(crypto.scryptSync(req.query.word, 'salt', 32, { N: 65536 }));") };
const QUICK = { 'app.js': server("res.send('ok');") };
const NO_SERVER = { 'app.js': 'console.log(1);' };

const env = { ...process.env, FORCE_COLOR: '' };
const run = (files: Record<string, string>, ...args: string[]) => ehpScanHere(args, { cwd: project(files) });

const spawned = (files: Record<string, string>, ...args: string[]) => ehpScan(args, { cwd: project(files), env });

describe('exit codes', () => {
  test.each<[string, Record<string, string>, string[], number]>([
    ['a high finding', HIGH, [], 1],
    ['a high finding', HIGH, ['--fail-on', 'never'], 0],
    ['a medium finding', MEDIUM, [], 0],
    ['a medium finding', MEDIUM, ['--fail-on', 'medium'], 1],
    ['a quick server', QUICK, ['--require-coverage'], 0],
    ['no server', NO_SERVER, [], 0],
    ['no server', NO_SERVER, ['--require-coverage'], 2],
    ['a broken file', { ...HIGH, 'broken.js': 'function ( {' }, ['--require-coverage'], 2],
  ])('%s', async (_, files, args, status) => expect((await run(files, ...args)).status).toBe(status));

  test.each([
    [['missing'], 'missing'],
    [['--fromat', 'json'], "unknown option '--fromat'"],
    [['--format', 'xml'], 'Allowed choices are pretty'],
    [['--fail-on', 'severe'], 'Allowed choices are low'],
    [['--baseline', 'none.json'], '--update-baseline creates it'],
    [['explain', 'redo'], 'The rules are'],
  ])('%j is exit 2 with the cause', async (args, cause) => {
    const { status, stdout, stderr } = await run(HIGH, ...args);
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain(cause);
    expect(stderr).not.toContain('    at ');
  });
});

test('a pipe gets plain text, and an error quotes no control character', () => {
  const { stdout } = spawned({ 'app.js': `${HIGH['app.js'].replace('res.send', '/* \x1b[2J */ res.send')}` });
  expect(stdout).toMatch(/^GET \/a .*\n\nhigh\[file-read]/);
  expect(stdout + spawned(HIGH, 'missing\x1b[2J').stderr).not.toContain('\x1b');
});

test('JSON is the same from run to run and from folder to folder', () => {
  const { stdout } = spawned(HIGH, '--format', 'json');
  expect(JSON.parse(stdout).findings).toMatchObject([{ rule: 'file-read', file: 'app.js', line: 5 }]);
  expect(spawned(HIGH, '--format', 'json', '--no-cache').stdout).toBe(stdout);
});

test('one scan writes several formats, and a file that fails does not cost the others', async () => {
  const cwd = project(HIGH);
  const { status, stdout, stderr } = await ehpScanHere(['-f', 'json=app.js/no', '-f', 'sarif=out/a', '-f', 'github'], {
    cwd,
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining('cannot write app.js/no')]);
  expect(stdout).toMatch(/^::error file=app.js,line=5/);
  expect(JSON.parse(readFileSync(join(cwd, 'out/a'), 'utf8')).runs[0].results).toHaveLength(1);
});

test('--update-baseline leaves a file that is no baseline alone', async () => {
  const cwd = project({ ...HIGH, 'package.json': '{}' });
  expect((await ehpScanHere(['--baseline', 'package.json', '--update-baseline'], { cwd })).status).toBe(2);
  expect(readFileSync(join(cwd, 'package.json'), 'utf8')).toBe('{}');
});

test('a closed pipe is no crash', async () => {
  const child = spawn(process.execPath, [COMMAND], { cwd: project(MEDIUM) });
  child.stdout.destroy();
  child.stderr.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('explain prints a rule, or lists them all', async () => {
  expect((await ehpScanHere(['explain', 'redos'])).stdout).toContain('How to fix it');
  expect((await ehpScanHere(['explain'])).stdout).toContain('tls-renegotiation');
});

test('a scan of unchanged code does not load the compiler', () => {
  const report = `process.on('exit', () => console.error('' + Object.keys(require.cache).some((file) => file.endsWith('typescript.js'))));`;
  const preload = join(project({ 'report.cjs': report }), 'report.cjs');
  const options = {
    cwd: project({ ...HIGH, 'jsconfig.json': '{}' }),
    env: { ...env, NODE_OPTIONS: `-r "${preload}"` },
  };
  expect([1, 2].map(() => ehpScan([], options).stderr.trim())).toEqual(['true', 'false']);
});
