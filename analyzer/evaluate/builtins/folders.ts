/** Libraries that import each file of a folder, and give the modules by their names. */
import { dirname, join, resolve } from 'node:path';
import { isWithin } from '../../project/disk.js';
import { DECLARATION_FILE, isJson, SOURCE_FILE } from '../../project/file-names.js';
import { Module } from '../code.js';
import { setAt } from '../computed.js';
import { fieldAt, literalOf, patternsOf } from '../constants.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { isCallable } from '../unknown-calls.js';
import { isFunction, isNullish, truthOf } from '../values.js';
import type { LibraryCall, Obj, Value } from '../values.js';

/** A file or a folder that has been imported. */
interface Imported {
  file: string;
  path: string;
  /** The file's name without its ending, or what a filter has made of it. */
  name: string;
  exported: Value;
  isFolder: boolean;
}

/** What one call asks for. */
interface Listing {
  folder: Value;
  isRecursive: boolean;
  /** It chooses the files. A regex's first group is their name, and so is what a function gives. */
  filter?: Value;
  /** These may give something in place of a module's name, and of the module. */
  rename?: (imported: Imported) => Value;
  replace?: (imported: Imported) => Value;
}

/** Calls an option that is a function, if it has been given. */
type CallOption = (options: Value, name: string, ...args: Value[]) => Value;

function nameOf(m: Machine, file: string, filter: Value): string | undefined {
  if (!(SOURCE_FILE.test(file) || isJson(file)) || DECLARATION_FILE.test(file)) return undefined;
  const [stem, built] = [file.replace(/\.\w+$/, ''), file.replace(/\.ts$/, '.js')];
  if (isFunction(filter)) {
    const name = m.attempt(() => m.call(filter, [built]));
    return truthOf(name) === false ? undefined : (literalOf(name) ?? stem);
  }
  if (patternsOf(filter).length === 0) return stem;
  const match = m.callMethod(built, 'match', [filter]);
  return isNullish(match) ? undefined : (literalOf(fieldAt(match, '1')) ?? stem);
}

function importFolder(m: Machine, folder: string, listing: Listing, from: Module): Obj {
  const { loader, project } = m;
  const modules = m.object();
  for (const [file, kind] of project.files.list(folder)) {
    const [path, isFolder] = [join(folder, file), kind === 'folder'];
    if (file.startsWith('.') || file === 'node_modules' || path === from.source.path) continue;
    const name = isFolder ? file : nameOf(m, file, listing.filter);
    if (name === undefined || (isFolder && !listing.isRecursive)) continue;
    const found = isFolder ? importFolder(m, path, listing, from) : loader.importFile(path, from);
    const exported = found instanceof Module ? loader.exportsOf(found) : found;
    const imported = { file, path, name, exported, isFolder };
    const value = isFolder ? undefined : listing.replace?.(imported);
    setAt(m, modules, listing.rename?.(imported) ?? name, value ?? exported);
  }
  return modules;
}

const importing =
  (read: (args: LibraryCall['args'], call: CallOption) => Listing): Hook =>
  (m, { args }) => {
    const call: CallOption = (options, name, ...given) => {
      const option = fieldAt(options, name);
      return isCallable(option) ? m.attempt(() => m.call(option, given)) : undefined;
    };
    const [listing, from] = [read(args, call), m.frame.code.module];
    const written = literalOf(listing.folder);
    if (written === undefined) return DECLINED;
    // Some take it from the calling file, and some from the working folder.
    const folder = [dirname(from.source.path), m.unit.folder]
      .map((base) => resolve(base, written))
      .find((path) => isWithin(m.project.root, path) && m.project.files.isFolder(path));
    return folder ? importFolder(m, folder, listing, from) : DECLINED;
  };

export const FOLDERS: Hooks = {
  'auto-load:': importing(([folder]) => ({ folder, isRecursive: true })),
  '{require-all,include-all}:': importing(([options], call) => ({
    folder: fieldAt(options, 'dirname') ?? options,
    isRecursive: fieldAt(options, 'recursive') !== false,
    filter: fieldAt(options, 'filter'),
    rename: ({ name, path }) => call(options, 'map', name, path),
    replace: ({ exported }) => call(options, 'resolve', exported),
  })),
  'require-dir:': importing(([folder = '.', options], call) => ({
    folder,
    isRecursive: fieldAt(options, 'recurse') === true,
    rename: ({ exported, name }) => call(options, 'mapKey', exported, name),
    replace: ({ exported, name }) => call(options, 'mapValue', exported, name),
  })),
  'require-directory:': importing(([, folder, options = folder], call) => ({
    folder: literalOf(folder) ?? '.',
    isRecursive: fieldAt(options, 'recurse') !== false,
    rename: ({ name, path, file }) => call(options, 'rename', name, path, file),
    replace: ({ exported, path, file }) => call(options, 'visit', exported, path, file),
  })),
  'require-tree:': importing(([folder, options], call) => ({
    folder,
    isRecursive: true,
    rename({ exported, file, isFolder }): Value {
      const field = literalOf(fieldAt(options, 'name'));
      if (isFolder) return undefined;
      return field === undefined ? call(options, 'name', exported, file) : fieldAt(exported, field);
    },
    replace: ({ exported, file, path }) => call(options, 'transform', exported, file, path),
  })),
};
