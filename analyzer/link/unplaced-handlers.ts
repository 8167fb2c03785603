/** Handlers that are known by their shape, where the code that mounts them cannot be seen. */
import type { FunctionIr } from '../ir.js';
import { EXPRESS_HANDLER, HTTP_VERBS } from '../models/frameworks/express.js';
import { KOA_HANDLER } from '../models/frameworks/koa.js';
import { literalOf } from './endpoints.js';
import type { Call, Node } from './graph.js';
import type { Linker } from './linker.js';
import { FunctionToken, LibraryToken, ObjectToken } from './tokens.js';
import type { Token } from './tokens.js';

export const takesRequests = ({ params: [first = '', second = ''] }: FunctionIr): boolean =>
  /^_?req(?:uest)?$/i.test(first) && /^_?(?:res|resp|response|reply)$/i.test(second);

export const takesContext = ({ params }: FunctionIr): boolean => params.join() === 'ctx,next';

/** Makes `token`, which is or binds `closure`, a lifeline of its own. */
export function registerLoneHandler(linker: Linker, token: Token, closure: FunctionToken, receiver?: Node): void {
  const { heap, registry } = linker;
  const { site } = closure;
  const items = [heap.make(heap.synthetic(site), token)];
  const isMounted = registry.registrations.some(({ handlers }) => handlers.some((handler) => handler.token === token));
  if (!isMounted)
    registry.add(
      { site, framework: 'http', kind: 'route', method: 'ALL', items },
      takesContext(closure.fn) ? KOA_HANDLER : EXPRESS_HANDLER,
      receiver,
    );
}

/** `anything.get('/path', (req, res) => …)` adds a route, though it is not known to what. */
export function adoptRouter({ catalogue, calls }: Linker, call: Call, routers: Map<Node, LibraryToken>): boolean {
  const { name, receiver, args } = call;
  if (!receiver || !(HTTP_VERBS.includes(name) || name === 'use')) return false;
  if (receiver.tokens.some((token) => token instanceof ObjectToken && token.kind !== 'instance')) return false;
  if (name !== 'use' && !/^[/*]/.test(literalOf(args[0]) ?? '/')) return false;
  const handlers = args.slice(name === 'use' ? 0 : 1).flatMap(({ tokens }) => tokens);
  if (!handlers.some((token) => token instanceof FunctionToken && takesRequests(token.fn))) return false;

  const router = routers.get(receiver) ?? new LibraryToken(catalogue.at('express#Router:'));
  routers.set(receiver, router);
  const api = router.api.member(name);
  if (api) calls.callLibrary(call, api, new LibraryToken(api, router));
  return true;
}

/** A file that nothing imports and that exports `(req, res)` functions is loaded by a platform or by convention. */
export function adoptExportedHandlers(linker: Linker): void {
  const { heap, imports } = linker;
  for (const { exported, isImported } of [...imports.modules.values()]) {
    if (isImported) continue;
    const members = exported.tokens.flatMap(({ fields }) => [...fields.values()].flatMap(({ tokens }) => tokens));
    for (const token of new Set([...exported.tokens, ...members]))
      if (token instanceof FunctionToken && takesRequests(token.fn) && !isCalled(token))
        registerLoneHandler(linker, token, token);
  }
  heap.solve();
}

export const isCalled = ({ frames }: FunctionToken): boolean =>
  [...frames.values()].some(({ callers }) => callers.length > 0);
