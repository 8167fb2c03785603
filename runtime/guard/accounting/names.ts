// The names that costs are booked under.
import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { prefixOf, UNIX, within } from '../addresses.js';
import { senders } from '../senders.js';
import type { AccountingSettings } from './options.js';

export interface Client {
  name: string;
  /** Allowed, or no single client at all. */
  isExempt: boolean;
  /** Perhaps a proxy that nobody named. */
  isForwarder: boolean;
}

const LONGEST_NAME = 100;

export function clients(settings: AccountingSettings): (request: IncomingMessage) => Client {
  const isAllowed = within(settings.allow);
  const allowedKeys = new Set(settings.allowKeys);
  const keyOf = forgiving(settings.key);
  const senderOf = senders(settings, (address, role) => {
    const isProxy = role === 'proxy';
    const allowed = isAllowed(address);
    // An allowed address is booked apart, so that the rest of its prefix is not refused for what it does.
    const name = allowed || isProxy ? address : prefixOf(address, 32, settings.ipv6Prefix);
    return { name, allowed, isExempt: allowed || isProxy || address === UNIX, isForwarder: role === 'forwarder' };
  });

  return (request) => {
    const sender = senderOf(request);
    const key = sender.allowed ? undefined : keyOf(request);
    if (key === undefined) return sender;
    // Marked, so that no key can pass for somebody's address. Not cut, since long tokens often start alike.
    const name = key.length > LONGEST_NAME ? createHash('sha256').update(key).digest('base64url') : key;
    return { name: `key:${name}`, isExempt: allowedKeys.has(key), isForwarder: false };
  };
}

/** A request that trips the application's function must not end the process. */
function forgiving(key: AccountingSettings['key']): (request: IncomingMessage) => string | undefined {
  let hasWarned = false;
  return (request) => {
    try {
      const value: unknown = key(request) ?? '';
      if (typeof value === 'string' || typeof value === 'number') return String(value) || undefined;
      if (value instanceof Promise) value.catch(() => {});
      throw new TypeError(`it returned ${value instanceof Promise ? 'a promise' : typeof value}, not a string`);
    } catch (error) {
      if (!hasWarned) process.emitWarning(`ehp-scan: key() failed, so the address is used: ${String(error)}`);
      hasWarned = true;
      return undefined;
    }
  };
}
