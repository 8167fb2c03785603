/** Nuxt and Nitro: a handler in each file, and functions that a file may use without importing them. */
import { basename } from 'node:path';
import { arrayOf } from '../evaluate/collections.js';
import { fieldAt, flattened, libraryValue, literalOf } from '../evaluate/constants.js';
import { get, getPath } from '../evaluate/fields.js';
import type { Hook, Hooks, Machine } from '../evaluate/machine.js';
import { memberOf } from '../evaluate/unknowns.js';
import { isFunction } from '../evaluate/values.js';
import { nodesIn } from '../ir.js';
import { DEFINES_HANDLER, H3_EVENT, VALIDATED } from '../models/frameworks/h3.js';
import { relativePath } from '../project/disk.js';
import { dependsOn } from '../project/manifest.js';
import type { SourceModule } from '../project/modules.js';
import { conform, shapeOf } from '../schemas/conform.js';
import { byConvention, urlOf } from './conventions.js';
import type { Conventions } from './conventions.js';
import { closureIn } from './framework.js';
import type { Framework } from './framework.js';

const CONFIG_FILE = /^(?:nuxt|nitro)\.config\.[cm]?[jt]s$/;
const ROUTE_FILE =
  /^(?:src\/)?(?:server\/)?(?:routes|(?=api\/))\/?(.*?)(?:\.(get|post|put|patch|delete|head|options))?\.[cm]?[jt]s$/;
const MIDDLEWARE_FILE = /^(?:src\/)?(server\/)?middleware\/[^/]*\.[cm]?[jt]s$/;
const UTILITY_FILE = /^(?:src\/)?(?:server\/|shared\/)?utils\/.*\.[cm]?[jt]s$/;

const validated: Hook = (m, { api, args: [event, validator] }) => {
  const data = getPath(m, event, VALIDATED[api.name as keyof typeof VALIDATED]);
  return closureIn(validator) || libraryValue(validator)?.parent
    ? m.call(validator, [data])
    : conform(m, data, shapeOf(m, validator));
};

const HOOKS: Hooks = {
  [`h3:{${Object.keys(VALIDATED).join()}}`]: validated,
  [DEFINES_HANDLER]: (m, { args: [given] }) => {
    const handler = fieldAt(given, 'handler');
    return handler && !isFunction(given)
      ? arrayOf(m, flattened([fieldAt(given, 'onRequest'), fieldAt(given, 'middleware'), handler]))
      : given;
  },
};

export const nitro: Framework = (m) => ({
  hooks: HOOKS,
  ...byConvention(m, 'nitro', ['nuxt', 'nitropack', 'nitro'], {
    prepare: (files) => prepare(m, files),
    read: (files) => read(m, files),
  }),
});

/** In Nuxt, only what is under `server/` runs on the server alone. */
const isOfTheServer = ({ unit }: Machine, path: string): boolean =>
  !dependsOn(unit.manifest, 'nuxt') || /^(?:src\/)?(?:server|shared)\//.test(relativePath(unit.folder, path));

function prepare(m: Machine, files: Conventions): void {
  const { unit, project, loader } = m;
  const homes = new Map<string, string>();
  for (const path of unit.files.filter(
    (file) => UTILITY_FILE.test(relativePath(unit.folder, file)) && isOfTheServer(m, file),
  ))
    for (const name of exportedNames(project.modules.load(path)))
      homes.set(name === 'default' ? `${basename(path).split('.')[0]} default` : name, path);
  const h3 = Object.assign(m.unknown(), { api: m.catalogue.at('h3:'), type: 'function' });
  loader.autoImport = (name) => {
    const home = homes.get(name) ?? homes.get(`${name} default`);
    const module = home ? loader.load(home) : undefined;
    if (!module) return h3.api.member(name) && memberOf(h3, name);
    module.isImported = true;
    return get(m, loader.exportsOf(module), homes.has(name) ? name : 'default');
  };
  const config = files.config(CONFIG_FILE);
  const source = literalOf(fieldAt(config, 'srcDir')) ?? '.';
  files.alias({ '~': 'app', '@': 'app' }, undefined);
  files.alias(
    { '~': source, '@': source, '~~': '.', '@@': '.', '#shared': 'shared', '#server': 'server' },
    fieldAt(config, 'alias'),
  );
  files.alias({}, fieldAt(fieldAt(config, 'nitro'), 'alias'));
}

function exportedNames(module: SourceModule | undefined): string[] {
  const body = module?.ir.functions[0]?.body;
  if (!body) return [];
  return [
    ...nodesIn(body, 'export').map(({ name }) => name),
    ...nodesIn(body, 'link').flatMap(({ to }) => (typeof to === 'string' ? to : [])),
  ];
}

function read(m: Machine, files: Conventions): void {
  const own = (pattern: RegExp): ReturnType<Conventions['files']> =>
    files.files(pattern, (path) => isOfTheServer(m, path));
  const params = [H3_EVENT];
  for (const [module] of own(MIDDLEWARE_FILE))
    files.serve(module, [files.exportOf(module, 'default')], { kind: 'middleware', first: true, isPart: true, params });
  for (const [module, name = '', method] of own(ROUTE_FILE)) {
    const [handler, paths] = [files.exportOf(module, 'default'), [urlOf(`/${name}`.replace(/\/index$/, ''))]];
    const onMessage = fieldAt(handler, 'message');
    if (onMessage)
      files.serve(module, [onMessage], { kind: 'message', methods: ['WS'], paths, params: ['', 'h3#Message:'] });
    else files.serve(module, [handler], { kind: 'route', methods: [method?.toUpperCase() || 'ALL'], paths, params });
  }
}
