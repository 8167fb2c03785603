/**
 * A library's functions that no export was seen to call, and that would run a suspect regex. The way to them has mostly
 * been lost, in a proxy, a table or a budget, so they are called directly.
 */
import type { Module } from '../evaluate/code.js';
import { isVisible } from '../evaluate/constants.js';
import type { Machine } from '../evaluate/machine.js';
import { membersOf, Obj } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { nodesIn } from '../ir.js';
import type { Node } from '../ir.js';
import { memoized } from '../memoized.js';
import { mayBeSlow } from '../regex/plain.js';
import { referencesOf } from './references.js';

/** A function in a field. One that is only ever called by its name has no way to it that could be lost. */
export interface Held {
  closure: Obj;
  holder: Obj;
  key: string;
  module: Module;
  /** Its holder is plain data, and no class, prototype or module. */
  isInATable: boolean;
}

const hasNotRun = ({ code }: Obj): boolean => code?.runs === 0;

export class InnerFunctions {
  private readonly references = memoized((closure: Obj) => referencesOf(closure, this.m.catalogue));

  private readonly exportsOf = memoized((module: Module) => this.m.asRoot(() => this.m.loader.exportsOf(module)));
  private readonly exported: Set<Value>;
  private readonly modules: Module[];
  private names: Set<unknown> | undefined;

  constructor(
    private readonly m: Machine,
    entries: Module[],
  ) {
    this.modules = this.importedBy(entries);
    this.exported = new Set(this.modules.map((module) => this.exportsOf(module)));
  }

  /** A method that nothing reads by its name is dead, unless it is an entry of a table. */
  isNamed(key: string): boolean {
    const bodies = (): Node[] => this.modules.flatMap(({ source }) => source.ir.functions.map(({ body }) => body));
    this.names ??= new Set(bodies().flatMap((body) => nodesIn(body, 'load').map(({ key: name }) => name)));
    return this.names.has(key);
  }

  /** Whether only this function, or those that it names, would run some regex that may be slow. */
  isWorthCalling(start: Obj): boolean {
    const reached = new Set([start].filter(hasNotRun));
    for (const closure of reached) {
      const { functions, patterns } = this.references(closure);
      const unrun = patterns.filter(({ source }) => !this.m.seen.patternsRun.has(source));
      if (unrun.some(({ source, flags }) => mayBeSlow(source, flags, flags.includes('g')))) return true;
      for (const callee of functions) if (hasNotRun(callee)) reached.add(callee);
    }
    return false;
  }

  /** Those in the objects of the entries and of what they import. Any that another may call comes after it. */
  held(): Held[] {
    const seen = new Set<Obj>();
    const all = this.modules
      .flatMap((module) => this.heldIn(module, seen))
      .filter(({ closure, key, isInATable }) => this.isWorthCalling(closure) && (isInATable || this.isNamed(key)));
    const isCalled = ({ closure, key }: Held): boolean =>
      all.some((other) => other.closure !== closure && this.references(other.closure).methods.has(key));
    return [...all.filter((one) => !isCalled(one)), ...all.filter(isCalled)];
  }

  private importedBy(entries: Module[]): Module[] {
    const { loader, project } = this.m;
    const own = new Set<unknown>(
      [...loader.modules.values()].filter(
        ({ isStandIn, source }) => !isStandIn && !project.installed.folderOf(source.path),
      ),
    );
    const modules = new Set(entries);
    for (const { resolved } of modules)
      for (const one of resolved.values()) if (own.has(one)) modules.add(one as Module);
    return [...modules];
  }

  private heldIn(module: Module, seen: Set<Obj>): Held[] {
    const found: Held[] = [];
    const queue: Obj[] = [];
    const visit = (value: Value): void => {
      for (const one of membersOf(value)) if (one instanceof Obj && seen.size < seen.add(one).size) queue.push(one);
    };
    const isTable = (holder: Obj): boolean =>
      !holder.code && !holder.slots?.has('constructor') && !this.exported.has(holder);
    visit(this.exportsOf(module));
    for (const slot of module.slots) visit(slot?.value);
    for (const holder of queue)
      for (const [key, { value }] of holder.slots ?? []) {
        visit(value);
        for (const closure of isVisible(key) ? membersOf(value) : [])
          if (closure instanceof Obj && closure.code && !closure.code.module.isStandIn)
            found.push({ closure, holder, key, module, isInATable: isTable(holder) });
      }
    return found;
  }
}
