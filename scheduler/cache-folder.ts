import module from 'node:module';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { isFile, isWithin, upwardsFrom } from '../analyzer/project/disk.js';
import { real, repositoryOf } from '../disk/paths.js';

/**
 * The user's cache folder, unless it lies in what is scanned or in the checkout that the scan runs in: whoever can
 * commit there could plant an entry which says that their code is clean.
 */
export function cacheFolderFor(targets: string[]): string | undefined {
  const folder = resolve(envPaths('ehp-scan', { suffix: '' }).cache);
  const untrusted = [...targets, ...[...targets, real(process.cwd())].flatMap(checkoutsAround)];
  return untrusted.some((top) => isWithin(top, folder) || isWithin(top, real(folder))) ? undefined : folder;
}

/** A copy without its history is known by a package.json, though not by a stray one in the home folder. */
function checkoutsAround(path: string): string[] {
  const home = real(homedir());
  const packages = [...upwardsFrom(path)].filter(
    (above) => !isWithin(above, home) && isFile(join(above, 'package.json')),
  );
  return [repositoryOf(path) ?? [], packages].flat();
}

/** Where Node 22 and later keep the code that they compile. */
export const codeCacheIn = (cacheFolder: string): string => join(cacheFolder, 'code');

/** This holds for all that the calling thread loads, so the library never asks. */
export function cacheCompiledCode(targets: string[]): void {
  const folder = cacheFolderFor(targets.map(real));
  if (folder) (module as { enableCompileCache?(folder: string): unknown }).enableCompileCache?.(codeCacheIn(folder));
}
