import { expect, test } from 'vitest';
import { scanFiles } from '../support/scenarios.js';

const MONOREPO = {
  'apps/api/package.json': '{ "name": "api", "private": true }',
  'apps/api/index.js': "require('express')().post('/sum', (req) => require('@acme/maths').sum(req.body.terms));",
  'apps/other/package.json': '{ "name": "other", "private": true }',
  'apps/other/index.js': "require('express')().post('/other', (req) => eval(req.body.code));",
  'libs/old/package.json': '{ "name": "@acme/maths" }',
  'libs/shared/maths/package.json': '{ "name": "@acme/maths", "main": "dist/index.js" }',
  'libs/shared/maths/src/index.ts': 'export const sum = (terms: string) => eval(terms);',
};

async function found(files: Record<string, string>, target: string) {
  const { findings } = await scanFiles({ ...MONOREPO, ...files }, { targets: [target] });
  return findings.map(({ file, lifelines }) => `${file} ${lifelines}`);
}

test.each<Record<string, string>>([
  { 'package.json': '{ "workspaces": ["apps/*", "libs/**", "!libs/old"] }' },
  { 'package.json': '{ "workspaces": { "packages": ["./libs/shared/*/"] } }' },
  { 'pnpm-workspace.yaml': "packages:\r\n  - 'libs/*/*' # shared code\r\n" },
  { 'lerna.json': '{\n\t"packages": [\n\t\t"libs/shared/maths"\n\t]\n}' },
  { 'apps/api/package.json': '{ "dependencies": { "@acme/maths": "file:../../libs/shared/maths" } }' },
])('one member is followed into another, with nothing installed: %j', async (files) =>
  expect(await found(files, 'apps/api')).toEqual(['../../libs/shared/maths/src/index.ts POST /sum']),
);

test('a neighbour that nothing declares is not read', async () => expect(await found({}, 'apps/api')).toEqual([]));

test('the root scans every member', async () =>
  expect(await found({ 'package.json': '{ "workspaces": ["libs/shared/*"] }' }, '.')).toEqual([
    'apps/other/index.js POST /other',
    'libs/shared/maths/src/index.ts POST /sum',
  ]));
