/** uWebSockets.js, whose handlers take the response first. */
import type { Registers, Row } from '../row.js';
import { VERBS } from './express.js';
import { HEADERS, QUERY, RAW_BODY, RAW_URL } from './http.js';
import { consumes, message } from './messages.js';

const HEAD = { bytes: 4096, limitedBy: "uWebSockets.js's limit on a request's head" };
const MAX_PAYLOAD = 16 * 1024;
const CHAINS = ['this -> result'];
const HANDLER = { params: ['uws#Response:', 'uws#Request:'] };
const ROUTE: Registers = { kind: 'route', path: '0', handlers: ['1'], ...HANDLER };

export const UWEBSOCKETS: Row[] = [
  { api: 'uWebSockets.js:{App,SSLApp}', returns: 'uws#App:' },
  { api: 'uWebSockets.js:TemplatedApp', returns: 'uws#App:' },
  { api: `uws#App:${VERBS}`, flows: CHAINS, registers: ROUTE },
  { api: 'uws#App:any', flows: CHAINS, registers: { ...ROUTE, method: 'ALL' } },
  { api: 'uws#App:ws', flows: CHAINS, registers: { ...ROUTE, method: 'GET', handlers: ['1.upgrade'] } },
  {
    api: 'uws#App:ws',
    registers: {
      ...consumes('WS', '0', '1.message', '', 'uws#Message:'),
      limit: { name: 'maxPayloadLength', option: '1.maxPayloadLength' },
    },
  },
  { api: 'uws#App:listen', flows: [...CHAINS, 'last()'], timing: 'later' },
  { api: 'uws#Message:', input: { ...message(MAX_PAYLOAD, 'the default of maxPayloadLength'), format: 'raw' } },
  { api: 'uws#{Request,Response}:', perRequest: true },
  { api: 'uws#Request:$url', input: { ...RAW_URL, ...HEAD } },
  { api: 'uws#Request:$query', input: { ...QUERY, ...HEAD } },
  { api: 'uws#Request:$params', input: { ...RAW_URL, ...HEAD, part: 'params', shape: 'fileName' } },
  { api: 'uws#Request:$headers', input: { ...HEADERS, ...HEAD } },
  { api: 'uws#Request:getUrl', flows: ['this.$url -> result'] },
  { api: 'uws#Request:getQuery', flows: ['this.$query[0] -> result'] },
  { api: 'uws#Request:getParameter', flows: ['this.$params[0] -> result'] },
  { api: 'uws#Request:getHeader', flows: ['this.$headers[0] -> result'] },
  { api: 'uws#Request:forEach', flows: ['this.$headers{} -> 0(0)', 'this.$headers[] -> 0(1)'] },
  { api: 'uws#Response:[]', input: RAW_BODY },
  { api: 'uws#Response:onData', flows: [...CHAINS, 'this[] -> 0(0)'], timing: 'later' },
  { api: 'uws#Response:cork', flows: [...CHAINS, '0()'] },
  { api: 'uws#Response:{end,write,writeStatus,writeHeader,onAborted,upgrade,close}', flows: CHAINS },
];
