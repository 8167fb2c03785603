// One slow use of each API, in the paper's three layers. Each is the body of a function that is handed `done`, and
// may throw, call `done` with an error, or return a promise.

export const PRELUDE = `
const fs = require('fs'), fsp = fs.promises, crypto = require('crypto'), zlib = require('zlib'), dns = require('dns');
const cp = require('child_process'), vm = require('vm');
const evil = /^(a+)+$/, evils = /^(a+)+$/g, text = 'a'.repeat(60) + '!';
const bomb = (compress) => Buffer.concat(Array(3000).fill(compress(Buffer.alloc(1e6))));
const noise = (megabytes) => Buffer.alloc(megabytes * 1e6, crypto.randomBytes(5e5).toString('hex'));
const nested = (depth) => { let value = []; while (depth--) value = [value, value]; return value; };
/** Opens the FIFO with a peer that neither writes nor reads. */
const silentPeer = () => fs.openSync('fifo', fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
const rawBomb = () => {
  const block = zlib.deflateRawSync(Buffer.alloc(1e6), { finishFlush: zlib.constants.Z_FULL_FLUSH });
  return Buffer.concat(Array(3000).fill(block));
};
const zlibBomb = () => Buffer.concat([Buffer.from([0x78, 0x9c]), rawBomb()]);
const brotliBomb = () => zlib.brotliCompressSync(Buffer.alloc(5e8), { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 0 } });
`;

/** `input` is computed beforehand, and is not timed. */
export type SlowCall = [code: string, input?: string];

const plain = (...codes: string[]) => codes.map((code): SlowCall => [code]);

const zlibCalls = Object.entries({
  gunzip: 'bomb(zlib.gzipSync)',
  unzip: 'bomb(zlib.gzipSync)',
  inflate: 'zlibBomb()',
  inflateRaw: 'rawBomb()',
  brotliDecompress: 'brotliBomb()',
  gzip: 'noise(100)',
  deflate: 'noise(100)',
  deflateRaw: 'noise(100)',
  brotliCompress: 'noise(20)',
}).flatMap(([name, input]): SlowCall[] => [
  [`zlib.${name}Sync(input)`, input],
  [`zlib.${name}(input, done)`, input],
]);

const cryptoCalls = Object.entries({
  pbkdf2: `'a', 'b', 2e9, 32, 'sha256'`,
  scrypt: `'a', 'b', 32, { N: 16384, p: 5000, maxmem: 1e8 }`,
  generateKeyPair: `'rsa', { modulusLength: 16384 }`,
  generatePrime: `4096, { safe: true }`,
  checkPrime: `2n ** 9689n - 1n`,
}).flatMap(([name, args]) => plain(`crypto.${name}Sync(${args})`, `crypto.${name}(${args}, done)`));

const fileCalls = Object.entries({
  readFile: `'fifo'`,
  writeFile: `'fifo', 'x'`,
  appendFile: `'fifo', 'x'`,
  open: `'fifo', 'r'`,
  copyFile: `'fifo', 'copy'`,
}).flatMap(([name, args]) =>
  plain(`fs.${name}Sync(${args})`, `fs.${name}(${args}, done)`, `return fsp.${name}(${args})`),
);

const reading = `(silentPeer(), fs.openSync('fifo', 'r'))`;

export const SLOW_CALLS: Record<string, SlowCall[]> = {
  regexes: plain(
    'evil.test(text)',
    'evil.test([text])',
    'evil.exec(text)',
    'text.match(evil)',
    'text.match(evils)',
    '[...text.matchAll(evils)]',
    `text.replace(evil, '')`,
    `text.replace(evils, () => '')`,
    `text.replaceAll(evils, '')`,
    'text.search(evil)',
    'text.split(evil)',
    `text.match('^(a+)+$')`,
    `text.search('^(a+)+$')`,
    `new RegExp('^(a+)+$', 'y').exec(text)`,
    `new (class extends RegExp {})('^(a+)+$').test(text)`,
    `new RegExp('^.*.*.*x').test('a'); new RegExp('^.*.*.*x', 's').test('\\n'.repeat(1e4))`,
    'evil[Symbol.match](text)',
    'RegExp.prototype.test.call(evil, text)',
    'RegExp.prototype.exec.call(evil, text)',
    'Reflect.apply(RegExp.prototype.exec, evil, [text])',
    'const { exec } = RegExp.prototype; exec.call(evil, text)',
    '[text].map(evil.exec.bind(evil))',
    `for (const method of ['exec']) evil[method](text)`,
    '({ evil })?.evil.exec(text)',
    `/\\s+$/.test(' '.repeat(1e6) + 'x')`,
    `/(?:|){60}x/.test('y') || /(?:a|a){60}b/.test(text)`,
  ),
  json: [['JSON.parse(input)', `'[' + '{},'.repeat(2e7) + '0]'`], ['JSON.stringify(nested(40))']],
  files: [
    ...fileCalls,
    ...plain(
      `fs.createReadStream('fifo').on('error', done).resume()`,
      `fs.createWriteStream('fifo').on('error', done).end('x')`,
      `silentPeer(); fs.readFileSync('fifo')`,
      `silentPeer(); fs.readFile('fifo', done)`,
      `silentPeer(); fs.writeFile('fifo', Buffer.alloc(1e6), done)`,
      `silentPeer(); fs.createReadStream('fifo').on('error', done).resume()`,
      `silentPeer(); fs.createWriteStream('fifo').on('error', done).end(Buffer.alloc(1e6))`,
      `silentPeer(); return fsp.open('fifo').then((file) => (globalThis[Symbol()] = file).read())`,
      `silentPeer(); return fsp.open('fifo').then((file) => (globalThis[Symbol()] = file).readFile())`,
      `fs.readFileSync('/dev/urandom')`,
      `fs.readFile('/dev/random', done)`,
    ),
    ['fs.readSync(input, Buffer.alloc(1))', reading],
    ['fs.read(input, done)', reading],
    ['fs.readv(input, [Buffer.alloc(1)], done)', reading],
  ],
  crypto: [
    ...cryptoCalls,
    ...plain(
      'crypto.createDiffieHellman(4096)',
      'crypto.randomBytes(2e9)',
      'crypto.randomBytes(2e9, done)',
      'crypto.randomFillSync(Buffer.alloc(2e9))',
      `crypto.createHash('sha256').update(Buffer.alloc(2e9))`,
      `crypto.createHmac('sha256', 'k').update(Buffer.alloc(2e9))`,
      `return crypto.subtle.importKey('raw', Buffer.from('a'), 'PBKDF2', false, ['deriveBits']).then((key) => crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-256', salt: Buffer.from('b'), iterations: 2e9 }, key, 256))`,
    ),
  ],
  zlib: zlibCalls,
  processes: plain(
    `cp.execSync('exec sleep 600')`,
    `cp.execFileSync('sleep', ['600'])`,
    `cp.spawnSync('sleep', ['600'], {})`,
  ),
  application: [
    ...plain(
      'for (;;);',
      'while (true) {}',
      'do {} while (true)',
      'for (const _ of (function* () { for (;;) yield; })());',
      'const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2)); fib(80)',
      'function walk(list) { list.forEach(walk); } walk(nested(60))',
      `let built = ''; for (let i = 0; ; i++) built = (built + i).slice(-1e4);`,
      'return (async () => { for (;;) await null; })()',
      `eval('for (;;);')`,
      `(0, eval)('while (true) {}')`,
      `new Function('n', 'while (n);')(1)`,
      `const compile = Function; compile('with ({}) for (;;);')()`,
      `vm.runInNewContext('for (;;);')`,
      `vm.runInThisContext('for (;;);')`,
      'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)',
    ),
    ['input.sort((a, b) => a - b)', 'Array.from({ length: 5e6 }, Math.random)'],
    ['input.sort()', 'Array.from({ length: 3e6 }, Math.random)'],
    ['input.sort()', 'crypto.randomFillSync(new Uint32Array(4e7))'],
  ],
};

/** The system's resolver reads this file before it does anything else, so a FIFO holds it with no query sent. */
export const STUCK_RESOLVER = { RESOLV_HOST_CONF: 'fifo' };
export const SLOW_LOOKUPS = plain(`dns.lookup('localhost', done)`, `return dns.promises.lookup('localhost')`);
