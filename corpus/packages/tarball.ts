import { createReadStream, createWriteStream, existsSync, mkdirSync } from 'node:fs';
import { dirname, join, posix, win32 } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import type { Header } from 'tar-stream';
import { InputError } from '../../analyzer/errors.js';
import { isFile } from '../../analyzer/project/disk.js';

/** Of a tarball, packed or not. */
const MAX_BYTES = 512 * 2 ** 20;
const MAX_ENTRIES = 100_000;

const tooLarge = (name: string): InputError => new InputError(`${name} holds more than ${MAX_BYTES / 2 ** 20} MiB`);

/** A step of a pipeline that ends it once too much has passed. */
export function limited(name: string): (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer> {
  return async function* (chunks) {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > MAX_BYTES) throw tooLarge(name);
      yield chunk;
    }
  };
}

/**
 * Unpacks as npm does: without the top folder, and regular files only. Where npm passes over an entry that leads out
 * of the folder, this refuses the tarball. `name` is what errors call it.
 */
export async function unpackTarball(file: string, folder: string, name: string): Promise<void> {
  if (!isFile(file)) throw new InputError(`${name} ${existsSync(file) ? 'is not a regular file' : 'does not exist'}`);
  const entries = extract();
  const write = async (): Promise<void> => {
    let count = 0;
    for await (const entry of entries) {
      if (++count > MAX_ENTRIES) throw new InputError(`${name} holds more than ${MAX_ENTRIES} entries`);
      const path = placeOf(entry.header, name);
      if (path) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        await pipeline(entry, createWriteStream(join(folder, path)));
      } else entry.resume();
    }
  };
  const gunzip = createGunzip({ chunkSize: 2 ** 18 });
  const outcomes = await Promise.allSettled([
    write(),
    pipeline(createReadStream(file), gunzip, limited(name), entries),
  ]);
  // When one side fails, the other only sees its stream close.
  const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason as Error] : []));
  const error = errors.find(({ name }) => name === 'InputError') ?? errors[0];
  if (!error) return;
  const fault = 'syscall' in error ? 'cannot be unpacked' : 'is corrupt, or no gzipped tarball';
  throw error.name === 'InputError' ? error : new InputError(`${name} ${fault}: ${error.message}`, { cause: error });
}

/** Where an entry goes within the folder; nowhere, unless it is a file. */
function placeOf({ name: written, type, size, linkname }: Header, name: string): string | undefined {
  const parts = written.replace(/^(?:\.\/)+/, '').split(/[/\\]/);
  const path = parts.slice(parts.length > 1 ? 1 : 0).join('/');
  if (win32.isAbsolute(written) || parts.includes('..'))
    throw new InputError(`${name} would write outside its folder: it holds ${written}`);
  const linked = linkname && posix.join(type === 'symlink' ? posix.dirname(path) : '.', linkname);
  if (linked && (win32.isAbsolute(linkname) || linked.split('/')[0] === '..'))
    throw new InputError(`${name} would reach outside its folder: ${written} is a link to ${linkname}`);
  if (size > MAX_BYTES) throw tooLarge(name);
  // All that is published is the package, whatever a stray .gitignore says.
  return (type === 'file' || type === 'contiguous-file') && parts.at(-1) !== '.gitignore' ? path : undefined;
}
