import module from 'node:module';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { isWithin } from '../../analyzer/project/disk.js';
import { folderWith, real, repositoryOf } from '../report-paths.js';

/**
 * The user's cache folder, unless it lies in what is scanned: whoever can commit to a repository could then plant an
 * entry which says that their code is clean.
 */
export function cacheFolderFor(targets: string[]): string | undefined {
  const folder = resolve(envPaths('ehp-scan', { suffix: '' }).cache);
  const isPlantable = (target: string): boolean => {
    const top = repositoryOf(target) ?? folderWith('package.json', target) ?? target;
    return isWithin(top, folder) || isWithin(top, real(folder));
  };
  return targets.some(isPlantable) ? undefined : folder;
}

/** Has Node 22 and later keep the code that it compiles. That holds for the whole process, so the library never asks. */
export function cacheCompiledCode(targets: string[]): void {
  const folder = cacheFolderFor(targets.map(real));
  if (folder) (module as { enableCompileCache?(folder: string): unknown }).enableCompileCache?.(join(folder, 'code'));
}
