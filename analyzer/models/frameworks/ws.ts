import type { Row } from '../row.js';
/** ws, express-ws and the `websocket` package. */
import { LISTEN } from '../node.js';
import { consumes, MEBIBYTE, message } from './messages.js';

const MAX_PAYLOAD = 100 * MEBIBYTE;
const SERVER = '{ws:Server,ws:WebSocketServer,ws:WebSocket.Server}';

export const WS: Row[] = [
  { api: SERVER, returns: 'ws#Server:', limit: { name: 'ws', option: '0.maxPayload', bytes: MAX_PAYLOAD } },
  {
    api: `ws#Server:${LISTEN}`,
    event: 'connection',
    flows: ['this -> result'],
    registers: consumes('WS', '0', '1', 'ws#Socket:', 'http#Request:'),
  },
  { api: 'ws#Server:handleUpgrade', flows: ['ws#Socket: -> last(0)', '0 -> last(1)'], timing: 'later' },
  {
    api: `ws#Socket:${LISTEN}`,
    event: 'message',
    flows: ['this -> result'],
    registers: { ...consumes('WS', '0', '1', 'ws#Message:'), bindsRouter: true },
  },
  { api: 'ws#Socket:addEventListener', event: 'message', registers: consumes('WS', '0', '1', 'ws#Event:') },
  { api: 'ws#Socket:onmessage=', registers: { ...consumes('WS', undefined, '0', 'ws#Event:'), name: 'message' } },
  { api: 'ws#Socket:{send,close,terminate,ping,pong}', flows: ['last()'], timing: 'later' },
  { api: '{ws#Message:,ws#Event:data}', input: message(MAX_PAYLOAD, 'the default limit of ws') },

  // What a client is sent comes from a server of the program's choosing.
  { api: '{ws:,ws:WebSocket}', returns: 'ws#Client:' },
  { api: `ws#Client:${LISTEN}`, event: 'message', stored: ['1(0)'], flows: ['this -> result'], timing: 'later' },

  { api: 'express-ws:', flows: ['0 -> result.app'] },
  {
    api: 'express#Router:ws',
    flows: ['this -> result'],
    registers: {
      kind: 'route',
      method: 'WS',
      path: '0',
      handlers: ['last'],
      params: ['ws#Socket:', 'express#Request:'],
    },
  },

  {
    api: 'websocket:server',
    returns: 'websocket#Server:',
    limit: { name: 'websocket', option: '0.maxReceivedMessageSize', bytes: MEBIBYTE },
  },
  { api: `websocket#Server:${LISTEN}`, event: 'request', registers: consumes('WS', '0', '1', 'websocket#Request:') },
  { api: 'websocket#Request:httpRequest', is: 'http#Request:' },
  { api: 'websocket#Request:accept', returns: 'websocket#Socket:' },
  { api: `websocket#Socket:${LISTEN}`, event: 'message', registers: consumes('WS', '0', '1', 'websocket#Message:') },
  { api: 'websocket#Message:{utf8Data,binaryData}', input: message(MEBIBYTE, 'the default limit of websocket') },
];
