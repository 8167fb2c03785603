/** For each cost function, the work that it prices, on the slowest input known. */
import crypto from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import zlib from 'node:zlib';
import { NS as PAIR_NS } from '../analyzer/concrete/prices.js';
import * as ciphers from '../rules/crypto-cost/sinks.js';
import { parseMs, stringifyMs, stringifyTextMs } from '../rules/json-input/rule.js';
import { pairsMs } from '../rules/nested-loop/rule.js';
import { MEGABYTE as MB } from '../rules/rule.js';
import { BIG_NS, powerMs } from '../rules/unbounded-work/big-numbers.js';
import { NS, recursionNs } from '../rules/unbounded-work/rule.js';
import { brotliMs, deflateMs, expandMs } from '../rules/zlib-cost/rule.js';
import { installed } from './third-party.js';

export interface Workload {
  rule: string;
  work: string;
  estimateMs: number;
  /** Makes the input, and gives the work to time. */
  prepare: () => () => unknown;
}

type Row = [work: string, estimateMs: number, prepare: Workload['prepare']];

const require = installed(
  [
    { name: 'bcryptjs', version: '3.0.2' },
    { name: '@node-rs/argon2', version: '2.0.2' },
    { name: 'big.js', version: '7.0.1' },
    { name: 'crypto-js', version: '4.2.0' },
  ],
  join(tmpdir(), 'ehp-scan-cost'),
);
const bcrypt = require('bcryptjs') as { hashSync(text: string, rounds: number): string };
const argon2 = require('@node-rs/argon2') as { hashSync(text: string, options: object): string };
const cryptoJs = require('crypto-js') as { PBKDF2(text: string, salt: string, options: object): unknown };
const Big = require('big.js') as (number: number | string) => { toFixed(): string; pow(exponent: number): unknown };

const on =
  <T>(make: () => T, work: (input: T) => unknown): Workload['prepare'] =>
  () => {
    const input = make();
    return () => work(input);
  };
const alone = (work: () => unknown): Workload['prepare'] => on(() => undefined, work);
/** A search for primes takes a random time, so several are timed together. */
const repeated = (length: number, work: () => unknown): Workload['prepare'] =>
  alone(() => Array.from({ length }, work));

const tinyObjects = (bytes: number) => (): string => Buffer.from(`[${'{},'.repeat(bytes / 3)}0]`).toString();
const noise = (bytes: number) => (): string => crypto.randomBytes(bytes / 2).toString('hex');
const zeros = (bytes: number) => (): Buffer => Buffer.alloc(bytes, '0');
const numbers = (length: number) => (): number[] => Array.from({ length }, (_, index) => 10_000 + index);
const quickBrotli = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } };

const json: Row[] = [
  ['`JSON.parse`, 1 MB of tiny objects', parseMs(MB), on(tinyObjects(MB), JSON.parse)],
  ['`JSON.parse`, 5 MB of tiny objects', parseMs(5 * MB), on(tinyObjects(5 * MB), JSON.parse)],
  [
    '`JSON.stringify`, 2 MB of tiny objects',
    stringifyMs(2 * MB),
    on(() => JSON.parse(tinyObjects(2 * MB)()), JSON.stringify),
  ],
  ['`JSON.stringify`, 10 MB of text', stringifyTextMs(10 * MB), on(noise(10 * MB), JSON.stringify)],
];

const cryptography: Row[] = [
  [
    'PBKDF2-SHA512, 100,000 iterations',
    ciphers.pbkdf2Ms(1e5),
    alone(() => crypto.pbkdf2Sync('a', 'b', 1e5, 64, 'sha512')),
  ],
  ['scrypt, N = 16,384', ciphers.scryptMs(16_384), alone(() => crypto.scryptSync('a', 'b', 64))],
  ['bcryptjs, 10 rounds', ciphers.bcryptMs(10), alone(() => bcrypt.hashSync('a', 10))],
  [
    'Argon2, 3 passes over 64 MiB',
    ciphers.argon2Ms(3),
    alone(() => argon2.hashSync('a', { timeCost: 3, memoryCost: 65_536 })),
  ],
  [
    'crypto-js PBKDF2, 10,000 iterations',
    ciphers.scriptedPbkdf2Ms(1e4),
    alone(() => cryptoJs.PBKDF2('a', 'b', { iterations: 1e4 })),
  ],
  [
    '3 RSA keys of 2,048 bits',
    3 * ciphers.rsaMs(2048),
    repeated(3, () => crypto.generateKeyPairSync('rsa', { modulusLength: 2048 })),
  ],
  ['8 primes of 1,024 bits', 8 * ciphers.primeMs(1024), repeated(8, () => crypto.generatePrimeSync(1024))],
  [
    '4 Diffie-Hellman groups of 512 bits',
    4 * ciphers.safePrimeMs(512),
    repeated(4, () => crypto.createDiffieHellman(512)),
  ],
  ['`randomBytes`, 50 MB', ciphers.randomMs(50 * MB), alone(() => crypto.randomBytes(50 * MB))],
  [
    'SHA-256, 30 MB',
    ciphers.hashMs(30 * MB),
    on(zeros(30 * MB), (data) => crypto.createHash('sha256').update(data).digest()),
  ],
];

const compression: Row[] = [
  [
    '`gunzipSync` to 30 MB',
    expandMs(30 * MB),
    on(() => zlib.gzipSync(zeros(30 * MB)(), { level: 1 }), zlib.gunzipSync),
  ],
  [
    '`brotliDecompressSync` to 30 MB',
    expandMs(30 * MB),
    on(() => zlib.brotliCompressSync(zeros(30 * MB)(), quickBrotli), zlib.brotliDecompressSync),
  ],
  ['`gzipSync`, 1 MB', deflateMs(MB), on(noise(MB), zlib.gzipSync)],
  ['`brotliCompressSync`, 50 kB', brotliMs(50_000), on(noise(50_000), zlib.brotliCompressSync)],
];

function sumTo(rounds: number): number {
  let sum = 0;
  for (let round = 0; round < rounds; round++) sum += round;
  return sum;
}

function rollDice(rounds: number): number[] {
  const rolls = [];
  for (let round = 0; round < rounds; round++) rolls.push(Math.random());
  return rolls;
}

const fibonacci = (n: number): number => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

const unbounded: Row[] = [
  ['big.js, 2 million digits written out', 2 * BIG_NS.digit, alone(() => Big('1e2000000').toFixed())],
  ['big.js, 3 to the power of 20,000', powerMs(2e4), alone(() => Big(3).pow(2e4))],
  [
    'a `BigInt` to the power of 5 million',
    5 * BIG_NS.bit,
    on(
      () => 5_000_000n,
      (exponent) => 3n ** exponent,
    ),
  ],
  ['`Array.from`, 1 million elements', NS.element, alone(() => Array.from({ length: 1e6 }, (_, index) => index))],
  ['`Array(n).fill`, 5 million', 5 * NS.slot, alone(() => Array(5e6).fill(0))],
  ['`Buffer.alloc`, 50 MB, filled', 50 * NS.byte, alone(zeros(50 * MB))],
  ['`repeat`, 50 MB, then read', 50 * NS.byte, alone(() => 'a'.repeat(50 * MB).indexOf('b'))],
  ['a bare loop, 30 million rounds', 30 * NS.round, alone(() => sumTo(30e6))],
  ['a loop with two calls, 1 million rounds', NS.round + 2 * NS.callInRound, alone(() => rollDice(1e6))],
  ['Fibonacci by recursion, n = 32', recursionNs(32) / 1e6, alone(() => fibonacci(32))],
];

function countTwins(items: number[]): number {
  let twins = 0;
  for (let a = 0; a < items.length; a++) for (let b = 0; b < a; b++) if (items[a] === items[b]) twins++;
  return twins;
}

const nested: Row[] = [
  [
    '`indexOf` in `filter`, 10,000 items',
    pairsMs(1e4, 1e4, PAIR_NS.item),
    on(numbers(1e4), (all) => all.filter((item, index) => all.indexOf(item) === index)),
  ],
  [
    '`find` in `map`, 6,000 items',
    pairsMs(6e3, 6e3, PAIR_NS.round),
    on(numbers(6e3), (all) => all.map((item) => all.find((other) => other === item))),
  ],
  ['two loops, 6,000 items', pairsMs(6e3, 6e3, PAIR_NS.round), on(numbers(6e3), countTwins)],
  [
    'a spread in `reduce`, 6,000 items',
    pairsMs(6e3, 6e3, PAIR_NS.round),
    on(numbers(6e3), (all) => all.reduce<number[]>((kept, item) => [...kept, item], [])),
  ],
  [
    'an object spread in `reduce`, 1,200 keys',
    pairsMs(1200, 1200, PAIR_NS.key),
    on(numbers(1200), (all) => all.reduce((kept, item) => ({ ...kept, [`k${item}`]: item }), {})),
  ],
];

export const WORKLOADS: Workload[] = Object.entries({
  'json-input': json,
  'crypto-cost': cryptography,
  'zlib-cost': compression,
  'unbounded-work': unbounded,
  'nested-loop': nested,
}).flatMap(([rule, rows]) => rows.map(([work, estimateMs, prepare]) => ({ rule, work, estimateMs, prepare })));
