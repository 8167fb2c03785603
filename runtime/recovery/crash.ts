// Ends a process that a timeout has left in doubt, giving no more successes on the way out.
import type { ServerResponse } from 'node:http';
import type { Http2ServerRequest } from 'node:http2';
import type { Socket } from 'node:net';
import { currentContext, type Exchange } from '../context.js';
import { hasListened, listeningServers } from '../listening.js';
import { handOver } from '../replace/handover.js';
import { CRASHED } from '../replace/protocol.js';
import { now, setInterval } from '../time.js';
import { hasAbandonedTasks } from '../watch/pool.js';
import { answerUnavailable } from './answers.js';

interface Connection {
  /** The response that an HTTP/1 connection is sending. */
  _httpMessage?: ServerResponse | null;
  writableLength?: number;
  destroy(): void;
  once(event: 'close', listener: () => void): void;
}

interface Listener {
  fd: number;
  close(): void;
}

/** For the cut request's own `catch` to answer, and for answers to leave. */
const LAST_WORDS_MS = 1000;
const POLL_MS = 10;

const connections = new Set<Connection>();
const upgraded = new WeakSet<Connection>();
let crash: { exchange: Exchange | undefined } | undefined;

export const hasCrashed = (): boolean => crash !== undefined;

export function noteConnection({ request, response }: Exchange): void {
  const session = request.httpVersionMajor === 2 && (request as unknown as Http2ServerRequest).stream.session;
  const connection = (session || request.socket) as Connection | undefined;
  if (!connection) return;
  if (session || !response) upgraded.add(connection);
  if (connections.has(connection)) return;
  connections.add(connection);
  connection.once('close', () => connections.delete(connection));
}

/** After a crash only HTTP answers and the cut work's clean-up go out: anything else may acknowledge lost work. */
export function mayWrite(socket: Socket): boolean {
  if (!crash || connections.has(socket)) return true;
  return crash.exchange !== undefined && currentContext().exchange === crash.exchange;
}

/** `exchange` is the request that was cut, which is left a moment to answer for itself. */
export function treatAsCrashed(exchange: Exchange | undefined): void {
  if (hasListened()) giveUpPorts();
  crash = { exchange };
  for (const connection of connections) {
    const { _httpMessage: response } = connection;
    if (upgraded.has(connection)) connection.destroy();
    else if (response && response !== exchange?.response) answerUnavailable({ request: response.req, response });
  }

  const deadline = now() + LAST_WORDS_MS;
  let isQuiet = false;
  // Twice in a row, so that requests which came during the stall are read and answered in between.
  setInterval(() => {
    const isLate = now() > deadline;
    if (isLate && exchange) answerUnavailable(exchange);
    const isAnswered = !exchange?.response || exchange.response.writableEnded || exchange.response.destroyed;
    const wasQuiet = isQuiet;
    isQuiet = isLate || (isAnswered && [...connections].every(({ writableLength }) => !writableLength));
    if (wasQuiet && isQuiet) exit();
  }, POLL_MS);
}

function giveUpPorts(): void {
  const servers = listeningServers().map(([server, address]) => ({
    server,
    address,
    handle: Reflect.get(server, '_handle') as Listener,
  }));
  const held = servers.filter(({ handle }) => handle.fd >= 0);
  handOver(held.map(({ address, handle }) => [address, handle.fd]));
  // New connections now wait for the next process. Closing a Unix socket would remove its file.
  for (const { server, handle } of held) if (typeof server.address() !== 'string') handle.close();
}

function exit(): never {
  // Node waits for its pool as it exits, and an abandoned task may never end.
  process.on('exit', () => hasAbandonedTasks() && process.kill(process.pid, 'SIGKILL'));
  process.exit(CRASHED);
}
