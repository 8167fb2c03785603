/** From a file's bytes to its records. A broken record is named by its line, and costs none of the others. */
import { parse, printParseErrorCode, visit, type JSONPath, type JSONVisitor } from 'jsonc-parser';
import { decoderFor } from '../../analyzer/text.js';
import type { SourceRecord } from '../advisory.js';
import { readingsOf, type Reading } from '../formats/index.js';
import { jsonTextsIn, type Chunks, type JsonText } from './json-texts.js';

export type Found = { record: SourceRecord } | { line: number; reason: string };

const LENIENT = { allowTrailingComma: true };

/** Yields what each chunk of a file completes. A file that yields nothing is empty. */
export async function* recordsInFile(chunks: Chunks): AsyncGenerator<Found[]> {
  // An export is a quarter of a million small, sound files, which need no cutting into lines.
  const [whole] = Array.isArray(chunks) && chunks.length === 1 ? (chunks as Uint8Array[]) : [];
  const flawless = whole && flawlessRecordsIn(decoderFor(whole).decode(whole));
  if (flawless) return yield flawless;
  for await (const texts of jsonTextsIn(chunks)) if (texts.length > 0) yield texts.flatMap(recordsIn);
}

function recordsIn({ text, firstLine, value: parsed }: JsonText): Found[] {
  if (!/^[[{]/.test(text)) return [{ line: firstLine, reason: 'not a JSON object or array' }];
  try {
    const { value, isValid } = parsed ? { value: parsed, isValid: true } : parseLeniently(text);
    const readings = [...readingsOf(value)];
    return isValid && readings.every((reading) => 'record' in reading) ? readings : locate(readings, text, firstLine);
  } catch (error) {
    if (error instanceof RangeError) return [{ line: firstLine, reason: 'JSON nested too deeply' }];
    throw error;
  }
}

/** The records of a text that is one flawless document; undefined for any other. */
function flawlessRecordsIn(text: string): Found[] | undefined {
  try {
    const readings = [...readingsOf(JSON.parse(text))];
    return readings.every((reading) => 'record' in reading) ? readings : undefined;
  } catch {
    return undefined;
  }
}

function parseLeniently(text: string): { value: unknown; isValid: boolean } {
  try {
    return { value: JSON.parse(text), isValid: true };
  } catch {
    return { value: parse(text, [], LENIENT), isValid: false };
  }
}

/** Walks the text again, to give each problem a line, and to turn down each record that has a syntax error in it. */
function locate(readings: Reading[], text: string, firstLine: number): Found[] {
  const spots = readings.map((reading) => ({ reading, line: 0, depth: 0, syntaxError: '' }));
  const spotByPath = new Map(spots.map((spot) => [spot.reading.path.join('\0'), spot]));
  let inside: (typeof spots)[number] | undefined;
  let depth = 0;
  let stray: Found | undefined;

  const arrive = (line: number, path: () => JSONPath): typeof inside => {
    const spot = spotByPath.get(path().join('\0'));
    return spot && Object.assign(spot, { line, depth });
  };
  const begin: JSONVisitor['onObjectBegin'] = (_offset, _length, line, _column, path) => {
    depth++;
    inside ??= arrive(line, path);
  };
  const end = (offset: number): void => {
    if (inside?.depth !== depth--) return;
    if (offset >= text.length) inside.syntaxError = 'it breaks off';
    inside = undefined;
  };
  const visitor: JSONVisitor = {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: end,
    onArrayEnd: end,
    onLiteralValue: (_value, _offset, _length, line, _column, path) => inside ?? arrive(line, path),
    onError(code, _offset, _length, line) {
      const error = printParseErrorCode(code)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase();
      if (inside) inside.syntaxError ||= error;
      else stray ??= { line: firstLine + line, reason: `invalid JSON: ${error}` };
    },
  };
  visit(text, visitor, LENIENT);

  const found = spots.map(({ reading, line, syntaxError }): Found => {
    if (syntaxError) return { line: firstLine + line, reason: `invalid JSON: ${syntaxError}` };
    return 'record' in reading ? reading : { line: firstLine + line, reason: reading.problem };
  });
  return stray && !spots.some((spot) => spot.syntaxError) ? [...found, stray] : found;
}
