/** The disposable copy that the target runs in. */
import { spawnSync } from 'node:child_process';
import { constants, existsSync } from 'node:fs';
import { cp, lstat, mkdir, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isWithin, realPath, relativePath, upwardsFrom } from '../analyzer/project/disk.js';
import { ScratchFolder } from '../analyzer/scratch-folder.js';

const MOST_BYTES = 2 ** 30;
/** What npm, pnpm and Yarn leave in a folder that they install into. */
const INSTALL_MARKS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];

export class Scratch extends ScratchFolder {
  /** The `node_modules` folders, which are too large to copy: where each really is, and where the copy needs it. */
  readonly linked: { from: string; to: string }[] = [];
  /** Holds both the copied folder and the scan's root, so that a path from one to the other holds in the copy too. */
  readonly #base: string;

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
    const filter = async (path: string): Promise<boolean> => {
      signal?.throwIfAborted();
      const stats = await lstat(path);
      if (basename(path) === 'node_modules') this.#link(path, this.inCopy(path));
      else if ((bytes += stats.size) > MOST_BYTES) throw new Error('it is larger than 1 GB');
      const isWanted = stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
      return isWanted && !['node_modules', '.git'].includes(basename(path));
    };
    const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE, filter };
    try {
      await mkdir(join(this.path, 'home'));
      await cp(this.original, this.inCopy(this.original), options);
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

  /** The sandbox mounts them instead. */
  async makeLinks(): Promise<void> {
    for (const { from, to } of this.linked) await symlink(from, to, 'junction');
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
