/**
 * GraphQL resolvers. Servers take them through so many merging and loading helpers that they are found by their shape:
 * a map with `Query` or `Mutation`, a field with `resolve`, or a root value.
 */
import { present, spread } from '../evaluate/computed.js';
import { fieldAt, fieldsOf, singlesIn } from '../evaluate/constants.js';
import { define, get, own } from '../evaluate/fields.js';
import { limitAt } from '../evaluate/limits.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { add, newRouter } from '../evaluate/registrations.js';
import { requestValue } from '../evaluate/request.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { ABSENT, HIDDEN, Obj } from '../evaluate/values.js';
import type { LibraryCall, Unknown, Value } from '../evaluate/values.js';
import { nodesIn } from '../ir.js';
import { APOLLO, HANDLERS, MOUNTS, SERVER_LIMITS, STANDALONE, YOGA } from '../models/frameworks/graphql.js';
import { functionAt, idOf } from '../project/site.js';
import type { Site } from '../project/site.js';
import { closureIn, holdersOf, membersIn, stepAt, usesAny } from './framework.js';
import type { Framework, Plugin } from './framework.js';

const LIBRARIES = /graphql|apollo|^mercurius|^nexus$|^@pothos\//;
const CONTEXT = `${HIDDEN}graphql context`;

export const graphql: Framework = (m) => new Resolvers(m);

/** A package's resolvers all hang from one router, which each of its servers stands for. */
class Resolvers implements Plugin {
  private server: Unknown | undefined = undefined;
  private readonly maps: Set<Obj>[];
  private readonly fields: Set<Obj>;
  /** The names under which each resolver is served. */
  private readonly served = new Map<Value, Set<string>>();
  /** A server is made again by each script that starts it, and its context is the same each time. */
  private readonly prepared = new Set<string>();

  constructor(private readonly m: Machine) {
    this.maps = ['Query', 'Mutation', 'Subscription'].map((type) => holdersOf(m, type));
    this.fields = holdersOf(m, 'resolve');
  }

  private readonly configure: Hook = (_, call) => (this.readOptions(call), DECLINED);

  readonly hooks = {
    [`{${APOLLO},${YOGA},${HANDLERS}}`]: ((_, call) => (this.readOptions(call), this.router)) satisfies Hook,
    [`{${STANDALONE},${MOUNTS}}`]: this.configure,
    'graphql:{graphql,execute}': this.configure,
  };

  private get router(): Unknown {
    return (this.server ??= this.m.atStartUp(() => newRouter(this.m, 'graphql#Server:')));
  }

  assemble(): void {
    if (!usesAny(this.m, LIBRARIES)) return;
    for (const map of new Set(this.maps.flatMap((holders) => [...holders])))
      for (const [type, { value }] of fieldsOf(map))
        for (const [name, field] of /^[A-Z]/.test(type) && !isCallable(value) ? membersIn(value) : [])
          if (!name.startsWith('__')) this.add(`${type}.${name}`, field.value, field.site ?? map.site, value);
    for (const config of this.fields) {
      const isField = fieldAt(config, 'type') ?? fieldAt(config, 'args');
      if (isField && !this.served.has(fieldAt(config, 'resolve')))
        this.add(nameOf(config), config, config.slots?.get('resolve')?.site ?? config.site, config);
    }
  }

  private readOptions(call: LibraryCall): void {
    const { m } = this;
    const { site, args, api } = call;
    // `graphqlHTTP((req) => ({ … }))`
    const optionsFor = (request: () => Value): Value =>
      isCallable(args.at(-1)) ? m.attempt(() => m.call(args.at(-1), [request()])) : args.at(-1);
    const rootValue = fieldAt(
      optionsFor(() => m.unknown()),
      'rootValue',
    );
    for (const [name, field] of membersIn(rootValue)) this.add(name, field.value, field.site ?? site, rootValue, true);
    if (m.request) return;
    const isOf = (path: string): boolean => m.catalogue.declare(path).some((one) => api.lineage.includes(one));
    const limits = SERVER_LIMITS.flatMap(([path, limit]) => (isOf(path) ? limitAt(limit, call) : []));
    const prepare = stepAt(m, site, () => {
      const options = optionsFor(() => requestValue(m, 'express#Request:'));
      const [given, sources, incoming] = [
        fieldAt(options, 'context'),
        fieldAt(options, 'dataSources'),
        requestValue(m, 'graphql#Incoming:'),
      ];
      const context = this.context();
      // Yoga's context starts with the request in it.
      for (const key of isOf(YOGA) ? ['req', 'request'] : []) define(m, context, key, get(m, incoming, key));
      const made = isCallable(given) ? m.attempt(() => m.call(given, [incoming])) : given;
      spread(m, context, made);
      if (made instanceof Obj) context.proto = made.proto;
      return void (isCallable(sources) && define(m, context, 'dataSources', m.call(sources, [])));
    });
    const makers = [args.at(-1), fieldAt(args.at(-1), 'context')].flatMap((one) => closureIn(one)?.site ?? []);
    const signature = [...[site, ...makers].map(idOf), ...limits.map(({ bytes }) => bytes)].join();
    if (this.prepared.has(signature)) return;
    this.prepared.add(signature);
    add(m, {
      site,
      framework: 'graphql',
      kind: 'middleware',
      first: true,
      router: this.router,
      items: [prepare],
      limits,
      isPart: true,
    });
  }

  private context(): Obj {
    const { m } = this;
    const known = m.request ? present(own(m, m.request, CONTEXT)) : ABSENT;
    if (known instanceof Obj) return known;
    const made = m.object();
    if (m.request) define(m, m.request, CONTEXT, made);
    return made;
  }

  private add(path: string, field: Value, site: Site, holder: Value, isRootValue = false): void {
    const { m, served } = this;
    const resolvers = singlesIn([field]).flatMap((one) =>
      isCallable(one) ? [one] : [fieldAt(one, 'subscribe'), fieldAt(one, 'resolve')].filter(isCallable),
    );
    const items = resolvers.flatMap((resolver) => {
      // A function of options makes its resolvers anew for each request.
      const [names, identity] = [served.get(resolver) ?? new Set<string>(), closureIn(resolver)];
      if (names.has(path)) return [];
      served.set(resolver, names.add(path));
      return stepAt(m, identity?.site ?? site, () => {
        const args = [requestValue(m, 'graphql#Arguments:'), this.context(), m.unknown()];
        return m.call(resolver, isRootValue ? args : [m.unknown(), ...args], holder);
      });
    });
    if (items.length > 0)
      add(m, {
        site,
        framework: 'graphql',
        kind: 'message',
        methods: ['GRAPHQL'],
        paths: [path],
        router: this.router,
        items,
        replies: true,
      });
  }
}

/** The key that a field's configuration, or the builder's call around it, is written under; or the name beside it. */
function nameOf({ site }: Obj): string {
  const { body } = functionAt(site);
  const call = nodesIn(body, 'call').find(({ args }) => args.some((arg) => arg === site.node));
  const [name] = call && call.args.length > 1 ? call.args : [];
  if (name?.op === 'const' && typeof name.value === 'string') return name.value;
  const key = nodesIn(body, 'member').find(({ value }) => value === site.node || value === call)?.key;
  return typeof key === 'string' ? key : '*.*';
}
