import { resolve } from 'node:path';
import { isFolder } from '../analyzer/project/disk.js';

export interface Target {
  /** An absolute folder or file. */
  path: string;
  /** Code from a registry or a tarball is a stranger's, and lies in a scratch folder. */
  origin: 'local' | 'registry' | 'tarball';
}

export interface OpenTargets {
  /** In the order that they were given; `scan` takes them as they are. */
  targets: Target[];
  /** Removes what was unpacked. That also happens if the process exits or is interrupted first. */
  dispose(): Promise<void>;
}

/** What kind of target it is. Until it is opened, the path of a registry's package is its `name@range`. */
export function targetOf(target: string | Target, cwd: string): Target {
  if (typeof target !== 'string') return target;
  if (target.startsWith('npm:')) return { path: target.slice('npm:'.length), origin: 'registry' };
  const path = resolve(cwd, target);
  return { path, origin: /\.(?:tgz|tar\.gz)$/i.test(path) && !isFolder(path) ? 'tarball' : 'local' };
}

/** Gives each target a place on disk, fetching `npm:name@range` and unpacking `.tgz`. No package's script is run. */
export async function openTargets(targets: (string | Target)[], { cwd = '.' } = {}): Promise<OpenTargets> {
  const needsUnpacking = (target: string | Target): boolean =>
    typeof target === 'string' && targetOf(target, cwd).origin !== 'local';
  if (!targets.some(needsUnpacking))
    return { targets: targets.map((target) => targetOf(target, cwd)), dispose: async () => undefined };

  const { PackageShelf } = await import('./packages/shelf.js');
  const shelf = new PackageShelf(resolve(cwd));
  try {
    const opened: Target[] = [];
    for (const target of targets) {
      const { path, origin } = targetOf(target, cwd);
      if (!needsUnpacking(target)) opened.push({ path, origin });
      else opened.push({ path: await (origin === 'registry' ? shelf.fetch(path) : shelf.unpack(path)), origin });
    }
    return { targets: opened, dispose: () => shelf.remove() };
  } catch (error) {
    await shelf.remove();
    throw error;
  }
}
