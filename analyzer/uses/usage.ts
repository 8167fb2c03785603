/** Lists what one package's requests ask of the packages that it is asked about. */
import { isBuiltin } from 'node:module';
import { withCallers } from '../evaluate/activation.js';
import type { Activation } from '../evaluate/activation.js';
import { Module } from '../evaluate/code.js';
import { libraryValue, singlesIn } from '../evaluate/constants.js';
import { BUILT_IN_MEMBERS } from '../evaluate/fields.js';
import { Unknown } from '../evaluate/values.js';
import type { Explored } from '../lifelines/exploration.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { memoized } from '../memoized.js';
import type { Api } from '../models/catalogue.js';
import { byText } from '../project/disk.js';
import { packageNameOf } from '../project/resolver.js';
import { placeOf } from '../project/site.js';
import type { Site } from '../project/site.js';
import type { Program } from '../query/program.js';
import { copyOf, termsIn } from '../use.js';
import type { Question, Term, Usage, Use } from '../use.js';
import type { Recorded, Recorder } from './recorder.js';
import { blurred, Context, distinct, keyOf, onSelf, rootOf, Terms, typeOf } from './terms.js';

const NOTHING: Term = { op: 'unknown' };
const CALLBACK: Term = { op: 'callback' };

export const usageOf = (explored: Explored, program: Program, recorder: Recorder, packages: string[]): Usage =>
  new Listing(explored, program, recorder, new Set(packages)).list();

class Listing {
  private readonly terms: Terms;
  private readonly uses = new Map<string, Use>();
  /** What start-up has made that takes handlers. */
  private readonly servers: Unknown[];

  constructor(
    private readonly explored: Explored,
    program: Program,
    private readonly recorder: Recorder,
    private readonly packages: Set<string>,
  ) {
    this.terms = new Terms(program, explored.m.heap, recorder, packages);
    this.servers = [...recorder.makers].flatMap(([value, { atStartUp }]) =>
      atStartUp && typeOf(value)?.leadsToHandlers && !isBuiltin(typeOf(value)?.library ?? '') ? value : [],
    );
  }

  list(): Usage {
    const { m, lifelines } = this.explored;
    for (const call of this.recorder.recorded) if (!call.atStartUp) this.addCall(call);
    for (const [value, activation] of this.recorder.handed) this.addReads(value, activation);
    for (const server of this.servers) if (!this.isPart(server)) this.addServer(server);
    this.addRegistered();
    this.addHosted();
    const importsOf = (modules: Iterable<Module>): string[] => {
      const specifiers = [...modules].flatMap(({ source, resolved }) => [...source.ir.imports, ...resolved.keys()]);
      return [...new Set(specifiers.map(packageNameOf))].filter((name) => this.packages.has(name)).sort(byText);
    };
    const starts = [...m.unit.entries, ...lifelines.map(({ registration }) => registration.site.module.path)];
    const running = new Set(starts.flatMap((path) => m.loader.modules.get(path) ?? []));
    for (const { resolved } of running)
      for (const one of resolved.values()) if (one instanceof Module) running.add(one);
    return {
      uses: withoutBeginnings([...this.uses.values()]),
      imported: importsOf(m.loader.modules.values()),
      running: importsOf(running),
      servers: this.serverPackages(),
      folders: [...new Set(this.importedFolders())],
    };
  }

  /** A plug-in goes by a short name, as `nest` does for all of `@nestjs`. */
  private packagesOf({ registration: { framework, call } }: Lifeline): string[] {
    const isNamed = (name: string): boolean => name.split(/[@/]/).some((part) => part.replace(/js$/, '') === framework);
    return call ? [packageNameOf(call.api.library)] : [...this.packages].filter(isNamed);
  }

  private serverPackages(): string[] {
    const served = this.explored.lifelines.filter(({ kind }) => kind === 'route' || kind === 'message');
    const serving = this.recorder.recorded.filter(({ callee }) => callee.api?.rows.some((row) => row.serves));
    const names = serving.map(({ callee }) => packageNameOf(callee.origin.specifier ?? ''));
    return [...new Set([...served.flatMap((lifeline) => this.packagesOf(lifeline)), ...names])];
  }

  /** A framework that finds its routes by itself gives them to a router that it depends on, as NestJS does to Express. */
  private addHosted(): void {
    const { lifelines, m } = this.explored;
    const routes = lifelines.filter(({ route, registration }) => route && !registration.call);
    for (const module of this.terms.routersUnder(
      [...new Set(routes.flatMap((one) => this.packagesOf(one)))],
      m.catalogue,
    )) {
      const app = callOf({ op: 'import', module, setup: [] }, []);
      const adding = (of: Term, path: string, handler: Term): Term =>
        callOf({ op: 'get', of, key: 'get' }, [{ op: 'constant', value: path }, handler]);
      const setup = [adding({ op: 'self' }, '/', { op: 'handler', body: NOTHING, isRoute: true })];
      for (const lifeline of routes) {
        const { registration, route } = lifeline;
        this.add({ kind: 'server', term: { ...app, setup } }, registration.site, [lifeline]);
        this.add({ kind: 'route', term: adding(app, route?.path ?? '/', CALLBACK) }, registration.site, [lifeline]);
      }
    }
  }

  private importedFolders(): string[] {
    const { loader, project } = this.explored.m;
    return [...loader.modules.values()].flatMap(({ source, resolved }) =>
      [...source.ir.imports, ...resolved.keys()]
        .filter((specifier) => this.packages.has(packageNameOf(specifier)))
        .flatMap((specifier) => project.resolver.installedFolder(specifier, source.path) ?? []),
    );
  }

  private readonly lifelinesOf = memoized((activation: Activation): Lifeline[] => [
    ...new Set([...withCallers([activation])].flatMap((one) => this.explored.byRun.get(one) ?? [])),
  ]);

  private addCall(call: Recorded): void {
    const root = rootOf(call.callee);
    const type = typeOf(root);
    if (type && this.isHanded(root) && !call.method) return this.addHandedCall(call, root, type);
    if (call.callee === root && type?.leadsToHandlers) return;
    // A method of the language's, on what a library has already returned.
    const isPlain = root.isInput && BUILT_IN_MEMBERS.has(call.callee.key);
    if (!call.method && (!this.isWanted(call) || (isPlain && call.args.every(({ op }) => op !== 'value')))) return;
    const context = new Context();
    const term = this.terms.call(call, context);
    if (!term) return;
    const takesRequest = [...termsIn(term)].some(
      (one) =>
        (one.op === 'typed' && this.explored.m.catalogue.at(one.type).isPerRequest) ||
        (one.op === 'product' && one.isInput),
    );
    if (!takesRequest && context.inputs.length === 0) return this.addOnStoredData(call);
    this.add({ kind: 'call', term }, call.site, takesRequest ? this.lifelinesOf(call.activation) : [], context);
  }

  /** A client may have written what a store gives, as with a README that is published and later rendered. */
  private addOnStoredData(call: Recorded): void {
    if (call.callee.origin.kind === 'store' || registersOf(call)) return;
    const context = Object.assign(new Context(), { storedData: { isFound: false } });
    const term = this.terms.call(call, context);
    if (term && context.storedData.isFound)
      this.add({ kind: 'call', term }, call.site, this.lifelinesOf(call.activation), context);
  }

  /** Searching for input is costly, so it is first asked whether the call has to do with a wanted package. */
  private isWanted({ callee, args }: Recorded): boolean {
    const names = [callee, ...args.flatMap((arg) => (arg.op === 'value' ? arg.value : []))].map(({ origin }) =>
      packageNameOf(origin.specifier ?? ''),
    );
    const maker = this.recorder.makers.get(rootOf(callee));
    return (
      names.some((name) => this.packages.has(name)) ||
      this.terms.setups.has(rootOf(callee)) ||
      (maker !== undefined && this.isWanted(maker))
    );
  }

  private isHanded(value: Unknown): boolean {
    return this.recorder.handed.has(value) || typeOf(value)?.isPerRequest === true;
  }

  /** `res.send(text)` runs the framework's code on a response that only the framework can make. */
  private addHandedCall(call: Recorded, root: Unknown, type: Api): void {
    if (call.callee === root || call.callee.parent?.isInput === !call.callee.parent?.isCarrier) return;
    this.addInHandler(type, call.site, call.activation, (context) => {
      const callee = this.terms.source(call.callee, context);
      const term = callee && this.terms.callOn(callee, call, context);
      return term && { ...term, args: term.args.map(blurred) };
    });
  }

  /** `req.hostname` may be a getter. */
  private addReads(value: Unknown, activation: Activation): void {
    const type = typeOf(value);
    for (const [key, member] of type ? (value.members ?? []) : []) {
      const site = member.site ?? this.lifelinesOf(activation)[0]?.registration.site;
      if (type && site && /^\w/.test(key))
        this.addInHandler(type, site, activation, (context) => ({ op: 'get', of: context.handed(type), key }));
    }
  }

  private addInHandler(type: Api, site: Site, run: Activation, bodyIn: (context: Context) => Term | undefined): void {
    for (const [server, adding] of this.serversOf(type)) {
      const params = paramsOf(adding);
      const context = new Context(({ module }) => {
        const index = params.indexOf(`${module}:`);
        return index < 0 ? { op: 'typed', type: `${module}:` } : { op: 'parameter', index };
      });
      const body = bodyIn(context);
      const term = body && this.serverTerm(server, adding, body);
      if (term) this.add({ kind: 'server', term }, site, this.lifelinesOf(run), context);
    }
  }

  /** Each kind of server that gives its handlers that type, with a call that adds one. */
  private readonly serversOf = memoized((type: Api): [Unknown, Recorded][] => {
    const byKind = new Map<Api | undefined, [Unknown, Recorded]>();
    for (const server of this.packages.has(type.library) ? this.servers : []) {
      const adding = this.terms.setups.get(server)?.find((call) => paramsOf(call).includes(`${type.module}:`));
      const kind = this.recorder.makers.get(server)?.callee.api;
      if (adding && typeOf(server)?.library === type.library && !byKind.has(kind) && !this.isPart(server))
        byKind.set(kind, [server, adding]);
    }
    return [...byKind.values()];
  });

  /** A router is served by its application, where the library has one. */
  private readonly isPart = memoized((server: Unknown): boolean => {
    const depthOf = (one: Unknown): number => {
      const { callee } = this.recorder.makers.get(one) as Recorded;
      return Number(callee.parent !== undefined) + Number(this.recorder.makers.has(rootOf(callee)));
    };
    const { specifier } = server.origin;
    return this.servers.some((other) => other.origin.specifier === specifier && depthOf(other) < depthOf(server));
  });

  /** What the framework itself does with any request. */
  private addServer(server: Unknown): void {
    const adding = this.terms.setups.get(server)?.find((call) => paramsOf(call).length > 0);
    const term = this.serverTerm(server, adding, NOTHING);
    const maker = this.recorder.makers.get(server);
    const { lifelines } = this.explored;
    const served = lifelines.filter(({ registration }) => registration.framework === typeOf(server)?.library);
    if (term && maker && !served.some(({ kind }) => kind === 'timer'))
      this.add({ kind: 'server', term }, maker.site, served);
  }

  /** The server with its settings, and with one handler in place of all the project's. */
  private serverTerm(server: Unknown, adding: Recorded | undefined, body: Term): Term | undefined {
    const context = new Context();
    context.open.add(server);
    const setup = (this.terms.setups.get(server) ?? [])
      .filter((call) => call === adding || !registersOf(call) || call.args.length === 0)
      .map((call): Term => {
        const term = this.terms.callOn(onSelf(server, call.callee), call, context);
        return call === adding
          ? withHandler(term, call, { op: 'handler', body, isRoute: registersOf(call)?.kind !== 'message' })
          : term;
      });
    const maker = this.recorder.makers.get(server);
    return maker && this.terms.call(maker, context, distinct(setup));
  }

  /** Middleware may answer requests that no route does, and a route's path becomes a regex. */
  private addRegistered(): void {
    const { m, lifelines } = this.explored;
    const through = new Map(m.seen.registrations.map((registration) => [registration, [] as Lifeline[]]));
    for (const lifeline of lifelines) for (const one of lifeline.chain) through.get(one)?.push(lifeline);
    for (const [{ site, items, params, call, kind }, served] of through) {
      const args = params.map((type): Term => (type ? { op: 'typed', type } : NOTHING));
      for (const item of singlesIn(items)) {
        const isMiddleware = item instanceof Unknown && !typeOf(item)?.leadsToHandlers;
        const callee = isMiddleware && this.terms.source(item, new Context());
        const term = callee && ({ op: 'call', callee, args, isNew: false, atStartUp: false } as const);
        if (term) this.add({ kind: 'call', term: { ...term, setup: [] } }, site, served, undefined, true);
      }
      const router = libraryValue(call?.receiver);
      const adding = router && this.terms.setups.get(router)?.find(({ given }) => given.args === call?.args);
      if (adding && (kind === 'route' || kind === 'middleware')) this.addRoute(router, adding, served);
    }
  }

  private addRoute(router: Unknown, adding: Recorded, served: Lifeline[]): void {
    const context = new Context();
    const maker = this.recorder.makers.get(router);
    const of = maker && this.terms.call(maker, context);
    if (!of || adding.args.every(({ op }) => op === 'callback' || op === 'value')) return;
    const { args, ...call } = this.terms.callOn({ op: 'get', of, key: adding.callee.key }, adding, context);
    const isPath = (one: Term): boolean => one.op === 'constant' || (one.op === 'array' && one.items.every(isPath));
    const described = args.filter((arg) => isPath(arg) || arg.op === 'object');
    const term = { ...call, args: [...described, ...(described.length < args.length ? [CALLBACK] : [])] };
    if (described.length > 0) this.add({ kind: 'route', term }, adding.site, served);
  }

  /** `lifelines` get there with their request as a whole. */
  private add(question: Question, site: Site, lifelines: Lifeline[], context?: Context, isOpen = false): void {
    const inputs = (context?.inputs ?? []).sort((a, b) => Math.sign(b.bytes - a.bytes));
    if (question.kind === 'call' && !isOpen && inputs.length + lifelines.length === 0) return;
    const ids = [...termsIn(question.term)].flatMap((term) => (term.op === 'import' ? copyOf(term.module) : []));
    if (!ids.some((id) => this.packages.has(id.slice(0, id.lastIndexOf('@'))))) return;
    const key = keyOf(question);
    const use = this.uses.get(key) ?? {
      ...question,
      copies: Object.fromEntries(ids.sort(byText).map((id) => [id, this.terms.folders.get(id) ?? ''])),
      at: placeOf(site),
      requests: [],
      isOfStoredData: context?.storedData?.isFound,
      trace: inputs[0]?.trace() ?? [],
    };
    this.uses.set(key, use);
    const named = new Set(use.requests.map(({ name }) => name));
    for (const { lifeline, source } of [...inputs, ...lifelines.map((lifeline) => ({ lifeline, source: undefined }))]) {
      if (named.has(lifeline.name)) continue;
      named.add(lifeline.name);
      use.requests.push({ name: lifeline.name, at: placeOf(lifeline.registration.site), source });
    }
  }
}

/** `find(input)` is followed as a part of `find(input).sort()`, if the same requests make both. */
function withoutBeginnings(uses: Use[]): Use[] {
  const longer = new Map<string, Set<string>>();
  for (const { term, requests } of uses)
    for (let part = term; part.op === 'call' || part.op === 'get';) {
      part = part.op === 'call' ? part.callee : part.of;
      const key = keyOf(part);
      if (part.op === 'call')
        longer.set(key, new Set([...(longer.get(key) ?? []), ...requests.map(({ name }) => name)]));
    }
  return uses.filter(({ kind, term, requests }) => {
    const covered = kind === 'call' ? longer.get(keyOf(term)) : undefined;
    return !covered || requests.some(({ name }) => !covered.has(name));
  });
}

const callOf = (callee: Term, args: Term[]): Term & { op: 'call' } => ({
  op: 'call',
  callee,
  args,
  isNew: false,
  atStartUp: true,
  setup: [],
});

const registersOf = ({ callee }: Recorded): Api['rows'][number]['registers'] =>
  callee.api?.rows.find((row) => row.registers)?.registers;

const paramsOf = (call: Recorded): string[] => registersOf(call)?.params ?? [];

/** The call that adds handlers, with just this one, and for every path. */
function withHandler(term: Term & { op: 'call' }, call: Recorded, handler: Term): Term {
  const isRouted = registersOf(call)?.kind !== 'message';
  const replace = (one: Term): Term => {
    if (one.op === 'object') return { ...one, fields: one.fields.map(([key, field]) => [key, replace(field)]) };
    if (one.op === 'array') return { ...one, items: one.items.map(replace) };
    if (one.op !== 'constant') return handler;
    return isRouted && String(one.value).startsWith('/') ? { ...one, value: '/' } : one;
  };
  return { ...term, args: distinct(term.args.map(replace)) };
}
