import { createRequire } from 'node:module';
import { delimiter } from 'node:path';
import ts from 'typescript';
import { beforeAll, describe, expect, test } from 'vitest';
import { cleaningUp } from '../support/clean-up.js';
import { project } from '../support/project.js';
import {
  confirmations,
  confirmedFindings,
  installed,
  MANIFEST,
  outcomeOf,
  serverWith,
  SLOW,
  start,
} from './confirm-support.js';

const express = (routes: string) => ({
  'server.js': `const express = require('express');
const app = express();
${routes}
app.listen(3000);`,
});

/** Confirms the cases in one run, since a scan costs more than a trial. Each is a module with one finding. */
function together(modules: string[], projectOf: (files: Record<string, string>, names: string[]) => string) {
  const files = Object.fromEntries(modules.map((code, index) => [`case${index}.js`, code]));
  let findings: Awaited<ReturnType<typeof confirmedFindings>>;
  beforeAll(async () => {
    findings = await cleaningUp(() => confirmedFindings(projectOf(files, Object.keys(files))));
  }, 600_000);
  return (code: string) => findings.filter(({ file }) => files[file] === code).map(outcomeOf);
}

describe.concurrent('one server', () => {
  const routes = [
    ['redos', '/a/INPUT/b', `app.get('/a/:name/b', (req, res) => res.json(${SLOW}.test(req.params.name)));`],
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
  ] as const;
  const moduleOf = (route: string) =>
    `const express = require('express'), fs = require('fs'), path = require('path');\nconst app = (module.exports = express.Router());\n${route}`;
  const outcomesOf = together(
    routes.map(([, , route]) => moduleOf(route)),
    (files, names) =>
      installed({
        ...files,
        ...express(names.map((name, index) => `app.use('/${index}', require('./${name}'));`).join('\n')),
      }),
  );

  test.each(routes)('has its %s confirmed through %s', (rule, sentAs, route) => {
    const outcomes = outcomesOf(moduleOf(route));
    expect(outcomes, outcomes[0]?.reason).toMatchObject([
      { rule, status: 'confirmed', input: { sentAs: expect.stringContaining(sentAs) } },
    ]);
  });
});

describe.concurrent('a server', () => {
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

  test('in a folder below the scanned one, which is no workspace', async () => {
    const root = project({ 'services/a/package.json': MANIFEST, 'services/a/server.js': serverWith() });
    expect(await confirmations(root)).toMatchObject([{ status: 'confirmed' }]);
  });

  test('whose line is in a module that the first request loads', async () => {
    const root = project({
      'package.json': MANIFEST,
      'server.js': `require('http').createServer((req, res) => res.end(require('./[name]')(req.headers.from))).listen(80);`,
      '[name].js': `module.exports = (text) => String(${SLOW}.test(text));`,
    });
    expect(await confirmations(root)).toMatchObject([{ status: 'confirmed' }]);
  });

  test('whose body parser is behind a login does not read as not reproduced', async () => {
    const routes = `app.use((req, res, next) => (process.env.NEVER ? next() : res.sendStatus(401)));
      app.post('/', express.json({ limit: '50mb' }), (req, res) => res.end());`;
    expect(await confirmations(installed(express(routes)))).toMatchObject([{ status: 'unsupported' }]);
  });

  test.each([
    ['crashes', 'if (!process.env.NEVER) process.exit(3);', 'ended with status 3'],
    ['blocks', 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);', 'hung'],
    ['ignores it', 'if (!process.env.NEVER) return;', 'did not answer'],
  ])('that %s at every request is given up on before its time runs out', async (_, inside, outcome) => {
    const root = project({ 'package.json': MANIFEST, 'server.js': serverWith('', inside) });
    expect(await confirmations(root)).toMatchObject([
      { status: 'inconclusive', reason: `no input reached the line: the target ${outcome}` },
    ]);
  });

  test('that spins as it starts is given up on', async () => {
    const root = project({ 'package.json': MANIFEST, 'server.js': serverWith('while (!process.env.NEVER);') });
    expect(await confirmations(root)).toMatchObject([
      { reason: expect.stringMatching(/^`node server.js` hung before it was ready/) },
    ]);
  });

  test('that ignores every path but one is still reached', async () => {
    const others = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => `'/${name}'`);
    const inside = `if (!req.url.startsWith('/last')) return;\nif ([${others}].includes(req.url)) return;`;
    const root = project({ 'package.json': MANIFEST, 'server.js': serverWith('', inside) });
    expect(await confirmations(root)).toMatchObject([{ status: 'confirmed' }]);
  });

  test('that a package only exports a handler for is made by the harness', async () => {
    const code = `module.exports = (root) => (req, res) => require('fs').readFile(root + req.url, (_, data) => res.end(data));`;
    const root = project({ 'package.json': '{ "name": "files" }', 'index.js': code });
    expect(await confirmations(root)).toMatchObject([{ rule: 'file-read', status: 'confirmed', cutOff: true }]);
  });
});

describe.concurrent('a library', () => {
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

  const short = 'String.fromCharCode(...Buffer.from(text).subarray(0, process.argv.length))';
  const wait = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, text.length === 21 ? 400 : 0)';
  const dead = (code: string) => `module.exports = (text) => {\n${code}\nreturn String(text);\n};`;
  const cases = [
    ['a regex that it only exports', ['confirmed'], `exports.NAME = ${SLOW};`],
    [
      'the elements of a list',
      ['confirmed'],
      `module.exports = (names) => { for (const name of names) ${SLOW}.test(name); };`,
    ],
    [
      'an option that switches the regex on',
      ['confirmed'],
      `module.exports = (text, options) => options.strict === true && ${SLOW}.test(text);`,
    ],
    ['text that is trimmed first', ['confirmed'], `module.exports = (text) => text.trim().split(/ *, */);`],
    [
      'text that one call keeps for the next',
      ['confirmed'],
      `module.exports = class Name { constructor(text) { this.text = text; } isValid() { return ${SLOW}.test(this.text); } };`,
    ],
    [
      'a quick regex on the line of a slow one',
      ['confirmed', 'inconclusive'],
      `module.exports = (text) => [${SLOW}.test(process.argv.length ? ${short} : text), ${SLOW}.test(text)];`,
    ],
    [
      'a line that waits without working, as on a busy machine',
      ['not-reproduced'],
      `module.exports = (text) => ${SLOW}.test(process.argv.length ? { toString: () => ${wait} } : text);`,
    ],
    ['a regex that a dependency runs', ['confirmed'], `module.exports = (text) => require('lexer')(/^(a+)+$/, text);`],
    [
      'a regex that a dependency ignores',
      ['inconclusive'],
      `module.exports = (text) => require('idle')(/^(b+)+$/, text);`,
    ],
    ['dead code, which is no finding', [], dead(`0 && ${SLOW}.test(text);`)],
    ['a branch that is never taken', ['inconclusive'], dead(`if (process.env.NEVER) ${SLOW}.test(text);`)],
  ] as const;
  const outcomesOf = together(
    cases.map(([, , code]) => code),
    (files, names) => {
      const exports = Object.fromEntries(names.map((name) => [`./${name}`, `./${name}`]));
      return project({
        ...files,
        'node_modules/lexer.js': 'module.exports = (rule, text) => rule.exec(text);',
        'node_modules/idle.js': 'module.exports = () => {};',
        'package.json': JSON.stringify({ name: 'words', exports }),
      });
    },
  );

  test.each(cases)('%s: %j', (_, statuses, code) => {
    expect(
      outcomesOf(code)
        .map(({ status }) => status)
        .sort(),
    ).toEqual(statuses);
  });
});

test.concurrent('the terminal says that code is run, and shows what was measured', async () => {
  const root = project({ 'package.json': MANIFEST, 'server.js': serverWith() });
  const { stdout, stderr } = await start(root, ['--confirm']).ended;
  expect(stderr).toContain('running the scanned code');
  expect(stdout).toMatch(
    /when run: +confirmed[^]*measured: .* on \d+ B[^]*sent as: +GET \/\?name=INPUT\n.*with: +INPUT = '/,
  );
});

// .ci/run names Node 22 and 24.
test.concurrent.for(process.env.EHP_TEST_NODES?.split(delimiter) ?? [])('on %s', async (node) => {
  const inside = `if (req.headers.from) return require('fs').readFile(req.headers.from, () => res.end());`;
  const root = project({ 'package.json': MANIFEST, 'server.js': serverWith('', inside) });
  const { stdout } = await start(root, ['--confirm'], {}, node).ended;
  expect(stdout.match(/when run: +\S+/g)?.map((text) => text.split(' ').at(-1))).toEqual(['confirmed:', 'confirmed:']);
});
