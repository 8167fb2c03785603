import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scan } from '../../api/index.js';
import { project } from '../support/project.js';
import { scanFiles } from '../support/scenarios.js';

const APP = `const money = require('money');
const logo = require('logo');
logo.print();
require('express')().post('/price', (req, res) => res.json(money(req.body.price)));`;
const MONEY = "const digits = require('digits'); module.exports = (text) => digits(text);";
const DIGITS = 'module.exports = (text) => /^(\\d+,?)+$/.test(text);';

const installed = (folder: string, name: string, version: string, code: string) => ({
  [`${folder}/package.json`]: JSON.stringify({ name, version }),
  [`${folder}/index.js`]: code,
});

const HOISTED = {
  ...installed('node_modules/money', 'money', '1.0.0', MONEY),
  ...installed('node_modules/digits', 'digits', '2.0.0', DIGITS),
  ...installed('node_modules/logo', 'logo', '3.0.0', 'exports.print = () => /^(a+)+$/.test(process.title);'),
  ...installed('node_modules/express', 'express', '5.0.0', ''),
};

test('a finding names its package and chain, and only what a lifeline reaches is read', async () => {
  const { findings, coverage } = await scanFiles({ 'app.js': APP, ...HOISTED }, { deps: true, minSeverity: 'low' });
  expect(findings.map(({ dependency }) => dependency)).toEqual([
    { name: 'digits', version: '2.0.0', chain: ['money', 'digits'] },
  ]);
  expect(coverage.dependencies).toEqual([
    { name: 'digits', version: '2.0.0', folder: 'node_modules/digits' },
    { name: 'logo', version: '3.0.0', folder: 'node_modules/logo', use: 'not-called' },
    { name: 'money', version: '1.0.0', folder: 'node_modules/money' },
  ]);
});

test('without deps the coverage lists none', async () => {
  expect((await scanFiles({ 'app.js': APP, ...HOISTED })).coverage).not.toHaveProperty('dependencies');
});

test('the chain is the one that the request takes, though there is a shorter', async () => {
  const app = `${APP}\nrequire('express')().get('/one', (req, res) => res.json(require('digits')('1')));`;
  const { findings } = await scanFiles({ 'app.js': app, ...HOISTED }, { deps: true });
  expect(findings[0]?.dependency?.chain).toEqual(['money', 'digits']);
});

test("pnpm's links lead to the store, and a linked workspace is no dependency", async () => {
  const store = (id: string, name: string) => `node_modules/.pnpm/${id}/node_modules/${name}`;
  const cwd = project({
    'apps/shop/package.json': '{ "private": true }',
    'apps/shop/app.js': APP.replace("'money'", "'prices'"),
    ...installed('libs/prices', 'prices', '0.0.0', "module.exports = require('cash');"),
    ...installed(store('money@1.0.0', 'money'), 'money', '1.0.0', MONEY),
    ...installed(store('digits@2.0.0', 'digits'), 'digits', '2.0.0', DIGITS),
  });
  for (const [link, target] of Object.entries({
    'apps/shop/node_modules/prices': 'libs/prices',
    'libs/prices/node_modules/cash': store('money@1.0.0', 'money'),
    [store('money@1.0.0', 'digits')]: store('digits@2.0.0', 'digits'),
  })) {
    mkdirSync(dirname(join(cwd, link)), { recursive: true });
    symlinkSync(join(cwd, target), join(cwd, link), 'junction');
  }
  const { result } = await scan({ cwd, targets: ['apps/shop'], deps: true, cache: false });
  expect(result.findings).toMatchObject([
    { file: `../../${store('digits@2.0.0', 'digits')}/index.js`, dependency: { chain: ['money', 'digits'] } },
  ]);
  expect(result.coverage.dependencies?.map(({ name }) => name)).toEqual(['digits', 'money']);
});

test('a target inside node_modules is scanned code, and its neighbours are dependencies', async () => {
  const { findings, coverage } = await scanFiles(HOISTED, { targets: ['node_modules/money'], deps: true });
  expect(findings).toMatchObject([{ file: '../digits/index.js', dependency: { chain: ['digits'] } }]);
  expect(coverage.dependencies?.map(({ name }) => name)).toEqual(['digits']);
});

test.each([
  [{}, 'node_modules/money', 'not installed'],
  [{ '.pnp.cjs': '' }, '.pnp.cjs', "Plug'n'Play has no node_modules"],
  [{ 'node_modules/money/package.json': '{ "main": "gone.js" }' }, 'node_modules/money', 'has no file'],
])('what cannot be followed is a gap in the coverage: %j', async (files, file, reason) => {
  const { coverage } = await scanFiles({ 'app.js': APP, ...files }, { deps: true });
  expect(coverage.skipped).toEqual([{ file, reason: expect.stringContaining(reason) }]);
});
