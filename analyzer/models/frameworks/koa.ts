/** Koa, its routers and its body parsers. */
import type { BodyLimit, Registers, Row } from '../row.js';
import { VERBS } from './express.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';
import { asFormidable } from './uploads.js';

export const KOA_HANDLER = { params: ['koa#Context:', 'koa#Next:'], self: 'koa#Context:' };
const ROUTE: Registers = { kind: 'route', path: '0', handlers: ['1+'], ...KOA_HANDLER };
const USE: Registers = { kind: 'middleware', path: '0', handlers: ['*'], ...KOA_HANDLER };
const PREFIX: Registers = { kind: 'prefix', handlers: [], params: [] };
const CHAINS = ['this -> result'];

const JSON_BYTES = 2 ** 20;
const FORM_BYTES = 56 * 1024;

function parser(module: string, member: string, textBytes?: number): Row[] {
  const defaults = { json: JSON_BYTES, form: FORM_BYTES, text: textBytes };
  return Object.entries(defaults).map(([format, bytes]) => ({
    api: `${module}:{,${member}}`,
    returns: 'koa#Parser:',
    limit: { name: module, option: `0.${format}Limit`, bytes, format: format as BodyLimit['format'] },
  }));
}

/** The context passes these on to its request. */
const EITHER = 'koa#{Context,Request}:';

export const KOA: Row[] = [
  { api: 'koa:', returns: 'koa#App:' },
  { api: 'koa#App:use', flows: CHAINS, registers: { ...USE, path: undefined } },
  { api: 'koa#App:listen', returns: 'http#Server:', flows: ['last()'], timing: 'later' },
  { api: 'koa#App:callback', flows: [] },
  { api: 'koa#App:context', is: 'koa#Context:' },

  {
    api: '{@koa/router,koa-router}:{,Router}',
    returns: 'koa#Router:',
    registers: { ...PREFIX, onResult: true, path: '0.prefix' },
  },
  { api: 'koa#Router:prefix', flows: CHAINS, registers: { ...PREFIX, path: '0' } },
  { api: `koa#Router:${VERBS}`, flows: CHAINS, registers: { ...ROUTE, mayBeNamed: true } },
  { api: 'koa#Router:register', registers: { ...ROUTE, method: '1', handlers: ['2'] } },
  { api: 'koa#Router:use', flows: CHAINS, registers: USE },
  {
    api: 'koa#Router:param',
    flows: CHAINS,
    registers: {
      kind: 'middleware',
      handlers: ['1'],
      params: ['koa#Param:', ...KOA_HANDLER.params],
      first: true,
      forParameter: '0',
    },
  },
  { api: 'koa#Router:{routes,middleware}', flows: CHAINS },
  { api: 'koa#Router:allowedMethods', flows: [] },
  {
    api: `koa-route:${VERBS}`,
    returns: 'koa#Router:',
    registers: { ...ROUTE, onResult: true, params: ['koa#Context:', 'koa#Param:', 'koa#Param:'] },
  },
  { api: 'koa-mount:', returns: 'koa#Router:', registers: { ...USE, onResult: true } },
  { api: '{koa-compose,koa-convert}:', flows: ['0 -> result'] },

  ...parser('koa-bodyparser', 'bodyParser'),
  ...parser('@koa/bodyparser', 'bodyParser'),
  ...parser('koa-body', 'koaBody', FORM_BYTES),
  ...asFormidable('koa-body:{,koaBody}', 'koa-body', '0.formidable', '0.multipart'),

  { api: EITHER, perRequest: true },
  { api: 'koa#Next:', perRequest: true, flows: [], continues: true },
  { api: `${EITHER}{url,originalUrl,path,href,querystring,search}`, input: RAW_URL },
  { api: `${EITHER}{query,URL.searchParams}`, input: QUERY },
  { api: `{${EITHER}params,koa#Param:}`, input: PARAMS },
  { api: `${EITHER}{header,headers,host,hostname,origin,subdomains}`, input: HEADERS },
  { api: `${EITHER}get`, flows: ['this.headers[0] -> result'] },
  { api: `${EITHER}req`, is: 'http#Request:' },
  { api: `${EITHER}method`, ambient: 'method' },
  { api: `${EITHER}app`, ambient: 'router' },
  { api: 'koa#Parser:', flows: ['1()'], timing: 'later' },
  { api: 'koa#Context:body=', serialises: '0' },
  { api: 'koa#Context:res', is: 'http#Response:' },
  { api: 'koa#Context:request', is: 'koa#Request:' },
  { api: 'koa#Context:cookies', input: COOKIES },
  { api: 'koa#Context:throw', check: 'throws' },
  { api: 'koa#Context:assert', check: 'asserts' },
  { api: 'koa#Context:{set,append,redirect,attachment}', flows: [] },
  {
    api: 'koa#Request:{body,rawBody}',
    input: { part: 'body', bytes: JSON_BYTES, limitedBy: 'the usual default of a body parser' },
  },
  { api: `${EITHER}file`, is: 'upload#File:' },
  { api: `${EITHER}files`, is: 'upload#Files:' },
  { api: 'koa-send:', flows: [] },
];
