// A pooled client that a timeout leaves inside a transaction would take later requests' writes down with it.
import { execFileSync, spawn } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test, vi } from 'vitest';
import { LISTEN, serve } from '../runtime/support.js';
import { whenFinished } from '../support/clean-up.js';
import { project } from '../support/project.js';

const [BIN] = globSync('/usr/lib/postgresql/*/bin', {
  onlyDirectories: true,
  absolute: true,
  expandDirectories: false,
});
/** PostgreSQL will not run as root. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

const APP = `const pool = new (require('pg').Pool)({ host: process.env.SOCKETS, user: 'postgres', max: 1 });
  const inTransaction = async (work) => {
    const client = await pool.connect();
    try { await client.query('BEGIN'); await work(client); await client.query('COMMIT'); } finally { client.release(); }
  };
  require('express')()
    .get('/import', (req, res) => inTransaction(async (client) => {
      await client.query("INSERT INTO t VALUES ('row')");
      for (;;);
    }).then(() => res.end()))
    .get('/order', (req, res) => pool.query("INSERT INTO t VALUES ('order')").then(() => res.end()))
    .${LISTEN};`;

test.runIf(BIN)('every order that is acknowledged after a cut import is in PostgreSQL', async () => {
  const sockets = project();
  chmodSync(sockets, 0o777);
  const [data, options] = [join(sockets, 'data'), { ...USER, cwd: sockets }];
  execFileSync(join(BIN!, 'initdb'), ['--auth', 'trust', '--username', 'postgres', '--no-sync', data], options);
  const server = spawn(join(BIN!, 'postgres'), ['-D', data, '-k', sockets, '-h', ''], { ...options, stdio: 'ignore' });
  whenFinished(() => void server.kill('SIGQUIT'));
  const sql = (query: string) =>
    execFileSync(join(BIN!, 'psql'), ['-h', sockets, '-U', 'postgres', '-Atc', query], {
      encoding: 'utf8',
      stdio: 'pipe',
    });
  await vi.waitFor(() => sql('CREATE TABLE t (v text)'), { timeout: 60_000, interval: 200 });

  const app = await serve('enforce', APP, { supervised: true, timeoutMs: 1000, env: { SOCKETS: sockets } });
  const status = async (path: string) => (await app.request(path, { headers: { connection: 'close' } })).status;
  const statuses = [];
  for (const path of ['/order', '/import', '/order', '/order']) statuses.push(await status(path));
  expect(statuses).toEqual([200, 503, 200, 200]);
  expect(sql('SELECT v FROM t')).toBe('order\n'.repeat(3));
});
