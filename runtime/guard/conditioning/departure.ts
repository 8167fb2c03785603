import type { Socket } from 'node:net';
import { apply } from '../../patch.js';
import { setImmediate } from '../../time.js';

/** The sockets that have requests waiting, with the news of their end that is being kept back. */
const held = new WeakMap<Socket, { waiting: number; news: unknown[][] }>();

/**
 * Keeps the news that a client has gone from the server until the returned function is called. On hearing it Node
 * throws the request's body away, though without the wait the handler would have read it. That function says whether
 * the client has gone.
 */
export function delayDeparture(socket: Socket): () => boolean {
  const state = held.get(socket) ?? intercept(socket);
  state.waiting++;
  return () => {
    // An immediate, so that the handler's ticks have read the body.
    setImmediate(() => {
      if (--state.waiting === 0) for (const args of state.news.splice(0)) apply(socket.emit, socket, args);
    });
    return state.news.length > 0;
  };
}

function intercept(socket: Socket): { waiting: number; news: unknown[][] } {
  const state = { waiting: 0, news: [] as unknown[][] };
  const { emit } = socket;
  held.set(socket, state);
  socket.emit = function (this: Socket, ...args: unknown[]): boolean {
    const isKept = state.waiting > 0 && (args[0] === 'end' || args[0] === 'close');
    return isKept ? state.news.push(args) > 0 : apply(emit, this, args);
  };
  return state;
}
