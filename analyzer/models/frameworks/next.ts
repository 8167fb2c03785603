/** Next.js: the app and pages routers, middleware and server actions. Files marked `use client` are never linked. */
import { Folder } from '../../fold/folder.js';
import type { Call, Node, Registration, Site } from '../../link/graph.js';
import type { LinkedModule } from '../../link/imports.js';
import type { Linker } from '../../link/linker.js';
import { FunctionToken, StateToken } from '../../link/tokens.js';
import type { LibraryToken } from '../../link/tokens.js';
import { relativePath } from '../../project/disk.js';
import { dependsOn } from '../../project/manifest.js';
import type { Discovery, Framework } from '../index.js';
import type { ApiPath, BodyLimit } from '../row.js';
import { Agenda, cursorOver, holding, newRouter, RequestState } from './discovery.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

const BODY_BYTES = 2 ** 20;
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];

const API_LIMIT: BodyLimit = {
  name: "Next.js's bodyParser",
  option: '0.api.bodyParser.sizeLimit',
  bytes: BODY_BYTES,
  format: 'json',
};
const ACTION_LIMIT: BodyLimit = {
  name: "Next.js's serverActions",
  option: '0.{,experimental.}serverActions.bodySizeLimit',
  bytes: BODY_BYTES,
};

const APP_FILE =
  /^(?:src\/)?app((?:\/[^_/][^/]*)*)\/(route|page|layout|default|(?:opengraph|twitter)-image)\.[cm]?[jt]sx?$/;
const PAGES_FILE = /^(?:src\/)?pages(\/.*?)(?:\/?(?<=\/)index)?(?<!\.(?:test|spec))\.[cm]?[jt]sx?$/;
const API_FILE = /^(?:src\/)?(?:pages\/api\/|app\/(?:.*\/)?route\.[jt]s$)/;
const MIDDLEWARE_FILE = /^(?:src\/)?(middleware|proxy)\.[cm]?[jt]s$/;
const CONFIG_FILE = /^next\.config\.[cm]?[jt]s$/;

export const next: Framework = {
  rows: [
    { api: 'next#Request:', is: 'fetch#Request:' },
    { api: 'next#Request:nextUrl', input: RAW_URL },
    { api: '{next#Request:nextUrl.searchParams,next#Props:{searchParams,query}}', input: QUERY },
    { api: 'next#{Request,Props}:cookies', input: COOKIES },
    { api: 'next#Props:', perRequest: true },
    { api: 'next#Props:params', input: PARAMS },
    { api: 'next#Props:headers', input: HEADERS },
    { api: 'next#Props:resolvedUrl', input: RAW_URL },
    { api: 'next#Props:req', is: 'express#Request:' },
    { api: 'next#Props:res', is: 'express#Response:' },
    {
      api: 'next#Argument:',
      input: { part: 'body', bytes: BODY_BYTES, limitedBy: 'the default limit of a server action' },
    },
    { api: 'next#SafeAction:{parsedInput,clientInput,input}', is: 'next#Argument:' },
    { api: 'next/headers:{headers,cookies}', flows: [] },
    { api: 'next/server:NextResponse{,.json,.redirect}', flows: [], answers: true },
    { api: 'next/server:{after,unstable_after}', flows: ['0()'], timing: 'later' },
    { api: 'next/navigation:{notFound,redirect,permanentRedirect,forbidden,unauthorized}', check: 'throws' },
    { api: '{next/cache:unstable_cache,react:{cache,use}}', flows: ['0 -> result'] },
    { api: 'next-connect:{,createRouter}', returns: 'express#Router:' },
  ],
  discover: (linker) => (isNextProject(linker) ? new Application(linker).step : () => false),
};

function isNextProject({ unit, project }: Linker): boolean {
  const files = unit.files.map((file) => relativePath(unit.folder, file));
  const importsNext = (file: string): boolean =>
    /['"]next(?:\/[\w/]+)?['"]/.test(project.modules.load(file)?.text ?? '');
  return (
    dependsOn(unit.manifest, 'next') ||
    files.some((file) => CONFIG_FILE.test(file) || API_FILE.test(file)) ||
    unit.files.some(
      (file, index) => [APP_FILE, PAGES_FILE].some((kind) => kind.test(files[index] ?? '')) && importsNext(file),
    )
  );
}

/** `/(shop)/@modal/items/[id]/[...rest]` is served at `/items/:id/*`. */
const urlOf = (folders: string): string =>
  folders
    .replace(/\/(?:\([^/]*\)(?=\/|$)|@[^/]*)|\(\.+\)/g, '')
    .replace(/\[+\.\.\.[^/]*/g, '*')
    .replace(/\[([^/[\]]*)\]/g, ':$1') || '/';

/** The fixed starts of a middleware's matchers, less those that lie under another. */
function prefixesOf(matcher: Node | undefined): string[] {
  const patterns = new Folder().constants(matcher).flat();
  const starts = patterns.map((pattern) =>
    (typeof pattern === 'string' ? pattern : '').replace(/\/?(?:[(:*].*)?$/, ''),
  );
  return [...new Set(starts)].filter((start) => !starts.some((other) => start.startsWith(`${other}/`)));
}

type Described = Pick<Registration, 'kind' | 'method' | 'path' | 'limit' | 'first'>;

class Application {
  private readonly agenda = new Agenda();
  private readonly router: LibraryToken;
  private readonly freshClosures = cursorOver(() => this.linker.closures);
  private readonly freshModules = cursorOver(() => [...this.linker.imports.modules.values()]);
  private config?: Node;
  private ambient?: RequestState;

  constructor(private readonly linker: Linker) {
    const { unit, imports, project, calls, heap } = linker;
    this.router = newRouter(linker, 'next#Application:');
    for (const path of unit.files.filter((file) => !project.isIgnored(file))) {
      const file = relativePath(unit.folder, path);
      const isSpecial = [APP_FILE, PAGES_FILE, MIDDLEWARE_FILE, CONFIG_FILE].some((kind) => kind.test(file));
      const module = isSpecial && imports.load(path);
      if (module) this.agenda.atRest(() => this.read(file, module));
    }
    calls.watch('next/headers:{headers,cookies}', (call, { api }) =>
      heap.feed(call.result, { kind: 'load', from: this.currentRequest(call), key: api.name, site: call }),
    );
  }

  readonly step: Discovery = (isLate) => {
    if (this.agenda.step(isLate)) return true;
    const before = this.linker.registry.registrations.length;
    if (isLate) this.findActions();
    return this.linker.registry.registrations.length > before;
  };

  private read(file: string, module: LinkedModule): void {
    const [, folders = '', role] = APP_FILE.exec(file) ?? [];
    const [, page] = PAGES_FILE.exec(file) ?? [];
    const config = exportOf(module, 'config')?.value;
    if (role) this.readAppFile(module, role, urlOf(folders));
    else if (page && /^\/api(?:\/|$)/.test(page)) {
      const route = { kind: 'route', path: urlOf(page), limit: { row: API_LIMIT, options: config } } as const;
      this.serve(module, ['default'], route, ['express#Request:', 'express#Response:']);
    } else if (page)
      this.serve(module, ['getServerSideProps'], { kind: 'route', method: 'GET', path: urlOf(page) }, ['next#Props:']);
    else if (CONFIG_FILE.test(file)) this.readConfig(module);
    else
      for (const path of prefixesOf(new Folder().fields(config, 'matcher')[0]?.value))
        this.serve(module, ['middleware', 'proxy', 'default'], { kind: 'middleware', first: true, path }, [
          'next#Request:',
        ]);
  }

  private readAppFile(module: LinkedModule, role: string, path: string): void {
    // Such a page is rendered at build time, for a list of parameters that the site chooses.
    const setting = (name: string): unknown => new Folder().constants(exportOf(module, name)?.value)[0];
    const props = setting('dynamicParams') === false || setting('dynamic') === 'force-static' ? '' : 'next#Props:';
    const components = ['generateMetadata', 'generateViewport', 'default'];
    if (role === 'route')
      for (const method of METHODS)
        this.serve(module, [method], { kind: 'route', method, path }, ['next#Request:', props]);
    else if (role === 'layout') this.serve(module, components, { kind: 'middleware', path, first: true }, [props]);
    else
      this.serve(
        module,
        components,
        { kind: 'route', method: 'GET', path: role.endsWith('image') ? `${path}/${role}` : path },
        [props],
      );
  }

  private readConfig(module: LinkedModule): void {
    const { heap, registry } = this.linker;
    const site = module.exported;
    const config = (this.config = heap.synthetic(site));
    // It is mostly exported through plugins, so any object in the file may be it.
    module.top.fn.code.forEach((made, id) => made.op === 'object' && heap.flow(module.top.node(id), config));
    const path = heap.select(config, 'basePath', site);
    registry.open({ site, framework: 'next', kind: 'prefix', router: this.router, path, items: [] });
  }

  private serve(module: LinkedModule, names: string[], described: Described, params: ApiPath[]): void {
    const found = names.flatMap((name) => exportOf(module, name) ?? []);
    const site = found.at(-1)?.site;
    const items = found.flatMap(({ value }) => unwrapped(value));
    if (site)
      this.linker.registry.add({ ...described, site, framework: 'next', router: this.router, items }, { params });
  }

  private findActions(): void {
    const isAction = ({ directives }: { directives: string[] }): boolean => directives.includes('use server');
    for (const { top, namespace } of this.freshModules())
      for (const { key, value, site } of isAction(top.fn) ? (namespace.made?.stores ?? []) : [])
        if (value.instruction?.op !== 'const') this.addAction(key, unwrapped(value), site);
    for (const closure of this.freshClosures())
      if (isAction(closure.fn) && !isAction(closure.site.frame.module.ir.functions[0] ?? closure.fn))
        this.addAction(closure.fn.name || 'inline', [holding(this.linker, closure.site, closure)], closure.site);
  }

  private addAction(path: string, items: Node[], site: Site): void {
    const limit = { row: ACTION_LIMIT, options: this.config };
    // next-safe-action and its like: `client.schema(Profile).action(({ parsedInput }) => …)`
    const chain = callsBehind(items[0]);
    const isBuilt = /^(?:action|stateAction|handler)$/.test(chain[0]?.name ?? '');
    const params = isBuilt ? ['next#SafeAction:'] : Array<ApiPath>(4).fill('next#Argument:');
    const validated = chain
      .flatMap(({ name, args }) => (/^(?:schema|inputSchema|input)$/.test(name) ? args.slice(0, 1) : []))
      .flatMap((schema) => [
        { fields: ['parsedInput'], schema },
        { fields: ['input'], schema },
      ]);
    this.linker.registry.add(
      {
        site,
        framework: 'next',
        kind: 'message',
        method: 'ACTION',
        path,
        router: this.router,
        limit,
        items,
        validated,
      },
      { params },
    );
  }

  /** What `headers()` and `cookies()` read, wherever they are called. */
  private currentRequest(site: Site): Node {
    if (this.ambient) return this.ambient.node;
    const { registry } = this.linker;
    const ambient = (this.ambient = new RequestState(this.linker, site));
    const registration = registry.open({
      site,
      framework: 'next',
      kind: 'middleware',
      first: true,
      router: this.router,
      items: [],
    });
    registry.enter(registration, new StateToken(), (handler) => {
      const request = registry.input(handler, 0, 'next#Props:');
      if (request) ambient.extend(request);
      return [];
    });
    return ambient.node;
  }
}

function exportOf({ exported }: LinkedModule, name: string): { value: Node; site: Site } | undefined {
  // `module.exports = handler`
  const whole = name === 'default' ? exported.tokens.find((token) => token instanceof FunctionToken) : undefined;
  return new Folder().fields(exported, name)[0] ?? (whole && { value: exported, site: whole.site });
}

const callsBehind = (value: Node | undefined): Call[] =>
  value?.call ? [value.call, ...callsBehind(value.call.receiver)] : [];

/** A library's wrapper, as in `withSession(handler, options)`, calls the function that it is given in the same way. */
function unwrapped(value: Node): Node[] {
  const { call } = value;
  const isOpaque = call && call.targets.length === 0 && !value.tokens.some((token) => token instanceof FunctionToken);
  return isOpaque ? [value, ...call.args.flatMap(unwrapped)] : [value];
}
