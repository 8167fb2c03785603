/** Cuts a file into JSON texts, whether it is JSON lines, one document, or several documents in a row. */
import { InputError } from '../../analyzer/errors.js';
import { decoderFor } from '../../analyzer/text.js';
import { Nesting } from './nesting.js';

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export interface JsonText {
  text: string;
  firstLine: number;
  /** Set where the text is one sound line, which has been parsed already. */
  value?: unknown;
}

/** A document is parsed whole, so it has a limit. A file of JSON lines has none. */
const LARGEST_DOCUMENT = 256 * 2 ** 20;

/** Anything but punctuation, or a string, which may be a key. */
const STARTS_VALUE = /^[^"\]},:]/;

/** Yields the texts that each chunk completes. */
export async function* jsonTextsIn(chunks: Chunks): AsyncGenerator<JsonText[]> {
  const cutter = new Cutter();
  // Decoding in one go is several times quicker, and most files are one chunk.
  const stream = !Array.isArray(chunks) || chunks.length > 1;
  let decoder;
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    yield cutter.write(decoder.decode(chunk, { stream }));
  }
  yield cutter.end();
}

/**
 * A text runs until its brackets close. A streaming parser would stop at the first error; here a text that breaks off
 * must not swallow those after it, so it is cut wherever a line opened a value that the grammar had no place for.
 */
class Cutter {
  #unfinishedLine = '';
  #lineNumber = 0;
  #nesting = new Nesting();
  #held: string[] = [];
  #heldLength = 0;
  /** The place of the last held line that is not blank. */
  #lastWritten = 0;
  /** The held lines that open such a value. If the brackets close after all, it only lacked a comma. */
  #seams = new Set<number>();
  #done: JsonText[] = [];

  write(text: string): JsonText[] {
    const [first = '', ...rest] = text.split('\n');
    this.#unfinishedLine += first;
    for (const next of rest) {
      this.#take(this.#unfinishedLine);
      this.#unfinishedLine = next;
    }
    if (this.#isOverLimit && this.#seams.size > 0) this.#cutAtSeams();
    if (this.#isOverLimit) {
      throw new InputError('a JSON document may be 256 MiB at most: split it, or write one record a line');
    }
    return this.#done.splice(0);
  }

  end(): JsonText[] {
    this.#take(this.#unfinishedLine);
    this.#release();
    return this.#done;
  }

  get #isOverLimit(): boolean {
    return this.#heldLength + this.#unfinishedLine.length > LARGEST_DOCUMENT;
  }

  /** A lone carriage return ends a line too. Trimming also drops the byte order marks that joining files leaves. */
  #take(text: string): void {
    for (const line of text.trimEnd().split('\r')) this.#takeLine(line.trim());
  }

  #takeLine(line: string): void {
    const isMisplaced = STARTS_VALUE.test(line) && !this.#nesting.expectsValue;
    // One of JSON lines can break off just where a value is due, and the next line is still not that value.
    const followsOneLine = this.#held[0]?.startsWith('{') && this.#lastWritten === 0;
    const value = isMisplaced || (followsOneLine && line.startsWith('{')) ? valueIn(line) : undefined;
    if (value) this.#release();
    this.#lineNumber++;
    if (value) this.#done.push({ text: line, firstLine: this.#lineNumber, value });
    else if (line !== '' || this.#held.length > 0) this.#hold(line, isMisplaced);
  }

  #hold(line: string, isMisplaced: boolean): void {
    if (isMisplaced && this.#held.length > 0) this.#seams.add(this.#held.length);
    if (this.#held.length > 0 || /^[[{]/.test(line)) this.#nesting.read(line);
    if (line !== '') this.#lastWritten = this.#held.length;
    this.#held.push(line);
    this.#heldLength += line.length + 1;
    if (this.#nesting.isClosed) this.#release();
  }

  /** Reads the held lines again, starting afresh at each seam. The last piece may stay held. */
  #cutAtSeams(): void {
    const seams = this.#seams;
    const lines = this.#letGo();
    this.#lineNumber -= lines.length;
    for (const [at, line] of lines.entries()) {
      if (seams.has(at)) this.#release();
      this.#takeLine(line);
    }
  }

  #release(): void {
    while (this.#seams.size > 0 && !this.#nesting.isClosed) this.#cutAtSeams();
    if (this.#held.length === 0) return;
    const lines = this.#letGo();
    this.#done.push({ text: lines.join('\n'), firstLine: this.#lineNumber - lines.length + 1 });
  }

  #letGo(): string[] {
    this.#nesting = new Nesting();
    this.#seams = new Set();
    this.#heldLength = 0;
    return this.#held.splice(0);
  }
}

function valueIn(line: string): object | undefined {
  try {
    return /^[[{]/.test(line) && '}]'.includes(line.slice(-1)) ? (JSON.parse(line) as object) : undefined;
  } catch {
    return undefined;
  }
}
