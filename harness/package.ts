/** The package that a finding is reached through, and the ways in which its server might be started. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, relativePath, upwardsFrom } from '../analyzer/project/disk.js';
import { readManifest, startedPaths, stringsIn, type Manifest } from '../analyzer/project/manifest.js';
import { isTypeScript } from './places.js';
import type { Launch } from './plan.js';

export interface Package {
  folder: string;
  /** The folder to copy: its workspace's, if it is part of one. */
  top: string;
  manifest: Manifest;
}

const USUAL_SCRIPTS = ['server.js', 'app.js', 'index.js'];

/** Without a package.json anywhere above the file, the package is the scanned folder. */
export function packageOf(file: string, root: string): Package {
  const folders = [...upwardsFrom(join(root, file, '..'))];
  const folder = folders.find((one) => manifestIn(one)) ?? root;
  const isWorkspace = (one: string): boolean =>
    !!manifestIn(one)?.workspaces || existsSync(join(one, 'pnpm-workspace.yaml'));
  return { folder, top: [...upwardsFrom(folder)].find(isWorkspace) ?? folder, manifest: manifestIn(folder) ?? {} };
}

function manifestIn(folder: string): Manifest | undefined {
  try {
    return readManifest(folder);
  } catch {
    // There is none, or the scan has already reported it as unreadable.
    return undefined;
  }
}

/** `routeFiles` are where the finding's routes are declared. Like the launches' own, they are relative to `root`. */
export function serversOf(unit: Package, root: string, routeFiles: string[]): Launch[] {
  const { manifest } = unit;
  const existing = (paths: string[]): string[] => existingIn(unit, root, paths);
  const [command] = stringsIn((manifest.scripts as { start?: unknown } | undefined)?.start);
  const main = existing([...stringsIn(manifest.main), 'index.js']).slice(0, 1);
  const scripts = [...existing(stringsIn(manifest.bin)), ...main, ...existing(USUAL_SCRIPTS), ...routeFiles];
  const factories = !manifest.private;
  const isNew = (file: string): boolean => command !== `node ${relativePath(unit.folder, join(root, file))}`;
  return [
    ...(command ? [{ kind: 'command' as const, command, configured: false }] : []),
    ...[...new Set(scripts)].filter(isNew).map((file) => ({ kind: 'script' as const, file })),
    ...[...new Set([...main, ...routeFiles])].map((file) => ({ kind: 'handlers' as const, file, factories })),
  ];
}

/**
 * The package's `build` script, if what it starts or exports is not there without it, or was built with no source map
 * that could lead to the `files` of the findings.
 */
export function buildOf({ folder, manifest }: Package, files: string[]): string | undefined {
  const { start, build } = (manifest.scripts ?? {}) as Record<string, unknown>;
  const needed = start === undefined ? stringsIn(manifest.main) : startedPaths({ scripts: { start } });
  const isMissing = (path: string): boolean => ![path, `${path}.js`].some((name) => existsSync(join(folder, name)));
  const isUnmapped = (path: string): boolean =>
    [path, `${path}.js`]
      .map((name) => join(folder, name))
      .some(
        (file) => /\.[cm]?js$/.test(file) && isFile(file) && !readFileSync(file, 'utf8').includes('sourceMappingURL='),
      );
  return needed.some(isMissing) || (files.some(isTypeScript) && needed.some(isUnmapped))
    ? stringsIn(build)[0]
    : undefined;
}

/** Node cannot load TypeScript, so the package's built entry stands in for it. */
export function librariesOf(unit: Package, root: string, modules: string[]): Launch[] {
  const entries = stringsIn([unit.manifest.main, unit.manifest.exports]).filter((path) => /\.[cm]?js$/.test(path));
  const [built] = existingIn(unit, root, entries);
  return modules.map((module) => ({
    kind: 'library',
    module,
    file: isTypeScript(module) ? (built ?? module) : module,
  }));
}

const existingIn = ({ folder }: Package, root: string, paths: string[]): string[] =>
  paths
    .flatMap((path) => [path, `${path}.js`].map((name) => join(folder, name)).find(isFile) ?? [])
    .map((path) => relativePath(root, path));
