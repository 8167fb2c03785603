/** yarn.lock, from Yarn 1 (classic) and from Yarn 2 and later (Berry). Neither says what is for development only. */
import { parseSyml } from '@yarnpkg/parsers';
import semver from 'semver';
import { z } from 'zod';
import { groupBy } from '../group-by.js';
import { isWorkspace, linkWorkspace, newWorkspace, ranges, resolveAll, splitDescriptor } from './graph.js';
import type { Copy, Graph, Manifests, Resolve } from './graph.js';

const entry = z.object({
  version: z.string(),
  resolution: z.string().optional(),
  dependencies: ranges,
  optionalDependencies: ranges,
});
type Entry = z.output<typeof entry>;

export function readYarn(text: string, manifests: Manifests): Graph {
  const isBerry = /^__metadata:/m.test(text);
  // The parser knows the classic syntax by this line alone.
  const { __metadata, ...rest } = parseSyml(isBerry ? text : `# yarn lockfile v1\n${text}\n`);
  const entries = Object.entries(z.record(z.string(), entry).parse(rest));

  // A patched package has two entries, and is one copy.
  const copies = new Map<string, Copy>();
  const byDescriptor = new Map<string, Copy>();
  const locked = entries.map(([key, each]) => {
    const descriptors = key.split(/, */);
    const described = describe(each, descriptors[0] ?? key);
    const identity = `${described.name}@${described.version ?? described.folder}`;
    const copy = copies.get(identity) ?? described;
    copies.set(identity, copy);
    for (const descriptor of descriptors) byDescriptor.set(descriptor, copy);
    return { copy, wanted: { ...each.dependencies, ...each.optionalDependencies } };
  });
  const unlocked = (__metadata ? [] : ['.', ...manifests.workspaceFolders()]).map((folder) =>
    newWorkspace(folder, manifests.at(folder)?.name),
  );
  const all = [...unlocked, ...copies.values()];
  const byName = groupBy(all, (copy) => copy.name);

  // Under `resolutions` the range that was asked for has no entry, so any copy of that name may be the one.
  const resolve: Resolve = (name, range) =>
    byDescriptor.get(`${name}@${range}`) ??
    byDescriptor.get(`${name}@npm:${range}`) ??
    likeliest(byName.get(name), range);

  for (const { copy, wanted } of locked) {
    copy.wants = Object.fromEntries(
      Object.entries(wanted).map(([name, range]) => [name, range.replace(/^npm:(?![@a-z])/, '')]),
    );
    if (!isWorkspace(copy)) copy.dependencies = resolveAll(wanted, resolve);
    else {
      const { dependencies = {}, devDependencies = {} } = manifests.at(copy.folder) ?? {};
      const isDev = (name: string): boolean =>
        Object.hasOwn(devDependencies, name) && !Object.hasOwn(dependencies, name);
      for (const [name, range] of Object.entries(wanted)) {
        (isDev(name) ? copy.devDependencies : copy.dependencies).push(...resolveAll({ [name]: range }, resolve));
      }
    }
  }
  for (const workspace of unlocked) {
    const wanted = manifests.at(workspace.folder);
    // Classic installs no peers.
    if (wanted) linkWorkspace(workspace, { ...wanted, peerDependencies: {} }, resolve);
  }
  return {
    manager: isBerry ? 'yarn' : 'yarn-classic',
    workspaces: all.filter(isWorkspace),
    copies: all.filter((copy) => !isWorkspace(copy)),
  };
}

function describe({ version, resolution }: Entry, descriptor: string): Copy {
  const [written, source] = splitDescriptor(resolution ?? descriptor);
  if (source.startsWith('workspace:')) return newWorkspace(source.slice('workspace:'.length), written);
  // Berry resolves an alias. Classic leaves `alias@npm:name@range`.
  const [name] = !resolution && source.startsWith('npm:') ? splitDescriptor(source.slice(4)) : [written];
  return { name, version: /^(link|portal):/.test(source) ? null : version, dependencies: [] };
}

function likeliest(namesakes: Copy[] = [], range: string): Copy[] {
  const fitting = namesakes.filter(
    (copy) => isWorkspace(copy) || semver.satisfies(copy.version ?? '', range.replace('npm:', '')),
  );
  return fitting.length > 0 ? fitting : namesakes;
}
