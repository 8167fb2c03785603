/** Puts controllers, gateways and resolvers under the applications whose modules list them. */
import type { Call, Node, Registration } from '../../../link/graph.js';
import type { Linker } from '../../../link/linker.js';
import { LibraryToken } from '../../../link/tokens.js';
import type { FunctionToken, Token } from '../../../link/tokens.js';
import type { Discovery } from '../../index.js';
import { cursorOver, holding, mount, newRouter } from '../discovery.js';
import { EXPRESS_HANDLER } from '../express.js';
import { Buses } from './buses.js';
import { argumentsOf, compiledTypes, Marks, memberOf, paramOf } from './classes.js';
import type { Mark } from './classes.js';
import { callMethod, enhance, ENHANCERS } from './handlers.js';
import type { Method } from './handlers.js';
import { Injector, instancesOf } from './injection.js';
import { Metadata } from './metadata.js';

const KINDS = Object.keys(ENHANCERS) as (keyof typeof ENHANCERS)[];
const VERBS = /^(?:Get|Post|Put|Patch|Delete|Head|Options|All|Search|Sse)$/;

/** What a method's decorator makes of it, if not a route: the first word of the lifeline's name, and its input. */
const MESSAGES: Record<string, [word: string, payload?: Method['payload']]> = {
  SubscribeMessage: ['SOCKET', { type: 'nest#SocketMessage:', at: 1 }],
  MessagePattern: ['MESSAGE', { type: 'nest#Message:', at: 0 }],
  EventPattern: ['MESSAGE', { type: 'nest#Message:', at: 0 }],
  GrpcMethod: ['GRPC', { type: 'nest#Message:', at: 0 }],
  Process: ['JOB', { type: 'nest#Job:', at: 0 }],
  Cron: ['TIMER'],
  Interval: ['TIMER'],
};
const RESOLVERS = /^(?:Query|Mutation|Subscription|ResolveField|ResolveProperty|FieldResolver)$/;

interface Application {
  router: LibraryToken;
  /** The classes that its modules list, each with the path that `RouterModule` gives it. */
  members: Map<Token, string>;
}

export class Applications {
  private readonly marks = new Marks();
  private readonly injector: Injector;
  private readonly buses: Buses;
  private readonly freshDecorations = cursorOver(() => this.linker.decorations);
  private readonly freshProviders = cursorOver(() => this.linker.heap.storesByKey.get('provide'));
  private readonly waiting: FunctionToken[] = [];
  private readonly created: Call[] = [];
  private readonly settings: { call: Call; app?: LibraryToken }[] = [];
  private readonly applied: { call: Call; middleware: Node[] }[] = [];
  private readonly globals: { name?: string; value: Node }[] = [];
  private applications?: Application[];
  private metadata: Metadata;

  constructor(private readonly linker: Linker) {
    const { calls } = linker;
    this.injector = new Injector(linker);
    this.buses = new Buses(linker);
    this.metadata = new Metadata(linker, this.marks);
    calls.watch('@nestjs/core:NestFactory.{create,createMicroservice}', (call) => this.created.push(call));
    calls.watch(
      'nest#App:{setGlobalPrefix,enableVersioning,useGlobal{Guards,Interceptors,Pipes,Filters}}',
      (call, { parent }) => this.settings.push({ call, app: parent }),
    );
    calls.watch('nest#Applied:forRoutes', (call, { parent }) =>
      this.applied.push({ call, middleware: parent?.call?.args ?? [] }),
    );
  }

  readonly step: Discovery = (isLate) => {
    const classes = this.marks.read(this.freshDecorations());
    for (const owner of classes) this.wire(owner);
    this.waiting.push(...classes);
    const providers = this.waiting.length > 0 || this.applications ? this.freshProviders() : [];
    this.globals.push(...providers.map((store) => this.injector.provide(store)));
    if (classes.length + providers.length > 0) return true;
    if (!isLate || this.waiting.length === 0) return false;
    this.metadata = new Metadata(this.linker, this.marks);
    const applications = (this.applications ??= this.assemble());
    for (const owner of this.waiting.splice(0)) this.serve(owner, applications);
    return true;
  };

  private wire(owner: FunctionToken): void {
    const { heap, calls } = this.linker;
    const marks = this.marks.within(owner);
    for (const mark of marks)
      if (mark.name === 'Inject') this.injector.inject(owner, mark);
      else this.buses.subscribe(owner, mark);
    this.injector.injectByType(owner, compiledTypes(this.marks.on(owner)));
    if (!marks.some(({ name }) => name === 'Module')) return;
    const args = [holding(this.linker, owner.site, newRouter(this.linker, 'nest#Consumer:'))];
    calls.connect(heap.lookUp(heap.instanceOf(owner), 'configure'), { args, timing: 'later' });
  }

  private assemble(): Application[] {
    const found = this.created.flatMap(({ result, args }) =>
      result.tokens.flatMap((router) =>
        router instanceof LibraryToken ? { router, members: this.metadata.membersOf(args[0]) } : [],
      ),
    );
    const applications =
      found.length > 0 ? found : [{ router: newRouter(this.linker, 'nest#App:'), members: new Map() }];
    for (const { router } of applications) {
      for (const kind of KINDS)
        for (const given of this.globalsOf(router, kind)) enhance(this.linker, kind, given, router);
      for (const { call, middleware } of this.applied)
        for (const target of call.args.flatMap((arg) => this.metadata.pathsOf(arg)))
          this.use(middleware, router, `${this.prefixOf(router)}/${target}`);
    }
    return applications;
  }

  private globalsOf(app: LibraryToken, kind: string): Node[] {
    const token = `APP_${kind.slice(0, -1).toUpperCase()}`;
    return [
      ...this.globals.flatMap(({ name, value }) => (name === token ? value : [])),
      ...this.setting(app, `useGlobal${kind}`),
    ];
  }

  private setting(router: LibraryToken, name: string): Node[] {
    return this.settings.flatMap(({ call, app }) => (app === router && call.name === name ? call.args : []));
  }

  private prefixOf(app: LibraryToken): string {
    return this.metadata.strings(this.setting(app, 'setGlobalPrefix')[0])[0] ?? '';
  }

  private use(middleware: Node[], router: LibraryToken, path?: string): void {
    const { heap, registry } = this.linker;
    for (const site of middleware) {
      const instances = instancesOf(this.linker, site);
      const items = [instances, heap.select(instances, 'use', site)];
      registry.add(
        { site, framework: 'nest', kind: 'middleware', first: true, router, path, items },
        EXPRESS_HANDLER,
        instances,
      );
    }
  }

  private serve(owner: FunctionToken, applications: Application[]): void {
    const own = this.marks.on(owner);
    const isListed = applications.some(({ members }) => members.has(owner));
    const hosts = isListed ? applications.filter(({ members }) => members.has(owner)) : applications.slice(0, 1);
    const has = (name: string): boolean => own.some((mark) => mark.name === name);
    for (const mark of this.marks.within(owner).filter((one) => paramOf(one) === undefined)) {
      const name = memberOf(mark) ?? (mark.name === 'Processor' ? 'process' : undefined);
      if (name === undefined) continue;
      const [label = name] = mark.name === 'Cron' ? [] : this.metadata.strings(mark.args[0]);
      const [word, payload] = MESSAGES[mark.name === 'Processor' ? 'Process' : mark.name] ?? [];
      if (word)
        this.add({ owner, name, payload }, mark, { kind: payload ? 'message' : 'timer', method: word, path: label });
      for (const app of hosts)
        if (VERBS.test(mark.name) && has('Controller')) {
          const method = mark.name === 'Sse' ? 'GET' : mark.name;
          for (const path of this.routesOf(owner, mark, app))
            this.add({ owner, name }, mark, { kind: 'route', method, path }, app);
        } else if (RESOLVERS.test(mark.name) && has('Resolver')) {
          const type = mark.name.includes('Resolve') ? owner.fn.name.replace(/Resolvers?$/, '') : mark.name;
          const described = { kind: 'message', method: 'GRAPHQL', path: `${type}.${label}` } as const;
          this.add({ owner, name, payload: { type: 'graphql#Arguments:' } }, mark, described, app);
        }
    }
  }

  /** Each method has a router to itself, for the guards and interceptors that are its own. */
  private add(
    method: Omit<Method, 'globalPipes'>,
    mark: Mark,
    described: Pick<Registration, 'kind' | 'method' | 'path'>,
    app?: Application,
  ): void {
    const { linker, marks } = this;
    const { owner, name } = method;
    const site = mark.decoration;
    const router = newRouter(linker, 'nest#Method:');
    if (app) mount(linker, router, { site, router: app.router });
    for (const { call, middleware } of this.applied)
      if (call.args.some((arg) => this.metadata.flattened(arg).includes(owner))) this.use(middleware, router);
    for (const kind of KINDS)
      for (const given of argumentsOf([...marks.on(owner), ...marks.on(owner, name)], `Use${kind}`))
        enhance(linker, kind, given, router);
    const registration = linker.registry.open({
      ...described,
      site,
      framework: 'nest',
      router,
      items: [],
      replies: true,
    });
    callMethod(linker, marks, registration, { ...method, globalPipes: app ? this.globalsOf(app.router, 'Pipes') : [] });
  }

  private routesOf(owner: FunctionToken, mark: Mark, { router, members }: Application): string[] {
    const [controller] = argumentsOf(this.marks.on(owner), 'Controller');
    const [versioning] = this.setting(router, 'enableVersioning');
    const type = this.metadata.field(versioning, 'type')?.instruction;
    const inUrl =
      this.settings.some(({ call, app }) => app === router && call.name === 'enableVersioning') &&
      (type?.op !== 'load' || type.key === 'URI');
    const [ownVersion] = argumentsOf(this.marks.on(owner, memberOf(mark)), 'Version');
    const versions = inUrl
      ? this.metadata.strings(
          ownVersion ?? this.metadata.field(controller, 'version') ?? this.metadata.field(versioning, 'defaultVersion'),
        )
      : [];
    const parts = [
      versions.map((version) => `v${version}`),
      [members.get(owner) ?? ''],
      this.metadata.pathsOf(controller),
      this.metadata.pathsOf(mark.args[0]),
    ];
    const excluded =
      this.metadata
        .field(this.setting(router, 'setGlobalPrefix')[1], 'exclude')
        ?.made?.stores.flatMap(({ value }) => this.metadata.pathsOf(value)) ?? [];
    return parts
      .reduce(
        (paths, choices) =>
          choices.length > 0 ? paths.flatMap((path) => choices.map((part) => `${path}/${part}`)) : paths,
        [''],
      )
      .map((path) => (excluded.some((one) => isSamePath(one, path)) ? path : `${this.prefixOf(router)}/${path}`));
  }
}

const isSamePath = (a: string, b: string): boolean => segmentsOf(a) === segmentsOf(b);
const segmentsOf = (path: string): string => path.split('/').filter(Boolean).join('/');
