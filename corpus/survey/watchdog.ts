/** A thread in the scanning child. A scan holds the main thread, which would notice neither of these in time. */
import { rmSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { workerData } from 'node:worker_threads';
import { OUT_OF_MEMORY, type Orders } from './protocol.js';

const PERIOD_MS = 25;

const { memoryBytes, scratch } = workerData as Orders;

/** The child leads a process group, which holds recheck too. */
const endAll = (): void => void process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL');

// V8's own limit counts the heap alone, and not buffers, threads or WebAssembly.
setInterval(() => {
  if (process.memoryUsage.rss() <= memoryBytes) return;
  writeSync(2, `${OUT_OF_MEMORY}\n`);
  endAll();
}, PERIOD_MS);

// The parent holds the other end of standard input for as long as it lives.
new Socket({ fd: 0, writable: false }).resume().on('close', () => {
  try {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  } finally {
    endAll();
  }
});
