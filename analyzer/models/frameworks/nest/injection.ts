/** Providers that are not simply a class: `{ provide: TOKEN, useClass: Other }`. The rest is told by type annotations. */
import { Folder } from '../../../fold/folder.js';
import { instructionAt } from '../../../link/graph.js';
import type { Node } from '../../../link/graph.js';
import type { Linker } from '../../../link/linker.js';
import { watchItems } from '../../../link/registry.js';
import { FunctionToken } from '../../../link/tokens.js';
import type { Store } from '../../../link/tokens.js';
import { holding } from '../discovery.js';
import { classesIn, memberOf, paramOf } from './classes.js';
import type { Mark } from './classes.js';

/** A class, a string, or the place where a symbol is made. */
type Key = FunctionToken | string | Node;

export class Injector {
  private readonly provided = new Map<Key, Node>();

  constructor(private readonly linker: Linker) {}

  /** Takes the `provide` field of a provider. Gives what it provides, and the last name in its token. */
  provide({ site, value: token }: Store): { name?: string; value: Node } {
    const { heap, calls } = this.linker;
    const made = instructionAt(site);
    const provider = site.frame.node(made.op === 'store' ? made.object : 0);
    const written = (key: string): Node[] => new Folder().fields(provider, key).map((store) => store.value);
    const value = heap.synthetic(site);
    for (const from of written('useValue')) heap.feed(value, { kind: 'copy', from, site });
    for (const other of written('useExisting')) heap.flow(this.valueOf(other), value);
    for (const owner of written('useClass')) heap.flow(instancesOf(this.linker, owner), value);
    const injected = written('inject').flatMap(
      (list) => list.made?.stores.map((item) => this.valueOf(item.value)) ?? [],
    );
    for (const factory of written('useFactory'))
      calls.connect(factory, { args: injected, result: value, timing: 'later' });

    heap.feed(this.valueOf(token), { kind: 'copy', from: value, site });
    // Whatever is annotated with an abstract class gets the members of the class that stands in for it.
    for (const owner of classesIn(token.tokens))
      heap.watch(value, (given) => given !== owner.instance && heap.add(heap.parentsOf(heap.instanceOf(owner)), given));
    return { name: token.instruction?.op === 'load' ? token.instruction.key : undefined, value };
  }

  /** `@Inject(TOKEN)`, on a parameter of the constructor or on a field. */
  inject(owner: FunctionToken, mark: Mark): void {
    const { heap } = this.linker;
    const [token] = mark.args;
    const [key, param, site] = [memberOf(mark), paramOf(mark), mark.decoration];
    if (!token) return;
    const value = this.valueOf(token);
    if (key !== undefined) heap.storeOn(heap.instanceOf(owner), { key, value, site });
    else if (param !== undefined) {
      const args = Array.from({ length: param + 1 }, (_, index) => (index === param ? value : undefined));
      this.linker.calls.invoke(owner, { args, isNew: true, timing: 'later' });
    }
  }

  /** Compiled code has no annotations for the linker to go by. */
  injectByType(owner: FunctionToken, types: (Node | undefined)[]): void {
    const args = types.map((type) => (type && classesIn(type.tokens).length > 0 ? this.valueOf(type) : undefined));
    if (args.length > 0) this.linker.calls.invoke(owner, { args, isNew: true, timing: 'later' });
  }

  private valueOf(token: Node): Node {
    const key = keyOf(token, new Folder());
    let value = this.provided.get(key);
    if (!value) {
      const instance = key instanceof FunctionToken && this.linker.heap.instanceOf(key);
      this.provided.set(
        key,
        (value = instance ? holding(this.linker, token, instance) : this.linker.heap.synthetic(token)),
      );
    }
    return value;
  }
}

/** Nest takes a class or an instance of it in the same places. */
export function instancesOf({ heap }: Linker, given: Node): Node {
  const instances = heap.synthetic(given);
  watchItems(heap, [given], (token) =>
    heap.add(instances, token instanceof FunctionToken && token.fn.isClass ? heap.instanceOf(token) : token),
  );
  return instances;
}

function keyOf(token: Node, folder: Folder, depth = 0): Key {
  const [constant] = folder.constants(token);
  const known = classesIn(token.tokens)[0] ?? (typeof constant === 'string' ? constant : undefined);
  const { instruction: made, frame } = token;
  if (known !== undefined || depth > 8) return known ?? token;
  const source =
    made?.op === 'outer'
      ? frame.enclosing(1).node(made.value)
      : made?.op === 'load' && folder.fields(frame.node(made.object), made.key)[0]?.value;
  return source ? keyOf(source, folder, depth + 1) : token;
}
