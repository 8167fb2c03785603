import type { Place } from '../events.js';

/** What the main thread says about the code that it is running. */
export interface Note extends Place {
  timeoutMs: number;
  startUp: boolean;
}

const { parse, stringify } = JSON;
const NOTE_BYTES = 64 * 1024;

/** The memory that the main thread and the watchdog share: a stuck thread cannot answer a message. */
export class Board {
  /** Raised by the watchdog every few milliseconds; instrumented code looks at the clock when it sees it. */
  readonly flag: Int32Array;
  /** Raised by the watchdog when it has posted a stall for the main thread to close. */
  readonly mail: Int32Array;
  /** When the main thread was last between two callbacks; 0 until it first is. */
  readonly lastBeat: Float64Array;
  /** The start and the limit of a `withTimeout` stretch that is stricter than its callback; zeros outside one. */
  readonly stretch: Float64Array;
  /** Left by a wrapper before a native call, in which the thread cannot be asked. */
  readonly call: NoteSlot;
  /** The answer to the watchdog's latest probe. */
  readonly answer: NoteSlot;

  constructor(readonly memory = new SharedArrayBuffer(32 + 2 * NOTE_BYTES)) {
    this.flag = new Int32Array(memory, 0, 1);
    this.mail = new Int32Array(memory, 4, 1);
    this.lastBeat = new Float64Array(memory, 8, 1);
    this.stretch = new Float64Array(memory, 16, 2);
    this.call = new NoteSlot(memory, 32);
    this.answer = new NoteSlot(memory, 32 + NOTE_BYTES);
  }
}

class NoteSlot {
  readonly #length: Int32Array;
  readonly #bytes: Buffer;

  constructor(memory: SharedArrayBuffer, offset: number) {
    this.#length = new Int32Array(memory, offset, 1);
    this.#bytes = Buffer.from(memory, offset + 4, NOTE_BYTES - 4);
  }

  get isEmpty(): boolean {
    return Atomics.load(this.#length, 0) === 0;
  }

  write(note: Note): void {
    const text = stringify(note);
    if (Buffer.byteLength(text) <= this.#bytes.length) Atomics.store(this.#length, 0, this.#bytes.write(text));
    else if (note.stack.length > 0) this.write({ ...note, stack: note.stack.slice(0, note.stack.length >> 1) });
  }

  read(): Note | undefined {
    try {
      return parse(this.#bytes.toString('utf8', 0, Atomics.load(this.#length, 0))) as Note;
    } catch {
      // Empty, or overwritten while it was being read.
      return undefined;
    }
  }

  clear(): void {
    Atomics.store(this.#length, 0, 0);
  }
}
