/**
 * Shares a package's files between two threads. The one that analyses lowers them from the first on, and the calling
 * thread, which would only wait, from the last.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { receiveMessageOnPort } from 'node:worker_threads';
import type { MessagePort } from 'node:worker_threads';
import type { Snapshot } from '../analyzer/project/snapshot.js';
import { irCacheIn, irJsonOf, irKeyOf } from './ir-cache.js';

type Delivery = [key: string, json: string];

/** A longer file would hold up the caller's event loop, and running out of memory here would end the whole process. */
export const isQuickToLower = (text: string): boolean => text.length <= 100_000;

/** Goes on until the other end closes. What it cannot lower it leaves to that end, which reports why. */
export async function lowerAhead(
  paths: readonly string[],
  snapshot: Snapshot,
  port: MessagePort,
  cacheFolder: string | undefined,
): Promise<void> {
  const cache = irCacheIn(cacheFolder);
  let isWanted = true;
  port.once('close', () => (isWanted = false));
  for (const path of paths.toReversed()) {
    await nextTurn();
    if (!isWanted) return;
    const text = snapshot.answer(`text ${path}`).value;
    if (typeof text !== 'string' || !isQuickToLower(text)) continue;
    const json = await irJsonOf(path, text, cache);
    if (json !== undefined) port.postMessage([irKeyOf(path, text), json] satisfies Delivery);
  }
}

/** Receives, on the thread that analyses, what `lowerAhead` sends. */
export class Inbox {
  private readonly delivered = new Map<string, string>();
  private port: MessagePort | undefined;

  open(port: MessagePort | undefined): void {
    this.port = port;
  }

  /** Never waits. */
  read(key: string): string | undefined {
    for (let next; (next = this.port && receiveMessageOnPort(this.port));)
      this.delivered.set(...(next.message as Delivery));
    return this.delivered.get(key);
  }

  close(): void {
    this.port?.close();
    this.port = undefined;
    this.delivered.clear();
  }
}
