import { LRUCache } from 'lru-cache';
import type { LoweredFile } from '../analyzer/ir.js';
import { lowerOrRefuse } from '../analyzer/lower/index.js';
import type { Lowerer } from '../analyzer/project/modules.js';
import type { Inbox } from './ahead.js';
import { irCacheIn, irKeyOf } from './ir-cache.js';

/**
 * Lowers a text once. The IR of the last `retains` characters of source stays in memory, and with a `folder` all of it
 * goes to disk, by content. The `inbox` has what another thread has lowered.
 */
export function cachingLowerer(retains: number, folder?: string, inbox?: Inbox): Lowerer {
  const recent = new LRUCache<string, { text: string; outcome: ReturnType<Lowerer> }>({
    maxSize: retains,
    sizeCalculation: ({ text }) => text.length + 1,
  });
  const cache = irCacheIn(folder);
  cache?.sweep();

  const throughDisk: Lowerer = (path, text) => {
    if (!(cache ?? inbox)) return lowerOrRefuse(path, text);
    const key = irKeyOf(path, text);
    const stored = inbox?.read(key) ?? cache?.read(key);
    if (stored) return JSON.parse(stored) as LoweredFile;
    const outcome = lowerOrRefuse(path, text);
    if ('ir' in outcome) cache?.write(key, JSON.stringify(outcome));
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
