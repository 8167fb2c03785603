/** What of a package is there for clients, and what of that has not been followed. */
import { fieldsAt } from '../evaluate/constants.js';
import type { Module } from '../evaluate/code.js';
import type { Machine } from '../evaluate/machine.js';
import { takesRequests } from '../evaluate/unknown-calls.js';
import type { Value } from '../evaluate/values.js';
import { FOREIGN, membersOf, Unknown } from '../evaluate/values.js';
import { closureIn } from '../frameworks/framework.js';
import { ELEMENT, nodesIn } from '../ir.js';
import { LISTENS } from '../models/frameworks/http.js';
import { relativePath } from '../project/disk.js';
import { packageNameOf } from '../project/resolver.js';
import { functionAt } from '../project/site.js';
import type { Site } from '../project/site.js';
import type { Lifeline } from './lifeline.js';

/** Whether what has run so far has opened a port. */
export const isListening = ({ catalogue, seen }: Machine): boolean =>
  [...seen.calls.keys()].some(({ lineage }) => catalogue.declare(LISTENS).some((api) => lineage.includes(api)));

/**
 * The files whose exports take a caller's input. A package that starts a server when it is imported is no library. One
 * that has routes offers only what its manifest names, since a pattern there lays open all its helpers.
 */
export function libraryFiles({ unit }: Machine, lifelines: Iterable<Lifeline>, listensOnImport: boolean): string[] {
  if (listensOnImport) return [];
  const hasRoutes = [...lifelines].some(({ kind }) => kind === 'route');
  return unit.exported.filter((path) => !hasRoutes || unit.namedExports.includes(path));
}

const TAKES_ALL = /^\/?(?:\{?\/?\*\w*\}?|\(\.\*\))$/;
/** Programs of their own, which no server loads. */
const APART = /(?:^|\/)(?:scripts?|tools|bin|migrations?|seed(?:er)?s?|prisma)\/|\.config\.\w+$/;

const isIdle = (module: Module): boolean =>
  module.source.ir.functions.every((_, id) => id === 0 || module.code(id).runs === 0);

interface Orphan {
  file: string;
  site: Site;
}

/** The own files that export functions, and that nothing was seen to load or to call. */
function orphansOf({ loader, unit }: Machine): Orphan[] {
  return [...loader.modules.values()].flatMap((module) => {
    const { path } = module.source;
    if (module.isImported || !isIdle(module)) return [];
    const [file, exported] = [relativePath(unit.folder, path), loader.exportsOf(module)];
    const hasFunctions = [exported, ...fieldsAt(exported, ELEMENT).map(({ value }) => value)].some(closureIn);
    return hasFunctions && unit.roots.includes(path) && !unit.entries.includes(path) && !APART.test(file)
      ? { file, site: module.code(0).site }
      : [];
  });
}

/** The package that a value comes from, if there is no model of it. */
function strangerBehind({ catalogue }: Machine, value: Value): string | undefined {
  const { kind, specifier } =
    membersOf(value).find((one): one is Unknown => one instanceof Unknown && !one.real)?.origin ?? FOREIGN;
  const name = kind === 'foreign' && specifier ? packageNameOf(specifier) : '';
  return /^[@\w]/.test(name) && !catalogue.module(name) && !catalogue.module(specifier ?? '') ? name : undefined;
}

/** How many of the package's own files have a function that has run. */
const countBusyFiles = ({ loader, unit }: Machine): number =>
  unit.roots.filter((path) => {
    const module = loader.modules.get(path);
    return module && !isIdle(module);
  }).length;

/** A place where requests are left to a package with no model. */
interface Handover {
  site: Site;
  packageName: string;
  takesAll: boolean;
}

function handoversOf(m: Machine, lifelines: readonly Lifeline[]): Handover[] {
  const { registrations, handovers } = m.seen;
  const last = new Map(registrations.filter(({ items }) => items.length > 0).map((one) => [one.router, one]));
  const ends = registrations.filter(
    (one) => one.kind === 'route' || (one.kind === 'middleware' && last.get(one.router) === one),
  );
  const catchAlls = new Set(
    lifelines
      .filter(({ route }) => route && TAKES_ALL.test(route.path))
      .flatMap(({ entry }) => entry?.calls.map(({ callee }) => callee) ?? []),
  );
  return [
    ...ends.map(({ site, items, paths = ['*'] }) => ({
      site,
      callee: items.at(-1),
      takesAll: paths.some((path) => TAKES_ALL.test(path)),
    })),
    ...handovers
      .filter(({ activation }) => catchAlls.has(activation))
      .map(({ site, callee }) => ({ site, callee, takesAll: true })),
  ].flatMap(({ site, callee, takesAll }) => {
    const packageName = strangerBehind(m, callee);
    return packageName ? { site, packageName, takesAll } : [];
  });
}

/** Those that lie in a folder which the function around the site names. */
function orphansNamedAt(site: Site, orphans: Orphan[]): Orphan[] {
  const words = nodesIn(functionAt(site).body, 'const').map(({ value }) => String(value).replace(/^\.\/|\/$/g, ''));
  return orphans.filter(({ file }) => words.some((word) => `/${file}`.includes(`/${word}/`)));
}

/**
 * Reports a server's orphans, at each handover that may be serving them. Most packages with no model only answer errors
 * or serve assets, and most projects have some idle files. So those files must be named at the handover, or else be
 * most of the server. Then they are reported even if no handover is seen.
 */
export function noteOrphans(m: Machine, lifelines: readonly Lifeline[]): void {
  const handovers = handoversOf(m, lifelines);
  if (handovers.length === 0 && !lifelines.some(({ kind }) => kind === 'route')) return;
  const orphans = m.asRoot(() => orphansOf(m));
  const areMost = orphans.length >= countBusyFiles(m);
  const serving = handovers
    .map((one) => ({ ...one, files: one.takesAll && areMost ? orphans : orphansNamedAt(one.site, orphans) }))
    .filter(({ files }) => files.length > 0);
  for (const { site, packageName, files } of serving)
    m.leaveUndecided(
      site,
      `requests are handed to ${packageName}, of which there is no model, and nothing else reaches ${listed(files)}`,
    );
  if (areMost && serving.length === 0 && orphans[0] && orphans.length > 1)
    m.leaveUndecided(
      orphans[0].site,
      `nothing was seen to load ${listed(orphans)}, which are most of this server, so routes may be missing`,
    );
}

const listed = ([first, ...others]: Orphan[]): string =>
  others.length > 0 ? `${first?.file} and ${others.length} more` : (first?.file ?? '');

/**
 * Where most handlers are on no lifeline, it has not been understood how they are served. Those that do serve a client
 * count whatever their parameters are called, since beside them a stray `(req, res)` is some library's option.
 */
export function noteUnreachedHandlers(m: Machine, lifelines: readonly Lifeline[]): void {
  const { loader, unit } = m;
  const handlers = unit.roots.flatMap((path) => {
    const module = loader.modules.get(path);
    return module?.source.ir.functions.flatMap((ir, id) => (takesRequests(ir) ? module.code(id) : [])) ?? [];
  });
  const unreached = handlers.filter(({ runs }) => runs === 0);
  const [first, ...others] = unreached;
  const serving = new Set(
    lifelines.flatMap(({ kind, entry, registration }) =>
      kind !== 'timer' && entry?.calls.length ? registration.site : [],
    ),
  );
  if (!first || unreached.length <= Math.max(handlers.length - unreached.length, serving.size)) return;
  const which =
    others.length > 0
      ? ` or to ${others.length} more, of ${handlers.length} that take a request`
      : ', which takes a request';
  m.leaveUndecided(first.site, `no route was found that leads to this function${which}`);
}
