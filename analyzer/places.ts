/** From instructions back to what people wrote. */
import { at, ELEMENT, KEY } from './ir.js';
import type { FunctionIr, ValueId } from './ir.js';
import type { Site } from './link/graph.js';
import type { Place, Step } from './result.js';

/** `file` is absolute. */
export function placeOf({ frame: { module, functionId }, id }: Site): Place {
  const { spans, lineStarts } = module.layout;
  const [start, end] = [at(at(spans, functionId), 2 * id), at(at(spans, functionId), 2 * id + 1)];
  const [first, last] = [lineAt(lineStarts, start), lineAt(lineStarts, end)];
  return {
    file: module.path,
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

/** The expression behind a value, rebuilt from the IR, so that it reads the same however the code is laid out. */
export function expressionOf(fn: FunctionIr, id: ValueId, depth = 6): string {
  const made = at(fn.code, id);
  const inner = (operand: ValueId): string => expressionOf(fn, operand, depth - 1);
  if (depth < 0) return '…';
  switch (made.op) {
    case 'const':
      return typeof made.value === 'string' ? `'${made.value.slice(0, 60)}'` : String(made.value);
    case 'regex':
      return `/${made.source}/${made.flags}`;
    case 'param':
    case 'outer':
    case 'global':
      return made.name || 'argument';
    case 'import':
      return made.specifier.split('/').at(-1) ?? '';
    case 'load':
      if (made.key === KEY) return `a key of ${inner(made.object)}`;
      return (
        inner(made.object) + (made.key === ELEMENT ? '[…]' : /^\d/.test(made.key) ? `[${made.key}]` : `.${made.key}`)
      );
    case 'store':
      return `${inner(made.object)}.${made.key} = ${inner(made.value)}`;
    case 'call':
      return `${inner(made.callee)}(${made.args.slice(0, 3).map(inner).join(', ')})`;
    case 'concat':
      return made.parts.slice(0, 4).map(inner).join(' + ');
    case 'binary':
      return `${inner(made.left)} ${made.operator} ${inner(made.right)}`;
    case 'await':
      return inner(made.value);
    case 'loop':
      return `for (${inner(made.over ?? made.test ?? 0)})`;
    default:
      return '…';
  }
}
