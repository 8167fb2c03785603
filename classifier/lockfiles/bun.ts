/** bun.lock, in which a copy's key is the path of names under which it is nested: `chalk/supports-color`. */
import { z } from 'zod';
import { isWorkspace, linkWorkspace, manifest, newWorkspace, resolveAll, splitDescriptor } from './graph.js';
import type { Copy, Graph, Resolve } from './graph.js';

const lockfile = z.object({
  workspaces: z.record(z.string(), manifest),
  packages: z.record(z.string(), z.tuple([z.string()], z.unknown())).default({}),
});

export function readBun(value: unknown): Graph {
  const lock = lockfile.parse(value);
  const members = Object.entries(lock.workspaces).map(([folder, wanted]) => ({
    wanted,
    workspace: newWorkspace(folder || '.', wanted.name),
  }));
  const workspaces = new Map(members.map(({ workspace }) => [`workspace:${workspace.folder}`, workspace]));

  const locked = Object.entries(lock.packages).map(([key, [descriptor, ...rest]]) => {
    const [name, version] = splitDescriptor(descriptor);
    const copy: Copy = workspaces.get(version) ?? { name, version, dependencies: [] };
    return { key, copy, wanted: manifest.parse(rest.find((part) => typeof part === 'object') ?? {}) };
  });
  const copies = new Map(locked.map(({ key, copy }) => [key, copy]));

  const resolveFrom = (key: string): Resolve => {
    const names = key.match(/(@[^/]+\/)?[^/]+/g) ?? [];
    const nests = [...names.map((_, index) => names.slice(0, names.length - index)), []];
    return (name) => nests.map((nest) => copies.get([...nest, name].join('/'))).find(Boolean);
  };
  const installed = locked.filter(({ copy }) => !isWorkspace(copy));
  for (const { key, copy, wanted } of installed) {
    copy.wants = { ...wanted.peerDependencies, ...wanted.dependencies, ...wanted.optionalDependencies };
    copy.dependencies = resolveAll(copy.wants, resolveFrom(key));
  }
  for (const { workspace, wanted } of members) {
    linkWorkspace(workspace, wanted, resolveFrom(workspace.folder === '.' ? '' : workspace.name));
  }
  return { manager: 'bun', workspaces: [...workspaces.values()], copies: installed.map(({ copy }) => copy) };
}
