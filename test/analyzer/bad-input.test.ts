import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { ScanResult } from '../../api/index.js';
import { ehpScanHere } from '../support/command-here.js';
import { COMMAND, ehpScan } from '../support/command.js';
import { project } from '../support/project.js';
import { scanFiles } from '../support/scenarios.js';

const server = (handler = 'res.send(fs.readFileSync(req.query.file));') => `const express = require('express');
const fs = require('node:fs');
const app = express();
app.get('/a', (req, res) => {
  ${handler}
});
`;
const SERVER = server();
const FINDING = { rule: 'file-read', line: 5, column: 15, lifelines: ['GET /a'] };

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
const run = (cwd: string, ...args: string[]) => ehpScan(['--no-cache', ...args], { cwd, timeout: 400_000 });

/** Scans a folder that holds SERVER, which must still be reported, through the command, which can be ended if it hangs. */
function coverageOf(cwd: string) {
  const { status, stdout, stderr } = run(cwd, '--format', 'json');
  expect(status, stderr).toBe(1);
  const { findings, coverage } = JSON.parse(stdout) as ScanResult;
  expect(findings).toMatchObject([FINDING]);
  return { ...coverage, reasons: Object.fromEntries(coverage.skipped.map(({ file, reason }) => [file, reason])) };
}

describe('is ordinary', () => {
  test.each<[string, string, string | Buffer]>([
    ['a BOM', 'app.js', `\ufeff${SERVER}`],
    ['CRLF', 'app.js', SERVER.replaceAll('\n', '\r\n')],
    ['UTF-16', 'app.js', utf16(SERVER)],
    ['big-endian UTF-16', 'app.js', utf16(SERVER).swap16()],
    ['a Latin-1 comment', 'app.js', Buffer.from(`/* café */ ${SERVER}`, 'latin1')],
    ['a shebang', 'app.js', `#!/usr/bin/env node\n${SERVER.replace('\n', ' ')}`],
    ['a shebang after a BOM', 'app.js', `\ufeff#!/usr/bin/env node\n${SERVER.replace('\n', ' ')}`],
    [
      'a Flow annotation',
      'app.js',
      `${SERVER.replace('(req, res)', '(req: {| query: any |}, res: ?Res)')}opaque type Id = string;`,
    ],
    ['a path with spaces and accents', 'mes clés/café 100% [v2].js', SERVER],
  ])('%s', async (_, file, content) => {
    const { findings, coverage } = await scanFiles({ [file]: content });
    expect(findings).toMatchObject([{ ...FINDING, file }]);
    expect(coverage.skipped).toEqual([]);
  });

  test.each([
    ['UTF-8', (text: string) => text],
    ['UTF-8 with a BOM', (text: string) => `\ufeff${text}`],
    ['UTF-16', utf16],
  ])('a tsconfig with comments, a package.json and a .gitignore in %s', async (_, saved) => {
    const { findings, lifelines, coverage } = await scanFiles({
      'package.json': saved('{\r\n"name": "shop", "private": true\r\n}'),
      '.gitignore': saved('old\r\n'),
      'tsconfig.json': saved('// aliases\r\n{ "compilerOptions": { /* here */ "paths": { "@/*": ["./lib/*"], }, }, }'),
      'app.ts': server("require('@/files').read(req.query.file);"),
      'lib/files.ts': "import fs from 'fs';\nexport const read = (name: string) => fs.readFileSync(name);",
      'old/app.js': SERVER,
    });
    expect(findings).toMatchObject([{ rule: 'file-read', file: 'lib/files.ts' }]);
    expect([lifelines[0]?.package, coverage.skipped]).toEqual(['shop', []]);
  });
});

describe('is named, and the rest is scanned', () => {
  test('a syntax error', async () => {
    const { findings, coverage } = await scanFiles({ 'app.js': `${SERVER}function ( {` });
    expect(findings).toMatchObject([FINDING]);
    expect(coverage.skipped).toEqual([{ file: 'app.js', reason: expect.stringContaining('syntax error on line 7') }]);
  });

  test.each([
    ['package.json', '{ "name": '],
    ['package.json', 'null'],
    ['tsconfig.json', '{ "compilerOptions": { "paths": '],
    ['noise.js', Buffer.from(Array.from({ length: 4096 }, (_, index) => (index * 167) % 256))],
  ])('a damaged %s', async (file, content) => {
    const { findings, coverage } = await scanFiles({ 'app.js': SERVER, [file]: content });
    expect(findings).toMatchObject([FINDING]);
    expect(coverage.skipped).toMatchObject([{ file }]);
  });

  test('loops of links, and FIFOs, imported or not', () => {
    const root = project({
      'app.js': `${SERVER}require('./x'); require('./ping'); require('./lib/up/lib/up/app');`,
      'lib/a.js': '',
    });
    symlinkSync('..', join(root, 'lib/up'));
    symlinkSync('pong.js', join(root, 'ping.js'));
    symlinkSync('ping.js', join(root, 'pong.js'));
    execFileSync('mkfifo', ['x.js', '.gitignore', 'tsconfig.json', 'lib/package.json'], { cwd: root });
    expect(coverageOf(root).reasons).toEqual({
      'ping.js': 'a link that leads to no regular file',
      'pong.js': 'a link that leads to no regular file',
      'x.js': 'not a regular file',
    });
  });

  test('files and folders that may not be read', () => {
    const unreadable = ['.gitignore', 'private', 'secret.js', 'tsconfig.json'];
    const root = project({
      'app.js': SERVER,
      'secret.js': '',
      'private/a.js': '',
      '.gitignore': '',
      'tsconfig.json': '{}',
    });
    for (const name of unreadable) chmodSync(join(root, name), 0);
    // Root reads anything, unless it gives that up.
    const unprivileged = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
    const [program, ...args] = [
      ...unprivileged,
      process.execPath,
      COMMAND,
      '--no-cache',
      '--format=json',
      '--fail-on=never',
    ];
    try {
      const { findings, coverage } = JSON.parse(
        execFileSync(program!, args, { cwd: root, encoding: 'utf8', stdio: 'pipe' }),
      );
      expect(findings).toMatchObject([FINDING]);
      expect(coverage.skipped).toEqual(unreadable.map((file) => ({ file, reason: expect.stringContaining('EACCES') })));
    } finally {
      chmodSync(join(root, 'private'), 0o700);
    }
  });

  test('a 50 MB bundle', () => {
    const root = project({ 'app.js': `${SERVER}require('./bundle');`, 'bundle.js': 'var a=1;\n\n'.repeat(5e6) });
    expect(coverageOf(root).reasons).toEqual({ 'bundle.js': 'larger than 4 MiB' });
  });

  test('20,000 levels of nesting', () => {
    const nested = (open: string, close = '') => `x = ${open.repeat(20_000)}1${close.repeat(20_000)};`;
    const deep = {
      'parentheses.js': nested('(', ')'),
      'arrays.ts': nested('[', ']'),
      'objects.js': nested('{ a: ', '}'),
      'staggered.js': nested('[f(), ', ']'),
      'defaults.ts': nested('(a = f(), b = ', ')'),
      'templates.js': nested('`${', '}`'),
      'arrows.js': nested('() => '),
      'negations.js': nested('!'),
      'elements.jsx': nested('<a>', '</a>'),
      'generics.ts': nested('a<', '>'),
    };
    const { reasons } = coverageOf(project({ 'app.js': SERVER, ...deep }));
    expect(reasons).toEqual(
      Object.fromEntries(Object.keys(deep).map((file) => [file, expect.stringContaining('nested')])),
    );
  });

  test('a regex that cannot be decided', () => {
    const pattern = `/${'(?:'.repeat(20_000)}a+${')'.repeat(20_000)}$/`;
    const source = `new RegExp('(?:'.repeat(10_000) + 'a+' + ')'.repeat(10_000) + '$')`;
    const route = (regex: string) => server(`res.json(${regex}.test(req.query.q));`);
    const coverage = coverageOf(project({ 'app.js': SERVER, 'literal.js': route(pattern), 'built.js': route(source) }));
    expect([...coverage.undecided, ...coverage.skipped]).toMatchObject([
      { file: 'built.js', line: 5 },
      { file: 'literal.js' },
    ]);
  });
});

test('long chains of values, calls and imports are followed or named', () => {
  const chain = (length: number, link: (index: number) => string) =>
    Array.from({ length }, (_, index) => link(index)).join('\n');
  const modules = Array.from({ length: 3000 }, (_, index) => [
    `chain/${index}.js`,
    `module.exports = require('./${index + 1}');`,
  ]);
  const root = project({
    ...Object.fromEntries(modules),
    'app.js': SERVER,
    'values.js': server(
      `const v0 = req.query.q;\n${chain(10_000, (n) => `const v${n + 1} = v${n} + '';`)}\nv10000.repeat(2);`,
    ),
    'calls.js': `${server('f0(1);')}${chain(10_000, (n) => `function f${n}(a) { return f${n + 1}(a); }`)}`,
    'guards.js': server(`${chain(5000, (n) => `if (req.query.q === 'a${n}') return;`)}\nJSON.parse(req.query.q);`),
    'members.js': server(`res${'.status(200)'.repeat(20_000)};`),
    'sums.js': server(`res.send(req.query.q${" + 'a'".repeat(20_000)});`),
  });
  const { files, skipped } = coverageOf(root);
  expect(files + skipped.length).toBe(3006);
});

test.each<[string, Record<string, string>, string[], string]>([
  ['a missing target', {}, ['nowhere'], 'nowhere does not exist'],
  ['an unknown flag', { 'app.js': SERVER }, ['--quickly'], "unknown option '--quickly'"],
  ['a folder with no source', { 'notes.txt': '' }, [], 'holds no JavaScript or TypeScript source'],
  ['a folder of tests', { 'test/a.js': '' }, [], 'holds only tests'],
  ['a file of another kind', { 'notes.txt': '' }, ['notes.txt'], 'is not a JavaScript or TypeScript file'],
])('%s is exit 2 with the cause', async (_, files, args, cause) => {
  const { status, stdout, stderr } = await ehpScanHere(args, { cwd: project(files) });
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(cause)]);
});

test.each(['pretty', 'markdown', 'github', 'json'])(
  'no control character of the scanned code is printed as %s',
  async (format) => {
    const noise = '\x1bc\x07\x08\x9b31m\u202e';
    const handler = `/* ${noise} */ res.send(fs.readFileSync(req.query['${noise}']), /${noise}|\\s+$/.test(req.body.a));`;
    const root = project({
      'package.json': JSON.stringify({ name: `shop${noise}` }),
      [`app${noise}.js`]: server(handler).replace('/a', `/a${noise}`),
      [`broken${noise}.js`]: `<a${noise}>`,
    });
    const { status, stdout, stderr } = await ehpScanHere(['--format', format], { cwd: root });
    expect([status, stdout]).toEqual([1, expect.stringContaining('redos')]);
    expect((stdout + stderr).match(/(?!\n)[\p{Cc}\u202e]/gu)).toBeNull();
  },
);

test('nothing that is scanned is run', () => {
  const marks = (name: string) => `require('node:fs').writeFileSync(__dirname + '/${name}', '');`;
  const scripts = Object.fromEntries(['preinstall', 'prepare', 'start'].map((name) => [name, 'node mark.js']));
  const root = project({
    'package.json': JSON.stringify({ name: 'shop', main: 'app.js', scripts }),
    'tsconfig.json': JSON.stringify({ extends: './mark.js', compilerOptions: { plugins: [{ name: './mark.js' }] } }),
    'app.js': `${SERVER}new RegExp(require('./mark.js') + eval(${JSON.stringify(marks('ran'))})).test('');`,
    ...Object.fromEntries(
      ['mark.js', 'ehp-scan.config.js', 'next.config.js', '.pnp.cjs'].map((file) => [file, marks('ran')]),
    ),
    'node_modules/typescript/index.js': marks('../../ran'),
  });
  expect(run(root, '--deps').status).toBe(1);
  expect(existsSync(join(root, 'ran'))).toBe(false);
  execFileSync(process.execPath, ['mark.js'], { cwd: root });
  expect(existsSync(join(root, 'ran'))).toBe(true);
});
