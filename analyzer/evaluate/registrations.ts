/** Handlers, as frameworks are given them: by a call, a decorator or a file's place. */
import { ELEMENT } from '../ir.js';
import type { Endpoint, Registers } from '../models/row.js';
import type { Site } from '../project/site.js';
import { isInStoreWork } from './background.js';
import { bestKnown, flattened, libraryValue, literalOf, singlesIn, textOf } from './constants.js';
import { optionsAt } from './endpoints.js';
import { limitAt } from './limits.js';
import type { SetLimit } from './limits.js';
import type { Machine } from './machine.js';
import { guardOnTheStack } from './request.js';
import { routerIn } from './unknown-calls.js';
import { HOLE, isLater, isScalar, membersOf, Obj, truthOf, Unknown } from './values.js';
import type { Call, Guard, LibraryCall, Single, Value } from './values.js';

export interface Registration extends Pick<
  Registers,
  'kind' | 'params' | 'takesErrors' | 'self' | 'first' | 'unlessMounted' | 'replies' | 'afterValidation'
> {
  site: Site;
  framework: string;
  /** What they are added to; without one they stand alone. */
  router?: Unknown;
  call?: LibraryCall;
  methods: string[];
  /** With `*` for what is not known. None if it takes every path. */
  paths?: string[];
  /** Functions, library middleware and routers, in the order that they run. */
  items: Value[];
  /** A handler's `this`. */
  receiver?: Value;
  limits?: SetLimit[];
  /** The schemas that those fields of its requests must fit. */
  validated?: { fields: string[]; schema: Value }[];
  /** How many of its items run before those schemas do. */
  validatedAfter?: number;
  /** It is middleware that only prepares for a route, and so is never a lifeline of its own. */
  isPart?: boolean;
  /** It mounts a router that the handler of that one passes its requests to. */
  after?: Registration;
  /** Whether it runs for a route, where its paths alone do not say. */
  takes?: (path: string, mountedAt: string) => boolean;
  /** What each of its requests keeps, for the middleware before it too. */
  ambient?: Record<string, Value>;
  /** The object of options that describes it. */
  options?: Value;
  /** For one that a request has added, as a connection adds its listeners: what held there. */
  guard?: Guard;
  /** The file or the adopted function whose run has added it. */
  start?: Site;
}

export type Described = Pick<Registration, 'site' | 'framework' | 'kind'> & Partial<Registration>;

export function add(m: Machine, described: Described): Registration {
  const registration: Registration = { methods: ['ALL'], items: [], params: [], ...described };
  // A handler under no known name, added by a job in the background, is no reason to go on with that job.
  if (registration.paths?.every((path) => /^\W*\*\W*$/.test(path)) && isInStoreWork(m)) m.markImpure();
  else m.markEssential();
  if (m.request) registration.guard ??= guardOnTheStack(m);
  m.seen.registrations.push(registration);
  for (const item of singlesIn(registration.items))
    if (item instanceof Unknown && item.origin.specifier && !item.api) m.seen.reached.add(item.origin);
  return registration;
}

/** A router that no call makes. */
export function newRouter(m: Machine, type: string): Unknown {
  return Object.assign(m.unknown(), { api: m.catalogue.at(type), type: 'object' });
}

export function mount(m: Machine, inner: Unknown, router: Unknown | undefined, paths?: string[]): void {
  add(m, { site: m.site, kind: 'middleware', framework: inner.api?.library ?? '', router, paths, items: [inner] });
}

/** The paths that a value spells, each with `*` for what is not known. A list gives each of its own. */
export function pathsIn(values: readonly Value[]): string[] {
  return flattened(values).flatMap((value) => {
    const spelled = membersOf(value).filter(
      (one) =>
        typeof one === 'string' || (one instanceof Unknown && !isLater(one)) || (one instanceof Obj && one.pattern),
    );
    return bestKnown(spelled.map(pathOf)).map((path) => path.replaceAll(HOLE, '*'));
  });
}

/** A regex is named by its source, without its flags. Of one that is not known in full, nothing is said. */
function pathOf(value: Single): string {
  const source = value instanceof Obj ? value.pattern?.source : undefined;
  if (source !== undefined) return source.includes(HOLE) ? HOLE : `/${source}`;
  return textOf(value) === HOLE && value instanceof Unknown ? builtFromPieces(value) : textOf(value);
}

/** Unknown code that is given the pieces of a path is taken to keep them in order, after a prefix of its own. */
function builtFromPieces({ call, api }: Unknown): string {
  const pieces = call && !api ? call.args.map((arg) => literalOf(arg) ?? HOLE) : [];
  const first = pieces.findIndex((piece) => piece !== HOLE);
  return pieces.some((piece) => /^[/:]/.test(piece)) ? [HOLE, ...pieces.slice(first)].join('/') : HOLE;
}

/** Carries out a row's `registers` at one call. */
export function register(m: Machine, call: LibraryCall, registers: Registers): void {
  if (!registers.each) return registerOne(m, call, call, registers);
  for (const route of singlesIn(optionsAt(call, registers.each).map(({ value }) => value)))
    if (route instanceof Obj) registerOne(m, call, { ...call, site: route.site, args: [route] }, registers);
}

function registerOne(
  m: Machine,
  call: LibraryCall,
  view: Call & Pick<LibraryCall, 'result'>,
  registers: Registers,
): void {
  const { kind, method = call.api.name, handlers, limit, validates = {}, bindsRouter, onResult } = registers;
  const at = (endpoint: Endpoint): Value[] => optionsAt(view, endpoint).map(({ value }) => value);
  const owner = libraryValue(onResult ? call.result : call.receiver);
  const router = owner && (onResult || owner.call || owner.api?.module.includes('#')) ? owner : undefined;
  const where = registers.mayBeNamed && literalOf(view.args[1]) !== undefined ? '1' : registers.path;
  const written = where === undefined ? [registers.name] : at(where);
  const mayBeHandler = handlers.includes('*') || handlers.includes(where ?? '');
  const paths = pathsIn(mayBeHandler ? written.filter((value) => isPath(value, view.args.slice(1))) : written);
  const items = flattened(handlers.flatMap(at))
    .filter((item) => mayRun(item) && !(paths.length > 0 && written.includes(item)))
    // `app.use(session(options, app))` does not mount the application in itself.
    .map((item) => (kind === 'middleware' && routerIn(item) !== router && routerIn(item)) || item);
  // `app.get('setting')` adds nothing.
  if (items.length === 0 && handlers.length > 0) return;
  const { params, takesErrors, self, first, unlessMounted, replies, afterValidation } = registers;
  const { beforeValidation = [], validatesUnless } = registers;
  const isLenient = validatesUnless && at(validatesUnless).some((value) => truthOf(value) !== false);
  add(m, {
    ...{ kind, params, takesErrors, self, first, unlessMounted, replies, afterValidation },
    site: view.site,
    framework: call.api.library,
    router,
    call,
    methods: methodsIn(/^\d/.test(method) ? singlesIn(at(method)).map(textOf) : [method]),
    paths: paths.length > 0 ? paths : undefined,
    items,
    takes: registers.forParameter ? hasParameterAmong(at(registers.forParameter)) : undefined,
    options: registers.each && view.args[0],
    receiver: bindsRouter && call.receiver,
    limits: limit && limitAt(limit, view),
    validatedAfter: flattened(beforeValidation.flatMap(at)).filter(mayRun).length,
    validated: Object.entries(isLenient ? {} : validates).flatMap(([fields, endpoint]) =>
      at(endpoint).map((schema) => ({ fields: fields.split('.').filter(Boolean), schema })),
    ),
  });
}

/** A path or a name that is not known in full may have it. */
function hasParameterAmong(written: readonly Value[]): (path: string) => boolean {
  const names = singlesIn(written).map(textOf);
  return (path) =>
    path.includes('*') ||
    names.some((name) => name.includes(HOLE) || path.match(/(?<=:)\w+/g)?.includes(name.replace(/^:/, '')));
}

const mayRun = (item: Value): boolean =>
  membersOf(item).some((one) =>
    one instanceof Unknown
      ? !isScalar(one)
      : one instanceof Obj && (one.kind === 'function' || one.kind === 'proxy' || libraryValue(one)),
  );

/** In `app.use(x, y)`, an `x` of which nothing is known may be a path or a middleware. A setting before a router is a path. */
function isPath(value: Value, others: readonly Value[]): boolean {
  const isSetting = (one: Unknown): boolean =>
    one.parent !== undefined &&
    !one.api &&
    !one.origin.specifier &&
    others.some((other) => libraryValue(other)?.api?.member('use'));
  return singlesIn([value]).some((one) =>
    one instanceof Unknown
      ? one.type === 'string' || isSetting(one)
      : typeof one === 'string' || (one instanceof Obj && one.pattern),
  );
}

export function methodsIn(names: string[]): string[] {
  const known = names.map((name) => (/^[a-z-]+$/i.test(name) && name !== ELEMENT ? name.toUpperCase() : 'ALL'));
  return [...new Set(known.length > 0 ? known : ['ALL'])].map((name) => (name === 'DEL' ? 'DELETE' : name));
}
