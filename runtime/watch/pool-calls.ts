import crypto from 'node:crypto';
import dns from 'node:dns';
import fs from 'node:fs';
import zlib from 'node:zlib';
import { apply, wrap, type Method } from '../patch.js';
import { relayed } from '../relay.js';
import { originHere, Task, type Origin } from './pool.js';

// rm, cp, opendir and glob are many short tasks, which are watched one by one or not at all.
const FS_CALLS =
  `access appendFile chmod chown copyFile fchmod fchown fdatasync fstat fsync ftruncate futimes lchown link
  lstat lutimes mkdir mkdtemp open read readFile readdir readlink readv realpath rename stat statfs symlink truncate
  unlink utimes write writeFile writev`.split(/\s+/);
const HANDLE_CALLS = 'appendFile datasync read readFile readv stat sync truncate write writeFile writev'.split(' ');
const CRYPTO_CALLS =
  `argon2 checkPrime generateKey generateKeyPair generatePrime hkdf pbkdf2 randomBytes randomFill scrypt
  sign verify`.split(/\s+/);
const SUBTLE_CALLS = 'decrypt deriveBits deriveKey digest encrypt generateKey sign verify'.split(' ');
export const ZLIB_CALLS = `brotliCompress brotliDecompress deflate deflateRaw gunzip gzip inflate inflateRaw unzip
  zstdCompress zstdDecompress`.split(/\s+/);

let queuing: Task | undefined;
let streamOrigin: Origin | undefined;
const handleHooks: ((prototype: object) => void)[] = [];

/** The task whose API is being called at this moment. */
export function taskBeingQueued(): Task | undefined {
  return queuing;
}

/** Node does not export FileHandle, so its methods can be wrapped only once one has been opened. */
export function onFileHandleClass(hook: (prototype: object) => void): void {
  handleHooks.push(hook);
}

export function watchPoolCalls(): void {
  onFileHandleClass((prototype) => watchPromises(prototype, 'FileHandle', HANDLE_CALLS));
  wrap(fs.promises, 'open', async (open, receiver, args) => {
    const handle: unknown = await apply(open, receiver, args);
    if (handle) for (const hook of handleHooks.splice(0)) hook(Object.getPrototypeOf(handle) as object);
    return handle;
  });
  watchCallbacks(fs, 'fs', FS_CALLS);
  watchPromises(fs.promises, 'fs.promises', FS_CALLS);
  watchStreams('createReadStream', fs.ReadStream.prototype, ['_construct', '_read']);
  watchStreams('createWriteStream', fs.WriteStream.prototype, ['_construct', '_write', '_writev']);
  watchCallbacks(dns, 'dns', ['lookup', 'lookupService']);
  watchPromises(dns.promises, 'dns.promises', ['lookup', 'lookupService']);
  watchCallbacks(crypto, 'crypto', CRYPTO_CALLS);
  watchPromises(Object.getPrototypeOf(crypto.subtle) as object, 'crypto.subtle', SUBTLE_CALLS);
  watchCallbacks(zlib, 'zlib', ZLIB_CALLS);
}

function watchCallbacks(owner: object, prefix: string, names: string[]): void {
  for (const name of names) {
    const api = `${prefix}.${name}`;
    wrap(owner, name, (original, receiver, args) => {
      const last = args.findLastIndex((arg) => arg !== undefined);
      const callback = args[last];
      if (queuing || typeof callback !== 'function') return apply(original, receiver, args);
      const task = new Task(streamOrigin ?? originHere(api), callback as Method, args[0]);
      args[last] = relayed(function (this: unknown, ...results: unknown[]) {
        if (task.finish()) apply(callback, this, results);
      });
      return queue(task, original, receiver, args);
    });
  }
}

function watchPromises(owner: object, prefix: string, names: string[]): void {
  for (const name of names) {
    const api = `${prefix}.${name}`;
    wrap(owner, name, (original, receiver, args) => {
      if (queuing || args.some(isDataSource)) return apply(original, receiver, args);
      let settle!: [(value: unknown) => void, (error: unknown) => void];
      const outcome = new Promise((...functions) => (settle = functions));
      const task = new Task(streamOrigin ?? originHere(api), settle[1], args[0]);
      task.isAwaited = true;
      const work = queue(task, original, receiver, args) as Promise<unknown> | undefined;
      // Once the task has failed, its own late outcome must not overtake the TimeoutError.
      const finished = (value: unknown): unknown => (task.finish() ? value : outcome.catch(() => {}));
      const threw = (error: unknown): unknown => (task.finish() ? Promise.reject(error) : outcome.catch(() => {}));
      work?.then(finished, threw).then(...settle);
      return outcome;
    });
  }
}

/** `writeFile(path, upload)` lasts as long as the upload does, and holds no worker while it waits. */
function isDataSource(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
}

function queue(task: Task, original: Method, receiver: unknown, args: unknown[]): unknown {
  let accepted = false;
  queuing = task;
  try {
    const result = apply(original, receiver, args);
    accepted = true;
    return result;
  } finally {
    queuing = undefined;
    if (!accepted) task.finish();
  }
}

/** A stream queues its tasks from Node's own callbacks, so they are put down to the call that made it. */
function watchStreams(factory: string, prototype: object, steps: string[]): void {
  const origins = new WeakMap<object, Origin>();
  wrap(fs, factory, (create, receiver, args) => {
    const stream = apply(create, receiver, args) as object;
    origins.set(stream, originHere(`fs.${factory}`));
    return stream;
  });
  for (const step of steps) {
    wrap(prototype, step, (original, stream, args) => {
      streamOrigin = origins.get(stream as object);
      try {
        return apply(original, stream, args);
      } finally {
        streamOrigin = undefined;
      }
    });
  }
}
