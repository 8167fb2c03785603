import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import tls from 'node:tls';
import { onTestFinished, vi } from 'vitest';
import type { GuardEvent } from '../../../runtime/guard/events.js';
import { BUSY, LISTEN, RUNTIME, start, type Mode } from '../support.js';

/** A shared key, so that no certificate has to be made or kept. */
const CIPHERS = 'PSK+HIGH';
export const TLS_CLIENT = {
  ciphers: CIPHERS,
  rejectUnauthorized: false,
  pskCallback: () => ({ psk: Buffer.alloc(32), identity: 'test' }),
};

export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

interface Setup {
  mode?: Mode;
  secure?: boolean;
  entry?: 'app.cjs' | 'app.mjs';
  /** Switches the guard on from outside, as `ehp-scan run --guard` does. */
  guardOptions?: object;
}

/** `setUp` has `runtime`, `server` and `routes` in scope, and may set `defence`, whose figures are then served. */
export async function guarded(setUp: string, { mode = 'stock', secure, entry = 'app.cjs', guardOptions }: Setup = {}) {
  const source = `import('${RUNTIME}').then((runtime) => {
    const { getBuiltinModule: builtin } = process;
    ${BUSY}
    let defence;
    const routes = { '/': (q, s) => s.end('ok'), '/figures': (q, s) => s.end(JSON.stringify(defence.figures())) };
    const server = builtin('${secure ? 'https' : 'http'}').createServer(
      { ciphers: '${CIPHERS}', pskCallback: () => Buffer.alloc(32), keepAliveTimeout: 600_000 },
      (q, s) => (routes[q.url.split('?')[0]] ?? routes['/'])(q, s));
    ${setUp};
    server.${LISTEN};
  });`;
  const env = guardOptions && { EHP_SCAN_GUARD: '1', EHP_SCAN_GUARD_OPTIONS: JSON.stringify(guardOptions) };
  const app = start(mode, source, { entry, env, timeoutMs: 20_000 });
  const port = Number(await app.line());
  const transport = secure ? https : http;
  const agent = new transport.Agent({ keepAlive: true, ...TLS_CLIENT });
  onTestFinished(() => agent.destroy());

  const ask = (path = '/', from = '127.0.0.1', { body, ...options }: http.RequestOptions & { body?: string } = {}) =>
    new Promise<{ status?: number; headers: http.IncomingHttpHeaders; text: string }>((resolve, reject) => {
      const target = { host: '127.0.0.1', port, path, localAddress: from, agent };
      transport
        .request({ ...target, method: body ? 'POST' : 'GET', ...options }, (response) => {
          const { statusCode: status, headers } = response;
          response.toArray().then((chunks) => resolve({ status, headers, text: chunks.join('') }), reject);
        })
        .on('error', reject)
        .end(body);
    });

  /** Asks over and over until the test ends. Returns the statuses, which grow. */
  const keepAsking = (...args: Parameters<typeof ask>) => {
    const statuses: (number | undefined)[] = [];
    void (async () => {
      for (;;) statuses.push((await ask(...args)).status);
    })().catch(() => {});
    return statuses;
  };

  /** Opens a connection and writes `text`, with no client around it. */
  const open = async (text = '', options: tls.ConnectionOptions & { localAddress?: string } = {}) => {
    const target = { ...options, host: '127.0.0.1', port };
    const socket = secure ? tls.connect({ ...target, ...TLS_CLIENT }) : net.connect(target);
    onTestFinished(() => void socket.destroy());
    let received = '';
    socket.on('error', () => {}).on('data', (chunk) => (received = (received + chunk).slice(0, 10_000)));
    await once(socket, secure ? 'secureConnect' : 'connect');
    socket.write(text);
    return Object.assign(socket, { received: () => received });
  };

  const figures = async () => JSON.parse((await ask('/figures')).text);
  return { ...app, port, events: app.events as unknown as GuardEvent[], ask, keepAsking, open, figures };
}

export const head = (path: string, more = '', method = 'GET') => `${method} ${path} HTTP/1.1\r\nHost: a\r\n${more}\r\n`;
export const UPGRADE = head('/', 'Connection: Upgrade\r\nUpgrade: echo\r\n');
export const ECHO_UPGRADES = `server.on('upgrade', (q, socket) => {
  socket.on('error', () => {}).write('HTTP/1.1 101 Switching Protocols\\r\\n\\r\\n');
  socket.pipe(socket);
})`;
