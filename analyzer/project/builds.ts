/** Which of a package's built files are only copies, and which are all the code that it has. */
import { dirname, extname, resolve } from 'node:path';
import { relativePath } from './disk.js';

const COMPILED = /^(?:dist|build)\//;
const FOR_BROWSERS = /^(?:min|umd|bundles?|browser|vendor|lib-cov)\/|[./-](?:bundle|umd|browser)\.js$/;
const RELATIVE_IMPORT = /\b(?:require|import|from)\s*(?:\(\s*)?['"](\.\.?\/[^'"]*)/g;

/** Where a package has entry points, those say which of its builds runs; the others are copies. */
export const isBuilt = (file: string): boolean => COMPILED.test(file) || FOR_BROWSERS.test(file);

/** The paths that a launcher, such as `bin/server`, imports. */
export const importedBy = (file: string, text: string): string[] =>
  Array.from(text.matchAll(RELATIVE_IMPORT), ([, specifier = '']) => resolve(dirname(file), specifier));

/**
 * The files of the build that a package runs, if it comes without their source. `starts` are the files at which it is
 * entered. Its other builds lie in another folder, have another extension, or repeat its files one folder down.
 */
export function buildWithoutSource(folder: string, files: string[], starts: string[]): string[] {
  const inside = (file: string): string => relativePath(folder, file);
  const isCompiled = (file: string): boolean => COMPILED.test(inside(file)) && !FOR_BROWSERS.test(inside(file));
  const start = starts.find(isCompiled);
  if (!start) return [];
  const below = (file: string): string => relativePath(dirname(start), file);
  const build = files.filter(
    (file) => isCompiled(file) && !below(file).startsWith('../') && extname(file) === extname(start),
  );
  const copies = repeatingFolders(build.map(below));
  const own = build.filter((file) => !copies.has(below(file).split('/')[0] ?? ''));
  const sources = files.filter((file) => !isBuilt(inside(file)) && !starts.includes(file));
  return sources.length * 2 < own.length ? own : [];
}

/** `esm`, where `esm/a.js` and `esm/b/c.js` lie beside `a.js` and `b/c.js`, and it holds nothing else. */
function repeatingFolders(paths: string[]): Set<string> {
  const all = new Set(paths);
  const nested = paths.map((path) => path.split('/')).filter((parts) => parts.length > 1);
  const folders = new Set(nested.map(([top = '']) => top));
  for (const [top = '', ...rest] of nested) if (!all.has(rest.join('/'))) folders.delete(top);
  return folders;
}
