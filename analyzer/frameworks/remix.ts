/** React Router and Remix: the loader and the action of each route's module. */
import { resolve } from 'node:path';
import type { Module } from '../evaluate/code.js';
import { fieldAt, literalOf, singlesIn } from '../evaluate/constants.js';
import { get, set } from '../evaluate/fields.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { requestValue } from '../evaluate/request.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { Obj, SOME_TEXT } from '../evaluate/values.js';
import { ADAPTERS } from '../models/frameworks/remix.js';
import { byConvention } from './conventions.js';
import type { Conventions } from './conventions.js';
import { stepAt } from './framework.js';
import type { Framework } from './framework.js';

const PACKAGES = ['@react-router/dev', '@remix-run/dev', '@remix-run/node', '@remix-run/react'];
const CONFIG_FILE = /^(?:react-router|remix)\.config\.[cm]?[jt]s$/;
const ARGUMENTS = 'remix#Arguments:';
const NOT_A_ROUTE = /\.(?:server|client)\.\w+$/;

export const remix: Framework = (m) => {
  let adapter: LibraryCall | undefined;
  const noteAdapter: Hook = (_, call) => {
    if (isCallable(fieldAt(call.args[0], 'getLoadContext'))) adapter = call;
    return DECLINED;
  };
  return {
    ...byConvention(m, 'remix', PACKAGES, { read: (files) => read(m, files, adapter && loadingContext(m, adapter)) }),
    hooks: { [ADAPTERS]: noteAdapter },
  };
};

/** The step that gives loaders and actions their `context`, which is how they get at the server's services. */
function loadingContext(m: Machine, { site, api, args: [options] }: LibraryCall): Value {
  return stepAt(m, site, () => {
    const given = requestValue(m, ARGUMENTS);
    const request = api.module.endsWith('express') ? requestValue(m, 'express#Request:') : get(m, given, 'request');
    return void set(m, given, 'context', m.call(fieldAt(options, 'getLoadContext'), [request, m.unknown()]));
  });
}

function read(m: Machine, files: Conventions, firstStep: Value): void {
  const setting = (name: string): string | undefined => literalOf(fieldAt(files.config(CONFIG_FILE), name));
  const app = (setting('appDirectory') ?? 'app').replace(/^\.\/|\/$/g, '');
  const inApp = (pattern: string): RegExp => new RegExp(`^${app.replace(/\W/g, '\\$&')}/${pattern}\\.[jt]sx?$`);
  const paths = new Map<Module, string[]>();
  const layouts = new Map<Module, Module[]>();
  const list = (entries: Value, above: string, around: Module[]): void => {
    for (const entry of singlesIn([entries])) {
      const [file, path] = [literalOf(fieldAt(entry, 'file')), `${above}/${literalOf(fieldAt(entry, 'path')) ?? ''}`];
      const found = file && m.project.resolver.runnable(resolve(m.unit.folder, app, file));
      const module = found ? m.loader.load(found) : undefined;
      if (module) paths.set(module, [...(paths.get(module) ?? []), path]);
      if (module && !layouts.has(module)) layouts.set(module, around);
      list(fieldAt(entry, 'children'), path, module ? [...around, module] : around);
    }
  };
  const config = files.config(inApp('routes'));
  list(config, '', []);
  // Any route that the file does not spell out comes from a helper that reads the folder.
  const readsFolder =
    config === undefined || singlesIn([config]).some((entry) => !(entry instanceof Obj)) || paths.size === 0;
  for (const [module, name = ''] of readsFolder ? files.files(inApp('routes/(.*)')) : [])
    if (!paths.has(module) && !NOT_A_ROUTE.test(module.source.path)) paths.set(module, [flatPath(name)]);
  const roots = files.files(inApp('root')).map(([module]) => module);
  for (const module of roots) paths.set(module, ['/']);
  const base = setting('basename') ?? '';

  for (const [module, urls] of paths) {
    module.isImported = true;
    const nested = new Set([...roots, ...(layouts.get(module) ?? []), module]);
    const middleware = singlesIn([firstStep, ...[...nested].map((one) => files.exportOf(one, 'middleware'))]);
    const shared = {
      kind: 'route' as const,
      paths: urls.map((url) => `${base}/${url}`),
      params: [ARGUMENTS, 'fetch#Next:'],
    };
    const [loader, action] = [files.exportOf(module, 'loader'), files.exportOf(module, 'action')];
    if (loader) files.serve(module, [...middleware, loader], { ...shared, methods: ['GET'] });
    // An action takes every method that writes.
    if (action)
      files.serve(module, [...middleware, action], { ...shared, methods: ['POST'], ambient: { method: SOME_TEXT } });
  }
}

/** `_shop.items.$id_.edit` and `_shop+/items.$id/edit/route` are served at `/items/:id/edit`. */
function flatPath(name: string): string {
  const segments = name.replace(/\/(?:route|index)$/, '').match(/(?:\[[^\]]*\]|[^./])+/g) ?? [];
  const spelled = segments
    .filter((segment) => !segment.startsWith('_') && segment !== 'index')
    .map((segment) =>
      segment
        .replace(/_?\+?$/, '')
        .replace(/^\((.*)\)$/, '$1?')
        .replace(/^\$$/, '*')
        .replace(/^\$/, ':')
        .replace(/[[\]]/g, ''),
    );
  return `/${spelled.join('/')}`;
}
