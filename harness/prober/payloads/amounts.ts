/** Inputs that are slow for a number in them, or for how much of them there is. */
import { createHash } from 'node:crypto';
import zlib from 'node:zlib';
import { bytesOf, ladder, MOST_BYTES, wrapped, type Payload } from '../payload.js';

const timesFour = (scale: number): number => scale * 4;

/** Small steps at first, for the numbers that are exponents; powers of two, which `scrypt` insists on, after that. */
const MAGNITUDES = [...ladder(4, 40, (number) => number + 2), ...ladder(64, 2 ** 32, timesFour)];

export const numbers = (): Payload[] => [
  { scales: MAGNITUDES, isNumber: true, slow: (number) => number, controls: () => [4, 1], written: String },
];

/** A few characters that spell a number with that many digits. */
export const exponents = (): Payload[] => [
  {
    scales: ladder(1000, 2 ** 28, timesFour),
    isNumber: true,
    slow: (digits) => `1e${digits}`,
    controls: (digits) => [`1${digits}`],
    written: (digits) => `'1e${digits}'`,
  },
];

export function loops(): Payload[] {
  const source = (rounds: string): string => `(function(){for(var i=0,s=0;i<${rounds};i++)s^=i;return(s)})()`;
  const expression: Payload = {
    scales: ladder(1000, 2 ** 34, timesFour),
    isNumber: true,
    slow: (rounds) => source(String(rounds)),
    controls: (rounds) => [source('1'.padEnd(String(rounds).length))],
    written: (rounds) => `'${source(String(rounds))}'`,
  };
  const holes = [['<%=', '%>'], ['#{', '}'], ['{{=', '}}'], ['${', '}'], ["'+", "+'"], ['"+', '+"'], ['p=', '']] as const; // prettier-ignore
  const range: Payload = { ...expression, slow: String, controls: () => ['1'], written: (rounds) => `'${rounds}'` };
  const liquid = wrapped(
    { ...range, scales: ladder(1000, 2 ** 24, timesFour) },
    '{% for i in (1..',
    ') %}{% endfor %}',
  );
  return [expression, ...holes.map(([before, after]) => wrapped(expression, before, after)), liquid];
}

export function collections(): Payload[] {
  const of = (make: (count: number) => string | unknown[] | Record<string, unknown>, written: string): Payload => ({
    scales: ladder(16, 2 ** 21, (count) => count * 2),
    slow: make,
    controls(count) {
      const value = make(count);
      const filler = 'a'.repeat(Math.max(1, bytesOf(value) - 10));
      return [typeof value === 'string' ? filler : Array.isArray(value) ? [filler] : { a: filler }];
    },
    written: (count) => written.replace('LIST', `Array.from({ length: ${count} }, (_, i) => i)`),
  });
  const list = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
  return [
    of(list, 'LIST'),
    of((count) => list(count).map(String), 'LIST.map(String)'),
    of((count) => list(count).map((id) => ({ id })), 'LIST.map((id) => ({ id }))'),
    of((count) => list(count).join(), 'LIST.join()'),
    of((count) => list(count).join(' '), "LIST.join(' ')"),
    of((count) => list(count).join('\n'), "LIST.join('\\n')"),
    of(
      (count) => Object.fromEntries(list(count).map((id) => [`k${id}`, 0])),
      "Object.fromEntries(LIST.map((i) => ['k' + i, 0]))",
    ),
  ];
}

/** Many small objects cost a parser far more than one string of their size. */
export function documents(): Payload[] {
  const text: Payload = {
    scales: ladder(16, MOST_BYTES / 4, timesFour),
    slow: (count) => `[${'{},'.repeat(count)}0]`,
    controls: (count) => [`["${'a'.repeat(3 * count - 1)}"]`],
    written: (count) => `'[' + '{},'.repeat(${count}) + '0]'`,
  };
  return [{ ...text, contentType: 'application/json' }, text];
}

export function bombs(): Payload[] {
  const levels = (depth: number, level: (index: number) => string): string =>
    Array.from({ length: depth }, (_, index) => level(index + 1)).join('');
  const yaml = (depth: number): string =>
    `a0: &a0 [0]\n${levels(depth, (n) => `a${n}: &a${n} [${`*a${n - 1},`.repeat(4)}]\n`)}`;
  const xml = (depth: number): string =>
    `<!DOCTYPE a [<!ENTITY a0 "0">${levels(depth, (n) => `<!ENTITY a${n} "${`&a${n - 1};`.repeat(4)}">`)}]><a>&a${depth};</a>`;
  return [yaml, xml].map((document) => ({
    scales: ladder(1, 16, (depth) => depth + 1),
    slow: document,
    controls: (depth) => [document(depth).replace(/[*&](?=a\d+[,;])/g, '_')],
    written: (depth) => JSON.stringify(document(depth)),
  }));
}

/** Text that no compressor can shorten, and that is the same each time. */
const noise = (bytes: number): Buffer => createHash('shake256', { outputLength: bytes }).digest();

export const incompressible = (): Payload[] => [
  {
    scales: ladder(64, MOST_BYTES / 2, timesFour),
    slow: (bytes) => noise(bytes).toString('hex'),
    controls: (bytes) => ['0'.repeat(2 * bytes)],
    written: (bytes) => `crypto.randomBytes(${bytes}).toString('hex')`,
  },
];

/** For code whose time the length alone may set. Then nothing of that size is harmless, and the control is short. */
export function lengths(): Payload[] {
  const scales = ladder(64, MOST_BYTES, (bytes) => bytes * 2);
  const text: Payload = {
    scales,
    slow: (bytes) => 'a'.repeat(bytes),
    controls: (bytes) => ['!'.repeat(bytes), 'a'],
    written: (bytes) => `'a'.repeat(${bytes})`,
  };
  const buffer: Payload = {
    scales,
    slow: (bytes) => Buffer.alloc(bytes, 'a'),
    controls: (bytes) => [Buffer.alloc(bytes), Buffer.from('a')],
    written: (bytes) => `Buffer.alloc(${bytes}, 'a')`,
  };
  return [text, buffer];
}

const COMPRESSORS = ['gzipSync', 'deflateSync', 'deflateRawSync', 'brotliCompressSync'] as const;
/** The quickest settings that still shrink zeros as far as they go. */
const QUICKLY = { strategy: zlib.constants.Z_RLE, params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } };

export function archives(): Payload[] {
  return COMPRESSORS.flatMap((name): Payload[] => {
    const made = new Map<number, Buffer>();
    const slow = (bytes: number): Buffer => {
      if (!made.has(bytes)) made.set(bytes, zlib[name](Buffer.alloc(bytes), QUICKLY));
      return made.get(bytes) as Buffer;
    };
    const control = (bytes: number): Buffer => {
      const { length } = slow(bytes);
      const framing = zlib[name](noise(length), QUICKLY).length - length;
      return zlib[name](noise(Math.max(1, length - framing)), QUICKLY);
    };
    const written = (bytes: number): string => `zlib.${name}(Buffer.alloc(${bytes}))`;
    const scales = ladder(2 ** 13, 2 ** 29, timesFour);
    return [
      { scales, slow, controls: (bytes) => [control(bytes)], written },
      {
        scales,
        slow: (bytes) => slow(bytes).toString('base64'),
        controls: (bytes) => [control(bytes).toString('base64')],
        written: (bytes) => `${written(bytes)}.toString('base64')`,
      },
    ];
  });
}
