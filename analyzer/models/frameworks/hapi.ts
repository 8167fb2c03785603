/** hapi: routes as objects, plugins, extension points and authentication. */
import { literalOf } from '../../link/endpoints.js';
import type { Call, Node } from '../../link/graph.js';
import type { Linker } from '../../link/linker.js';
import { watchItems } from '../../link/registry.js';
import { FunctionToken, ObjectToken } from '../../link/tokens.js';
import type { LibraryToken, Token } from '../../link/tokens.js';
import { isCalled } from '../../link/unplaced-handlers.js';
import type { Discovery, Framework } from '../index.js';
import type { ApiPath, Registers } from '../row.js';
import { Agenda, cursorOver, hasRouter, holding, isInside, nest, newRouter, usesAny } from './discovery.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

const PAYLOAD_BYTES = 2 ** 20;
const PACKAGES = /^(?:@hapi\/|hapi$|glue$)/;
const HANDLER = { params: ['hapi#Request:', 'hapi#Toolkit:'] };
const BEFORE_ALL: Registers = { kind: 'middleware', handlers: ['1'], first: true, ...HANDLER };

const EXTENSION_POINTS = [
  'onRequest',
  'onPreAuth',
  'onCredentials',
  'onPostAuth',
  'onPreHandler',
  'onPostHandler',
  'onPreResponse',
];

/** What each scheme hands to a strategy's `validate`. */
const VALIDATE_PARAMS: Record<string, ApiPath[]> = {
  basic: ['hapi#Request:', 'hapi#Credential:', 'hapi#Credential:'],
  'bearer-access-token': ['hapi#Request:', 'hapi#Credential:'],
  cookie: ['hapi#Request:'],
  jwt: ['', 'hapi#Request:'],
};

export const hapi: Framework = {
  rows: [
    {
      api: '{@hapi/hapi,hapi}:{server,Server}',
      returns: 'hapi#Server:',
      limit: {
        name: "hapi's payload",
        option: '0.routes.payload.maxBytes',
        bytes: PAYLOAD_BYTES,
        format: 'json',
        notOnGet: true,
      },
    },
    {
      api: 'hapi#Server:route',
      registers: {
        kind: 'route',
        each: '0',
        method: '0.method',
        path: '0.path',
        handlers: ['0.{options,config}.{pre,pre[].method,pre[][].method,handler}', '0.handler'],
        limit: {
          name: "the route's payload",
          option: '0.{options,config}.payload.maxBytes',
          format: 'json',
          unparsedIf: {
            option: '0.{options,config}.payload.{parse,output,allow}',
            values: [false, 'stream', 'file', 'multipart/form-data'],
          },
        },
        validates: { '': '0.{options,config}.validate' },
        replies: true,
        ...HANDLER,
      },
    },
    ...EXTENSION_POINTS.map((event) => ({ api: 'hapi#Server:ext', event, registers: BEFORE_ALL })),
    { api: 'hapi#Server:ext', registers: { ...BEFORE_ALL, handlers: ['0.method', '0[].method'] } },
    { api: 'hapi#Server:auth.{scheme,strategy}', flows: [] },
    { api: 'hapi#Server:method', flows: ['1 -> this.methods[0]', '0.method -> this.methods[]'] },
    { api: 'hapi#Server:{register,start,initialize}', flows: [] },
    { api: 'hapi#Server:dependency', flows: ['this -> 1(0)'] },

    { api: 'hapi#{Request,Toolkit}:', perRequest: true },
    { api: 'hapi#Request:{path,url}', input: RAW_URL },
    { api: 'hapi#Request:{query,url.searchParams}', input: QUERY },
    { api: 'hapi#Request:{params,paramsArray}', input: PARAMS },
    { api: '{hapi#Request:{headers,info.{host,hostname,referrer}},hapi#Credential:}', input: HEADERS },
    { api: 'hapi#Request:state', input: COOKIES },
    {
      api: 'hapi#Request:payload',
      input: { part: 'body', bytes: PAYLOAD_BYTES, limitedBy: "the default limit of hapi's payload", notOnGet: true },
    },
    { api: 'hapi#Request:raw.req', is: 'http#Request:' },
    { api: 'hapi#Toolkit:{response,redirect,view,file}', flows: [], answers: true },
  ],
  discover,
};

function discover(linker: Linker): Discovery {
  const { heap, calls, registry } = linker;
  const agenda = new Agenda();

  /** A plugin is `{ register }`, perhaps inside `{ plugin, options, routes }`, or a module that exports it. */
  function install(token: Token, server: LibraryToken, call: Call, options?: Node, depth = 0): void {
    const holder = holding(linker, call, token);
    const field = (key: string): Node => heap.select(holder, key, call);
    const prefix = heap.select(field('routes'), 'prefix', call);
    const isWrapper = token.fields.has('plugin') && token.stores.some(({ key }) => key === 'routes');
    const scope = isWrapper ? nest(linker, server, call, prefix) : server;
    const given = options ?? field('options');
    calls.connect(field('register'), { call, args: [holding(linker, call, scope), given], timing: 'later' });
    for (const key of depth < 2 ? ['plugin', 'default'] : [])
      heap.watch(field(key), (inner) => inner instanceof ObjectToken && install(inner, scope, call, given, depth + 1));
  }

  calls.watch('hapi#Server:register', (call, { parent: server }) => {
    if (!server || isInside(server, call)) return;
    const [plugins, settings] = call.args;
    const prefix = settings && heap.select(heap.select(settings, 'routes', call), 'prefix', call);
    const scope = prefix ? nest(linker, server, call, prefix) : server;
    watchItems(heap, plugins ? [plugins] : [], (token) => agenda.atRest(() => install(token, scope, call)));
  });

  calls.watch('hapi#Server:auth.{scheme,strategy}', (call, { api, parent }) => {
    const [, scheme, options] = call.args;
    const authenticator = heap.synthetic(call);
    if (scheme && api.name === 'scheme')
      calls.connect(scheme, { call, args: [], result: authenticator, timing: 'now' });
    const items = [heap.select(authenticator, 'authenticate', call)];
    const where = { site: call, framework: 'hapi', kind: 'middleware', router: parent?.parent, first: true } as const;
    if (!options) return void registry.add({ ...where, items }, HANDLER);
    const params = VALIDATE_PARAMS[literalOf(scheme) ?? ''] ?? [];
    registry.add({ ...where, items: [heap.select(options, 'validate', call)] }, { params });
  });

  /** Routes that are made from an OpenAPI document find their handlers by name. */
  function adopt(closure: FunctionToken): void {
    const { site, fn } = closure;
    if (isCalled(closure) || fn.name === 'failAction') return;
    const params = [...fn.params.slice(2).map(() => ''), ...HANDLER.params];
    registry.add({ site, framework: 'hapi', kind: 'route', items: [holding(linker, site, closure)] }, { params });
  }

  const freshClosures = cursorOver(() => linker.closures);
  // Glue and its like load plugins from a manifest.
  const freshRegisters = cursorOver(() => heap.storesByKey.get('register'));
  return (isLate) => {
    for (const { value } of isLate && usesAny(linker, PACKAGES) ? freshRegisters() : [])
      agenda.atLast(() => {
        for (const token of value.tokens)
          if (token instanceof FunctionToken && token.fn.params[0] === 'server' && !hasRouter(token))
            calls.invoke(token, { args: [holding(linker, value, newRouter(linker, 'hapi#Server:'))], timing: 'later' });
      });
    for (const closure of isLate && usesAny(linker, PACKAGES) ? freshClosures() : [])
      if (/(?:^|,)req(?:uest)?,h$/.test(closure.fn.params.join())) linker.lastResorts.push(() => adopt(closure));
    return agenda.step(isLate);
  };
}
