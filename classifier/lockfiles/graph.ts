/** What every lockfile comes down to: who depends on which copy of what. */
import { z } from 'zod';

export interface Copy {
  /** The name under which it is published, whatever alias installs it. */
  name: string;
  /** Null for what has no published version, such as a link. */
  version: string | null;
  /** Where it is installed, from the lockfile's folder, if the lockfile says. */
  folder?: string;
  dependencies: Copy[];
  /** The ranges that it asks for, where the lockfile or a manifest says. */
  wants?: Record<string, string>;
  /** The lockfile's own word, for a copy that no workspace is known to need. */
  isDev?: boolean;
}

export interface Workspace extends Copy {
  /** `.` for the top one. */
  folder: string;
  devDependencies: Copy[];
}

export type Manager = 'npm' | 'pnpm' | 'yarn' | 'yarn-classic' | 'bun';

export interface Graph {
  manager: Manager;
  workspaces: Workspace[];
  copies: Copy[];
}

export const ranges = z
  .record(z.string(), z.string())
  .nullish()
  .transform((entries) => entries ?? {});

/** The part of a package.json that lockfiles repeat. */
export const manifest = z.object({
  name: z.string().optional(),
  version: z.string().optional(),
  dependencies: ranges,
  optionalDependencies: ranges,
  peerDependencies: ranges,
  devDependencies: ranges,
});

export type Manifest = z.output<typeof manifest>;

/** For what a lockfile leaves to the package.json files. Folders are relative to the lockfile's. */
export interface Manifests {
  at(folder: string): Manifest | undefined;
  workspaceFolders(): string[];
}

export type Resolve = (name: string, range: string) => Copy | Copy[] | undefined;

export function resolveAll(wanted: Record<string, string>, resolve: Resolve): Copy[] {
  return Object.entries(wanted).flatMap(([name, range]) => resolve(name, range) ?? []);
}

export function newWorkspace(folder: string, name: string | undefined): Workspace {
  return { name: name ?? folder, version: null, folder, dependencies: [], devDependencies: [] };
}

export function linkWorkspace(workspace: Workspace, wanted: Manifest, resolve: Resolve): void {
  // A peer that is also a devDependency is installed here for development alone.
  const peers = Object.entries(wanted.peerDependencies).filter(
    ([name]) => !Object.hasOwn(wanted.devDependencies, name),
  );
  const needed = { ...Object.fromEntries(peers), ...wanted.dependencies, ...wanted.optionalDependencies };
  workspace.wants = { ...wanted.devDependencies, ...needed };
  workspace.dependencies = resolveAll(needed, resolve);
  workspace.devDependencies = resolveAll(wanted.devDependencies, resolve);
}

/** `@scope/name@rest` as its two parts. */
export function splitDescriptor(descriptor: string): [name: string, rest: string] {
  const at = descriptor.indexOf('@', 1);
  return at < 0 ? [descriptor, ''] : [descriptor.slice(0, at), descriptor.slice(at + 1)];
}

export const isWorkspace = (copy: Copy): copy is Workspace => 'devDependencies' in copy;

/** Everything that these lead to, themselves included. */
export function closure(start: Iterable<Copy>, next = (copy: Copy): Copy[] => copy.dependencies): Set<Copy> {
  const found = new Set(start);
  for (const copy of found) for (const other of next(copy)) found.add(other);
  return found;
}

/**
 * Makes the top workspace depend on whatever nothing else is known to need, as when package.json is missing or out
 * of step. Every locked copy is then triaged.
 */
export function adoptOrphans({ workspaces, copies }: Graph, top: Workspace): void {
  const placed = closure(workspaces.flatMap((each) => [...each.dependencies, ...each.devDependencies]));
  const needed = new Set(copies.flatMap((copy) => copy.dependencies));
  // Those that only a cycle needs come last.
  for (const orphan of [...copies.filter((copy) => !needed.has(copy)), ...copies]) {
    if (placed.has(orphan)) continue;
    (orphan.isDev ? top.devDependencies : top.dependencies).push(orphan);
    for (const copy of closure([orphan])) placed.add(copy);
  }
}
