import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { apply, wrap, type Method } from '../patch.js';
import { sizeOf } from '../watch/blocking-calls.js';
import { taskBeingQueued, ZLIB_CALLS } from '../watch/pool-calls.js';
import { interruptibly } from './clock.js';
import { refuseIfDear, timeOf } from './pricing.js';

/** Deflate expands at most 1032 times, so this much input is a few milliseconds either way. */
const SMALL_BYTES = 2048;
const SAMPLE_BYTES = 16 * 1024;

export function guardZlib(): void {
  const compressors = ['brotliCompress', 'zstdCompress'].map(
    (name) => [name, Reflect.get(zlib, `${name}Sync`) as Method] as const,
  );

  for (const name of ZLIB_CALLS) {
    const isUnbounded = name.endsWith('Decompress');
    wrap(zlib, `${name}Sync`, (original, receiver, args) => {
      if (!isUnbounded && sizeOf(args[0]) <= SMALL_BYTES) return apply(original, receiver, args);
      return interruptibly(`zlib.${name}Sync`, () => apply(original, receiver, args));
    });
  }

  // These may take in all their input, in one native step, before they put out a byte. They are priced outside the
  // call that can be terminated, so that a refusal is never cut short.
  for (const [name, compress] of compressors) {
    const estimate = (data: string | Uint8Array, options: unknown): number => compressionCost(compress, data, options);
    for (const variant of [name, `${name}Sync`]) refuseIfDear(zlib, 'zlib', variant, estimate);
  }

  // `gunzip(data, callback)` feeds a hidden stream at once, which works in short steps and stops when destroyed.
  const streamPrototype = Object.getPrototypeOf(Object.getPrototypeOf(zlib.Gunzip.prototype)) as object;
  wrap(streamPrototype, '_transform', (transform, stream, args) => {
    const task = taskBeingQueued();
    if (task) task.abandon = () => (stream as Transform).destroy(new Error('abandoned'));
    return apply(transform, stream, args);
  });
}

function compressionCost(compress: Method, data: string | Uint8Array, options: unknown): number {
  const size = sizeOf(data);
  if (size <= 8 * SAMPLE_BYTES) return 0;
  const settings = typeof options === 'object' ? options : undefined;
  // From the middle, since a file's header is seldom like the rest. Setting up is paid only once.
  const sampleOf = (bytes: number): unknown => data.slice(size >> 1, (size >> 1) + bytes);
  const setUp = timeOf(() => compress(sampleOf(64), settings), 2);
  return ((timeOf(() => compress(sampleOf(SAMPLE_BYTES), settings), 2) - setUp) * size) / SAMPLE_BYTES;
}
