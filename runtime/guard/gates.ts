// Where the defences meet the process's servers. There is one place for each, so a request passes them in the same
// order however they were started.
import type { IncomingMessage } from 'node:http';
import { Server, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { interceptRequests, type RequestInterceptor } from '../http-hook.js';
import { apply, replace } from '../patch.js';

interface Gate {
  onRequest: RequestInterceptor;
  stop(): void;
}

export interface AccountingGate extends Gate {
  /** For `upgrade` and `connect`, after which the socket is the application's. */
  onUpgrade(request: IncomingMessage, socket: Socket, proceed: () => void): void;
}

export interface ConditioningGate extends Gate {
  /** Returns false if it has closed the connection. */
  onConnection(server: Server, socket: Socket): boolean;
  onSecureConnection(socket: TLSSocket): void;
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

function hookServers(): void {
  // Accounting comes second, so that a request that has waited is judged, and timed, when its turn comes.
  interceptRequests((request, response, proceed) => {
    const account = (): void => (gates.accounting ? gates.accounting.onRequest(request, response, proceed) : proceed());
    if (gates.conditioning) gates.conditioning.onRequest(request, response, account);
    else account();
  });

  replace(Server.prototype, 'emit', (emit) => {
    return function (this: Server, ...args) {
      const [event, first, second] = args;
      if (event === 'request' || !isHttpServer(this)) return apply(emit, this, args);
      if (event === 'connection' && gates.conditioning?.onConnection(this, first) === false) return true;
      if (event === 'secureConnection') gates.conditioning?.onSecureConnection(first);
      if (event !== 'upgrade' && event !== 'connect') return apply(emit, this, args);
      let heard = true;
      passUpgrade(first, second, () => (heard = apply(emit, this, args)));
      return heard;
    };
  });
}

function passUpgrade(request: IncomingMessage, socket: Socket, proceed: () => void): void {
  gates.conditioning?.onUpgrade(socket);
  if (gates.accounting) gates.accounting.onUpgrade(request, socket, proceed);
  else proceed();
}

/** http and https servers have this method, and no class in common. */
const isHttpServer = (server: Server): boolean => 'closeIdleConnections' in server;
