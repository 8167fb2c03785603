/** Reads one registration: its methods and paths, and the handlers, parsers and routers among its items. */
import { bestKnown, Pattern, textOf, UNKNOWN, UNKNOWN_TEXT } from '../fold/constant.js';
import type { Constant } from '../fold/constant.js';
import { Folder } from '../fold/folder.js';
import { ELEMENT } from '../ir.js';
import type { Handler, Node, Registration } from '../link/graph.js';
import { isList } from '../link/registry.js';
import { LibraryToken, ObjectToken, RegexToken } from '../link/tokens.js';
import type { Token } from '../link/tokens.js';
import { limitsOf, ownLimits } from './body-limits.js';
import { callbacksIn, settingsBehind } from './callbacks.js';
import type { Settings } from './callbacks.js';
import type { SetLimit } from './lifeline.js';

export interface Entry {
  registration: Registration;
  methods: string[];
  paths: string[];
  /** All its items, in the order that they run. */
  tokens: Token[];
  handlers: Handler[];
  limits: SetLimit[];
  /** Library values: routers, if anything is registered with them. */
  others: LibraryToken[];
  settings: Settings;
}

const MAX_PATHS = 64;

/** `for (const route of table) app[route.method](route.path, route.handler)` is one entry for each row of the table. */
export function entriesOf(registration: Registration, shared: Folder): Entry[] {
  const row = typeof registration.path === 'object' ? holderOf(registration.path) : undefined;
  const rows = row?.tokens.filter((token) => token instanceof ObjectToken) ?? [];
  if (!row || rows.length < 2) return [read(registration, shared)];
  return rows.map((token) => {
    const entry = read(registration, new Folder(new Map([[row, token]])), row);
    const callbacks = new Set(callbacksIn([token]));
    const runners = entry.handlers.flatMap((handler) => (callbacks.has(handler.token) ? [] : handler.frames));
    return { ...entry, settings: { callbacks, runners } };
  });
}

/** Of `route.path` and `'/api' + route.path`, `route`. */
function holderOf(node: Node): Node | undefined {
  const made = node.instruction;
  if (made?.op === 'load') return node.frame.node(made.object);
  return made?.op === 'concat'
    ? made.parts.map((part) => holderOf(node.frame.node(part))).findLast(Boolean)
    : undefined;
}

function read(registration: Registration, folder: Folder, row?: Node): Entry {
  const tokens = new Set<Token>();
  const collect = (node: Node): void => {
    const made = node.instruction;
    if (row && made?.op === 'load' && holderOf(node) === row)
      return folder.fields(row, made.key).forEach(({ value }) => collect(value));
    for (const token of node.tokens) {
      if (tokens.has(token)) continue;
      tokens.add(token);
      if (!isList(token)) continue;
      const parts = [...token.stores, ...(token.spreads ?? []).map(({ source, site }) => ({ value: source, site }))];
      for (const { value } of parts.sort((a, b) => a.site.id - b.site.id)) collect(value);
    }
  };
  registration.items.forEach(collect);

  const { handlers, items } = registration;
  const library = [...tokens].filter((token) => token instanceof LibraryToken);
  const isParser = ({ call }: LibraryToken): boolean => call?.rows.some(({ limit }) => limit) ?? false;
  return {
    registration,
    tokens: items.length === 0 ? handlers.map(({ token }) => token) : [...tokens],
    methods: methodsOf(registration, folder),
    paths: pathsOf(registration, folder),
    handlers:
      items.length === 0
        ? handlers
        : [...tokens].flatMap((token) => handlers.filter((one) => (one.via ?? one.token) === token)),
    limits: [
      ...[...library, ...handlers.flatMap(middlewareCalledBy)]
        .filter(isParser)
        .flatMap((token) => limitsOf(token, folder)),
      ...ownLimits(registration, folder),
    ],
    others: library,
    settings: settingsBehind(row ? [] : items, folder),
  };
}

/** `upload(req, res, (error) => …)`, in the handler or in a closure of its own. */
function middlewareCalledBy({ frames }: Handler): LibraryToken[] {
  const own = new Set(frames);
  for (const frame of own) for (const { callee } of frame.callees) if (callee.parent === frame) own.add(callee);
  return [...own].flatMap(({ calls }) =>
    calls.flatMap(({ callee }) => callee.tokens.filter((token) => token instanceof LibraryToken)),
  );
}

function methodsOf({ method = 'ALL' }: Registration, folder: Folder): string[] {
  const names = typeof method === 'string' ? [method] : folder.constants(method).flat().filter(Boolean).map(textOf);
  const known = names.map((name) => (/^[a-z-]+$/i.test(name) && name !== ELEMENT ? name.toUpperCase() : 'ALL'));
  return [...new Set(known.length > 0 ? known : ['ALL'])].map((name) => (name === 'DEL' ? 'DELETE' : name));
}

function pathsOf({ path = '', items, isPathOptional }: Registration, folder: Folder): string[] {
  if (typeof path === 'string') return [path];
  const written = folder.constants(path).flat() as Constant[];
  const known = written.filter((one) => typeof one === 'string' || one instanceof Pattern).map(textOf);
  if (known.length > 0)
    return bestKnown([...new Set(known)])
      .slice(0, MAX_PATHS)
      .map((one) => one.replaceAll(UNKNOWN_TEXT, '*'));
  // In `app.use(x, y)`, an `x` of which nothing is known may be a path or a middleware. A prefix left out misleads less.
  const mayBeHandler = items.includes(path) && !path.tokens.some((token) => token instanceof RegexToken);
  return [mayBeHandler || isPathOptional || !written.includes(UNKNOWN) ? '' : '/*'];
}
