import type { IncomingMessage } from 'node:http';
import { RANGES } from '../addresses.js';
import { number, requireOrder, settle, strings, whole, type OptionTable } from '../options.js';
import { PROXY_OPTIONS, type ProxyOptions } from '../senders.js';

export interface AccountingOptions extends ProxyOptions {
  /** Names a request's client, before any middleware has run. Where it returns nothing, the address does. */
  key?: (request: IncomingMessage) => string | number | null | undefined;
  /** Never refused: addresses, ranges, `loopback` or `private`. */
  allow?: string[];
  /** Never refused: results of `key`. */
  allowKeys?: string[];
  /** IPv6 addresses that share this many bits are one client. Default 64. */
  ipv6Prefix?: number;
  /** The server is busy from when the loop or the pool is used above this share. Default 0.75. */
  busyAbove?: number;
  /** It stays so until both are used below this share. Default 0.35. */
  calmBelow?: number;
  /** How far back costs count. Default 3000. */
  windowMs?: number;
  /** How many times the cost of most other clients is far out of line. Default 10. */
  outlierFactor?: number;
  /** How long a client is refused the first time. It doubles at each return. Default 5000. */
  refuseMs?: number;
  /** Where the doubling ends, and how long a client must behave for it to start afresh. Default 600000. */
  maxRefuseMs?: number;
  /** How many clients are remembered. The cheapest are forgotten first. Default 10000. */
  maxClients?: number;
}

export type AccountingSettings = Required<AccountingOptions>;

const OPTIONS: OptionTable<AccountingSettings> = {
  ...PROXY_OPTIONS,
  key: { fallback: () => undefined, expected: 'a function', accepts: (value) => typeof value === 'function' },
  allow: RANGES,
  allowKeys: strings('strings'),
  ipv6Prefix: whole(64, 1, 128),
  busyAbove: number(0.75, 0, 1),
  calmBelow: number(0.35, 0, 1),
  windowMs: whole(3000, 600, 600_000),
  outlierFactor: number(10, 2, 1e6),
  refuseMs: whole(5000, 1),
  maxRefuseMs: whole(600_000, 1),
  maxClients: whole(10_000, 2, 1_000_000),
};

export function settleAccounting(owner: string, options: unknown): AccountingSettings {
  const settings = settle(owner, OPTIONS, options);
  requireOrder(owner, settings, ['calmBelow', 'busyAbove']);
  requireOrder(owner, settings, ['refuseMs', 'maxRefuseMs']);
  return settings;
}
