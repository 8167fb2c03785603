import type { Endpoint, Sink } from '../../analyzer/query/index.js';

/** A function whose time a number sets: iterations, rounds, bits or bytes. */
export interface CostlySink extends Sink {
  /** Where that number is given. */
  work: Endpoint;
  /** The number where it is not given, or cannot be read. */
  usual: number;
  ms: (work: number) => number;
  /** Other numbers that make it as slow as the client likes. */
  scaledBy?: Endpoint[];
  /** It is meant to be slow, so any synchronous call is worth a finding, if only a low one. */
  derivesKey?: true;
  /** It runs on the event loop, whatever its name; for one with a callback, only when that is left out. */
  blocks?: 'always' | 'without a callback';
}

export const pbkdf2Ms = (iterations: number): number => iterations / 2000;
export const scriptedPbkdf2Ms = (iterations: number): number => iterations / 35;
export const argon2Ms = (passes: number): number => 60 * passes;
export const scryptMs = (cost: number): number => cost / 330;
export const bcryptMs = (rounds: number): number => 2 ** rounds / 15;
export const rsaMs = (bits: number): number => 200 * (bits / 2048) ** 3.5;
export const primeMs = (bits: number): number => rsaMs(2 * bits) / 2;
export const safePrimeMs = (bits: number): number => 15 * rsaMs(2 * bits);
export const randomMs = (bytes: number): number => bytes / 1e6;
export const hashMs = (bytes: number): number => bytes / 6e5;

const BCRYPT = '{bcrypt,bcryptjs,bcrypt-nodejs,bcrypt-ts,@node-rs/bcrypt}';
const ARGON2 = '{argon2,@node-rs/argon2}';

export const COSTLY: CostlySink[] = [
  { api: 'crypto:pbkdf2{,Sync}', work: '2', usual: 100_000, ms: pbkdf2Ms, scaledBy: ['3'], derivesKey: true },
  {
    api: 'crypto:scrypt{,Sync}',
    work: '3.N',
    usual: 16_384,
    ms: scryptMs,
    scaledBy: ['2', '3.cost', '3.p', '3.parallelization'],
    derivesKey: true,
  },
  { api: `${BCRYPT}:hash{,Sync}`, work: '1', usual: 10, ms: bcryptMs, derivesKey: true },
  { api: `${BCRYPT}:{compareSync,verifySync}`, work: '2', usual: 10, ms: bcryptMs, derivesKey: true },
  {
    api: `${ARGON2}:{hash,hashSync,verifySync}`,
    work: '1.timeCost',
    usual: 3,
    ms: argon2Ms,
    scaledBy: ['1.memoryCost'],
    derivesKey: true,
  },
  {
    api: 'crypto-js:PBKDF2',
    work: '2.iterations',
    usual: 250_000,
    ms: scriptedPbkdf2Ms,
    derivesKey: true,
    blocks: 'always',
  },
  { api: 'pbkdf2:pbkdf2Sync', work: '2', usual: 100_000, ms: pbkdf2Ms, derivesKey: true },
  { api: 'node-forge:pki.rsa.generateKeyPair', work: '0', usual: 2048, ms: rsaMs, blocks: 'without a callback' },
  { api: 'crypto:generateKeyPair{,Sync}', work: '1.modulusLength', usual: 256, ms: rsaMs },
  { api: 'crypto:generatePrime{,Sync}', work: '0', usual: 1024, ms: primeMs },
  { api: 'crypto:createDiffieHellman', work: '0', usual: 256, ms: safePrimeMs, blocks: 'always' },
  { api: 'crypto:{randomBytes,pseudoRandomBytes}', work: '0', usual: 32, ms: randomMs, blocks: 'without a callback' },
];

/** These go through their input on the event loop. */
export const DIGESTS = [
  { api: 'crypto:create{Hash,Hmac,Sign,Verify,Cipheriv,Decipheriv}().update', input: '0' },
  { api: 'crypto:hash', input: '1' },
];
