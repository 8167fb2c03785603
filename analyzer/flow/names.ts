import type { Node } from '../link/graph.js';

/** What the code calls a value: the field that it is read from, or its parameter or captured variable. */
export function nameOf({ instruction: made, inflows }: Node): string {
  if (made?.op === 'param' || made?.op === 'outer') return made.name;
  if (made) return made.op === 'load' ? made.key : '';
  return inflows?.[0]?.kind === 'load' ? inflows[0].key : '';
}
