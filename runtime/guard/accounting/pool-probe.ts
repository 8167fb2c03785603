import { randomFill } from 'node:crypto';
import { setImmediate, setTimeout } from '../../time.js';

const PATIENCE_MS = 10;
const LATE_IN_A_ROW = 2;
const byte = new Uint8Array(1);
const submit = randomFill;

/** Tells, with no hooks, whether the pool has a queue: by how long a task with nothing to do takes. */
export class PoolProbe {
  #isOut = false;
  #late = 0;

  get isCrowded(): boolean {
    return this.#late >= LATE_IN_A_ROW;
  }

  send(): void {
    if (this.#isOut) return void this.#late++;
    this.#isOut = true;
    submit(byte, () => (this.#isOut = false));
    // The immediate lets the answer in first, however long the loop was held.
    setTimeout(() => setImmediate(() => (this.#late = this.#isOut ? this.#late + 1 : 0)), PATIENCE_MS).unref();
  }

  reset(): void {
    this.#late = 0;
  }
}
