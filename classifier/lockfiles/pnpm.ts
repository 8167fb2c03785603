/** pnpm-lock.yaml, versions 5, 6 and 9. */
import { posix } from 'node:path';
import yaml from 'js-yaml';
import { z } from 'zod';
import { linkWorkspace, newWorkspace, ranges, resolveAll, splitDescriptor } from './graph.js';
import type { Copy, Graph, Manifests, Resolve } from './graph.js';

const references = z
  .record(z.string(), z.union([z.string(), z.object({ version: z.string() }).transform(({ version }) => version)]))
  .nullish()
  .transform((entries) => entries ?? {});

const importer = z.object({ dependencies: references, optionalDependencies: references, devDependencies: references });

const entries = z.record(
  z.string(),
  z.object({
    name: z.string().optional(),
    version: z.string().optional(),
    dev: z.string().optional(),
    dependencies: ranges,
    optionalDependencies: ranges,
  }),
);

const lockfile = importer.extend({
  lockfileVersion: z.string().regex(/^[3-9](\.|$)/, 'this version needs a newer ehp-scan'),
  importers: z.record(z.string(), importer).optional(),
  packages: entries.nullish(),
  snapshots: entries.nullish(),
});

export function readPnpm(text: string, manifests: Manifests): Graph {
  // A document about pnpm's own installation may come before the project's.
  const lock = lockfile.parse(yaml.loadAll(text, null, { schema: yaml.FAILSAFE_SCHEMA }).at(-1));
  const hasSlashedKeys = parseFloat(lock.lockfileVersion) < 6;

  const locked = Object.entries(lock.snapshots ?? lock.packages ?? {}).map(([key, entry]) => {
    const [withoutPeers = key] = key.split('(');
    const [name, version] = hasSlashedKeys ? splitSlashed(key) : splitDescriptor(withoutPeers.replace(/^\//, ''));
    // What comes from Git or a tarball has an address in its key, and its name and version as fields.
    const fields = lock.packages?.[withoutPeers] ?? entry;
    const isDev = entry.dev === 'true';
    const copy: Copy = { name: fields.name ?? name, version: fields.version ?? version, dependencies: [], isDev };
    return { key, entry, copy };
  });
  const copies = new Map(locked.map(({ key, copy }) => [key, copy]));
  const importers = Object.entries(lock.importers ?? { '.': lock }).map(([folder, wanted]) => ({
    wanted,
    workspace: newWorkspace(folder, manifests.at(folder)?.name),
  }));
  const workspaces = new Map(importers.map(({ workspace }) => [workspace.folder, workspace]));

  const resolveFrom =
    (folder: string): Resolve =>
    (name, reference) => {
      if (reference.startsWith('link:')) return workspaces.get(posix.join(folder, reference.slice('link:'.length)));
      // The reference of an alias is the whole key.
      const keys = [`${name}@${reference}`, `/${name}@${reference}`, `/${name}/${reference}`, reference];
      return keys.map((key) => copies.get(key)).find(Boolean);
    };
  for (const { entry, copy } of locked) {
    copy.dependencies = resolveAll({ ...entry.dependencies, ...entry.optionalDependencies }, resolveFrom('.'));
  }
  for (const { workspace, wanted } of importers) {
    linkWorkspace(workspace, { ...wanted, peerDependencies: {} }, resolveFrom(workspace.folder));
    const { dependencies, devDependencies, optionalDependencies } = manifests.at(workspace.folder) ?? {};
    workspace.wants = { ...devDependencies, ...dependencies, ...optionalDependencies };
  }
  return { manager: 'pnpm', workspaces: [...workspaces.values()], copies: [...copies.values()] };
}

/** `/@scope/name/1.0.0_peer@2.0.0` */
function splitSlashed(key: string): [name: string, version: string] {
  const [, name = key, version = ''] = /^\/((?:@[^/]+\/)?[^/]+)\/([^_/]+)/.exec(key) ?? [];
  return [name, version];
}
