/** Puts controllers, gateways and resolvers under the applications whose modules list them. */
import { UNKNOWN_TEXT } from '../../../fold/constant.js';
import { Folder } from '../../../fold/folder.js';
import { ELEMENT } from '../../../ir.js';
import type { Call, Node, Registration } from '../../../link/graph.js';
import type { Linker } from '../../../link/linker.js';
import { isList } from '../../../link/registry.js';
import { FunctionToken, LibraryToken, ObjectToken } from '../../../link/tokens.js';
import type { Token } from '../../../link/tokens.js';
import type { Discovery } from '../../index.js';
import { cursorOver, holding, mount, newRouter } from '../discovery.js';
import { EXPRESS_HANDLER } from '../express.js';
import { argumentsOf, Marks, memberOf, paramOf } from './classes.js';
import type { Mark } from './classes.js';
import { callMethod, enhance, ENHANCERS } from './handlers.js';
import type { Method } from './handlers.js';
import { Injector, instancesOf } from './injection.js';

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
  private readonly freshDecorations = cursorOver(() => this.linker.decorations);
  private readonly freshProviders = cursorOver(() => this.linker.heap.storesByKey.get('provide'));
  private readonly waiting: FunctionToken[] = [];
  private readonly created: Call[] = [];
  private readonly settings: { call: Call; app?: LibraryToken }[] = [];
  private readonly applied: { call: Call; middleware: Node[] }[] = [];
  private readonly globals: { name?: string; value: Node }[] = [];
  private applications?: Application[];
  private folder = new Folder();

  constructor(private readonly linker: Linker) {
    const { calls } = linker;
    this.injector = new Injector(linker);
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
    this.folder = new Folder();
    const applications = (this.applications ??= this.assemble());
    for (const owner of this.waiting.splice(0)) this.serve(owner, applications);
    return true;
  };

  private wire(owner: FunctionToken): void {
    const { heap, calls } = this.linker;
    const marks = this.marks.within(owner);
    for (const mark of marks) if (mark.name === 'Inject') this.injector.inject(owner, mark);
    if (!marks.some(({ name }) => name === 'Module')) return;
    const args = [holding(this.linker, owner.site, newRouter(this.linker, 'nest#Consumer:'))];
    calls.connect(heap.lookUp(heap.instanceOf(owner), 'configure'), { args, timing: 'later' });
  }

  private assemble(): Application[] {
    const found = this.created.flatMap(({ result, args }) =>
      result.tokens.flatMap((router) =>
        router instanceof LibraryToken ? { router, members: this.membersOf(args[0]) } : [],
      ),
    );
    const applications =
      found.length > 0 ? found : [{ router: newRouter(this.linker, 'nest#App:'), members: new Map() }];
    for (const { router } of applications) {
      for (const kind of KINDS)
        for (const given of this.globalsOf(router, kind)) enhance(this.linker, kind, given, router);
      for (const { call, middleware } of this.applied)
        for (const target of call.args.flatMap((arg) => this.pathsOf(arg)))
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
    return this.strings(this.setting(app, 'setGlobalPrefix')[0])[0] ?? '';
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

  /** Follows `imports` from the root module, through the objects that `forRoot` and its like return. */
  private membersOf(root: Node | undefined): Map<Token, string> {
    const modules = new Set(root?.tokens);
    const paths = new Map<Token, string>();
    const listed = (module: Token, key: string): Token[] => {
      const metadata = module instanceof FunctionToken ? argumentsOf(this.marks.on(module), 'Module') : [];
      const holders = module instanceof ObjectToken ? [holding(this.linker, module.site, module)] : metadata;
      return holders.flatMap((holder) => this.items(holder, key));
    };
    const route = (entry: Token, outer: string): void => {
      const holder = entry instanceof ObjectToken ? holding(this.linker, entry.site, entry) : undefined;
      const path = `${outer}/${this.pathsOf(holder)[0] ?? ''}`;
      for (const module of holder ? this.items(holder, 'module') : [entry]) paths.set(module, path);
      for (const child of holder ? this.items(holder, 'children') : []) route(child, path);
    };
    for (const module of modules) {
      for (const inner of [...listed(module, 'imports'), ...listed(module, 'module')]) modules.add(inner);
      const routes = module instanceof LibraryToken ? module.call?.args[0] : undefined;
      for (const entry of routes ? this.flattened(routes) : []) route(entry, '');
    }
    return new Map(
      [...modules].flatMap((module) =>
        [...listed(module, 'controllers'), ...listed(module, 'providers')].map(
          (member) => [member, paths.get(module) ?? ''] as const,
        ),
      ),
    );
  }

  private serve(owner: FunctionToken, applications: Application[]): void {
    const own = this.marks.on(owner);
    const isListed = applications.some(({ members }) => members.has(owner));
    const hosts = isListed ? applications.filter(({ members }) => members.has(owner)) : applications.slice(0, 1);
    const has = (name: string): boolean => own.some((mark) => mark.name === name);
    for (const mark of this.marks.within(owner).filter((one) => paramOf(one) === undefined)) {
      const name = memberOf(mark) ?? (mark.name === 'Processor' ? 'process' : undefined);
      if (name === undefined) continue;
      const [label = name] = mark.name === 'Cron' ? [] : this.strings(mark.args[0]);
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
      if (call.args.some((arg) => this.flattened(arg).includes(owner))) this.use(middleware, router);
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
    const type = this.field(versioning, 'type')?.instruction;
    const inUrl =
      this.settings.some(({ call, app }) => app === router && call.name === 'enableVersioning') &&
      (type?.op !== 'load' || type.key === 'URI');
    const [ownVersion] = argumentsOf(this.marks.on(owner, memberOf(mark)), 'Version');
    const versions = inUrl
      ? this.strings(ownVersion ?? this.field(controller, 'version') ?? this.field(versioning, 'defaultVersion'))
      : [];
    const parts = [
      [this.prefixOf(router)],
      versions.map((version) => `v${version}`),
      [members.get(owner) ?? ''],
      this.pathsOf(controller),
      this.pathsOf(mark.args[0]),
    ];
    return parts.reduce(
      (paths, choices) =>
        choices.length > 0 ? paths.flatMap((path) => choices.map((part) => `${path}/${part}`)) : paths,
      [''],
    );
  }

  /** `'cats'`, `['cats', 'kittens']` or `{ path: 'cats' }` */
  private pathsOf(node: Node | undefined): string[] {
    return this.strings(this.field(node, 'path') ?? node);
  }

  private strings(node: Node | undefined): string[] {
    const constants = this.folder.constants(node).flat();
    return constants.filter((one) => typeof one === 'string').map((text) => text.replaceAll(UNKNOWN_TEXT, '*'));
  }

  private field(node: Node | undefined, key: string): Node | undefined {
    return this.folder.fields(node, key).find((store) => store.key === key)?.value;
  }

  private items(holder: Node, key: string): Token[] {
    return this.folder.fields(holder, key).flatMap(({ value }) => this.flattened(value));
  }

  private flattened(node: Node, depth = 0): Token[] {
    const inner = depth < 3 && node.tokens.some(isList) ? this.folder.fields(node, ELEMENT) : [];
    return [
      ...node.tokens.filter((token) => !isList(token)),
      ...inner.flatMap(({ value }) => this.flattened(value, depth + 1)),
    ];
  }
}
