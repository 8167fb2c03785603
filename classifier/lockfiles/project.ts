/** Finds a folder's lockfile, and reads from it what that folder's packages depend on. */
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { globSync } from 'tinyglobby';
import { z } from 'zod';
import { InputError } from '../../analyzer/errors.js';
import { relativePath } from '../../analyzer/project/disk.js';
import { readText } from '../../analyzer/text.js';
import { readBun } from './bun.js';
import { adoptOrphans, closure, isWorkspace, manifest, newWorkspace } from './graph.js';
import type { Graph, Manager, Manifests, Workspace } from './graph.js';
import { readNpm } from './npm.js';
import { readPnpm } from './pnpm.js';
import { readYarn } from './yarn.js';

export interface Project {
  name: string;
  version: string | null;
  /** The folder that was asked about. */
  folder: string;
  lockfile: string;
  manager: Manager;
  /** Other lockfiles beside it. */
  unread: string[];
  /** Those in the folder, and those that they depend on. */
  workspaces: Workspace[];
}

/** Each with its package manager. Without a `packageManager` field to choose, the first that exists is read. */
const LOCKFILES = {
  'npm-shrinkwrap.json': 'npm',
  'package-lock.json': 'npm',
  'pnpm-lock.yaml': 'pnpm',
  'bun.lock': 'bun',
  'yarn.lock': 'yarn',
};

const patterns = z.array(z.string());
const packageJson = manifest.extend({
  packageManager: z.string().catch(''),
  workspaces: z.union([patterns, z.object({ packages: patterns }).transform(({ packages }) => packages)]).catch([]),
});

/** The target is a folder, or the lockfile itself. */
export function readProject(target: string): Project {
  if (!existsSync(target)) throw new InputError(`${target} does not exist`);
  const isFolder = statSync(target).isDirectory();
  const folder = realpathSync(isFolder ? target : dirname(target));
  const [lockfile, ...unread] = isFolder ? lockfilesFor(folder) : [join(folder, basename(target))];
  const missing = new InputError(
    `${target} has no lockfile: install its dependencies with npm, pnpm, Yarn or Bun first`,
  );
  if (lockfile === undefined) throw missing;

  const root = dirname(lockfile);
  const graph = understand(lockfile, (text) => readGraph(text, manifestsUnder(root)));
  const top = graph.workspaces.find((each) => each.folder === '.') ?? newWorkspace('.', undefined);
  if (!graph.workspaces.includes(top)) graph.workspaces.push(top);
  adoptOrphans(graph, top);

  const inside = relativePath(root, folder);
  const own = manifestIn(folder);
  const chosen = graph.workspaces.filter((each) => inside === '' || `${each.folder}/`.startsWith(`${inside}/`));
  // A package that the lockfile above does not know has none of its own. A mere subfolder belongs to its package.
  if (chosen.length === 0) return own ? fail(missing) : { ...readProject(dirname(folder)), folder };
  const workspaces = [...closure(chosen, (copy) => copy.dependencies.filter(isWorkspace))].filter(isWorkspace);
  return {
    name: own?.name ?? basename(folder),
    version: own?.version ?? null,
    folder,
    lockfile,
    manager: graph.manager,
    unread,
    workspaces,
  };
}

function fail(error: Error): never {
  throw error;
}

/** Those of the nearest folder, from this one up, that has any. */
function lockfilesFor(folder: string): string[] {
  const present = Object.entries(LOCKFILES).filter(([name]) => existsSync(join(folder, name)));
  if (present.length > 0) {
    const [manager] = manifestIn(folder)?.packageManager.split('@') ?? [];
    return present
      .sort(([, a], [, b]) => Number(b === manager) - Number(a === manager))
      .map(([name]) => join(folder, name));
  }
  if (existsSync(join(folder, 'bun.lockb'))) {
    throw new InputError(
      `${join(folder, 'bun.lockb')} is binary: "bun install --save-text-lockfile" writes one that can be read`,
    );
  }
  return dirname(folder) === folder ? [] : lockfilesFor(dirname(folder));
}

function readGraph(text: string, manifests: Manifests): Graph {
  if (text.trim() === '') throw new Error('it is empty');
  if (/^<{7}/m.test(text)) throw new Error('it holds a merge conflict');
  if (!/^\s*([[{]|\/[/*])/.test(text)) return (/^lockfileVersion:/m.test(text) ? readPnpm : readYarn)(text, manifests);

  const value = z.looseObject({}).parse(parseJson(text));
  if ('lockfileVersion' in value) return 'workspaces' in value ? readBun(value) : readNpm(value, manifests);
  // Before npm 5 a shrinkwrap had no version.
  if (Object.values(value.dependencies ?? {}).some((each) => typeof each === 'object'))
    return readNpm(value, manifests);
  throw new Error('it has no lockfileVersion, so it is not a lockfile');
}

function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  throw new Error(
    `invalid JSON on line ${text.slice(0, first.offset).split('\n').length} (${printParseErrorCode(first.error)})`,
  );
}

function manifestsUnder(root: string): Manifests {
  return {
    at: (folder) => manifestIn(join(root, folder)),
    workspaceFolders() {
      const globs = manifestIn(root)?.workspaces.map((pattern) => `${pattern.replace(/\/$/, '')}/package.json`) ?? [];
      const files = globs.length > 0 ? globSync(globs, { cwd: root, ignore: ['**/node_modules/**'] }) : [];
      return files
        .map(posix.dirname)
        .filter((folder) => folder !== '.')
        .sort();
    },
  };
}

function manifestIn(folder: string): z.output<typeof packageJson> | undefined {
  const file = join(folder, 'package.json');
  return existsSync(file) ? understand(file, (text) => packageJson.parse(parseJson(text))) : undefined;
}

/** Whatever goes wrong in reading a file is put down to that file. */
function understand<Result>(file: string, read: (text: string) => Result): Result {
  try {
    if (!statSync(file).isFile()) throw new Error('it is not a regular file');
    return read(
      readText(file)
        .split(/\r\n?|\n/)
        .map((line) => line.trimEnd())
        .join('\n'),
    );
  } catch (error) {
    if (error instanceof InputError) throw error;
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const [cause] = issue
      ? [`${z.core.toDotPath(issue.path) || 'the top'}: ${issue.message}`]
      : (error as Error).message.split('\n');
    throw new InputError(`cannot read ${file}: ${cause}`, { cause: error });
  }
}
