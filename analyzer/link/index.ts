import type { Api, Catalogue } from '../models/catalogue.js';
import { CALL } from '../models/catalogue.js';
import type { Framework } from '../models/index.js';
import { isForBrowsers } from '../project/browser-code.js';
import type { Package, Project } from '../project/project.js';
import { explainsCall } from './apply-rows.js';
import { callComputedMethod, importComputed, isComputedImport } from './computed.js';
import { Exports } from './exports.js';
import type { Call, Node } from './graph.js';
import { Linker } from './linker.js';
import { isList } from './registry.js';
import { CallbackToken, ForeignToken, FunctionToken, LibraryToken } from './tokens.js';
import { asksALinkedStore, callUnknown, guessByName, onlyResemblesBuiltIn } from './unknown-calls.js';
import { adoptExportedHandlers, adoptRouter } from './unplaced-handlers.js';

export interface Linked {
  linker: Linker;
  exports: Exports;
  /** Links what has been added since. */
  resume(): void;
}

/**
 * Links a package. Whenever the solver comes to rest, the surest step that has work left is taken,
 * so that a guess is made only where nothing better will ever be known.
 */
export function link(
  project: Project,
  unit: Package,
  catalogue: Catalogue,
  frameworks: Framework[],
  followed = new Set<string>(),
): Linked {
  const linker = new Linker(project, unit, catalogue);
  linker.imports.followed = followed;
  const exports = new Exports(linker);
  const entries = new Set(unit.entries);
  for (const path of unit.roots)
    if (entries.has(path) || !isForBrowsers(project.modules.load(path))) linker.imports.load(path);
  const fallbacks = new Fallbacks(linker);
  const discoveries = frameworks.flatMap(({ discover }) => (discover ? [discover(linker)] : []));
  const publish = (): void => {
    for (const module of unit.exported.map((path) => linker.imports.load(path))) if (module) exports.expose(module);
  };
  const steps: (() => boolean)[] = [
    () => fallbacks.builtIns(),
    () => fallbacks.computedNames(),
    () => discoveries.filter((discover) => discover(false)).length > 0,
    once(publish),
    () => fallbacks.annotations(),
    () => fallbacks.uncalledFunctions(),
    () => discoveries.filter((discover) => discover(true)).length > 0,
    () => fallbacks.unknownCalls(),
    () => fallbacks.lastResorts(),
    once(() => adoptExportedHandlers(linker)),
  ];
  const resume = (): void => {
    do {
      project.checkpoint?.();
      linker.heap.solve();
    } while (steps.some((step) => step()));
  };
  resume();
  return { linker, exports, resume };
}

function once(work: () => void): () => boolean {
  let done = false;
  return () => !done && (work(), (done = true));
}

/** Each step says whether it had anything to do. */
class Fallbacks {
  private computed: Call[] = [];
  private unresolved: Call[] = [];
  private swept = 0;
  private readonly adoptedRouters = new Map<Node, LibraryToken>();

  constructor(private readonly linker: Linker) {}

  /** `items.map(…)` is the built-in, unless the receiver has turned out to have a `map` of its own. */
  builtIns(): boolean {
    const { calls, catalogue } = this.linker;
    const batch = calls.fresh.splice(0);
    for (const call of batch) {
      const api = call.receiver && catalogue.method(call.name);
      const mayBeBuiltIn = call.targets.length === 0 || call.receiver?.tokens.some(isList);
      if (api && mayBeBuiltIn && !call.rows.some(explainsCall)) calls.callLibrary(call, api);
      (isComputedImport(call) || call.name === '[]' ? this.computed : this.unresolved).push(call);
    }
    return batch.length > 0;
  }

  computedNames(): boolean {
    const batch = this.computed.splice(0);
    for (const call of batch)
      if (isComputedImport(call)) importComputed(this.linker, call);
      else {
        callComputedMethod(this.linker, call);
        this.unresolved.push(call);
      }
    return batch.length > 0;
  }

  /** A value that nothing is seen to give, such as an injected service, is what its annotation says. */
  annotations(): boolean {
    const { annotated, heap, libraries } = this.linker;
    const batch = annotated.splice(0).filter(({ value }) => value.tokens.length === 0);
    for (const { value, type } of batch)
      heap.watch(type, (token) => {
        if (token instanceof FunctionToken && token.fn.isClass) heap.add(value, heap.instanceOf(token));
        else if (token instanceof ForeignToken) heap.add(value, token.derived);
        else if (token instanceof LibraryToken) {
          const instance = token.api.member(CALL);
          if (instance && !isRouter(instance)) heap.add(value, libraries.tokenFor(instance, token));
        }
      });
    return batch.length > 0;
  }

  /** Frameworks call much that no scanned code does, and routes are added there too. */
  uncalledFunctions(): boolean {
    const { closures } = this.linker;
    const batch = closures.slice(this.swept);
    this.swept = closures.length;
    for (const closure of batch) {
      const { frame } = closure.site;
      if (closure.frames.size === 0 && !this.linker.project.installed.folderOf(frame.module.path))
        this.linker.frameOf(closure);
    }
    return batch.length > 0;
  }

  unknownCalls(): boolean {
    const { linker } = this;
    const { followed } = linker.imports;
    const batch = this.unresolved
      .splice(0)
      .filter((call) => isUnexplained(call) || (followed.size > 0 && asksALinkedStore(call)));
    for (const call of batch) {
      if (adoptRouter(linker, call, this.adoptedRouters)) continue;
      if (call.rows.some(explainsCall) && !onlyResemblesBuiltIn(call)) continue;
      if (!guessByName(linker, call)) callUnknown(linker, call);
    }
    return batch.length > 0;
  }

  lastResorts(): boolean {
    const batch = this.linker.lastResorts.splice(0);
    for (const work of batch) work();
    return batch.length > 0;
  }
}

/** Its prefix would not be known. */
const isRouter = (type: Api): boolean =>
  type.member('use')?.rows.some(({ registers }) => registers?.kind !== 'message') ?? false;

/** A row that matched by method name alone does not count yet: the receiver may be a router or a library. */
const isUnexplained = ({ targets, apis, callee }: Call): boolean =>
  targets.length === 0 &&
  !apis.some((api) => api.module !== '*' && api.rows.some(explainsCall)) &&
  !callee.tokens.some((token) => token instanceof CallbackToken);
