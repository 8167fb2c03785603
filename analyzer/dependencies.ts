/** `--deps`: links a package together with the installed code that its lifelines reach. */
import { isBuiltin } from 'node:module';
import { Folder } from './fold/folder.js';
import { Reach } from './lifelines/reach.js';
import { buildLifelines } from './lifelines/routes.js';
import type { Call, Node } from './link/graph.js';
import type { ExternalImport } from './link/imports.js';
import { link } from './link/index.js';
import type { Linked } from './link/index.js';
import type { Linker } from './link/linker.js';
import { ForeignToken, LibraryToken } from './link/tokens.js';
import type { Token } from './link/tokens.js';
import type { Catalogue } from './models/catalogue.js';
import type { Framework } from './models/index.js';
import type { Package, Project } from './project/project.js';
import { packageNameOf } from './project/resolver.js';

/** Once one package's link holds this many modules, it takes in no further dependency. */
const MAX_MODULES = 20_000;

/**
 * One link grows until no lifeline reaches an import that it lacks. On its way it has guessed at calls whose code came
 * later, and a guess cannot be taken back, so the package is then linked afresh with all that code in place.
 */
export function linkWithDependencies(
  project: Project,
  unit: Package,
  catalogue: Catalogue,
  frameworks: Framework[],
): Linked {
  const modelled = frameworks.flatMap(({ rows }) => rows.flatMap(({ api }) => catalogue.declare(api)));
  const closed = new Set(modelled.map(({ library }) => packageNameOf(library)));
  const followed = new Set<string>();
  for (;;) {
    const linked = link(project, unit, catalogue, frameworks, followed);
    if (!followReached(linked.linker, closed)) {
      noteImported(linked.linker);
      return linked;
    }
    do linked.resume();
    while (followReached(linked.linker, closed));
  }
}

/** Triage needs to know which copies are imported at all, and of which some calls were left to model rows. */
function noteImported({ imports, catalogue, project }: Linker): void {
  for (const { node, specifier } of imports.external) {
    const folder = isBuiltin(specifier)
      ? undefined
      : project.resolver.installedFolder(specifier, node.frame.module.path);
    if (folder && !project.installed.isModelled.get(folder))
      project.installed.isModelled.set(folder, Boolean(catalogue.module(specifier)));
  }
}

/** Says whether there was anything new to follow. */
function followReached(linker: Linker, closed: Set<string>): boolean {
  const { imports, project } = linker;
  const before = imports.followed.size;
  for (const external of reachedImports(linker)) {
    const { node, specifier } = external;
    if (isBuiltin(specifier) || !/^[@\w][^:]*$/.test(specifier) || closed.has(packageNameOf(specifier))) continue;
    const file = imports.installedFileOf(external);
    if (!file) project.installed.noteMissing(specifier, node.frame.module.path);
    else if (imports.modules.size < MAX_MODULES) imports.followed.add(file);
    else if (!imports.followed.has(file)) project.skipped.set(file, `not followed: ${MAX_MODULES} files were linked`);
  }
  imports.wireFollowed();
  return imports.followed.size > before;
}

/**
 * A library's value only names its specifier, which different packages may resolve to different copies. It is taken to
 * come from an import of the package that uses it and, where that has none, from any.
 */
function reachedImports(linker: Linker): Set<ExternalImport> {
  const { imports, libraries, project } = linker;
  const homeOf = ({ frame }: Node): string => project.installed.folderOf(frame.module.path);
  const users = new Map<string | undefined, Set<string>>();
  for (const node of reachedValues(linker))
    for (const library of node.tokens.map(unexplainedLibrary))
      if (library) users.set(library, (users.get(library) ?? new Set()).add(homeOf(node)));

  const candidates = new Map<string, ExternalImport[]>();
  for (const external of imports.external) {
    const token = libraries.module(external.specifier);
    const library = token instanceof LibraryToken ? token.api.library : external.specifier;
    if (!candidates.get(library)?.push(external)) candidates.set(library, [external]);
  }
  return new Set(
    [...candidates].flatMap(([library, all]) =>
      [...(users.get(library) ?? [])].flatMap((home) => {
        const own = all.filter(({ node }) => homeOf(node) === home);
        return own.length > 0 ? own : all;
      }),
    ),
  );
}

function unexplainedLibrary(token: Token): string | undefined {
  if (token instanceof ForeignToken) return token.specifier;
  return token instanceof LibraryToken && token.api.rows.length === 0 ? token.api.library : undefined;
}

/** What lifelines call and pass on, the middleware that they pass through, and what is given a router to add to. */
function* reachedValues(linker: Linker): Generator<Node> {
  const reach = new Reach(buildLifelines(linker, new Folder()), linker.frames);
  for (const call of linker.calls.all)
    if (reach.isOnALifeline(call.frame)) yield* [call.callee, ...call.args];
    else if (handsOverARouter(call)) yield call.callee;
  for (const { items } of linker.registry.registrations)
    for (const item of items) yield* [item, ...(item.made?.stores.map(({ value }) => value) ?? [])];
}

const handsOverARouter = ({ args }: Call): boolean =>
  args.some(({ tokens }) =>
    tokens.some((token) => token instanceof LibraryToken && token.api.member('get')?.rows.some((row) => row.registers)),
  );
