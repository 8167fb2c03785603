/** One message to the target over a connection of its own. Each function resolves to what happened, in words. */
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import type WebSocket from 'ws';
import type { Plan } from '../plan.js';
import { answerOf, failureOf, LOOPBACK, type Request } from './http.js';

/** What is sent once a WebSocket is open. */
export interface Talk {
  /** For socket.io: the packet that joins a namespace. */
  joining?: string;
  message?: string | Buffer;
}

const [ENGINE_OPENED, JOINED, REFUSED] = ['0{', '40', '44'];

export function sendOverWebSocket(
  { url, headers }: Request,
  { joining, message }: Talk,
  { port, signal, plan }: { port: number; signal: AbortSignal; plan: Plan },
): Promise<string> {
  const Client = createRequire(import.meta.url)(plan.webSocketModule) as typeof WebSocket;
  return new Promise<string>((resolve, reject) => {
    const socket = new Client(`ws://${LOOPBACK}:${port}`, {
      headers,
      perMessageDeflate: false,
      // The client would resolve each `..` of a URL.
      finishRequest: (request) => Object.assign(request, { path: url }).end(),
    });
    // A server answers a ping when it has dealt with what came before.
    const speak = (): void => {
      if (message !== undefined) socket.send(message);
      socket.ping();
    };
    const join = (packet: string): void => {
      if (packet.startsWith(ENGINE_OPENED)) socket.send(joining ?? '');
      else if (packet.startsWith(REFUSED)) resolve(`refused the connection (${packet.slice(REFUSED.length, 80)})`);
      else if (packet.startsWith(JOINED) && namespaceOf(packet) === namespaceOf(joining ?? '')) speak();
    };
    if (joining === undefined) socket.on('open', speak);
    else socket.on('message', (packet) => join(String(packet)));
    socket.on('pong', () => resolve('took the message'));
    socket.on('close', (code) => resolve(`closed the connection (${code})`));
    socket.on('unexpected-response', (_, response) => resolve(answerOf(response)));
    socket.on('error', reject);
    signal.addEventListener('abort', () => socket.terminate());
  }).catch(failureOf);
}

const namespaceOf = (packet: string): string | undefined => /^\d+(\/[^,]*)/.exec(packet)?.[1];

export function sendOverTcp(data: string | Buffer, port: number, signal: AbortSignal): Promise<string> {
  const socket = connect({ host: LOOPBACK, port, signal }).end(data).resume();
  return once(socket, 'close').then(() => 'closed the connection', failureOf);
}
