/** socket.io 2 to 4. */
import { LISTEN } from '../node.js';
import type { Registers, Row } from '../row.js';
import { HEADERS, QUERY, RAW_URL } from './http.js';
import { consumes, message } from './messages.js';

const MAX_BUFFER = 1e6;
const MESSAGE = { ...message(MAX_BUFFER, 'the default limit of socket.io'), format: 'json' as const };
const ARGUMENTS = Array.from({ length: 5 }, () => 'socket.io#Message:');

/** The events that a client cannot send. */
const RESERVED = /^(?:disconnect|disconnecting|error)$/;
const FROM_CLIENT = /^(?!(?:disconnect|disconnecting|error)$)/;

const onSocket = (...params: string[]): Registers => ({
  ...consumes('SOCKET', '0', '1', ...params),
  bindsRouter: true,
});

export const SOCKET_IO: Row[] = [
  {
    api: 'socket.io:{,Server,listen}',
    returns: 'socket.io#Server:',
    limit: { name: 'socket.io', option: 'last.maxHttpBufferSize', bytes: MAX_BUFFER, format: 'json' },
  },
  { api: 'socket.io#Server:{listen,attach,adapter,path,set,origins,serveClient}', flows: ['this -> result'] },
  { api: 'socket.io#Server:sockets', is: 'socket.io#Server:' },
  {
    api: 'socket.io#Server:of',
    returns: 'socket.io#Server:',
    registers: { ...consumes('SOCKET', '0', '1', 'socket.io#Socket:'), onResult: true },
  },
  {
    api: `socket.io#Server:${LISTEN}`,
    event: /^connect(?:ion)?$/,
    flows: ['this -> result'],
    registers: consumes('SOCKET', '0', '1', 'socket.io#Socket:'),
  },
  {
    api: 'socket.io#Server:use',
    flows: ['this -> result'],
    registers: consumes('SOCKET', undefined, '0', 'socket.io#Socket:'),
  },
  { api: 'socket.io:Socket', returns: 'socket.io#Socket:' },
  {
    api: `socket.io#Socket:${LISTEN}`,
    event: FROM_CLIENT,
    flows: ['this -> result'],
    registers: onSocket(...ARGUMENTS),
  },
  { api: `socket.io#Socket:${LISTEN}`, event: RESERVED, flows: ['this -> result'], registers: onSocket() },
  { api: 'socket.io#Socket:{onAny,prependAny}', registers: consumes('SOCKET', undefined, '0', ...ARGUMENTS) },
  { api: 'socket.io#Socket:use', registers: consumes('SOCKET', undefined, '0', 'socket.io#Message:') },
  // These go to the other side, and call none of this side's listeners.
  { api: 'socket.io#{Server,Socket}:{emit,send,join,leave,disconnect}', flows: ['last()'], timing: 'later' },
  { api: 'socket.io#Socket:data' },
  { api: 'socket.io#Socket:{handshake.headers,request.headers}', input: HEADERS },
  { api: 'socket.io#Socket:{handshake.query,request._query}', input: QUERY },
  { api: 'socket.io#Socket:{handshake.url,request.url}', input: RAW_URL },
  { api: '{socket.io#Message:,socket.io#Socket:handshake.auth}', input: MESSAGE },
];
