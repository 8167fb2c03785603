import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { at } from '../ir.js';
import type { LoweredFile } from '../ir.js';
import type { Site } from '../link/graph.js';
import { lowerFile } from '../lower/index.js';
import type { Place } from '../result.js';
import { readText } from '../text.js';
import { causeOf } from './disk.js';
import { SOURCE_FILE } from './walk.js';

const MAX_SOURCE_BYTES = 4 * 2 ** 20;
/** JSON is read for the limits and patterns in it; a larger file is data. */
const MAX_JSON_BYTES = 256 * 2 ** 10;
const MAX_NESTING = 500;

export interface SourceModule extends LoweredFile {
  /** Absolute and real. */
  path: string;
  text: string;
}

/** Reads and lowers each file once, however many packages link it. */
export class ModuleStore {
  private readonly modules = new Map<string, SourceModule | undefined>();

  constructor(
    private readonly skip: (path: string, reason: string) => void,
    private readonly buffers?: ReadonlyMap<string, string>,
  ) {}

  load(path: string): SourceModule | undefined {
    if (!this.modules.has(path)) this.modules.set(path, this.read(path));
    return this.modules.get(path);
  }

  /** The files of code that have been read so far. */
  sources(): SourceModule[] {
    return [...this.modules.values()].filter((module): module is SourceModule => !!module && !isJson(module.path));
  }

  private read(path: string): SourceModule | undefined {
    const refuse = (reason: string): undefined => void this.skip(path, reason);
    if (!SOURCE_FILE.test(path) && !isJson(path) && extname(path) !== '') return undefined;
    let text;
    try {
      const { size } = statSync(path);
      if (isJson(path) && size > MAX_JSON_BYTES) return undefined;
      if (size > MAX_SOURCE_BYTES) return refuse(`larger than ${MAX_SOURCE_BYTES / 2 ** 20} MiB`);
      text = this.buffers?.get(path) ?? readText(path);
    } catch (error) {
      return refuse(`cannot be read (${causeOf(error)})`);
    }
    if (extname(path) === '' && /^#!(?!.*(?:node|tsx|bun))/.test(text)) return undefined;
    if (longestOpeningRun(text) > MAX_NESTING) return refuse(`brackets nested more than ${MAX_NESTING} deep`);
    try {
      const lowered = lowerFile(path, text);
      if (lowered.syntaxError) this.skip(path, `scanned as far as it parses; syntax error on ${lowered.syntaxError}`);
      return { ...lowered, path, text };
    } catch (error) {
      return refuse(
        error instanceof RangeError ? 'nested too deeply to parse' : `cannot be parsed (${causeOf(error)})`,
      );
    }
  }
}

/** Code in a string, as a module whose every instruction stands where that string is run. */
export function embeddedIn({ frame: { module, functionId }, id }: Site, text: string): SourceModule | undefined {
  if (longestOpeningRun(text) > MAX_NESTING) return undefined;
  const span = at(module.layout.spans, functionId).slice(2 * id, 2 * id + 2);
  const { ir } = lowerFile('script.js', text);
  return {
    ...module,
    ir,
    layout: { ...module.layout, spans: ir.functions.map(({ code }) => code.flatMap(() => span)) },
  };
}

const isJson = (path: string): boolean => path.endsWith('.json');

/** A cheap look before the parser, whose lookahead is quadratic in the depth. Other depth overflows its stack. */
function longestOpeningRun(text: string): number {
  let longest = 0;
  for (let run = 0, offset = 0; offset < text.length; offset++) {
    const character = text[offset];
    if (character === '(' || character === '[' || character === '{') longest = Math.max(longest, ++run);
    else if (character === ')' || character === ']' || character === '}') run = 0;
  }
  return longest;
}

/** The place between two offsets of a module; `file` is absolute. */
export function placeIn({ path, layout: { lineStarts } }: SourceModule, start: number, end: number): Place {
  const locate = (offset: number): [line: number, column: number] => {
    let low = 0;
    for (let high = lineStarts.length; high - low > 1;) {
      const middle = (low + high) >> 1;
      if (at(lineStarts, middle) <= offset) low = middle;
      else high = middle;
    }
    return [low + 1, offset - at(lineStarts, low) + 1];
  };
  const [line, column] = locate(start);
  const [endLine, endColumn] = locate(end);
  return { file: path, line, column, endLine, endColumn };
}
