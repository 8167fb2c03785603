import type { HotLine, Place } from '../events.js';
import { now } from '../time.js';

/** What the main thread says about the code that it is running. */
export interface Note extends Place {
  timeoutMs: number;
  startUp: boolean;
}

export const MAIL = { none: 0, coming: 1, posted: 2 };

const { parse, stringify } = JSON;
const NOTE_BYTES = 64 * 1024;
const HEAD_BYTES = 48;
/** A watchdog that is this late for its next look has been paused, and the main thread with it. */
const PAUSE_MS = 100;

/** The memory that the main thread and the watchdog share: a stuck thread cannot answer a message. */
export class Board {
  /** Raised by the watchdog every few milliseconds; instrumented code looks at the clock when it sees it. */
  readonly flag: Int32Array;
  /** One of `MAIL`: whether the watchdog has a stall for the main thread to close. */
  readonly mail: Int32Array;
  /** When the main thread was last between two callbacks; 0 until it first is. */
  readonly lastBeat: Float64Array;
  /** The start and the limit of a `withTimeout` stretch that is stricter than its callback; zeros outside one. */
  readonly stretch: Float64Array;
  /** Left by a wrapper before a native call, in which the thread cannot be asked. */
  readonly call: Slot<Note>;
  /** The answer to the watchdog's latest probe. */
  readonly answer: Slot<Note>;
  /** Where the stall that was last reported has spent its time so far. */
  readonly hotLines: Slot<HotLine[]>;
  /** When the watchdog last looked, and the length of all the pauses before that. */
  readonly #pulse: Float64Array;

  constructor(readonly memory = new SharedArrayBuffer(HEAD_BYTES + 3 * NOTE_BYTES)) {
    this.flag = new Int32Array(memory, 0, 1);
    this.mail = new Int32Array(memory, 4, 1);
    this.lastBeat = new Float64Array(memory, 8, 1);
    this.stretch = new Float64Array(memory, 16, 2);
    this.#pulse = new Float64Array(memory, 32, 2);
    const shorter = (note: Note): Note | undefined =>
      note.stack.length > 0 ? { ...note, stack: note.stack.slice(0, note.stack.length >> 1) } : undefined;
    this.call = new Slot(memory, HEAD_BYTES, shorter);
    this.answer = new Slot(memory, HEAD_BYTES + NOTE_BYTES, shorter);
    this.hotLines = new Slot(memory, HEAD_BYTES + 2 * NOTE_BYTES, (lines) => lines.slice(0, -1));
  }

  /** A clock that stands still while the whole process does, as under SIGSTOP or when its machine is moved. */
  awakeTime(): number {
    const time = now();
    const pulse = this.#pulse;
    return Math.min(time, pulse[0] ? pulse[0] + PAUSE_MS : time) - (pulse[1] ?? 0);
  }

  /** For the watchdog, at each look. */
  notePulse(): void {
    const time = now();
    const [last = 0, paused = 0] = this.#pulse;
    // In this order, so that a reader in between is behind and not ahead.
    if (last > 0) this.#pulse[1] = paused + Math.max(time - last - PAUSE_MS, 0);
    this.#pulse[0] = time;
  }
}

class Slot<T> {
  readonly #length: Int32Array;
  readonly #bytes: Buffer;

  constructor(
    memory: SharedArrayBuffer,
    offset: number,
    /** For a value that does not fit. */
    private readonly shorten: (value: T) => T | undefined,
  ) {
    this.#length = new Int32Array(memory, offset, 1);
    this.#bytes = Buffer.from(memory, offset + 4, NOTE_BYTES - 4);
  }

  get isEmpty(): boolean {
    return Atomics.load(this.#length, 0) === 0;
  }

  write(value: T | undefined): void {
    if (value === undefined) return;
    const text = stringify(value);
    if (Buffer.byteLength(text) <= this.#bytes.length) Atomics.store(this.#length, 0, this.#bytes.write(text));
    else this.write(this.shorten(value));
  }

  read(): T | undefined {
    try {
      return parse(this.#bytes.toString('utf8', 0, Atomics.load(this.#length, 0))) as T;
    } catch {
      // Empty, or overwritten while it was being read.
      return undefined;
    }
  }

  clear(): void {
    Atomics.store(this.#length, 0, 0);
  }
}
