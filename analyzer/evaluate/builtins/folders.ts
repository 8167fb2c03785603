/** Libraries that import each file of a folder, and give the modules by their names. */
import { dirname, join, resolve } from 'node:path';
import { isWithin } from '../../project/disk.js';
import { DECLARATION_FILE, isJson, SOURCE_FILE } from '../../project/file-names.js';
import { Module } from '../code.js';
import { fieldAt, literalOf, patternsOf } from '../constants.js';
import { define } from '../fields.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { isNullish } from '../values.js';
import type { LibraryCall, Obj, Value } from '../values.js';

/** What one call asks for. */
interface Listing {
  folder: Value;
  isRecursive: boolean;
  /** It chooses the files, and its first group is their name. */
  filter?: Value;
  /** It is given each module, and may give something in its place. */
  visit?: Value;
}

function nameOf(m: Machine, file: string, filter: Value): string | undefined {
  if (!(SOURCE_FILE.test(file) || isJson(file)) || DECLARATION_FILE.test(file)) return undefined;
  const stem = file.replace(/\.\w+$/, '');
  if (patternsOf(filter).length === 0) return stem;
  const match = m.callMethod(file.replace(/\.ts$/, '.js'), 'match', [filter]);
  return isNullish(match) ? undefined : (literalOf(fieldAt(match, '1')) ?? stem);
}

function importFolder(m: Machine, folder: string, listing: Listing, from: Module): Obj {
  const { loader, project } = m;
  const modules = m.object();
  for (const [entry, kind] of project.files.list(folder)) {
    const path = join(folder, entry);
    if (entry.startsWith('.') || entry === 'node_modules' || path === from.source.path) continue;
    if (kind === 'folder' && listing.isRecursive) define(m, modules, entry, importFolder(m, path, listing, from));
    const name = kind === 'folder' ? undefined : nameOf(m, entry, listing.filter);
    if (name === undefined) continue;
    const found = loader.importFile(path, from);
    const exported = found instanceof Module ? loader.exportsOf(found) : found;
    const visited = listing.visit && m.attempt(() => m.call(listing.visit, [exported]));
    define(m, modules, name, visited ?? exported);
  }
  return modules;
}

const importing =
  (read: (args: LibraryCall['args']) => Listing): Hook =>
  (m, { args }) => {
    const [listing, from] = [read(args), m.frame.code.module];
    const written = literalOf(listing.folder);
    if (written === undefined) return DECLINED;
    // Some take it from the calling file, and some from the working folder.
    const folder = [dirname(from.source.path), m.unit.folder]
      .map((base) => resolve(base, written))
      .find((path) => isWithin(m.project.root, path) && m.project.files.isFolder(path));
    return folder ? importFolder(m, folder, listing, from) : DECLINED;
  };

export const FOLDERS: Hooks = {
  '{auto-load,require-tree}:': importing(([folder]) => ({ folder, isRecursive: true })),
  '{require-all,include-all}:': importing(([options]) => ({
    folder: fieldAt(options, 'dirname') ?? options,
    isRecursive: fieldAt(options, 'recursive') !== false,
    filter: fieldAt(options, 'filter'),
    visit: fieldAt(options, 'resolve'),
  })),
  'require-dir:': importing(([folder = '.', options]) => ({
    folder,
    isRecursive: fieldAt(options, 'recurse') === true,
    visit: fieldAt(options, 'mapValue'),
  })),
  'require-directory:': importing(([, folder, options = folder]) => ({
    folder: literalOf(folder) ?? '.',
    isRecursive: fieldAt(options, 'recurse') !== false,
    visit: fieldAt(options, 'visit'),
  })),
};
