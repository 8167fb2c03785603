// A thread inside one of these calls cannot be asked where it is, so it says so first. That costs some tens of
// microseconds, which is spent only on calls that could be slow.
import childProcess from 'node:child_process';
import crypto from 'node:crypto';
import fs from 'node:fs';
import zlib from 'node:zlib';
import { apply, replace } from '../patch.js';
import { callNoted } from './loop.js';
import { ZLIB_CALLS } from './pool-calls.js';

type Test = (receiver: unknown, first: unknown, second: unknown) => boolean;

const FS_CALLS = 'appendFile copyFile cp fdatasync fsync open read readFile readdir readv rm write writeFile writev';
const CRYPTO_CALLS = 'argon2 checkPrime generateKeyPair generatePrime pbkdf2 scrypt';
const LARGE_BYTES = 64 * 1024;
const LARGE_ELEMENTS = 10_000;

export const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as object;
export const DIGESTING_CLASSES = ['Hash', 'Hmac', 'Sign', 'Verify', 'Cipheriv', 'Decipheriv'];

export function sizeOf(data: unknown): number {
  if (typeof data === 'string') return data.length;
  return ArrayBuffer.isView(data) || data instanceof ArrayBuffer ? data.byteLength : 0;
}

export function cryptoPrototype(className: string): object {
  return (Reflect.get(crypto, className) as { prototype: object }).prototype;
}

export function watchBlockingCalls(): void {
  const isLarge: Test = (_, data) => sizeOf(data) > LARGE_BYTES;
  const isLongSort: Test = (array, compare) => compare === undefined && (array as unknown[])?.length > LARGE_ELEMENTS;
  // Loggers write to stdout and stderr at every request.
  note(fs, 'fs', synchronous(FS_CALLS.split(' ')), (_, file) => file !== 1 && file !== 2);
  note(childProcess, 'child_process', synchronous(['exec', 'execFile', 'spawn']));
  note(zlib, 'zlib', synchronous(ZLIB_CALLS));
  note(crypto, 'crypto', [...synchronous(CRYPTO_CALLS.split(' ')), 'createDiffieHellman']);
  note(crypto, 'crypto', ['randomBytes'], (_, size) => typeof size === 'number' && size > LARGE_BYTES);
  note(crypto, 'crypto', ['randomFillSync'], isLarge);
  note(crypto, 'crypto', ['hash', 'sign', 'verify'], (_, __, data) => sizeOf(data) > LARGE_BYTES);
  for (const name of DIGESTING_CLASSES) note(cryptoPrototype(name), `crypto.${name}`, ['update'], isLarge);
  note(JSON, 'JSON', ['parse'], (_, text) => sizeOf(text) > LARGE_BYTES);
  note(Array.prototype, 'Array', ['sort', 'toSorted'], isLongSort);
  note(TYPED_ARRAY, 'TypedArray', ['sort', 'toSorted'], isLongSort);
}

function synchronous(names: string[]): string[] {
  return names.map((name) => `${name}Sync`);
}

function note(owner: object, prefix: string, names: string[], couldBeSlow: Test = () => true): void {
  for (const name of names) {
    const api = `${prefix}.${name}`;
    replace(owner, name, (original) => {
      return function (this: unknown, ...args) {
        return couldBeSlow(this, args[0], args[1]) ? callNoted(api, original, this, args) : apply(original, this, args);
      };
    });
  }
}
