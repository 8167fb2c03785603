import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { causeOf, upwardsFrom } from './disk.js';
import { stringsIn } from './manifest.js';
import type { Manifest } from './manifest.js';
import type { Files } from './snapshot.js';

// Resolution is synchronous, and most scans never need to read YAML.
const require = createRequire(import.meta.url);

/** The files that list a monorepo's members, other than package.json. YAML reads JSON too. */
const MEMBER_LISTS = ['pnpm-workspace.yaml', 'lerna.json'];

/** The packages of a monorepo, which import each other by name whether or not anything is installed. */
export class Workspaces {
  /** Those under the targets, which count even where no file lists them. */
  private readonly scanned = new Map<string, string>();
  private readonly members = new Map<string, Map<string, string>>();

  constructor(
    private readonly files: Files,
    private readonly manifestIn: (folder: string) => Manifest | undefined,
    private readonly skip: (path: string, reason: string) => void,
  ) {}

  addScanned(name: string, folder: string): void {
    this.scanned.set(name, folder);
  }

  /** The folder of the package that code in `from` knows by that name; the nearest declaration decides. */
  find(name: string, from: string): string | undefined {
    for (const folder of upwardsFrom(from)) {
      const found = this.declaredIn(folder, name) ?? this.membersOf(folder).get(name);
      if (found) return found;
    }
    return this.scanned.get(name);
  }

  /** The package itself, or one that it depends on by path. */
  private declaredIn(folder: string, name: string): string | undefined {
    const manifest = this.manifestIn(folder);
    const range = manifest?.dependencies?.[name] ?? manifest?.devDependencies?.[name];
    if (manifest?.name === name && range === undefined) return folder;
    const [, path] = /^(?:file:|link:|portal:|workspace:(?=\.)|(?=\.\.?\/))(.+)$/.exec(String(range)) ?? [];
    return path && this.files.isFolder(resolve(folder, path)) ? this.files.realPath(resolve(folder, path)) : undefined;
  }

  private membersOf(root: string): Map<string, string> {
    let members = this.members.get(root);
    if (members) return members;
    this.members.set(root, (members = new Map()));
    const globs = this.globsIn(root).map((glob) => `${glob.replace(/\/$/, '')}/package.json`);
    if (globs.length === 0) return members;
    for (const file of this.files.glob(globs, { cwd: root, ignore: ['**/node_modules'] })) {
      const folder = this.files.realPath(join(root, file, '..'));
      const name = this.manifestIn(folder)?.name;
      if (name && !members.has(name)) members.set(name, folder);
    }
    return members;
  }

  private globsIn(root: string): string[] {
    const packagesOf = (list: unknown): string[] =>
      stringsIn(Array.isArray(list) ? list : (list as { packages?: unknown } | undefined)?.packages);
    const listed = MEMBER_LISTS.map((name) => join(root, name)).filter(this.files.isFile);
    return [this.manifestIn(root)?.workspaces, ...listed.map((file) => this.read(file))].flatMap(packagesOf);
  }

  private read(file: string): unknown {
    try {
      return (require('js-yaml') as typeof import('js-yaml')).load(this.files.text(file), { json: true });
    } catch (error) {
      return this.skip(file, `cannot be read (${causeOf(error)})`);
    }
  }
}
