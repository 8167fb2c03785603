/** The disposable copy that the target runs in. */
import { spawnSync } from 'node:child_process';
import { constants, existsSync } from 'node:fs';
import { cp, lstat, mkdir, symlink } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { isWithin, realPath, relativePath, upwardsFrom } from '../analyzer/project/disk.js';
import { ScratchFolder } from '../analyzer/scratch-folder.js';
import { Secrets } from './secrets.js';

const MOST_BYTES = 2 ** 30;
/** What npm, pnpm and Yarn leave in a folder that they install into. */
const INSTALL_MARKS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];

export class Scratch extends ScratchFolder {
  /** The `node_modules` folders, which a sandbox mounts read-only: where each really is, and where the copy needs it. */
  readonly linked: { from: string; to: string }[] = [];
  /** Holds both the copied folder and the scan's root, so that a path from one to the other holds in the copy too. */
  readonly #base: string;
  /** Symbolic links that are yet to be made: what each really leads to, and where the copy needs it. */
  readonly #links: { target: string; to: string }[] = [];

  constructor(
    private readonly original: string,
    root: string,
  ) {
    super();
    this.#base = [...upwardsFrom(original)].find((folder) => isWithin(folder, root)) ?? original;
  }

  inCopy(path: string): string {
    return join(this.path, 'project', relativePath(this.#base, path));
  }

  /** Returns what went wrong, if anything did. */
  async fill(signal?: AbortSignal): Promise<string | undefined> {
    let bytes = 0;
    const secrets = new Secrets();
    try {
      await mkdir(join(this.path, 'home'));
      await this.#copy(this.original, this.inCopy(this.original), signal, async (path, size) => {
        if (basename(path) === '.git' || (path !== this.original && (await secrets.include(path, size)))) return false;
        if ((bytes += size ?? 0) > MOST_BYTES) throw new Error('it is larger than 1 GB');
        if (basename(path) !== 'node_modules') return true;
        this.#link(path, this.inCopy(path));
        return false;
      });
      await this.#makeLinks();
      return undefined;
    } catch (error) {
      signal?.throwIfAborted();
      return `the project could not be copied: ${(error as Error).message}`;
    }
  }

  /** Lets the copy find the dependencies that are installed in a folder above the original. */
  linkHoisted(): undefined {
    const above = [...upwardsFrom(dirname(this.original))].map((one) => join(one, 'node_modules')).find(existsSync);
    if (above) this.#link(above, join(this.path, 'node_modules'));
  }

  /** For want of a sandbox. Through a link, the target could write to the originals. */
  async copyDependencies(signal?: AbortSignal): Promise<string | undefined> {
    try {
      for (const { from, to } of this.linked) await this.#copy(from, to, signal, async () => true);
      await this.#makeLinks();
      return undefined;
    } catch (error) {
      signal?.throwIfAborted();
      return `its dependencies could not be copied: ${(error as Error).message}`;
    }
  }

  /** `isWanted` is given the size of a file, and none for a folder or a link. */
  async #copy(
    from: string,
    to: string,
    signal: AbortSignal | undefined,
    isWanted: (path: string, size: number | undefined) => Promise<boolean>,
  ): Promise<void> {
    const filter = async (path: string, copy: string): Promise<boolean> => {
      signal?.throwIfAborted();
      const stats = await lstat(path);
      if (!(await isWanted(path, stats.isFile() ? stats.size : undefined))) return false;
      if (stats.isSymbolicLink() && existsSync(path)) this.#links.push({ target: realPath(path), to: copy });
      return stats.isFile() || stats.isDirectory();
    };
    await cp(from, to, { recursive: true, mode: constants.COPYFILE_FICLONE, filter });
  }

  /** Each leads to the copy of its target. One that led out of the project is left out. */
  async #makeLinks(): Promise<void> {
    const copied = [...this.linked, { from: this.original, to: this.inCopy(this.original) }];
    for (const { target, to } of this.#links.splice(0)) {
      const folder = copied.find(({ from }) => isWithin(from, target));
      if (folder) await symlink(relative(dirname(to), join(folder.to, relative(folder.from, target))), to);
    }
  }

  override async remove(): Promise<void> {
    await super.remove().catch(() => {
      // The target may have left a folder that cannot be written to.
      spawnSync('chmod', ['-R', 'u+rwX', this.path]);
      return super.remove();
    });
  }

  /** A project could make its `node_modules` a link to any folder, and so have that shown to it in the sandbox. */
  #link(path: string, to: string): void {
    const from = existsSync(path) ? realPath(path) : '';
    const isInstalled = from !== '' && INSTALL_MARKS.some((name) => existsSync(join(from, name)));
    if (basename(from) === 'node_modules' || isInstalled) this.linked.push({ from, to });
  }
}
