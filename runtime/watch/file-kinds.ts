import { Worker } from 'node:worker_threads';

// On a thread of its own, because the pool is stuck when this is asked, and a hung mount must not take the loop too.
const INSPECTOR = `
  const { parentPort } = require('node:worker_threads');
  parentPort.on('message', (path) => {
    try { parentPort.postMessage(require('node:fs').statSync(path).isFile()); } catch { parentPort.postMessage(true); }
  });`;

const waiting: ((isOrdinary: boolean) => void)[] = [];
let inspector: Worker | undefined;

/** Finds out whether a path is an ordinary file (or none), which cannot hold a worker as a FIFO or a device can. */
export function askIfOrdinary(path: string, answer: (isOrdinary: boolean) => void): void {
  if (!inspector) {
    inspector = new Worker(INSPECTOR, { eval: true, execArgv: [], env: {} });
    inspector.on('message', (isOrdinary: boolean) => waiting.shift()?.(isOrdinary)).on('error', () => {});
    inspector.unref();
  }
  waiting.push(answer);
  inspector.postMessage(path);
}
