/** Fastify's tree of plugins, which may be loaded by folder. */
import { basename, dirname, resolve } from 'node:path';
import { pathIn } from '../evaluate/builtins/constants.js';
import { objectOf } from '../evaluate/collections.js';
import { fieldAt, libraryValue, literalOf } from '../evaluate/constants.js';
import { define } from '../evaluate/fields.js';
import { limitAt } from '../evaluate/limits.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Machine } from '../evaluate/machine.js';
import { add, mount, newRouter, pathsIn } from '../evaluate/registrations.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { HOLE, isPrimitive, membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import type { BodyLimit } from '../models/row.js';
import { isWithin, relativePath } from '../project/disk.js';
import type { Framework } from './framework.js';

const INSTANCE = 'fastify#Instance:';
const FILE_LIMIT: BodyLimit = {
  name: '@fastify/multipart',
  option: '0.limits.fileSize',
  format: 'multipart',
  of: 'files',
};
const PARSER_LIMIT: BodyLimit = { name: 'the content type parser', option: '1.bodyLimit', isAdditional: true };
const INDEX_FILE = /^index\.\w+$/;
const HOOKS_FILE = /^[_.]?auto_?hooks\.\w+$/i;

export const fastify: Framework = (m) => ({
  hooks: {
    [`${INSTANCE}register`]: (_, call) => {
      const [app, [plugin, options]] = [libraryValue(call.receiver), call.args];
      const given = isCallable(options) ? m.call(options, [app]) : options;
      if (app) install(m, plugin, app, call, given, pathsIn([fieldAt(given, 'prefix')]));
      return call.receiver;
    },
    // Without `parseAs`, a parser is given the stream, and no limit applies.
    [`${INSTANCE}addContentTypeParser`]: (_, call) =>
      void add(m, {
        site: call.site,
        framework: 'fastify',
        kind: 'middleware',
        first: true,
        isPart: true,
        router: libraryValue(call.receiver),
        items: call.args.slice(-1),
        params: ['fastify#Request:', fieldAt(call.args[1], 'parseAs') ? 'fastify#Body:' : 'http#Request:'],
        limits: limitAt(PARSER_LIMIT, call),
      }),
    // What `decorate` adds is taken to be visible in every plugin, since code that reads it can see it.
    [`${INSTANCE}decorate{,Request,Reply}`]: (_, { receiver, api, args: [key, value] }) => {
      const [type, name] = [api.name.replace('decorate', ''), literalOf(key)];
      const target = type ? m.prototypeOf(m.catalogue.at(`fastify#${type}:`)) : rootOf(libraryValue(receiver));
      // `decorateRequest('user', null)` only reserves the name.
      if (target && name && !(type && isPrimitive(value))) define(m, target, name, value);
      return DECLINED;
    },
  },
  // fastify-cli and home-made loaders register plugins unseen.
  argumentsFor: (closure) =>
    looksLikeAPlugin(closure) ? () => [newRouter(m, INSTANCE), m.unknown(), m.unknown()] : undefined,
});

const rootOf = (app: Unknown | undefined): Unknown | undefined =>
  app?.real instanceof Unknown ? rootOf(app.real) : app;

function scopeIn(m: Machine, parent: Unknown, call: LibraryCall, prefixes: string[]): Unknown {
  const scope = Object.assign(newRouter(m, INSTANCE), { real: parent, call });
  m.site = call.site;
  mount(m, scope, parent, prefixes.length > 0 ? prefixes : undefined);
  return scope;
}

function install(
  m: Machine,
  plugin: Value,
  parent: Unknown,
  call: LibraryCall,
  options: Value,
  prefixes: string[],
  isShared = false,
): void {
  for (const one of membersOf(plugin)) {
    const api = one instanceof Unknown ? one.api : undefined;
    if (api?.base?.module === 'fastify#SharedPlugin')
      install(m, libraryValue(one)?.call?.args[0], parent, call, options, [], true);
    else if (api?.library.endsWith('autoload')) autoload(m, parent, call, options);
    else if (api?.library.endsWith('multipart')) {
      const limits = limitAt(FILE_LIMIT, { ...call, args: [options] });
      add(m, { site: call.site, framework: 'fastify', kind: 'middleware', first: true, router: parent, limits });
    } else if (isCallable(one)) {
      const app = isShared ? parent : scopeIn(m, parent, call, prefixes);
      m.attempt(() => m.call(one, [app, options ?? m.object(), m.unknown()]));
    } else if (one instanceof Obj) install(m, fieldAt(one, 'default'), parent, call, options, prefixes, isShared);
    else if (one instanceof Unknown && one.origin.specifier) m.seen.reached.add(one.origin);
  }
}

/** Each file is a plugin under its folder's name. A folder with an index file is that file alone. */
function autoload(m: Machine, app: Unknown, call: LibraryCall, settings: Value): void {
  const root = folderNamed(m, pathIn(m, membersOf(fieldAt(settings, 'dir'))[0]), call);
  if (!root) return;
  const options = fieldAt(settings, 'options') ?? objectOf(m, {});
  const prefixes = pathsIn([fieldAt(options, 'prefix')]);
  const files = m.unit.roots.filter((file) => isWithin(root, file)).sort();
  const indexed = new Set(files.filter((file) => INDEX_FILE.test(basename(file))).map(dirname));
  const scopes = new Map([[root, scopeIn(m, app, call, prefixes)]]);
  const scopeOf = (folder: string): Unknown => {
    const names =
      fieldAt(settings, 'dirNameRoutePrefix') === false
        ? []
        : [relativePath(dirname(folder), folder).replace(/^_/, ':')];
    return (
      scopes.get(folder) ??
      (scopes.set(folder, scopeIn(m, scopeOf(dirname(folder)), call, names)).get(folder) as Unknown)
    );
  };
  for (const file of files) {
    const [name, home] = [basename(file), dirname(file)];
    const module =
      !indexed.has(home) || INDEX_FILE.test(name) || HOOKS_FILE.test(name) ? m.loader.load(file) : undefined;
    if (!module) continue;
    module.isImported = true;
    const plugin = m.loader.exportsOf(module);
    const [override, own] = [
      fieldAt(plugin, 'prefixOverride'),
      fieldAt(plugin, 'autoPrefix') ?? fieldAt(fieldAt(plugin, 'autoConfig'), 'prefix'),
    ];
    const isShared = libraryValue(fieldAt(plugin, 'default') ?? plugin) !== undefined;
    if (HOOKS_FILE.test(name)) install(m, plugin, scopeOf(home), call, options, [], true);
    else install(m, plugin, isShared || override ? app : scopeOf(home), call, options, pathsIn([override ?? own]));
  }
}

/** The folder is often named from a start that is not known, or as it will be once compiled. */
function folderNamed({ unit }: Machine, text: string, { site }: LibraryCall): string | undefined {
  const tail = text.split(HOLE).at(-1)?.replace(/^\//, '');
  const near = [dirname(site.module.path), unit.folder];
  const candidates = [
    text,
    ...(tail ? [tail, basename(tail)] : []).flatMap((end) => near.map((base) => resolve(base, end))),
  ];
  return candidates
    .map((path) => resolve(unit.folder, path))
    .find((path) => !path.includes(HOLE) && unit.roots.some((file) => isWithin(path, file)));
}

function looksLikeAPlugin({ code }: Obj): boolean {
  const [first = ''] = code?.ir.parent === 0 ? code.ir.params : [];
  const importsFastify = code?.module.source.ir.imports.some((specifier) =>
    /^fastify(?:-plugin|-type-provider|$)/.test(specifier),
  );
  return first === 'fastify' || (/^(?:app|server|instance)$/.test(first) && importsFastify === true);
}
