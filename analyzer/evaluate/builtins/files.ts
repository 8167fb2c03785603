/** What start-up reads of its own folders, answered from the snapshot; and the files that a request writes. */
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { isWithin } from '../../project/disk.js';
import { isJson } from '../../project/file-names.js';
import { arrayOf, objectOf } from '../collections.js';
import { present } from '../computed.js';
import { fieldAt, singlesIn, textOf } from '../constants.js';
import { include, own } from '../fields.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { isCallable } from '../unknown-calls.js';
import { ABSENT, HIDDEN, HOLE, INERT, isInput, membersOf } from '../values.js';
import type { LibraryCall, Value } from '../values.js';
import { pathIn } from './constants.js';

const keysFor = (path: Value): string[] => membersOf(path).map((one) => `${HIDDEN}file ${textOf(one)}`);

export function saveAt(m: Machine, path: Value, contents: Value): void {
  if (m.request && isInput(contents)) for (const key of keysFor(path)) include(m, m.request, key, contents);
}

/** What the running request has written to a path that is spelled alike. */
export function savedAt(m: Machine, path: Value): Value {
  const { request } = m;
  return (
    request &&
    m.join(
      ...keysFor(path)
        .map((key) => present(own(m, request, key)))
        .filter((saved) => saved !== ABSENT),
    )
  );
}

/** A path that start-up names inside the scanned code. */
function ownPath(m: Machine, value: Value): string | undefined {
  const [text, another] = membersOf(value)
    .map((one) => pathIn(m, one))
    .filter((one) => !one.includes(HOLE));
  if (m.heap.isInRequest || text === undefined || another !== undefined) return undefined;
  const path = resolve(m.unit.folder, text);
  return isWithin(m.unit.folder, path) || isWithin(m.project.root, path) ? path : undefined;
}

/** Where the project is compiled, its folders hold `.js` files by the time that it runs. */
function asBuilt({ project, unit }: Machine, name: string): string {
  return project.resolver.compilerPathsFor(unit.folder)?.outDir
    ? name.replace(/(?<!\.d)\.([cm]?)tsx?$/, '.$1js')
    : name;
}

function kindOf(m: Machine, isFolder: boolean, more: Record<string, Value> = {}): Value {
  const answers = {
    isDirectory: m.native(() => isFolder),
    isFile: m.native(() => !isFolder),
    isSymbolicLink: m.native(() => false),
  };
  return Object.assign(objectOf(m, { ...answers, ...more }), { proto: m.unknown(INERT) });
}

/** Hands the answer to a callback, if there is one, and gives it as the result too. */
const answering =
  (work: (m: Machine, path: string, call: LibraryCall) => Value): Hook =>
  (m, call) => {
    const path = ownPath(m, call.args[0]);
    const answer = path === undefined ? undefined : work(m, path, call);
    if (answer === undefined) return DECLINED;
    m.markImpure();
    if (isCallable(call.args.at(-1))) m.later('pool', () => m.call(call.args.at(-1), [null, answer]));
    return answer;
  };

function entriesIn(m: Machine, folder: string, isRecursive: boolean, start = ''): [string, boolean][] {
  return m.project.files.list(join(folder, start)).flatMap(([name, kind]): [string, boolean][] => {
    const inner =
      kind === 'folder' && isRecursive && name !== 'node_modules' ? entriesIn(m, folder, true, join(start, name)) : [];
    return [[join(start, kind === 'folder' ? name : asBuilt(m, name)), kind === 'folder'], ...inner];
  });
}

const glob: Hook = (m, { args: [patterns, options] }) => {
  const cwd = ownPath(m, fieldAt(options, 'cwd') ?? '.');
  const written = singlesIn([patterns]).map(textOf);
  const isInside = (pattern: string): boolean =>
    !pattern.includes(HOLE) && ownPath(m, resolve(cwd ?? '', pattern.replace(/^!/, ''))) !== undefined;
  if (!cwd || !written.every(isInside)) return DECLINED;
  const sources = written.flatMap((pattern) => [pattern, pattern.replace(/\.js$/, '.ts')]);
  const absolute = fieldAt(options, 'absolute') === true || written.some((pattern) => isAbsolute(pattern));
  return arrayOf(
    m,
    m.project.files.glob(sources, { cwd, absolute, ignore: ['**/node_modules/**'] }).map((file) => asBuilt(m, file)),
  );
};

export const FILES: Hooks = {
  'fs:{readdir,readdirSync,promises.readdir}': answering((m, folder, { args: [, options] }) => {
    if (!m.project.files.isFolder(folder)) return undefined;
    const entries = entriesIn(m, folder, fieldAt(options, 'recursive') === true);
    const entry = ([name, isFolder]: [string, boolean]): Value => {
      const parentPath = dirname(join(folder, name));
      return kindOf(m, isFolder, {
        name: join(folder, name).slice(parentPath.length + 1),
        parentPath,
        path: parentPath,
      });
    };
    return arrayOf(m, entries.map(fieldAt(options, 'withFileTypes') === true ? entry : ([name]) => name));
  }),
  'fs:{{stat,lstat}{,Sync},promises.{stat,lstat}}': answering((m, path) => {
    const { files, resolver } = m.project;
    return files.isFolder(path) || files.isFile(path) || resolver.runnable(path)
      ? kindOf(m, files.isFolder(path))
      : undefined;
  }),
  // A file that is not there now may be there when the server runs.
  'fs:existsSync': answering((m, path) => m.project.files.exists(path) || undefined),
  'fs:{readFileSync,promises.readFile}': answering((m, path) =>
    isJson(path) ? m.project.modules.load(path)?.text() : undefined,
  ),
  '{glob:{,sync,glob,globSync},fast-glob:{,sync,glob,globSync},globby:{,sync,globby,globbySync},tinyglobby:{glob,globSync}}':
    glob,
};
