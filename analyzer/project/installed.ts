import { dirname, join, sep } from 'node:path';
import type { Dependency, InstalledCopy } from '../result.js';
import { isWithin, upwardsFrom } from './disk.js';
import { packageNameOf, subpathOf } from './resolver.js';
import type { Resolver } from './resolver.js';
import { walk } from './walk.js';

const NODE_MODULES = `${sep}node_modules${sep}`;
const NO_NODE_MODULES =
  "Yarn Plug'n'Play has no node_modules, so --deps followed nothing: set `nodeLinker: node-modules` and install again";

/** Stands for the scanned code among the importers. */
const PROJECT = '';

/** The packages in node_modules. npm, pnpm and Yarn differ in their links, and all end in `node_modules/NAME`. */
export class Installed {
  /** For the folder of each copy that linked code imports: whether model rows stand in for any of it. */
  readonly isModelled = new Map<string, boolean>();
  /** For the folder of each copy, those of the copies that it imports. */
  private readonly imports = new Map<string, Set<string>>();
  private readonly folders = new Map<string, string>();

  constructor(
    private readonly resolver: Resolver,
    private readonly targets: string[],
    private readonly skip: (path: string, reason: string) => void,
  ) {}

  /** The folder of the dependency that holds a file; empty for scanned code, even if that is in node_modules. */
  folderOf(path: string): string {
    let folder = this.folders.get(path);
    if (folder === undefined) this.folders.set(path, (folder = this.findFolder(path)));
    return folder;
  }

  /** `folder` is absolute. */
  describe(folder: string): InstalledCopy {
    const { name, version = 'unknown' } = this.resolver.manifestIn(folder) ?? {};
    const installedAs = folder.slice(folder.lastIndexOf(NODE_MODULES) + NODE_MODULES.length).replace(sep, '/');
    return { name: name ?? installedAs, version, folder };
  }

  /** The installed file that a bare specifier runs. */
  fileFor(specifier: string, importer: string, isEsm: boolean): string | undefined {
    const folder = this.resolver.installedFolder(specifier, importer);
    return folder && this.resolver.exported(folder, subpathOf(specifier), isEsm);
  }

  /** Says in the coverage why a package that a lifeline needs has no file. An optional one may well be absent. */
  noteMissing(specifier: string, importer: string): void {
    const name = packageNameOf(specifier);
    const home = this.resolver.packageFolderOf(dirname(importer));
    const manifest = home ? this.resolver.manifestIn(home) : undefined;
    if (manifest?.optionalDependencies?.[name] || (this.folderOf(importer) && !manifest?.dependencies?.[name])) return;
    const installed = this.resolver.installedFolder(specifier, importer);
    if (installed) return this.skip(installed, `has no file for "${specifier}", so --deps could not follow it`);
    const plugAndPlay = [...upwardsFrom(dirname(importer))]
      .flatMap((folder) => [join(folder, '.pnp.cjs'), join(folder, '.pnp.js')])
      .find(this.resolver.files.exists);
    if (plugAndPlay) this.skip(plugAndPlay, NO_NODE_MODULES);
    else
      this.skip(join(home ?? dirname(importer), 'node_modules', name), 'not installed, so --deps could not follow it');
  }

  noteImport(importer: string, imported: string): void {
    const [from, to] = [this.folderOf(importer), this.folderOf(imported)];
    if (to && from !== to) this.imports.set(from, (this.imports.get(from) ?? new Set()).add(to));
  }

  /** The source files of the dependency that holds a file. */
  filesAround(path: string): string[] | undefined {
    const folder = this.folderOf(path);
    return folder ? walk(folder, this.resolver.files, this.skip) : undefined;
  }

  /** The dependency in which a trace ends. Of its chains of imports, this gives the one that the trace takes. */
  dependencyAt(files: string[]): Dependency | undefined {
    const last = this.folderOf(files.at(-1) ?? '');
    if (!last) return undefined;
    let chain: string[] = [];
    for (const folder of files.map((file) => this.folderOf(file))) {
      const onward = this.chainBetween(chain.at(-1) ?? PROJECT, folder);
      if (folder === PROJECT || chain.includes(folder)) chain = chain.slice(0, chain.indexOf(folder) + 1);
      else chain = onward ? [...chain, ...onward] : (this.chainBetween(PROJECT, folder) ?? [folder]);
    }
    const { name, version } = this.describe(last);
    return { name, version, chain: chain.map((folder) => this.describe(folder).name) };
  }

  /** The shortest, without its start. */
  private chainBetween(start: string, end: string): string[] | undefined {
    const chains = new Map<string, string[]>([[start, []]]);
    for (const [folder, chain] of chains) {
      if (folder === end) return chain;
      for (const next of this.imports.get(folder) ?? []) if (!chains.has(next)) chains.set(next, [...chain, next]);
    }
    return undefined;
  }

  private findFolder(path: string): string {
    const start = path.lastIndexOf(NODE_MODULES) + NODE_MODULES.length;
    if (start < NODE_MODULES.length) return PROJECT;
    const folder = join(path.slice(0, start), packageNameOf(path.slice(start).replaceAll(sep, '/')));
    const isNamed = (target: string): boolean =>
      isWithin(folder, target) || target === dirname(folder) || target + sep === path.slice(0, start);
    return this.targets.some(isNamed) ? PROJECT : folder;
  }
}
