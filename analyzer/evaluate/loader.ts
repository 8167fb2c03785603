/** Files, libraries and globals: what an import gives. */
import { isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { OWN_EXPORTS } from '../ir.js';
import type { NodeOf } from '../ir.js';
import { standInSource } from '../models/stand-in.js';
import { addonFolderOf, isAddonLoader } from '../project/addons.js';
import { isClientComponent } from '../project/browser-code.js';
import type { SourceModule } from '../project/modules.js';
import { packageNameOf } from '../project/resolver.js';
import { requireFrom } from './builtins/modules.js';
import { Module } from './code.js';
import type { Code } from './code.js';
import { objectOf } from './collections.js';
import { keysOf, present, spread } from './computed.js';
import { define, get, own, slotAt, TRAPS } from './fields.js';
import { Frame } from './frame.js';
import { assign, evaluate } from './interpreter.js';
import type { Machine } from './machine.js';
import { DEEPEST } from './recursion.js';
import { LOADER } from './unknown-calls.js';
import { memberOf } from './unknowns.js';
import { ABSENT, FOREIGN, INERT, isNullish, membersOf, Obj, Unknown } from './values.js';
import type { Origin, Slot, Value } from './values.js';

/** What the globals of a server's own files are, beyond those of the language and of Node. */
const OF_A_FILE = new Set(['module', 'exports', 'require', '__dirname', '__filename']);

/** When libraries and the globals are born: before all that the program makes. */
export const IMPORTED = 1;

export class Loader {
  readonly modules = new Map<string, Module>();
  /** The imports of code that is not the project's own. */
  readonly external: { specifier: string; importer: SourceModule }[] = [];
  /** What a framework's build imports for a name that a file uses and does not declare. */
  autoImport: ((name: string) => Value) | undefined = undefined;
  private readonly libraries = new Map<string, Value>();
  private readonly standIns = new Map<string, Module>();
  private readonly namespaces = new Set<Obj>();
  private globals: Unknown | undefined = undefined;
  private empty: Module | undefined = undefined;

  constructor(private readonly m: Machine) {}

  /** Stands for the code of a framework or of Node, when that calls the program. */
  get host(): Code {
    return (this.empty ??= new Module(this.m.project.modules.embedded('host.js', ''), true)).code(0);
  }

  load(path: string): Module | undefined {
    const known = this.modules.get(path);
    if (known) return known;
    const source = this.m.project.modules.load(path);
    if (!source) return undefined;
    const module = new Module(source);
    this.modules.set(path, module);
    for (const key of source.ir.assigned) this.m.heap.assigned.add(key);
    this.run(module);
    return module;
  }

  standIn(name: string): Value {
    let module = this.standIns.get(name);
    if (!module) {
      this.standIns.set(
        name,
        (module = new Module(this.m.project.modules.embedded(`${name}.stand-in.js`, standInSource(name)), true)),
      );
      this.run(module);
    }
    return this.exportsOf(module);
  }

  exportsOf({ record }: Module): Value {
    return get(this.m, record, 'exports');
  }

  run(module: Module): void {
    const { m } = this;
    m.atStartUp(() => {
      m.markImpure();
      const { site } = m;
      m.site = module.code(0).site;
      module.exports = m.object();
      module.record = objectOf(m, {
        exports: module.exports,
        filename: module.source.path,
        [OWN_EXPORTS]: module.exports,
      });
      module.record.proto = m.unknown(INERT);
      if (module.source.ir.isEsm) {
        this.namespaces.add(module.exports);
        define(m, module.exports, '__esModule', true).isEnumerable = false;
      }
      m.site = site;
      // React ships such a file to the browser, and gives the server only references to its exports.
      if (isClientComponent(module.source)) define(m, module.record, 'exports', m.unknown(INERT));
      else if (m.depth > DEEPEST) this.postpone(module);
      else this.runTopLevel(module);
    });
  }

  /** Its importer gets the exports as they are now, as it would in a circle of imports. */
  private postpone(module: Module): void {
    let root = this.m.frame;
    while (root.caller) root = root.caller;
    (root.waiting ??= []).push(() => this.runTopLevel(module));
  }

  runTopLevel(module: Module): void {
    const { m } = this;
    const { frame: importer, heap, site, jumps } = m;
    const code = module.code(0);
    const { body, self } = code.ir;
    const frame = (m.frame = new Frame(code, undefined, m.callOf([]), heap.activation, heap.fork(), importer));
    m.project.checkpoint?.();
    code.runs++;
    m.depth++;
    if (self !== undefined) frame.declare(self, module.exports, heap.tick());
    // A statement that fails for sure has been misread, or needs a setting; either way the file is meant to go on.
    for (const statement of body.op === 'block' && body.fresh.length === 0 ? body.items : [body]) {
      evaluate(m, statement);
      heap.isDead = false;
    }
    for (let index = 0; index < (frame.waiting?.length ?? 0); index++) frame.waiting?.[index]?.();
    m.depth--;
    [m.frame, m.site, m.jumps] = [importer, site, jumps];
  }

  import(specifier: string, from: Module): Value {
    if (!from.resolved.has(specifier)) from.resolved.set(specifier, this.resolve(specifier, from));
    const found = from.resolved.get(specifier);
    return found instanceof Module ? this.exportsOf(found) : found;
  }

  importFile(path: string, { source }: Module): Module | Value {
    const { project } = this.m;
    if (path.endsWith('.node')) return this.addon(path, '');
    project.installed.noteImport(source.path, path);
    const module = this.load(path);
    if (module) module.isImported = true;
    return module ?? this.outsider(FOREIGN);
  }

  addon(path: string, name: string): Unknown {
    return this.outsider({ kind: 'addon', addon: { folder: addonFolderOf(this.m.project.resolver, path), name } });
  }

  private resolve(specifier: string, from: Module): Module | Value {
    const { project, settings, catalogue } = this.m;
    const { source, isStandIn } = from;
    const path = isStandIn ? undefined : project.resolver.ownFile(specifier, source.path);
    if (path) return this.importFile(path, from);
    if (specifier === '#imports' && this.autoImport) return this.autoImports();
    if (isAddonLoader(specifier)) return this.addon(source.path, LOADER);
    if (!isStandIn) this.external.push({ specifier, importer: source });
    const file =
      settings.followed && !isStandIn && !isBuiltin(specifier)
        ? project.installed.fileFor(specifier, source.path, source.ir.isEsm)
        : undefined;
    const followed = file && settings.followed?.has(file) ? this.importFile(file, from) : undefined;
    if (followed && (settings.readsModelled || !catalogue.module(specifier))) return followed;
    const key = file ?? specifier.replace(/^node:/, '');
    if (!this.libraries.has(key))
      this.libraries.set(
        key,
        this.m.atStartUp(() => this.library(specifier, source.path, followed)),
      );
    return this.libraries.get(key);
  }

  private autoImports(): Obj {
    const { m } = this;
    const proxy = m.object('proxy');
    define(
      m,
      proxy,
      TRAPS,
      objectOf(m, { get: m.native((_, { args }) => this.autoImport?.(String(args[1])) ?? m.unknown()) }),
    );
    return proxy;
  }

  private library(specifier: string, importer: string, followed: Module | Value): Value {
    const { m } = this;
    const api = m.catalogue.module(specifier);
    const kind = api?.isStore ? 'store' : isBuiltin(specifier) ? 'inert' : 'foreign';
    const made = Object.assign(this.outsider({ kind, specifier, importer }), { api });
    const real = followed instanceof Module ? this.exportsOf(followed) : followed;
    // `lodash/map` and `lodash.map` are that member of `lodash`.
    const root =
      api ?? m.catalogue.module(packageNameOf(specifier)) ?? m.catalogue.module(specifier.split('.')[0] ?? '');
    const standIn = root?.lineage.flatMap((one) => (one.parent ? [] : one.ownRows)).find((row) => row.standIn)?.standIn;
    if (!standIn)
      return Object.assign(made, { real, origin: root?.isStore ? { ...made.origin, kind: 'store' } : made.origin });
    const whole = this.standIn(standIn);
    if (whole instanceof Obj && real instanceof Obj) whole.proto = real;
    const wanted = api ? undefined : specifier.replace(/\.js$/, '').split(/[./]/).at(-1)?.toLowerCase();
    const name =
      whole instanceof Obj
        ? keysOf(m, whole).find((key) => key.replace(/^_+/, '').toLowerCase() === wanted)
        : undefined;
    return Object.assign(made, { real: name ? get(m, whole, name) : api ? whole : real });
  }

  private outsider(origin: Origin): Unknown {
    return Object.assign(new Unknown(IMPORTED, origin, this.m.site), { type: 'function' });
  }

  global(name: string): Value {
    const { m } = this;
    this.globals ??= Object.assign(this.outsider(INERT), { api: m.catalogue.at('global:') });
    if (name === 'globalThis' || name === 'global') return this.globals;
    const member = memberOf(this.globals, name);
    if (!(name in globalThis)) member.origin = FOREIGN;
    else if (member.api) member.type = 'function';
    return name in globalThis && member.api?.constant === undefined ? member : get(m, this.globals, name);
  }

  hasGlobal(name: string): boolean {
    return name in globalThis || OF_A_FILE.has(name) || this.globals?.slots?.get(name)?.site !== undefined;
  }

  globalIn(module: Module, name: string): Value {
    const { m } = this;
    const { path } = module.source;
    const given = module.context === undefined ? undefined : get(m, module.context, name);
    if (given !== undefined) return given;
    switch (name) {
      case 'exports':
        return get(m, module.record, OWN_EXPORTS);
      case 'module':
        return module.record;
      case 'require':
      case 'import':
        return requireFrom(m, module);
      case '__dirname':
        return dirname(path);
      case '__filename':
        return path;
      case 'import.meta':
        return Object.assign(objectOf(m, { url: pathToFileURL(path).href, dirname: dirname(path), filename: path }), {
          proto: m.unknown(INERT),
        });
      default:
        return (name in globalThis ? undefined : this.autoImport?.(name)) ?? this.global(name);
    }
  }

  export({ name, variable }: NodeOf<'export'>): void {
    const { frame } = this.m;
    const { module } = frame.code;
    module.exported.set(name, variable.index);
    this.share(module.exports, name, frame.slotOf(variable));
  }

  /** An import of an ES module is the very variable that it exports, so it sees what is assigned later. */
  link({ from, name, to }: NodeOf<'link'>): void {
    const { m } = this;
    const { module } = m.frame.code;
    const source = evaluate(m, from);
    const isNamespace = source instanceof Obj && this.namespaces.has(source);
    if (name === '*') {
      if (!isNamespace) return spread(m, module.exports, source, ['default']);
      for (const [key, slot] of source.slots ?? [])
        if (key !== 'default' && !module.exported.has(key)) this.share(module.exports, key, slot);
      return;
    }
    const slot =
      isNamespace && (source.slots?.has(name) || keysOf(m, source).length === 0) ? slotAt(source, name) : undefined;
    const value = slot ? slot.value : name === 'default' ? this.defaultOf(source, module) : get(m, source, name);
    if (typeof to === 'string')
      return slot ? this.share(module.exports, to, slot) : void define(m, module.exports, to, value);
    assign(m, to, value, true);
    if (!slot) return;
    module.slots[to.index] = slot;
    for (const [exported, index] of module.exported) if (index === to.index) module.exports.slots?.set(exported, slot);
  }

  /** Whoever asked for the name before it was there, in a circle of imports, holds a slot of their own. */
  private share(exports: Obj, name: string, slot: Slot): void {
    const earlier = exports.slots?.get(name);
    if (earlier?.value === ABSENT) earlier.value = slot.value;
    (exports.slots ??= new Map()).set(name, slot);
  }

  /** Of CommonJS, the default is the whole; a compiler, unlike Node, takes the `default` of what it has compiled. */
  private defaultOf(source: Value, { source: { path } }: Module): Value {
    const { m } = this;
    if (!(source instanceof Obj)) return source instanceof Unknown ? get(m, source, 'default') : source;
    const { resolver } = m.project;
    const home = resolver.packageFolderOf(dirname(path));
    const isNative =
      path.endsWith('.mjs') ||
      (path.endsWith('.js') && home !== undefined && resolver.manifestIn(home)?.type === 'module');
    const compiled =
      membersOf(own(m, source, '__esModule')).includes(true) && !isNative
        ? present(get(m, source, 'default'))
        : undefined;
    return isNullish(compiled) ? source : compiled;
  }
}
