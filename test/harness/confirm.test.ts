import { spawnSync } from 'node:child_process';
import { readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, onTestFinished, test } from 'vitest';
import { confirm, formatReport } from '../../api/index.js';
import { Scratch } from '../../harness/scratch.js';
import { ehpScanHere } from '../support/command-here.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';
import { finding, lifeline, result } from '../support/results.js';

const scanOf = (...findings: ReturnType<typeof finding>[]) => ({
  result: result({ findings }),
  root: project(),
  sourceOf: () => '',
});

test('what no input drives is unsupported, with the reason', async () => {
  const scanned = scanOf(finding({ rule: 'sync-io', inputs: [] }), finding({ rule: 'dns-lookup' }));
  const { findings } = (await confirm(scanned, { sandbox: false })).result;
  expect(findings.map(({ confirmation }) => confirmation)).toEqual([
    { status: 'unsupported', reason: 'no input sets its cost' },
    { status: 'unsupported', reason: expect.stringContaining('name server') },
  ]);
  expect(scanned.result.findings[0]).not.toHaveProperty('confirmation');
});

test.each([
  ['KAFKA orders', 'needs a message broker: its input comes from a queue'],
  ['GRPC sum', 'the harness has no client for GRPC sum'],
])('a message to %s is unsupported, with the reason', async (name, reason) => {
  const scanned = scanOf(finding());
  scanned.result.lifelines = [lifeline({ name, kind: 'message', route: undefined })];
  expect((await confirm(scanned, { sandbox: false })).result.findings[0]?.confirmation).toEqual({
    status: 'unsupported',
    reason,
  });
});

test('the copy keeps the way from the root to a package, and links no folder that only poses as node_modules', async () => {
  const root = project({ '..x/a/index.js': '', '..x/a/lib/node_modules/b.js': '', 'private/note': '' });
  const unit = join(root, '..x/a');
  symlinkSync(join(root, 'private'), join(unit, 'node_modules'));
  const scratch = new Scratch(unit, root);
  onTestFinished(() => scratch.remove());
  await scratch.fill();
  expect(readdirSync(join(scratch.inCopy(root), '..x/a')).sort()).toEqual(['index.js', 'lib']);
  expect(scratch.linked.map(({ from }) => from)).toEqual([join(unit, 'lib/node_modules')]);
});

test('the copy has no file of secrets, and no way back to the originals', async () => {
  const kept = ['.env.example', '.gitignore', 'config/default.json', 'dist/manifest.json', 'secrets.js', 'built.js'];
  const secret = ['.env', '.env.production', 'api/.npmrc', 'tls.key', '.aws/config', 'config/local.json', 'shop.db'];
  const root = project({
    ...Object.fromEntries([...kept, ...secret, 'node_modules/a/index.js'].map((name) => [name, ''])),
    '.gitignore': 'dist\nconfig/local.json\n*.db\nbuilt.js',
    'account.json': '{ "private_key": "-----BEGIN PRIVATE KEY-----" }',
  });
  const elsewhere = project({ data: '' });
  const links = {
    out: elsewhere,
    up: relative(root, elsewhere),
    in: join(root, 'config'),
    'node_modules/b': elsewhere,
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  const scratch = new Scratch(root, root);
  onTestFinished(() => scratch.remove());
  expect([await scratch.fill(), await scratch.copyDependencies()]).toEqual([undefined, undefined]);
  const copy = scratch.inCopy(root);
  const files = globSync('**', { cwd: copy, dot: true }).sort();
  expect(files).toEqual([...kept, 'in/default.json', 'node_modules/a/index.js'].sort());
  for (const file of files) expect(realpathSync(join(copy, file))).toContain(realpathSync(copy));
});

test('with no sandbox it refuses, and says how to get one', () => {
  const cwd = project({
    'server.js': `require('http').createServer((req, res) => require('fs').readFile(req.headers.from, () => res.end()));`,
  });
  const { status, stderr } = spawnSync(process.execPath, [COMMAND, '--confirm'], {
    cwd,
    env: { PATH: cwd },
    encoding: 'utf8',
  });
  expect({ status, stderr }).toEqual({
    status: 2,
    stderr: expect.stringMatching(/not installed.*(apt|Linux).*--no-sandbox/),
  });
});

test('a fetched package that has been disposed of is refused', async () => {
  const targets = [{ path: `${project()}/gone`, origin: 'registry' as const }];
  await expect(confirm({ ...scanOf(finding()), targets })).rejects.toThrow(/openTargets/);
});

test('a configuration alone runs nothing, and --no-sandbox alone is a mistake', async () => {
  const cwd = project({
    'ehp-scan.config.json': '{ "confirm": { "start": "node server.js" } }',
    'server.js': `require('http').createServer((req, res) => require('fs').readFile(req.headers.from, () => res.end()));`,
  });
  const { findings } = JSON.parse((await ehpScanHere(['--format', 'json'], { cwd })).stdout);
  expect(findings).toEqual([expect.not.objectContaining({ confirmation: expect.anything() })]);
  expect(await ehpScanHere(['--no-sandbox'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('needs --confirm'),
  });
});

test('a time that was cut off is shown as a lower bound', () => {
  const growth = [10, 20, 30].map((size) => ({ size, ms: size * 50 }));
  const input = { value: "'a'.repeat(30)", bytes: 30, sentAs: 'GET /?q=INPUT' };
  const confirmation = { status: 'confirmed' as const, ms: 1500, cutOff: true, growth, input };
  const text = formatReport(scanOf(finding({ confirmation })), 'pretty');
  expect(text).toContain('held for over 1.5 s');
  expect(text).toContain('500 ms on 10 B, 1 s on 20 B, over 1.5 s on 30 B');
  expect(text).toContain("INPUT = 'a'.repeat(30)");
});
