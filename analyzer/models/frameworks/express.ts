/** Express 4 and 5, Connect, and the routers and body parsers that they share. */
import type { BodyLimit, Registers, Row } from '../row.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

export const HTTP_VERBS = ['get', 'post', 'put', 'patch', 'delete', 'del', 'head', 'options', 'all'];

/** `[]` is a computed verb, as in `router[route.method](…)`. */
export const VERBS = `{${HTTP_VERBS.join()},[]}`;

/** Express has a function for each method that Node knows, such as those of WebDAV. */
const ALL_VERBS = `{${VERBS},search,query,purge,trace,report,propfind,proppatch,mkcol,copy,move,lock,unlock,link,unlink}`;

export const EXPRESS_HANDLER: Pick<Registers, 'params' | 'takesErrors'> = {
  params: ['express#Request:', 'express#Response:', 'express#Next:'],
  takesErrors: true,
};

export const DEFAULT_BODY_BYTES = 100 * 1024;
const FORMATS: Record<string, BodyLimit['format']> = { json: 'json', urlencoded: 'form', text: 'text', raw: 'raw' };

export const EXPRESS: Row[] = [
  { api: '{express:,express:Router,connect:,router:,express-promise-router:}', returns: 'express#Router:' },
  {
    api: `express#Router:${ALL_VERBS}`,
    flows: ['this -> result'],
    registers: { kind: 'route', path: '0', handlers: ['1+'], ...EXPRESS_HANDLER },
  },
  {
    api: 'express#Router:use',
    flows: ['this -> result'],
    registers: { kind: 'middleware', path: '0', handlers: ['*'], ...EXPRESS_HANDLER },
  },
  {
    api: 'express#Router:param',
    registers: {
      kind: 'middleware',
      handlers: ['1'],
      params: [...EXPRESS_HANDLER.params, 'express#Param:'],
      first: true,
      forParameter: '0',
    },
  },
  {
    api: 'express#Router:route',
    returns: 'express#Route:',
    registers: { kind: 'middleware', path: '0', handlers: ['result'], params: [] },
  },
  {
    api: `express#Route:${ALL_VERBS}`,
    flows: ['this -> result'],
    registers: { kind: 'route', handlers: ['*'], ...EXPRESS_HANDLER },
  },
  { api: 'express#Router:listen', returns: 'http#Server:', flows: ['last()'], timing: 'later' },
  { api: 'express#Router:{set,enable,disable,engine}', flows: ['this -> result', '1 -> this.settings[0]'] },
  { api: 'express#Router:get', flows: ['this.settings[0] -> result'] },

  ...Object.entries(FORMATS).flatMap(([name, format]) =>
    ['express', 'body-parser'].map((module) => ({
      api: `${module}:${name}`,
      returns: 'express#Parser:',
      limit: { name: `${module}.${name}()`, option: '0.limit', bytes: DEFAULT_BODY_BYTES, format },
    })),
  ),

  ...(['json', 'form'] as const).map((format) => ({
    api: 'body-parser:',
    returns: 'express#Parser:',
    limit: { name: 'bodyParser()', option: '0.limit', bytes: DEFAULT_BODY_BYTES, format },
  })),
  { api: 'express:{Application,Express,IRouter}', returns: 'express#Router:' },
  { api: 'express#Parser:', flows: ['2()'], timing: 'later' },
  { api: 'express#Response:{json,jsonp,send}', serialises: '0' },
  { api: 'express:Request', returns: 'express#Request:' },
  { api: 'express#Request:', is: 'http#Request:' },
  { api: 'express#Request:{originalUrl,path}', input: RAW_URL },
  { api: 'express#Request:query', input: QUERY },
  { api: '{express#Request:params,express#Param:}', input: PARAMS },
  { api: 'express#Request:cookies', input: COOKIES },
  { api: 'express#Request:{hostname,host,subdomains}', input: HEADERS },
  {
    api: 'express#Request:{body,rawBody}',
    input: { part: 'body', bytes: DEFAULT_BODY_BYTES, limitedBy: 'the usual default of a body parser' },
  },
  { api: 'express#Request:{get,header}', flows: ['this.headers[0] -> result'] },
  { api: 'express#Request:param', flows: ['this.query[0] -> result', 'this.body[0] -> result'] },
  { api: 'express#{Request,Response}:app', ambient: 'router' },
  { api: 'express#Request:res', is: 'express#Response:' },
  { api: 'express#Response:', is: 'http#Response:' },
  { api: 'express#Response:req', is: 'express#Request:' },
  {
    api: 'express#Response:{status,set,header,type,cookie,append,json,jsonp,send,sendStatus,redirect}',
    flows: ['this -> result'],
  },
  { api: 'express#Next:', perRequest: true, flows: [], continues: true },
];
