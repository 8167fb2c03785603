// The Express server that the guard's benchmarks load. It sends its port, then answers any message with its CPU time.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { isTagList } from './match.js';

type Request = IncomingMessage & { params: { id: string } };
type Response = Record<'json' | 'end' | 'sendStatus', (body?: unknown) => void>;
type Handler = (request: Request, response: Response) => unknown;

const SLOW_MS = 100;
const large = Buffer.alloc(16 * 2 ** 20);

const check =
  process.argv[2] === 'offload'
    ? (await import('../../runtime/index.js')).offload(new URL('./match.js', import.meta.url), 'isTagList')
    : isTagList;

function work(response: Response): void {
  for (const end = performance.now() + SLOW_MS; performance.now() < end;);
  response.end();
}

const ROUTES: Record<string, Handler> = {
  '/users/:id': ({ params: { id } }, response) =>
    response.json({ id, name: 'Ada', roles: ['admin', 'author'], active: true }),
  '/slow': (_, response) => work(response),
  '/slow-later': (_, response) => sleep(1).then(() => work(response)),
  '/upload': (request, response) => request.resume().on('end', () => response.end()),
  '/large': (_, response) => response.end(large),
  async '/tags/:id'({ params }, response) {
    try {
      response.json(await check(params.id));
    } catch {
      response.sendStatus(503);
    }
  },
};

const app = createRequire(import.meta.url)('express')();
for (const [path, handler] of Object.entries(ROUTES)) app.route(path).get(handler).post(handler);
const server = createServer(app);
await once(server.listen(0, '127.0.0.1'), 'listening');
process.send?.((server.address() as AddressInfo).port);
process.on('message', () => process.send?.(process.cpuUsage().user + process.cpuUsage().system));
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
