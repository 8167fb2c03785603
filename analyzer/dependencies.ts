/** `--deps`: evaluates a package together with the installed code that its lifelines reach. */
import { isBuiltin } from 'node:module';
import type { Machine } from './evaluate/machine.js';
import type { Evaluation } from './lifelines/exploration.js';
import { FRAMEWORK_ROWS } from './models/index.js';
import { packageNameOf } from './project/resolver.js';

/** Once one package's evaluation holds this many modules, it takes in no further dependency, and says so. */
const MAX_MODULES = 20_000;

/** What has been assumed of a call cannot be taken back, so each round starts afresh with more code in place. */
export function exploreWithDependencies(explore: (followed: ReadonlySet<string>) => Evaluation): Evaluation {
  const followed = new Set<string>();
  for (;;) {
    const explored = explore(new Set(followed));
    if (followReached(explored.m, followed)) continue;
    noteImported(explored.m);
    return explored;
  }
}

/** The coverage says which copies are imported at all, and of which some calls were left to model rows. */
function noteImported({ loader, catalogue, project }: Machine): void {
  for (const { importer, specifier } of loader.external) {
    const folder = isBuiltin(specifier) ? undefined : project.resolver.installedFolder(specifier, importer.path);
    if (folder && !project.installed.isModelled.get(folder))
      project.installed.isModelled.set(folder, catalogue.module(specifier)?.isOnlyPriced === false);
  }
}

/** Says whether there was anything new to follow. */
function followReached({ seen, project, catalogue, loader }: Machine, followed: Set<string>): boolean {
  const closed = new Set(
    FRAMEWORK_ROWS.flatMap(({ api }) => catalogue.declare(api)).map(({ library }) => packageNameOf(library)),
  );
  const before = followed.size;
  for (const { specifier = '', importer = '' } of seen.reached) {
    if (isBuiltin(specifier) || !/^[@\w][^:]*$/.test(specifier) || closed.has(packageNameOf(specifier))) continue;
    const file = project.installed.fileFor(specifier, importer, project.modules.load(importer)?.ir.isEsm ?? false);
    if (!file) project.installed.noteMissing(specifier, importer);
    else if (loader.modules.size < MAX_MODULES) followed.add(file);
    else if (!followed.has(file)) project.skipped.set(file, `not followed: ${MAX_MODULES} files were read`);
  }
  return followed.size > before;
}
