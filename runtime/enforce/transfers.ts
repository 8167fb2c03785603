// Reads and writes of a FIFO or a device, as steps that never block. Whoever drives them can stop between any two.
import fs, { type ObjectEncodingOptions } from 'node:fs';
import type { Method } from '../patch.js';
import type { KnownFile } from './known-files.js';

const { closeSync, openSync, readSync, readvSync, writeSync, constants } = fs;

/** Yields whenever it should be left alone for a moment. */
export type Steps<T> = Generator<void, T>;

export interface Transfer {
  /** How to open the file, if it is given by its path. */
  flags?: string | number;
  /** The arguments that the callback gets after its error; the first is what a synchronous call returns. */
  steps(descriptor: number, kind: KnownFile['kind']): Steps<unknown[]>;
  /** The names of those arguments, where a promise gives them as an object. */
  fields?: [string, string];
}

type Options = (ObjectEncodingOptions & { flag?: string | number }) | BufferEncoding | null | undefined;

const CHUNK_BYTES = 64 * 1024;
const DEFAULT_READ_BYTES = 16 * 1024;

/** By the name of the API; each takes the arguments that follow the file. */
export const TRANSFERS: Record<string, (...args: never[]) => Transfer | undefined> = {
  readFile: (options: Options) => ({
    flags: optionsOf(options).flag ?? 'r',
    *steps(descriptor, kind) {
      const chunks: Buffer[] = [];
      for (;;) {
        const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
        const length = yield* whenReady(descriptor, kind, readSync, [chunk]);
        if (length === 0) break;
        chunks.push(length === CHUNK_BYTES ? chunk : Buffer.from(chunk.subarray(0, length)));
        yield;
      }
      const { encoding } = optionsOf(options);
      return [encoding ? Buffer.concat(chunks).toString(encoding) : Buffer.concat(chunks)];
    },
  }),
  writeFile: (data: string | Uint8Array, options: Options) => writeAll(data, options, 'w'),
  appendFile: (data: string | Uint8Array, options: Options) => writeAll(data, options, 'a'),
  read: (...args: unknown[]) => {
    if (ArrayBuffer.isView(args[0])) return once(readSync, args, ['bytesRead', 'buffer']);
    const options = (args[0] ?? {}) as { buffer?: Buffer };
    return once(readSync, [options.buffer ?? Buffer.alloc(DEFAULT_READ_BYTES), options], ['bytesRead', 'buffer']);
  },
  readv: (...args: unknown[]) => once(readvSync, args, ['bytesRead', 'buffers']),
  write: (data: string | NodeJS.ArrayBufferView, ...rest: unknown[]) => ({
    fields: ['bytesWritten', 'buffer'],
    *steps(descriptor, kind) {
      const bytes = typeof data === 'string' ? Buffer.from(data, rest[1] as BufferEncoding) : partOf(data, rest);
      return [yield* writeFully(descriptor, kind, bytes), data];
    },
  }),
  writev: (buffers: Uint8Array[]) => ({
    fields: ['bytesWritten', 'buffers'],
    *steps(descriptor, kind) {
      return [yield* writeFully(descriptor, kind, Buffer.concat(buffers)), buffers];
    },
  }),
};

function optionsOf(options: Options): ObjectEncodingOptions & { flag?: string | number } {
  return typeof options === 'string' ? { encoding: options } : (options ?? {});
}

/** Anything but text or bytes is left to Node, which iterates or rejects it. */
function writeAll(data: string | Uint8Array, options: Options, defaultFlag: string): Transfer | undefined {
  if (typeof data !== 'string' && !ArrayBuffer.isView(data)) return undefined;
  const { encoding, flag = defaultFlag } = optionsOf(options);
  return {
    flags: flag,
    *steps(descriptor, kind) {
      const bytes = typeof data === 'string' ? Buffer.from(data, encoding ?? 'utf8') : data;
      yield* writeFully(descriptor, kind, bytes);
      return [];
    },
  };
}

/** The offset and length come as two arguments or in one object. */
function partOf(data: NodeJS.ArrayBufferView, [first, second]: unknown[]): Uint8Array {
  const range = (typeof first === 'object' && first) || { offset: first, length: second };
  const { offset, length } = range as { offset?: number | null; length?: number | null };
  return new Uint8Array(data.buffer, data.byteOffset + (offset ?? 0), length ?? data.byteLength - (offset ?? 0));
}

/** A blocking write does not return until all is written, and callers count on that. */
function* writeFully(descriptor: number, kind: KnownFile['kind'], bytes: Uint8Array): Steps<number> {
  let written = 0;
  while (written < bytes.byteLength) written += yield* whenReady(descriptor, kind, writeSync, [bytes, written]);
  return written;
}

function once(call: Method, args: unknown[], fields: [string, string]): Transfer {
  return {
    fields,
    *steps(descriptor, kind) {
      return [yield* whenReady(descriptor, kind, call, args), args[0]];
    },
  };
}

/** A device was opened not to block. A FIFO was not, so it is opened once more for each try. */
function* whenReady(descriptor: number, kind: KnownFile['kind'], call: Method, args: unknown[]): Steps<number> {
  const access = call === readSync || call === readvSync ? constants.O_RDONLY : constants.O_WRONLY;
  for (; ; yield) {
    const twin = kind === 'fifo' ? reopen(descriptor, access) : undefined;
    try {
      return call(twin ?? descriptor, ...args) as number;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    } finally {
      if (twin !== undefined) closeSync(twin);
    }
  }
}

function reopen(descriptor: number, access: number): number | undefined {
  try {
    return openSync(`/proc/self/fd/${descriptor}`, access | constants.O_NONBLOCK);
  } catch (error) {
    // No reader is left, so a write to the descriptor itself fails at once, with the error that Node would give.
    if ((error as NodeJS.ErrnoException).code === 'ENXIO') return undefined;
    throw error;
  }
}

/** Only Linux can open a descriptor a second time. */
export function canPoll({ kind }: KnownFile): boolean {
  return kind === 'device' || (kind === 'fifo' && process.platform === 'linux');
}

export function flagsFor({ kind }: KnownFile, flags: string | number = 'r'): string | number {
  if (kind !== 'device') return flags;
  if (typeof flags === 'number') return flags | constants.O_NONBLOCK;
  const access = flags.includes('+') ? constants.O_RDWR : flags.includes('r') ? constants.O_RDONLY : constants.O_WRONLY;
  return flags.includes('x') ? flags : access | constants.O_NONBLOCK;
}

export function isNonBlocking(flags: unknown): boolean {
  return typeof flags === 'number' && (flags & constants.O_NONBLOCK) !== 0;
}
