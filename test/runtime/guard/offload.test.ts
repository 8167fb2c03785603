import { expect, test } from 'vitest';
import { run, RUNTIME, SLOW_REGEX, type Mode } from '../support.js';

const WORK = `{
  echo: (...args) => [Buffer.isBuffer(args[0]), ...args],
  add: async (a, b) => a + b,
  slow: (isPoisoned) => (isPoisoned ? ${SLOW_REGEX} : 'fine'),
  meet(cell, count) { Atomics.add(cell, 0, 1); while (Atomics.load(cell, 0) < count) Atomics.wait(cell, 1, 0, 5); },
  fail(how) {
    if (how === 'exit') process.exit(3);
    if (how === 'result') return () => {};
    if (how === 'throw') throw Object.assign(new RangeError('no'), { code: 'E_NO' });
    return 'fine';
  },
}`;

/** Runs `body` to the process's natural end, and returns what it has printed with `say`. */
async function said(body: string, mode: Mode = 'stock') {
  const files = {
    'work.cjs': `const work = ${WORK}; module.exports = work;`,
    'work.mjs': `export const { add, slow } = ${WORK};`,
    'heavy.mjs': `export * from './work.mjs'; await new Promise((wake) => setTimeout(wake, 300));`,
    'app.mjs': `import { offload, QueueFullError, TimeoutError } from '${RUNTIME}';
      const [cjs, esm] = ['./work.cjs', './work.mjs'].map((path) => new URL(path, import.meta.url));
      const say = (value) => console.log(JSON.stringify(value));
      const outcome = (call) => call.catch((error) => error.name);
      ${body}`,
  };
  const { code, lines, errors } = await run(mode, files, { entry: 'app.mjs', timeoutMs: 20_000 });
  return { code, values: lines.map((line) => JSON.parse(line)), errors: errors.join('\n') };
}

test.each(['stock', 'enforce'] as const)('a late call is ended, and holds up no other unit (%s)', async (mode) => {
  const result = await said(
    `const add = offload(cjs, 'add', { timeoutMs: 60_000, maxWaitMs: 60_000 });
    const slow = offload(esm, 'slow', { timeoutMs: 500, maxWaitMs: 60_000, maxThreads: 1, maxQueue: 1 });
    await Promise.all([add.ready, slow.ready]);
    const calls = [slow(true), slow(false), slow(false)].map((call) => call.then(say, (error) =>
      say([error instanceof TimeoutError, error instanceof QueueFullError, error.statusCode])));
    say(await add(1, 2));
    await Promise.all(calls);
    say(slow.figures());`,
    mode,
  );
  const figures = { unit: 'work.mjs#slow', threads: 1, queued: 0, completed: 1, timedOut: 1, refused: 1, failed: 0 };
  expect(result).toMatchObject({ code: 0, values: [[false, true, 503], 3, [true, false, 503], 'fine', figures] });
});

test('a unit is cloned while calls wait, up to its cap, and reclaimed afterwards', async () => {
  const result = await said(`
    const meet = offload(cjs, 'meet', { maxThreads: 3, idleMs: 100, timeoutMs: 60_000, maxWaitMs: 60_000 });
    const cell = new Int32Array(new SharedArrayBuffer(8));
    const calls = Array.from({ length: 8 }, () => meet(cell, 3));
    await Promise.race(calls);
    say(meet.figures().threads);
    await Promise.all(calls);
    while (meet.figures().threads > 1) await new Promise((wake) => setTimeout(wake, 20));`);
  expect(result).toMatchObject({ code: 0, values: [3] });
});

test('arguments are those of the moment of the call, and a Buffer stays one, there and back', async () => {
  const result = await said(`const echo = offload(cjs, 'echo', { timeoutMs: 60_000, maxWaitMs: 60_000, maxThreads: 1 });
    const job = { parts: new Map([[1, [Buffer.from('deep')]]]), plain: new Uint8Array(1) }, bytes = Buffer.from('a');
    job.self = job;
    const calls = ['a', 'b'].map((user) => echo(bytes.fill(user), Object.assign(job, { user })));
    for (const [wasBuffer, first, { user, parts, plain }] of await Promise.all(calls))
      say([wasBuffer, String(first), user, String(parts.get(1)[0]), Buffer.isBuffer(plain)]);`);
  expect(result.values).toEqual(['a', 'b'].map((user) => [true, user, user, 'deep', false]));
});

test('a failure reaches its caller alone', async () => {
  const result = await said(`const fail = offload(cjs, 'fail', { timeoutMs: 60_000, maxWaitMs: 60_000 });
    say(await fail('throw').catch((error) => [error instanceof RangeError, error.code, error.message]));
    say(await Promise.all(['exit', 'result', () => {}, 'none'].map((how) => fail(how).catch(() => 'failed'))));`);
  const values = [
    [true, 'E_NO', 'no'],
    ['failed', 'failed', 'failed', 'fine'],
  ];
  expect(result).toMatchObject({ code: 0, values });
});

test('a call that ended in time is not failed because the event loop was held', async () => {
  const result = await said(`const meet = offload(cjs, 'meet', { timeoutMs: 1000, maxWaitMs: 60_000 });
    const cell = new Int32Array(new SharedArrayBuffer(8));
    const call = outcome(meet(cell, 2));
    while (cell[0] === 0) await new Promise((wake) => setTimeout(wake, 5));
    setImmediate(() => (Atomics.add(cell, 0, 1), Atomics.wait(cell, 1, 0, 1200)));
    say([await call]);`);
  expect(result).toMatchObject({ code: 0, values: [[null]] });
});

test('a thread that loads for longer than calls may wait still comes into service', async () => {
  const result =
    await said(`const slow = offload(new URL('./heavy.mjs', esm), 'slow', { timeoutMs: 300, maxWaitMs: 200, maxThreads: 1 });
    await slow.ready;
    say(await outcome(slow(true)));
    for (let tries = 0; tries < 100 && (await outcome(slow(false))) !== 'fine'; tries++);
    say(slow.figures().completed);`);
  expect(result).toMatchObject({ code: 0, values: ['TimeoutError', 1] });
});

test('a call does not wait for ever, and close() ends the rest', async () => {
  const result = await said(`const slow = offload(esm, 'slow', { maxThreads: 1, timeoutMs: 60_000, maxWaitMs: 500 });
    await slow.ready;
    const running = slow(true).catch((error) => error.message);
    say(await outcome(slow(false)));
    await slow.close();
    say([await running, await outcome(slow(false))]);`);
  expect(result).toMatchObject({ code: 0, values: ['TimeoutError', ['work.mjs#slow has been closed', 'Error']] });
});

test('a missing export ends the process as it starts, unless a call reports it', async () => {
  const message = expect.stringContaining('exports no function "sum"; it exports add, slow');
  expect(await said(`offload(esm, 'sum');`)).toMatchObject({ code: 1, errors: message });
  const called = await said(`say(await offload(esm, 'sum', { maxWaitMs: 60_000 })().catch(String));`);
  expect(called).toMatchObject({ code: 0, values: [message] });
});
