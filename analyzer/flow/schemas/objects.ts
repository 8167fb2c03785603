/** Reads the object and array literals that schemas are written in. */
import { ELEMENT } from '../../ir.js';
import type { Node } from '../../link/graph.js';
import { isList } from '../../link/registry.js';
import { ObjectToken } from '../../link/tokens.js';
import type { Store, Token } from '../../link/tokens.js';

/** The object, then all that is spread into it or that it inherits from. */
export function withParents(token: Token): Token[] {
  const holders = new Set([token]);
  for (const { parents } of holders) for (const parent of parents?.tokens.toReversed() ?? []) holders.add(parent);
  return [...holders];
}

/** Its named fields; its own hide those that are spread into it. */
export function fieldsOf(token: Token): Map<string, Store> {
  const stores = withParents(token).flatMap((holder) => (holder instanceof ObjectToken ? holder.stores : []));
  const named = stores.toReversed().map((store) => [nameOf(store), store] as const);
  return new Map(named.filter(([name]) => name !== ELEMENT));
}

/** `[Segments.BODY]: schema` is the field `body`. */
function nameOf({ key, index }: Store): string {
  const made = index?.instruction;
  return made?.op === 'load' && /^[A-Z]+$/.test(made.key) ? made.key.toLowerCase() : key;
}

/** The values themselves, or the elements of those that are arrays. */
export const flattened = (nodes: Node[]): Node[] =>
  nodes.flatMap((node) => {
    const lists = node.tokens.filter(isList).flatMap(withParents);
    return lists.length > 0 ? lists.flatMap(({ stores }) => stores.map(({ value }) => value)) : [node];
  });
