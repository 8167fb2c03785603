import { describe, expect, test } from 'vitest';
import { PRELUDE, SLOW_CALLS, SLOW_LOOKUPS, STUCK_RESOLVER, type SlowCall } from './slow-calls.js';
import { start } from './support.js';

const TIMEOUT_MS = 50;

/** Prints `outcome` when the call ends, and then that the only pool worker still works. */
function script([code, input]: SlowCall, outcome: string) {
  return `${PRELUDE} const input = ${input};
    const slow = (done) => { ${code}\n};
    const done = (error) => { console.log(${outcome}); fs.stat('.', () => console.log('served')); };
    let began;
    setImmediate(() => {
      console.log('started');
      began = performance.now();
      try { slow(done)?.then(() => done(), done); } catch (error) { done(error); }
      fs.stat('.', () => console.error('free'));
    });`;
}

async function expectTimeout(call: SlowCall, variables = {}) {
  const env = { UV_THREADPOOL_SIZE: '1', ...variables };

  const patched = start('enforce', script(call, 'error?.name'), { env, timeoutMs: TIMEOUT_MS });
  // The child times itself: this process may look so late that slow but finite work is over.
  const stock = start('stock', script(call, `performance.now() - began < ${TIMEOUT_MS} ? 'quick' : 'slow'`), { env });
  await stock.line();
  await new Promise((resolve) => setTimeout(resolve, 3 * TIMEOUT_MS));
  expect(stock.lines, 'unpatched, the call outlasts the timeout').not.toContain('quick');
  stock.kill();

  const { code, lines, events, errors } = await patched.closed;
  expect({ code, lines, errors }).toEqual({ code: 0, lines: ['started', 'TimeoutError', 'served'], errors: ['free'] });
  expect(events.find(({ type }) => type === 'timeout')?.file).toMatch(/app\.cjs$/);
}

describe.each(Object.entries(SLOW_CALLS))('%s', (_, calls) => {
  test.each(calls)('%s', (...call) => expectTimeout(call));
});

describe.runIf(process.platform === 'linux')('dns', () => {
  test.each(SLOW_LOOKUPS)('%s', (...call) => expectTimeout(call, STUCK_RESOLVER));
});
