import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { corpusEntries, corpusStats, runCorpus, scan } from '../../api/index.js';
import { numbered, QUICK, resultsIn, SLOW, started, survey, until } from '../support/corpus.js';
import { project } from '../support/project.js';

const failuresIn = async (db: string) =>
  Object.fromEntries((await corpusStats({ db })).failures.map(({ spec, kind, cause }) => [spec, `${kind}: ${cause}`]));

/** Far more work than any cap below allows. */
const huge = () => {
  const text = 'exports.f = (a) => [a, { a }, () => a + 1];\n'.repeat(10_000);
  return { ...QUICK, ...Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`lib/${index}.js`, text])) };
};

test('each release is scanned once, each failure has its cause, and a second run repeats nothing', async () => {
  let isMended = false;
  const { registry, options, db } = await survey(
    {
      'slow@1.0.0': SLOW,
      'slow@2.0.0': QUICK,
      '@a/types@1.0.0': { 'index.d.ts': 'export {};' },
      'addon@1.0.0': { ...QUICK, 'binding.gyp': '{}' },
      'not-gzip@1.0.0': Buffer.from('text'),
      'altered@1.0.0': QUICK,
    },
    (path, response) =>
      (path === 'private' && response.writeHead(403).end()) ||
      (path === 'altered@1.0.0.tgz' && !isMended && response.end('other bytes')),
  );
  const good = ['slow@1', 'slow@1.0.0', 'slow', 'slow@^2', '@a/types', 'addon'];
  const list = [...good, 'not-gzip', 'altered', 'private', 'missing', 'slow@3', 'a/b'];
  expect(await runCorpus(list, { ...options, jobs: 2 })).toEqual({ listed: 12, done: 6, failed: 6, earlier: 0 });
  expect(registry.downloads().filter((id) => id.startsWith('slow'))).toEqual(['slow@1.0.0', 'slow@2.0.0']);
  expect(await corpusStats({ db })).toMatchObject({
    packages: { done: 4, failed: 6, pending: 0 },
    withFindings: { packages: 1, share: 0.25 },
    withoutLifelines: { packages: 1 },
    nativeAddons: { packages: 1 },
  });
  expect(await failuresIn(db)).toEqual({
    'a/b': expect.stringMatching(/^bad-spec: /),
    altered: expect.stringMatching(/^tarball: .* does not match the registry's digest/),
    missing: expect.stringMatching(/^not-found: /),
    'not-gzip': expect.stringMatching(/^tarball: the tarball of not-gzip@1.0.0 is corrupt/),
    private: expect.stringMatching(/^refused: /),
    'slow@3': expect.stringMatching(/^not-found: .* the newest is 2.0.0/),
  });

  const { result } = await scan({ ...options, targets: ['npm:slow@1'], threads: 1 });
  const { estimateMs, ...kept } = (await corpusEntries({ db })).find(({ spec }) => spec === 'slow@1')!.scan!
    .findings[0]!;
  expect(result.findings).toMatchObject([{ ...kept, cost: { estimateMs } }]);

  registry.requests.length = 0;
  isMended = true;
  expect(await runCorpus(list, options)).toEqual({ listed: 12, done: 6, failed: 6, earlier: 12 });
  expect(registry.requests).toEqual([]);
  expect(await runCorpus([...good, 'altered'], { ...options, retryFailed: true })).toMatchObject({
    done: 7,
    earlier: 6,
  });
  expect((await corpusStats({ db })).packages).toEqual({ done: 5, failed: 5, pending: 0 });
});

describe('a package past a cap fails, and the next is scanned', () => {
  test('on memory', async () => {
    const { options, db } = await survey({ 'huge@1.0.0': huge(), 'slow@1.0.0': SLOW });
    await runCorpus(['huge', 'slow'], { ...options, memoryBytes: 300 * 2 ** 20 });
    expect(await failuresIn(db)).toEqual({ huge: 'memory: the scan needed more than 300 MB' });
    expect((await corpusStats({ db })).withFindings.packages).toBe(1);
  });

  test('on time', async () => {
    const { options, db } = await survey(
      { 'huge@1.0.0': huge(), 'drips@1.0.0': QUICK },
      (path, response) => path === 'drips@1.0.0.tgz' && response.writeHead(200).write('\x1f') !== undefined,
    );
    await runCorpus(['huge', 'drips'], { ...options, timeoutMs: 1000, jobs: 2 });
    expect(await failuresIn(db)).toEqual({
      huge: expect.stringMatching(/^timeout: .* took over 1 s/),
      drips: 'timeout: the download took over 1 s',
    });
  });
});

describe('the registry', () => {
  const names = (count: number) => Array.from({ length: count }, (_, index) => `p${index}`);

  test('is asked no faster than the rate', async () => {
    const { registry, options } = await survey({});
    const startedAt = performance.now();
    await runCorpus(names(6), { ...options, jobs: 6, rate: 10 });
    expect(registry.requests.find(({ path }) => path === 'p5')!.at - startedAt).toBeGreaterThanOrEqual(500);
  });

  test('is left alone for as long as it asks', async () => {
    const { registry, options, db } = await survey({}, (_, response) => {
      return registry.requests.length === 1 && response.writeHead(429, { 'retry-after': '1' }).end();
    });
    const waits: number[] = [];
    await runCorpus(['busy'], { ...options, onWait: ({ ms }) => waits.push(ms) });
    expect(registry.requests[1]!.at - registry.requests[0]!.at).toBeGreaterThanOrEqual(1000);
    expect([waits, await failuresIn(db)]).toEqual([[1000], { busy: expect.stringMatching(/^not-found/) }]);
  });

  test('that answers badly costs only that package', async () => {
    const faults: Record<string, (response: ServerResponse) => unknown> = {
      page: (response) => response.end('<html>'),
      nothing: (response) => response.end('null'),
      'no-dist': (response) => response.end('{ "versions": { "1.0.0": { "name": "no-dist", "version": "1.0.0" } } }'),
      'reset@1.0.0.tgz': (response) => response.destroy(),
      'cut@1.0.0.tgz': (response) => (response.write('half', () => response.destroy()), true),
      'encoded@1.0.0.tgz': (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end('not gzip'),
    };
    const list = Object.keys(faults).map((path) => path.replace(/@.*/, ''));
    const packages = Object.fromEntries(list.map((name) => [`${name}@1.0.0`, QUICK]));
    const { options, db } = await survey(packages, (path, response) => faults[path]?.(response));
    expect(await runCorpus(list, { ...options, jobs: 6 })).toMatchObject({ failed: 6 });
    for (const cause of Object.values(await failuresIn(db))) expect(cause).toContain('gave no usable answer');
  });

  test.each([503, 401])('that answers %i to everything ends the run, and the rest stay pending', async (status) => {
    const { options, db } = await survey({}, (_, response) => response.writeHead(status, { 'retry-after': '0' }).end());
    await expect(runCorpus(names(30), options)).rejects.toThrow('stopped after 20 failures in a row');
    expect((await corpusStats({ db })).packages).toEqual({ done: 0, failed: 20, pending: 10 });
  });
});

test('a killed run leaves nothing behind, and the next loses and repeats nothing', async () => {
  let isHeld = true;
  const packages = numbered(5);
  const { registry, start, db, leftovers } = await survey(packages, (path) => isHeld && path === 'p3');
  const args = ['run', 'list.txt', '--db', db, '--jobs', '1', '--rate', '100', '--no-cache'];
  const { child } = start(...args);
  await until(() => registry.requests.some(({ path }) => path === 'p3'));
  expect((await corpusStats({ db })).packages).toEqual({ done: 3, failed: 0, pending: 2 });
  expect(leftovers()).toHaveLength(1);
  child.kill('SIGKILL');
  await until(() => leftovers().length === 0);

  isHeld = false;
  expect(await start(...args).ended).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Of 5 packages, 5 done and 0 failed (3 from earlier runs)'),
  });
  expect([registry.downloads(), leftovers()]).toEqual([Object.keys(packages), []]);
  expect((await resultsIn(db)).map(({ scan }) => scan!.findings.length)).toEqual([1, 0, 0, 1, 0]);
});

test('a signal ends a run, and its package stays pending', async () => {
  const stopping = new AbortController();
  const { options, db } = await survey({}, () => (stopping.abort(new Error('enough')), true));
  await expect(runCorpus(['a'], { ...options, signal: stopping.signal })).rejects.toThrow('enough');
  expect((await corpusStats({ db })).packages).toEqual({ done: 0, failed: 0, pending: 1 });
});

test.each([
  [{ jobs: 1.5 }, 'the number of jobs'],
  [{ rate: 0 }, 'the rate'],
  [{ timeoutMs: NaN }, 'the timeout'],
  [{ memoryBytes: 512 }, 'the cap on memory'],
  [{ queue: 'queue.test:6379' }, 'is not an address such as redis://'],
])('%o is refused, and makes no database', async (wrong, cause) => {
  const { options, db } = await survey({});
  await expect(runCorpus(['a'], { ...options, ...wrong })).rejects.toThrow(cause);
  expect(existsSync(db)).toBe(false);
});

test('without the optional peers, a queue says what to install', async () => {
  const { registry } = await survey({});
  const root = project();
  for (const name of ['package.json', 'dist']) cpSync(name, join(root, name), { recursive: true });
  mkdirSync(join(root, 'node_modules'));
  for (const name of readdirSync('node_modules').filter((name) => name !== 'bullmq'))
    symlinkSync(resolve('node_modules', name), join(root, 'node_modules', name));
  const args = ['worker', '--queue', registry.url.replace('http', 'redis')];
  expect(await started(args, {}, join(root, 'dist/bundle/main.js')).ended).toMatchObject({
    status: 2,
    stderr: 'error: a queue needs two more packages beside ehp-scan: npm install bullmq@6 ioredis@6\n',
  });
});
