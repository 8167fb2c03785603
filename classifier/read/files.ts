/** Opens what the user names: a file, a folder, a zip, a gzipped file, or standard input. */
import { createReadStream, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../analyzer/errors.js';
import type { Chunks } from './json-texts.js';

export interface InputFile {
  name: string;
  open(): Chunks | Promise<Chunks>;
}

export const STANDARD_INPUT = '-';

/** What is worth opening inside a folder or a zip. macOS leaves `._` twins of every file in both. */
export const looksLikeRecords = (path: string): boolean =>
  /\.(json|jsonl|ndjson)$/i.test(path) && !/(^|[\\/])\._[^\\/]*$/.test(path);

/** Setting up a stream costs more than reading a small file. */
export const SMALL_FILE = 2 ** 20;

export function assertExists(path: string): void {
  if (path !== STANDARD_INPUT && !statSync(path, { throwIfNoEntry: false })) {
    throw new InputError(`${path} does not exist`);
  }
}

export async function* filesAt(path: string): AsyncGenerator<InputFile> {
  if (path === STANDARD_INPUT) return yield { name: 'standard input', open: () => process.stdin };
  const stats = statSync(path);
  if (stats.isDirectory()) return yield* filesInFolder(path);
  // A pipe can be read only once, so there is no looking at its start.
  if (!stats.isFile()) return yield { name: path, open: () => createReadStream(path) };

  const start = Buffer.concat(await createReadStream(path, { end: 1 }).toArray()).toString('latin1');
  if (start === 'PK') {
    const { filesInZip } = await import('./zip.js');
    yield* filesInZip(path);
  } else if (start === '\x1f\x8b') {
    // The gunzip stream is destroyed with any error, so its reader hears of it.
    yield { name: path, open: () => pipeline(createReadStream(path), createGunzip(), () => {}) };
  } else yield plainFile(path);
}

function plainFile(path: string): InputFile {
  return { name: path, open: () => (statSync(path).size < SMALL_FILE ? [readFileSync(path)] : createReadStream(path)) };
}

async function* filesInFolder(folder: string): AsyncGenerator<InputFile> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.')) continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesInFolder(path);
    else if (looksLikeRecords(path) && (entry.isFile() || entry.isSymbolicLink())) yield plainFile(path);
    else if (entry.isFile() && /\.(zip|jsonl?\.gz)$/i.test(path)) yield* filesAt(path);
  }
}
