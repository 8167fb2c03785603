import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { configSchema, jsonSchema } from '../../config/schema.js';
import { loadConfig, type ScanOptions } from '../../api/index.js';
import { ehpScanHere } from '../support/command-here.js';
import { project } from '../support/project.js';
import { scanFiles } from '../support/scenarios.js';

const FILE = 'ehp-scan.config.json';
const route = (work: string) => `require('express')().post('/', (req, res) => { ${work} });`;
const EVAL = route('eval(req.body.code);');
const TRIM = route('req.body.text.replace(/\\s+$/, "");');

async function found(config: object, files: Record<string, string>, options?: ScanOptions) {
  const { findings } = await scanFiles({ [FILE]: JSON.stringify(config), ...files }, options);
  return findings.map(({ file, rule, severity }) => `${file} ${rule} ${severity}`);
}

describe('settings', () => {
  test('globs and entry points start from the file, whatever the target', async () => {
    const config = { ignore: ['./api/old/', '!api/old/kept.js'], entryPoints: ['api/test/server.js'] };
    const names = ['old/gone', 'old/kept', 'test/server', 'test/other'];
    const files = Object.fromEntries(names.map((name) => [`api/${name}.js`, EVAL]));
    expect(await found(config, files, { targets: ['api'] })).toEqual([
      'old/kept.js code-eval high',
      'test/server.js code-eval high',
    ]);
  });

  test('an entry point that is not there is refused', () =>
    expect(found({ entryPoints: ['gone.js'] }, { 'a.js': EVAL })).rejects.toThrow('names gone.js'));

  test.each([
    [{}, ['a.js code-eval high', 'b.js redos high']],
    [{ rules: { 'code-eval': 'off', redos: 'medium' } }, ['b.js redos medium']],
    [{ rules: { redos: 'low' }, failOn: 'low' }, ['a.js code-eval high', 'b.js redos low']],
    [{ thresholds: { high: 600_000 } }, ['a.js code-eval high', 'b.js redos medium']],
    [{ inputSizes: { body: '1kb' } }, ['a.js code-eval high']],
  ])('%j', async (config, expected) => expect(await found(config, { 'a.js': EVAL, 'b.js': TRIM })).toEqual(expected));

  test('a ceiling on bodies holds for their parser, and the head can grow', async () => {
    const app = `const express = require('express');
      express().use(express.json({ limit: '50mb' })).post('/', (req) => req.query.q.replace(/\\s+$/, ''));`;
    expect(await found({}, { 'a.js': app })).toEqual(['a.js json-input high', 'a.js redos medium']);
    expect(await found({ inputSizes: { body: '100kb', head: '80kb' } }, { 'a.js': app })).toEqual(['a.js redos high']);
  });

  test('options outrank the file', async () => {
    const config = { minSeverity: 'high', rules: { redos: 'medium' } };
    expect(await found(config, { 'b.js': TRIM })).toEqual([]);
    expect(await found(config, { 'b.js': TRIM }, { minSeverity: 'medium' })).toEqual(['b.js redos medium']);
    expect(await found(config, { 'b.js': TRIM }, { config: false })).toEqual(['b.js redos high']);
  });
});

describe('model rows', () => {
  test.each([
    [
      { api: 'bus:connect().take', input: '1(1)' },
      "require('bus').connect().take('jobs', (id, job) => eval(job.code));",
    ],
    [{ api: 'rpc:payload', input: 'result' }, route("eval(require('rpc').payload().code);")],
  ])('the source %j', async (source, code) => {
    expect(await found({}, { 'a.js': code })).toEqual([]);
    expect(await found({ sources: [source] }, { 'a.js': code })).toEqual(['a.js code-eval high']);
  });

  test('a sink is priced from one measurement', async () => {
    const files = { 'a.js': route("require('differ').diff('', { text: req.body.text });") };
    const sink = { api: 'differ:diff', input: '1.text', rule: 'parser-cost' };
    const priced = (growth: string) => found({ sinks: [{ ...sink, cost: { ms: 20, size: '10kb', growth } }] }, files);
    expect(await priced('linear')).toEqual(['a.js parser-cost medium']);
    expect(await priced('quadratic')).toEqual(['a.js parser-cost high']);
    expect(await found({ sinks: [sink] }, files)).toEqual(['a.js parser-cost high']);
    expect(await found({ sinks: [{ ...sink, input: '0' }] }, files)).toEqual([]);
  });

  test.each([
    [{ api: 'tidy:clean' }, "req.body.a = /(a+)+$/.test(require('tidy').clean(req.body.text));"],
    [{ api: '*:rot13' }, 'const rot13 = (text) => text; eval(rot13(req.body.code));'],
    [{ api: 'tidy:isSum', kind: 'tests' }, "if (require('tidy').isSum(req.body.code)) eval(req.body.code);"],
    [{ api: 'tidy:demandSum', kind: 'asserts' }, "require('tidy').demandSum(req.body.code); eval(req.body.code);"],
  ])('the sanitiser %j', async (sanitiser, work) => {
    expect(await found({}, { 'a.js': route(work) })).toHaveLength(1);
    expect(await found({ sanitisers: [sanitiser] }, { 'a.js': route(work) })).toEqual([]);
  });
});

describe('reading', () => {
  const load = (files: Record<string, string | Buffer>, targets = ['.']) =>
    loadConfig({ cwd: project(files), targets });

  test('the nearest file counts, up to the root of the repository', async () => {
    const files = { [FILE]: '{ "deps": true }', 'a/package.json': '{ "ehp-scan": { "deps": false } }', 'a/b/c.js': '' };
    expect(await load(files, ['a/b/c.js'])).toMatchObject({ deps: false });
    expect(await load({ ...files, 'a/package.json': '{}' }, ['a'])).toMatchObject({ deps: true });
    expect(await load({ ...files, 'a/b/.git': '' }, ['a/b'])).toEqual({});
    expect(await load(files, ['npm:ms'])).toEqual({});
  });

  test.each(['utf8', 'utf16le'] as const)('%s with a byte order mark and CRLF', async (encoding) => {
    const text = Buffer.from('\ufeff{\r\n"inputSizes": { "body": "1kb" }\r\n}\r\n', encoding);
    expect(await load({ [FILE]: text })).toMatchObject({ inputSizes: { body: 1024 } });
  });

  test.each([
    ['{ "ignores": [] }', `${FILE}: ignores is no known key: did you mean "ignore"?`],
    ['{ "rules": { "reDoS": "off" } }', 'rules.reDoS is no known key: did you mean "redos"?'],
    ['{ "sinks": [{ "api": "a:b", "rules": "redos" }] }', 'sinks[0].rules is no known key: did you mean "rule"?'],
    ['{ "failOn": "hihg" }', 'failOn must be one of low, medium, high, never, not "hihg": did you mean "high"?'],
    ['{ "ignore": "dist" }', 'ignore must be a list, not "dist"'],
    ['{ "sources": [{ "api": "a:b" }] }', 'sources[0].input is missing'],
    ['{ "sanitisers": [{ "api": "clean" }] }', 'sanitisers[0].api must be MODULE:MEMBER'],
    ['{ "inputSizes": { "body": "5 megabytes" } }', 'inputSizes.body must be a size'],
    ['{ "inputSizes": { "body": 0 } }', 'inputSizes.body must be a size'],
    ['{ "thresholds": { "medium": 5000 } }', 'thresholds must not put medium'],
    ['[]', 'the file must be an object'],
    ['', 'is not valid JSON: it is empty'],
    ['{ "failOn": "MEDIUM" }', 'did you mean "medium"?'],
    ['{\n"deps": true\n"ignore": []\n}', 'comma expected on line 3'],
  ])('%j is refused', (text, cause) => expect(load({ [FILE]: text })).rejects.toThrow(cause));

  test.each([
    [{ 'package.json': '{ "ehp-scan": { "dep": true } }' }, /package\.json: .*ehp-scan.*dep is no known key/],
    [{ 'package.json': '{ "ehp-scan": { "deps": true }' }, /package\.json is not valid JSON/],
    [{ 'package.json': '{ "ehp-scan": {} }', [FILE]: '{}' }, /keep one/],
  ])('%j is refused', (files, cause) => expect(load(files)).rejects.toThrow(cause));

  test('comments and trailing commas are taken', async () => {
    const text = '// ours\n{ "ignore": ["a//b", /* old */], "deps": true, }';
    expect(await load({ [FILE]: text })).toMatchObject({ ignore: ['a//b'], deps: true });
  });

  test('any JSON is either taken or refused in words', async () => {
    const key = fc.constantFrom(...Object.keys(configSchema.shape));
    await fc.assert(
      fc.asyncProperty(fc.dictionary(key, fc.jsonValue(), { maxKeys: 2 }), async (data) => {
        const outcome = await load({ [FILE]: JSON.stringify(data) }).catch((error: Error) => error);
        if (outcome instanceof Error) expect(outcome.name).toBe('InputError');
        else expect(outcome.file).toContain(FILE);
      }),
    );
  });
});

describe('the JSON Schema', () => {
  const read = (path: string) => readFileSync(join(import.meta.dirname, '../..', path), 'utf8');

  test('is current: run `npm run docs:schema` if not', () =>
    expect(JSON.parse(read('config.schema.json'))).toEqual(jsonSchema()));

  test("takes the manual's examples, as the scan does, and refuses a misspelt key", () => {
    const fits = new Ajv().compile(JSON.parse(read('config.schema.json')));
    const examples = [...read('docs/configuration.md').matchAll(/```json\n(.*?)```/gs)].map(([, text]) =>
      JSON.parse(text!),
    );
    expect(examples.map((example) => fits(example) && configSchema.safeParse(example).success)).toEqual([true, true]);
    expect(fits({ ignores: [] })).toBe(false);
  });
});

describe('the command', () => {
  test('takes its choices from the file, and flags before those', async () => {
    const cwd = project({ 'a.js': EVAL, [FILE]: '{ "failOn": "never" }', 'bad.json': '{ "failon": "never" }' });
    const statusOf = async (...flags: string[]) => (await ehpScanHere(['--no-cache', ...flags], { cwd })).status;
    expect([await statusOf(), await statusOf('--fail-on', 'high'), await statusOf('--no-config')]).toEqual([0, 1, 1]);
    expect(await ehpScanHere(['--config', 'bad.json'], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"failOn"'),
    });
  });

  test('lists the ignore comments that silence nothing', async () => {
    const work = `
      eval(req.body.code); // ehp-scan-ignore code-eval, redos: trusted
      require('fs').readFileSync('page.html'); // ehp-scan-ignore sync-io: low, and still in use
      // ehp-scan-ignore dns-lookup: its rule is off
      res.end();`;
    const cwd = project({ 'a.js': route(work), [FILE]: '{ "rules": { "dns-lookup": "off" } }' });
    const { stdout, stderr } = await ehpScanHere(['--no-cache', '--unused-ignores', '-f', 'json'], { cwd });
    expect(JSON.parse(stdout).unusedIgnores).toEqual([{ file: 'a.js', line: 2, rule: 'redos' }]);
    expect(stderr).toContain('unused ignore: a.js:2: no redos finding to silence');
  });
});
