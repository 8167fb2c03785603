import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server, Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { clearInterval, now, setInterval } from '../../time.js';
import { prefixOf, within } from '../addresses.js';
import { FIGURES_PERIOD_MS, publish, type Closure, type ConditioningFigures } from '../events.js';
import type { ConditioningGate } from '../gates.js';
import { senders } from '../senders.js';
import { Connection, handleOf } from './connection.js';
import { Dispatcher } from './dispatcher.js';
import type { ConditioningSettings } from './options.js';
import { Room } from './room.js';

/** Connection conditioning: keeps room for new connections, and shares the server out among subnets. */
export class Conditioner implements ConditioningGate {
  readonly #connections = new WeakMap<Socket, Connection>();
  readonly #room = new Room();
  /** For servers with a `maxConnections` of their own. */
  readonly #serverRooms = new WeakMap<Server, Room>();
  readonly #roomsOf = new WeakMap<Connection, Room[]>();
  readonly #dispatcher: Dispatcher;
  readonly #timer: NodeJS.Timeout;
  readonly #isProxy: (address: string) => boolean;
  readonly #closed: ConditioningFigures['closed'] = {
    incomplete: 0,
    idle: 0,
    'slow-body': 0,
    'slow-reader': 0,
    'silent-stream': 0,
    hoarded: 0,
    newcomer: 0,
    renegotiation: 0,
  };

  constructor(private readonly settings: ConditioningSettings) {
    this.#isProxy = within(settings.trustProxies);
    const subnetOf = senders(settings, (address) => prefixOf(address, settings.ipv4Prefix, settings.ipv6Prefix));
    this.#dispatcher = new Dispatcher(settings.maxWaiting, subnetOf);
    this.#timer = setInterval(() => {
      this.#room.lookAtAll(now());
      publish(() => ({ type: 'conditioning', ...this.figures() }));
    }, FIGURES_PERIOD_MS).unref();
  }

  onConnection(server: Server, socket: Socket): boolean {
    // Any stream can be handed to a server as a connection, but only a socket holds a descriptor.
    if (!handleOf(socket)) return true;
    const time = now();
    const connection = new Connection(socket, time, this.settings);
    const rooms = [this.#room];
    if (server.maxConnections > 0) {
      const room = this.#serverRooms.get(server) ?? new Room();
      this.#serverRooms.set(server, room);
      rooms.push(room);
      // Node drops a connection past this limit before anyone hears of it, so the last place is kept free.
      this.#makeSpace(room, server.maxConnections - 1, connection, time);
    }
    if (!this.#makeSpace(this.#room, this.settings.maxConnections, connection, time)) {
      this.#closed.newcomer++;
      socket.destroy();
      return false;
    }
    this.#connections.set(socket, connection);
    this.#roomsOf.set(connection, rooms);
    for (const room of rooms) room.add(connection);
    socket.on('close', () => this.#forget(connection));
    return true;
  }

  onSecureConnection(socket: TLSSocket): void {
    const connection = this.#connections.get(Reflect.get(socket, '_parent') as Socket);
    if (connection) this.#connections.set((connection.socket = socket), connection);
    // Its requests are not seen here, so it is judged by its bytes.
    if (socket.alpnProtocol === 'h2') connection?.onUpgrade();
    // Node's own cap is a global that any module can lift, and it only emits an error, which a listener can ignore.
    let renegotiations = 0;
    socket.on('secure', () => {
      if (++renegotiations <= this.settings.maxRenegotiations || socket.destroyed) return;
      this.#closed.renegotiation++;
      socket.destroy();
    });
  }

  onRequest(request: IncomingMessage, response: ServerResponse): boolean {
    const time = now();
    this.#connections.get(request.socket)?.onRequest(request, response, time);
    return !this.#dispatcher.isBehind(time);
  }

  queue(request: IncomingMessage, response: ServerResponse, proceed: () => void): void {
    this.#dispatcher.queue(request, response, proceed);
  }

  onUpgrade(socket: Socket): void {
    this.#connections.get(socket)?.onUpgrade();
  }

  figures(): ConditioningFigures {
    return {
      connections: this.#room.size,
      maxConnections: this.settings.maxConnections,
      closed: { ...this.#closed },
      waitingRequests: this.#dispatcher.waiting,
      shedRequests: this.#dispatcher.shed,
      abandonedRequests: this.#dispatcher.abandoned,
    };
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** Returns whether one more connection now fits. */
  #makeSpace(room: Room, limit: number, newcomer: Connection, time: number): boolean {
    while (room.size >= limit) {
      const stalled = room.leastUseful(time);
      const victim = stalled ?? room.hoarded(newcomer, time, this.#isProxy);
      if (!victim) return room.size < limit;
      this.#closed[stalled ? (stalled.phase as Closure) : 'hoarded']++;
      this.#forget(victim);
      victim.close();
    }
    return true;
  }

  #forget(connection: Connection): void {
    for (const room of this.#roomsOf.get(connection) ?? []) room.delete(connection);
  }
}
