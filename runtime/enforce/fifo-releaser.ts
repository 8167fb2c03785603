// The thread that frees the main thread from a synchronous open of a FIFO.
import { parentPort } from 'node:worker_threads';
import { release, RELEASED, WAITING, type ReleaseOrder } from './fifo.js';

parentPort?.on('message', ({ paths, afterMs, state }: ReleaseOrder) => {
  Atomics.wait(state, 0, WAITING, afterMs);
  if (Atomics.compareExchange(state, 0, WAITING, RELEASED) !== WAITING) return;
  const holds = paths.map(release);
  Atomics.wait(state, 0, RELEASED);
  for (const close of holds) close();
});
