import { extname, join } from 'node:path';
import { Cache } from '../analyzer/cache/cache.js';
import { revisionOf } from '../analyzer/cache/revision.js';
import { checksum } from '../analyzer/digest.js';

/** A shorter file is lowered about as fast as its entry is read. */
const SHORTEST_STORED = 1000;

export const isWorthStoring = (text: string): boolean => text.length >= SHORTEST_STORED;

export const irCacheIn = (folder: string | undefined): Cache | undefined =>
  folder === undefined ? undefined : new Cache(join(folder, 'ir'), revisionOf('analyzer'));

/** A text is lowered the same wherever it is, but not in each language. */
export const irKeyOf = (path: string, text: string): string => checksum(text) + extname(path);
