/** Fetches published packages for triage to read. None of their scripts is run. */
import { mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pMap from 'p-map';
import { InputError } from '../../analyzer/errors.js';
import { memoized } from '../../analyzer/memoized.js';
import { ScratchFolder } from '../../analyzer/scratch-folder.js';
import { splitDescriptor, type Copy } from '../../classifier/lockfiles/graph.js';
import type { Registry } from '../../classifier/triage/repairs.js';
import { Download, isRegistrySpec, npmSettings, versionsOf, type NpmSettings } from './registry.js';
import { unpackTarball } from './tarball.js';

const AT_ONCE = 8;

export class Releases implements Registry {
  /** Why each that could not be had could not. */
  readonly failures = new Set<string>();
  readonly #scratch = new ScratchFolder();
  readonly #folders = new Map<string, Promise<string | undefined>>();
  readonly #settings: Promise<NpmSettings>;

  /** `cwd` is where npm's settings are looked for. */
  constructor(cwd: string) {
    this.#settings = npmSettings(cwd);
  }

  readonly versionsOf = memoized(
    async (name: string): Promise<string[]> =>
      (await this.#attempt(async () => versionsOf(name, await this.#settings))) ?? [],
  );

  folderOf(name: string, version: string): Promise<string | undefined> {
    const id = `${name}@${version}`;
    if (!this.#folders.has(id))
      this.#folders.set(
        id,
        this.#attempt(() => this.#fetch(name, id)),
      );
    return this.#folders.get(id) as Promise<string | undefined>;
  }

  /** Lays the copies out as pnpm would, each beside links to those that it depends on. Gives their folders. */
  async install(copies: Copy[], onDone: () => void): Promise<Map<Copy, string>> {
    const folders = new Map<Copy, string>();
    const fetch = async (copy: Copy): Promise<void> => {
      const folder = await this.folderOf(copy.name, copy.version ?? '');
      if (folder) folders.set(copy, folder);
      onDone();
    };
    await pMap(copies, fetch, { concurrency: AT_ONCE });
    for (const [folder, copy] of new Map(Array.from(folders, ([copy, folder]) => [folder, copy]))) {
      for (const [alias, target] of linksOf(copy, folders)) {
        const link = join(folder.slice(0, -copy.name.length), alias);
        if (alias === copy.name || !isRegistrySpec(alias)) continue;
        mkdirSync(dirname(link), { recursive: true });
        symlinkSync(target, link, 'junction');
      }
    }
    return folders;
  }

  remove(): Promise<void> {
    return this.#scratch.remove();
  }

  async #fetch(name: string, id: string): Promise<string> {
    const home = mkdtempSync(join(this.#scratch.path, 'release-'));
    const download = new Download(id, await this.#settings, home);
    const folder = join(home, 'node_modules', name);
    await unpackTarball(await download.tarball(await download.release()), folder, `the tarball of ${id}`);
    return folder;
  }

  /** One package that cannot be had leaves its own advisories unranked, and no others. */
  async #attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return void this.failures.add(error.message);
    }
  }
}

/** The folders of a package's dependencies, by the names under which it imports them. */
export function linksOf(copy: Copy & { devDependencies?: Copy[] }, folders: Map<Copy, string>): Map<string, string> {
  const links = new Map<string, string>();
  for (const needed of [...(copy.devDependencies ?? []), ...copy.dependencies]) {
    const folder = folders.get(needed);
    const aliases = Object.entries(copy.wants ?? {}).filter(
      ([, range]) => range.startsWith('npm:') && splitDescriptor(range.slice('npm:'.length))[0] === needed.name,
    );
    for (const name of folder ? [needed.name, ...aliases.map(([alias]) => alias)] : [])
      links.set(name, folder as string);
  }
  return links;
}
