/** `@nestjs/passport`: `AuthGuard('local')` runs `validate` of the class that extends `PassportStrategy(Strategy)`. */
import { Folder } from '../../../fold/folder.js';
import type { Call, Node } from '../../../link/graph.js';
import type { Linker } from '../../../link/linker.js';
import { ForeignToken, FunctionToken, LibraryToken, ObjectToken } from '../../../link/tokens.js';
import type { Token } from '../../../link/tokens.js';
import type { ApiPath } from '../../row.js';
import { holding } from '../discovery.js';
import { classesIn } from './classes.js';

/** What the client writes of `validate`'s arguments. Other strategies get theirs from a signed token or a provider. */
const CREDENTIALS: Record<string, ApiPath[]> = {
  local: ['nest#FormField:', 'nest#FormField:'],
  http: ['nest#Header:', 'nest#Header:'],
  headerapikey: ['nest#Header:'],
  custom: ['express#Request:'],
};

/** Gives the calls of `validate` that a guard leads to. */
export function strategiesBehind(linker: Linker, guard: Token): { instance: Node; params: ApiPath[] }[] {
  const asking = baseCall(guard instanceof ObjectToken ? guard.owner : guard, 'AuthGuard');
  if (!asking) return [];
  const folder = new Folder();
  const asked = folder.constants(asking.args[0]).flat();
  return classesIn(linker.closures).flatMap((owner) => {
    const [strategy, name] = baseCall(owner, 'PassportStrategy')?.args ?? [];
    const kind = /passport-([a-z]+)/.exec(strategy?.tokens.map(packageOf).join() ?? '')?.[1] ?? '';
    if (!strategy || !asked.includes(name ? folder.texts(name)[0] : kind)) return [];
    return { instance: holding(linker, owner.site, linker.heap.instanceOf(owner)), params: CREDENTIALS[kind] ?? [] };
  });
}

/** The call of that name which made the class, or a class that it extends. */
function baseCall(token: Token | undefined, name: string): Call | undefined {
  const classes = new Set([token]);
  for (const one of classes) {
    if (one instanceof LibraryToken && one.parent?.api.name === name) return one.call;
    if (one instanceof FunctionToken) for (const parent of one.parents?.tokens ?? []) classes.add(parent);
  }
  return undefined;
}

const packageOf = (token: Token): string =>
  token instanceof ForeignToken ? token.specifier : token instanceof LibraryToken ? token.api.library : '';
