/** package-lock.json and npm-shrinkwrap.json, versions 1 to 3. */
import { posix } from 'node:path';
import { z } from 'zod';
import { isWorkspace, linkWorkspace, manifest, newWorkspace, ranges, resolveAll, splitDescriptor } from './graph.js';
import type { Copy, Graph, Manifests } from './graph.js';

const entry = manifest.extend({
  link: z.boolean().optional(),
  resolved: z.unknown().optional(),
  dev: z.boolean().optional(),
  devOptional: z.boolean().optional(),
  extraneous: z.boolean().optional(),
  peerDependenciesMeta: z.record(z.string(), z.object({ optional: z.boolean().optional() })).catch({}),
});
type Entry = z.output<typeof entry>;

const nestedEntry = z.object({
  version: z.string().optional(),
  dev: z.boolean().optional(),
  requires: ranges.catch({}),
  get dependencies(): z.ZodOptional<z.ZodRecord<z.ZodString, typeof nestedEntry>> {
    return z.record(z.string(), nestedEntry).optional();
  },
});
type NestedEntry = z.output<typeof nestedEntry>;

const lockfile = z.object({
  name: z.string().optional(),
  lockfileVersion: z.number().max(3, 'this version needs a newer ehp-scan').optional(),
  packages: z.record(z.string(), entry).optional(),
  dependencies: nestedEntry.shape.dependencies,
});

const MODULES = 'node_modules/';

export function readNpm(value: unknown, manifests: Manifests): Graph {
  const { name, packages, dependencies } = lockfile.parse(value);
  const entries = new Map(
    packages
      ? Object.entries(packages).map(([folder, each]) => [folder || '.', each])
      : [['.', entry.parse(manifests.at('.') ?? { name })], ...flattened(dependencies, '.')],
  );

  const copies = new Map<string, Copy>();
  for (const [folder, each] of entries) {
    const isInstalled = folder.startsWith(MODULES) || folder.includes(`/${MODULES}`);
    // npm keeps the entry of a workspace that was deleted.
    if (each.link || (each.extraneous && !isInstalled)) continue;
    const installedAs = folder.slice(folder.lastIndexOf(MODULES) + MODULES.length);
    const isDev = each.dev || each.devOptional;
    copies.set(
      folder,
      isInstalled
        ? { name: each.name ?? installedAs, version: each.version ?? null, folder, dependencies: [], isDev }
        : newWorkspace(folder, each.name ?? manifests.at(folder)?.name),
    );
  }

  /** As Node does: the nearest node_modules that has it. */
  const lookUp = (from: string, dependency: string): Copy | undefined => {
    const folder = posix.join(from, MODULES, dependency);
    const found = entries.get(folder);
    if (found) return copies.get(found.link ? String(found.resolved) : folder);
    return from === posix.dirname(from) ? undefined : lookUp(posix.dirname(from), dependency);
  };

  for (const [folder, each] of entries) {
    const copy = copies.get(folder);
    const resolve = (dependency: string): Copy | undefined => lookUp(folder, dependency);
    if (copy && isWorkspace(copy)) linkWorkspace(copy, each, resolve);
    else if (copy) {
      // An optional peer that is in the tree stays there under `--omit=dev`, unless npm has marked it `dev`.
      const peers = Object.entries(each.peerDependencies).filter(
        ([peer]) =>
          !each.peerDependenciesMeta[peer]?.optional || each.dev || !entries.get(resolve(peer)?.folder ?? '')?.dev,
      );
      copy.wants = { ...Object.fromEntries(peers), ...each.dependencies, ...each.optionalDependencies };
      copy.dependencies = resolveAll(copy.wants, resolve);
    }
  }
  const all = [...copies.values()];
  return { manager: 'npm', workspaces: all.filter(isWorkspace), copies: all.filter((copy) => !isWorkspace(copy)) };
}

/** Version 1 nests its entries, and writes an alias as the version `npm:name@1.0.0`. */
function flattened(nested: NestedEntry['dependencies'], parent: string): [string, Entry][] {
  return Object.entries(nested ?? {}).flatMap(([installedAs, { version: written, dev, requires, dependencies }]) => {
    const folder = posix.join(parent, MODULES, installedAs);
    const [name, version] = written?.startsWith('npm:') ? splitDescriptor(written.slice(4)) : [installedAs, written];
    return [[folder, entry.parse({ name, version, dev, dependencies: requires })], ...flattened(dependencies, folder)];
  });
}
