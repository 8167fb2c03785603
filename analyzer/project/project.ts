import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { InputError } from '../errors.js';
import { byText, isFile, isFolder, isWithin, realPath, relativePath, upwardsFrom } from './disk.js';
import { Installed } from './installed.js';
import { startedPaths, stringsIn } from './manifest.js';
import type { Manifest } from './manifest.js';
import { ModuleStore } from './modules.js';
import { Resolver } from './resolver.js';
import { SOURCE_FILE, walk } from './walk.js';

/** Code that no server runs, unless something that it runs imports it. */
const NOT_SERVED = new RegExp(
  [
    /(?:^|\/)(?:tests?|specs?|e2e|cypress|__\w+__|(?:test-?)?fixtures?|coverage|storybook)\//,
    /^(?:examples?|samples?|demos?|docs?|bench(?:marks?)?|perf|playground|website|public|static|assets|client|frontend)\//,
    /(?:^|[/._-])(?:tests?|spec|bench(?:mark)?|stories|min|example|demo)\.\w+$/,
    /^(?:(?:webpack|rollup|vite|vitest|jest|karma|eslint|babel)[.\w-]*|gulpfile|gruntfile)\.\w+$/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);

/** Where a package has entry points, those say which of its builds runs; the others are copies for browsers. */
const BUILT = /^(?:dist|build|min|umd|bundles?|browser|vendor|lib-cov)\/|[./-](?:bundle|umd|browser)\.js$/;

/** The unit of linking. */
export interface Package {
  name: string;
  folder: string;
  manifest?: Manifest;
  /** Where linking starts: its entry points first, then the rest of its server-side code. */
  roots: string[];
  /** The roots that the package or the user names, which are linked whatever they look like. */
  entries: string[];
  /** Every source file in it, those left out too. */
  files: string[];
  /** The modules whose exports take input: none unless this is the scanned package, and public. */
  exported: string[];
}

export interface ProjectOptions {
  /** The folder that the paths below start from; the root, if not given. */
  base?: string;
  /** Globs of files to leave out. */
  ignore?: string[];
  /** Paths to link even where they look like tests or are ignored by git. */
  entryPoints?: string[];
  /** Unsaved text, which stands in for that of the files. */
  buffers?: ReadonlyMap<string, string>;
}

/** The files behind the targets of one scan, by package. */
export class Project {
  readonly targets: string[];
  /** The folder that reported paths are relative to. */
  readonly root: string;
  readonly skipped = new Map<string, string>();
  readonly resolver: Resolver;
  readonly modules: ModuleStore;
  readonly installed: Installed;
  readonly packages: Package[];
  readonly isIgnored: (path: string) => boolean;
  private readonly entryPoints: string[];

  constructor(targets: string[], options: ProjectOptions = {}) {
    const skip = (path: string, reason: string): void => void this.skipped.set(path, reason);
    this.targets = targets.map(checkedTarget);
    this.root = commonFolder(this.targets);
    this.resolver = new Resolver(skip);
    this.modules = new ModuleStore(skip, options.buffers);
    this.installed = new Installed(this.resolver, this.targets, skip);
    const { base = this.root, ignore = [], entryPoints = [] } = options;
    const isIgnored = ignoring(ignore);
    this.isIgnored = (path) => isIgnored(relativePath(base, path));
    this.entryPoints = entryPoints.map((path) => {
      const file = this.resolver.runnable(resolve(base, path));
      if (!file) throw new InputError(`entryPoints in the configuration names ${path}, which is no file in ${base}`);
      return file;
    });

    const filesByFolder = new Map<string, Set<string>>();
    for (const target of this.targets) this.list(target, filesByFolder, skip);
    this.packages = [...filesByFolder]
      .sort(([a], [b]) => byText(a, b))
      .map(([folder, files]) => this.describe(folder, [...files].sort(byText)));
    for (const { manifest, folder } of this.packages)
      if (manifest?.name) this.resolver.workspaces.addScanned(manifest.name, folder);
  }

  /** Whether findings there are the user's concern: named by a target, and not ignored. */
  covers(path: string): boolean {
    // A dependency belongs to whole packages, wherever it is hoisted to.
    const places = this.installed.folderOf(path) ? this.packages.map(({ folder }) => folder) : [path];
    return places.some((place) => this.targets.some((target) => isWithin(target, place))) && !this.isIgnored(path);
  }

  /** A target is analysed with the rest of its package, and with the packages under it. */
  private list(target: string, filesByFolder: Map<string, Set<string>>, skip: Parameters<typeof walk>[1]): void {
    const folder = isFolder(target) ? target : dirname(target);
    const home = this.resolver.packageFolderOf(folder);
    const named = isFolder(target) ? walk(target, skip).sources : [target];
    const around = home && home !== target ? walk(home, skip).sources : [];
    const add = (owner: string, file?: string): void => {
      const files = filesByFolder.get(owner) ?? new Set();
      filesByFolder.set(owner, file ? files.add(file) : files);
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
    const isOutput = (file: string): boolean =>
      (hasEntries && BUILT.test(relativePath(folder, file))) ||
      (/\.[cm]?js$/.test(file) && this.resolver.runnable(file) !== file);
    const served = isServed ? files.filter((file) => !this.isLeftOut(file, folder) && !isOutput(file)) : [];
    return {
      name: manifest?.name ?? (relativePath(this.root, folder) || '.'),
      folder,
      manifest,
      roots: [...new Set([...configured, ...started, ...modules, ...served])].filter((path) => !this.isIgnored(path)),
      entries: [...configured, ...started, ...modules, ...this.targets],
      files,
      exported: isScanned && !manifest?.private ? modules : [],
    };
  }

  private exportedModules(folder: string, manifest: Manifest, files: string[]): string[] {
    const { exports } = manifest;
    const subpaths = Object.keys(typeof exports === 'object' ? (exports ?? {}) : {}).filter((key) => key[0] === '.');
    const patterns = subpaths.filter((key) => key.includes('*'));
    const globs = patterns.flatMap((key) => stringsIn((exports as Record<string, unknown>)[key]));
    const matches = picomatch(globs.map((glob) => glob.replace(/^\.\//, '').replace('*', '**/*')));
    const named = ['.', ...subpaths.filter((key) => !patterns.includes(key))];
    return [
      ...named.flatMap((subpath) => this.resolver.exported(folder, subpath) ?? []),
      ...files.filter((file) => matches(relativePath(folder, file)) && !this.isLeftOut(file, folder)),
    ].filter((file) => !file.endsWith('.json'));
  }

  /** What the user names is never left out, so only the part of the path below a target counts. */
  private isLeftOut(file: string, folder: string): boolean {
    const named = this.targets.filter((target) => isWithin(folder, target) && isWithin(target, file));
    return [folder, ...named].every((base) => NOT_SERVED.test(relativePath(base, file)));
  }
}

/** A glob also matches all that is under what it names, and one with `!` makes an exception. */
function ignoring(globs: string[]): (path: string) => boolean {
  const matcher = (list: string[]): picomatch.Matcher =>
    picomatch(
      list.map((glob) => glob.replace(/^!?(?:\.?\/)?|\/$/g, '') || '**').flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    );
  const isNamed = matcher(globs.filter((glob) => !glob.startsWith('!')));
  const isExcepted = matcher(globs.filter((glob) => glob.startsWith('!')));
  return (path) => isNamed(path) && !isExcepted(path);
}

export function checkedTarget(path: string): string {
  if (!existsSync(path)) throw new InputError(`${path} does not exist`);
  if (isFolder(path)) return realPath(path);
  if (!isFile(path)) throw new InputError(`${path} is neither a folder nor a regular file`);
  if (!SOURCE_FILE.test(path) && basename(path).includes('.'))
    throw new InputError(`${path} is not a JavaScript or TypeScript file`);
  return realPath(path);
}

export function commonFolder(paths: string[]): string {
  const [first = '.'] = paths;
  const folders = [...upwardsFrom(isFolder(first) ? first : dirname(first))];
  return folders.find((folder) => paths.every((path) => isWithin(folder, path))) ?? folders.at(-1) ?? first;
}
