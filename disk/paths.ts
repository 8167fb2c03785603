import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin, realPath, relativePath, upwardsFrom } from '../analyzer/project/disk.js';

/** With symbolic links resolved, as far as the path exists. */
export function real(path: string): string {
  if (existsSync(path)) return realPath(path);
  return dirname(path) === path ? path : join(real(dirname(path)), basename(path));
}

/** The nearest folder, from this one up, that holds `name`. */
export function folderWith(name: string, folder: string): string | undefined {
  return [...upwardsFrom(folder)].find((each) => existsSync(join(each, name)));
}

/** A checkout made without git has no `.git`, but its CI job says where it is. */
export function repositoryOf(folder: string): string | undefined {
  const checkouts = [process.env.GITHUB_WORKSPACE, process.env.CI_PROJECT_DIR].flatMap((path) => path || []).map(real);
  return folderWith('.git', real(folder)) ?? checkouts.find((checkout) => isWithin(checkout, real(folder)));
}

/** Turns the paths of a result, which start at `root`, into paths that start at `base`. */
export function pathsFrom(base: string, root: string): (file: string) => string {
  const [realBase, realRoot] = [real(base), real(root)];
  const paths = new Map<string, string>();
  return (file) => {
    const path = paths.get(file) ?? relativePath(realBase, real(resolve(realRoot, file)));
    paths.set(file, path);
    return path;
  };
}
