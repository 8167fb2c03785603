import { UNDEFINED } from '../ir.js';
import type { FunctionIr, Instruction, ModuleIr } from '../ir.js';
import type { SourceModule } from '../project/modules.js';
import { Addons } from './addons.js';
import { Frame } from './graph.js';
import type { Node } from './graph.js';
import type { Linker } from './linker.js';
import { ObjectToken } from './tokens.js';

export interface LinkedModule {
  source: SourceModule;
  top: Frame;
  /** CommonJS's `module`. */
  module: Node;
  /** The object that `exports` starts as, and that `export` fills. */
  namespace: Node;
  /** What an import gives. */
  exported: Node;
  isImported: boolean;
}

export interface ExternalImport {
  node: Node;
  specifier: string;
  wantsDefault: boolean;
}

/** Ties imports to the files and libraries that they load. */
export class Imports {
  readonly modules = new Map<string, LinkedModule>();
  /** The files that each import loads. */
  readonly loadedBy = new Map<Node, LinkedModule[]>();
  /** Imports of code that is not scanned. */
  readonly external: ExternalImport[] = [];
  /** The installed files that are linked like the project's own. */
  followed = new Set<string>();
  readonly addons: Addons;
  /** The objects whose fields are the globals of `vm` scripts. */
  readonly contexts = new Map<SourceModule, Node>();

  constructor(private readonly linker: Linker) {
    this.addons = new Addons(linker.project.resolver);
  }

  load(path: string): LinkedModule | undefined {
    const known = this.modules.get(path);
    if (known) return known;
    const source = this.linker.project.modules.load(path);
    if (!source) return undefined;
    const { heap } = this.linker;
    const top = new Frame(source, 0);
    const site = { frame: top, id: UNDEFINED };
    const newObject = (): Node => heap.make(heap.synthetic(site), new ObjectToken('object', site));
    const [module, namespace] = [newObject(), newObject()];
    if (!replacesExports(source.ir)) heap.store(module, { key: 'exports', value: namespace, site });
    const linked = {
      source,
      top,
      module,
      namespace,
      exported: heap.select(module, 'exports', site),
      isImported: false,
    };
    this.modules.set(path, linked);
    // React ships such a file to the browser, and gives the server only references to its exports.
    if (!top.fn.directives.includes('use client')) this.linker.open(top);
    return linked;
  }

  wire(node: Node, specifier: string, wantsDefault: boolean): void {
    const { heap, libraries, project } = this.linker;
    const path = project.resolver.ownFile(specifier, node.frame.module.path);
    if (path) return this.wireFile(node, path, wantsDefault);
    const loader = this.addons.loader(specifier, node.frame.module.path);
    if (loader) return heap.add(node, loader);
    heap.add(node, libraries.module(specifier));
    const external = { node, specifier, wantsDefault };
    this.external.push(external);
    if (this.followed.size > 0) this.follow(external);
  }

  installedFileOf({ node, specifier }: ExternalImport): string | undefined {
    const { path, ir } = node.frame.module;
    return this.linker.project.installed.fileFor(specifier, path, ir.isEsm);
  }

  /** Catches up with additions to `followed`. */
  wireFollowed(): void {
    for (const external of this.external) if (!this.loadedBy.has(external.node)) this.follow(external);
  }

  /** The import keeps its library token too, for the rows that explain some of its calls. */
  private follow(external: ExternalImport): void {
    const file = this.installedFileOf(external);
    if (file && this.followed.has(file)) this.wireFile(external.node, file, external.wantsDefault);
  }

  wireFile(node: Node, path: string, wantsDefault: boolean): void {
    const { heap } = this.linker;
    if (path.endsWith('.node')) return heap.add(node, this.addons.module(path));
    const linked = this.load(path);
    if (!linked) return;
    linked.isImported = true;
    this.linker.project.installed.noteImport(node.frame.module.path, path);
    this.loadedBy.set(node, [...(this.loadedBy.get(node) ?? []), linked]);
    if (wantsDefault) heap.feed(node, { kind: 'load', from: linked.exported, key: 'default', site: node });
    // Of CommonJS, the default is the whole; or its `default`, if that was compiled from an ES module.
    if (!wantsDefault || !linked.source.ir.isEsm) heap.feed(node, { kind: 'copy', from: linked.exported, site: node });
  }

  wireGlobal(node: Node, name: string): void {
    const { heap, libraries } = this.linker;
    const own = this.modules.get(node.frame.module.path);
    const context = this.contexts.get(node.frame.module);
    if (context) heap.feed(node, { kind: 'load', from: context, key: name, site: node });
    if (own && name === 'module') heap.feed(node, { kind: 'copy', from: own.module, site: node });
    else if (own && name === 'export.object') heap.feed(node, { kind: 'copy', from: own.namespace, site: node });
    else if (own && name === 'exports') heap.feed(node, { kind: 'copy', from: own.exported, site: node });
    else if (name === 'globalThis' || name === 'global') heap.add(node, libraries.globalObject);
    else heap.flow(heap.lookUp(libraries.globalObject, name), node);
  }
}

/** After `module.exports = …`, the object that `exports` started as is never seen again. */
function replacesExports({ functions }: ModuleIr): boolean {
  const code = functions[0]?.code ?? [];
  const isGlobal = (made: Instruction | undefined, name: string): boolean =>
    made?.op === 'global' && made.name === name;
  const isReplaced = code.some(
    (made) => made.op === 'store' && made.key === 'exports' && isGlobal(code[made.object], 'module'),
  );
  const usesFirst = ({ code: inner }: FunctionIr): boolean =>
    inner.some((made) => isGlobal(made, 'exports') || isGlobal(made, 'export.object'));
  return isReplaced && !functions.some(usesFirst);
}
