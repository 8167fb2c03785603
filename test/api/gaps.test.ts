import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { applyBaseline, readBaseline, scan, updateBaseline, writeBaseline } from '../../api/index.js';
import { settleBaselines } from '../../baseline/baseline.js';
import { readSides } from '../../baseline/file.js';
import { project } from '../support/project.js';
import { scanFiles } from '../support/scenarios.js';

const server = (lines: string) => `const app = require('express')();\n${lines}\napp.listen(3000);\n`;
const slow = (name: string) => `app.get('/${name}', (req) => /^(${name}+)+$/.test(req.query.text));`;
const scanOf = (cwd: string) => scan({ cwd, cache: false });

describe('requests that are left to a package with no model', () => {
  const page = { 'pages/join.js': 'exports.post = ({ form }) => form.name;' };
  const gaps = async (lines: string, files: Record<string, string> = page) =>
    (await scanFiles({ 'app.js': server(`app.get('/up', () => 1);\n${lines}`), ...files })).coverage.undecided;

  test.each([
    "app.all('*', require('pagewright').serve());",
    "app.use(require('pagewright')());",
    "app.use('/site', require('pagewright').serve({ from: './pages' }));",
    "const site = require('pagewright')();\napp.all('*', (req, res) => site.handle(req, res));",
  ])('%s is a gap', async (lines) => {
    expect(await gaps(lines)).toMatchObject([{ reason: expect.stringMatching(/pagewright.*pages\/join\.js/) }]);
  });

  test.each([
    ["app.all('*', require('pagewright').serve());", {}],
    ["app.use(require('helmet')());\napp.get('/', () => 1);", page],
    ["app.use('/docs', require('swagger-ui-express').serve);", page],
  ])('%s is none', async (lines, files) => expect(await gaps(lines, files)).toEqual([]));
});

test("a baseline accepts today's gaps wherever they move, and no new one", async () => {
  const cwd = project({ 'app.js': server(slow('a')), 'old.js': 'function (( {' });
  await writeBaseline(join(cwd, 'known.json'), updateBaseline(await scanOf(cwd)));
  writeFileSync(join(cwd, 'old.js'), '\n\nfunction (( {');
  writeFileSync(join(cwd, 'new.js'), 'function (( {');
  const { result } = applyBaseline(await scanOf(cwd), await readBaseline(join(cwd, 'known.json')));
  expect(result.coverage.skipped.map(({ file }) => file)).toEqual(['new.js']);
  expect(result.baseline).toEqual({ known: 1, gone: 0, gaps: 1 });
});

test('settling a merge conflict keeps what each side accepted, and accepts nothing new', async () => {
  const cwd = project({ 'app.js': '' });
  const file = join(cwd, 'known.json');
  const scanWith = (...names: string[]) => (
    writeFileSync(join(cwd, 'app.js'), server(names.map(slow).join('\n'))),
    scanOf(cwd)
  );
  const linesFor = async (...names: string[]) => {
    await writeBaseline(file, updateBaseline(await scanWith(...names)));
    return readFileSync(file, 'utf8')
      .split('\n')
      .filter((line) => line.includes('"file"'))
      .join('\n');
  };
  const [ours, theirs] = [await linesFor('a', 'gone'), await linesFor('b')];
  writeFileSync(
    file,
    `{\n"baselineVersion": 1,\n"findings": [\n<<<<<<< HEAD\n${ours}\n=======\n${theirs}\n>>>>>>> other\n]\n}\n`,
  );
  await expect(readBaseline(file)).rejects.toThrow('--update-baseline settles it');

  const [merged, [left, right]] = [await scanWith('a', 'b', 'c'), await readSides(file)];
  const { result } = applyBaseline(merged, settleBaselines(merged, left, right!));
  expect(result.findings.map(({ lifelines }) => lifelines)).toEqual([['GET /c']]);
  expect(result.baseline).toEqual({ known: 2, gone: 0 });
});

describe('what is not served', () => {
  const helper = { 'errors.js': 'exports.explain = (text) => /^(a+)+$/.test(text);' };
  const files = async (manifest: object, more: Record<string, string>) =>
    (await scanFiles({ 'package.json': JSON.stringify({ name: 'shop', ...manifest }), ...more })).findings.map(
      ({ file }) => file,
    );

  test("a server's helpers are not exports, and a library's are", async () => {
    const exports = { '.': './app.js', './errors': './errors.js' };
    const router = "module.exports = require('express').Router().get('/', () => 1);";
    expect(await files({ exports }, { ...helper, 'app.js': server("app.get('/', () => 1);") })).toEqual([]);
    expect(await files({ exports: { './*': './*.js' } }, { ...helper, 'app.js': router })).toEqual([]);
    expect(await files({ exports }, { ...helper, 'app.js': router })).toEqual(['errors.js']);
  });

  test('a server that only a test script starts is left out', async () => {
    const scripts = { start: 'node app.js', 'test:e2e': "concurrently 'node app.js' 'node stubs/bank.js' cypress" };
    const servers = { 'app.js': server(slow('a')), 'stubs/bank.js': server(slow('b')), 'worker.js': server(slow('c')) };
    expect(await files({ scripts }, servers)).toEqual(['app.js', 'worker.js']);
  });

  test('a file beside a folder does not take the place of its index', async () => {
    const root = project({
      'words/package.json': '{ "name": "words" }',
      'words/index.js': helper['errors.js'],
      'words.json': '{}',
    });
    expect((await scanOf(join(root, 'words'))).result.findings).toHaveLength(1);
  });
});

test('a class of the v flag is judged', async () => {
  const { coverage, findings } = await scanFiles({
    'app.js': server(
      String.raw`app.get('/', (req) => [/^[\p{L}--[a-f]]+$/v.test(req.query.a), /^([\p{L}--[a-f]]+)+$/v.test(req.query.a)]);`,
    ),
  });
  expect([coverage.undecided, findings.length]).toEqual([[], 1]);
});

test('where the search runs out, a slow regex is named with its rule and its fix', async () => {
  const trimming = (at: number) =>
    `app.use((req, res, next) => { let text${at} = req.text; ${`text${at} = text${at}.trim();`.repeat(5000)} req.text = text${at}; next(); });`;
  const { coverage, findings } = await scanFiles({
    'app.js': server(`app.use((req, res, next) => { req.text = req.query.text; next(); });
${Array.from({ length: 14 }, (_, at) => trimming(at)).join('\n')}
app.get('/', (req) => /^(a+)+$/.test(req.text));`),
  });
  expect(findings).toEqual([]);
  expect(coverage.undecided.map(({ reason }) => reason)).toContainEqual(
    expect.stringMatching(/^redos: .* exponential time, and whether input reaches it is undecided\. Rewrite/),
  );
});
