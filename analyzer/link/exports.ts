import { ELEMENT } from '../ir.js';
import type { ExportStep } from '../result.js';
import type { Node, Registration, Site, Slot } from './graph.js';
import { EVENT_PREFIX } from './keys.js';
import type { LinkedModule } from './imports.js';
import type { Linker } from './linker.js';
import { isCallable } from './registry.js';
import { BoundToken, FunctionToken, LibraryToken, ObjectToken, RegexToken } from './tokens.js';
import type { Token } from './tokens.js';
import { registerLoneHandler, takesContext, takesRequests } from './unplaced-handlers.js';

/** Enough for `module.group.make().method()`. */
const MAX_STEPS = 6;
/** The methods of what a method returns are the package's own business. */
const MAX_CALLS = 2;
/** Given to a function that reads `arguments` or has a rest parameter. */
const SPARE_ARGUMENTS = 3;

const PRIVATE_NAME = new RegExp(
  `^(?:#|_(?!(?:transform|write)$)|\\[member|${EVENT_PREFIX}|(?:constructor|prototype)$)`,
);

/** Uses a package's exports as its callers would: calls each function with input, then what that returns. */
export class Exports {
  /** Regexes that the package hands out, for its callers to run. */
  readonly regexes = new Map<Registration, Token>();
  private readonly seen = new Set<Token>();
  /** Objects whose fields have been gone through: a base class's methods need not be called for each subclass. */
  private readonly visited = new Set<Token>();
  private readonly called = new Set<string>();

  constructor(private readonly linker: Linker) {}

  expose(module: LinkedModule): void {
    this.use(module.exported, module, []);
  }

  private use(slot: Slot, module: LinkedModule, steps: ExportStep[], receiver?: Node): void {
    const { heap } = this.linker;
    if (steps.length > MAX_STEPS) return;
    heap.watch(slot, (token) => {
      // Postponed, so that each export is found by its shortest name.
      heap.postpone(() => {
        if (this.seen.has(token)) return;
        // What an object that a call returned holds, besides methods, is its own state.
        const isState = steps.length > 1 && 'get' in (steps.at(-1) ?? {}) && steps.some((step) => 'invoke' in step);
        if (isState && !isCallable(token)) return;
        this.seen.add(token);
        const compiledAt = token instanceof LibraryToken && token.call?.name === 'RegExp' ? token.call : undefined;
        const written = token instanceof RegexToken ? token.site : compiledAt;
        if (written)
          this.regexes.set(this.register(written, module, [...steps, { get: 'test' }, { invoke: 'call' }]), token);
        const isDeepInside =
          steps.filter((step) => 'invoke' in step).length >= MAX_CALLS && 'get' in (steps.at(-1) ?? {});
        if (isCallable(token) && !isDeepInside) this.call(token, module, steps, receiver);
        if (token instanceof ObjectToken || token instanceof FunctionToken) this.useMembers(token, module, steps);
      });
    });
  }

  private register(site: Site, { source }: LinkedModule, steps: ExportStep[]): Registration {
    return this.linker.registry.open({
      site,
      framework: 'library',
      kind: 'export',
      items: [],
      export: { module: source, steps },
    });
  }

  private useMembers(token: Token, module: LinkedModule, steps: ExportStep[]): void {
    const { heap } = this.linker;
    const receiver = heap.make(heap.synthetic({ frame: module.top, id: 0 }), token);
    const { visited } = this;
    const visit = (holder: Token): void => {
      if (visited.has(holder) || !(holder instanceof ObjectToken || holder instanceof FunctionToken)) return;
      visited.add(holder);
      heap.watchFields(holder, (key, field) => {
        const isResultList = key === ELEMENT && holder instanceof ObjectToken && holder.kind === 'container';
        if (!PRIVATE_NAME.test(key) && !isResultList) this.use(field, module, [...steps, { get: key }], receiver);
      });
      heap.watch(heap.parentsOf(holder), visit);
    };
    visit(token);
  }

  private call(token: Token, module: LinkedModule, steps: ExportStep[], receiver?: Node): void {
    const { heap, registry } = this.linker;
    const closure = token instanceof BoundToken ? token.target.tokens.find((t) => t instanceof FunctionToken) : token;
    if (!(closure instanceof FunctionToken)) return;
    const { fn, site, functionId } = closure;
    // A factory that is called from several places has a closure for each, and one is enough.
    const identity = `${site.frame.module.path} ${functionId} ${JSON.stringify(steps.slice(0, 2))}`;
    if (this.called.has(identity)) return;
    this.called.add(identity);
    if (takesRequests(fn) || takesContext(fn)) return registerLoneHandler(this.linker, token, closure, receiver);

    const prototypes = closure.fields.get('prototype')?.tokens ?? [];
    const isNew =
      fn.isClass ||
      prototypes.some(({ stores, spreads }) => stores.length > 0 || spreads) ||
      isConstructorLike(closure);
    const path: ExportStep[] = [...steps, { invoke: isNew ? 'new' : 'call' }];
    const registration = this.register(site, module, path);
    const hasRoutes = registry.registrations[0]?.kind !== 'export';
    const count = fn.params.length + (fn.code.some(({ op }) => op === 'rest') ? SPARE_ARGUMENTS : 0);
    const result = registry.enter(
      registration,
      token,
      (handler) =>
        Array.from({ length: count }, (_, index) => {
          const arg = heap.synthetic(site);
          // An exported controller's `req` is its framework's, and the routes that use it say what is in it.
          if (!/^(?:req|res|ctx)$/.test(fn.params[index] ?? '') || !hasRoutes)
            heap.feed(arg, { kind: 'input', handler, index });
          return arg;
        }),
      { receiver, isNew },
    );
    this.use(result, module, path);
  }
}

const isConstructorLike = ({ fn }: FunctionToken): boolean =>
  /^[A-Z]/.test(fn.name) && fn.code.some((made) => made.op === 'param' && made.name === 'this');
