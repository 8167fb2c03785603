/** SvelteKit: endpoints, loads, form actions, hooks and remote functions. */
import { join } from 'node:path';
import { objectOf } from '../evaluate/collections.js';
import { fieldAt, fieldsOf, flattened } from '../evaluate/constants.js';
import { get } from '../evaluate/fields.js';
import { limitAt } from '../evaluate/limits.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { requestValue } from '../evaluate/request.js';
import { Choice, isInput, Unknown } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { REMOTE_FUNCTIONS, SUPERFORMS, SVELTEKIT_LIMIT } from '../models/frameworks/sveltekit.js';
import { conform, copyOf, guardWithin, runTests, shapeOf } from '../schemas/conform.js';
import { byConvention, restOfRequest, urlOf } from './conventions.js';
import type { Conventions } from './conventions.js';
import type { Framework } from './framework.js';
import { closureIn, membersIn, stepAt } from './framework.js';

const EVENT = 'sveltekit#Event:';
const ROUTE_FILE = /^src\/routes((?:\/.*)?)\/\+(server|page|layout)(?:@[^/.]*)?(?:\.server)?\.[jt]s$/;
const CONFIG_FILE = /^svelte\.config\.[jt]s$/;
const HOOKS_FILE = /^src\/hooks\.server(?:\/index)?\.[jt]s$/;
const REMOTE_FILE = /\.remote\.[jt]s$/;
/** Where a project says how its server is started. */
const DEPLOYMENT_FILES = ['package.json', 'Dockerfile', '.env', '.env.example'];

const superValidate: Hook = (m, { args: [source, schema] }) => {
  if (!isInput(source) || schema === undefined) return m.unknown();
  const given =
    source instanceof Unknown && source.isCarrier ? get(m, requestValue(m, 'fetch#Request:'), '$form') : source;
  const [shape, data] = [shapeOf(m, schema), copyOf(m, given)];
  runTests(m, given, shape);
  return objectOf(m, {
    data,
    valid: new Choice([true, false], [guardWithin(m, data, shape.bounds), undefined]),
    errors: m.unknown(),
  });
};

/** `query(schema, handler)`, or a handler alone. */
const remoteFunction: Hook = (m, { args }) =>
  m.native((_, { args: [given] }) =>
    m.call(args.at(-1), args.length > 1 ? [conform(m, given, shapeOf(m, args[0]))] : [given]),
  );

export const sveltekit: Framework = (m) => ({
  hooks: { [SUPERFORMS]: superValidate, [REMOTE_FUNCTIONS]: remoteFunction },
  ...byConvention(m, 'sveltekit', ['@sveltejs/kit'], {
    prepare: (files) => files.alias({ $lib: 'src/lib' }, fieldAt(fieldAt(files.config(CONFIG_FILE), 'kit'), 'alias')),
    read: (files) => read(m, files),
  }),
});

function read(m: Machine, files: Conventions): void {
  const routes = files.files(ROUTE_FILE);
  // One setting holds for every route, and the configuration is the nearest place to it in the code.
  const site = [...files.files(CONFIG_FILE), ...routes][0]?.[0].code(0).site;
  const limits = site && limitAt(SVELTEKIT_LIMIT, { site, args: [configuredSize(m)], receiver: undefined });
  for (const [module] of files.files(HOOKS_FILE)) {
    const steps = flattened([files.exportOf(module, 'handle')]).map((handle) =>
      stepAt(m, closureIn(handle)?.site ?? module.code(0).site, () =>
        m.call(handle, [objectOf(m, { event: requestValue(m, EVENT), resolve: restOfRequest(m) })]),
      ),
    );
    files.serve(module, steps, { kind: 'middleware', first: true, isPart: true });
  }
  for (const [module, folder = '', role] of routes) {
    const shared = { paths: [urlOf(folder)], params: [EVENT], limits };
    const load = files.exportOf(module, 'load');
    if (role === 'server') files.serveMethods(module, 'fallback', shared);
    if (role === 'page' && load) {
      const layouts = routes.filter(
        ([, above = '', kind]) => kind === 'layout' && `${folder}/`.startsWith(`${above}/`),
      );
      const steps = layouts.map(([layout]) => beside(m, files.exportOf(layout, 'load')));
      files.serve(module, [...steps, load], { ...shared, kind: 'route', methods: ['GET'] });
    }
    const hasPages = routes.some(
      ([page, below = '', kind]) =>
        kind === 'page' && `${below}/`.startsWith(`${folder}/`) && files.exportOf(page, 'load'),
    );
    if (role === 'layout' && !hasPages) files.serve(module, [load], { ...shared, kind: 'route', methods: ['GET'] });
    for (const [name, { value }] of membersIn(files.exportOf(module, 'actions'))) {
      const paths = [urlOf(folder) + (name === 'default' ? '' : `?/${name}`)];
      files.serve(module, [value], { ...shared, paths, kind: 'route', methods: ['POST'] });
    }
  }
  for (const [module] of files.files(REMOTE_FILE))
    for (const [name, { value }] of fieldsOf(module.exports))
      files.serve(module, [value], {
        kind: 'message',
        methods: ['REMOTE'],
        paths: [name],
        params: ['sveltekit#Argument:'],
        limits,
      });
}

/** A layout's load runs at the same time as the page's, so what it checks protects nothing there. */
function beside(m: Machine, load: Value): Value {
  const site = closureIn(load)?.site;
  return site && stepAt(m, site, () => m.maybe(() => m.call(load, [requestValue(m, EVENT)])));
}

/** adapter-node writes half a megabyte as `512K`. */
function configuredSize({ project, unit }: Machine): Value {
  const texts = DEPLOYMENT_FILES.map((name) => project.files.textOrSkip(join(unit.folder, name), () => undefined));
  const [, size] = /^[^#\n]*BODY_SIZE_LIMIT[= ]["']?(\w+)/m.exec(texts.join('\n')) ?? [];
  return size === 'Infinity' ? Infinity : size?.replace(/[KMG]$/i, '$&B');
}
