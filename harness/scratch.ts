/** The disposable copy that the target runs in. */
import { constants, existsSync } from 'node:fs';
import { cp, lstat, mkdir, mkdtemp, realpath, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { upwardsFrom } from '../analyzer/project/disk.js';

export interface Scratch {
  folder: string;
  original: string;
  copy: string;
  /** The `node_modules` folders, which are too large to copy: where each really is, and where the copy needs it. */
  linked: { from: string; to: string }[];
}

const MOST_BYTES = 2 ** 30;

export async function makeScratch(original: string): Promise<Scratch> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'ehp-scan-confirm-')));
  await mkdir(join(folder, 'home'));
  return { folder, original, copy: join(folder, 'project'), linked: [] };
}

/** Returns what went wrong, if anything did. */
export async function fillScratch(scratch: Scratch, signal?: AbortSignal): Promise<string | undefined> {
  const { original, copy, linked } = scratch;
  let bytes = 0;
  const filter = async (path: string): Promise<boolean> => {
    signal?.throwIfAborted();
    const stats = await lstat(path);
    if (basename(path) === 'node_modules' && existsSync(path))
      linked.push({ from: await realpath(path), to: join(copy, relative(original, path)) });
    else if ((bytes += stats.size) > MOST_BYTES) throw new Error('it is larger than 1 GB');
    const isWanted = stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
    return isWanted && !['node_modules', '.git'].includes(basename(path));
  };
  try {
    await cp(original, copy, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE, filter });
  } catch (error) {
    signal?.throwIfAborted();
    return `the project could not be copied: ${(error as Error).message}`;
  }
  return undefined;
}

/** Lets the copy find the dependencies that are installed in a folder above the original. */
export async function linkHoisted({ folder, original, linked }: Scratch): Promise<undefined> {
  const above = [...upwardsFrom(dirname(original))].map((one) => join(one, 'node_modules')).find(existsSync);
  if (above) linked.push({ from: await realpath(above), to: join(folder, 'node_modules') });
}

/** The sandbox mounts them instead. */
export async function makeLinks({ linked }: Scratch): Promise<void> {
  for (const { from, to } of linked) await symlink(from, to, 'junction');
}

export const removeScratch = ({ folder }: Scratch): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 5 });
