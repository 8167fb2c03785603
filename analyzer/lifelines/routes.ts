import type { Folder } from '../fold/folder.js';
import type { Registration } from '../link/graph.js';
import type { Linker } from '../link/linker.js';
import type { LibraryToken } from '../link/tokens.js';
import type { ExportStep } from '../result.js';
import { inEffect, limitsOf } from './body-limits.js';
import { entriesOf } from './entries.js';
import type { Entry } from './entries.js';
import type { Lifeline } from './lifeline.js';
import { startUpOrder } from './order.js';

/** Routers mounted under several prefixes, inside each other, multiply. */
export const MAX_LIFELINES = 20_000;

/** A middleware in place, under its full path. */
interface Mounted {
  entry: Entry;
  path: string;
  isUsed: boolean;
}

/** Walks each tree of routers from its root, gathering prefixes and middleware as a request would. */
export function buildLifelines(linker: Linker, folder: Folder): Lifeline[] {
  const byRouter = new Map<LibraryToken | undefined, Entry[]>();
  const { registrations } = linker.registry;
  const order = registrations.some(({ kind }) => kind === 'middleware') ? startUpOrder(linker) : (): number => 0;
  const rank = ({ first }: Registration): number => (first ? 0 : 1);
  for (const registration of registrations.toSorted((a, b) => rank(a) - rank(b) || order(a.site, b.site))) {
    const entries = byRouter.get(registration.router) ?? [];
    entries.push(...entriesOf(registration, folder));
    byRouter.set(registration.router, entries);
  }
  const all = [...byRouter.values()].flat();
  const firmlyMounted = new Set(all.flatMap(({ registration, others }) => (registration.unlessMounted ? [] : others)));
  const routersOf = ({ registration: { kind, unlessMounted }, others }: Entry): LibraryToken[] =>
    others.filter(
      (token) => kind === 'middleware' && byRouter.has(token) && !(unlessMounted && firmlyMounted.has(token)),
    );

  const lifelines: Lifeline[] = [];
  const reached = new Set<LibraryToken | undefined>();

  function add(entry: Entry, method: string, path: string, before: Mounted[], url = path): void {
    const { registration } = entry;
    const applying = before.filter((middleware) => isUnder(url, middleware.path));
    const chain = [...applying.map((middleware) => middleware.entry), entry];
    for (const middleware of applying) middleware.isUsed = true;
    const servers = limitsOf(registration.router, folder);
    lifelines.push({
      ...describe(registration, method, path),
      registration,
      chain,
      handlers: chain.flatMap(({ handlers }) => handlers),
      limits: inEffect([...chain.flatMap(({ limits }) => limits), ...servers], folder),
    });
  }

  function walk(router: LibraryToken | undefined, mountPath: string, inherited: Mounted[], above: unknown[]): void {
    if (above.includes(router) || lifelines.length >= MAX_LIFELINES) return;
    reached.add(router);
    const stack = [...inherited];
    const entries = byRouter.get(router) ?? [];
    const ownPrefix = entries.findLast((entry) => isPrefix(entry) && /[^/*]/.test(entry.paths[0] ?? ''))?.paths[0];
    const prefix = joinPaths(mountPath, ownPrefix ?? '');
    for (const entry of entries.filter((one) => !isPrefix(one)))
      for (const own of entry.paths) {
        const hasUrl = entry.registration.kind === 'route' || entry.registration.kind === 'middleware';
        const path = hasUrl ? joinPaths(prefix, own) : own;
        if (entry.registration.kind === 'middleware') {
          if (entry.handlers.length > 0 || entry.limits.length > 0) stack.push({ entry, path, isUsed: false });
          else if (entry.others.some(({ call }) => call)) stack.push({ entry, path, isUsed: true });
          for (const inner of routersOf(entry)) walk(inner, path, stack, [...above, router]);
        } else if (isServed(entry, path))
          for (const method of entry.methods) add(entry, method, path, stack, hasUrl ? path : prefix);
      }
    // Middleware that no later route needs answers requests by itself.
    for (let index = stack.length - 1; index >= inherited.length; index--) {
      const { entry, path, isUsed } = stack[index] as Mounted;
      if (!isUsed) add(entry, 'ALL', path.endsWith('*') ? path : joinPaths(path, '/*'), stack.slice(0, index));
    }
  }

  const mounted = new Set(all.flatMap(routersOf));
  for (const router of byRouter.keys()) if (!router || !mounted.has(router)) walk(router, '', [], []);
  for (const router of byRouter.keys()) if (!reached.has(router)) walk(router, '', [], []);
  return lifelines;
}

const isPrefix = ({ registration }: Entry): boolean => registration.kind === 'prefix';

/** `app.get('/a', libraryHandler)` is a route; `app.get('setting')` and `createServer(app)` are not. */
const isServed = ({ registration: { kind, items, path: written }, handlers }: Entry, path: string): boolean =>
  kind === 'export' ||
  handlers.length > 0 ||
  (kind === 'route' && items.length > 0 && (written !== undefined || path !== ''));

function describe(registration: Registration, method: string, path: string): Pick<Lifeline, 'name' | 'kind' | 'route'> {
  const { kind, export: exported, framework } = registration;
  if (kind === 'export') return { kind, name: exportName(exported?.steps ?? []) };
  if (kind === 'message' || kind === 'timer')
    return { kind, name: `${method} ${path.replace(/^\/\*$/, '') || framework}` };
  const full = path || (registration.path === undefined && method === 'ALL' ? '/*' : '/');
  return { kind: 'route', name: `${method} ${full}`, route: { method, path: full } };
}

/** As a caller writes it: `parse()`, `new Matcher().accepts()`. */
function exportName(steps: ExportStep[]): string {
  const expression = steps.reduce((text, step) => {
    if ('get' in step) return text ? `${text}.${step.get}` : step.get;
    return `${step.invoke === 'new' ? 'new ' : ''}${text || 'default'}()`;
  }, '');
  return `export ${expression}`;
}

function joinPaths(prefix: string, path: string): string {
  const tail = path === '' || path.startsWith('/') ? path : `/${path}`;
  return (prefix + tail)
    .replace(/\/{2,}/g, '/')
    .replace(/(?<=.)\/$/, '')
    .replace(/^\/$/, '');
}

/** Whether a request to the route passes middleware mounted at `prefix`. */
function isUnder(route: string, prefix: string): boolean {
  const segments = route.split('/');
  return prefix.split('/').every((part, index) => {
    const segment = segments[index];
    return part === segment || /^[*(^{]/.test(part) || (part.startsWith(':') && segment !== undefined);
  });
}
