import { join } from 'node:path';
import { readText } from '../text.js';

/** The fields of a package.json that matter here. Any of them may be of the wrong type in a real file. */
export interface Manifest {
  name?: string;
  type?: string;
  version?: string;
  private?: boolean;
  main?: unknown;
  module?: unknown;
  bin?: unknown;
  exports?: unknown;
  imports?: unknown;
  scripts?: unknown;
  workspaces?: unknown;
  gypfile?: unknown;
  binary?: unknown;
  napi?: unknown;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
}

export function readManifest(folder: string, read = readText): Manifest {
  const parsed: unknown = JSON.parse(read(join(folder, 'package.json')));
  if (typeof parsed !== 'object' || parsed === null) throw new SyntaxError('it holds no object');
  const { name, version, ...rest } = parsed as Manifest;
  return { ...rest, name: stringsIn(name).find(Boolean), version: stringsIn(version)[0] };
}

/** Every string in a field, however it is nested. */
export function stringsIn(field: unknown): string[] {
  if (typeof field === 'string') return [field];
  return typeof field === 'object' && field !== null ? Object.values(field).flatMap(stringsIn) : [];
}

/** The paths that the scripts which start a server name: `node --env-file=.env dist/main` gives `dist/main`. */
export const startedPaths = (manifest: Manifest): string[] =>
  pathsInScripts(manifest, /^(?:start|serve|server|dev)\b(?!.*\b(?:tests?|e2e|mocks?)\b)/);

export const testedPaths = (manifest: Manifest): string[] =>
  pathsInScripts(manifest, /\b(?:pre)?(?:tests?|e2e|mocks?)\b/);

const pathsInScripts = ({ scripts }: Manifest, names: RegExp): string[] =>
  Object.entries(typeof scripts === 'object' ? (scripts ?? {}) : {})
    .filter(([name]) => names.test(name))
    .flatMap(([, command]) => pathsInCommand(String(command)));

/** What Node is told to run is a path however it looks, as in `node server`. */
export function pathsInCommand(command: string): string[] {
  const words = command.split(/[\s'"`]+/).filter((word) => !word.startsWith('-'));
  return words.filter(
    (word, index) =>
      /^[\w.][\w./-]*$/.test(word) &&
      (/\/|\.[cm]?[jt]s$/.test(word) || words[index - 1] === 'node') &&
      !word.includes('node_modules'),
  );
}

export const dependsOn = (manifest: Manifest | undefined, name: string): boolean =>
  [manifest?.dependencies, manifest?.devDependencies, manifest?.peerDependencies].some((list) => list?.[name]);
