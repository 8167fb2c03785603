/** Walks each tree of routers from its root, gathering prefixes and middleware as a request would. */
import { libraryValue, singlesIn } from '../evaluate/constants.js';
import type { Registration } from '../evaluate/registrations.js';
import type { Unknown } from '../evaluate/values.js';
import { closureIn } from '../frameworks/framework.js';
import type { Lifeline } from './lifeline.js';

/** Routers mounted under several prefixes, inside each other, multiply. Those past this are reported as undecided. */
export const MAX_LIFELINES = 20_000;

type Router = Unknown | undefined;

/** A middleware in place, under its full path. */
interface Mounted {
  registration: Registration;
  path: string;
  /** Set for a route that may pass its requests on to a later one. */
  methods?: string[];
  isUsed: boolean;
}

export function buildLifelines(registrations: readonly Registration[]): Lifeline[] {
  return new RouterTrees(registrations).lifelines;
}

class RouterTrees {
  readonly lifelines: Lifeline[] = [];
  private readonly byRouter = new Map<Router, Registration[]>();
  private readonly reached = new Set<Router>();
  private readonly firmlyMounted: Set<Router>;

  constructor(registrations: readonly Registration[]) {
    const { byRouter } = this;
    for (const one of registrations.toSorted((a, b) => Number(!a.first) - Number(!b.first))) {
      const own = byRouter.get(one.router) ?? [];
      own.splice(one.after ? own.indexOf(one.after) + 1 : own.length, 0, one);
      byRouter.set(one.router, own);
    }
    this.firmlyMounted = new Set(registrations.flatMap((one) => (one.unlessMounted ? [] : libraryValuesIn(one))));
    const mounted = new Set(registrations.flatMap((one) => this.routersOf(one)));
    for (const router of byRouter.keys()) if (!router || !mounted.has(router)) this.walk(router, '', [], []);
    for (const router of byRouter.keys()) if (!this.reached.has(router)) this.walk(router, '', [], []);
  }

  private routersOf(registration: Registration): Unknown[] {
    const { kind, unlessMounted } = registration;
    return (kind === 'middleware' ? libraryValuesIn(registration) : []).filter(
      (one) => this.byRouter.has(one) && !(unlessMounted && this.firmlyMounted.has(one)),
    );
  }

  private walk(router: Router, mountPath: string, inherited: Mounted[], above: Router[]): void {
    if (above.includes(router) || this.lifelines.length >= MAX_LIFELINES) return;
    this.reached.add(router);
    const [stack, since] = [[...inherited], this.lifelines.length];
    const own = this.byRouter.get(router) ?? [];
    const ownPrefix = own.findLast(({ kind, paths }) => kind === 'prefix' && /[^/*]/.test(paths?.[0] ?? ''))
      ?.paths?.[0];
    const prefix = joinPaths(mountPath, ownPrefix ?? '');
    for (const registration of own.filter(({ kind }) => kind !== 'prefix'))
      for (const written of registration.paths ?? ['']) {
        const { kind, methods, isPart } = registration;
        const hasUrl = kind === 'route' || kind === 'middleware';
        const path = hasUrl ? joinPaths(prefix, written) : written;
        const failing =
          kind === 'middleware' && handlesErrors(registration)
            ? this.lifelines.slice(since).filter(({ route }) => route && isUnder(route.path, path))
            : [];
        if (failing.length > 0) for (const { chain } of failing) chain.push(registration);
        else if (kind === 'middleware') {
          const routers = this.routersOf(registration);
          if (routers.length === 0 || registration.items.length > routers.length)
            stack.push({ registration, path, isUsed: isPart ?? !hasCode(registration) });
          for (const inner of routers) this.walk(inner, path, stack, [...above, router]);
        } else if (isServed(registration, path)) {
          for (const method of methods) this.add(registration, method, path, stack, hasUrl ? path : prefix);
          if (router && kind === 'route' && passesOn(registration))
            stack.push({ registration, path, methods, isUsed: true });
        }
      }
    // Middleware that no later route needs answers requests by itself.
    for (let index = stack.length - 1; index >= inherited.length; index--) {
      const { registration, path, isUsed } = stack[index] as Mounted;
      if (!isUsed)
        this.add(registration, 'ALL', path.endsWith('*') ? path : joinPaths(path, '/*'), stack.slice(0, index));
    }
  }

  private add(registration: Registration, method: string, path: string, before: Mounted[], url = path): void {
    const applying = before.filter(({ path: own, methods, registration: { takes } }) =>
      methods
        ? (own === url || (own.endsWith('*') && isUnder(url, own))) &&
          (methods.includes('ALL') || methods.includes(method))
        : isUnder(url, own) && (takes?.(url, own) ?? true),
    );
    for (const middleware of applying) middleware.isUsed = true;
    const chain = [...applying.map((middleware) => middleware.registration), registration];
    this.lifelines.push({ ...describe(registration, method, path), registration, chain, limits: [], runs: [] });
  }
}

const libraryValuesIn = ({ items }: Registration): Unknown[] =>
  singlesIn(items).flatMap((item) => libraryValue(item) ?? []);

const hasCode = ({ items }: Registration): boolean =>
  singlesIn(items).some(
    (item) => closureIn(item) ?? (typeof item === 'object' && item && 'native' in item && item.native),
  );

/** Such middleware runs after the routes that stand before it. */
const handlesErrors = ({ takesErrors, items, params }: Registration): boolean =>
  takesErrors === true &&
  items.length > 0 &&
  items.every((item) => closureIn(item)?.code?.ir.params.length === params.length + 1);

/** A route whose last handler takes `next` may only prepare for a later one. */
const passesOn = ({ items, params }: Registration): boolean =>
  params.some((type) => type.endsWith('Next:')) &&
  (closureIn(items.at(-1))?.code?.ir.params.length ?? params.length) >= params.length;

/** `app.get('/a', libraryHandler)` is a route; `createServer(app)` is not. */
const isServed = (registration: Registration, path: string): boolean =>
  hasCode(registration) ||
  (registration.kind === 'route' && registration.items.length > 0 && (registration.paths !== undefined || path !== ''));

function describe(
  { kind, framework, paths }: Registration,
  method: string,
  path: string,
): Pick<Lifeline, 'name' | 'kind' | 'route'> {
  if (kind === 'message' || kind === 'timer')
    return { kind, name: `${method} ${path.replace(/^\/?\*$/, '') || framework}` };
  const full = path || (paths === undefined && method === 'ALL' ? '/*' : '/');
  return { kind: 'route', name: `${method} ${full}`, route: { method, path: full } };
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
