/** Cuts a file into JSON texts, whether it is JSON lines, one document, or several documents in a row. */
import { InputError } from '../../analyzer/errors.js';
import { decoderFor } from '../../analyzer/text.js';

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export interface JsonText {
  text: string;
  firstLine: number;
}

/** A document is parsed whole, so it has a limit. A file of JSON lines has none. */
const LARGEST_DOCUMENT = 256 * 2 ** 20;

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

/** Goes by layout and not by brackets, so that a line which breaks off does not swallow those after it. */
class Cutter {
  #unfinishedLine = '';
  #lineNumber = 0;
  #held: string[] = [];
  #heldLength = 0;
  #lastHeld = '';
  #done: JsonText[] = [];

  write(text: string): JsonText[] {
    const [first = '', ...rest] = text.split('\n');
    this.#unfinishedLine += first;
    for (const next of rest) {
      this.#take(this.#unfinishedLine);
      this.#unfinishedLine = next;
    }
    if (this.#heldLength + this.#unfinishedLine.length > LARGEST_DOCUMENT) {
      throw new InputError('a JSON document may be 256 MiB at most: split it, or write one record a line');
    }
    return this.#done.splice(0);
  }

  end(): JsonText[] {
    this.#take(this.#unfinishedLine);
    this.#release();
    return this.#done;
  }

  /** A lone carriage return ends a line too. */
  #take(text: string): void {
    for (const line of text.trimEnd().split('\r')) this.#takeLine(line);
  }

  #takeLine(rawLine: string): void {
    // Trimming also drops the byte order marks that joining files leaves behind.
    const line = rawLine.trim();
    if (line !== '' && !this.#continuesWith(line, /^[ \t]/.test(rawLine))) this.#release();
    this.#lineNumber++;
    if (line === '' && this.#held.length === 0) return;
    this.#held.push(line);
    this.#heldLength += line.length + 1;
    this.#lastHeld = line || this.#lastHeld;
  }

  #continuesWith(line: string, isIndented: boolean): boolean {
    const [first = ''] = this.#held;
    if (!/^[[{]/.test(first)) return false;
    const isAfterOneLine = first === this.#lastHeld && first.startsWith('{');
    if (isAfterOneLine && line.startsWith('{') && line.endsWith('}')) return false;
    return isIndented || /^["\]},]/.test(line) || '[,:'.includes(this.#lastHeld.slice(-1));
  }

  #release(): void {
    if (this.#held.length === 0) return;
    this.#done.push({ text: this.#held.join('\n'), firstLine: this.#lineNumber - this.#held.length + 1 });
    this.#held = [];
    this.#heldLength = 0;
  }
}
