import { extname } from 'node:path';
import { at } from '../ir.js';
import type { LoweredFile } from '../ir.js';
import { causeOf } from './disk.js';
import type { Skip } from './disk.js';
import { isJson, SOURCE_FILE } from './file-names.js';
import type { Site } from './site.js';
import { TOO_LARGE } from './snapshot.js';
import type { Files } from './snapshot.js';

/** JSON is read for the limits and patterns in it; a larger file is data. */
const MAX_JSON_LENGTH = 256 * 2 ** 10;

export interface SourceModule extends LoweredFile {
  /** Absolute and real. */
  path: string;
  /** Asking for it makes the result depend on the file's every character. */
  text: () => string;
}

/** Gives a file's IR, or why it has none. */
export type Lowerer = (path: string, text: string) => LoweredFile | { refusal: string };

/** The files that one package's analysis has read. */
export class ModuleStore {
  private readonly modules = new Map<string, SourceModule | undefined>();

  constructor(
    private readonly files: Files,
    readonly lower: Lowerer,
    /** Why each file was not read, or not all of it. */
    private readonly skipped: Map<string, string>,
  ) {}

  private readonly skip: Skip = (path, reason) => void this.skipped.set(path, reason);

  load(path: string): SourceModule | undefined {
    if (!this.modules.has(path)) this.modules.set(path, this.read(path));
    return this.modules.get(path);
  }

  /** Changes a module in place, so that each site in it is where the new text has it. */
  revise(module: SourceModule, lowered: LoweredFile): void {
    Object.assign(module, lowered);
    this.noteSyntaxError(module.path, lowered);
  }

  /** The files of code that have been read so far. */
  sources(): SourceModule[] {
    return [...this.modules.values()].filter((module): module is SourceModule => !!module && !isJson(module.path));
  }

  /** Code that is in no file of the project's. */
  embedded(path: string, text: string): SourceModule {
    const lowered = this.lower(path, text);
    return 'refusal' in lowered ? this.embedded(path, '') : { ...lowered, path, text: () => text };
  }

  /** The script between the two `---` lines that start an Astro page. */
  frontMatterOf(path: string): SourceModule | undefined {
    const text = this.files.textOrSkip(path, this.skip) ?? '';
    const end = text.trimStart().startsWith('---') ? text.indexOf('\n---') : -1;
    return end < 0 ? undefined : { ...this.embedded('page.ts', text.slice(0, end).replace('---', '   ')), path };
  }

  /** Code in a string, as a module whose every node stands where that string is run. */
  embeddedIn({ module, functionId, at: index }: Site, text: string): SourceModule {
    const { ir, layout } = this.embedded('script.js', text);
    const span = at(module.layout.spans, functionId).slice(2 * index, 2 * index + 2);
    const spans = layout.spans.map((offsets) => offsets.map((_, side) => at(span, side % 2)));
    return { ...module, ir, layout: { ...module.layout, spans } };
  }

  private read(path: string): SourceModule | undefined {
    const text = this.codeIn(path);
    if (text === undefined) return undefined;
    const lowered = this.lower(path, text);
    if ('refusal' in lowered) return void this.skip(path, lowered.refusal);
    this.noteSyntaxError(path, lowered);
    return { ...lowered, path, text: () => this.files.text(path) };
  }

  private noteSyntaxError(path: string, { syntaxError }: LoweredFile): void {
    if (syntaxError) this.skip(path, `scanned as far as it parses; syntax error on ${syntaxError}`);
    else this.skipped.delete(path);
  }

  private codeIn(path: string): string | undefined {
    const isScript = extname(path) === '';
    if (!SOURCE_FILE.test(path) && !isJson(path) && !isScript) return undefined;
    try {
      // A script's first line, which is a comment, says whether it is for Node.
      const text = isScript ? this.files.text(path) : this.files.code(path);
      const isOther = isJson(path) ? text.length > MAX_JSON_LENGTH : isScript && /^#!(?!.*(?:node|tsx|bun))/.test(text);
      return isOther ? undefined : text;
    } catch (error) {
      const cause = causeOf(error);
      if (cause !== TOO_LARGE) this.skip(path, `cannot be read (${cause})`);
      else if (!isJson(path)) this.skip(path, cause);
      return undefined;
    }
  }
}
