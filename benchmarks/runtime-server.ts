// The servers that the runtime's benchmarks load. Each sends its port, then answers any message with its CPU time.
import { once } from 'node:events';
import { readFile } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';

interface Routed {
  params: { id: string };
}

const require = createRequire(import.meta.url);
const user = (id: string): object => ({ id, name: 'Ada', roles: ['admin', 'author'], active: true });

const SERVERS = {
  express(): Server {
    const app = require('express')();
    app.get('/users/:id', (request: Routed, response: { json(body: object): void }) =>
      response.json(user(request.params.id)),
    );
    return createServer(app);
  },

  async fastify(): Promise<Server> {
    const app = require('fastify')();
    app.get('/users/:id', async (request: Routed) => user(request.params.id));
    await app.ready();
    return app.server;
  },

  /** Has both of the paper's faults: a path check that backtracks, and a read of whatever the path names. */
  files: (): Server =>
    createServer(({ url = '' }, response) => {
      if (!/^(\/.+)+\.txt$/.test(url)) return response.writeHead(400).end();
      readFile(`.${url}`, (error, content) => response.writeHead(error ? 500 : 200).end(content));
    }),
};

export type ServerName = keyof typeof SERVERS;

const server = await SERVERS[process.argv[2] as ServerName]();
await once(server.listen(0, '127.0.0.1'), 'listening');
process.send?.((server.address() as AddressInfo).port);
process.on('message', () => process.send?.(process.cpuUsage().user + process.cpuUsage().system));
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
