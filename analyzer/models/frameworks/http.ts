/** node:http, https, http2, net and tls. */
import { allBut } from '../../regex/alphabet.js';
import { LISTEN } from '../node.js';
import type { BodyLimit, Input, Registers, Row } from '../row.js';

/** The URL and the headers share this. */
const HEAD = { bytes: 16 * 1024, limitedBy: "Node's limit on a request's head" };

export const RAW_URL: Input = { ...HEAD, part: 'url', shape: 'target', alphabet: allBut('\0\t\n\v\f\r ') };
export const HEADERS: Input = { ...HEAD, part: 'headers', alphabet: allBut('\0\n\r') };
export const QUERY: Input = { ...HEAD, part: 'query' };
export const PARAMS: Input = { ...HEAD, part: 'params' };
export const COOKIES: Input = { ...HEAD, part: 'cookies' };
export const RAW_BODY: Input = {
  part: 'body',
  bytes: Infinity,
  limitedBy: 'nothing: it is a raw stream',
  shape: 'chunks',
};

export const HEAD_LIMIT: BodyLimit = { name: 'maxHeaderSize', option: '0.maxHeaderSize', of: 'head' };

const SERVER = '{http,https,http2}:{createServer,createSecureServer,Server}';
const HANDLER: Registers = {
  kind: 'route',
  method: 'ALL',
  handlers: ['*'],
  params: ['http#Request:', 'http#Response:'],
};
const CONNECTION: Registers = { kind: 'message', method: 'TCP', handlers: ['last'], params: ['net#Socket:'] };

export const LISTENS = '{http#Server,express#Router,koa#App,fastify#Instance,nest#App}:listen';

export const HTTP: Row[] = [
  { api: LISTENS, watched: 'always' },
  { api: SERVER, returns: 'http#Server:', registers: HANDLER, limit: HEAD_LIMIT },
  { api: 'http#Server:{listen,setTimeout}', flows: ['this -> result', 'last()'], timing: 'later' },
  ...['request', 'checkContinue', 'upgrade'].map((event) => ({
    api: `http#Server:${LISTEN}`,
    event,
    registers: { ...HANDLER, handlers: ['1'] },
  })),
  {
    api: `http#Server:${LISTEN}`,
    event: 'stream',
    registers: { ...HANDLER, handlers: ['1'], params: ['net#Socket:', 'http#Headers:'] },
  },
  { api: `http#Server:${LISTEN}`, flows: ['this -> result'] },
  { api: '{http#Request,http#Response,net#Socket}:', perRequest: true },
  { api: 'reply#Returned:', serialises: '0' },
  { api: 'http:IncomingMessage', returns: 'http#Request:' },
  { api: 'http#Request:method', ambient: 'method' },
  { api: 'http#Request:url', input: RAW_URL },
  { api: '{http#Request:{headers,rawHeaders,headersDistinct},http#Headers:}', input: HEADERS },
  { api: '{http#Request,net#Socket}:[]', input: RAW_BODY },
  { api: 'http#Response:req', is: 'http#Request:' },
  { api: 'http#Response:{end,write,setHeader,writeHead}', flows: ['this -> result'] },
  { api: '{net,tls}:{createServer,Server}', returns: 'net#Server:', registers: CONNECTION },
  { api: `net#Server:${LISTEN}`, event: 'connection', registers: CONNECTION },
  { api: `net#Server:${LISTEN}`, event: 'secureConnection', registers: CONNECTION },
  { api: 'net#Server:listen', flows: ['this -> result', 'last()'], timing: 'later' },
];
