/**
 * Surveys the releases of a file of labelled cases with an empty cache: on one machine, and then through a queue with
 * one worker killed on the way. It needs redis-server and a POSIX shell.
 * Usage: npm run bench:corpus -- CASES.json [alone|queue]
 */
import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { ScratchFolder } from '../analyzer/scratch-folder.js';
import { withDatabase } from '../classifier/store/database.js';
import { groupBy } from '../classifier/group-by.js';
import { CorpusStore } from '../corpus/survey/store.js';
import { readCases } from './accuracy-cases.js';
import { COMMAND } from './product.js';

const KILLED_AFTER = 5;

const [casesFile = '', only] = process.argv.slice(2);
const scratch = new ScratchFolder();
const list = join(scratch.path, 'list.txt');
const specs = readCases(casesFile).flatMap((each) =>
  [each, ...(each.fixed ? [each.fixed] : [])].map(({ version }) => `${each.package}@${version}`),
);
writeFileSync(list, specs.join('\n'));

const databaseOf = (way: string): string => join(scratch.path, `${way}.db`);
const envOf = (way: string): NodeJS.ProcessEnv => ({ ...process.env, XDG_CACHE_HOME: join(scratch.path, way) });
/** With time enough that a busy machine fails no package. */
const running = (way: string): string[] => [
  COMMAND,
  'corpus',
  'run',
  list,
  '--db',
  databaseOf(way),
  '--timeout',
  '900',
];

/** Only a shell knows the CPU time of a whole tree of processes. */
function alone(): void {
  const args = ['-c', '"$@" >&2 && times', 'sh', process.execPath, ...running('alone')];
  const { stdout } = spawnSync('sh', args, {
    env: envOf('alone'),
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const times = [...stdout.matchAll(/(\d+)m([\d.]+)s/g)].map(
    ([, minutes, rest]) => 60 * Number(minutes) + Number(rest),
  );
  if (times.length === 0) throw new Error('the run failed');
  const seconds = times.reduce((sum, each) => sum + each);
  const perHour = Math.round((3600 * new Set(specs).size) / seconds);
  console.log(`alone: ${seconds.toFixed(1)} s of CPU, so ${perHour.toLocaleString('en')} packages a core-hour`);
}

async function queue(): Promise<void> {
  const port = await freePort();
  const redis = spawn('redis-server', ['--bind', '127.0.0.1', '--port', String(port), '--save', '']);
  const address = ['--queue', `redis://127.0.0.1:${port}`];
  const processes = [redis];
  const worker = (): ChildProcessWithoutNullStreams => {
    const started = spawn(process.execPath, [COMMAND, 'corpus', 'worker', '-j', '1', ...address], {
      env: envOf('queue'),
    });
    processes.push(started);
    return started;
  };
  try {
    await hear(redis.stdout, /Ready to accept/, 1);
    const run = spawn(process.execPath, [...running('queue'), ...address], { stdio: ['ignore', 2, 2] });
    const [ended, doomed] = [once(run, 'close'), worker()];
    worker().stderr.resume();
    await hear(doomed.stderr, /^done:/, KILLED_AFTER);
    doomed.kill('SIGKILL');
    worker().stderr.resume();
    await ended;
  } finally {
    for (const each of processes) each.kill();
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function hear(output: Readable, pattern: RegExp, times: number): Promise<void> {
  let heard = 0;
  for await (const line of createInterface(output)) if (pattern.test(line) && ++heard === times) return;
  throw new Error(`a process ended before it said ${pattern}`);
}

/** Of all that must not depend on who did the work. */
async function digestOf(way: string): Promise<string> {
  const entries = await withDatabase(databaseOf(way), (database) => [...new CorpusStore(database).entries()]);
  const results = entries.map(({ spec, status, version, scan, failure }) => ({ spec, status, version, scan, failure }));
  const digest = createHash('sha256').update(JSON.stringify(results)).digest('hex').slice(0, 16);
  const scans = entries.flatMap(({ scan }) => scan ?? []);
  const lines = scans.reduce((sum, scan) => sum + scan.lines, 0).toLocaleString('en');
  const findings = scans.flatMap((scan) => scan.findings).length;
  const shares = [...groupBy(entries, ({ worker }) => worker).values()].map(({ length }) => length).join(' + ');
  console.log(
    `${way}: ${scans.length} done (${shares} by process), ${lines} lines, ${findings} findings, digest ${digest}`,
  );
  return digest;
}

const digests = new Set<string>();
for (const [way, survey] of Object.entries({ alone, queue })) {
  if (only && only !== way) continue;
  await survey();
  digests.add(await digestOf(way));
}
await scratch.remove();
if (digests.size !== 1) throw new Error('the results differ');
