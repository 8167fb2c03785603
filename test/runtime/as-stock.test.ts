// Code that does not time out must print the same on stock Node, watching and enforcing.
import { spawnSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { cleaningUp } from '../support/clean-up.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';
import { NODE, start, type Mode } from './support.js';

const PRELUDE = `const fs = require('fs'), util = require('util'), cp = require('child_process'), crypto = require('crypto');
const show = (value) => console.log(util.inspect(value, { depth: 5, breakLength: Infinity }));
const attempt = (work) => { try { return work(); } catch (error) { return [error.name, error.code, error.message]; } };
const mine = (error) => error.stack.split('\\n').filter((line) => !line.includes('node:'));
`;

const CASES: Record<string, string> = {
  'stack positions': `
    const a = () => b(); function b() { for (const x of [1]) if (x) return [x].map((y) => new Error('e'))[0]; }
    show(mine(a())); try { JSON.parse('{'); } catch (error) { show(mine(error)); }
    try { fs.readFileSync('missing'); } catch (error) { show(mine(error)); }
    show(mine(eval('(() => { for (;;) return new Error("evaluated"); })()')));
    show(mine(new Function('a', 'while (a) return new Error("compiled");')(1)));`,
  'async stacks': `
    async function outer() { await fs.promises.readFile('missing'); }
    await outer().catch((error) => show(mine(error)));`,
  'call sites': `
    const saved = Error.prepareStackTrace;
    Error.prepareStackTrace = (_, sites) => sites;
    const [site] = (() => { return (() => new Error().stack)(); })();
    Error.prepareStackTrace = (error, sites) => 'chained ' + saved(error, sites.slice(0, 1));
    show((() => new Error('x').stack)());
    Error.prepareStackTrace = saved;
    show([site.getColumnNumber(), site.getEnclosingColumnNumber(), site.getLineNumber(), site.constructor.name, String(site), typeof new Error().stack]);`,
  'the text of functions': `
    const work = (n) => { 'use strict'; while (n--) n; return [n].map((x) => /a/.exec(x)); }, short = (x) => x;
    show([String(work), String(short), String(class { m() { for (;;) {} } }), String(new Function('a', 'return a'))]);
    show([JSON.parse, RegExp.prototype.test, fs.readFile, Function.prototype.toString].map((f) => [f.name, f.length, String(f).length]));
    show(require('vm').runInNewContext('(' + work + ')(2)'));`,
  syntax: `
    function strict() { 'use strict'
      return this; }
    let i = 0; do i++; while (i < 2)
    outer: for (const a of [1, 2]) for (;;) continue outer
    if (i) while (i--); else i = 9;
    const object = () => ({ a: 1 }), none = null, named = () => function inner() {};
    class Base { exec() { return 1; } } class Child extends Base { constructor() { super(); } exec() { return super.exec(); } }
    const local = 5; class Function { constructor(text) { this.text = text; } }
    show([strict(), i, object(), none?.a.exec('x'), none?.exec('x'), named().name, new Child().exec(), typeof/a/.exec('a')]);
    show([eval('local + 1'), (0, eval)('typeof local'), eval('for (const x of [3]) x'), new Function('for (;;);')]);
    with (new Proxy({}, { has: (_, name) => name !== 'show' })) for (let n = 0; n < 1; n++) show((() => n)());`,
  regexes: `
    const long = 'ab.'.repeat(5000), doubtful = /(?:(?<w>\\w+)\\.)+$/, word = /(\\w+?-?)+?\\./g;
    show([doubtful.exec(long).groups, RegExp.$1, doubtful.test('ab.ab.ab.ab.ab.ab.!'), RegExp.$1]);
    show([word.exec(long)[0], word.lastIndex, word.exec(word.exec(long)[0])]);
    let calls = 0;
    show([long.replace(word, () => ++calls).length, calls, long.split(/(\\.+)+/, 3), [...long.matchAll(word)].length]);
    show([attempt(() => RegExp.prototype.test.call({}, 'a')), /undefined/.test(), attempt(() => /a/.test(Symbol()))]);
    show(['test', 'exec'].map((method) => /b/[method]('ab')));`,
  json: `
    let reads = 0;
    const cycle = {}; cycle.self = cycle;
    show([JSON.stringify({ get a() { return ++reads; }, b: new Date(0), c: { toJSON: () => 1 } }, null, 1), reads]);
    show([attempt(() => JSON.stringify(cycle)), JSON.stringify(new Proxy({ a: 1, b: 2 }, {}), ['a']), JSON.stringify()]);
    show([JSON.parse('"' + 'x'.repeat(3e7) + '"').length, JSON.parse('[1]', (_, value) => value)]);`,
  files: `
    fs.writeFileSync('file', 'text');
    const handle = await fs.promises.open('file');
    show(await util.promisify(fs.read)(handle.fd, Buffer.alloc(2), 0, 2, 0)); show(await handle.readFile('utf8')); await handle.close();
    show([attempt(() => fs.readFile('file', 'nonsense', () => {})), attempt(() => fs.readFile('file')), attempt(() => fs.openSync({}))]);
    show([await fs.promises.readFile(5.5).catch((error) => error.code), typeof fs.realpath.native, await util.promisify(fs.exists)('file')]);
    show(await new Promise((done) => fs.open('missing', (...results) => done(results.map(String)))));
    fs.promises.stat('missing'); show((await require('events').once(process, 'unhandledRejection'))[0].code);`,
  'a FIFO with a prompt peer, and devices': `
    const peer = (command) => new Promise((done) => cp.exec(command, (_, output) => done(output)));
    peer('echo one > fifo'); show(fs.readFileSync('fifo', 'utf8'));
    peer('echo two > fifo'); show(await fs.promises.readFile('fifo'));
    peer('echo three > fifo'); for await (const chunk of fs.createReadStream('fifo', 'utf8')) show(chunk);
    const counted = peer('wc -c < fifo'), descriptor = fs.openSync('fifo', 'w');
    show([fs.writeSync(descriptor, Buffer.alloc(3e5), 100), fs.writeSync(descriptor, 'é')]); fs.closeSync(descriptor); show(await counted);
    const joined = peer('cat fifo'); await fs.promises.writeFile('fifo', ['a', 'b']); show(await joined);
    fs.writeFileSync('copy.cjs', 'setImmediate(() => fs.writeFileSync("/dev/stdout", fs.readFileSync("/dev/stdin"))); const fs = require("fs");');
    show(await peer(['echo piped |', process.execPath, ...process.execArgv, 'copy.cjs | cat'].join(' ')));
    const zero = await fs.promises.open('/dev/zero'); show(await zero.read(Buffer.alloc(2, 1), 0, 2)); await zero.close();
    show([fs.readFileSync('/dev/null'), await fs.promises.writeFile('/dev/null', 'x')]);`,
  'crypto, zlib, dns and processes': `
    const zlib = require('zlib'), dns = require('dns'), data = Buffer.alloc(1e6, 'abc');
    show([crypto.pbkdf2Sync('a', 'b', 1e4, 8, 'sha256'), await util.promisify(crypto.scrypt)('a', 'b', 8)]);
    show([attempt(() => crypto.pbkdf2Sync('a', 'b', 1e9, 8, 'none')), attempt(() => crypto.scryptSync('a', 'b', 8, { N: 2 ** 30 }))[0]]);
    show(Object.keys(await util.promisify(crypto.generateKeyPair)('rsa', { modulusLength: 1024 })));
    show([zlib.gunzipSync(await util.promisify(zlib.gzip)(data)).equals(data), attempt(() => zlib.gunzipSync(data))]);
    show([await util.promisify(dns.lookup)('localhost', 4), await dns.promises.lookup('localhost', { all: true, family: 4 })]);
    show(attempt(() => dns.lookup('localhost', { family: 5 }, () => {})));
    show([cp.execFileSync('echo', { encoding: 'utf8' }), cp.spawnSync('echo', ['a']).stdout, cp.spawnSync('sleep', ['5'], { timeout: 20 }).error.code]);`,
  globals: `show([Object.keys(globalThis), Object.keys(Error), Object.keys(fs), process.listenerCount('uncaughtException')]);`,
};

const MODES = ['stock', 'watch', 'enforce'] as const;

async function outputOf(mode: Mode, files: Record<string, string>, entry: string, flags: string[] = []) {
  const app = start(mode, files, { entry, flags, timeoutMs: 20_000 });
  const { code, lines, errors, events } = await app.closed;
  return { code, errors, events, lines: lines.map((line) => line.replaceAll(app.root, '')) };
}

async function expectSame(files: Record<string, string>, entry: string, flags?: string[]) {
  const [stock, ...patched] = await Promise.all(MODES.map((mode) => outputOf(mode, files, entry, flags)));
  expect(stock).toMatchObject({ code: 0, errors: [] });
  expect(stock!.lines).not.toEqual([]);
  for (const output of patched) expect(output).toEqual(stock);
  return stock!.lines;
}

describe('in one program, since a start costs more than a case', () => {
  const inTurn = Object.entries(CASES).map(
    ([name, code]) => `console.log('## ${name}'); await (async () => {${code}\n})();`,
  );
  let outputs: Awaited<ReturnType<typeof outputOf>>[];
  beforeAll(async () => {
    const files = { 'app.cjs': `${PRELUDE}setImmediate(async () => {${inTurn.join('\n')}});` };
    outputs = await cleaningUp(() => Promise.all(MODES.map((mode) => outputOf(mode, files, 'app.cjs'))));
    for (const output of outputs) expect(output).toMatchObject({ code: 0, errors: [], events: [] });
  });

  test.each(Object.keys(CASES))('%s', (name) => {
    const [stock, ...patched] = outputs.map(({ lines }) =>
      lines
        .join('\n')
        .split(/^## /m)
        .find((part) => part.startsWith(`${name}\n`))
        ?.slice(name.length)
        .trim(),
    );
    expect(stock).toBeTruthy();
    expect(patched).toEqual([stock, stock]);
  });
});

test.concurrent.each([
  ['an ES module', 'app.mjs', ''],
  ['a file with a BOM and CRLF', 'app.cjs', '\ufeff\r\n'],
  ['an ES module with a BOM and CRLF', 'app.mjs', '\ufeff'],
  ['a file with a hashbang', 'app.cjs', '#!/usr/bin/env node\n'],
])('stack positions in %s', async (_, entry, start) => {
  const code = `${start}const f = () => { const g = () => new Error('😀'); return g(); };\r\nconst h = () => f();\r\n`;
  await expectSame({ [entry]: `${code}console.log(h().stack.split('\\n').slice(0, 4).join())` }, entry);
});

test('the order of ticks and promises, under the command', () => {
  const cwd = project({
    'app.cjs': `Promise.resolve().then(() => console.log('promise')); process.nextTick(console.log, 'tick');`,
  });
  const { stdout } = spawnSync(NODE, [COMMAND, 'run', '--enforce', 'app.cjs'], { cwd, encoding: 'utf8' });
  expect(stdout).toBe('tick\npromise\n');
});

test.concurrent('source maps', async () => {
  // Generated columns 0, 16 and 29 come from lines 1, 2 and 3.
  const map = { version: 3, sources: ['app.ts'], names: [], mappings: 'AAAA,gBACA,aACA' };
  const code = `const f = () => new Error(); console.log(f().stack.split('\\n')[1]);\n//# sourceMappingURL=app.map`;
  const lines = await expectSame({ 'app.cjs': code, 'app.map': JSON.stringify(map) }, 'app.cjs', [
    '--enable-source-maps',
  ]);
  expect(lines[0]).toContain('app.ts:2:1');
});

test.concurrent('the entry is still the main module, and imported CommonJS has its whole require', async () => {
  const files = {
    'app.cjs': `console.log(require.main === module); import('./other.cjs');`,
    'other.cjs': `console.log(typeof require.cache, typeof require.extensions, require('./data.json'));`,
    'data.json': '[1]',
  };
  await expectSame(files, 'app.cjs');
});
