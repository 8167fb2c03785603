/** tRPC: procedures, named by the routers that hold them, with their middleware and context. */
import type { Call, Node, Registration, Site } from '../../link/graph.js';
import type { Linker } from '../../link/linker.js';
import { isCallable } from '../../link/registry.js';
import { LibraryToken, ObjectToken, StateToken } from '../../link/tokens.js';
import type { Token } from '../../link/tokens.js';
import type { Discovery, Framework } from '../index.js';
import { Agenda, holding, RequestState, watchMembers } from './discovery.js';
import { QUERY } from './http.js';

const ADAPTERS =
  '{@trpc/server/adapters/{express:createExpressMiddleware,standalone:{createHTTPServer,createHTTPHandler},' +
  'next:createNextApiHandler,fetch:fetchRequestHandler},@hono/trpc-server:trpcServer}';

export const trpc: Framework = {
  rows: [
    { api: '@trpc/server:initTRPC.{context,meta}', flows: ['this -> result'] },
    { api: '@trpc/server:initTRPC.create', returns: 'trpc#Root:' },
    { api: 'trpc#Root:procedure', is: 'trpc#Builder:' },
    { api: 'trpc#Root:middleware', flows: ['0 -> result'] },
    { api: 'trpc#Root:router', flows: ['0 -> result'] },
    { api: 'trpc#Root:mergeRouters', flows: ['* -> result...'] },
    { api: 'trpc#Builder:{input,output,meta,use,concat,unstable_concat,query,mutation,subscription}', flows: [] },
    { api: `{${ADAPTERS},trpc#Next:}`, flows: [] },
    // A query's input travels in the URL.
    { api: 'trpc#Query:', input: QUERY },
    {
      api: 'trpc#Mutation:',
      input: { part: 'body', bytes: Infinity, limitedBy: 'nothing: tRPC reads a body of any size', format: 'json' },
    },
    { api: 'trpc#Incoming:', perRequest: true },
    { api: 'trpc#Incoming:req', is: 'express#Request:' },
  ],
  discover: (linker) => new Procedures(linker).step,
};

class Procedures {
  private readonly agenda = new Agenda();
  private readonly router: LibraryToken;
  private readonly registrations = new Map<Token, Registration>();
  /** Where each procedure and router is listed. */
  private readonly places = new Map<Token, { key: string; holder: Node }>();
  private context?: RequestState;

  constructor(private readonly linker: Linker) {
    const { heap, calls, catalogue, libraries } = linker;
    this.router = libraries.sharedToken(catalogue.at('trpc#Server:'));
    calls.watch('trpc#Builder:{input,output,meta,use,concat,unstable_concat}', (call, { parent }) => {
      // A builder's ancestry is the chain of calls that made it.
      if (![...(parent?.ancestry() ?? [])].some((earlier) => earlier.call === call))
        heap.add(call.result, new LibraryToken(catalogue.at('trpc#Builder:'), parent, call));
    });
    calls.watch('trpc#Builder:{query,mutation,subscription}', (call, { parent }) => this.add(call, parent));
    calls.watch('trpc#Root:router', ({ args: [routes] }) => routes && this.list(routes, new Set()));
    calls.watch('trpc#Next:', (call) => {
      for (const given of call.args) this.contextAt(call).extend(heap.select(given, 'ctx', call));
    });
    calls.watch(ADAPTERS, (call) => this.adapt(call));
  }

  readonly step: Discovery = (isLate) => {
    if (isLate) for (const [token, registration] of this.registrations) registration.path = this.nameOf(token);
    return this.agenda.step(isLate);
  };

  private add(call: Call, builder?: LibraryToken): void {
    const { heap, registry, libraries, catalogue } = this.linker;
    const chain = [...(builder?.ancestry() ?? [])].flatMap((link) => link.call ?? []).reverse();
    const argumentsOf = (name: string): Node[] => chain.flatMap((link) => (link.name === name ? link.args : []));
    const items = [...argumentsOf('use'), ...call.args];
    const registration = registry.open({
      site: call,
      call,
      framework: 'trpc',
      kind: 'message',
      method: 'TRPC',
      router: this.router,
      items,
      replies: true,
      validated: argumentsOf('input').map((schema) => ({ fields: [], schema })),
    });
    const procedure = new LibraryToken(catalogue.at('trpc#Procedure:'), undefined, call);
    heap.add(call.result, procedure);
    this.registrations.set(procedure, registration);

    const type = call.name === 'mutation' ? 'trpc#Mutation:' : 'trpc#Query:';
    const next = holding(this.linker, call, libraries.sharedToken(catalogue.at('trpc#Next:')));
    const serve = (token: Token): void =>
      void registry.enter(registration, token, (handler) => {
        const options = holding(this.linker, call, new StateToken());
        const fields = { input: registry.input(handler, 0, type), ctx: this.contextAt(call).node, next };
        for (const [key, value] of Object.entries(fields)) if (value) heap.store(options, { key, value, site: call });
        return [options];
      });
    for (const item of items) heap.watch(item, (token) => isCallable(token) && serve(token));
  }

  private list(holder: Node, seen: Set<Token>): void {
    const { heap } = this.linker;
    watchMembers(heap, holder, (key, value) =>
      heap.watch(value, (token) => {
        if (seen.has(token)) return;
        seen.add(token);
        this.places.set(token, { key, holder });
        if (token instanceof ObjectToken) this.list(value, seen);
      }),
    );
  }

  private nameOf(token: Token, seen = new Set<Token>()): string {
    const place = seen.has(token) ? undefined : this.places.get(token);
    if (!place) return '';
    const outer = place.holder.tokens.map((router) => this.nameOf(router, seen.add(token))).find(Boolean);
    return outer ? `${outer}.${place.key}` : place.key;
  }

  private adapt(call: Call): void {
    const { heap, registry } = this.linker;
    const [options] = call.args;
    if (!options) return;
    heap.add(call.result, this.router);
    const limit = { row: { name: "tRPC's maxBodySize", option: '0.maxBodySize', format: 'json' as const }, options };
    const registration = registry.open({
      site: call,
      framework: 'trpc',
      kind: 'middleware',
      first: true,
      router: this.router,
      items: [],
      limit,
    });
    heap.watch(heap.select(options, 'createContext', call), (token) => {
      const made = registry.enter(registration, token, (handler) => [registry.input(handler, 0, 'trpc#Incoming:')]);
      this.contextAt(call).extend(made);
    });
  }

  private contextAt(site: Site): RequestState {
    return (this.context ??= new RequestState(this.linker, site));
  }
}
