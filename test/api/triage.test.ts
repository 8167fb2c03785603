import { expect, test, vi } from 'vitest';
import { triage } from '../../api/index.js';
import { affecting, imported, osvRecord, packageLock } from '../support/advisories.js';
import { project } from '../support/project.js';

const SLOW_TRIM = "module.exports = (text) => text.replace(/\\s+$/, '');";

const installed = (name: string, source = SLOW_TRIM) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, version: '1.0.0' }),
  [`node_modules/${name}/index.js`]: source,
});

const SHOP = {
  'package.json': JSON.stringify({ name: 'shop', private: true, dependencies: { express: '*', fed: '*', idle: '*' } }),
  'package-lock.json': packageLock({
    '.': ['express', 'fed', 'idle'],
    'express@1.0.0': ['router'],
    'router@1.0.0': [],
    'fed@1.0.0': [],
    'idle@1.0.0': [],
  }),
  'server.js': `
    const express = require('express');
    const app = express();
    app.use(express.json());
    app.post('/signup', (req, res) => res.send(require('fed')(req.body.name)));
    app.get('/about', (req, res) => res.send(require('idle')('About ')));
    app.listen(3000);`,
  ...installed('express', "module.exports = require('router');"),
  ...installed('router'),
  ...installed('fed'),
  ...installed('idle'),
};

async function triaged(files = {}) {
  const { db } = await imported(['express', 'router', 'fed', 'idle'].map((name) => osvRecord(name, affecting(name))));
  return triage({ target: project({ ...SHOP, ...files }), db, cache: false });
}

test('a ReDoS that a request reaches ranks first, and a framework that cannot be followed is never cleared', async () => {
  const { advisories } = await triaged();
  expect(advisories.map(({ id, reach }) => `${id} ${reach}`)).toEqual([
    'fed reached',
    'express not-analysed',
    'router not-analysed',
    'idle no-path-found',
  ]);
  expect(advisories[0]!.installs[0]!.findings).toMatchObject([
    { file: 'node_modules/fed/index.js', lifelines: ['POST /signup'] },
  ]);
});

test('a package that only start-up code uses has no path', async () => {
  const server = "require('idle')('Shop '); require('express')().get('/', (req, res) => res.end());";
  const { advisories } = await triaged({ 'server.js': server });
  expect(advisories.find(({ id }) => id === 'idle')!.reach).toBe('no-path-found');
});

test('a library with a model is followed into its own code', async () => {
  const { db } = await imported(osvRecord('A', affecting('lodash')));
  const reachOf = async (...calls: string[]) => {
    const handler = `(req, res) => res.send([${calls.map((call) => `require('lodash').${call}`)}])`;
    const target = project({
      'package.json': JSON.stringify({ private: true, dependencies: { lodash: '*' } }),
      'package-lock.json': packageLock({ '.': ['lodash'], 'lodash@1.0.0': [] }),
      'server.js': `require('node:http').createServer(${handler}).listen(3000);`,
      ...installed(
        'lodash',
        "exports.trim = exports.clone = (text) => text.replace(/\\s+$/, ''); exports.get = (a) => a;",
      ),
    });
    return (await triage({ target, db, cache: false })).advisories[0]!.reach;
  };
  // `trim` has a row, and `clone` and `get` a stand-in.
  expect(await reachOf('trim(req.headers.a)')).toBe('reached');
  expect(await reachOf('clone(req.headers.a)')).toBe('reached');
  expect(await reachOf("trim('fixed')", 'get(req.headers.a)')).toBe('no-path-found');
});

test('a project with a malicious package is not run to confirm', async () => {
  const { db } = await imported([osvRecord('fed', affecting('fed')), osvRecord('MAL-1', affecting('idle'))]);
  const onStart = vi.fn();
  const { notes } = await triage({ target: project(SHOP), db, cache: false, confirm: { onStart } });
  expect([notes, onStart.mock.calls]).toEqual([[expect.stringContaining('is not run')], []]);
});

test("ignores come from the project's config, and a mistake in one is an error", async () => {
  const config = (ignore: object) => ({ 'ehp-scan.config.json': JSON.stringify({ triage: { ignore: [ignore] } }) });
  expect((await triaged(config({ id: 'fed', reason: 'Names are short.' }))).ignored).toMatchObject([{ id: 'fed' }]);
  await expect(triaged(config({ id: 'fed' }))).rejects.toThrow('reason');
});

test('what the config hides from a scan still counts', async () => {
  const config = JSON.stringify({ rules: { redos: 'off' }, ignore: ['**/index.js'] });
  expect((await triaged({ 'ehp-scan.config.json': config })).advisories[0]).toMatchObject({
    id: 'fed',
    reach: 'reached',
  });
});
