import { join } from 'node:path';
import { Cache } from '../analyzer/cache/cache.js';
import { revisionOf } from '../analyzer/cache/revision.js';
import { outlineOf } from '../analyzer/outline.js';
import type { FunctionOutline } from '../analyzer/outline.js';
import type { Outliner } from '../classifier/triage/places.js';
import { irKeyOf } from './ir-cache.js';

/** Outlines a text once. TypeScript is loaded only for one that is not in the cache. */
export function cachingOutliner(cacheFolder: string | undefined): Outliner {
  const cache =
    cacheFolder === undefined ? undefined : new Cache(join(cacheFolder, 'outlines'), revisionOf('analyzer'));
  cache?.sweep();
  const known = new Map<string, FunctionOutline[]>();
  return async (path, text) => {
    const key = irKeyOf(path, text);
    let outline = known.get(key) ?? (JSON.parse(cache?.read(key) ?? 'null') as FunctionOutline[] | null);
    if (!outline) {
      const lowered = (await import('../analyzer/lower/index.js')).lowerOrRefuse(path, text);
      outline = 'ir' in lowered ? outlineOf(lowered.ir) : [];
      cache?.write(key, JSON.stringify(outline));
    }
    known.set(key, outline);
    return outline;
  };
}
