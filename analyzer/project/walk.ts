import { dirname, join } from 'node:path';
import ignore from 'ignore';
import type { Ignore } from 'ignore';
import { causeOf, isWithin, relativePath, upwardsFrom } from './disk.js';
import type { Skip } from './disk.js';
import { DECLARATION_FILE, SOURCE_FILE } from './file-names.js';
import type { Entry, Files } from './snapshot.js';

const NEVER_ENTERED = /^(?:node_modules|bower_components|jspm_packages|\.(?!well-known$).*)$/;

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

/** Lists the source files under `root` that git would not ignore. What cannot be listed goes to `skip`. */
export function walk(root: string, files: Files, skip: Skip): string[] {
  const sources: string[] = [];

  function visit(folder: string, inherited: IgnoreFile[]): void {
    const entries = entriesOf(folder);
    const hasOwn = entries.some(([name]) => name === '.gitignore');
    const ignores = hasOwn ? [...inherited, ...ignoreFileIn(folder)] : inherited;
    for (const [name, kind] of entries) {
      const isSource = SOURCE_FILE.test(name) && !DECLARATION_FILE.test(name);
      if (!(isSource || kind === 'folder' || kind === 'link') || NEVER_ENTERED.test(name)) continue;
      const path = join(folder, name);
      if (isIgnored(ignores, path, kind === 'folder' ? '/' : '')) continue;
      if (kind === 'folder') visit(path, ignores);
      else if (kind === 'file') sources.push(path);
      else explainOddity(path, kind === 'link', isSource);
    }
  }

  function explainOddity(path: string, isLink: boolean, isSource: boolean): void {
    if (!files.isFile(path) && !files.isFolder(path)) {
      if (isSource) skip(path, isLink ? 'a link that leads to no regular file' : 'not a regular file');
    }
    // A link that stays inside leads to something that is listed anyway, so no loop is ever entered.
    else if ((isSource || files.isFolder(path)) && !isWithin(root, files.realPath(path)))
      skip(path, 'a link out of the project, followed only by imports');
  }

  function entriesOf(folder: string): readonly Entry[] {
    try {
      return files.list(folder);
    } catch (error) {
      skip(folder, `cannot be listed (${causeOf(error)})`);
      return [];
    }
  }

  function ignoreFileIn(folder: string): IgnoreFile[] {
    const text = files.textOrSkip(join(folder, '.gitignore'), skip);
    return text ? [{ folder, rules: ignore({ allowRelativePaths: true }).add(text) }] : [];
  }

  const above = foldersAbove(root, files).flatMap(ignoreFileIn);
  // What the user names is scanned even where git ignores it.
  visit(root, isIgnored(above, root, '/') ? [] : above);
  return sources;
}

/** From the top of the repository down. */
function foldersAbove(root: string, files: Files): string[] {
  const folders = [...upwardsFrom(root)];
  const repository = folders.findIndex((folder) => files.exists(join(folder, '.git')));
  return dirname(root) === root ? [] : folders.slice(1, repository + 1).reverse();
}

/** The innermost file with a say decides, as in git. */
function isIgnored(ignores: IgnoreFile[], path: string, suffix: string): boolean {
  for (const { folder, rules } of ignores.toReversed()) {
    const { ignored, unignored } = rules.test(relativePath(folder, path) + suffix);
    if (ignored || unignored) return ignored;
  }
  return false;
}
