import type { Call, Node } from '../link/graph.js';
import { ObjectToken } from '../link/tokens.js';
import type { Outcome } from './checks.js';
import { factsAbout } from './limits.js';
import type { Fact } from './limits.js';
import { PATH_FORMS } from './traits.js';

const FINDS_ONE = /^find(?:Unique|First|One|OneBy|ById|ByPk)(?<throws>OrThrow|OrFail)?$/;

/** A name may be one that the client chose earlier. */
const ID = /^_?(?:uu)?id$|I[dD]$|_id$/;

/** An id that a database has a record for is stored data, and no path of the client's making. */
export function foundInStore({ name, args: [key] }: Call, outcome: Outcome): Fact[] {
  const finder = FINDS_ONE.exec(name);
  const isFound = finder && (outcome === 'truthy' || finder.groups?.throws);
  return isFound && key ? valuesIn(key).flatMap((value) => factsAbout(value, { stops: PATH_FORMS })) : [];
}

/** `id`, `{ id }` or `{ where: { id } }`; not what stands under an operator. */
function valuesIn(key: Node): Node[] {
  if (!(key.made instanceof ObjectToken)) return [key];
  const where = key.made.stores.find((store) => store.key === 'where');
  return where && where.value !== key
    ? valuesIn(where.value)
    : key.made.stores.filter((store) => ID.test(store.key)).map(({ value }) => value);
}
