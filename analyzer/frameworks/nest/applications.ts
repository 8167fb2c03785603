/** Puts controllers, gateways and resolvers under the applications whose modules list them. */
import { bound } from '../../evaluate/builtins/functions.js';
import { matcherFor } from '../../evaluate/computed.js';
import { callsBehind, fieldAt, libraryValue, literalOf, singlesIn } from '../../evaluate/constants.js';
import { get } from '../../evaluate/fields.js';
import { isClass } from '../../evaluate/injector.js';
import { limitsOf } from '../../evaluate/limits.js';
import { DECLINED } from '../../evaluate/machine.js';
import type { Hook, Hooks, Machine } from '../../evaluate/machine.js';
import { add, methodsIn, mount, newRouter } from '../../evaluate/registrations.js';
import type { Described } from '../../evaluate/registrations.js';
import { isCallable } from '../../evaluate/unknown-calls.js';
import { HOLE, Unknown } from '../../evaluate/values.js';
import type { LibraryCall, Obj, Single, Value } from '../../evaluate/values.js';
import { EXPRESS_HANDLER } from '../../models/frameworks/express.js';
import type { Site } from '../../project/site.js';
import { closureIn, holdersOf, stepAt } from '../framework.js';
import type { Framework, Plugin } from '../framework.js';
import { isAmong } from '../logins.js';
import { deliverBy } from './buses.js';
import { openGateway, serverOf } from './gateways.js';
import { GUARD_HOOKS, HANDLER, CONTROLLER } from './guards.js';
import { callerOf, ENHANCERS, fileLimitsOf, parametersOf, stepsOf } from './handlers.js';
import type { Method } from './handlers.js';
import { argumentsOf, Marks } from './marks.js';
import type { Mark } from './marks.js';
import { instanceOf, membersUnder, pathsOf, providedBy, repositoryFor, unwrapped } from './modules.js';
import { routePrefixesOf } from './routing-controllers.js';
import { readStranger } from './strangers.js';

const KINDS = Object.keys(ENHANCERS) as (keyof typeof ENHANCERS)[];
const VERBS = /^(?:Get|Post|Put|Patch|Delete|Head|Options|All|Search|Sse)$/;
const RESOLVERS = /^(?:Query|Mutation|Subscription|ResolveField|ResolveProperty|FieldResolver)$/;
const WILDCARD = /\{\/?\*\w*\}|\(\.\*\)|\*\w*/g;
const LIFECYCLE = ['onModuleInit', 'onApplicationBootstrap'];

/** What a method's decorator makes of it, if not a route: the first word of the lifeline's name, and its input. */
const MESSAGES: Record<string, [word: string, payload?: Method['payload']]> = {
  SubscribeMessage: ['SOCKET', { type: 'nest#SocketMessage:', at: 1 }],
  MessagePattern: ['MESSAGE', { type: 'nest#Message:', at: 0 }],
  EventPattern: ['MESSAGE', { type: 'nest#Message:', at: 0 }],
  GrpcMethod: ['GRPC', { type: 'nest#Message:', at: 0 }],
  Process: ['JOB', { type: 'nest#Job:', at: 0 }],
  Processor: ['JOB', { type: 'nest#Job:', at: 0 }],
  Cron: ['TIMER'],
  Interval: ['TIMER'],
};

interface Application {
  router: Unknown;
  members: Map<Single, string>;
}

export const nest: Framework = (m) => new Applications(m);

class Applications implements Plugin {
  private readonly marks = new Marks();
  private readonly providers: Set<Obj>;
  private readonly globals: Obj[] = [];
  private readonly created: LibraryCall[] = [];
  /** The calls that set something for a whole application, and those that apply middleware. */
  private readonly settings: LibraryCall[] = [];
  private readonly applied: LibraryCall[] = [];
  /** The calls that serve the controllers of routing-controllers. */
  private readonly servers: LibraryCall[] = [];
  private readonly served = new Set<Obj>();
  private readonly strangers = new Set<string>();
  private applications: Application[] | undefined = undefined;

  constructor(private readonly m: Machine) {
    this.providers = holdersOf(m, 'provide');
  }

  private noting(calls: LibraryCall[]): Hook {
    return (m, call) => (m.markEssential(), calls.push(call), DECLINED);
  }

  readonly hooks: Hooks = {
    ...GUARD_HOOKS,
    'nest#Decorator:': (m, call) => {
      const [owner, mark] = this.marks.add(call) ?? [];
      m.markImpure();
      if (mark?.name === 'Inject' && mark.args.length > 0)
        m.injector.inject(owner, mark.param ?? mark.member ?? '', () => unwrapped(m, mark.args[0]));
      if (mark && /^Inject(?:Repository|Model)$/.test(mark.name))
        m.injector.inject(owner, mark.param ?? mark.member ?? '', () => repositoryFor(m, mark.args[0]));
      return undefined;
    },
    'unknown#Decorator:': (m, call) => {
      const reading = readStranger(call);
      return void (reading && this.marks.add(call, reading) && m.markImpure());
    },
    '@nestjs/core:NestFactory.{create,createMicroservice}': this.noting(this.created),
    'nest#App:{setGlobalPrefix,enableVersioning,useGlobal{Guards,Interceptors,Pipes,Filters}}': this.noting(
      this.settings,
    ),
    'nest#App:{listen,init}': this.noting(this.settings),
    'routing-controllers:{create,use}{Express,Koa}Server': this.noting(this.servers),
    'nest#Applied:forRoutes': this.noting(this.applied),
    '{nest#App,nest#Injector}:{get,resolve}': (m, { args: [token] }) => (this.provide(), m.injector.resolve(token)),
    'nest#Bus:{emit,emitAsync,execute,publish}': deliverBy(this.marks),
  };

  assemble(isFinal: boolean): void {
    const { m, marks, served } = this;
    const classes = [...marks.byClass.keys()].filter((owner) => !served.has(owner));
    // The function that makes the application may yet be found.
    if (classes.length === 0 || (this.created.length === 0 && !isFinal)) return;
    this.provide();
    for (const owner of classes) {
      served.add(owner);
      if (fieldAt(get(m, owner, 'prototype'), 'configure'))
        m.attempt(() => m.callMethod(m.injector.resolve(owner), 'configure', [newRouter(m, 'nest#Consumer:')]));
    }
    const applications = (this.applications ??= this.setUp());
    for (const owner of classes) this.serve(owner, applications);
  }

  private provide(): void {
    const { m, providers } = this;
    for (const provider of this.marks.byClass.size > 0 ? providers : []) {
      const token = fieldAt(provider, 'provide');
      providers.delete(provider);
      if (literalOf(token)?.startsWith('APP_')) this.globals.push(provider);
      else m.injector.provide(token, () => providedBy(m, provider));
    }
  }

  private setUp(): Application[] {
    const { m } = this;
    const found = this.created.flatMap(({ result, args: [root] }) => {
      const router = libraryValue(result);
      return router ? { router, members: membersUnder(m, this.marks, root) } : [];
    });
    // One that is never started is only there to be asked for its configuration.
    const started = found.filter(({ router }) =>
      this.settings.some(
        ({ receiver, api }) => libraryValue(receiver) === router && /^(?:listen|init)$/.test(api.name),
      ),
    );
    const applications =
      started.length > 0
        ? started
        : found.length > 0
          ? found
          : [{ router: newRouter(m, 'nest#App:'), members: new Map<Single, string>() }];
    for (const { router, members } of applications) {
      for (const { receiver, args } of this.applied)
        for (const target of singlesIn(args).flatMap(pathsOf))
          this.use(receiver, router, [`${this.prefixOf(router)}/${target}`]);
      for (const kind of KINDS) this.enhance(kind, this.globalsOf(router, kind), router, router.site as Site);
      for (const owner of [...members.keys()].filter(isClass))
        for (const name of LIFECYCLE)
          if (fieldAt(get(m, owner, 'prototype'), name))
            m.attempt(() => m.callMethod(m.injector.resolve(owner), name, []));
    }
    return applications;
  }

  private globalsOf(app: Unknown, kind: string): Value[] {
    const token = `APP_${kind.slice(0, -1).toUpperCase()}`;
    const provided = this.globals.filter((provider) => fieldAt(provider, 'provide') === token);
    const given = provided.map(
      (provider) => libraryValue(fieldAt(provider, 'useClass')) ?? this.m.attempt(() => providedBy(this.m, provider)),
    );
    return [...given, ...this.setting(app, `useGlobal${kind}`)];
  }

  private setting(app: Unknown, name: string): Value[] {
    return this.settings.flatMap(({ receiver, api, args }) =>
      libraryValue(receiver) === app && api.name === name ? args : [],
    );
  }

  private prefixOf(app: Unknown): string {
    const [prefix] = this.setting(app, 'setGlobalPrefix');
    return pathsOf(prefix)[0] ?? '';
  }

  /** `applied` is what `consumer.apply(…)` gave. */
  private use(applied: Value, router: Unknown, paths?: string[]): void {
    const { m } = this;
    const calls = [...callsBehind(applied)];
    const since = calls.findIndex(({ api }) => api.name === 'apply');
    const { site = m.site, args = [] } = calls[since] ?? {};
    const excluded = calls.slice(0, since).flatMap((call) => call.args);
    const items = singlesIn(args).map((given) =>
      isClass(given) ? [instanceOf(m, given)].map((self) => bound(m, get(m, self, 'use'), self, []))[0] : given,
    );
    add(m, {
      site,
      framework: 'nest',
      kind: 'middleware',
      first: true,
      router,
      paths,
      takes: (path) => ![path, path.replace(/^\/[^/]*/, '')].some((one) => isAmong(one, excluded)),
      items,
      isPart: true,
      ...EXPRESS_HANDLER,
    });
  }

  private enhance(kind: keyof typeof ENHANCERS, given: Value[], router: Unknown, site: Site): void {
    const items = given.flatMap((one) => stepsOf(this.m, kind, one));
    if (items.length > 0)
      add(this.m, { site, framework: 'nest', kind: 'middleware', first: true, router, items, isPart: true });
  }

  private serve(owner: Obj, applications: Application[]): void {
    const listing = applications.filter(({ members }) => members.has(owner));
    const hosts = listing.length > 0 ? listing : applications.slice(0, 1);
    const has = (name: string): boolean => this.marks.on(owner).some((mark) => mark.name === name);
    const gateway = this.marks.on(owner).find(({ name }) => name === 'WebSocketGateway');
    const server = gateway && serverOf(this.m, gateway);
    if (server) openGateway(this.m, this.marks, owner, server);
    for (const mark of this.marks.within(owner).filter(({ param }) => param === undefined)) {
      const name = mark.member ?? (mark.name === 'Processor' ? 'process' : undefined);
      const method = name && fieldAt(get(this.m, owner, 'prototype'), name);
      // Where a route has been seen to call it, the server's own code has said how it is served.
      if (name === undefined || !method || (mark.strangerPackage && closureIn(method)?.code?.requestRuns)) continue;
      const label = (mark.name !== 'Cron' && literalOf(mark.args[0])) || name;
      const [word, payload] = MESSAGES[mark.name] ?? [];
      if (word)
        this.add({ owner, name, payload }, mark, {
          kind: payload ? 'message' : 'timer',
          methods: [word],
          paths: [label],
          limits: limitsOf(server),
        });
      for (const app of hosts)
        if (VERBS.test(mark.name) && has('Controller')) {
          if (mark.strangerPackage) this.noteStranger(mark.strangerPackage, mark.site);
          const methods = methodsIn([mark.name === 'Sse' ? 'GET' : mark.name]);
          this.add({ owner, name }, mark, { kind: 'route', methods, paths: this.routesOf(owner, mark, app) }, app);
        } else if (RESOLVERS.test(mark.name) && has('Resolver')) {
          const type = mark.name.includes('Resolve') ? this.typeResolvedBy(owner) : mark.name;
          const field = literalOf(fieldAt(mark.args.at(-1), 'name')) ?? label;
          this.add(
            { owner, name, payload: { type: 'graphql#Arguments:' } },
            mark,
            { kind: 'message', methods: ['GRAPHQL'], paths: [`${type}.${field}`] },
            app,
          );
        }
    }
  }

  private noteStranger(name: string, site: Site): void {
    if (this.strangers.has(name)) return;
    this.strangers.add(name);
    this.m.leaveUndecided(
      site,
      `routes are declared with the decorators of ${name}, of which there is no model, so they may lack a prefix, middleware or a validation`,
    );
  }

  /** `@Resolver('Post')` or `@Resolver(() => Post)` */
  private typeResolvedBy(owner: Obj): string {
    const [given] = argumentsOf(this.marks.on(owner), 'Resolver');
    const type = isCallable(given) ? this.m.attempt(() => this.m.call(given, [])) : given;
    return literalOf(type) ?? ((type instanceof Unknown ? type.key : closureIn(type)?.code?.ir.name) || '*');
  }

  /** Each method has a router to itself, for the guards and interceptors that are its own. */
  private add(
    given: Omit<Method, 'globalPipes'>,
    { site }: Mark,
    described: Omit<Described, 'site' | 'framework'>,
    app?: Application,
  ): void {
    const { m, marks } = this;
    const { owner, name } = given;
    const method = { ...given, globalPipes: app ? this.globalsOf(app.router, 'Pipes') : [] };
    const router = newRouter(m, 'nest#Method:');
    m.site = site;
    if (app) mount(m, router, app.router);
    for (const { receiver, args } of this.applied) if (singlesIn(args).includes(owner)) this.use(receiver, router);
    for (const kind of KINDS)
      this.enhance(kind, argumentsOf([...marks.on(owner), ...marks.on(owner, name)], `Use${kind}`), router, site);
    const handler = closureIn(fieldAt(get(m, owner, 'prototype'), name))?.site ?? site;
    const items = [stepAt(m, handler, callerOf(m, marks, method, described.kind === 'route'))];
    add(m, {
      ...described,
      site,
      framework: 'nest',
      router,
      items,
      replies: true,
      ambient: { [HANDLER]: fieldAt(get(m, owner, 'prototype'), name), [CONTROLLER]: owner },
      limits: [...(described.limits ?? []), ...fileLimitsOf(parametersOf(marks, method))],
    });
  }

  private routesOf(owner: Obj, mark: Mark, { router, members }: Application): string[] {
    const [controller] = argumentsOf(this.marks.on(owner), 'Controller');
    const [versioning] = this.setting(router, 'enableVersioning');
    const isVersioned = this.settings.some(
      ({ receiver, api }) => libraryValue(receiver) === router && api.name === 'enableVersioning',
    );
    const [ownVersion] = argumentsOf(this.marks.on(owner, mark.member), 'Version');
    const version = ownVersion ?? fieldAt(controller, 'version') ?? fieldAt(versioning, 'defaultVersion');
    const versions = isVersioned && (fieldAt(versioning, 'type') ?? 'URI') === 'URI' ? singlesIn([version]) : [];
    const parts = [
      routePrefixesOf(this.m, this.servers, owner),
      versions.map((one) => (typeof one === 'string' ? `v${one}` : '')),
      [members.get(owner) ?? ''],
      pathsOf(controller),
      pathsOf(mark.args[0]),
    ];
    const excluded = singlesIn([fieldAt(this.setting(router, 'setGlobalPrefix')[1], 'exclude')])
      .flatMap(pathsOf)
      .map((path) => matcherFor(segmentsOf(path.replace(WILDCARD, HOLE))));
    return parts
      .reduce(
        (paths, choices) =>
          choices.length > 0 ? paths.flatMap((path) => choices.map((part) => `${path}/${part}`)) : paths,
        [''],
      )
      .map((path) =>
        excluded.some((matches) => matches(segmentsOf(path))) ? path : `${this.prefixOf(router)}/${path}`,
      );
  }
}

const segmentsOf = (path: string): string => path.split('/').filter(Boolean).join('/');
