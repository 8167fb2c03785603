import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { MessageChannel, MessagePort } from 'node:worker_threads';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Snapshot } from '../../analyzer/project/snapshot.js';
import { Inbox, lowerAhead } from '../../scheduler/ahead.js';
import { Analyst } from '../../scheduler/analyst.js';
import { irKeyOf } from '../../scheduler/ir-cache.js';
import { Pool } from '../../scheduler/pool.js';
import { scan, type ScanOptions } from '../../api/index.js';
import { COMMAND, ehpScan } from '../support/command.js';
import { MONOREPO, SAFE_TIDY } from '../support/monorepo.js';
import { project } from '../support/project.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function cacheIn(folder = project()) {
  vi.stubEnv('XDG_CACHE_HOME', folder);
  return join(folder, 'ehp-scan');
}

const resultOf = async (root: string, options?: ScanOptions) => (await scan({ targets: [root], ...options })).result;
const entriesIn = (cache: string) =>
  readdirSync(join(cache, 'reports'))
    .filter((name) => name[0] !== '.')
    .map((name) => join(cache, 'reports', name));

async function analysedBy(work: () => Promise<unknown>) {
  const run = vi.spyOn(Analyst.prototype, 'run');
  await work();
  const names = run.mock.calls.map(([{ unit }]) => unit.name);
  run.mockRestore();
  return names;
}

function put(root: string, path: string, text: string | undefined) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  if (text === undefined) rmSync(join(root, path), { force: true });
  else writeFileSync(join(root, path), text);
}

describe.runIf(process.platform === 'linux')('the cache', () => {
  test('spares every package but those that read what changed', async () => {
    const [root] = [project(MONOREPO), cacheIn()];
    const cold = await resultOf(root);
    expect(cold.findings.map(({ lifelines }) => lifelines)).toEqual([['POST /orders', 'POST /users']]);
    expect(await analysedBy(async () => expect(await resultOf(root)).toEqual(cold))).toEqual([]);

    put(root, 'services/users/index.js', `${MONOREPO['services/users/index.js']}\nedited();`);
    expect(await analysedBy(() => resultOf(root))).toEqual(['users']);
    put(root, 'libs/text/index.js', SAFE_TIDY);
    expect(await analysedBy(() => resultOf(root))).toEqual(['text', 'orders', 'users']);
    expect((await resultOf(root)).findings).toEqual([]);
  });

  test('gives what a fresh scan gives, after any changes', async () => {
    const changes: [string, string | undefined][] = [
      ['libs/text/index.js', SAFE_TIDY],
      ['libs/text/index.js', `\n\n${MONOREPO['libs/text/index.js']}`],
      ['libs/text/index.js', undefined],
      ['libs/text/index.ts', SAFE_TIDY],
      ['libs/text/package.json', '{ "name": "renamed" }'],
      ['libs/text/package.json', undefined],
      ['services/users/package.json', '{'],
      ['services/users/more.js', MONOREPO['services/orders/index.js']],
      ['services/users/safe.js', SAFE_TIDY],
      ['services/users/jsconfig.json', '{ "compilerOptions": { "paths": { "text": ["./safe.js"] } } }'],
      ['services/orders/limit.json', '{ "body": "1kb" }'],
      ['services/orders/node_modules/text/index.js', SAFE_TIDY],
      ['.gitignore', 'more.js'],
      ['ehp-scan.config.json', '{ "ignore": ["services/users"] }'],
      ['ehp-scan.config.json', '{ "rules": { "redos": "medium" } }'],
    ];
    cacheIn();
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(changes, { minLength: 5, maxLength: 7 }), async (some) => {
        const root = project(MONOREPO);
        await resultOf(root);
        for (const [path, text] of some) {
          put(root, path, text);
          expect(await resultOf(root)).toEqual(await resultOf(root, { cache: false }));
        }
      }),
      { numRuns: 6 },
    );
  });

  test('lowers only the file that changed', async () => {
    const [users, orders] = [MONOREPO['services/users/index.js'], MONOREPO['services/orders/index.js']];
    const files = { 'package.json': '{}', 'users.js': users, 'orders.js': orders };
    const root = project({ ...files, 'node_modules/text/index.js': MONOREPO['libs/text/index.js'] });
    const folder = join(cacheIn(), 'ir');
    // A file that is lowered again has its entry replaced.
    const entries = () =>
      readdirSync(folder)
        .filter((name) => name[0] !== '.')
        .map((name) => `${name} ${statSync(join(folder, name)).ino}`);
    await resultOf(root, { deps: true });
    const before = entries();
    put(root, 'users.js', `edited();\n${users}`);
    const warm = await resultOf(root, { deps: true });
    expect(entries()).toHaveLength(before.length + 1);
    expect(entries()).toEqual(expect.arrayContaining(before));
    expect(warm.findings).toHaveLength(1);
    expect(warm).toEqual(await resultOf(root, { deps: true, cache: false }));
  });

  test('sees an edit that keeps the size and the time of a file', async () => {
    const [root] = [project(MONOREPO), cacheIn()];
    const file = join(root, 'libs/text/index.js');
    utimesSync(file, 1, 1);
    await resultOf(root);
    writeFileSync(file, readFileSync(file, 'utf8').replace('\\s+$', '^\\s+'));
    utimesSync(file, 1, 1);
    expect((await resultOf(root)).findings).toEqual([]);
  });

  test.each<[string, (entry: string, other: string) => void]>([
    ['cut short', (entry) => writeFileSync(entry, readFileSync(entry).subarray(0, 200))],
    ['empty', (entry) => writeFileSync(entry, '')],
    ['altered', (entry) => writeFileSync(entry, readFileSync(entry, 'utf8').replaceAll('"high"', '"low"'))],
    ['swapped', (entry, other) => cpSync(other, entry)],
    ['folders', (entry) => [rmSync(entry), mkdirSync(entry)]],
  ])('entries that are %s change nothing', async (_, damage) => {
    const [root, cache] = [project(MONOREPO), cacheIn()];
    const cold = await resultOf(root);
    const [first, ...others] = entriesIn(cache);
    for (const entry of others) damage(entry, first!);
    expect(await resultOf(root)).toEqual(cold);
  });

  test('one that cannot be written changes nothing', async () => {
    const root = project(MONOREPO);
    cacheIn(join(project({ file: '' }), 'file'));
    expect(await resultOf(root)).toEqual(await resultOf(root, { cache: false }));
  });

  test.each([
    ['in the scanned folder', '', '.cache', MONOREPO],
    ['elsewhere in its workspace', 'services/users', '.cache', MONOREPO],
    [
      'elsewhere in its repository',
      'users',
      '.cache',
      { '.git/HEAD': '', 'users/index.js': '', 'users/package.json': '{ "name": "users" }' },
    ],
  ])('one that lies %s is neither read nor written', async (_, target, place, files) => {
    const root = project(files);
    const genuine = cacheIn();
    await resultOf(join(root, target));
    const planted = cacheIn(join(root, place));
    cpSync(genuine, planted, { recursive: true });
    expect(await analysedBy(() => resultOf(join(root, target)))).toContain('users');
    rmSync(planted, { recursive: true });
    await resultOf(join(root, target));
    expect(existsSync(planted)).toBe(false);
  });

  test('nor is one in the checkout from which something else is scanned', () => {
    const checkout = project({ '.git/HEAD': '' });
    const cache = cacheIn(join(checkout, '.cache'));
    expect(ehpScan([project(MONOREPO)], { cwd: checkout }).status).toBe(1);
    expect(existsSync(cache)).toBe(false);
  });

  test('entries of a month ago are removed', async () => {
    const [root, cache] = [project(MONOREPO), cacheIn()];
    await resultOf(root);
    const [old, ...recent] = entriesIn(cache);
    for (const file of [old!, join(cache, 'reports/.swept')]) {
      writeFileSync(file, '');
      utimesSync(file, 1, 1);
    }
    await resultOf(project({ 'index.js': '' }));
    expect([old!, ...recent].filter(existsSync)).toEqual(recent);
  });

  test('scans that share it at once agree', async () => {
    const [root] = [project(MONOREPO), cacheIn()];
    const run = () => promisify(execFile)(process.execPath, [COMMAND, root, '-f', 'json', '--fail-on', 'never']);
    const outputs = [...(await Promise.all([run(), run()])), await run()];
    const expected = await resultOf(root, { cache: false });
    for (const { stdout } of outputs) expect(JSON.parse(stdout)).toEqual(expected);
  });
});

describe('threads', () => {
  const padding = `// ${'.'.repeat(600_000)}`;
  const LARGE = { ...MONOREPO, 'services/users/long.js': padding, 'services/orders/long.js': padding };

  test('a file that is edited while they run is reported as it is shown', async () => {
    const root = project(LARGE);
    const { run } = Pool.prototype;
    vi.spyOn(Pool.prototype, 'run').mockImplementation(async function (this: Pool, job) {
      const outcome = await run.call(this, job);
      if (outcome.value.candidates.length > 0) put(root, 'libs/text/index.js', `\n${MONOREPO['libs/text/index.js']}`);
      return outcome;
    });
    const { result, sourceOf } = await scan({ targets: [root], threads: 2, cache: false });
    for (const { file, line } of result.findings) expect(sourceOf(file)?.split('\n')[line - 1]).toContain('replace');
    expect(result.findings).toHaveLength(1);
  });

  test('one that runs out of memory names its package', () => {
    const root = project({ 'index.js': 'f({ a: [b.c] });\n'.repeat(200_000) });
    const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=64' };
    const { status, stderr } = ehpScan([root, '--threads', '2', '--no-cache'], { env });
    expect([status, stderr]).toEqual([2, expect.stringContaining(`the analysis of ${root} ran out of memory`)]);
  });

  test('give the result that one thread gives', async () => {
    const installed = {
      'services/users/more.js': MONOREPO['services/users/index.js'].replace("'text'", "'trim'"),
      'node_modules/trim/index.js': MONOREPO['libs/text/index.js'],
      'services/orders/deep.js': `x${'.y()'.repeat(1500)}`,
    };
    const root = project({ ...LARGE, ...installed });
    const options = { cache: false, deps: true, minSeverity: 'low', unusedIgnores: true } as const;
    const run = vi.spyOn(Pool.prototype, 'run');
    const alone = await resultOf(root, { ...options, threads: 1 });
    expect(alone.findings.map(({ dependency }) => dependency?.name)).toContain('trim');
    expect(alone.coverage.skipped).toContainEqual({
      file: 'services/orders/deep.js',
      reason: 'nested too deeply to parse',
    });
    expect(run).not.toHaveBeenCalled();
    expect(await resultOf(root, { ...options, threads: 3 })).toEqual(alone);
    expect(run).toHaveBeenCalledTimes(4);
  });

  test('that share the files of one package give the result that one thread gives', async () => {
    const route = (name: string) =>
      `require('express')().get('/${name}', (req) => /\\s+$/.test(req.query.q));\n// ${'.'.repeat(30_000)}`;
    const routes = Array.from({ length: 20 }, (_, index) => [`route${index}.js`, route(`r${index}`)]);
    const root = project({ ...Object.fromEntries(routes), 'unparsed.js': `x${'.y()'.repeat(1500)}` });
    const run = vi.spyOn(Pool.prototype, 'run');
    const alone = await resultOf(root, { cache: false, threads: 1 });
    expect(alone.findings).toHaveLength(20);
    expect(await resultOf(root, { cache: false, threads: 2 })).toEqual(alone);
    expect(run).toHaveBeenLastCalledWith(expect.objectContaining({ lowered: expect.any(MessagePort) }));
  });

  test('take over what another has lowered only for the very same text', async () => {
    const text = `require('lodash');\n// ${'.'.repeat(2000)}`;
    const path = join(project({ 'index.js': text }), 'index.js');
    const { port1, port2 } = new MessageChannel();
    const inbox = new Inbox();
    inbox.open(port2);
    await lowerAhead([path], new Snapshot(), port1, undefined);
    expect(JSON.parse(inbox.read(irKeyOf(path, text))!).ir.imports).toEqual(['lodash']);
    expect(inbox.read(irKeyOf(path, `${text}.`))).toBeUndefined();
    inbox.close();
  });

  test.each(['0', 'two', '1.5'])('%s of them is refused', (count) => {
    const { status, stderr } = ehpScan(['--threads', count]);
    expect([status, stderr]).toEqual([2, expect.stringContaining('Give a whole number')]);
  });
});
