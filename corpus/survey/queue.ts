/** The connection to the shared queue. BullMQ and ioredis are optional peers, and only this file loads them. */
import { setTimeout as sleep } from 'node:timers/promises';
import type * as BullMQ from 'bullmq';
import type { Redis } from 'ioredis';
import { InputError } from '../../analyzer/errors.js';
import type { Limits } from './protocol.js';

/** Raise the number when a job or its outcome changes shape, so that unlike releases never share work. */
export const QUEUE_NAME = 'ehp-scan-corpus-1';

const CONNECT_MS = 10_000;
const INSTALL = 'npm install bullmq@6 ioredis@6';

export interface Job {
  spec: string;
  limits: Limits;
}

export interface QueueLink {
  bullmq: typeof BullMQ;
  connection: Redis;
  /** The address without its password. */
  name: string;
}

/** A server that cannot be reached at first is an error. One that is lost later is waited for. */
export async function connect(url: string, onNotice?: (text: string) => void): Promise<QueueLink> {
  const name = nameOf(url);
  const [bullmq, { Redis }] = await loadPeers();
  const connection = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  let fault: Error | undefined;
  connection.on('error', (error: Error) => (fault = error));
  const silence = sleep(CONNECT_MS, undefined, { ref: false }).then(() =>
    Promise.reject(new Error('it does not answer')),
  );
  try {
    await Promise.race([connection.connect().then(() => connection.ping()), silence]);
    // ioredis goes on in database 0 if the one that is named does not exist.
    if (fault) throw fault;
  } catch (error) {
    connection.disconnect();
    const { message, code } = (fault ?? error) as NodeJS.ErrnoException;
    throw new InputError(`cannot use the queue at ${name}: ${message || code}`);
  }

  let isLost = false;
  connection.on('ready', () => (isLost = false));
  connection.on('reconnecting', () => {
    if (!isLost) onNotice?.(`Lost the queue at ${name}; waiting for it to come back.`);
    isLost = true;
  });
  return { bullmq, connection, name };
}

function nameOf(url: string): string {
  const { protocol, host, pathname } = URL.canParse(url) ? new URL(url) : ({} as Partial<URL>);
  if ((protocol === 'redis:' || protocol === 'rediss:') && host) return `${protocol}//${host}${pathname}`;
  throw new InputError('the queue is not an address such as redis://HOST:6379 or rediss://USER:PASSWORD@HOST');
}

async function loadPeers(): Promise<[typeof BullMQ, { Redis: typeof Redis }]> {
  const peers = await Promise.all([import('bullmq'), import('ioredis')]).catch((error: NodeJS.ErrnoException) => {
    if (!error.code?.endsWith('MODULE_NOT_FOUND')) throw error;
    throw new InputError(`a queue needs two more packages beside ehp-scan: ${INSTALL}`, { cause: error });
  });
  const [{ Queue }, { Redis }] = peers;
  if ('setGlobalRateLimit' in Queue.prototype && Redis !== undefined) return peers;
  throw new InputError(`a queue needs newer releases of two packages: ${INSTALL}`);
}
