/** The files behind the targets of one scan, by package. */
import { dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { InputError, NoSourceError } from '../errors.js';
import type { Skipped } from '../result.js';
import { buildWithoutSource, importedBy, isBuilt } from './builds.js';
import { byText, isWithin, relativePath } from './disk.js';
import type { Skip } from './disk.js';
import { ignoring } from './ignoring.js';
import type { Ignored } from './ignoring.js';
import { pathsInCommand, startedPaths, stringsIn, testedPaths } from './manifest.js';
import type { Manifest } from './manifest.js';
import { Resolver } from './resolver.js';
import type { Files } from './snapshot.js';
import { walk } from './walk.js';

const TEST_CONFIG = /^(?:playwright|cypress|wdio|nightwatch|codecept|vitest|jest)[.\w-]*\.conf\w*\.\w+$/;

/** Code that no server runs, unless something that it runs imports it. */
const NOT_SERVED = new RegExp(
  [
    /(?:^|\/)(?:tests?|specs?|e2e|cypress|__\w+__|(?:test-?)?fixtures?|coverage|storybook)\//,
    /^(?:examples?|samples?|demos?|docs?|bench(?:marks?)?|perf|playground|website|public|static|assets|client|frontend)\//,
    TEST_CONFIG,
    /(?:^|[/._-])(?:tests?|spec|bench(?:mark)?|stories|min|example|demo)\.\w+$/,
    /^(?:(?:webpack|rollup|vite|vitest|jest|karma|eslint|babel)[.\w-]*|gulpfile|gruntfile)\.\w+$/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);

/** The unit of linking. */
export interface Package {
  name: string;
  folder: string;
  manifest?: Manifest;
  /** Where evaluation starts: its entry points first, then the rest of its server-side code. */
  roots: string[];
  /** The roots that the package or the user names, which are read whatever they look like. */
  entries: string[];
  /** Every source file in it, those left out too. */
  files: string[];
  /** The modules whose exports take input: none unless this is the scanned package, and public. */
  exported: string[];
  /** Those that its manifest names one by one, and not by a pattern. */
  namedExports: string[];
}

/** What is to be scanned. Its paths are absolute and real. */
export interface Scope {
  targets: string[];
  /** The folder that reported paths are relative to. */
  root: string;
  ignored: Ignored;
  /** Paths to link even where they look like tests or are ignored by git. They start where `ignored` does. */
  entryPoints: string[];
}

/** What the analysis of one package knows of the whole. */
export interface Outline extends Scope {
  members: { name?: string; folder: string }[];
}

export interface Survey {
  outline: Outline;
  packages: Package[];
  skipped: Skipped[];
}

export const survey = (scope: Scope, files: Files): Survey => new Surveyor(scope, files).survey();

class Surveyor {
  private readonly targets: string[];
  private readonly root: string;
  private readonly skipped = new Map<string, string>();
  private readonly skip: Skip = (path, reason) => void this.skipped.set(path, reason);
  private readonly resolver: Resolver;
  private readonly isIgnored: (path: string) => boolean;
  private readonly entryPoints: string[];

  constructor(
    private readonly scope: Scope,
    private readonly files: Files,
  ) {
    const { base } = scope.ignored;
    this.targets = scope.targets;
    this.root = scope.root;
    this.resolver = new Resolver(files, this.skip);
    this.isIgnored = ignoring(scope.ignored);
    this.entryPoints = scope.entryPoints.map((path) => {
      const file = this.resolver.runnable(resolve(base, path));
      if (!file) throw new InputError(`entryPoints in the configuration names ${path}, which is no file in ${base}`);
      return file;
    });
  }

  survey(): Survey {
    const filesByFolder = new Map<string, Set<string>>();
    for (const target of this.targets) this.list(target, filesByFolder);
    const packages = [...filesByFolder]
      .sort(([a], [b]) => byText(a, b))
      .map(([folder, files]) => this.describe(folder, [...files].sort(byText)));
    if (this.skipped.size === 0 && packages.every(({ roots }) => roots.length === 0))
      throw new NoSourceError(noSourceIn(this.targets, packages));
    return {
      outline: { ...this.scope, members: packages.map(({ manifest, folder }) => ({ name: manifest?.name, folder })) },
      packages,
      skipped: [...this.skipped]
        .filter(([path]) => !this.isIgnored(path))
        .map(([path, reason]) => ({ file: relativePath(this.root, path), reason })),
    };
  }

  /** A target is analysed with the rest of its package, and with the packages under it. */
  private list(target: string, filesByFolder: Map<string, Set<string>>): void {
    const { files, skip } = this;
    const folder = files.isFolder(target) ? target : dirname(target);
    const home = this.resolver.packageFolderOf(folder);
    const named = files.isFolder(target) ? walk(target, files, skip) : [target];
    const around = home && home !== target ? walk(home, files, skip) : [];
    const add = (owner: string, file?: string): void => {
      const owned = filesByFolder.get(owner) ?? new Set();
      filesByFolder.set(owner, file ? owned.add(file) : owned);
    };
    add(home ?? folder);
    for (const file of named) add(this.resolver.packageFolderOf(dirname(file)) ?? folder, file);
    for (const file of around) if (this.resolver.packageFolderOf(dirname(file)) === home) add(home ?? folder, file);
  }

  private describe(folder: string, files: string[]): Package {
    const manifest = this.resolver.manifestIn(folder);
    const runnable = (paths: string[]): string[] =>
      paths.flatMap((path) => this.resolver.runnable(resolve(folder, path)) ?? []);
    const isScanned = this.targets.some((target) => isWithin(folder, target));
    const isServed = isScanned || !this.isLeftOut(join(folder, 'index.js'), this.root);
    const modules = manifest && isServed ? this.exportedModules(folder, manifest, files) : [];
    const started = manifest && isServed ? runnable([...stringsIn(manifest.bin), ...startedPaths(manifest)]) : [];
    const configured = this.entryPoints.filter((path) => isWithin(folder, path));
    const hasEntries =
      modules.length + started.length > 0 &&
      this.targets.every((target) => !isWithin(folder, target) || target === folder);
    const candidates = isServed ? files.filter((file) => !this.isLeftOut(file, folder)) : [];
    const launched = started.flatMap((file) => runnable(importedBy(file, this.files.textOrSkip(file, () => {}) ?? '')));
    const build = new Set(buildWithoutSource(folder, candidates, [...modules, ...started, ...launched]));
    const isOutput = (file: string): boolean =>
      (hasEntries && isBuilt(relativePath(folder, file)) && !build.has(file)) ||
      (/\.[cm]?js$/.test(file) && this.resolver.runnable(file) !== file);
    // Where the package says how its server starts, any other that its tests start is a stand-in.
    const forTests =
      manifest && hasEntries && started.length > 0 ? runnable(this.startedByTests(manifest, folder, files)) : [];
    const served = candidates.filter((file) => !isOutput(file) && !forTests.includes(file));
    return {
      name: manifest?.name ?? (relativePath(this.root, folder) || '.'),
      folder,
      manifest,
      roots: [...new Set([...configured, ...started, ...modules, ...served])].filter((path) => !this.isIgnored(path)),
      entries: [...configured, ...started, ...modules, ...this.targets],
      files,
      exported: isScanned && !manifest?.private ? modules : [],
      namedExports: manifest ? this.namedExports(folder, manifest) : [],
    };
  }

  private startedByTests(manifest: Manifest, folder: string, files: string[]): string[] {
    const configs = files.filter((file) => TEST_CONFIG.test(relativePath(folder, file)));
    return [
      ...testedPaths(manifest),
      ...configs.flatMap((file) => pathsInCommand(this.files.textOrSkip(file, this.skip) ?? '')),
    ];
  }

  private namedExports(folder: string, manifest: Manifest): string[] {
    const named = ['.', ...subpathsOf(manifest).filter((key) => !key.includes('*'))];
    return named.flatMap((subpath) => this.resolver.exported(folder, subpath) ?? []);
  }

  private exportedModules(folder: string, manifest: Manifest, files: string[]): string[] {
    const { exports } = manifest;
    const patterns = subpathsOf(manifest).filter((key) => key.includes('*'));
    const globs = patterns.flatMap((key) => stringsIn((exports as Record<string, unknown>)[key]));
    const matches = picomatch(globs.map((glob) => glob.replace(/^\.\//, '').replace('*', '**/*')));
    return [
      ...this.namedExports(folder, manifest),
      ...files.filter((file) => matches(relativePath(folder, file)) && !this.isLeftOut(file, folder)),
    ].filter((file) => !file.endsWith('.json'));
  }

  /** What the user names is never left out, so only the part of the path below a target counts. */
  private isLeftOut(file: string, folder: string): boolean {
    const named = this.targets.filter((target) => isWithin(folder, target) && isWithin(target, file));
    return [folder, ...named].every((base) => NOT_SERVED.test(relativePath(base, file)));
  }
}

const subpathsOf = ({ exports }: Manifest): string[] =>
  Object.keys(typeof exports === 'object' ? (exports ?? {}) : {}).filter((key) => key[0] === '.');

function noSourceIn(targets: string[], packages: Package[]): string {
  const where = targets.join(', ');
  return packages.some(({ files }) => files.length > 0)
    ? `${where} holds only tests, examples, docs, browser code or ignored files: name a folder or file to scan it anyway`
    : `${where} holds no JavaScript or TypeScript source`;
}
