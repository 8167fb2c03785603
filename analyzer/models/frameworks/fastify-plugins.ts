/** Fastify's tree of plugins, which may be loaded by folder. */
import { basename, dirname, resolve } from 'node:path';
import { UNKNOWN_TEXT } from '../../fold/constant.js';
import { Folder } from '../../fold/folder.js';
import { literalOf } from '../../link/endpoints.js';
import type { Call, Node, Site } from '../../link/graph.js';
import type { LinkedModule } from '../../link/imports.js';
import type { Linker } from '../../link/linker.js';
import { isCallable } from '../../link/registry.js';
import { FunctionToken, LibraryToken, ObjectToken } from '../../link/tokens.js';
import type { Token } from '../../link/tokens.js';
import { isWithin, relativePath } from '../../project/disk.js';
import type { Discovery } from '../index.js';
import type { BodyLimit } from '../row.js';
import { Agenda, cursorOver, hasRouter, holding, isInside, nest, newRouter } from './discovery.js';

const FILE_LIMIT: BodyLimit = {
  name: '@fastify/multipart',
  option: '0.limits.fileSize',
  format: 'multipart',
  of: 'files',
};

const INDEX_FILE = /^index\.\w+$/;
const HOOKS_FILE = /^[_.]?auto_?hooks\.\w+$/i;

/** Calls each plugin with the instance that Fastify would give it. */
export class Plugins {
  private readonly agenda = new Agenda();
  /** What `decorate` adds. It is taken to be visible in every plugin, since code that reads it can see it. */
  private decorations?: Token;
  private readonly freshClosures = cursorOver(() => this.linker.closures);

  constructor(private readonly linker: Linker) {
    const { heap, calls, libraries, catalogue } = linker;
    calls.watch('fastify:{,fastify}', (call) => heap.watch(call.result, (app) => this.decorated(app, call)));
    calls.watch('fastify#Instance:register', (call, { parent }) => {
      const [plugin, options] = call.args;
      if (!parent || !plugin || isInside(parent, call)) return;
      this.install(plugin, parent, call, options, options && heap.select(options, 'prefix', call));
    });
    calls.watch('fastify#Instance:decorate{,Request,Reply}', (call, { api }) => {
      const [key, value] = [literalOf(call.args[0]), call.args[1]];
      const type = api.name.replace('decorate', '');
      const target = type ? libraries.sharedToken(catalogue.at(`fastify#${type}:`)) : this.decorationsAt(call);
      if (key && value) heap.storeOn(target, { key, value, site: call });
    });
  }

  readonly step: Discovery = (isLate) => {
    if (isLate) this.adoptUnregistered();
    return this.agenda.step(isLate);
  };

  private install(plugin: Node, parent: LibraryToken, call: Call, options?: Node, prefix?: string | Node): void {
    const { heap, calls, registry } = this.linker;
    const run = (token: Token, app: LibraryToken): void => {
      if (isCallable(token))
        calls.invoke(token, { call, args: [holding(this.linker, call, app), options], timing: 'later' });
    };
    const scope = (): LibraryToken => this.decorated(nest(this.linker, parent, call, prefix), call);
    const visit = (token: Token): void => {
      if (isCallable(token)) return run(token, scope());
      if (!(token instanceof LibraryToken)) return;
      const [shared] = token.api.base?.module === 'fastify#SharedPlugin' ? (token.call?.args ?? []) : [];
      if (shared) heap.watch(shared, (inner) => run(inner, parent));
      else if (token.api.library.endsWith('multipart')) {
        const limit = { row: FILE_LIMIT, options };
        registry.open({
          site: call,
          framework: 'fastify',
          kind: 'middleware',
          first: true,
          router: parent,
          items: [],
          limit,
        });
      } else if (token.api.library.endsWith('autoload')) this.agenda.atRest(() => this.autoload(parent, call, options));
    };
    heap.watch(plugin, (token) => {
      // `register(import('./routes.js'))`
      if (token instanceof ObjectToken) heap.watch(heap.lookUp(token, 'default'), visit);
      else visit(token);
    });
  }

  /** Each file is a plugin under its folder's name. A folder with an index file is that file alone. */
  private autoload(app: LibraryToken, call: Call, settings?: Node): void {
    const { heap, imports, unit } = this.linker;
    const folder = new Folder();
    const setting = (key: string, holder = settings): Node | undefined => folder.fields(holder, key)[0]?.value;
    const root = this.folderNamed(folder.texts(setting('dir'))[0] ?? '', call);
    const options = setting('options');
    const scope = nest(this.linker, app, call, setting('prefix', options));
    const namesFolders = !folder.constants(setting('dirNameRoutePrefix')).includes(false);
    const files = unit.roots.filter((file) => root && isWithin(root, file));
    const indexed = new Set(files.filter((file) => INDEX_FILE.test(basename(file))).map(dirname));
    for (const file of files) {
      const [name, home] = [basename(file), dirname(file)];
      const module = (!indexed.has(home) || INDEX_FILE.test(name) || HOOKS_FILE.test(name)) && imports.load(file);
      if (!module) continue;
      const path = namesFolders
        ? relativePath(root ?? '', home)
            .replace(/^\.$/, '')
            .replace(/(?<=^|\/)_/g, ':')
        : '';
      const plugin = heap.synthetic(call);
      imports.wireFile(plugin, file, true);
      if (HOOKS_FILE.test(name)) this.installHooks(plugin, scope, call, path);
      else if (plugin.inflows) this.installLoaded(plugin, module, { app, scope, call, options, path });
    }
  }

  private installHooks(plugin: Node, scope: LibraryToken, call: Call, path: string): void {
    const { heap, calls, registry } = this.linker;
    // Hooks of the folder's own instance are repeated on the loader's, under the folder's path.
    const own = this.decorated(newRouter(this.linker, 'fastify#Instance:'), call);
    calls.connect(plugin, { call, args: [holding(this.linker, call, own)], timing: 'later' });
    heap.watch(
      plugin,
      (token) => token instanceof LibraryToken && this.install(holding(this.linker, call, token), own, call),
    );
    this.agenda.atRest(() => {
      for (const hook of registry.registrations)
        if (hook.router === own && hook.kind === 'middleware' && hook.first)
          Object.assign(hook, { router: scope, path });
    });
  }

  private installLoaded(
    plugin: Node,
    { exported }: LinkedModule,
    {
      app,
      scope,
      call,
      options,
      path,
    }: { app: LibraryToken; scope: LibraryToken; call: Call; options?: Node; path: string },
  ): void {
    const folder = new Folder();
    const written = (key: string): Node | undefined => folder.fields(exported, key)[0]?.value;
    const override = written('prefixOverride');
    const isShared = exported.tokens
      .concat(written('default')?.tokens ?? [])
      .some((one) => one instanceof LibraryToken);
    const parent = isShared || override ? app : scope;
    const autoConfig = folder.fields(written('autoConfig'), 'prefix')[0]?.value;
    this.install(plugin, parent, call, options, override ?? written('autoPrefix') ?? autoConfig ?? path);
  }

  /** The folder is often named from a start that cannot be folded, or as it will be once compiled. */
  private folderNamed(text: string, call: Call): string | undefined {
    const { roots, folder } = this.linker.unit;
    const tail = text.split(UNKNOWN_TEXT).at(-1)?.replace(/^\//, '');
    const near = [dirname(call.frame.module.path), folder];
    const candidates = [
      text,
      ...(tail ? [tail, basename(tail)] : []).flatMap((end) => near.map((base) => resolve(base, end))),
    ];
    return candidates.find(
      (path) => path && !path.includes(UNKNOWN_TEXT) && roots.some((file) => isWithin(path, file)),
    );
  }

  /** fastify-cli and home-made loaders register plugins unseen. Those that register others go first. */
  private adoptUnregistered(): void {
    const registers = ({ fn }: FunctionToken): number =>
      Number(fn.code.some((made) => made.op === 'call' && made.name === 'register'));
    const depth = ({ site }: FunctionToken): number => site.frame.module.path.split(/[/\\]/).length;
    const plugins = this.freshClosures().filter(looksLikeAPlugin);
    for (const plugin of plugins.sort((a, b) => registers(b) - registers(a) || depth(a) - depth(b)))
      this.agenda.atLast(() => {
        if (hasRouter(plugin)) return;
        const app = this.decorated(newRouter(this.linker, 'fastify#Instance:'), plugin.site);
        this.linker.calls.invoke(plugin, { args: [holding(this.linker, plugin.site, app)], timing: 'later' });
      });
  }

  private decorated<T extends Token>(app: T, site: Site): T {
    this.linker.heap.add(this.linker.heap.parentsOf(app), this.decorationsAt(site));
    return app;
  }

  private decorationsAt(site: Site): Token {
    return (this.decorations ??= new ObjectToken('object', site));
  }
}

function looksLikeAPlugin({ fn: { params }, site: { frame } }: FunctionToken): boolean {
  if (frame.closure || !/^(?:fastify|app|server|instance)$/.test(params[0] ?? '')) return false;
  return (
    params[0] === 'fastify' ||
    frame.fn.code.some((made) => made.op === 'import' && /^fastify(?:-plugin|-type-provider|$)/.test(made.specifier))
  );
}
