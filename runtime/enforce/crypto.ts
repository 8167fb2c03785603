import crypto, { type ScryptOptions } from 'node:crypto';
import type { Method } from '../patch.js';
import { cryptoPrototype, DIGESTING_CLASSES, sizeOf } from '../watch/blocking-calls.js';
import { rateOf, refuseIfDear, type Estimate } from './pricing.js';

const { checkPrimeSync, createHash, pbkdf2Sync, randomFillSync, scryptSync } = crypto;
const update: Method = crypto.Hash.prototype.update;
const argon2Sync = Reflect.get(crypto, 'argon2Sync') as (algorithm: string, parameters: object) => Buffer;

const LARGEST_ARGUMENT = 2 ** 31 - 1;
const SAMPLE_BYTES = 256 * 1024;
const MILLER_RABIN_ROUNDS = 64;
const DEFAULT_SCRYPT_MEMORY = 32 * 1024 * 1024;

export function guardCrypto(): void {
  const paired: Record<string, Estimate> = {
    pbkdf2: (_password, _salt, iterations, length, digest) => pbkdf2Cost(iterations, length, digest),
    scrypt: (_password, _salt, length, options) => scryptCost(length, options),
    argon2: (_algorithm, { memory, passes }) => memory * passes * argon2Rate(),
    generatePrime: (bits, options) => primeCost(bits, options?.safe === true),
    checkPrime: (candidate) => MILLER_RABIN_ROUNDS * powerCost(bitsOf(candidate)),
    generateKeyPair: (type, options) => keyPairCost(type, options),
    randomFill: (buffer, offset, size) =>
      randomCost(typeof size === 'number' ? size : sizeOf(buffer) - (typeof offset === 'number' ? offset : 0)),
  };
  for (const [name, estimate] of Object.entries(paired)) {
    for (const variant of [name, `${name}Sync`]) refuseIfDear(crypto, 'crypto', variant, estimate);
  }
  refuseIfDear(crypto, 'crypto', 'randomBytes', randomCost);
  refuseIfDear(crypto, 'crypto', 'createDiffieHellman', (bits) =>
    typeof bits === 'number' ? primeCost(bits, true) : 0,
  );
  for (const name of ['hash', 'sign', 'verify']) refuseIfDear(crypto, 'crypto', name, (_, data) => digestCost(data));
  for (const name of DIGESTING_CLASSES) refuseIfDear(cryptoPrototype(name), `crypto.${name}`, 'update', digestCost);

  const subtle = Object.getPrototypeOf(crypto.subtle) as object;
  refuseIfDear(subtle, 'crypto.subtle', 'deriveBits', (algorithm, _, bits) => derivationCost(algorithm, bits));
  refuseIfDear(subtle, 'crypto.subtle', 'deriveKey', (algorithm, _, key) =>
    derivationCost(algorithm, key.length ?? 256),
  );
  refuseIfDear(subtle, 'crypto.subtle', 'generateKey', (algorithm) => keyPairCost('rsa', algorithm));
  refuseIfDear(subtle, 'crypto.subtle', 'digest', (_, data) => digestCost(data));
}

function pbkdf2Cost(iterations: number, length: number, digest: string): number {
  if (iterations > LARGEST_ARGUMENT || length > LARGEST_ARGUMENT || iterations * length < 50_000) return 0;
  const blocks = Math.ceil(length / createHash(digest).digest().length);
  return (
    iterations * blocks * rateOf(`pbkdf2 ${digest.toLowerCase()}`, 2000, () => pbkdf2Sync('', '', 2000, 1, digest))
  );
}

function derivationCost(algorithm: { iterations: number; hash: string | { name: string } }, bits: number): number {
  const hash = typeof algorithm.hash === 'string' ? algorithm.hash : algorithm.hash.name;
  return pbkdf2Cost(algorithm.iterations, bits / 8, hash.replace('SHA-', 'sha'));
}

function scryptCost(length: number, options: ScryptOptions = {}): number {
  const cost = options.N || options.cost || 16384;
  const blockSize = options.r || options.blockSize || 8;
  const parallelization = options.p || options.parallelization || 1;
  // Node refuses these itself, and at once.
  if (128 * blockSize * (cost + parallelization) > (options.maxmem || DEFAULT_SCRYPT_MEMORY)) return 0;
  const rate = rateOf('scrypt', 1024 * 8, () => scryptSync('', '', 1, { N: 1024, r: 8 }));
  return cost * blockSize * parallelization * rate + pbkdf2Cost(1, length, 'sha256');
}

function argon2Rate(): number {
  const parameters = {
    message: 'message',
    nonce: 'a long nonce',
    parallelism: 1,
    tagLength: 4,
    memory: 2048,
    passes: 1,
  };
  return rateOf('argon2', 2048, () => argon2Sync('argon2id', parameters));
}

/** One modular exponentiation, whose cost grows with nearly the cube of the size. */
function powerCost(bits: number): number {
  if (bits > LARGEST_ARGUMENT) return 0;
  return rateOf('power', MILLER_RABIN_ROUNDS, () => checkPrimeSync(2n ** 521n - 1n)) * (bits / 521) ** 2.6;
}

/** The search is random, so this is its mean: the share of sieved candidates that are prime falls with their size. */
function primeCost(bits: number, safe: boolean): number {
  const candidates = bits / 20;
  return ((safe ? candidates ** 2 : candidates) + MILLER_RABIN_ROUNDS) * powerCost(bits);
}

function keyPairCost(type: string, options: { modulusLength: number; primeLength: number }): number {
  if (type === 'dh') return primeCost(options.primeLength, true);
  if (!options.modulusLength) return 0;
  return type === 'dsa' ? primeCost(options.modulusLength, false) : 2 * primeCost(options.modulusLength / 2, false);
}

function bitsOf(candidate: unknown): number {
  return typeof candidate === 'bigint' ? candidate.toString(16).length * 4 : sizeOf(candidate) * 8;
}

function digestCost(data: unknown): number {
  const size = sizeOf(data);
  if (size <= SAMPLE_BYTES) return 0;
  return size * rateOf('digest', SAMPLE_BYTES, () => update.call(createHash('sha256'), Buffer.alloc(SAMPLE_BYTES)));
}

function randomCost(size: number): number {
  if (size <= SAMPLE_BYTES || size > LARGEST_ARGUMENT) return 0;
  return size * rateOf('random', SAMPLE_BYTES, () => randomFillSync(Buffer.alloc(SAMPLE_BYTES)));
}
