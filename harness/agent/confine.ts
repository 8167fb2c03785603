// Keeps a well-meaning target to itself where there is no sandbox. It is no defence against a hostile one.
import { ChildProcess } from 'node:child_process';
import { Server, Socket, type AddressInfo } from 'node:net';
import { replace } from '../../runtime/patch.js';
import { orders, tell } from './log.js';

interface Destination {
  host?: string;
  port?: number | string;
  path?: string;
}

const LOOPBACK = '127.0.0.1';

export function confine(onListening: (port: number) => void): void {
  // The server says where it listens, so that the prober never talks to a port that is someone else's.
  replace(Server.prototype, 'listen', (listen) => {
    return function (this: unknown, ...args) {
      const server = this as Server;
      server.prependOnceListener('listening', () => onListening((server.address() as AddressInfo).port));
      return listen.call(server, 0, LOOPBACK, ...args.filter((arg) => typeof arg === 'function'));
    };
  });

  replace(Socket.prototype, 'connect', (connect) => {
    return function (this: unknown, ...args) {
      const { host = 'localhost', port, path } = destinationOf(args);
      const to = path || `${host}:${port}`;
      tell({ type: 'connecting', to });
      if (orders.sandboxed) return connect.apply(this, args);
      const socket = Object.assign(this as Socket, { connecting: true });
      const refusal = Object.assign(new Error(`connect ECONNREFUSED ${to}`), { code: 'ECONNREFUSED' });
      setImmediate(() => socket.destroy(refusal));
      return socket;
    };
  });

  // A child in a process group of its own would outlive the target.
  replace(ChildProcess.prototype, 'spawn', (spawn) => {
    return function (this: unknown, options) {
      return spawn.call(this, { ...(options as object), detached: false });
    };
  });
}

/** `net.connect` passes its arguments on as one array. */
function destinationOf(args: unknown[]): Destination {
  const [first, second] = args.flat();
  if (typeof first === 'object') return first ?? {};
  if (Number.isNaN(Number(first))) return { path: String(first) };
  return { port: Number(first), host: typeof second === 'string' ? second : undefined };
}
