import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { corpusEntries, corpusStats, runCorpus } from '../../api/index.js';
import { numbered, resultsIn, survey, until } from '../support/corpus.js';
import { project } from '../support/project.js';
import { serve } from '../support/registry.js';

/** A real server with a password, which keeps nothing when it stops. */
async function redisServer() {
  const { server, host } = await serve(() => undefined);
  await once(server.close(), 'close');
  const port = host.split(':')[1]!;
  const settings = [
    '--bind',
    '127.0.0.1',
    '--port',
    port,
    '--requirepass',
    'letmein',
    '--save',
    '',
    '--dir',
    project(),
  ];
  let stop = async () => {};
  let freeze = () => {};
  const start = async () => {
    const child = spawn('redis-server', settings);
    const closed = once(child, 'close');
    stop = async () => void (child.kill('SIGKILL'), await closed);
    freeze = () => void child.kill('SIGSTOP');
    let log = '';
    child.stdout.on('data', (chunk) => (log += chunk));
    await Promise.race([until(() => log.includes('Ready to accept')), closed.then(() => expect.fail(log))]);
  };
  onTestFinished(() => stop());
  await start();
  const ask = (...command: string[]) =>
    execFileSync('redis-cli', ['-p', port, '-a', 'letmein', '--no-auth-warning', ...command], {
      encoding: 'utf8',
    }).trim();
  const completed = () => Number(ask('zcard', 'bull:ehp-scan-corpus-1:completed'));
  const waiting = () => Number(ask('llen', 'bull:ehp-scan-corpus-1:wait'));
  return {
    host,
    url: `redis://:letmein@${host}`,
    start,
    stop: () => stop(),
    freeze: () => freeze(),
    completed,
    waiting,
  };
}

/** The first request for `held` gets no answer, so that a worker can be caught with that job in hand. */
async function cluster(count: number, held?: string) {
  const packages = numbered(count);
  const asked = (name: string) => setting.registry.requests.filter(({ path }) => path === name).length;
  const setting = await survey(packages, (path) => path === held && asked(path) === 1);
  const redis = await redisServer();
  const queue = ['--queue', redis.url];
  return {
    ...setting,
    redis,
    asked,
    ids: Object.keys(packages),
    run: (db = setting.db) => setting.start('run', 'list.txt', '--db', db, '--rate', '100', ...queue),
    worker: (...args: string[]) => setting.start('worker', '--jobs', '1', '--no-cache', ...queue, ...args),
  };
}

const workerOf = async (db: string, spec: string) =>
  Number((await corpusEntries({ db })).find((entry) => entry.spec === spec)!.worker!.replace(/.*:/, ''));

test("a killed worker's job is done by another, once, and the results are those of one machine", async () => {
  const { run, worker, asked, registry, redis, ids, db, cwd, options, leftovers } = await cluster(8, 'p2');
  const [running, first] = [run(), worker()];
  await until(() => asked('p2') === 1);
  first.child.kill('SIGKILL');
  const others = [worker(), worker()];
  expect(await running.ended).toMatchObject({ status: 0, stdout: expect.stringContaining('8 done and 0 failed') });
  expect([asked('p2'), registry.downloads(), redis.completed()]).toEqual([2, ids, 0]);
  expect(await workerOf(db, 'p1@1.0.0')).toBe(first.child.pid);
  expect(others.map(({ child }) => child.pid)).toContain(await workerOf(db, 'p2@1.0.0'));

  for (const { child } of others) child.kill('SIGTERM');
  expect(await Promise.all(others.map(({ ended }) => ended))).toMatchObject([{ status: 0 }, { status: 0 }]);
  expect(leftovers()).toEqual([]);

  const alone = join(cwd, 'alone.db');
  await runCorpus(ids, { ...options, db: alone });
  expect(await resultsIn(db)).toEqual(await resultsIn(alone));
  expect((await corpusStats({ db })).withFindings.packages).toBe(3);
});

test('a stopped worker hands its job back, and a killed run collects what was done without it', async () => {
  const { run, worker, asked, registry, redis, ids, db, cwd } = await cluster(4, 'p0');
  const [running, first] = [run(), worker()];
  await until(() => asked('p0') === 1);
  // Long enough for the run to see that it has a worker.
  await sleep(2000);
  const notices = () => running.output.stderr.split('Waiting for workers').length;
  const before = notices();
  first.child.kill('SIGINT');
  expect(await first.ended).toMatchObject({ status: 0 });
  expect(redis.waiting()).toBe(4);
  await until(() => notices() > before);
  running.child.kill('SIGKILL');

  const copy = join(cwd, 'copy.db');
  const second = worker('--db', copy);
  await until(() => redis.completed() === 4);
  second.child.kill('SIGTERM');
  await second.ended;
  expect(await run().ended).toMatchObject({ status: 0, stdout: expect.stringContaining('4 done') });
  expect(registry.downloads()).toEqual(ids);
  expect(await resultsIn(db)).toEqual(await resultsIn(copy));
});

test('two runs share a queue, and outlast a server that restarts empty', async () => {
  const { run, worker, redis, db, cwd } = await cluster(3);
  const other = join(cwd, 'other.db');
  const runs = [run(), run(other)];
  await until(() => runs.every(({ output }) => output.stderr.includes('Waiting for workers')));
  await redis.stop();
  await until(() => runs.every(({ output }) => output.stderr.includes('Lost the queue')));
  await redis.start();
  worker();
  for (const { ended } of runs)
    expect(await ended).toMatchObject({ status: 0, stderr: expect.not.stringContaining('letmein') });
  for (const file of [db, other])
    expect((await corpusStats({ db: file })).packages).toEqual({ done: 3, failed: 0, pending: 0 });
});

test('a worker and a run can be stopped while the server is away', async () => {
  const { worker, redis, options } = await cluster(1);
  const stopping = new AbortController();
  const notices: string[] = [];
  const running = runCorpus(['p0'], {
    ...options,
    queue: redis.url,
    signal: stopping.signal,
    onNotice: (text) => notices.push(text),
  });
  await until(() => redis.waiting() === 1);
  await redis.stop();
  await until(() => notices.some((text) => text.startsWith('Lost')));
  await sleep(500);
  stopping.abort(new Error('enough'));
  await expect(running).rejects.toThrow('enough');

  await redis.start();
  const { child, output, ended } = worker();
  await until(() => output.stderr.includes('Taking work'));
  await redis.stop();
  await until(() => output.stderr.includes('Lost the queue'));
  child.kill('SIGTERM');
  expect(await ended).toMatchObject({ status: 0 });
});

test.each(['p0', undefined])('a worker that holds %s ends if the server goes while it is stopping', async (held) => {
  const { run, worker, asked, redis } = await cluster(1, held);
  if (held) run();
  const { child, output, ended } = worker();
  await until(() => (held ? asked(held) === 1 : output.stderr.includes('Taking work')));
  await sleep(500);
  redis.freeze();
  child.kill('SIGTERM');
  await sleep(500);
  await redis.stop();
  expect(await ended).toMatchObject({ status: 0 });
});

test('a queue that cannot be used is named, without its password', async () => {
  const { start, redis } = await cluster(1);
  const refusal = async (url: string) => {
    const { status, stderr } = await start('worker', '--queue', url).ended;
    return `${status} ${stderr}`;
  };
  const prefix = `2 error: cannot use the queue at redis://${redis.host}: `;
  expect(await refusal(`redis://:wrong@${redis.host}`)).toContain(`${prefix}WRONGPASS`);
  await redis.stop();
  expect(await refusal(redis.url)).toBe(`${prefix}connect ECONNREFUSED ${redis.host}\n`);
});
