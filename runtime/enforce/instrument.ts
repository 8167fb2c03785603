import type { Shift } from '../stacks/columns.js';
import { INSERTED, type Insertion } from './insertions.js';

export interface Instrumented {
  code: string;
  /** Only those that move something: most checks end their line. */
  shifts: Shift[];
}

const replaceMatches = RegExp.prototype[Symbol.replace];
const [LF, CR, LINE_SEPARATOR, PARAGRAPH_SEPARATOR] = [0x0a, 0x0d, 0x2028, 0x2029];

export function insert(source: string, insertions: Insertion[]): Instrumented {
  const pieces: string[] = [];
  const shifts: Shift[] = [];
  let [copied, line, column] = [0, 1, 1];
  for (const [offset, text] of insertions) {
    pieces.push(source.slice(copied, offset), text);
    for (; copied < offset; copied++, column++) {
      if (!endsLine(source, copied)) continue;
      line++;
      column = 0;
    }
    const next = source.charCodeAt(offset);
    if (next !== LF && next !== CR) shifts.push([line, column, text.length]);
    column += text.length;
  }
  pieces.push(source.slice(copied));
  return { code: pieces.join(''), shifts };
}

function endsLine(source: string, offset: number): boolean {
  const unit = source.charCodeAt(offset);
  if (unit === CR) return source.charCodeAt(offset + 1) !== LF;
  return unit === LF || unit === LINE_SEPARATOR || unit === PARAGRAPH_SEPARATOR;
}

export function isInstrumented(code: string): boolean {
  return code.includes('__ehp');
}

/** The source as it was written. */
export function withoutInsertions(code: string): string {
  return isInstrumented(code) ? replaceMatches.call(INSERTED, code, () => '') : code;
}
