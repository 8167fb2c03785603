/** ws, express-ws and the `websocket` package. */
import { LibraryToken } from '../../link/tokens.js';
import type { Framework } from '../index.js';
import { LISTEN } from '../node.js';
import { cursorOver } from './discovery.js';
import { consumes, MEBIBYTE, message } from './messages.js';

const MAX_PAYLOAD = 100 * MEBIBYTE;
const SERVER = '{ws:Server,ws:WebSocketServer,ws:WebSocket.Server}';

export const ws: Framework = {
  rows: [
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
  ],

  /** `socket.onmessage = …` */
  discover({ heap, registry }) {
    const fresh = cursorOver(() => heap.storesByKey.get('onmessage'));
    return () => {
      const stores = fresh();
      for (const { site, value } of stores) {
        const made = site.frame.fn.code[site.id];
        if (made?.op !== 'store') continue;
        heap.watch(site.frame.node(made.object), (router) => {
          if (!(router instanceof LibraryToken) || router.api.module !== 'ws#Socket') return;
          const described = { site, framework: 'ws', router, method: 'WS', path: 'message', items: [value] };
          registry.add({ ...described, kind: 'message' }, { params: ['ws#Event:'] });
        });
      }
      return stores.length > 0;
    };
  },
};
