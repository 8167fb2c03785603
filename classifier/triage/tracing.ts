import type { ScanResult } from '../../analyzer/result.js';
import type { Answer, Usage, Use } from '../../analyzer/use.js';

/** One thing that requests ask of a library, and what the library's code does with it. */
export interface Followed {
  use: Use;
  answer: Answer;
  /** The folder of each copy that the use may get to, by `name@version`. */
  folders: ReadonlyMap<string, string>;
}

/** A scan of a project, with its requests followed into the packages that lead to an advisory. */
export interface Tracing extends Record<Exclude<keyof Usage, 'uses' | 'folders'>, ReadonlySet<string>> {
  result: ScanResult;
  followed: Followed[];
  /** The folder of each copy that is there to be read, by `name@version`. */
  installed: ReadonlyMap<string, string>;
  /** How to show an absolute path. */
  pathOf(file: string): string;
}
