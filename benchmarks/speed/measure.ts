import { spawnSync } from 'node:child_process';
import type { SpawnSyncOptions } from 'node:child_process';

export interface Timed {
  seconds: number;
  /** It was ended at its time limit, so it takes longer than `seconds`. */
  isCutShort?: boolean;
}

export interface Run extends Timed {
  megabytes: number;
  stdout: string;
}

const REPORT_MEMORY = `
  import { writeSync } from 'node:fs';
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => writeSync(3, String(process.resourceUsage().maxRSS)));`;

/** Flags for a process whose peak memory is wanted. */
export const WEIGHED = ['--import', `data:text/javascript,${encodeURIComponent(REPORT_MEMORY)}`];

/** Runs Node to its end. Exit 1 stands for findings. */
export function measure(args: string[], options: SpawnSyncOptions = {}): Run {
  const start = performance.now();
  const { status, signal, stdout, stderr, output } = spawnSync(process.execPath, args, {
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    maxBuffer: 2 ** 30,
    ...options,
    encoding: 'utf8',
  });
  const seconds = (performance.now() - start) / 1000;
  const isCutShort = signal === 'SIGTERM' && options.timeout !== undefined;
  if (!isCutShort && status !== 0 && status !== 1) throw new Error(stderr || `node ended on ${signal}`);
  return { seconds, megabytes: (Number(output[3]) * 1024) / 1e6, isCutShort, stdout };
}

export function median<T extends Timed>(runs: T[]): T {
  const middle = runs.toSorted((a, b) => a.seconds - b.seconds)[runs.length >> 1];
  if (!middle) throw new Error('nothing was run');
  return middle;
}
