/**
 * Start-up that the program's own top level does not run: a `start()` that a package exports, a plugin that a framework
 * loads by name. Such a function is run with unknown arguments, and its work is undone if it has added no handler.
 */
import type { Code } from '../evaluate/code.js';
import { fieldAt, fieldsOf, flattened, singlesIn } from '../evaluate/constants.js';
import { isClass } from '../evaluate/injector.js';
import { STEPS_FOR_START_UP } from '../evaluate/machine.js';
import type { Machine } from '../evaluate/machine.js';
import { add } from '../evaluate/registrations.js';
import type { Registration } from '../evaluate/registrations.js';
import { takesRequests } from '../evaluate/unknown-calls.js';
import { isArray, isFunction, membersOf, Obj } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { closureIn } from '../frameworks/framework.js';
import type { Plugin } from '../frameworks/framework.js';
import { EXPRESS_HANDLER } from '../models/frameworks/express.js';
import { KOA_HANDLER } from '../models/frameworks/koa.js';
import { operationsOf } from '../project/openapi.js';
import type { Operation } from '../project/openapi.js';
import { referencesOf } from './references.js';
import type { References } from './references.js';

const takesContext = ({ code }: Obj): boolean => code?.ir.params.join() === 'ctx,next';

export const isHandler = (closure: Obj): boolean => takesRequests((closure.code as Code).ir) || takesContext(closure);

const hasRun = ({ code }: Obj): boolean => (code as Code).runs > 0;

export class Adoption {
  private readonly tried = new Set<Code | undefined>();
  private readonly references = new Map<Obj, References>();
  /** For a function or a method's name: the functions that have not run, and that may call it. */
  private readonly callers = new Map<Obj | string, Obj[]>();
  private indexed = 0;
  private operations: Map<string, Operation[]> | undefined = undefined;

  constructor(
    private readonly m: Machine,
    private readonly plugins: Plugin[],
  ) {}

  /** Runs what would add handlers, from as far out as can be found, so that it gets the arguments that it is meant to. */
  adoptStartUp(): void {
    const { m, references } = this;
    const depthOf = ({ site }: Obj): number => site.module.path.split(/[/\\]/).length;
    while (this.indexed < m.seen.closures.length) {
      const fresh = this.index().filter(
        (closure) => references.get(closure)?.registers === true || this.argumentsFor(closure),
      );
      for (const target of fresh.sort((a, b) => depthOf(a) - depthOf(b)))
        for (const closure of hasRun(target) ? [] : this.outwardFrom(target).reverse())
          if (!hasRun(target)) this.attempt(closure);
    }
  }

  private index(): Obj[] {
    const { m, references, callers } = this;
    const fresh = m.seen.closures
      .slice(this.indexed)
      .filter(
        (closure) => !hasRun(closure) && !isHandler(closure) && !m.project.installed.folderOf(closure.site.module.path),
      );
    this.indexed = m.seen.closures.length;
    const firstOfEach = [...new Map(fresh.toReversed().map((closure) => [closure.code, closure])).values()].reverse();
    for (const closure of firstOfEach) {
      const found = referencesOf(closure, m.catalogue);
      references.set(closure, found);
      for (const callee of [...found.functions, ...found.methods])
        if (!callers.get(callee)?.push(closure)) callers.set(callee, [closure]);
    }
    return firstOfEach;
  }

  /** The function and those that lead to it, the nearest first. */
  private outwardFrom(target: Obj): Obj[] {
    const found = new Set([target]);
    for (const closure of found) {
      const owner = classOf(closure);
      const makers = owner ? (this.callers.get(owner) ?? []) : [];
      // A method's name alone says little, so its caller must have to do with its class.
      const byName = (this.callers.get((closure.code as Code).ir.name) ?? []).filter(
        (caller) => owner && (makers.includes(caller) || classOf(caller) === owner),
      );
      for (const caller of [...(this.callers.get(closure) ?? []), ...byName]) if (!hasRun(caller)) found.add(caller);
    }
    return [...found];
  }

  private argumentsFor(closure: Obj): (() => Value[]) | undefined {
    return this.plugins.map((plugin) => plugin.argumentsFor?.(closure)).find(Boolean);
  }

  private attempt(closure: Obj): void {
    const { m, tried } = this;
    const { heap, seen } = m;
    const { code, site, home } = closure;
    if (!code || tried.has(code) || hasRun(closure)) return;
    tried.add(code);
    m.site = site;
    m.lastEssential = m.steps;
    const [before, fork] = [seen.registrations.length, heap.fork()];
    const run = (): Value => {
      const args = this.argumentsFor(closure)?.() ?? code.ir.params.map(() => m.unknown());
      const owner = classOf(closure);
      if (isClass(closure) || fieldsOf((fieldAt(closure, 'prototype') as Obj | undefined) ?? m.object()).size > 0)
        return m.injector.instanceOf(closure);
      return m.call(closure, args, owner ? m.injector.instanceOf(owner) : (home ?? m.unknown()));
    };
    if (!m.within(STEPS_FOR_START_UP, () => void m.asRoot(run)))
      m.leaveUndecided(site, 'following this function ran out of steps, so some routes may be missing');
    const added = seen.registrations.splice(before);
    for (const one of added) one.start = site;
    seen.registrations.push(...added.filter((one) => !isMadeUp(one, seen.registrations)));
    if (added.length === 0) heap.rewind(fork);
    heap.guard = undefined;
  }

  /** A file that nothing imports, or a package, that exports `(req, res)` functions is loaded by a platform or by convention. */
  adoptHandlers(): void {
    const { m } = this;
    for (const module of [...m.loader.modules.values()]) {
      if (module.isImported && !m.unit.exported.includes(module.source.path)) continue;
      const exports = m.loader.exportsOf(module);
      const members = membersOf(exports).flatMap((one) => (one instanceof Obj ? [...fieldsOf(one)] : []));
      this.adoptHandler(exports);
      for (const [name, { value }] of members) this.adoptHandler(value, undefined, name);
    }
    for (const closure of m.seen.closures.filter(({ code }) => !code?.isServed))
      for (const plugin of this.plugins) plugin.adoptHandler?.(closure);
  }

  /** It may be a list, of middleware and then a handler. An OpenAPI document may have a route for its name. */
  adoptHandler(value: Value, receiver?: Value, name?: string): void {
    const { m } = this;
    const items = isArray(value) ? flattened([value]) : [value];
    const closure = closureIn(items.at(-1));
    if (!closure || !isHandler(closure) || closure.code?.isServed || this.tried.has(closure.code)) return;
    this.tried.add(closure.code);
    const operations = name === undefined ? undefined : (this.operations ??= operationsOf(m.unit, m.project.files));
    const routes = operations?.get(name ?? '')?.map(({ method, path }) => ({ methods: [method], paths: [path] }));
    for (const route of routes ?? [{}])
      add(m, {
        site: closure.site,
        framework: 'http',
        kind: 'route',
        items,
        receiver,
        ...route,
        ...(takesContext(closure) ? KOA_HANDLER : EXPRESS_HANDLER),
      });
  }
}

export function classOf({ home }: Obj): Obj | undefined {
  const owner = home?.slots?.get('constructor')?.value;
  return isFunction(owner) ? owner : undefined;
}

/** A helper that was given nothing real adds a route of which nothing is known. */
const isMadeUp = ({ paths, items, site }: Registration, earlier: Registration[]): boolean =>
  paths?.every((path) => path === '*') === true &&
  (!singlesIn(items).some(closureIn) || earlier.some((other) => other.site === site));
