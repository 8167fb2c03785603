import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import {
  BUSY,
  LISTEN,
  PAST_ROOMY_MS,
  ROOMY_MS,
  run,
  RUNTIME,
  serve,
  SLOW_REGEX,
  start,
  TIMEOUT_MS,
} from './support.js';

const MODULES = `const fs = require('fs'), crypto = require('crypto'), zlib = require('zlib'), cp = require('child_process');`;

describe.concurrent('a stall is reported while it lasts, with its place', () => {
  test.each([
    ['for (;;);', '', null, 'event-loop'],
    [SLOW_REGEX, 'test', null, 'event-loop'],
    [`JSON.parse('[' + '{},'.repeat(1e7) + '0]')`, 'parse', 'JSON.parse', 'event-loop'],
    [`crypto.pbkdf2Sync('a', 'b', 2e9, 32, 'sha256')`, 'pbkdf2Sync', 'crypto.pbkdf2Sync', 'event-loop'],
    [`zlib.gunzipSync(bomb)`, 'gunzipSync', 'zlib.gunzipSync', 'event-loop'],
    [`fs.readFileSync('fifo')`, 'readFileSync', 'fs.readFileSync', 'event-loop'],
    [`cp.execSync('sleep 600')`, 'execSync', 'child_process.execSync', 'event-loop'],
    [`fs.readFile('fifo', () => {})`, 'readFile', 'fs.readFile', 'worker-pool'],
    [`fs.promises.readFile('fifo')`, 'readFile', 'fs.promises.readFile', 'worker-pool'],
    [`fs.createReadStream('fifo').resume()`, 'createReadStream', 'fs.createReadStream', 'worker-pool'],
    [`crypto.pbkdf2('a', 'b', 2e9, 32, 'sha256', () => {})`, 'pbkdf2', 'crypto.pbkdf2', 'worker-pool'],
  ])('%s', async (code, called, api, handler) => {
    const app = start(
      'watch',
      `${MODULES} const bomb = Buffer.concat(Array(1000).fill(zlib.gzipSync(Buffer.alloc(1e6))));
function slow() {\n${code}\n}\nsetImmediate(() => slow());`,
    );
    const stall = await app.event('stall');
    const file = join(app.root, 'app.cjs');
    expect(stall).toMatchObject({
      file,
      line: 3,
      api,
      handler,
      timeoutMs: TIMEOUT_MS,
      request: null,
      pid: app.child.pid,
    });
    if (called) expect(stall.column).toBe(code.indexOf(called) + 1);
    expect(stall.stack.filter((frame) => frame.file === file).map((frame) => frame.line)).toEqual([3, 5]);
    expect(stall.stack.filter((frame) => frame.file?.includes('/dist/runtime/'))).toEqual([]);
  });

  test('in an ES module, through a named import', async () => {
    const code = `import { readFileSync } from 'node:fs';\nsetTimeout(() => readFileSync('fifo'));`;
    const app = start('watch', code, { entry: 'app.mjs' });
    expect(await app.event('stall')).toMatchObject({ file: join(app.root, 'app.mjs'), line: 2, column: 18 });
  });

  test('in a timer that is due as soon as the script has loaded', async () => {
    const app = start('stock', `${BUSY} setTimeout(() => busy(Infinity)); busy(3);`, {
      // A long timeout, so that the regular beat comes too late to help.
      timeoutMs: 1000,
      flags: ['--require', join(import.meta.dirname, '../../dist/runtime/preload.cjs')],
    });
    expect(await app.event('stall')).toMatchObject({ handler: 'event-loop', line: 1 });
  });

  test('an endless chain of promises', async () => {
    const app = start('watch', `setImmediate(async () => { for (;;) await null; });`);
    expect(await app.event('stall')).toMatchObject({ handler: 'event-loop' });
  });
});

test.concurrent.each([`fs.readFileSync('fifo')`, `fs.readFile('fifo', () => {})`])(
  'the end of a stall in %s',
  async (code) => {
    const app = start('watch', `${MODULES} setImmediate(() => ${code});`);
    const stall = await app.event('stall');
    closeSync(openSync(join(app.root, 'fifo'), 'w'));
    const { code: status, events, errors } = await app.closed;
    expect({ status, errors }).toEqual({ status: 0, errors: [] });
    expect(events).toMatchObject([
      { type: 'stall' },
      { type: 'stall-end', id: stall.id, line: 1, column: stall.column },
    ]);
    expect(events[1]!.elapsedMs).toBeGreaterThanOrEqual(stall.elapsedMs);
  },
);

test.concurrent('names the request that is stuck, not the others in flight', async () => {
  const server = await serve(
    'watch',
    `${BUSY} let waiting = 0;
    require('http').createServer(async (req, res) => {
      if (req.method === 'POST') return req.resume().on('end', () => res.end(busy(2500)));
      for (waiting++; waiting < 3; ) await new Promise((done) => setTimeout(done, 5));
      if (req.url.startsWith('/slow')) busy(2500);
      res.end();
    }).${LISTEN}`,
  );
  await Promise.all(['/a', '/slow?q=1', '/b'].map((path) => server.request(path)));
  await server.request('/body', { method: 'POST', body: 'x'.repeat(1e6) });
  expect(server.events.filter(({ type }) => type === 'stall').map(({ request }) => request)).toEqual([
    { method: 'GET', url: '/slow', address: '127.0.0.1' },
    { method: 'POST', url: '/body', address: '127.0.0.1' },
  ]);
});

test.concurrent('tasks that only wait behind a stuck one are not blamed', async () => {
  const app = start('watch', `${MODULES} fs.readFile('fifo', () => {});\nfs.stat('.', () => {});`, {
    env: { UV_THREADPOOL_SIZE: '1' },
  });
  await app.event('stall');
  // Time for a wrong report to follow the right one.
  await new Promise((resolve) => setTimeout(resolve, 4 * TIMEOUT_MS));
  expect(app.events.map(({ api }) => api)).toEqual(['fs.readFile']);
});

test.concurrent.each([
  ['a run of short callbacks', 'app.cjs', `for (let i = 0; i < ${PAST_ROOMY_MS / 25}; i++) setImmediate(busy, 25);`],
  ['slow start-up', 'app.cjs', `busy(${PAST_ROOMY_MS});`],
  ['slow start-up of an ES module', 'app.mjs', `import 'node:http'; busy(${PAST_ROOMY_MS});`],
  [
    'a worker thread',
    'app.cjs',
    `new (require('worker_threads').Worker)('${BUSY} busy(${PAST_ROOMY_MS})', { eval: true });`,
  ],
  [
    'a stretch with a longer limit',
    'app.mjs',
    `import { withTimeout } from '${RUNTIME}'; setImmediate(() => { withTimeout(60000, () => busy(${PAST_ROOMY_MS})); busy(50); });`,
  ],
])('%s is no stall', async (_, entry, code) => {
  expect(await run('watch', BUSY + code, { entry, timeoutMs: ROOMY_MS })).toMatchObject({
    code: 0,
    events: [],
    errors: [],
  });
});

test.concurrent('a stretch with a shorter limit is reported by that limit', async () => {
  const code = `import { withTimeout } from '${RUNTIME}'; setImmediate(() => withTimeout(100, () => { for (;;); }));`;
  const app = start('watch', code, { entry: 'app.mjs', timeoutMs: 600_000 });
  expect(await app.event('stall')).toMatchObject({ timeoutMs: 100 });
});

test.concurrent('events reach the diagnostics channel', async () => {
  const { lines } = await run(
    'watch',
    `${BUSY} require('diagnostics_channel').subscribe('ehp-scan:runtime', (event) => console.log(event.type, event.line));
    setImmediate(busy, 4000);`,
  );
  expect(lines).toEqual(['stall 1', 'stall-end 1']);
});

test.concurrent('a process may exit in the middle of a stall', async () => {
  const { code, errors, events } = await run('watch', `${BUSY} setImmediate(() => { busy(4000); process.exit(7); });`);
  expect({ code, errors, types: events.map(({ type }) => type) }).toEqual({
    code: 7,
    errors: [],
    types: ['stall', 'stall-end'],
  });
});

test.concurrent(
  'a busy server names the request of a stall in its handler, and from then on of any stall',
  async () => {
    const server = await serve(
      'watch',
      `${BUSY} const server = require('http').createServer((req, res) => {
      if (req.url === '/now') res.end(busy(2500));
      if (req.url === '/later') setTimeout(() => res.end(busy(2500)));
    });
    const request = { method: 'GET', url: '/', headers: {} };
    for (let i = 0; i < 5000; i++) server.emit('request', request, { writeHead() {} });
    setTimeout(() => server.${LISTEN}, 1500);`,
    );
    for (const path of ['/now', '/later']) await server.request(path);
    expect(server.events.filter(({ type }) => type === 'stall').map(({ request }) => request?.url)).toEqual([
      '/now',
      '/later',
    ]);
  },
);

test.concurrent.each(['watch', 'enforce'] as const)(
  '%s: older reads that are caught between two steps are not blamed',
  async (mode) => {
    const app = start(
      mode,
      `${MODULES} fs.writeFileSync('page', 'text');
    setImmediate(() => {
      for (let i = 0; i < 20; i++) fs.readFile('page', () => {});
      for (let i = 0; i < 4; i++) fs.readFile('fifo', () => {});
    });`,
      { timeoutMs: 1000 },
    );
    await app.event(mode === 'watch' ? 'stall' : 'timeout');
    await vi.waitFor(() => expect(app.events.map(({ line }) => line)).toEqual([4, 4, 4, 4]), 30_000);
  },
);
