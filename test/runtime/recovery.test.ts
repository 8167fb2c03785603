// A timeout never leads to a success reply for work that is lost or incomplete.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import Database from 'libsql';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { BUSY, LISTEN, RUNTIME, serve, SLOW_REGEX, start } from './support.js';

const TSX = join(import.meta.dirname, '../../node_modules/tsx/dist/cli.mjs');
const timeoutMs = 500;

const program = (setUp: string, routes: string, listen = LISTEN) => `const fs = require('fs'); ${BUSY} ${setUp};
  const tick = () => new Promise((resolve) => setTimeout(resolve, 5));
  const routes = { pid: () => process.pid, ${routes} };
  const server = require('http').createServer(async (req, res) => res.end(String(await routes[req.url.slice(1)](res))));
  server.${listen};`;

async function service(source: string, options = {}) {
  const app = await serve('enforce', source, { supervised: true, timeoutMs, ...options });
  const ask = async (name: string) => {
    const response = await app.request(`/${name}`, { headers: { connection: 'close' } });
    return [response.status, await response.text()];
  };
  const [, first] = await ask('pid');
  /** The port is open throughout, so this is never refused. */
  const wasReplaced = async () => (await ask('pid'))[1] !== first;
  return { ...app, ask, wasReplaced, read: (name: string) => readFileSync(join(app.root, name), 'utf8') };
}

const UNAVAILABLE = [503, 'Service Unavailable\n'];

describe.concurrent('the process is replaced', () => {
  test('after a cut between BEGIN and COMMIT, and no order is lost', async () => {
    const app = await service(
      program(
        `const db = new (require('libsql'))('shop.db'); db.exec('CREATE TABLE IF NOT EXISTS t (v)')`,
        // By its results, so that only the calls themselves give it away.
        `import: () => [db.exec('BEGIN'), busy(Infinity), db.exec('COMMIT')],
        order: () => void db.exec('INSERT INTO t VALUES (1)'),
        waiting: () => new Promise((resolve) => { console.log('waiting'); setInterval(() => db.inTransaction && resolve(routes.order()), 1); })`,
      ),
    );
    const waiting = app.ask('waiting');
    await app.line(1);
    expect([await app.ask('import'), await waiting]).toEqual([UNAVAILABLE, UNAVAILABLE]);
    expect((await app.ask('order'))[0]).toBe(200);
    expect(new Database(join(app.root, 'shop.db')).prepare('SELECT v FROM t').all()).toEqual([{ v: 1 }]);
    expect(app.events.filter(({ type }) => type === 'crash')).toMatchObject([{ reason: 'it had used native code' }]);
  });

  test.each([
    ['a file is half written', '', `[fs.writeFileSync('export', 'head'), await tick(), ${SLOW_REGEX}]`],
    ['a child is killed half way', '', `require('child_process').execSync('echo > begun; exec sleep 600')`],
    ['a child has run', '', `new Promise(() => require('child_process').exec('true', () => ${SLOW_REGEX}))`],
    [
      'another service has been called',
      '',
      `new Promise(() => require('http').get({ host: '127.0.0.1', port: server.address().port, path: '/pid' }, (answer) => answer.resume().on('end', () => ${SLOW_REGEX})))`,
    ],
    ['a lock has no finally', 'let locked', `{ locked = true; ${SLOW_REGEX}; locked = false; }`],
  ])('when %s', async (_, setUp, work) => {
    const app = await service(program(setUp, `work: async () => ${work}`));
    expect(await app.ask('work')).toEqual(UNAVAILABLE);
    expect(await app.wasReplaced()).toBe(true);
    expect(app.events.find(({ type }) => type === 'crash')?.request?.url).toBe('/work');
  });

  test('once a catch has cleaned up and given its own answer', async () => {
    const work = `try { fs.writeFileSync('part', ''); busy(Infinity); } catch { await fs.promises.rm('part'); res.statusCode = 507; return 'undone'; }`;
    const app = await service(program('', `async work(res) { ${work} }`));
    expect(await app.ask('work')).toEqual([507, 'undone']);
    expect([existsSync(join(app.root, 'part')), await app.wasReplaced()]).toEqual([false, true]);
  });

  test("and runs none of the requests in the guard's queue", async () => {
    const routes = `hold: () => busy(100), work: () => [fs.mkdtempSync('a'), busy(Infinity)], order: () => console.log('ordered')`;
    const app = await service(program('', routes), { timeoutMs: 2000, env: { EHP_SCAN_GUARD: '1' } });
    const socket = connect(app.port, '127.0.0.1').on('error', () => {});
    socket.write(['hold', 'work', 'order'].map((name) => `GET /${name} HTTP/1.1\r\nHost: a\r\n\r\n`).join(''));
    await once(socket.resume(), 'close');
    expect([await app.wasReplaced(), app.lines.includes('ordered')]).toEqual([true, false]);
  });

  test('when a job is cut, of which the program is told', async () => {
    const job = `let slow; setInterval(() => slow && busy(Infinity), 20); process.on('uncaughtException', (error) => console.log(error.name))`;
    const app = await service(program(job, 'slow: () => (slow = true)'));
    await app.ask('slow');
    expect(await app.line(1)).toBe('TimeoutError');
    expect(await app.wasReplaced()).toBe(true);
  });

  test('behind a launcher, each time', async () => {
    const files = {
      'app.ts': program('let locked: boolean', 'work() { locked = true; busy(Infinity); locked = false; }'),
    };
    const app = await service(files as never, { entry: TSX, args: ['app.ts'] });
    for (const round of [1, 2]) {
      expect(await app.ask('work')).toEqual(UNAVAILABLE);
      expect(await app.line(round)).toBe(String(app.port));
    }
    expect(await app.wasReplaced()).toBe(true);
  });

  test.each(['', `fs.rmSync('socket', { force: true })`])('on a Unix socket: %s', async (setUp) => {
    const source = program(
      setUp,
      `work: () => [fs.mkdtempSync('a'), busy(Infinity)]`,
      `listen('socket', () => console.log('up'))`,
    );
    const app = start('enforce', source, { supervised: true, timeoutMs });
    const status = async (path: string) =>
      (await once(get({ socketPath: join(app.root, 'socket'), path, agent: false }), 'response'))[0].statusCode;
    await app.line();
    expect(await status('/work')).toBe(503);
    await app.line(1);
    expect(await status('/pid')).toBe(200);
  });

  test('by whoever started it, without the command', async () => {
    const app = await service(program('', `work: () => [fs.mkdirSync('a'), busy(Infinity)]`), { supervised: false });
    expect(await app.ask('work')).toEqual(UNAVAILABLE);
    expect((await app.closed).code).toBe(75);
  });
});

describe.concurrent('the process lives', () => {
  const SIGN_UP = `log.write('signup\\n'); console.error('signup'); await tick(); if (${SLOW_REGEX}) users.set(1, 1); return 'in';`;

  test('through a flood of slow regexes', async () => {
    const setUp = `const log = fs.createWriteStream('log', { flags: 'a' }), users = new Map(); let hits = 0`;
    const routes = `async signup() { ${SIGN_UP} }, async count() { hits++; return ${SLOW_REGEX}; },
      zipped: () => new Promise(() => require('zlib').createGzip().end('a').resume().on('end', () => ${SLOW_REGEX}))`;
    const app = await service(program(setUp, routes));
    const answers = await Promise.all(['signup', 'count', 'zipped', 'signup', 'pid'].map(app.ask));
    expect(answers.map(([status]) => status)).toEqual([503, 503, 503, 503, 200]);
    expect(await app.wasReplaced()).toBe(false);
  });

  test('inside withTimeout, where the program has taken charge', async () => {
    const work = `const { withTimeout } = await import('${RUNTIME}'); let done = 0; fs.writeFileSync('a', '');
      for (const ms of [Infinity, 0]) try { withTimeout(100, () => busy(ms)); done++; } catch {} return done;`;
    const app = await service(program('', `async work() { ${work} }`));
    expect([await app.ask('work'), await app.wasReplaced()]).toEqual([[200, '1'], false]);
  });

  test('and a catch may answer for itself', async () => {
    const routes = `direct(res) { try { busy(Infinity); } catch { res.end('plain'); } return new Promise(() => {}); },
      returned() { try { return busy(Infinity); } catch { return 'plain'; } }`;
    const app = await service(program('', routes));
    for (const name of ['direct', 'returned']) expect(await app.ask(name)).toEqual([200, 'plain']);
    expect(await app.wasReplaced()).toBe(false);
  });
});

test.concurrent.each([
  ['a loop', 'for (const ms of rows) try { add(ms); } catch {}'],
  ['its last round', 'for (const ms of [Infinity]) try { add(ms); } catch { continue; }'],
  ['a callback', 'rows.forEach((ms) => { try { add(ms); } catch {} });'],
  [
    'a helper',
    'const tryAdd = (ms) => { try { return add(ms); } catch { return false; } }; for (const ms of rows) tryAdd(ms);',
  ],
  ['an await', 'for (const ms of rows) try { await tick(); add(ms); } catch { await tick(); }'],
  ["a promise's catch", 'for (const ms of rows) await (async () => add(ms))().catch(() => {});'],
])('work does not resume after an error that is swallowed in %s', async (_, loop) => {
  const setUp = `const rows = [Infinity, 0], add = (ms) => (busy(ms), console.log('added'))`;
  const app = await service(program(setUp, `async work() { ${loop} fs.writeFileSync('finished', ''); }`));
  expect(await app.ask('work')).toEqual(UNAVAILABLE);
  await app.ask('pid');
  expect([app.lines.includes('added'), existsSync(join(app.root, 'finished'))]).toEqual([false, false]);
});

test.concurrent('a WebSocket whose message is cut is closed, and is sent no receipt', async () => {
  const sockets = `setImmediate(() => new (require('ws').WebSocketServer)({ server }).on('connection', (socket) =>
    socket.on('message', (text) => {
      if (String(text) === 'write') fs.writeFileSync('part', '');
      try { if (String(text) !== 'ping') ${SLOW_REGEX}; } catch {}
      socket.send('saved');
    })))`;
  const app = await service(program(sockets, ''));
  const send = async (text: string) => {
    const socket = new WebSocket(`ws://127.0.0.1:${app.port}`).on('open', () => socket.send(text));
    return Promise.race(['message', 'close'].map((event) => once(socket, event).then(() => event)));
  };
  expect([await send('ping'), await send('match'), await app.wasReplaced()]).toEqual(['message', 'close', false]);
  expect([await send('write'), await app.wasReplaced()]).toEqual(['close', true]);
});
