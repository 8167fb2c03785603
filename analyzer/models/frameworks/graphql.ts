/**
 * GraphQL resolvers. Servers take them through so many merging and loading helpers that they are found by their shape:
 * a map with `Query` or `Mutation`, a field with `resolve`, or a root value.
 */
import { Folder } from '../../fold/folder.js';
import { ELEMENT } from '../../ir.js';
import { instructionAt } from '../../link/graph.js';
import type { Call, Node, Registration, Site } from '../../link/graph.js';
import type { Linker } from '../../link/linker.js';
import { isCallable } from '../../link/registry.js';
import { ObjectToken, StateToken } from '../../link/tokens.js';
import type { LibraryToken, Store, Token } from '../../link/tokens.js';
import type { Discovery, Framework } from '../index.js';
import type { ApiPath, BodyLimit } from '../row.js';
import { Agenda, cursorOver, holding, RequestState, usesAny, watchMembers } from './discovery.js';

const APOLLO = '{@apollo/server,apollo-server{,-express,-koa,-fastify,-hapi,-micro,-lambda}}:ApolloServer';
const YOGA = '{graphql-yoga,@graphql-yoga/node}:{createYoga,createServer,GraphQLServer}';
const HANDLERS =
  '{express-graphql:{,graphqlHTTP},koa-graphql:{,graphqlHTTP},graphql-http/lib/use/{express,http,koa,fastify,fetch}:createHandler}';
const STANDALONE = '@apollo/server/standalone:startStandaloneServer';
const MOUNTS =
  '{@apollo/server/express4,@as-integrations/express{4,5},@as-integrations/koa}:{expressMiddleware,koaMiddleware}';

const LIBRARIES = /graphql|apollo|^mercurius|^nexus$|^@pothos\//;
const ROOT_TYPES = ['Query', 'Mutation', 'Subscription'];

const LIMITS: [ApiPath, BodyLimit][] = [
  [STANDALONE, { name: 'startStandaloneServer()', bytes: 50 * 2 ** 20 }],
  [YOGA, { name: 'Yoga', option: '0.maxRequestBodySize', bytes: 25e6 }],
];

export const graphql: Framework = {
  rows: [
    { api: `{${APOLLO},${YOGA},${HANDLERS},${STANDALONE}}`, flows: [] },
    { api: MOUNTS, flows: ['0 -> result'] },
    { api: 'graphql#Server:getMiddleware', flows: ['this -> result'] },
    { api: 'graphql#Server:{start,listen,applyMiddleware}', flows: [] },
    { api: '{graphql-subscriptions,apollo-server}:withFilter', flows: ['0 -> result'] },
    { api: 'graphql-resolvers:combineResolvers', flows: ['* -> result'] },
    {
      api: 'graphql#Arguments:',
      input: { part: 'body', bytes: 100 * 1024, limitedBy: 'the usual default of a body parser', format: 'json' },
    },
    { api: 'graphql#Incoming:', perRequest: true },
    { api: 'graphql#Incoming:req', is: 'express#Request:' },
    { api: 'graphql#Incoming:request', is: 'fetch#Request:' },
    { api: 'graphql#Incoming:ctx', is: 'koa#Context:' },
  ],
  discover: (linker) => new Resolvers(linker).step,
};

/** A package's resolvers all hang from one router, which each of its servers stands for. */
export const graphqlRouter = ({ libraries, catalogue }: Linker): LibraryToken =>
  libraries.sharedToken(catalogue.at('graphql#Server:'));

class Resolvers {
  private readonly agenda = new Agenda();
  private readonly router: LibraryToken;
  private readonly known = new Set<Token>();
  private context?: RequestState;
  private readonly freshRoots = ROOT_TYPES.map((type) => cursorOver(() => this.linker.heap.storesByKey.get(type)));
  private readonly freshFields = cursorOver(() => this.linker.heap.storesByKey.get('resolve'));

  constructor(private readonly linker: Linker) {
    const { heap, calls, registry } = linker;
    const router = (this.router = graphqlRouter(linker));
    calls.watch(`{${APOLLO},${YOGA},${HANDLERS}}`, (call) => heap.add(call.result, router));
    calls.watch(`{${APOLLO},${YOGA},${HANDLERS},${STANDALONE},${MOUNTS}}`, (call) => this.readOptions(call));
    calls.watch('graphql:{graphql,execute}', (call) => this.readOptions(call));
    // Yoga's context starts with the request in it.
    calls.watch(YOGA, (call) =>
      registry.enter(this.beforeAll(call), new StateToken(), (handler) => {
        const incoming = registry.input(handler, 0, 'graphql#Incoming:');
        if (incoming) this.contextAt(call).extend(incoming);
        return [];
      }),
    );
    for (const [api, row] of LIMITS)
      calls.watch(api, (call) => (this.beforeAll(call).limit = { row, options: call.args[0] }));
  }

  readonly step: Discovery = (isLate) => {
    if (!isLate) return this.agenda.step(false);
    const [roots, fields] = [this.freshRoots.flatMap((fresh) => fresh()), this.freshFields()];
    if (roots.length + fields.length === 0 || !usesAny(this.linker, LIBRARIES)) return false;
    for (const map of roots.flatMap(holdersOf)) this.readMap(map);
    this.agenda.atRest(() => fields.forEach((store) => this.readField(store)));
    return true;
  };

  private readOptions(call: Call): void {
    const { heap, calls } = this.linker;
    const options = heap.synthetic(call);
    for (const from of call.args.slice(-1)) {
      heap.feed(options, { kind: 'copy', from, site: call });
      // `graphqlHTTP((req) => ({ … }))`
      heap.watch(
        from,
        (token) =>
          isCallable(token) && this.prepare(token, call, 'express#Request:', (made) => heap.flow(made, options)),
      );
    }
    const context = heap.select(options, 'context', call);
    this.contextAt(call).extend(context);
    heap.watch(context, (token) => {
      if (isCallable(token))
        this.prepare(token, call, 'graphql#Incoming:', (made) => this.contextAt(call).extend(made));
    });
    const sources = heap.synthetic(call);
    calls.connect(heap.select(options, 'dataSources', call), { call, args: [], result: sources, timing: 'later' });
    heap.store(this.contextAt(call).node, { key: 'dataSources', value: sources, site: call });
    watchMembers(heap, heap.select(options, 'rootValue', call), (name, field, site) =>
      this.add(name, field, site, true),
    );
  }

  private beforeAll(site: Site): Registration {
    const { router } = this;
    return this.linker.registry.open({
      site,
      framework: 'graphql',
      kind: 'middleware',
      first: true,
      router,
      items: [],
    });
  }

  /** Runs a function before every resolver. */
  private prepare(token: Token, site: Site, type: ApiPath, use: (result: Node) => void): void {
    const { registry } = this.linker;
    use(registry.enter(this.beforeAll(site), token, (handler) => [registry.input(handler, 0, type)]));
  }

  /** `{ Query: { user() {} }, User: { posts() {} } }` */
  private readMap(map: Token): void {
    const { heap } = this.linker;
    if (this.known.has(map)) return;
    this.known.add(map);
    for (const { key: type, value } of map.stores.filter(({ key }) => /^[A-Z]/.test(key)))
      watchMembers(heap, value, (name, field, site) => {
        if (!name.startsWith('__')) this.add(`${type}.${name}`, field, site);
      });
  }

  /** `user: { type: User, resolve() {} }`, or `t.field('user', { type: 'User', resolve() {} })`. */
  private readField(store: Store): void {
    const [config] = holdersOf(store);
    if (!(config instanceof ObjectToken) || !config.stores.some(({ key }) => key === 'type' || key === 'args')) return;
    this.add(nameOf(config), holding(this.linker, store.site, config), store.site);
  }

  private add(path: string, field: Node, site: Site, isRootValue = false): void {
    const { heap, registry } = this.linker;
    let registration: Registration | undefined;
    const serve = (token: Token, via?: Token): void => {
      if (!isCallable(token)) return;
      registration ??= registry.open({
        site,
        framework: 'graphql',
        kind: 'message',
        method: 'GRAPHQL',
        path,
        router: this.router,
        items: [field],
        replies: true,
      });
      registry.enter(registration, token, (handler) => {
        handler.via = via;
        const args = [registry.input(handler, 1, 'graphql#Arguments:'), this.contextAt(site).node];
        return isRootValue ? args : [undefined, ...args];
      });
    };
    heap.watch(field, (token) => {
      if (!(token instanceof ObjectToken)) return serve(token);
      if (this.known.has(token)) return;
      this.known.add(token);
      for (const key of ['subscribe', 'resolve'])
        heap.watch(heap.lookUp(token, key), (resolver) => serve(resolver, token));
    });
  }

  private contextAt(site: Site): RequestState {
    return (this.context ??= new RequestState(this.linker, site));
  }
}

function holdersOf({ site }: Store): readonly Token[] {
  const made = instructionAt(site);
  return made.op === 'store' ? site.frame.node(made.object).tokens : [];
}

/** The key that a field's configuration, or the builder's call around it, is stored under; or the name beside it. */
function nameOf({ site: { frame, id } }: ObjectToken): string {
  let value = id;
  for (const [at, made] of frame.fn.code.entries()) {
    if (made.op === 'store' && made.value === value && made.key !== ELEMENT && made.key !== 'default') return made.key;
    if (made.op !== 'call' || !made.args.includes(value)) continue;
    const [name] = made.args.length > 1 ? new Folder().constants(frame.node(made.args[0] ?? 0)) : [];
    if (typeof name === 'string') return name;
    value = at;
  }
  return 'field';
}
