import type { IncomingMessage } from 'node:http';
import { canonical, peerOf, RANGES, within } from './addresses.js';
import type { OptionTable } from './options.js';

export interface ProxyOptions {
  /** The proxies whose forwarded header is believed: addresses, ranges, `loopback`, `private` or `unix`. */
  trustProxies?: string[];
  /** The header that those proxies write: `x-forwarded-for` by default, `forwarded`, or any other list of addresses. */
  forwardedHeader?: string;
}

export const PROXY_OPTIONS: OptionTable<Required<ProxyOptions>> = {
  trustProxies: RANGES,
  forwardedHeader: {
    fallback: 'x-forwarded-for',
    expected: "a header's name",
    accepts: (value) => typeof value === 'string' && /^[\w-]+$/.test(value),
  },
};

/** `proxy`: a named one, which did not say for whom. `forwarder`: not named, but it acts and lives like one. */
export type Role = 'client' | 'proxy' | 'forwarder';

const MOST_HOPS = 16;
const isInside = within(['private', '127.0.0.1', '::1']);

/**
 * Returns a function that says who sent a request. `describe` is given the sender's canonical address and role.
 * For a direct peer it runs once a connection.
 */
export function senders<Sender>(
  { trustProxies, forwardedHeader }: Required<ProxyOptions>,
  describe: (address: string, role: Role) => Sender,
): (request: IncomingMessage) => Sender {
  const isTrusted = within(trustProxies);
  const header = forwardedHeader.toLowerCase();
  const addressIn = header === 'forwarded' ? addressInElement : addressInHop;
  const peers = new WeakMap<object, { sender: Sender; isProxy: boolean }>();

  return (request) => {
    const { socket } = request;
    let peer = peers.get(socket);
    if (!peer) {
      const address = peerOf(socket);
      const isProxy = isTrusted(address);
      const role = isProxy ? 'proxy' : header in request.headers && isInside(address) ? 'forwarder' : 'client';
      peers.set(socket, (peer = { sender: describe(address, role), isProxy }));
    }
    if (!peer.isProxy) return peer.sender;
    const hops = String(request.headers[header] ?? '').split(',');
    // Each proxy adds its own peer at the end. Whatever stands before the first stranger, that stranger wrote.
    for (const hop of hops.slice(-MOST_HOPS).reverse()) {
      const address = addressIn(hop);
      if (address === undefined) break;
      if (!isTrusted(address)) return describe(address, 'client');
    }
    return peer.sender;
  };
}

/** `203.0.113.7`, `203.0.113.7:4711`, `2001:db8::7` or `[2001:db8::7]:4711`. */
function addressInHop(hop: string): string | undefined {
  const text = hop.trim();
  const [, bracketed, withPort] = /^(?:\[(.+)\](?::\w+)?|([\d.]+):\w+)$/.exec(text) ?? [];
  return canonical(bracketed ?? withPort ?? text);
}

/** `for="[2001:db8::7]:4711";proto=https`, as in RFC 7239. */
function addressInElement(element: string): string | undefined {
  const pair = element.split(';').find((pair) => pair.trimStart().toLowerCase().startsWith('for='));
  return pair && addressInHop(pair.slice(pair.indexOf('=') + 1).replaceAll('"', ''));
}
