/** Hono, with its factory, its OpenAPI router and its validators. */
import type { Registers, Row } from '../row.js';
import { VERBS } from './express.js';
import { bodyReaders } from './fetch.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

const HANDLER = { params: ['hono#Context:', 'hono#Next:'] };
const ROUTE: Registers = { kind: 'route', path: '0', handlers: ['*'], ...HANDLER };
const CHAINS = ['this -> result'];

/** The parts of a request that a validator can name. */
const TARGETS = ['json', 'form', 'query', 'param', 'header', 'cookie'];

const VALIDATORS =
  '{@hono/{zod-validator:zValidator,standard-validator:sValidator,valibot-validator:vValidator,typebox-validator:tbValidator},' +
  'hono-openapi{,/zod}:validator}';

export const HONO: Row[] = [
  {
    api: '{{hono,hono/tiny,hono/quick}:Hono,@hono/zod-openapi:OpenAPIHono,hono#Factory:createApp}',
    returns: 'hono#App:',
  },
  { api: `hono#App:${VERBS}`, flows: CHAINS, registers: ROUTE },
  { api: 'hono#App:on', flows: CHAINS, registers: { ...ROUTE, method: '0', path: '1', handlers: ['2+'] } },
  {
    api: 'hono#App:openapi',
    flows: CHAINS,
    registers: {
      ...ROUTE,
      method: '0.method',
      path: '0.path',
      handlers: ['0.middleware', '1'],
      validates: {
        'req.$json': '0.request.body.content[].schema',
        'req.$form': '0.request.body.content[].schema',
        'req.$query': '0.request.query',
        'req.$param': '0.request.params',
        'req.$header': '0.request.headers',
      },
    },
  },
  { api: 'hono#App:{use,route}', flows: CHAINS, registers: { ...ROUTE, kind: 'middleware' } },
  { api: 'hono#App:{onError,notFound,doc,doc31}', flows: CHAINS },
  // The result shares its routes with the app that it came from, unless it is mounted somewhere itself.
  {
    api: 'hono#App:basePath',
    returns: 'hono#App:',
    registers: { kind: 'prefix', onResult: true, path: '0', handlers: [], params: [] },
  },
  {
    api: 'hono#App:basePath',
    registers: { kind: 'middleware', unlessMounted: true, handlers: ['result'], params: [] },
  },
  { api: 'hono/factory:{createFactory,Factory}', returns: 'hono#Factory:' },
  { api: 'hono#Factory:createHandlers', flows: ['* -> result[]'] },
  { api: '{{hono/factory,hono#Factory}:createMiddleware,@hono/zod-openapi:createRoute}', flows: ['0 -> result'] },
  { api: 'hono/combine:{every,some}', flows: ['* -> result[]'] },
  { api: '{@hono/node-server:serve,hono/{vercel,netlify,aws-lambda}:handle}', flows: [] },
  {
    api: 'hono/body-limit:bodyLimit',
    returns: 'hono#Middleware:',
    limit: { name: 'bodyLimit()', option: '0.maxSize' },
  },

  ...TARGETS.map((event) => ({
    api: VALIDATORS,
    event,
    returns: 'validation#Middleware:',
    validates: { [`req.$${event}`]: '1' },
  })),

  { api: 'hono#{Context,Request}:', perRequest: true },
  { api: 'hono#Next:', perRequest: true, flows: [], continues: true },
  { api: 'hono#Context:req', is: 'hono#Request:' },
  { api: 'hono#Context:set', flows: ['1 -> this.var[0]'] },
  { api: 'hono#Context:get', flows: ['this.var[0] -> result'] },
  { api: 'hono#Context:{json,text,html,body,redirect,notFound}', flows: [], answers: true },
  { api: 'hono/cookie:{getCookie,getSignedCookie}', flows: ['0.req.$cookie[1] -> result'] },
  { api: 'hono#Request:method', ambient: 'method' },
  { api: 'hono#Request:raw', is: 'fetch#Request:' },
  { api: 'hono#Request:url', input: RAW_URL },
  // Hono decodes the path, but for its slashes.
  { api: 'hono#Request:path', input: { ...RAW_URL, alphabet: undefined } },
  { api: 'hono#Request:$query', input: QUERY },
  { api: 'hono#Request:$param', input: PARAMS },
  { api: 'hono#Request:$header', input: HEADERS },
  { api: 'hono#Request:$cookie', input: COOKIES },
  ...['query', 'param', 'header'].map((name) => ({
    api: `hono#Request:${name}`,
    flows: [`this.$${name}[0] -> result`],
  })),
  { api: 'hono#Request:queries', flows: ['this.$query[0] -> result'] },
  ...TARGETS.map((event) => ({ api: 'hono#Request:valid', event, flows: [`this.$${event} -> result`] })),
  ...bodyReaders('hono#Request:'),
];
