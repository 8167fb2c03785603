import { extname, join } from 'node:path';
import { Cache } from '../analyzer/cache/cache.js';
import { revisionOf } from '../analyzer/cache/revision.js';
import { checksum } from '../analyzer/digest.js';

export const irCacheIn = (folder: string | undefined): Cache | undefined =>
  folder === undefined ? undefined : new Cache(join(folder, 'ir'), revisionOf('analyzer'));

/** A text is lowered the same wherever it is, but not in each language. */
export const irKeyFor = (path: string, textChecksum: string): string => textChecksum + extname(path);

export const irKeyOf = (path: string, text: string): string => irKeyFor(path, checksum(text));

/** A text's IR as JSON, from the cache or else into it. Only the second loads the parser. Undefined if that refuses it. */
export async function irJsonOf(path: string, text: string, cache: Cache | undefined): Promise<string | undefined> {
  const key = irKeyOf(path, text);
  const stored = cache?.read(key);
  if (stored !== undefined) return stored;
  const lowered = (await import('../analyzer/lower/index.js')).lowerOrRefuse(path, text);
  if (!('ir' in lowered)) return undefined;
  const json = JSON.stringify(lowered);
  cache?.write(key, json);
  return json;
}
