import type { Node, Site } from '../analyzer/link/graph.js';
import { LibraryToken } from '../analyzer/link/tokens.js';
import type { ApiPath } from '../analyzer/models/row.js';
import type { Program } from '../analyzer/program.js';

/** The assignments to a property of some library's value, such as `server.headersTimeout = 0`. */
export function assignmentsTo(program: Program, owner: ApiPath, key: string): { site: Site; value: Node }[] {
  const { catalogue, heap } = program.linked.linker;
  const owners = catalogue.declare(owner);
  return (heap.storesByKey.get(key) ?? []).filter(({ site }) => {
    const made = site.frame.fn.code[site.id];
    const tokens = made?.op === 'store' ? site.frame.node(made.object).tokens : [];
    return tokens.some(
      (token) => token instanceof LibraryToken && token.api.lineage.some((api) => owners.includes(api)),
    );
  });
}
