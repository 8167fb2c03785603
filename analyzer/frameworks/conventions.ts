/** What the frameworks share that find their routes by the names of files. */
import { resolve } from 'node:path';
import type { Module } from '../evaluate/code.js';
import { fieldAt, fieldsOf, flattened, literalOf } from '../evaluate/constants.js';
import type { Machine } from '../evaluate/machine.js';
import { add, newRouter } from '../evaluate/registrations.js';
import type { Described } from '../evaluate/registrations.js';
import { notePassing } from '../evaluate/request.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import type { Unknown, Value } from '../evaluate/values.js';
import { INERT, membersOf, Obj } from '../evaluate/values.js';
import { relativePath } from '../project/disk.js';
import { dependsOn } from '../project/manifest.js';
import { closureIn } from './framework.js';
import type { Plugin } from './framework.js';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];

/** A package's own files, and the router that their exports are served by. */
export class Conventions {
  readonly router: Unknown;

  constructor(
    private readonly m: Machine,
    private readonly framework: string,
  ) {
    this.router = newRouter(m, `${framework}#Application:`);
  }

  /** The files whose path in the package matches, each with the groups of its match. */
  files(pattern: RegExp, isWanted: (path: string) => boolean = () => true): [module: Module, ...groups: string[]][] {
    const { unit, project, loader } = this.m;
    return unit.files.flatMap((path) => {
      const match =
        !isWanted(path) || project.isIgnored(path) || /\.(?:test|spec)\.\w+$/.test(path)
          ? null
          : pattern.exec(relativePath(unit.folder, path));
      const module = match && loader.load(path);
      if (!match || !module) return [];
      module.isImported = true;
      return [[module, ...match.slice(1).map((group) => group ?? '')]];
    });
  }

  exportOf(module: Module | undefined, name: string): Value {
    const exports = module && this.m.loader.exportsOf(module);
    return fieldAt(exports, name) ?? (name === 'default' && isCallable(exports) ? exports : undefined);
  }

  /** The default export of the file that configures the framework. */
  config(pattern: RegExp): Value {
    return this.exportOf(this.files(pattern)[0]?.[0], 'default');
  }

  /** Gives folders their names, from the package's own. */
  alias(usual: Record<string, string>, configured: Value): void {
    const { project, unit } = this.m;
    const written =
      configured instanceof Obj ? [...fieldsOf(configured)].map(([name, { value }]) => [name, literalOf(value)]) : [];
    for (const [name, folder] of [...Object.entries(usual), ...written])
      if (name && folder) project.resolver.addAlias(name, resolve(unit.folder, folder));
  }

  /** Registers those of the handlers that the file has. */
  serve(module: Module, handlers: Value[], described: Omit<Described, 'site' | 'framework'>): void {
    const { m, framework, router } = this;
    const items = flattened(handlers).filter((item) => membersOf(item).some((one) => typeof one === 'object' && one));
    const own = closureIn(items.at(-1))?.site;
    const site = own?.module === module.source ? own : module.code(0).site;
    if (items.length > 0) add(m, { router, ...described, site, framework, items });
  }

  /** A file that exports a handler for each method, and perhaps one for any other. */
  serveMethods(module: Module, fallback: string, described: Omit<Described, 'site' | 'framework' | 'kind'>): void {
    for (const name of [...METHODS, fallback])
      this.serve(module, [this.exportOf(module, name)], {
        ...described,
        kind: 'route',
        methods: [name === fallback ? 'ALL' : name],
      });
  }
}

/** `/(shop)/@modal/items/[id]/[...rest]` is served at `/items/:id/*`. */
export const urlOf = (folders: string): string =>
  folders
    .replace(/\/(?:\([^/]*\)(?=\/|$)|@[^/]*)|\(\.+\)/g, '')
    .replace(/\[+\.\.\.[^/]*/g, '*')
    .replace(/\[+([^/[\]=]*)(?:=\w+)?\]+/g, ':$1') || '/';

/** Stands for the rest of a request, which a middleware calls to let it go on. */
export const restOfRequest = (m: Machine): Obj => m.native(() => (notePassing(m), m.unknown(INERT)));

/** A plug-in for the packages that depend on one of these. `read` runs once, after start-up. */
export function byConvention(
  m: Machine,
  framework: string,
  packages: string[],
  { prepare, read }: Record<'read', (files: Conventions) => void> & { prepare?: (files: Conventions) => void },
): Plugin {
  if (!packages.some((name) => dependsOn(m.unit.manifest, name))) return {};
  const files = new Conventions(m, framework);
  let isRead = false;
  return {
    prepare: () => prepare?.(files),
    assemble() {
      if (!isRead) read(files);
      isRead = true;
    },
  };
}
