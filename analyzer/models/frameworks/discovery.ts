/** What the `discover` steps of several frameworks share. */
import { ELEMENT } from '../../ir.js';
import type { Call, Node, Registration, Site, Slot } from '../../link/graph.js';
import type { Heap } from '../../link/heap.js';
import type { Linker } from '../../link/linker.js';
import { LibraryToken, ObjectToken, StateToken } from '../../link/tokens.js';
import type { FunctionToken, Store, Token } from '../../link/tokens.js';
import type { Discovery } from '../index.js';
import type { ApiPath } from '../row.js';

/** Work that must wait until linking is at rest, because it reads options or folds strings. */
export class Agenda {
  private readonly soon: (() => void)[] = [];
  private readonly late: (() => void)[] = [];

  atRest(work: () => void): void {
    this.soon.push(work);
  }

  /** When all the package's code is linked. One job is done at each rest, so each sees what the last one led to. */
  atLast(work: () => void): void {
    this.late.push(work);
  }

  readonly step: Discovery = (isLate) => {
    const batch = isLate ? this.late.splice(0, 1) : this.soon.splice(0);
    for (const work of batch) work();
    return batch.length > 0;
  };
}

/** Gives the items that a growing list has gained since it was last asked. */
export function cursorOver<T>(list: () => readonly T[] | undefined): () => T[] {
  let read = 0;
  return () => {
    const fresh = list()?.slice(read) ?? [];
    read += fresh.length;
    return fresh;
  };
}

export const holding = ({ heap }: Linker, site: Site, token: Token): Node => heap.make(heap.synthetic(site), token);

/** A router that no call makes. */
export const newRouter = ({ catalogue }: Linker, type: ApiPath): LibraryToken => new LibraryToken(catalogue.at(type));

/** The router that a plugin is given: one of its own, under a prefix of its parent's. */
export function nest(linker: Linker, parent: LibraryToken, call: Call, path?: string | Node): LibraryToken {
  const inner = new LibraryToken(parent.api, parent, call);
  mount(linker, inner, { site: call, router: parent, path, isPathOptional: true });
  return inner;
}

/** A plugin that registers itself, or seems to, would nest for ever. */
export const isInside = (router: LibraryToken, call: Call): boolean =>
  [...router.ancestry()].filter((outer) => outer.call === call).length > 1;

export const hasRouter = ({ frames }: FunctionToken): boolean =>
  [...frames.values()].some((frame) => frame.param(0).tokens.some((token) => token instanceof LibraryToken));

export function mount(
  linker: Linker,
  inner: LibraryToken,
  where: Pick<Registration, 'site' | 'router' | 'path' | 'isPathOptional'>,
): void {
  const items = [holding(linker, where.site, inner)];
  linker.registry.open({ ...where, kind: 'middleware', framework: inner.api.library, items });
}

/** An object that is made anew for each request, and takes on the fields of whatever is given to `extend`. */
export class RequestState {
  readonly node: Node;

  constructor(
    private readonly linker: Linker,
    site: Site,
  ) {
    this.node = holding(linker, site, new StateToken());
  }

  extend(source: Node): void {
    this.linker.heap.spread(this.node, { source, except: [], site: source });
  }
}

/** Whether the package imports or depends on a package of such a name. */
export const usesAny = ({ imports, unit }: Linker, names: RegExp): boolean =>
  imports.external.some(({ specifier }) => names.test(specifier)) ||
  Object.keys(unit.manifest?.dependencies ?? {}).some((name) => names.test(name));

/** Calls back for each named field that the scanned code gives the objects in a slot, spread and inherited ones too. */
export function watchMembers(heap: Heap, slot: Slot, watcher: (key: string, value: Node, site: Site) => void): void {
  const seen = new Set<Token | Store>();
  const visit = (holders: Slot): void =>
    heap.watch(holders, (holder) => {
      if (seen.has(holder) || !(holder instanceof ObjectToken)) return;
      seen.add(holder);
      visit(heap.parentsOf(holder));
      heap.watchFields(holder, (key, field) =>
        heap.watch(field, () => {
          for (const store of holder.stores.filter((one) => one.key === key && !seen.has(one))) {
            seen.add(store);
            if (key !== ELEMENT) watcher(key, store.value, store.site);
          }
        }),
      );
    });
  visit(slot);
}
