import { realpathSync, statSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { dirname, isAbsolute, relative, sep } from 'node:path';

/** Notes a path that could not be read, or not all of. */
export type Skip = (path: string, reason: string) => void;

export type Kind = 'file' | 'folder' | 'other';

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Of what a link leads to; undefined where there is nothing. */
export function kindOf(path: string): Kind | undefined {
  const stats = statsOf(path);
  return stats && (stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other');
}

export const sizeOf = (path: string): number => statsOf(path)?.size ?? 0;

/** A regular file: never a FIFO or a device, whose read would hang. */
export const isFile = (path: string): boolean => kindOf(path) === 'file';

export const isFolder = (path: string): boolean => kindOf(path) === 'folder';

export const realPath = (path: string): string => realpathSync.native(path);

const UNTIDY = /^(?!\/[^/])|\/\.{0,2}(?:\/|$)|\\/;

/** With `/` on every platform. */
export function relativePath(from: string, to: string): string {
  // Node's own resolves both paths anew, which a scan would spend a fiftieth of its time on.
  const isPlain = to.startsWith(from) && to[from.length] === '/' && !UNTIDY.test(to);
  return isPlain ? to.slice(from.length + 1) : relative(from, to).split(sep).join('/');
}

export function isWithin(folder: string, path: string): boolean {
  const rest = relativePath(folder, path);
  return rest !== '..' && !rest.startsWith('../') && !isAbsolute(rest);
}

/** The folder itself, then each one above it. */
export function* upwardsFrom(folder: string): Generator<string> {
  for (let below; folder !== below; below = folder, folder = dirname(folder)) yield folder;
}

/** By code unit, so that the order is the same in every locale. */
export const byText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const causeOf = (error: unknown): string =>
  (error as NodeJS.ErrnoException).code ?? (error instanceof Error ? error.message : String(error));
