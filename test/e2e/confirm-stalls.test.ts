import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import type { Finding } from '../../api/index.js';
import { project } from '../support/project.js';
import { confirmations, installed, MANIFEST, SLOW, start } from './confirm-support.js';

const server = (routes: string) =>
  `const express = require('express');\nconst app = express();\n${routes}\napp.listen(process.env.PORT);`;

const configured = (confirm: object) => ({ 'ehp-scan.config.json': JSON.stringify({ confirm }) });

describe.concurrent('a witness is sent as it is', () => {
  test('a step of zero, in two fields', async () => {
    const app = server(`app.post('/frames', express.json(), ({ body: { size, overlap } }, res) => {
      if (!(size > 0) || overlap > size) return res.sendStatus(400);
      let frames = 0;
      for (let at = 0; at < 100; at += size - overlap) frames++;
      res.json(frames);
    });`);
    expect(await confirmations(installed({ 'server.js': app }))).toMatchObject([
      {
        rule: 'endless-loop',
        status: 'confirmed',
        cutOff: true,
        input: { sentAs: expect.stringMatching(/^POST \/frames.*body INPUT$/) },
      },
    ]);
  });

  test('a scan past the end of a query, a claimed length, and a list that is drained', async () => {
    const app = server(`app.get('/key', (req, res) => {
      const pair = String(req.query.pair);
      let at = 0;
      while (pair[at] !== '=') at++;
      res.send(pair.slice(0, at));
    });
    app.put('/sum', express.json(), ({ body: { values } }, res) => {
      let sum = 0;
      for (let i = 0; i < values.length; i++) sum += values[i];
      res.json(sum);
    });
    app.post('/lines', express.text({ limit: '1mb' }), (req, res) => {
      const waiting = req.body.split('\\n');
      while (waiting.length > 0) waiting.shift();
      res.end();
    });`);
    expect(await confirmations(installed({ 'server.js': app }))).toMatchObject([
      { rule: 'endless-loop', status: 'confirmed' },
      { rule: 'unbounded-work', status: 'confirmed', sizeUnit: 'number' },
      { rule: 'nested-loop', status: 'confirmed', sizeUnit: 'bytes' },
    ]);
  });

  test("a library's method, with another instance", async () => {
    const index = `module.exports = class Whole {
      constructor(text) { this.value = Number(text); }
      timesIn(other) {
        let count = 0;
        if (other instanceof Whole) for (let left = other.value; left >= this.value; left -= this.value) count++;
        return count;
      }
    };`;
    const root = project({ 'package.json': '{ "name": "whole", "main": "index.js" }', 'index.js': index });
    expect(await confirmations(root)).toMatchObject([{ rule: 'endless-loop', status: 'confirmed' }]);
  });

  test('a costly library', async () => {
    const app = server(`const markdown = require('markdown-it')();
    app.put('/notes', express.text({ limit: '2mb' }), (req, res) => res.send(markdown.render(req.body)));`);
    expect(await confirmations(installed({ 'server.js': app }))).toMatchObject([
      { rule: 'parser-cost', status: 'confirmed' },
    ]);
  });
});

describe.concurrent('what a real service needs', () => {
  const named = `app.get('/name', (req, res) => res.json(${SLOW}.test(req.query.name)));`;
  const built = (build: string) => ({
    'package.json': JSON.stringify({
      name: 'app',
      private: true,
      scripts: { build, start: 'node server.js out/ready' },
    }),
    'server.js': server(`require('fs').statSync('out/ready');\n${named}`),
  });

  test('its build is run in the copy, if it cannot start without', async () => {
    expect(await confirmations(installed(built('mkdir out && touch out/ready')))).toMatchObject([
      { status: 'confirmed' },
    ]);
  });

  test.each([
    ['that has not been built', {}],
    ['that was built before', { 'dist/server.js': server(named) }],
  ])('TypeScript %s is built with source maps, which its config lacks', async (_, files) => {
    const scripts = { build: 'node node_modules/typescript/bin/tsc', start: 'node dist/server.js' };
    const root = installed({
      'package.json': JSON.stringify({ name: 'app', private: true, scripts }),
      'tsconfig.json': '{ "compilerOptions": { "rootDir": "src", "outDir": "dist", "noCheck": true, /* no maps */ } }',
      'src/server.ts': `type Name = string;\n${server(named)}`,
      ...files,
    });
    expect(await confirmations(root)).toMatchObject([{ status: 'confirmed' }]);
  });

  test('a build that fails says why', async () => {
    const root = installed({ ...built('true'), ...configured({ build: 'echo "error: no such module" >&2; false' }) });
    expect(await confirmations(root)).toMatchObject([
      { status: 'unsupported', reason: expect.stringMatching(/^the build, .* failed: error: no such module$/) },
    ]);
  });

  const guarded = server(`const [users, key] = [new Set(), String(Math.random())];
    app.post('/join', express.urlencoded(), (req, res) => res.json(users.add(req.body.name).size));
    app.post('/login', express.json(), (req, res) =>
      users.has(req.body.name) ? res.cookie('sid', key).json({ auth: { token: key } }) : res.sendStatus(401));
    app.use((req, res, next) =>
      req.headers.cookie === 'sid=' + key && req.headers.authorization === 'Bearer ' + key ? next() : res.sendStatus(401));
    ${named}`);
  const login = [{ path: '/join', form: { name: 'ada' } }, { path: '/login', json: { name: 'ada' } }]; // prettier-ignore
  const headers = { authorization: 'Bearer {{auth.token}}' };

  test('a login gives cookies and a token, which stay out of the report', async () => {
    const [found] = await confirmations(installed({ 'server.js': guarded, ...configured({ login, headers }) }));
    expect(found).toMatchObject({ status: 'confirmed', input: { sentAs: 'GET /name?name=INPUT' } });
  });

  test('a login that is refused says so', async () => {
    const root = installed({ 'server.js': guarded, ...configured({ login: login.slice(1), headers }) });
    expect(await confirmations(root)).toMatchObject([
      { reason: expect.stringContaining('answered 401 to the login, POST /login') },
    ]);
  });

  test('one request saves the input, and another reads it', async () => {
    const app = server(`const notes = new Map();
    app.post('/notes', express.json(), (req, res) => {
      const id = 'n' + notes.size;
      notes.set(id, req.body.text);
      res.status(201).json({ id });
    });
    app.get('/notes/:id', (req, res) => (notes.has(req.params.id) ? res.json(${SLOW}.test(notes.get(req.params.id))) : res.sendStatus(404)));`);
    expect(await confirmations(installed({ 'server.js': app }))).toMatchObject([
      { status: 'confirmed', input: { sentAs: expect.stringMatching(/^POST \/notes.*, then GET \/notes\/:id$/) } },
    ]);
  });

  test('a run that is stopped keeps the results that it has', async () => {
    const routes = ['a', 'b', 'c'].map((name) => named.replace('/name', `/${name}`)).join('\n');
    const { child, ended } = start(installed({ 'package.json': MANIFEST, 'server.js': server(routes) }), [
      '--confirm',
      '--format',
      'json',
    ]);
    createInterface(child.stderr!).on(
      'line',
      (line) => /^server\.js:\d+ redos: confirmed$/.test(line) && child.kill('SIGINT'),
    );
    const [, signal] = await once(child, 'exit');
    const { findings } = JSON.parse((await ended).stdout) as { findings: Finding[] };
    const statuses = new Set(findings.map(({ confirmation }) => confirmation!.status));
    expect([signal, statuses]).toEqual(['SIGINT', new Set(['confirmed', 'inconclusive'])]);
  });
});
