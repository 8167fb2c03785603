import { extname, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Cache } from '../analyzer/cache/cache.js';
import { revisionOf } from '../analyzer/cache/revision.js';
import { checksum } from '../analyzer/digest.js';
import type { LoweredFile } from '../analyzer/ir.js';
import { lowerOrRefuse } from '../analyzer/lower/index.js';
import type { Lowerer } from '../analyzer/project/modules.js';

/** A shorter file is lowered about as fast as its entry is read. */
const SHORTEST_STORED = 1000;

/**
 * Lowers a text once. The IR of the last `retains` characters of source stays in memory, and with a `folder` all of it
 * goes to disk, by content.
 */
export function cachingLowerer(retains: number, folder?: string): Lowerer {
  const recent = new LRUCache<string, { text: string; outcome: ReturnType<Lowerer> }>({
    maxSize: retains,
    sizeCalculation: ({ text }) => text.length + 1,
  });
  const cache = folder === undefined ? undefined : new Cache(join(folder, 'ir'), revisionOf('analyzer'));
  cache?.sweep();

  const throughDisk: Lowerer = (path, text) => {
    if (!cache || text.length < SHORTEST_STORED) return lowerOrRefuse(path, text);
    const key = checksum(text) + extname(path);
    const stored = cache.read(key);
    if (stored) return JSON.parse(stored) as LoweredFile;
    const outcome = lowerOrRefuse(path, text);
    if ('ir' in outcome) cache.write(key, JSON.stringify(outcome));
    return outcome;
  };

  return (path, text) => {
    const known = recent.get(path);
    if (known?.text === text) return known.outcome;
    // A file that changes while it is in memory is being edited, and this state of it will not be seen again.
    const outcome = (known ? lowerOrRefuse : throughDisk)(path, text);
    recent.set(path, { text, outcome });
    return outcome;
  };
}
