// Knows the process's listening servers, and gives them the ports that the process before it held.
import { existsSync } from 'node:fs';
import { Server } from 'node:net';
import { apply, replace } from './patch.js';
import { claimPort } from './replace/handover.js';

/** Each with the address that it asked for. */
const servers = new Map<Server, string>();
let isServer = false;

export function hasListened(): boolean {
  return isServer;
}

export function listeningServers(): [server: Server, address: string][] {
  return [...servers].filter(([server]) => server.listening);
}

export function watchListening(): void {
  replace(Server.prototype, 'listen', (listen) => {
    return function (this: Server, ...args) {
      isServer = true;
      return apply(listen, this, args);
    };
  });
  // Where every form of `listen` ends up, once its host has been looked up.
  replace(Server.prototype, '_listen2', (bind) => {
    return function (this: Server, host, port, family, backlog, descriptor, ...rest) {
      const address = `${host} ${port} ${descriptor}`;
      for (const server of servers.keys()) if (!server.listening) servers.delete(server);
      servers.set(this, address);
      // A program that removes its old Unix socket before it listens has made the inherited one unreachable.
      const inherited = port === -1 && !existsSync(host) ? undefined : claimPort(address);
      const where =
        inherited === undefined ? [host, port, family, backlog, descriptor] : [null, null, null, backlog, inherited];
      return apply(bind, this, [...where, ...rest]);
    };
  });
}
