import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ehpScanHere } from '../support/command-here.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';

const server = (handler: string) =>
  `const app = require('express')();\napp.get('/a', (req, res) => { ${handler} });\napp.listen(0);\n`;
const SLOW = server("res.send(require('node:fs').readFileSync(req.query.file));");
const QUICK = server("res.send('ok');");

function watching(cwd: string, ...args: string[]) {
  const child = spawn(process.execPath, [COMMAND, '--watch', ...args], {
    cwd,
    env: { ...process.env, FORCE_COLOR: undefined },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (output[name] += chunk));
  const ended = once(child, 'close');
  onTestFinished(async () => void (child.kill(), await ended));
  /** Waits for the text, and forgets all that came before it. */
  const expecting = (name: keyof typeof output) => async (text: string) => {
    await vi.waitUntil(() => output[name].includes(text), { timeout: 100_000, interval: 20 });
    output[name] = output[name].slice(output[name].indexOf(text) + text.length);
  };
  return { child, ended, prints: expecting('stdout'), says: expecting('stderr') };
}

test('--watch prints what the command would, after an edit, a new file, a mistake in the settings and its mending', async () => {
  const cwd = project({ 'package.json': '{ "private": true }', 'app.js': QUICK });
  const { prints, says } = watching(cwd);
  const printsAsTheCommand = async () => {
    const { stdout } = await ehpScanHere([], { cwd });
    await prints(stdout);
    return stdout;
  };
  expect(await printsAsTheCommand()).not.toContain('app.js:2');
  await says('Watching for changes.');

  writeFileSync(join(cwd, 'app.js'), SLOW);
  expect(await printsAsTheCommand()).toContain('app.js:2');
  await says('A full scan will follow.');
  await says('Watching for changes.');

  writeFileSync(join(cwd, 'other.js'), SLOW);
  expect(await printsAsTheCommand()).toContain('other.js:2');

  writeFileSync(join(cwd, 'ehp-scan.config.json'), '{ "minSeverity": "grave" }');
  await prints('minSeverity');
  rmSync(join(cwd, 'ehp-scan.config.json'));
  await printsAsTheCommand();
});

test('--watch follows a file outside its folder, and the folder when that is replaced, until nobody reads', async () => {
  const cwd = project({
    'api/app.js': server("res.send(require('../lib/read.js')(req.query.file));"),
    'lib/read.js': 'module.exports = (name) => name;',
    'package.json': '{ "private": true }',
  });
  const { child, ended, prints } = watching(cwd, 'api');
  await prints('No findings');
  writeFileSync(join(cwd, 'lib/read.js'), "module.exports = (name) => require('node:fs').readFileSync(name);");
  await prints('read.js:1');

  renameSync(join(cwd, 'api'), join(cwd, 'old'));
  await prints('error: ');
  cpSync(join(cwd, 'old'), join(cwd, 'api'), { recursive: true });
  await prints('read.js:1');
  writeFileSync(join(cwd, 'api/app.js'), QUICK);
  await prints('No findings');

  child.stdout.destroy();
  writeFileSync(join(cwd, 'api/app.js'), SLOW);
  expect(await ended).toEqual([0, null]);
});

test.each([
  [['app.js'], 'there is none at app.js'],
  [['.', '.'], '--watch takes one folder'],
  [['--confirm'], "cannot be used with option '--confirm'"],
  [['--format', 'json'], 'cannot be used with option'],
  [['--stored-size', 'much'], '--stored-size takes a size'],
])('--watch refuses %j', async (args, cause) => {
  const { status, stderr } = await ehpScanHere(['--watch', ...args], { cwd: project({ 'app.js': QUICK }) });
  expect(stderr).toContain(cause);
  expect(status).toBe(2);
});
