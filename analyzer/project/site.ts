/** Places in the IR, and the way back from them to what people wrote. */
import { at } from '../ir.js';
import type { FunctionIr, Layout, Node } from '../ir.js';
import type { Place, Step } from '../result.js';
import { byText } from './disk.js';
import type { SourceModule } from './modules.js';

/** One placed node of one function, or with no node the function itself. Equal sites are the same object. */
export interface Site {
  module: SourceModule;
  functionId: number;
  at: number;
  node: Node | undefined;
}

export const functionAt = ({ module, functionId }: Site): FunctionIr => at(module.ir.functions, functionId);

/** `file` is absolute. */
export const placeOf = ({ module, functionId, at: index }: Site): Place => ({
  file: module.path,
  ...spanAt(module.layout, functionId, index),
});

export function spanAt({ spans, lineStarts }: Layout, functionId: number, index: number): Omit<Place, 'file'> {
  const [start, end] = [at(at(spans, functionId), 2 * index), at(at(spans, functionId), 2 * index + 1)];
  const [first, last] = [lineAt(lineStarts, start), lineAt(lineStarts, end)];
  return {
    line: first + 1,
    column: start - at(lineStarts, first) + 1,
    endLine: last + 1,
    endColumn: end - at(lineStarts, last) + 1,
  };
}

function lineAt(lineStarts: readonly number[], offset: number): number {
  let low = 0;
  for (let high = lineStarts.length; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (at(lineStarts, middle) <= offset) low = middle;
    else high = middle;
  }
  return low;
}

export const stepAt = (site: Site, note: string): Step => ({ ...placeOf(site), note });

/** Names a site in a way that does not depend on the order in which things were found. */
export const idOf = ({ module, functionId, at: index }: Site): string => `${module.path} ${functionId} ${index}`;

export type Start = Pick<Place, 'file' | 'line' | 'column'>;

export const byPlace = (a: Start, b: Start): number => byText(a.file, b.file) || a.line - b.line || a.column - b.column;
