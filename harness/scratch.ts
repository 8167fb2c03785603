/** The disposable copy that the target runs in. */
import { constants, existsSync } from 'node:fs';
import { cp, lstat, mkdir, mkdtemp, realpath, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';

export interface Scratch {
  folder: string;
  original: string;
  copy: string;
  /** The `node_modules` folders, which are too large to copy. */
  linked: string[];
}

export class TooLarge extends Error {}

const MOST_BYTES = 2 ** 30;

export async function makeScratch(original: string): Promise<Scratch> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'ehp-scan-confirm-')));
  await mkdir(join(folder, 'home'));
  return { folder, original, copy: join(folder, 'project'), linked: [] };
}

export async function fillScratch(scratch: Scratch, signal?: AbortSignal): Promise<void> {
  const { folder, original, copy, linked } = scratch;
  let bytes = 0;
  const filter = async (path: string): Promise<boolean> => {
    signal?.throwIfAborted();
    const stats = await lstat(path);
    if (basename(path) === 'node_modules' && existsSync(path)) linked.push(path);
    else if ((bytes += stats.size) > MOST_BYTES) throw new TooLarge('the project is too large to copy: over 1 GB');
    const isWanted = stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
    return isWanted && !['node_modules', '.git'].includes(basename(path));
  };
  await cp(original, copy, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE, filter });

  for (const path of linked) await symlink(await realpath(path), join(copy, relative(original, path)), 'junction');
  const above = ancestorsOf(dirname(original))
    .map((one) => join(one, 'node_modules'))
    .find(existsSync);
  if (above) await symlink(await realpath(above), join(folder, 'node_modules'), 'junction');
}

export const removeScratch = ({ folder }: Scratch): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 5 });

/** The folder itself, then each that holds it. */
export const ancestorsOf = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
