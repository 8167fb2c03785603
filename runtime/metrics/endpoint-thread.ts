// Serves /metrics on a thread of its own, so that it answers while the event loop is held.
import { createServer } from 'node:http';
import { workerData, type MessagePort } from 'node:worker_threads';
import { exposition } from './tally.js';

export interface EndpointData {
  host: string;
  port: number;
  folder: string;
  /** Whether a sibling may hold the port, and this thread is to take over when that one ends. */
  isStandby: boolean;
  /** Raised once the server listens, or has posted why it cannot. */
  ready: Int32Array;
  failures: MessagePort;
}

const RETRY_MS = 1000;
const { host, port, folder, isStandby, ready, failures } = workerData as EndpointData;

const server = createServer(({ url = '' }, response) => {
  if (url.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
  try {
    response.setHeader('Content-Type', 'text/plain; version=0.0.4; charset=utf-8').end(exposition(folder));
  } catch (error) {
    response.writeHead(500).end(`${(error as Error).message}\n`);
  }
});

function announce(): void {
  Atomics.store(ready, 0, 1);
  Atomics.notify(ready, 0);
}

const listen = (): void => void server.listen({ host, port, exclusive: true });

server.on('listening', announce).on('error', ({ code, message }: NodeJS.ErrnoException) => {
  if (isStandby && code === 'EADDRINUSE') setTimeout(listen, RETRY_MS);
  else failures.postMessage(message);
  announce();
});
listen();
