import type { ServerResponse } from 'node:http';
import type { Exchange } from '../context.js';
import { apply, type Method } from '../patch.js';

const WRITERS = ['writeHead', 'write', 'end'];
const FIRST_FAILURE = 400;

export function hasAdmittedFailure({ response }: Exchange): boolean {
  return response !== undefined && (response.writableEnded || response.statusCode >= FIRST_FAILURE);
}

/** From now on, a success that `mayBeGiven` does not vouch for becomes a 503, or a closed connection. */
export function withholdSuccess(exchange: Exchange, mayBeGiven: () => boolean): void {
  const target = exchange.response ?? exchange.request.socket;
  let isSettled = false;
  for (const name of WRITERS) {
    const original = Reflect.get(target, name) as Method | undefined;
    if (!original) continue;
    override(target, name, function (this: unknown, ...args) {
      const status: unknown = name === 'writeHead' ? args[0] : exchange.response?.statusCode;
      if (isSettled) return apply(original, this, args);
      isSettled = true;
      if (Number(status) >= FIRST_FAILURE || mayBeGiven()) return apply(original, this, args);
      answerUnavailable(exchange);
      return this;
    });
  }
}

/** A 503, or a closed connection where it is too late for one. */
export function answerUnavailable({ request, response }: Pick<Exchange, 'request' | 'response'>): void {
  if (!response) return void request.socket.destroy();
  if (response.writableEnded) return;
  if (response.headersSent) response.destroy();
  else writeUnavailable(response, request.httpVersionMajor);
  // Other callbacks of the request may yet try to answer it, which would throw.
  for (const late of ['setHeader', 'appendHeader', 'removeHeader', ...WRITERS])
    override(response, late, () => response);
}

function writeUnavailable(response: ServerResponse, httpVersion: number): void {
  for (const name of response.getHeaderNames()) response.removeHeader(name);
  // The error may have unwound through the connection's parser.
  if (httpVersion === 1) response.setHeader('Connection', 'close');
  // Past whatever middleware has put on the response itself: it may be what is calling, or may answer only later.
  const { writeHead, end } = Object.getPrototypeOf(response) as ServerResponse;
  response.statusMessage &&= 'Service Unavailable';
  apply(writeHead, response, [503, { 'Content-Type': 'text/plain', 'Retry-After': 1 }]);
  apply(end, response, ['Service Unavailable\n']);
}

function override(target: object, name: string, value: Method): void {
  Object.defineProperty(target, name, { value, configurable: true, writable: true });
}
