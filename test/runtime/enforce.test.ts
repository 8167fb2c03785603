import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { BUSY, LISTEN, NODE, PAST_ROOMY_MS, ROOMY_MS, run, RUNTIME, serve, SLOW_REGEX } from './support.js';

const esm = { entry: 'app.mjs' };
const IMPORTS = `import fs from 'node:fs'; import { TimeoutError, withTimeout } from '${RUNTIME}'; ${BUSY}
  const later = (work) => new Promise((resolve, reject) => setImmediate(async () => { try { resolve(await work()); } catch (error) { reject(error); } }));
  const attempt = (work) => later(work).then(() => 'ok', (error) => error.name);`;

describe.concurrent.each(['app.cjs', 'app.mjs'])('in %s', (entry) => {
  test('the error is thrown where the code stands, and catch and finally run', async () => {
    const code = `function spin() {
      for (;;) {}
    }
    setTimeout(() => {
      try { spin(); }
      catch (error) { console.log(error.name, error.code, error.stack.split('\\n')[1].replace(/\\(.*\\//, '(')); }
      finally { console.log('finally'); }
    });`;
    const { lines, events } = await run('enforce', code, { entry });
    expect(lines).toEqual([`TimeoutError ERR_EHP_TIMEOUT     at spin (${entry}:2:17)`, 'finally']);
    expect(events.filter(({ type }) => type === 'timeout')).toMatchObject([{ line: 2, handler: 'event-loop' }]);
  });

  test('start-up may be slow', async () => {
    const code = `${BUSY} busy(700); /^(a+)+$/.test('a'.repeat(23) + '!'); console.log('started');`;
    expect(await run('enforce', code, { entry })).toMatchObject({ code: 0, lines: ['started'], events: [] });
  });

  test.each([
    [
      'loading a module',
      `process.nextTick(next); process.getBuiltinModule('module').createRequire(process.argv[1])('./slow.cjs');`,
    ],
    ['a call that ends its link of a chain', `Promise.resolve().then(() => (busy(60), nativeSleep(2200))).then(next);`],
  ])('the time of %s is not charged to what runs next', async (_, slow) => {
    const files = {
      [entry]: `${BUSY} const next = () => console.log('went on'); setImmediate(() => { ${slow} });`,
      'slow.cjs': `${BUSY} busy(60); nativeSleep(300); busy(30); nativeSleep(300);`,
    };
    expect(await run('enforce', files, { entry })).toMatchObject({ code: 0, lines: ['went on'] });
  });
});

test.concurrent.each([
  ['CommonJS from an ES module', 'app.mjs', `import spin from './spin.cjs'; setImmediate(spin);`],
  ['an ES module from CommonJS', 'app.cjs', `import('./spin.mjs').then((module) => setImmediate(module.default));`],
  ['an ES module that only its syntax shows', 'app.js', `import spin from './spin.mjs'; setImmediate(spin);`],
])('%s is timed', async (_, entry, code) => {
  const spin = `() => { try { for (;;); } catch (error) { console.log(error.name); } }`;
  const files = { [entry]: code, 'spin.cjs': `module.exports = ${spin}`, 'spin.mjs': `export default ${spin}` };
  expect((await run('enforce', files, { entry })).lines).toEqual(['TimeoutError']);
});

test.concurrent
  .runIf(execFileSync(NODE, ['-p', 'process.features.typescript']).includes('strip'))
  .each(['app.cts', 'app.mts'])('TypeScript that Node strips is timed, in %s', async (entry) => {
  const code = `setImmediate((limit: number = 1): void => { try { while (limit as number); } catch (error: any) { console.log(error.name); } });`;
  expect((await run('enforce', code, { entry })).lines).toEqual(['TimeoutError']);
});

describe.concurrent('a request that times out gets a 503, and the server lives', () => {
  const HANDLERS = `const fs = require('fs');
    const later = () => new Promise((resolve) => setTimeout(resolve, 20));
    const routes = {
      sync() { for (;;); },
      regex() { ${SLOW_REGEX}; },
      async awaited() { await later(); for (;;); },
      timer: () => new Promise(() => setTimeout(() => { for (;;); })),
      body: (req) => new Promise(() => req.resume().on('end', () => { for (;;); })),
      callback: () => new Promise(() => fs.readFile('fifo', (error) => { throw error; })),
      promise: () => fs.promises.readFile('fifo'),
      stream: () => new Promise(() => fs.createReadStream('fifo').resume()),
      swallowed() { for (;;) try { for (;;); } catch {} },
      ok: later,
    };
    process.on('uncaughtException', () => process.exit(1));`;

  test.each([
    [
      'http',
      `require('http').createServer((req, res) => { routes[req.url.slice(1)](req).then(() => res.end()); }).${LISTEN}`,
    ],
    [
      'express',
      `require('express')().post('/:name', (req, res) => routes[req.params.name](req).then(() => res.end())).${LISTEN}`,
    ],
    [
      'fastify',
      `const app = require('fastify')();
      app.removeAllContentTypeParsers();
      app.addContentTypeParser('*', (_, __, done) => done());
      app.post('/:name', (req) => routes[req.params.name](req.raw).then(() => 'ok'));
      app.listen({ port: 0, host: '127.0.0.1' }).then(() => console.log(app.server.address().port));`,
    ],
  ])('%s', async (_, code) => {
    const server = await serve('enforce', HANDLERS + code, { timeoutMs: 300 });
    const status = async (name: string) => (await server.request(`/${name}`, { method: 'POST', body: 'x' })).status;
    for (const name of ['sync', 'regex', 'awaited', 'timer', 'body', 'callback', 'promise', 'stream', 'swallowed']) {
      expect([name, ...(await Promise.all([status('ok'), status(name), status('ok')]))]).toEqual([name, 200, 503, 200]);
    }
  });

  test('or, if its answer has begun, a closed connection', async () => {
    const server = await serve(
      'enforce',
      `require('http').createServer((req, res) => { res.write('a'); setTimeout(() => { while (req.url === '/slow'); res.end('b'); }, 20); }).${LISTEN}`,
    );
    await expect((await server.request('/slow')).text()).rejects.toThrow();
    expect(await (await server.request('/')).text()).toBe('ab');
  });
});

describe.concurrent('outside a request', () => {
  test('an uncaught timeout is an uncaught error, and spares the next callback', async () => {
    const code = `${BUSY} setTimeout(() => { for (;;); }); setTimeout(() => { busy(60); console.log('next'); });`;
    const listener = `process.on('uncaughtException', (error) => console.log(error.name));`;
    expect(await run('enforce', code, { timeoutMs: 500 })).toMatchObject({ code: 1, lines: [] });
    expect(await run('enforce', code + listener, { timeoutMs: 500 })).toMatchObject({
      lines: ['TimeoutError', 'next'],
    });
  });

  test('a script that is terminated while its limit is lifted leaves the limit in force', async () => {
    const code = `import('${RUNTIME}').then(({ withTimeout }) => setImmediate(() => {
      globalThis.lifted = () => withTimeout(Infinity, () => { for (;;); });
      try { require('vm').runInThisContext('lifted()'); } catch (error) { console.log(error.name); }
    }));`;
    expect((await run('enforce', code)).lines).toEqual(['TimeoutError']);
  });

  test('any other uncaught error still ends the process', async () => {
    const code = `setTimeout(() => { throw new Error('mine'); }); setTimeout(() => console.log('next'), 100);`;
    const { errors, ...outcome } = await run('enforce', code);
    expect(outcome).toMatchObject({ code: 1, lines: [] });
    expect(errors).toContain('Error: mine');
  });
});

describe.concurrent('innocent code is spared', () => {
  const steps = PAST_ROOMY_MS / 30;

  test.each([
    [
      'short timers in a row',
      `await Promise.all(Array.from({ length: ${steps} }, () => new Promise((done) => setTimeout(() => done(busy(30))))))`,
    ],
    ['short stretches between awaits', `for (let i = 0; i < ${steps}; i++) await busy(30)`],
    [
      'short promise callbacks queued together',
      `await Promise.all(Array.from({ length: ${steps} }, async () => { await null; busy(30); }))`,
    ],
    ['the code after a call that cannot be interrupted', `busy(30); nativeSleep(${PAST_ROOMY_MS}); busy(30)`],
  ])('%s', async (_, code) => {
    const script = `${IMPORTS} console.log(await attempt(async () => { ${code} }));`;
    expect((await run('enforce', script, { ...esm, timeoutMs: ROOMY_MS })).lines).toEqual(['ok']);
  });

  test('a file that is read while the pool is flooded with short tasks', async () => {
    const script = `import crypto from 'node:crypto'; ${IMPORTS}
      fs.writeFileSync('page', Buffer.alloc(2e6));
      const end = Date.now() + ${PAST_ROOMY_MS};
      const hash = () => Date.now() < end && crypto.pbkdf2('a', 'b', 5000, 32, 'sha256', hash);
      for (let i = 0; i < 400; i++) setTimeout(hash);
      await new Promise((resolve) => setTimeout(resolve, 20));
      console.log(await attempt(() => fs.promises.readFile('page')));`;
    expect((await run('enforce', script, { ...esm, timeoutMs: ROOMY_MS })).lines).toEqual(['ok']);
  });

  test('lookups, which wait for a process to start only when they overlap', async () => {
    const code = `const { lookup } = require('dns').promises;
      require('diagnostics_channel').subscribe('child_process', () => console.log('child'));
      lookup('localhost').then(() => lookup('localhost')).then(async (alone) => {
        console.log('alone');
        for (const each of await Promise.all([lookup('localhost'), lookup('localhost')])) require('assert').deepEqual(each, alone);
      });`;
    expect(await run('enforce', code, { timeoutMs: ROOMY_MS })).toMatchObject({ code: 0, lines: ['alone', 'child'] });
  });

  test('a module that is first required inside a callback', async () => {
    const files = {
      'app.cjs': `setImmediate(() => console.log(require('./slow.cjs')));`,
      'slow.cjs': `${BUSY} busy(700); module.exports = 'loaded';`,
    };
    expect((await run('enforce', files)).lines).toEqual(['loaded']);
  });
});

describe.concurrent('start-up goes on after the top level', () => {
  const SLOW = `busy(700); require('crypto').pbkdf2('a', 'b', 1.5e6, 8, 'sha1', (error) => console.log(error ?? 'started'));`;
  const TICK = 'new Promise((resolve) => setTimeout(resolve, 20))';
  const SERVER = `require('http').createServer().unref()`;

  test.each([
    ['after an await', `(async () => { await ${TICK}; ${SLOW} })();`],
    [
      'in main()',
      `async function load() { await ${TICK}; ${SLOW} } async function main() { await load(); } main().catch(console.log);`,
    ],
    ['in a then', `${TICK}.then(() => { ${SLOW} });`],
    [
      'in a callback, until it listens',
      `setTimeout(() => { ${SLOW} setTimeout(() => ${SERVER}.listen(0), 6e4).unref(); }, 20);`,
    ],
    ['once it listens', `${SERVER}.listen(0, '127.0.0.1', () => { ${SLOW} });`],
  ])('%s', async (_, code) => {
    expect(await run('enforce', BUSY + code, { timeoutMs: 100 })).toMatchObject({ code: 0, lines: ['started'] });
  });

  test('but not in a loop that takes jobs', async () => {
    const code = `(async () => { while (true) { await ${TICK}; for (;;); } })().catch((error) => console.log(error.name));`;
    expect((await run('enforce', code)).lines).toEqual(['TimeoutError']);
  });
});

describe.concurrent('withTimeout', () => {
  test.each([
    ['shortens a stretch', 60_000, `withTimeout(50, () => busy(5000))`, 'TimeoutError'],
    ['shortens a regex', 60_000, `withTimeout(50, () => ${SLOW_REGEX})`, 'TimeoutError'],
    [
      'shortens the pool tasks that it queues',
      60_000,
      `withTimeout(50, () => fs.promises.readFile('fifo'))`,
      'TimeoutError',
    ],
    [
      'follows awaits',
      60_000,
      `withTimeout(50, async () => { await fs.promises.stat('.'); busy(5000); })`,
      'TimeoutError',
    ],
    ['leaves the rest of the callback alone', 60_000, `{ withTimeout(50, () => {}); busy(400); }`, 'ok'],
    ['lengthens a stretch', 200, `{ withTimeout(60_000, () => busy(2500)); busy(30); }`, 'ok'],
    ['lifts the limit', 200, `withTimeout(Infinity, async () => { await null; busy(2500); })`, 'ok'],
    ['is no way round the limit', 200, `{ for (;;) withTimeout(150, () => busy(20)); }`, 'TimeoutError'],
    ['rejects nonsense', 200, `withTimeout('5', () => {})`, 'RangeError'],
  ])('%s', async (_, timeoutMs, code, outcome) => {
    const script = `${IMPORTS} console.log(await attempt(() => ${code}));`;
    expect((await run('enforce', script, { ...esm, timeoutMs })).lines).toEqual([outcome]);
  });

  test('works at start-up, and its error is a TimeoutError', async () => {
    const code = `import { TimeoutError, withTimeout } from '${RUNTIME}';
      try { withTimeout(50, () => { for (;;); }); } catch (error) { console.log(error instanceof TimeoutError); }`;
    expect((await run('enforce', code, esm)).lines).toEqual(['true']);
  });

  test('only runs the work on stock Node', async () => {
    const { lines } = await run('stock', `${IMPORTS} console.log(withTimeout(1, () => (busy(30), 7)));`, esm);
    expect(lines).toEqual(['7']);
  });
});

describe.concurrent('a file that has timed out', () => {
  test('is refused at once, under any name and by any API', async () => {
    const script = `${IMPORTS}
      fs.linkSync('fifo', 'hard'); fs.symlinkSync('fifo', 'soft');
      await attempt(() => fs.promises.readFile('fifo'));
      const message = (error) => console.log(error.message);
      await withTimeout(600_000, () => fs.promises.readFile('hard')).catch(message);
      await new Promise((done) => withTimeout(600_000, () => fs.createReadStream('soft')).on('error', done)).then(message);
      try { withTimeout(600_000, () => fs.openSync('soft')); } catch (error) { message(error); }
      for (const name of ['fifo', 'hard']) fs.unlinkSync(name);
      fs.writeFileSync('fifo', 'a new file');
      console.log(await fs.promises.readFile('fifo', 'utf8'));`;
    expect((await run('enforce', script, esm)).lines).toEqual([
      'fs.promises.readFile was refused: this file has timed out before',
      'fs.createReadStream was refused: this file has timed out before',
      'fs.openSync was refused: this file has timed out before',
      'a new file',
    ]);
  });

  test.runIf(process.platform === 'linux')('is not one whose reader was paused', async () => {
    const script = `import { spawn } from 'node:child_process'; ${IMPORTS}
      const read = () => fs.readFileSync('fifo');
      for (const pause of ['kill -STOP $PPID; sleep ${PAST_ROOMY_MS / 1000}; kill -CONT $PPID;', '']) {
        spawn('sh', ['-c', 'exec > fifo;' + pause + 'sleep 0.1']);
        console.log(await attempt(() => (read(), busy(50))));
      }`;
    const paused = await run('enforce', script, { ...esm, timeoutMs: ROOMY_MS });
    expect(paused).toMatchObject({ lines: ['ok', 'ok'], events: [] });
  });

  test.runIf(process.platform === 'linux')('is not one that was being opened during a pause', async () => {
    const pause = `kill -STOP $PPID; sleep ${PAST_ROOMY_MS / 1000}; kill -CONT $PPID;`;
    const script = `import { spawn } from 'node:child_process'; ${IMPORTS}
      const writer = spawn('sh', ['-c', 'sleep 0.5; ${pause} sleep 0.1; exec > fifo']);
      console.log(await attempt(() => void fs.readFileSync('fifo')));
      writer.kill();`;
    const paused = await run('enforce', script, { ...esm, timeoutMs: ROOMY_MS });
    expect(paused).toMatchObject({ lines: ['ok'], events: [] });
  });

  test('frees every worker, leaks no descriptor and fails no bystander', async () => {
    const script = `${IMPORTS}
      // Only those on the FIFO: threads that are still loading open and close others.
      const { dev, ino } = fs.statSync('fifo');
      const isOnFifo = (fd) => { try { const open = fs.fstatSync(+fd); return open.ino === ino && open.dev === dev; } catch { return false; } };
      const descriptors = () => fs.readdirSync('/dev/fd').filter(isOnFifo).length;
      const probe = fs.openSync('fifo', fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
      const counted = descriptors();
      fs.closeSync(probe);
      await fs.promises.stat('.'); console.log('begin', counted);
      const ways = [() => fs.promises.readFile('fifo'), () => fs.promises.open('fifo'), () => new Promise((_, fail) => fs.open('fifo', fail))];
      const stuck = Array.from({ length: 30 }, (_, i) => attempt(ways[i % 3]));
      console.log(await attempt(() => fs.promises.stat('.')), ...new Set(await Promise.all(stuck)));
      process.on('exit', () => console.log(descriptors()));`;
    expect(await run('enforce', script, esm)).toMatchObject({
      code: 0,
      lines: ['begin 1', 'ok TimeoutError', '0'],
      errors: [],
    });
  });
});
