import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createEvent } from '../../runtime/events.js';
import { describe as describeEvent } from '../../runtime/output.js';
import { COMMAND, ehpScan } from '../support/command.js';
import { project } from '../support/project.js';
import { BUSY, NODE, run } from './support.js';

test('the script gets its arguments and input, and sets the exit status', () => {
  const cwd = project({
    'app.js': `console.log(...process.argv.slice(2), require('fs').readFileSync(0, 'utf8')); process.exit(5);`,
  });
  for (const separator of [['--'], []]) {
    const result = ehpScan(['run', ...separator, 'app.js', '--enforce', 'a b'], { cwd, input: 'typed' });
    expect(result).toMatchObject({ status: 5, stdout: '--enforce a b typed\n', stderr: '' });
  }
});

test.each(['app.cjs', 'app.mjs'])('--enforce times the callbacks of %s, and not its start-up', (entry) => {
  const cwd = project({
    [entry]: `${BUSY} busy(600); setImmediate(() => { try { for (;;); } catch (error) { console.log(error.name); } });`,
  });
  const result = spawnSync(NODE, [COMMAND, 'run', '--enforce', '--timeout', '100', entry], { cwd, encoding: 'utf8' });
  expect(result).toMatchObject({ status: 0, stdout: 'TimeoutError\n', stderr: expect.stringMatching(/^ehp-scan: /) });
});

test('a stall is described on stderr', async () => {
  const cwd = project({ 'app.js': `setImmediate(() => require('fs').readFileSync(0));` });
  const command = spawn(process.execPath, [COMMAND, 'run', '--timeout', '100', '--', 'app.js'], { cwd });
  let stderr = '';
  command.stderr.on('data', (text) => ((stderr += text), command.stdin.end()));
  expect(await once(command, 'close')).toEqual([0, null]);
  expect(stderr).toMatch(
    /^ehp-scan: the event loop has been held for \d+ ms in fs.readFileSync at .*app\.js:1:\d+\n {4}at /,
  );
  expect(stderr).toMatch(/ehp-scan: the event loop is free again after \d+ ms/);
});

test('--enforce, with JSON lines appended to a file', () => {
  const cwd = project({ 'app.js': `setImmediate(() => { try { for (;;); } catch {} });`, log: '{}\n' });
  const args = ['run', '--enforce', '--timeout', '50', '--format', 'json', '--output', 'log', '--', 'app.js'];
  expect(ehpScan(args, { cwd })).toMatchObject({ status: 0, stderr: '' });
  const lines = readFileSync(join(cwd, 'log'), 'utf8').trim().split('\n');
  expect(lines[0]).toBe('{}');
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ type: 'timeout', timeoutMs: 50 }),
  );
});

test.each([
  [['--timeout', 'soon', 'app.js'], 'the timeout must be a whole number of milliseconds'],
  [['--timeout', '0', 'app.js'], 'not "0"'],
  [['--timeout', '', 'app.js'], 'not ""'],
  [['--output', 'no/folder/log', 'app.js'], 'cannot write events to'],
  [['missing.js'], 'cannot find the script missing.js'],
])('%j is refused before the script starts', (args, message) => {
  const result = ehpScan(['run', ...args], { cwd: project({ 'app.js': `console.log('started')` }) });
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toContain('    at ');
});

test('so is a wrong variable', async () => {
  expect(await run('watch', `console.log('started')`, { env: { EHP_SCAN_ENFORCE: 'yes' } })).toMatchObject({
    code: 2,
    lines: [],
    errors: ['ehp-scan: EHP_SCAN_ENFORCE must be one of 0, 1, false, true, not "yes"'],
  });
});

test.each(['SIGTERM', 'SIGINT'] as const)('%s reaches the script', async (signal) => {
  const cwd = project({
    'app.js': `process.on('${signal}', () => process.exit(9)); console.log('ready'); setTimeout(() => {}, 60000);`,
  });
  const command = spawn(process.execPath, [COMMAND, 'run', 'app.js'], { cwd });
  await once(command.stdout, 'data');
  command.kill(signal);
  expect(await once(command, 'exit')).toEqual([9, null]);
});

test('the package exports the patch, and its library to both module systems', async () => {
  const root = project({
    'app.cjs': `import('ehp-scan/runtime').then((runtime) => console.log(Object.keys(runtime).join(), typeof globalThis[Symbol.for('ehp-scan.runtime')]));`,
  });
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(join(import.meta.dirname, '../..'), join(root, 'node_modules/ehp-scan'));
  const child = spawn(process.execPath, ['--import', 'ehp-scan/register', 'app.cjs'], { cwd: root });
  expect((await child.stdout.toArray()).join('')).toMatch(/CHANNEL,.*TimeoutError,.*withTimeout object\n/);
});

test('a forked child is patched, and keeps its IPC channel clean', async () => {
  const files = {
    'app.cjs': `require('child_process').fork('child.cjs').on('message', (name) => console.log(name));`,
    'child.cjs': `setImmediate(() => { try { for (;;); } catch (error) { process.send(error.name); } });`,
  };
  expect(await run('enforce', files)).toMatchObject({ code: 0, lines: ['TimeoutError'] });
});

test('a URL cannot steer the terminal or forge a line', () => {
  const request = { method: 'GET', url: '/\x1b[2J\n\x9b', address: null };
  const facts = { type: 'stall', id: 'loop-1', handler: 'event-loop', elapsedMs: 5, timeoutMs: 1 } as const;
  expect(describeEvent(createEvent(facts, { api: null, stack: [], request }))).toBe(
    'ehp-scan: the event loop has been held for 5 ms in native code\n  serving GET /\\x1b[2J\\x0a\\x9b',
  );
});
