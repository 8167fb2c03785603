/** hapi: routes as objects, plugins, extension points and authentication. */
import type { Registers, Row } from '../row.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

const PAYLOAD_BYTES = 2 ** 20;
export const HAPI_HANDLER = { params: ['hapi#Request:', 'hapi#Toolkit:'] };
const BEFORE_ALL: Registers = { kind: 'middleware', handlers: ['1'], first: true, ...HAPI_HANDLER };

const EXTENSION_POINTS = [
  'onRequest',
  'onPreAuth',
  'onCredentials',
  'onPostAuth',
  'onPreHandler',
  'onPostHandler',
  'onPreResponse',
];

export const HAPI: Row[] = [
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
      ...HAPI_HANDLER,
    },
  },
  ...EXTENSION_POINTS.map((event) => ({
    api: 'hapi#Server:ext',
    event,
    registers: { ...BEFORE_ALL, afterValidation: event.endsWith('Handler') || undefined },
  })),
  { api: 'hapi#Server:ext', registers: { ...BEFORE_ALL, handlers: ['0.method', '0[].method'] } },
  { api: 'hapi#Server:auth.{scheme,strategy}', flows: [] },
  { api: 'hapi#Server:method', flows: [] },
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
  { api: 'hapi#Request:server', ambient: 'router' },
  { api: 'hapi#Request:raw.req', is: 'http#Request:' },
  { api: 'hapi#Toolkit:{response,redirect,view,file}', flows: [], answers: true },
];
