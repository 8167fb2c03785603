// Where the defences meet the process's servers. There is one place for each, so a request passes them in the same
// order however they were started.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Server, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { isRequest, type RequestInterceptor } from '../http-hook.js';
import { apply, replace } from '../patch.js';
import { now } from '../time.js';

interface Gate {
  stop(): void;
}

export interface AccountingGate extends Gate {
  /** `waitedMs` is its time in conditioning's queue. */
  onRequest(request: IncomingMessage, response: ServerResponse, proceed: () => void, waitedMs: number): void;
  /** For `upgrade` and `connect`, after which the socket is the application's. */
  onUpgrade(request: IncomingMessage, socket: Socket, proceed: () => void): void;
}

export interface ConditioningGate extends Gate {
  /** Returns false if it has closed the connection. */
  onConnection(server: Server, socket: Socket): boolean;
  onSecureConnection(socket: TLSSocket): void;
  /** Returns false if the request must queue. */
  onRequest(request: IncomingMessage, response: ServerResponse): boolean;
  queue: RequestInterceptor;
  onUpgrade(socket: Socket): void;
}

interface Gates {
  conditioning?: ConditioningGate;
  accounting?: AccountingGate;
}

const gates: Gates = {};
let isHooked = false;

/** Puts a gate in its place, and stops the one that was there. Returns the function that takes it out again. */
export function openGate<Place extends keyof Gates>(place: Place, gate: Required<Gates>[Place]): () => void {
  if (!isHooked) hookServers();
  isHooked = true;
  gates[place]?.stop();
  gates[place] = gate;
  return () => {
    if (gates[place] !== gate) return;
    gates[place] = undefined;
    gate.stop();
  };
}

/** One wrapper for all events, not `interceptRequests` and another: every request would pass through both. */
function hookServers(): void {
  replace(Server.prototype, 'emit', (emit) => {
    return function (this: Server, ...args) {
      const [event, first, second] = args;
      let heard = true;
      const proceed = (): void => void (heard = apply(emit, this, args));
      if (isRequest(event, second)) passRequest(first, second, proceed);
      else if (!isHttpServer(this)) proceed();
      else if (event === 'upgrade' || event === 'connect') passUpgrade(first, second, proceed);
      else if (admits(this, event, first)) proceed();
      return heard;
    };
  });
}

/** Accounting comes second, so that a request that has waited is judged, and timed, when its turn comes. */
function passRequest(request: IncomingMessage, response: ServerResponse, proceed: () => void): void {
  if (gates.conditioning?.onRequest(request, response) ?? true) return account(request, response, proceed, 0);
  const queued = now();
  gates.conditioning?.queue(request, response, () => account(request, response, proceed, now() - queued));
}

function account(request: IncomingMessage, response: ServerResponse, proceed: () => void, waitedMs: number): void {
  if (gates.accounting) gates.accounting.onRequest(request, response, proceed, waitedMs);
  else proceed();
}

function passUpgrade(request: IncomingMessage, socket: Socket, proceed: () => void): void {
  gates.conditioning?.onUpgrade(socket);
  if (gates.accounting) gates.accounting.onUpgrade(request, socket, proceed);
  else proceed();
}

function admits(server: Server, event: unknown, socket: Socket): boolean {
  if (event === 'secureConnection') gates.conditioning?.onSecureConnection(socket as TLSSocket);
  return event !== 'connection' || (gates.conditioning?.onConnection(server, socket) ?? true);
}

/** http and https servers have this method, and no class in common. */
const isHttpServer = (server: Server): boolean => 'closeIdleConnections' in server;
