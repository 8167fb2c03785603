import type { Place } from '../analyzer/result.js';
import { visible } from './escape.js';

/** A line of code, safe to show and cut to fit. On a line of context all the text is in `before`. */
export interface ExcerptLine {
  number: number;
  before: string;
  marked: string;
  after: string;
}

export interface ExcerptShape {
  /** Lines to show above and below the place. */
  context: number;
  /** The most columns that a line may take. */
  width: number;
  /** Columns that a text takes; by default, its length. */
  measure?: (text: string) => number;
}

export type Excerpts = (place: Place, shape: ExcerptShape) => ExcerptLine[];

const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/;
const TAB = '  ';

/** Cuts excerpts from the scanned files, splitting each file once. An unknown file or line gives no lines. */
export function excerptsFrom(sourceOf: (file: string) => string | undefined): Excerpts {
  const files = new Map<string, string[]>();
  return (place, shape) => {
    if (!files.has(place.file)) files.set(place.file, sourceOf(place.file)?.split(LINE_BREAK) ?? []);
    return excerpt(files.get(place.file) ?? [], place, shape);
  };
}

function excerpt(lines: string[], place: Place, shape: ExcerptShape): ExcerptLine[] {
  if (place.line > lines.length) return [];
  const first = Math.max(1, place.line - shape.context);
  const rows = lines.slice(first - 1, place.line + shape.context).map((text, index) => ({ text, at: first + index }));
  const filled = rows.filter(({ text, at }) => at === place.line || text.trim() !== '');
  const indent = Math.min(place.column - 1, ...filled.map(({ text }) => text.length - text.trimStart().length));
  const fitter = new Fitter(shape);

  return rows
    .filter(({ at }) => at >= (filled[0]?.at ?? 0) && at <= (filled.at(-1)?.at ?? 0))
    .map(({ text: whole, at }) => {
      const text = whole.trimEnd();
      if (at !== place.line) return { number: at, before: fitter.head(text.slice(indent)), marked: '', after: '' };
      const start = place.column - 1;
      const end = place.endLine === at ? Math.max(start, place.endColumn - 1) : text.length;
      return { number: at, ...fitter.around(text.slice(indent, start), text.slice(start, end), text.slice(end)) };
    });
}

/** Fits text to a width. It looks only at what can be shown, so a minified line of megabytes costs no more. */
class Fitter {
  readonly #width: number;
  readonly #measure: (text: string) => number;

  constructor({ width, measure = (text) => text.length }: ExcerptShape) {
    this.#width = width;
    this.#measure = measure;
  }

  head(text: string, room = this.#width): string {
    return this.#fit(text, room, 'head');
  }

  /** The mark keeps up to half of the width, and the two sides share the rest. */
  around(before: string, marked: string, after: string): Omit<ExcerptLine, 'number'> {
    const taken = (text: string, most: number): number => this.#measure(this.head(text, most));
    const shownMark = this.head(marked, this.#width - taken(before, this.#width / 4) - taken(after, this.#width / 4));
    const room = this.#width - this.#measure(shownMark);
    const shownBefore = this.#fit(before, room - taken(after, room / 3), 'tail');
    return { before: shownBefore, marked: shownMark, after: this.head(after, room - this.#measure(shownBefore)) };
  }

  #fit(text: string, room: number, keep: 'head' | 'tail'): string {
    const reach = 2 * this.#width + 2;
    const near = keep === 'head' ? text.slice(0, reach) : text.slice(-reach);
    const whole = shown(near);
    if (near.length === text.length && this.#measure(whole) <= room) return whole;

    const kept = ['…'];
    let used = 1;
    for (const char of keep === 'head' ? near : [...near].reverse()) {
      used += Math.max(1, this.#measure(shown(char)));
      if (used > room) break;
      kept.splice(keep === 'head' ? -1 : 1, 0, shown(char));
    }
    return kept.join('');
  }
}

const shown = (code: string): string => visible(code.replaceAll('\t', TAB));
