// The thread that frees the main thread from a synchronous open of a FIFO.
import { parentPort } from 'node:worker_threads';
import { Board } from '../watch/board.js';
import { release, RELEASED, WAITING, type ReleaseOrder } from './fifo.js';

parentPort?.on('message', ({ paths, deadline, memory, state }: ReleaseOrder) => {
  const board = new Board(memory);
  for (let left; (left = deadline - board.awakeTime()) > 0;)
    if (Atomics.wait(state, 0, WAITING, left) !== 'timed-out') return;
  if (Atomics.compareExchange(state, 0, WAITING, RELEASED) !== WAITING) return;
  const holds = paths.map(release);
  Atomics.wait(state, 0, RELEASED);
  for (const close of holds) close();
});
