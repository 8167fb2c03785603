/** Time and peak memory of a cold scan of real servers, beside the floor: loading TypeScript and parsing their files. */
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import type { ScanResult } from '../../analyzer/result.js';
import { COMMAND } from './product.js';
import { filesRead } from './speed/files-read.js';
import { unpacked } from './third-party.js';

const SERVERS = ['@node-red/editor-api@4.0.9', '@node-red/runtime@4.0.9', 'verdaccio@6.1.6'];
const TARGET = { lines: 20_000, seconds: 5, megabytes: 500 };
const ROUNDS = Number(process.argv[2] ?? 3);

const REPORT_USAGE = `
  import { writeSync } from 'node:fs';
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const PARSE = `
  const ts = require('typescript');
  for (const file of process.argv.slice(1)) ts.createSourceFile(file, fs.readFileSync(file, 'utf8'), ts.ScriptTarget.Latest);`;

interface Run {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
  stdout: string;
}

function measure(args: string[]): Run {
  const start = performance.now();
  const { status, stdout, stderr, output } = spawnSync(
    process.execPath,
    ['--import', `data:text/javascript,${encodeURIComponent(REPORT_USAGE)}`, ...args],
    { cwd: import.meta.dirname, stdio: ['ignore', 'pipe', 'pipe', 'pipe'], encoding: 'utf8', maxBuffer: 2 ** 30 },
  );
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(stderr);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3] ?? '') as NodeJS.ResourceUsage;
  return { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6, stdout };
}

const folders = await Promise.all(SERVERS.map((spec) => unpacked(spec)));
const files = filesRead(folders);
const [scans, floors]: [Run[], Run[]] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  scans.push(measure([COMMAND, ...folders, '--no-cache', '--format', 'json', '--fail-on', 'never']));
  floors.push(measure(['--eval', PARSE, ...files]));
}

const median = (runs: Run[], figure: Exclude<keyof Run, 'stdout'>): number =>
  runs.map((run) => run[figure]).sort((a, b) => a - b)[runs.length >> 1] ?? NaN;

const { coverage, lifelines } = JSON.parse(scans[0]?.stdout ?? '') as ScanResult;
console.log(`${coverage.files} files, ${coverage.lines} lines, ${lifelines.length} lifelines`);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, median of ${ROUNDS}\n`);
console.log('| | Scan | Load TypeScript and parse | Ratio |\n| --- | --: | --: | --: |');
for (const [label, figure, digits] of [
  ['Time, s', 'seconds', 1],
  ['CPU time, s', 'cpuSeconds', 1],
  ['Peak memory, MB', 'megabytes', 0],
] as const) {
  const [scan, floor] = [median(scans, figure), median(floors, figure)];
  console.log(`| ${label} | ${scan.toFixed(digits)} | ${floor.toFixed(digits)} | ${(scan / floor).toFixed(1)} |`);
}

const isMet =
  coverage.lines >= TARGET.lines &&
  median(scans, 'seconds') < TARGET.seconds &&
  median(scans, 'megabytes') < TARGET.megabytes;
console.log(
  `\n${TARGET.lines} lines in under ${TARGET.seconds} s and ${TARGET.megabytes} MB: ${isMet ? 'met' : 'missed'}`,
);
process.exitCode = isMet ? 0 : 1;
