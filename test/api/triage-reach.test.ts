import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { triage, type Install, type TriageResult } from '../../api/index.js';
import { Replay } from '../../analyzer/uses/replay.js';
import { affecting, imported, osvRecord, packageLock } from '../support/advisories.js';
import { project } from '../support/project.js';
import { mockRegistry } from '../support/registry.js';

afterEach(() => void vi.unstubAllEnvs());

type Packages = Record<string, { code: string; needs?: string[] }>;

const SLOW = "text.replace(/\\s+$/, '')";
const TEXT = `
  const strip = (text) => ${SLOW};
  exports = module.exports = {};
  exports.tidy = (text) => strip(text);
  exports.isWords = (text) => /^(\\w+ ?)+$/.test(text);
  exports.first = (text) => text[0];`;

/** The shape of Express: a route's path is compiled by one package, and the query is parsed by another. */
const FRAMEWORK: Packages = {
  express: {
    needs: ['paths', 'query', 'stale'],
    code: `
      const response = { send() { return require('stale')(this.req.headers['if-none-match']); } };
      module.exports = () => {
        const routes = [];
        const app = (req, res) => {
          Object.setPrototypeOf(res, response);
          req.query = require('query')(req.url);
          for (const [pattern, handler] of routes) if (pattern.test(req.url)) handler(req, res);
        };
        app.get = (path, handler) => routes.push([require('paths')(path), handler]);
        app.listen = (port) => require('http').createServer(app).listen(port);
        return app;
      };`,
  },
  paths: { code: "module.exports = (path) => new RegExp('^' + path.replace(/:\\w+/g, '([^/]+?)') + '$');" },
  query: { code: "module.exports = function parse(url) { return url.split('&'); };" },
  stale: { code: 'module.exports = (tags) => tags.split(/ *, */);' },
};

const listening = (call: string) => `require('node:http').createServer((req, res) => res.end(${call})).listen(3000);`;

function shop(server: string, packages: Packages, { dev = false, isInstalled = true } = {}) {
  const indirect = Object.values(packages).flatMap(({ needs = [] }) => needs);
  const direct = Object.keys(packages).filter((name) => !indirect.includes(name));
  const locked = Object.entries(packages).map(([name, { needs = [] }]) => [`${name}@1.0.0`, needs]);
  const files = Object.entries(isInstalled ? packages : {}).flatMap(([name, contents]) =>
    Object.entries(filesOf(name, contents)).map(([file, text]) => [`node_modules/${name}/${file}`, text]),
  );
  return project({
    'package.json': JSON.stringify({ private: true }),
    'package-lock.json': packageLock({ '.': dev ? [] : direct, ...Object.fromEntries(locked) }, dev ? direct : []),
    'server.js': server,
    ...Object.fromEntries(files),
  });
}

const filesOf = (name: string, { code, needs = [] }: Packages[string], version = '1.0.0') => ({
  'package.json': JSON.stringify({ name, version, dependencies: Object.fromEntries(needs.map((one) => [one, '*'])) }),
  'index.js': code,
});

const about = (name: string, fields = {}) => osvRecord(name, { ...affecting(name), ...fields });

type Verdicts = { result: TriageResult } & Record<string, Install>;

async function verdicts(target: string, records: object[], options = {}) {
  const { db } = await imported(records);
  const result = await triage({ target, db, cache: false, ...options });
  return { result, ...Object.fromEntries(result.advisories.map(({ id, installs }) => [id, installs[0]])) } as Verdicts;
}

describe('a framework that has a model', () => {
  const RECORDS = [about('paths'), about('stale'), about('query', { summary: 'Infinite loop' })];
  const serving = (path: string, reply: string) =>
    verdicts(
      shop(`const app = require('express')(); app.get('${path}', (req, res) => ${reply}); app.listen(80);`, FRAMEWORK),
      RECORDS,
    );

  test('is followed through its router, its parser and its response', async () => {
    expect(await serving('/:from-:to', "res.send('ok')")).toMatchObject({
      paths: { reach: 'reached', findings: [{ file: 'node_modules/paths/index.js', lifelines: ['GET /:from-:to'] }] },
      stale: { reach: 'reached', match: 'same-kind', findings: [{ inputs: [{ part: 'headers' }] }] },
      query: { reach: 'reached', match: 'package', calls: [{ functions: [{ name: 'app' }, { name: 'parse' }] }] },
    });
  });

  test('is cleared where the project uses it harmlessly', async () => {
    expect(await serving('/:id', 'res.end()')).toMatchObject({
      paths: { reach: 'no-path-found' },
      stale: { reach: 'no-path-found' },
    });
  });

  test('is followed under a framework that runs on it, and the rest under that one is not cleared', async () => {
    const server = `const { NestFactory } = require('@nestjs/core');
      const { Controller, Get, Module } = require('@nestjs/common');
      @Controller() class Flights { @Get(':from-:to') list() {} }
      @Module({ controllers: [Flights] }) class App {}
      NestFactory.create(App).then((app) => app.listen(80));`;
    const target = shop('', { ...FRAMEWORK, '@nestjs/core': { needs: ['express'], code: '' } });
    writeFileSync(join(target, 'main.ts'), server);
    expect(await verdicts(target, RECORDS)).toMatchObject({
      paths: { reach: 'reached' },
      query: { reach: 'reached' },
      stale: { reach: 'not-analysed' },
    });
  });

  test('is not cleared if no request can be followed into it', async () => {
    const opaque = { ...FRAMEWORK, express: { needs: ['paths'], code: 'module.exports = () => ({ get() {} });' } };
    const { paths } = await verdicts(shop("require('express')().get('/', (req, res) => res.end());", opaque), RECORDS);
    expect(paths).toMatchObject({
      reach: 'not-analysed',
      reason: expect.stringContaining('no request could be followed'),
    });
  });
});

describe("an advisory's own place", () => {
  const NAMED = [about('text', { details: 'The `tidy` function backtracks. See `README`.' })];
  const calling = (name: string) =>
    shop(listening(`require('text').${name}(req.headers.name)`), { text: { code: TEXT } });

  test('is reached with the stall that lies under it', async () => {
    expect((await verdicts(calling('tidy'), NAMED)).text).toMatchObject({
      reach: 'reached',
      match: 'place',
      place: { from: 'advisory', names: ['tidy'] },
      findings: [{ line: 2, inputs: [{ part: 'headers', path: ['name'] }] }],
    });
  });

  test('is not reached by another sink of its kind, which is named', async () => {
    expect((await verdicts(calling('isWords'), NAMED)).text).toMatchObject({
      reach: 'no-path-found',
      reason: expect.stringContaining('elsewhere, at node_modules/text/index.js:5'),
    });
  });

  test('may be a regex that is only a template for the one that runs', async () => {
    const code = `const rules = { link: /label+/ };
      rules.link = new RegExp(rules.link.source.replace('label', process.env.LABEL));
      exports.tidy = (text) => rules.link.exec(text);`;
    const target = shop(listening("require('text').tidy(req.headers.name)"), { text: { code } });
    const { text } = await verdicts(target, [about('text', { details: 'The regex `rules.link` backtracks.' })]);
    expect(text).toMatchObject({ reach: 'reached', place: { names: ['link'] } });
  });

  test('is told by its fix, which also settles an advisory with no versions', async () => {
    const repaired = { code: TEXT.replace(SLOW, 'text.trimEnd()') };
    const registry = await mockRegistry({
      'text@1.0.0': filesOf('text', { code: TEXT }),
      'text@2.0.0': filesOf('text', repaired, '2.0.0'),
    });
    vi.stubEnv('npm_config_registry', registry.url);
    const vague = osvRecord('vague', {
      affected: [{ package: { ecosystem: 'npm', name: 'text' } }],
      details: 'Update to version 2.0.0.',
    });
    const fetching = (name: string) => verdicts(calling(name), [about('text'), vague], { fetch: true });
    const reached = { reach: 'reached', fixedIn: '2.0.0', place: { from: 'fix', names: ['strip'] } };
    expect(await fetching('tidy')).toMatchObject({ text: reached, vague: reached, result: { unversioned: [] } });
    expect((await fetching('isWords')).text.reach).toBe('no-path-found');
  });
});

test('input that a check has made harmless does not count', async () => {
  const target = shop(listening("require('text').tidy(String(req.url === '/'))"), { text: { code: TEXT } });
  expect((await verdicts(target, [about('text')])).text.reach).toBe('no-path-found');
});

test('stored data leaves the question open, and a setting does not', async () => {
  const reachOf = async (value: string) => {
    const target = shop(listening(`require('text').tidy(${value})`), { text: { code: TEXT } });
    return (await verdicts(target, [about('text')])).text.reach;
  };
  expect(await reachOf("require('redis').createClient().get('readme')")).toBe('not-analysed');
  expect(await reachOf('process.env.TITLE')).toBe('no-path-found');
});

test("a library's regex is reached where the project runs it", async () => {
  const target = shop(listening("String(req.headers.name).replace(require('blanks')(), '')"), {
    blanks: { code: 'module.exports = () => /\\s+$/;' },
  });
  expect((await verdicts(target, [about('blanks')])).blanks.findings).toMatchObject([{ file: 'server.js' }]);
});

test('the copy that is read is the one that the import loads', async () => {
  const target = shop('', { text: { code: 'exports.tidy = (text) => text;' } });
  const exports = { import: './esm.mjs', require: './index.js' };
  writeFileSync(
    join(target, 'node_modules/text/package.json'),
    JSON.stringify({ name: 'text', version: '1.0.0', exports }),
  );
  writeFileSync(join(target, 'node_modules/text/esm.mjs'), `export const tidy = (text) => ${SLOW};`);
  writeFileSync(join(target, 'server.js'), listening("require('text').tidy(req.headers.name)"));
  expect((await verdicts(target, [about('text')])).text.reach).toBe('no-path-found');
  rmSync(join(target, 'server.js'));
  const esm =
    "import { tidy } from 'text'; import http from 'http'; http.createServer((req) => tidy(req.headers.name));";
  writeFileSync(join(target, 'server.mjs'), esm);
  expect((await verdicts(target, [about('text')])).text.reach).toBe('reached');
});

describe('with a lockfile alone', () => {
  const PACKAGES = {
    outer: { needs: ['text'], code: "module.exports = require('text').tidy;" },
    text: { code: TEXT },
    idle: { code: '' },
  };
  const bare = () => shop(listening("require('outer')(req.headers.name)"), PACKAGES, { isInstalled: false });

  test('the report says why it cannot rank, and what to do', async () => {
    expect(await verdicts(bare(), [about('text'), about('idle')])).toMatchObject({
      text: { reach: 'not-analysed' },
      idle: { reach: 'no-path-found' },
      result: { unranked: expect.stringContaining('--fetch') },
    });
  });

  test('fetch gets the packages on the chains that the code imports', async () => {
    const published = Object.entries(PACKAGES).map(([name, contents]) => [`${name}@1.0.0`, filesOf(name, contents)]);
    const registry = await mockRegistry(Object.fromEntries(published));
    vi.stubEnv('npm_config_registry', registry.url);
    const { text, result } = await verdicts(bare(), [about('text'), about('idle')], { fetch: true });
    expect(text).toMatchObject({ reach: 'reached', findings: [{ file: 'node_modules/text/index.js' }] });
    expect(registry.downloads()).toEqual(['outer@1.0.0', 'text@1.0.0']);
    expect(result.notes).toEqual([expect.stringContaining('cannot fetch npm:text@2.0.0')]);
  });
});

test('a devDependency is left out only if no server-side file imports it', async () => {
  const bundled = shop(
    listening("require('text').first(req.url)"),
    { text: { code: TEXT }, tool: { code: '' } },
    { dev: true },
  );
  const { text, tool } = await verdicts(bundled, [about('text'), about('tool')]);
  expect([text.reach, text.isLeftOut]).toEqual(['no-path-found', undefined]);
  expect(tool).toMatchObject({ reach: 'development-only', isLeftOut: true });
  const unknown = await verdicts(shop('', { tool: { code: '' } }, { dev: true }), [about('tool')]);
  expect(unknown.tool.isLeftOut).toBeUndefined();
});

test('a second project pays nothing for the same release, unless its copy differs', async () => {
  const ask = vi.spyOn(Replay.prototype, 'ask');
  const run = async (code: string) => {
    ask.mockClear();
    const target = shop(listening("require('kept').tidy(req.headers.name)"), { kept: { code } });
    const { kept } = await verdicts(target, [about('kept')], { cache: true });
    return [kept.reach, ask.mock.calls.length];
  };
  vi.stubEnv('XDG_CACHE_HOME', project());
  expect(await run(TEXT)).toEqual(['reached', 1]);
  expect(await run(TEXT)).toEqual(['reached', 0]);
  expect(await run(TEXT.replace(SLOW, 'text'))).toEqual(['no-path-found', 1]);
});
