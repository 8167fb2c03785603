/** Next.js: the app and pages routers, middleware and server actions. */
import type { Module } from '../evaluate/code.js';
import { objectOf } from '../evaluate/collections.js';
import { callsBehind, fieldAt, fieldsOf, literalOf, singlesIn } from '../evaluate/constants.js';
import { get } from '../evaluate/fields.js';
import { limitAt } from '../evaluate/limits.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { add, newRouter, pathsIn } from '../evaluate/registrations.js';
import type { Described, Registration } from '../evaluate/registrations.js';
import { requestValue } from '../evaluate/request.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { INERT, membersOf, Obj } from '../evaluate/values.js';
import type { Unknown, Value } from '../evaluate/values.js';
import { BODY_BYTES } from '../models/frameworks/next.js';
import type { ApiPath, BodyLimit } from '../models/row.js';
import { relativePath } from '../project/disk.js';
import { dependsOn } from '../project/manifest.js';
import type { Site } from '../project/site.js';
import { safeRegExp } from '../regex/language.js';
import { conform, shapeOf } from '../schemas/conform.js';
import { METHODS, urlOf } from './conventions.js';
import { closureIn, holdersOf } from './framework.js';
import type { Framework } from './framework.js';

const API_LIMIT: BodyLimit = {
  name: "Next.js's bodyParser",
  option: '0.api.bodyParser.sizeLimit',
  bytes: BODY_BYTES,
  format: 'json',
};
const ACTION_LIMIT: BodyLimit = {
  name: "Next.js's serverActions",
  option: '0.serverActions.bodySizeLimit',
  bytes: BODY_BYTES,
};

const APP_FILE =
  /^(?:src\/)?app((?:\/[^_/][^/]*)*)\/(route|page|layout|default|(?:opengraph|twitter)-image)\.[cm]?[jt]sx?$/;
const PAGES_FILE = /^(?:src\/)?pages(\/.*?)(?:\/?(?<=\/)index)?(?<!\.(?:test|spec))\.[cm]?[jt]sx?$/;
const API_FILE = /^(?:src\/)?(?:pages\/api\/|app\/(?:.*\/)?route\.[jt]s$)/;
const MIDDLEWARE_FILE = /^(?:src\/)?(middleware|proxy)\.[cm]?[jt]s$/;
const CONFIG_FILE = /^next\.config\.[cm]?[jt]s$/;

/** next-safe-action and its like: `client.schema(Profile).action(({ parsedInput }) => …)` */
const safeAction: Hook = (m, { receiver, args: [handler] }) => {
  const schemas = [...callsBehind(receiver)].flatMap(({ name, args }) =>
    /^(?:schema|inputSchema|input)$/.test(name) ? args.slice(0, 1) : [],
  );
  return m.native((_, { args: [given] }) => {
    const input = schemas.reduce((data: Value, schema) => conform(m, data, shapeOf(m, schema)), given);
    return m.call(handler, [objectOf(m, { parsedInput: input, input, clientInput: given, ctx: m.unknown() })]);
  });
};

export const next: Framework = (m) => {
  const application = isNextProject(m) ? new Application(m) : undefined;
  return {
    hooks: {
      'next/headers:{headers,cookies}': (_, { api }) =>
        m.request ? get(m, requestValue(m, 'next#Props:'), api.name) : m.unknown(INERT),
      'next#Actions:{action,stateAction,handler}': safeAction,
    },
    assemble: () => application?.assemble(),
  };
};

function isNextProject({ unit, project }: Machine): boolean {
  const files = unit.files.map((file) => relativePath(unit.folder, file));
  const importsNext = (file: string): boolean =>
    /['"]next(?:\/[\w/]+)?['"]/.test(project.modules.load(file)?.text() ?? '');
  return (
    dependsOn(unit.manifest, 'next') ||
    files.some((file) => CONFIG_FILE.test(file) || API_FILE.test(file)) ||
    unit.files.some(
      (file, index) => [APP_FILE, PAGES_FILE].some((kind) => kind.test(files[index] ?? '')) && importsNext(file),
    )
  );
}

/** A matcher is a path with parameters, in which brackets hold a regex. */
function matcherOf(matcher: Value): Registration['takes'] {
  const sources = singlesIn([matcher]).map((one) =>
    (literalOf(fieldAt(one, 'source') ?? one) ?? '.*')
      .replace(/:\w+(?=\()/g, '')
      .replace(/\/:\w+([*+?]?)/g, (_, repeats: string) => `(?:/[^/]+)${repeats}`),
  );
  const source = `^(?:${sources.join('|') || '.*'})/?$`;
  return (url, basePath) => safeRegExp(source, '', url)?.test(url.slice(basePath.length) || '/') ?? true;
}

const isAction = ({ directives }: { directives: string[] }): boolean => directives.includes('use server');

class Application {
  private router: Unknown | undefined = undefined;
  private readonly done = new Set<unknown>();
  /** The configuration is mostly exported through plugins, so any object in its file may be it. */
  private readonly settings: Record<'basePath' | 'serverActions', Set<Obj>>;

  constructor(private readonly m: Machine) {
    this.settings = { basePath: holdersOf(m, 'basePath'), serverActions: holdersOf(m, 'serverActions') };
  }

  assemble(): void {
    const { m, done } = this;
    if (!this.router) this.readFiles();
    for (const module of m.loader.modules.values()) {
      if (done.has(module) || !isAction(module.code(0).ir)) continue;
      done.add(module);
      for (const [name, { value }] of fieldsOf(module.exports))
        if (isCallable(value)) this.addAction(name, value, closureIn(value)?.site ?? (value as Obj).site);
    }
    for (const closure of m.seen.directed) {
      const { code } = closure;
      if (!code || done.has(code) || !isAction(code.ir) || isAction(code.module.code(0).ir)) continue;
      done.add(code);
      this.addAction(code.ir.name || 'inline', closure, code.site);
    }
  }

  private readFiles(): void {
    const { m } = this;
    const { unit, project } = m;
    const router = (this.router = newRouter(m, 'next#Application:'));
    for (const path of unit.files.filter((file) => !project.isIgnored(file))) {
      const file = relativePath(unit.folder, path);
      const module =
        [APP_FILE, PAGES_FILE, MIDDLEWARE_FILE, CONFIG_FILE].some((kind) => kind.test(file)) && m.loader.load(path);
      if (module && !CONFIG_FILE.test(file)) this.read(file, module);
    }
    const config = this.configWith('basePath');
    if (config)
      add(m, {
        site: config.site,
        framework: 'next',
        kind: 'prefix',
        router,
        paths: pathsIn([fieldAt(config, 'basePath')]),
      });
  }

  private configWith(key: keyof Application['settings']): Obj | undefined {
    return [...this.settings[key]].find(({ site }) =>
      CONFIG_FILE.test(relativePath(this.m.unit.folder, site.module.path)),
    );
  }

  private read(file: string, module: Module): void {
    const [, folders = '', role] = APP_FILE.exec(file) ?? [];
    const [, page] = PAGES_FILE.exec(file) ?? [];
    const config = this.exportOf(module, 'config');
    if (role) this.readAppFile(module, role, urlOf(folders));
    else if (page && /^\/api(?:\/|$)/.test(page)) {
      const limits = limitAt(API_LIMIT, { site: module.code(0).site, args: [config], receiver: undefined });
      this.serve(module, ['default'], { kind: 'route', paths: [urlOf(page)], limits }, [
        'express#Request:',
        'express#Response:',
      ]);
    } else if (page)
      this.serve(module, ['getServerSideProps'], { kind: 'route', methods: ['GET'], paths: [urlOf(page)] }, [
        'next#Props:',
      ]);
    else
      this.serve(
        module,
        ['middleware', 'proxy', 'default'],
        { kind: 'middleware', first: true, takes: matcherOf(fieldAt(config, 'matcher')) },
        ['next#Request:'],
      );
  }

  private readAppFile(module: Module, role: string, path: string): void {
    // A static page is rendered at build time. Without dynamic parameters, the site chooses those, and not the query.
    const isStatic = this.exportOf(module, 'dynamic') === 'force-static';
    const props = isStatic ? '' : this.exportOf(module, 'dynamicParams') === false ? 'next#FixedProps:' : 'next#Props:';
    const components = ['generateMetadata', 'generateViewport', 'default'];
    if (role === 'route')
      for (const method of METHODS)
        this.serve(module, [method], { kind: 'route', methods: [method], paths: [path] }, ['next#Request:', props]);
    else if (role === 'layout')
      this.serve(module, components, { kind: 'middleware', paths: [path], first: true }, [props]);
    else
      this.serve(
        module,
        components,
        { kind: 'route', methods: ['GET'], paths: [role.endsWith('image') ? `${path}/${role}` : path] },
        [props],
      );
  }

  private exportOf(module: Module, name: string): Value {
    const exports = this.m.loader.exportsOf(module);
    return fieldAt(exports, name) ?? (name === 'default' && isCallable(exports) ? exports : undefined);
  }

  private serve(
    module: Module,
    names: string[],
    described: Omit<Described, 'site' | 'framework'>,
    params: ApiPath[],
  ): void {
    const items = names
      .map((name) => this.exportOf(module, name))
      .filter((item) => membersOf(item).some((one) => typeof one === 'object' && one));
    const own = closureIn(items.at(-1))?.site;
    const site = own?.module === module.source ? own : module.code(0).site;
    if (items.length > 0) add(this.m, { ...described, site, framework: 'next', router: this.router, items, params });
  }

  private addAction(name: string, action: Value, site: Site): void {
    const limits = limitAt(ACTION_LIMIT, { site, args: [this.configWith('serverActions')], receiver: undefined });
    const params = Array<ApiPath>(4).fill('next#Argument:');
    add(this.m, {
      site,
      framework: 'next',
      kind: 'message',
      methods: ['ACTION'],
      paths: [name],
      router: this.router,
      limits,
      items: [action],
      params,
    });
  }
}
