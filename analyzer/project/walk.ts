import { readdirSync } from 'node:fs';
import type { Dirent } from 'node:fs';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ignore from 'ignore';
import type { Ignore } from 'ignore';
import {
  byText,
  causeOf,
  isFile,
  isFolder,
  isWithin,
  readOrSkip,
  realPath,
  relativePath,
  upwardsFrom,
} from './disk.js';
import type { Skip } from './disk.js';

export const SOURCE_FILE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
export const DECLARATION_FILE = /\.d\.(?:\w+\.)?[cm]?ts$/;
const NEVER_ENTERED = /^(?:node_modules|bower_components|jspm_packages|\.(?!well-known$).*)$/;

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

export interface Listing {
  sources: string[];
  /** Folders that hold a package.json. */
  packages: string[];
}

/** Lists the source files under `root` that git would not ignore. What cannot be listed goes to `skip`. */
export function walk(root: string, skip: Skip): Listing {
  const listing: Listing = { sources: [], packages: [] };

  function visit(folder: string, inherited: IgnoreFile[]): void {
    const ignores = [...inherited, ...ignoreFileIn(folder, skip)];
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      const isSource = SOURCE_FILE.test(entry.name) && !DECLARATION_FILE.test(entry.name);
      if (entry.name === 'package.json' && isFile(path)) listing.packages.push(folder);
      else if (entry.isDirectory()) {
        if (!NEVER_ENTERED.test(entry.name) && !isIgnored(ignores, path, '/')) visit(path, ignores);
      } else if ((isSource || entry.isSymbolicLink()) && !NEVER_ENTERED.test(entry.name) && !isIgnored(ignores, path))
        visitLeaf(entry, path, isSource);
    }
  }

  function visitLeaf(entry: Dirent, path: string, isSource: boolean): void {
    if (entry.isFile()) listing.sources.push(path);
    else if (!isFile(path) && !isFolder(path)) {
      if (isSource) skip(path, entry.isSymbolicLink() ? 'a link that leads to no regular file' : 'not a regular file');
    }
    // A link that stays inside leads to something that is listed anyway, so no loop is ever entered.
    else if ((isSource || isFolder(path)) && !isWithin(root, realPath(path)))
      skip(path, 'a link out of the project, followed only by imports');
  }

  function entriesOf(folder: string): Dirent[] {
    try {
      return readdirSync(folder, { withFileTypes: true }).sort((a, b) => byText(a.name, b.name));
    } catch (error) {
      skip(folder, `cannot be listed (${causeOf(error)})`);
      return [];
    }
  }

  const above = ignoreFilesAbove(root, skip);
  // What the user names is scanned even where git ignores it.
  visit(root, isIgnored(above, root, '/') ? [] : above);
  return listing;
}

function ignoreFileIn(folder: string, skip: Skip): IgnoreFile[] {
  const text = readOrSkip(join(folder, '.gitignore'), skip);
  return text ? [{ folder, rules: ignore({ allowRelativePaths: true }).add(text) }] : [];
}

function ignoreFilesAbove(root: string, skip: Skip): IgnoreFile[] {
  const folders = [...upwardsFrom(root)];
  const repository = folders.findIndex((folder) => existsSync(join(folder, '.git')));
  return dirname(root) === root
    ? []
    : folders
        .slice(1, repository + 1)
        .reverse()
        .flatMap((folder) => ignoreFileIn(folder, skip));
}

/** The innermost file with a say decides, as in git. */
function isIgnored(ignores: IgnoreFile[], path: string, suffix = ''): boolean {
  for (const { folder, rules } of ignores.toReversed()) {
    const { ignored, unignored } = rules.test(relativePath(folder, path) + suffix);
    if (ignored || unignored) return ignored;
  }
  return false;
}
