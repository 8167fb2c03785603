// Opening a FIFO blocks until its other end is opened. So a thread that is stuck there is freed by opening that end.
import fs, { type PathLike } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import type { Board } from '../watch/board.js';

const { accessSync, closeSync, openSync, constants } = fs;

/** The states of one synchronous open, as the main thread and the releaser share them. */
export const [WAITING, RETURNED, RELEASED] = [0, 1, 2];

export interface ReleaseOrder {
  paths: string[];
  /** By the clock of that board, which stands still while the process is paused. */
  deadline: number;
  memory: SharedArrayBuffer;
  state: Int32Array;
}

let releaser: Worker | undefined;

export function canRelease(path: PathLike): boolean {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Holds both ends open until the returned function is called. */
export function release(path: PathLike): () => void {
  try {
    const descriptor = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
    return () => closeSync(descriptor);
  } catch {
    // Deleted since: the thread is beyond reach.
    return () => {};
  }
}

/** Has another thread release the FIFOs after a time. The returned function calls that off, and says if it was too late. */
export function releaseLater(paths: PathLike[], afterMs: number, board: Board): () => boolean {
  releaser ??= new Worker(new URL('./fifo-releaser.js', import.meta.url), { execArgv: [], env: {} });
  releaser.unref();
  const state = new Int32Array(new SharedArrayBuffer(4));
  releaser.postMessage({
    paths: paths.map((path) => (path instanceof URL ? fileURLToPath(path) : String(path))),
    deadline: board.awakeTime() + afterMs,
    memory: board.memory,
    state,
  } satisfies ReleaseOrder);
  return () => {
    const wasReleased = Atomics.exchange(state, 0, RETURNED) === RELEASED;
    Atomics.notify(state, 0);
    return wasReleased;
  };
}
