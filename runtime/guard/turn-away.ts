import { STATUS_CODES, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

type Status = 429 | 503;

const headersFor = (status: Status, retryAfterMs: number): Record<string, string | number> => ({
  'Content-Type': 'text/plain',
  'Content-Length': bodyOf(status).length,
  'Cache-Control': 'no-store',
  'Retry-After': Math.max(Math.ceil(retryAfterMs / 1000), 1),
});

const bodyOf = (status: Status): string => `${STATUS_CODES[status]}\n`;

/** Answers a request that the application will not see. */
export function turnAway(response: ServerResponse, status: Status, retryAfterMs: number): void {
  if (!response.headersSent) response.writeHead(status, headersFor(status, retryAfterMs)).end(bodyOf(status));
}

/** The same for an upgrade, for which Node makes no response and no longer listens for errors. */
export function turnAwayUpgrade(socket: Socket, status: Status, retryAfterMs: number): void {
  const headers = Object.entries({ ...headersFor(status, retryAfterMs), Connection: 'close' });
  const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers.map(([name, value]) => `${name}: ${value}`)];
  socket.on('error', () => {});
  socket.end(`${head.join('\r\n')}\r\n\r\n${bodyOf(status)}`, () => socket.destroy());
}
