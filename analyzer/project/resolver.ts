import { isBuiltin } from 'node:module';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { exports as exportedAs, imports as importedAs } from 'resolve.exports';
import { causeOf, isWithin, relativePath, upwardsFrom } from './disk.js';
import { DECLARATION_FILE } from './file-names.js';
import { readManifest, stringsIn } from './manifest.js';
import type { Manifest } from './manifest.js';
import type { Files } from './snapshot.js';
import { expandAlias, readCompilerPaths } from './tsconfig.js';
import type { CompilerPaths } from './tsconfig.js';
import { Workspaces } from './workspaces.js';

const EXTENSIONS = ['.js', '.ts', '.tsx', '.jsx', '.mjs', '.mts', '.cjs', '.cts', '.json'];
const BUILD_FOLDER = /^(?:dist|build|lib|out)(?:\/(?:esm|cjs|es|src))?\//;

/**
 * Finds the file that an import runs, as Node and TypeScript would; never a declaration file. A bundler's resolver will
 * not do: each step here may lead to a build that was never made, and must then go on to its source.
 */
export class Resolver {
  readonly workspaces: Workspaces;
  private readonly manifests = new Map<string, Manifest | undefined>();
  private readonly compilerPaths = new Map<string, CompilerPaths | undefined>();
  private readonly conventions: CompilerPaths[] = [];
  private readonly runnables = new Map<string, string | undefined>();

  constructor(
    readonly files: Files,
    private readonly skip: (path: string, reason: string) => void,
  ) {
    this.workspaces = new Workspaces(files, (folder) => this.manifestIn(folder), skip);
  }

  /** The project's own file behind a specifier; undefined for a library, or what does not exist. */
  ownFile(specifier: string, importer: string): string | undefined {
    const folder = dirname(importer);
    if (/^\.\.?(?:\/|$)/.test(specifier) || isAbsolute(specifier)) return this.runnable(pathIn(folder, specifier));
    if (specifier === '' || isBuiltin(specifier)) return undefined;
    const paths = this.compilerPathsFor(folder);
    const aliased = [
      ...[paths ?? [], this.conventions].flat().flatMap((one) => expandAlias(one, specifier)),
      ...this.subpathImport(specifier, folder),
    ];
    const file = this.firstRunnable(aliased);
    if (file && isInstalled(file) === isInstalled(importer)) return file;
    const home = this.installedFolder(specifier, importer);
    if (home && !isInstalled(home)) return this.exported(home, subpathOf(specifier));
    const workspace =
      home && isInstalled(importer) ? undefined : this.workspaces.find(packageNameOf(specifier), folder);
    return workspace && this.exported(workspace, subpathOf(specifier));
  }

  /** A name that a framework's build gives to a folder, such as `$lib`. */
  addAlias(name: string, folder: string): void {
    const stem = name.replace(/\/\*$/, '');
    const target = folder.replace(/\/\*$/, '');
    this.conventions.unshift({ aliases: { [stem]: [target], [`${stem}/*`]: [join(target, '*')] } });
  }

  /** The real folder of the installed package that a bare specifier names. */
  installedFolder(specifier: string, importer: string): string | undefined {
    for (const folder of upwardsFrom(dirname(importer))) {
      const candidate = join(folder, 'node_modules', packageNameOf(specifier));
      if (this.files.isFolder(candidate)) return this.files.realPath(candidate);
    }
    return undefined;
  }

  /** The file that a package gives for a subpath such as `.` or `./util`. */
  exported(folder: string, subpath: string, toEsm = true): string | undefined {
    const manifest = this.manifestIn(folder);
    const mapped = manifest?.exports ? this.mapped(exportedAs, manifest, subpath, folder, toEsm) : [];
    return this.firstRunnable([...mapped, pathIn(folder, subpath)]);
  }

  /** The file that a path runs: with an extension added, a folder's index, or the source of a build's output. */
  runnable(path: string): string | undefined {
    if (!this.runnables.has(path)) {
      this.runnables.set(path, undefined);
      this.runnables.set(path, this.findRunnable(path));
    }
    return this.runnables.get(path);
  }

  manifestIn(folder: string): Manifest | undefined {
    if (!this.manifests.has(folder)) this.manifests.set(folder, this.loadManifest(folder));
    return this.manifests.get(folder);
  }

  packageFolderOf(folder: string): string | undefined {
    for (const candidate of upwardsFrom(folder)) {
      const manifest = this.manifestIn(candidate);
      // `dist/esm/package.json` with a lone "type" only tells Node how to read the files beside it.
      if (manifest && (manifest.name || !BUILD_FOLDER.test(`${basename(dirname(candidate))}/`))) return candidate;
    }
    return undefined;
  }

  compilerPathsFor(folder: string): CompilerPaths | undefined {
    if (!this.compilerPaths.has(folder)) {
      const atTop = dirname(folder) === folder || basename(folder) === 'node_modules';
      this.compilerPaths.set(
        folder,
        readCompilerPaths(folder, this.files, this.skip) ??
          (atTop ? undefined : this.compilerPathsFor(dirname(folder))),
      );
    }
    return this.compilerPaths.get(folder);
  }

  private findRunnable(path: string): string | undefined {
    const compiled = this.sourcesOfOutput(path).map(this.fileOrIndexAt).find(Boolean);
    if (compiled) return compiled;
    const main = stringsIn(this.manifestIn(path)?.main).map((name) => resolve(path, name));
    return (
      this.fileAt(path) ??
      this.firstRunnable(main) ??
      this.fileAt(join(path, 'index')) ??
      this.addonAt(path) ??
      this.sourcesByConvention(path).map(this.fileOrIndexAt).find(Boolean)
    );
  }

  /** Where tsconfig says that a file in its outDir comes from. Findings belong in the source, built or not. */
  private sourcesOfOutput(path: string): string[] {
    const { outDir, rootDir } = (isInstalled(path) ? undefined : this.compilerPathsFor(dirname(path))) ?? {};
    if (!outDir || !isWithin(outDir, path)) return [];
    const roots = rootDir ? [rootDir] : [join(dirname(outDir), 'src'), dirname(outDir)];
    return roots.map((root) => join(root, relativePath(outDir, path)));
  }

  /** `dist/server.js` that has not been built is most likely `src/server.ts`. */
  private sourcesByConvention(path: string): string[] {
    const folder = this.packageFolderOf(dirname(path));
    const inside = folder ? relativePath(folder, path) : '';
    if (!folder || !BUILD_FOLDER.test(inside)) return [];
    return ['src/', ''].map((source) => join(folder, inside.replace(BUILD_FOLDER, source)));
  }

  private subpathImport(specifier: string, folder: string): string[] {
    const home = specifier.startsWith('#') ? this.packageFolderOf(folder) : undefined;
    const manifest = home && this.manifestIn(home);
    return manifest ? this.mapped(importedAs, manifest, specifier, home) : [];
  }

  private mapped(
    lookUp: typeof exportedAs | typeof importedAs,
    manifest: Manifest,
    key: string,
    home: string,
    toEsm = true,
  ): string[] {
    return [!toEsm, toEsm].flatMap((require) => {
      try {
        return stringsIn(lookUp({ ...manifest, name: '' }, key, { require })).map((path) => resolve(home, path));
      } catch {
        return []; // Its way of saying that no condition matches.
      }
    });
  }

  private firstRunnable(paths: string[]): string | undefined {
    return paths.map((path) => this.runnable(path)).find(Boolean);
  }

  private loadManifest(folder: string): Manifest | undefined {
    if (!this.files.isFile(join(folder, 'package.json'))) return undefined;
    try {
      return readManifest(folder, this.files.text);
    } catch (error) {
      this.skip(join(folder, 'package.json'), `cannot be read (${causeOf(error)})`);
      return { private: true };
    }
  }

  private readonly fileOrIndexAt = (path: string): string | undefined =>
    this.fileAt(path) ?? this.fileAt(join(path, 'index'));

  /** An add-on is known by its path, since a checkout seldom holds it built. */
  private addonAt(path: string): string | undefined {
    if (path.endsWith('.node')) return path;
    if (/[/\\]build[/\\](?:Release|Debug)[/\\][\w-]+$/.test(path)) return `${path}.node`;
    return [`${path}.node`, join(path, 'index.node')].find(this.files.isFile);
  }

  private fileAt(path: string): string | undefined {
    // TypeScript sources import each other by the name that they will have once compiled.
    const typeScript = /\.[cm]?jsx?$/.test(path) ? [path.replace(/js(x?)$/, 'ts$1'), path.replace(/js$/, 'tsx')] : [];
    const asNamed = [path, ...EXTENSIONS.map((ending) => path + ending)];
    const candidates = isInstalled(path) ? [...asNamed, ...typeScript] : [...typeScript, ...asNamed];
    const file = candidates.find((candidate) => !DECLARATION_FILE.test(candidate) && this.files.isFile(candidate));
    return file && this.files.realPath(file);
  }
}

/** `.`, `..` and `lib/` name a folder, and never a file beside it. */
const pathIn = (folder: string, specifier: string): string =>
  resolve(folder, specifier) + (/(?:^|\/)\.{0,2}$/.test(specifier) ? sep : '');

const isInstalled = (path: string): boolean => path.includes(`${sep}node_modules${sep}`);

export const packageNameOf = (specifier: string): string =>
  specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');

export const subpathOf = (specifier: string): string => `.${specifier.slice(packageNameOf(specifier).length)}`;
