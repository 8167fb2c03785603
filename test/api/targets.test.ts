import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openTargets, scan } from '../../api/index.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';
import { serve, tar, type Entry } from '../support/registry.js';

async function tarball(version: string, ...more: Entry[]) {
  const scripts = Object.fromEntries(['prepare', 'preinstall', 'postinstall'].map((name) => [name, 'exit 1']));
  const code = version === '1.1.0' ? 'exports.trim = (text) => text.replace(/\\s+$/, "");' : 'exports.trim = () => "";';
  return gzipSync(
    await tar([
      { name: 'package/package.json', text: JSON.stringify({ name: '@acme/tidy', version, scripts }) },
      { name: 'package/index.js', text: code },
      { name: 'package/ehp-scan.config.json', text: '{ "rules": { "redos": "off" } }' },
      ...more,
    ]),
  );
}

async function registry(deliver = (bytes: Buffer) => bytes) {
  const tarballs = new Map<string, Buffer>();
  for (const version of ['1.0.0', '1.1.0', '2.0.0']) tarballs.set(version, await tarball(version));
  const { host } = await serve(({ url = '', headers }, res) => {
    const bytes = tarballs.get(url.slice(1, -4));
    if (headers.authorization !== 'Bearer letmein') return void res.writeHead(401).end();
    if (bytes) return void res.end(deliver(bytes));
    if (decodeURIComponent(url) !== '/@acme/tidy') return void res.writeHead(404).end('{}');
    const versions = [...tarballs].map(([version, content]) => {
      const integrity = `sha512-${createHash('sha512').update(content).digest('base64')}`;
      return [version, { name: '@acme/tidy', version, dist: { tarball: `http://${host}/${version}.tgz`, integrity } }];
    });
    res.end(
      JSON.stringify({ name: '@acme/tidy', 'dist-tags': { latest: '2.0.0' }, versions: Object.fromEntries(versions) }),
    );
  });
  return host;
}

/** Runs the command with no npm settings but those of the project, and tells what it leaves in its scratch space. */
function run(host: string, args: string[], token = 'letmein') {
  const [scratch, home] = [project(), project()];
  const npmrc = `registry=http://${host}/wrong/\n@acme:registry=http://${host}/\n//${host}/:_authToken=\${TOKEN}\n`;
  const cwd = project({ 'package.json': '{}', '.npmrc': npmrc });
  const env = { HOME: home, USERPROFILE: home, TMPDIR: scratch, TEMP: scratch, TOKEN: token };
  let child!: ReturnType<typeof execFile>;
  const ended = new Promise<Record<string, unknown> & { stdout: string }>((resolve) => {
    child = execFile(process.execPath, [COMMAND, '--no-cache', ...args], { cwd, env }, (_, stdout, stderr) => {
      const left = readdirSync(scratch).filter((name) => name.startsWith('ehp-scan'));
      resolve({ status: child.exitCode, signal: child.signalCode, stdout, stderr, left });
    });
  });
  return { child, ended, scratch };
}

const refusal = (cause: string) => ({ status: 2, stdout: '', stderr: expect.stringContaining(cause), left: [] });

describe('npm: targets', () => {
  test('a range takes its newest version, from the registry and with the token of .npmrc', async () => {
    const outcome = await run(await registry(), ['npm:@acme/tidy@^1']).ended;
    expect(outcome).toMatchObject({ status: 1, left: [] });
    expect(outcome.stdout).toMatch(/ index\.js:1:\d+/);
  });

  test('several are told apart by folders named after them', async () => {
    const { stdout } = await run(await registry(), ['npm:@acme/tidy', 'npm:@acme/tidy@1.1.0', '-f', 'json']).ended;
    expect(JSON.parse(stdout)).toMatchObject({
      findings: [{ file: '@acme+tidy@1.1.0/index.js' }],
      coverage: { files: 2 },
    });
  });

  test.each([
    ['npm:@acme/unknown', 'the registry does not have it'],
    ['npm:@acme/tidy@3', 'no version matches; the newest is 2.0.0'],
    ['npm:@acme/tidy@file:.', 'names no package'],
    ['npm:', 'names no package'],
  ])('%s is refused', async (target, cause) =>
    expect(await run(await registry(), [target]).ended).toMatchObject(refusal(cause)),
  );

  test('a wrong token is refused', async () =>
    expect(await run(await registry(), ['npm:@acme/tidy'], 'wrong').ended).toMatchObject(refusal('check the token')));

  test('a tarball that does not match its digest is refused', async () => {
    const host = await registry((bytes) => bytes.subarray(1));
    expect(await run(host, ['npm:@acme/tidy']).ended).toMatchObject(refusal('@acme/tidy@2.0.0: it is corrupt'));
  });

  test.each<[string, RequestListener]>([
    ['drops connections', (req) => req.socket.destroy()],
    ['fails', (_, res) => res.writeHead(503).end()],
    ['sends a page', (_, res) => res.end('<html>')],
  ])('a registry that %s is named', async (_, listener) => {
    const { host } = await serve(listener);
    expect(await run(host, ['npm:@acme/tidy']).ended).toMatchObject(refusal('the registry is down'));
  });

  test.each(['SIGINT', 'SIGTERM'] as const)('%s leaves no scratch folder', async (signal) => {
    const { server, host } = await serve(() => undefined);
    const { child, ended, scratch } = run(host, ['npm:@acme/tidy']);
    await once(server, 'request');
    expect(readdirSync(scratch)).toContainEqual(expect.stringMatching(/^ehp-scan/));
    child.kill(signal);
    expect(await ended).toMatchObject({ signal, left: [] });
  });
});

describe('tarballs', () => {
  const scanned = (bytes: Buffer) => scan({ cwd: project({ 'a.tgz': bytes }), targets: ['a.tgz'], cache: false });

  test('one is scanned as its package, whose own configuration has no say', async () => {
    const { result, root, sourceOf } = await scanned(await tarball('1.1.0'));
    expect(result.findings).toMatchObject([{ rule: 'redos', file: 'index.js' }]);
    expect(sourceOf('index.js')).toContain('exports.trim');
    expect(existsSync(root)).toBe(false);
  });

  test('opened targets stay until they are disposed of', async () => {
    const link: Entry = { name: 'package/lib/link.js', type: 'symlink', linkname: '../index.js' };
    const cwd = project({ 'a.tgz': await tarball('1.1.0', link) });
    const { targets, dispose } = await openTargets(['a.tgz', '.'], { cwd });
    expect(targets).toMatchObject([{ origin: 'tarball' }, { origin: 'local', path: cwd }]);
    expect((await scan({ targets: targets.slice(0, 1), cache: false })).result.findings).toHaveLength(1);
    expect(readdirSync(targets[0]!.path).sort()).toEqual(['ehp-scan.config.json', 'index.js', 'package.json']);
    await dispose();
    expect([existsSync(join(targets[0]!.path, '..')), existsSync(cwd)]).toEqual([false, true]);
  });

  test('one that would write outside its folder is refused, and has not', async () => {
    const outside = project();
    for (const entry of [
      { name: join(outside, 'escaped.js') },
      { name: `package/${'../'.repeat(20)}${outside.slice(1)}/escaped.js` },
      { name: 'package/out', type: 'symlink', linkname: outside },
      { name: 'package/out', type: 'symlink', linkname: '../beside' },
    ] as Entry[])
      await expect(scanned(await tarball('1.0.0', entry))).rejects.toThrow('outside its folder');
    expect(readdirSync(outside)).toEqual([]);
  });

  test('one that expands without end is refused', async () => {
    const zeros = gzipSync(Buffer.alloc(2 ** 24));
    const bomb = Buffer.concat([await tarball('1.0.0'), ...Array<Buffer>(1000).fill(zeros)]);
    await expect(scanned(bomb)).rejects.toThrow('holds more than 512 MiB');
  });

  test.each([Buffer.from('text'), gzipSync('text'.repeat(500)), Buffer.alloc(0)])(
    'what is no tarball is refused',
    (bytes) => expect(scanned(bytes)).rejects.toThrow('a.tgz is corrupt'),
  );

  test('one that is cut short anywhere is refused', async () => {
    const whole = await tarball('1.1.0');
    const refused = async (length: number) => {
      await expect(scanned(whole.subarray(0, length))).rejects.toThrow('is corrupt');
    };
    await fc.assert(fc.asyncProperty(fc.nat(whole.length - 1), refused), { numRuns: 25 });
  });
});
