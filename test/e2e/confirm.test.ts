import { createRequire } from 'node:module';
import ts from 'typescript';
import { describe, expect, test } from 'vitest';
import { project } from '../support/project.js';
import { confirmations, installed, MANIFEST, serverWith, SLOW, start } from './confirm-support.js';

const express = (routes: string) => ({
  'server.js': `const express = require('express'), fs = require('fs'), path = require('path');
const app = express();
${routes}
app.listen(3000);`,
});

describe('a server', () => {
  test.each([
    ['redos', 'GET /a/INPUT/b', `app.get('/a/:name/b', (req, res) => res.json(${SLOW}.test(req.params.name)));`],
    ['redos', 'x-name: INPUT', `app.get('/', (req, res) => res.json(${SLOW}.test(req.headers['x-name'])));`],
    [
      'redos',
      '"bio":"INPUT"',
      String.raw`app.post('/', express.json(), (req, res) => {
        if (!req.body.email.includes('@')) return res.sendStatus(400);
        res.json(req.body.user.bio.replace(/\s+$/, ''));
      });`,
    ],
    [
      'regex-injection',
      '?q=INPUT',
      `app.get('/', (req, res) => {\nconst wanted = new RegExp(req.query.q);\nres.json(wanted.test('book')); });`,
    ],
    ['code-eval', '?sum=INPUT', `app.get('/', (req, res) => res.json(eval(req.query.sum)));`],
    [
      'unbounded-work',
      '?n=INPUT',
      `app.get('/', (req, res) => { let sum = 0;\nfor (let i = 0; i < req.query.n; i++)\nsum += i;\nres.json(sum); });`,
    ],
    [
      'nested-loop',
      '{"ids":"INPUT"}',
      `app.post('/', express.json({ limit: '1mb' }), ({ body: { ids } }, res) => res.json(ids.filter((id, at) => ids.indexOf(id) === at).length));`,
    ],
    ['json-input', 'body INPUT', `app.post('/', express.json({ limit: '50mb' }), (req, res) => res.end());`],
    [
      'crypto-cost',
      '?n=INPUT',
      `app.get('/', (req, res) => require('crypto').pbkdf2('a', 'b', Number(req.query.n), 32, 'sha256', () => res.end()));`,
    ],
    [
      'file-read',
      '?page=INPUT',
      `app.get('/', (req, res) => res.send(fs.readFileSync(path.join('pages', req.query.page + '.html'))));`,
    ],
    [
      'file-write',
      '?to=INPUT',
      `app.put('/', (req, res) => fs.writeFile(path.join('notes', req.query.to), 'a', () => res.end()));`,
    ],
    [
      'sync-io',
      '?word=INPUT',
      `app.get('/', (req, res) => res.send(require('child_process').execSync('echo ' + req.query.word)));`,
    ],
  ])('has its %s confirmed through %s', async (rule, sentAs, route) => {
    expect(await confirmations(installed(express(route)))).toMatchObject([
      { rule, status: 'confirmed', input: { sentAs: expect.stringContaining(sentAs) } },
    ]);
  });

  test('is sent no more than its source admits', async () => {
    const route = String.raw`app.post('/', express.json({ limit: '2kb' }), (req, res) => res.json(/\s+$/.test(req.body.text)));`;
    const found = await confirmations(installed(express(route)), '--min-severity', 'low');
    expect(found.filter(({ rule }) => rule === 'redos')).toMatchObject([
      { status: 'not-reproduced', reason: expect.stringMatching(/inputs of up to 2 kB$/) },
    ]);
  });

  test('that is compiled is followed through its source map', async () => {
    const source = `import http from 'node:http';\ntype Name = string;\n\n\nhttp.createServer((req, res) => {
      const name: Name = req.headers.from as Name; res.end(String(${SLOW}.test(name)));\n}).listen(80);`;
    const compilerOptions = { inlineSourceMap: true, sourceRoot: '../src/', module: ts.ModuleKind.CommonJS };
    const root = project({
      'package.json': MANIFEST.replace('server.js', 'dist/server.js'),
      '.gitignore': 'dist',
      'src/server.ts': source,
      'dist/server.js': ts.transpileModule(source, { fileName: 'server.ts', compilerOptions }).outputText,
    });
    expect(await confirmations(root, 'src/server.ts')).toMatchObject([{ status: 'confirmed' }]);
  });

  test('that needs a login says so, and is confirmed with the configured one, which stays out of the report', async () => {
    const files = {
      'package.json': '{ "private": true }',
      'server.js': serverWith(
        '',
        'if (!process.env.KEY || req.headers.key !== process.env.KEY) return res.writeHead(401).end();',
      ),
    };
    expect(await confirmations(project(files))).toMatchObject([
      { status: 'unsupported', reason: expect.stringContaining('needs a login') },
    ]);
    const confirm = { start: 'node server.js', env: { KEY: 'sesame' }, headers: { key: 'sesame' } };
    const found = await confirmations(project({ ...files, 'ehp-scan.config.json': JSON.stringify({ confirm }) }));
    expect(found).toMatchObject([{ status: 'confirmed' }]);
    expect(JSON.stringify(found)).not.toContain('sesame');
  });

  test.each([
    ['needs a build: ./dist/app is missing', "require('./dist/app');"],
    ['needs its dependencies installed: left-out is missing', "require('left-out');"],
    [
      'needs a database or another service: it tried to connect to ./db.sock',
      "require('net').connect('./db.sock'); process.exit(1);",
    ],
  ])('%s', async (reason, before) => {
    const root = project({ 'package.json': MANIFEST, 'server.js': serverWith(before) });
    expect(await confirmations(root)).toEqual([{ rule: 'redos', status: 'unsupported', reason }]);
  });

  test('that a package only exports a handler for is made by the harness', async () => {
    const code = `module.exports = (root) => (req, res) => require('fs').readFile(root + req.url, (_, data) => res.end(data));`;
    const root = project({ 'package.json': '{ "name": "files" }', 'index.js': code });
    expect(await confirmations(root)).toMatchObject([{ rule: 'file-read', status: 'confirmed', cutOff: true }]);
  });
});

describe('a library', () => {
  const library = (code: string) => project({ 'package.json': '{ "name": "words" }', 'index.js': code });

  test('gets a call, three rising times and an input that can be run as they are', async () => {
    const root = library(`exports.check = (options) => ${SLOW}.test(options.name);`);
    const [{ input, growth, ms, controlMs }] = (await confirmations(root)) as [
      Required<Awaited<ReturnType<typeof confirmations>>[0]>,
    ];
    expect(input).toMatchObject({ sentAs: 'exports.check({ name: INPUT })', module: 'index.js' });
    const sizes = growth.map(({ size }) => size);
    expect(sizes).toEqual([input.bytes - 5, input.bytes - 3, input.bytes]);
    expect(controlMs).toBeLessThan(ms);
    const run = new Function('exports', `const INPUT = ${input.value}; return [INPUT.length, ${input.sentAs}];`);
    expect(run(createRequire(import.meta.url)(root))).toEqual([input.bytes, false]);
  });

  test.each([
    ['a regex that it only exports', `exports.NAME = ${SLOW};`],
    ['the elements of a list', `module.exports = (names) => { for (const name of names) ${SLOW}.test(name); };`],
    [
      'an option that switches the regex on',
      `module.exports = (text, options) => options.strict === true && ${SLOW}.test(text);`,
    ],
    ['text that is trimmed first', String.raw`module.exports = (text) => text.trim().split(/ *, */);`],
    [
      'text that one call keeps for the next',
      `module.exports = class Name { constructor(text) { this.text = text; } isValid() { return ${SLOW}.test(this.text); } };`,
    ],
  ])('is confirmed through %s', async (_, code) => {
    expect(await confirmations(library(code))).toMatchObject([{ status: 'confirmed' }]);
  });

  test('is not blamed at one regex for the stall of another on the same line', async () => {
    const short = 'String.fromCharCode(...Buffer.from(text).subarray(0, process.argv.length))';
    const code = `module.exports = (text) => [${SLOW}.test(process.argv.length ? ${short} : text), ${SLOW}.test(text)];`;
    expect((await confirmations(library(code))).map(({ status }) => status).sort()).toEqual([
      'confirmed',
      'inconclusive',
    ]);
  });

  test('is not confirmed by a line that waits without working, as on a busy machine', async () => {
    const wait = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, text.length === 21 ? 400 : 0)';
    const code = `module.exports = (text) => ${SLOW}.test(process.argv.length ? { toString: () => ${wait} } : text);`;
    expect(await confirmations(library(code))).toMatchObject([{ status: 'not-reproduced' }]);
  });
});

test('the terminal says that code is run, and shows what was measured', async () => {
  const root = project({ 'package.json': MANIFEST, 'server.js': serverWith() });
  const { stdout, stderr } = await start(root, ['--confirm']).ended;
  expect(stderr).toContain('running the scanned code');
  expect(stdout).toMatch(
    /when run: +confirmed[^]*measured: .* on \d+ B[^]*sent as: +GET \/\?name=INPUT\n.*with: +INPUT = '/,
  );
});
