import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

export const slashed = (path: string): string => path.replaceAll(sep, '/');

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** With symbolic links resolved, where the path exists. */
export const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** The nearest folder, from this one up, that holds `name`. */
export function folderWith(name: string, folder: string): string | undefined {
  if (existsSync(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : folderWith(name, dirname(folder));
}

/** A checkout made without git has no `.git`, but its CI job says where it is. */
export function repositoryOf(folder: string): string | undefined {
  const checkouts = [process.env.GITHUB_WORKSPACE, process.env.CI_PROJECT_DIR].flatMap((path) => path || []).map(real);
  return folderWith('.git', real(folder)) ?? checkouts.find((checkout) => contains(checkout, real(folder)));
}

/** Turns the paths of a result, which start at `root`, into paths that start at `base`. */
export function pathsFrom(base: string, root: string): (file: string) => string {
  const [realBase, realRoot] = [real(base), real(root)];
  const paths = new Map<string, string>();
  return (file) => {
    const path = paths.get(file) ?? slashed(relative(realBase, real(resolve(realRoot, file))));
    paths.set(file, path);
    return path;
  };
}
