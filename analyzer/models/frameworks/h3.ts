/** h3, and Nitro and Nuxt, which are built on it. None limits a body. */
import type { Row } from '../row.js';
import { VERBS } from './express.js';
import { wholeBody } from './fetch.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

export const H3_EVENT = 'h3#Event:';

const HANDLER = { params: [H3_EVENT] };
const CHAINS = ['this -> result'];

/** For each function that reads a part of the request: that part of the event, which is its first argument. */
const READERS = {
  getQuery: '$query',
  getRouterParams: 'context.params',
  getRouterParam: 'context.params[1]',
  'get{,Request}Headers': 'headers',
  'get{,Request}Header': 'headers[1]',
  parseCookies: '$cookies',
  getCookie: '$cookies[1]',
  getRequestURL: 'url',
  readBody: '$json',
  readRawBody: '$text',
  'read{,Multipart}FormData': '$form',
  toWebRequest: '$request',
};

/** These give that part to a validator, and give back what that makes of it. */
export const VALIDATED = {
  readValidatedBody: ['$json'],
  getValidatedQuery: ['$query'],
  getValidatedRouterParams: ['context', 'params'],
};

export const DEFINES_HANDLER =
  'h3:{define{,Cached}EventHandler,eventHandler,cachedEventHandler,define{Handler,Middleware}}';

export const H3: Row[] = [
  { api: '{nitro/h3,nitropack/runtime,nitro,nuxt/server}:', is: 'h3:' },
  { api: 'h3:{createApp,createRouter,H3}', returns: 'h3#App:' },
  { api: `h3#App:${VERBS}`, flows: CHAINS, registers: { kind: 'route', path: '0', handlers: ['1'], ...HANDLER } },
  {
    api: 'h3#App:{use,mount}',
    flows: CHAINS,
    registers: { kind: 'middleware', path: '0', handlers: ['*'], ...HANDLER },
  },
  { api: 'h3:{toNodeListener,toWebHandler,serve}', flows: [] },
  ...Object.entries(READERS).map(([name, part]) => ({ api: `h3:${name}`, flows: [`0.${part} -> result`] })),
  { api: 'h3:useEvent', flows: [`${H3_EVENT} -> result`] },
  { api: 'h3:{send,sendRedirect,sendError,sendNoContent}', flows: [], answers: true },
  { api: 'h3:{createError,setCookie,deleteCookie,set{,Response}Header{,s},setResponseStatus}', flows: [] },
  { api: 'h3:{defineNuxtConfig,defineNitroConfig,defineWebSocketHandler}', flows: ['0 -> result'] },
  { api: H3_EVENT, perRequest: true },
  { api: `${H3_EVENT}method`, ambient: 'method' },
  { api: `${H3_EVENT}{path,url}`, input: RAW_URL },
  { api: `${H3_EVENT}url.pathname`, isFullPath: true },
  { api: `${H3_EVENT}{$query,url.searchParams}`, input: QUERY },
  { api: `${H3_EVENT}context.params`, input: PARAMS },
  { api: `${H3_EVENT}headers`, input: HEADERS },
  { api: `${H3_EVENT}$cookies`, input: COOKIES },
  { api: `${H3_EVENT}node.req`, is: 'http#Request:' },
  { api: `${H3_EVENT}{req,$request}`, is: 'fetch#Request:' },
  { api: `${H3_EVENT}$json`, input: wholeBody('json') },
  { api: `${H3_EVENT}$text`, input: wholeBody('text') },
  { api: `${H3_EVENT}$form`, input: wholeBody('form') },
  { api: 'h3#Message:', is: 'ws#Message:' },
  { api: 'h3#Message:json', flows: ['this ~> result'], effect: 'parsed' },
];
