import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { cleaningUp } from '../support/clean-up.js';
import { PRELUDE, SLOW_CALLS, SLOW_LOOKUPS, STUCK_RESOLVER, type SlowCall } from './slow-calls.js';
import { run, RUNTIME, start } from './support.js';

const TIMEOUT_MS = 50;

/** Makes the calls in turn, from line 2 on. Each prints how it ended, once the only pool worker has served again. */
const inTurn = (calls: SlowCall[]) => `const calls = [
${calls.map(([code, input]) => `[() => ${input}, (input, done) => { ${code} }],`).join('\n')}
];${PRELUDE}
const underTheLimit = require('async_hooks').AsyncResource.bind((work) => setImmediate(work));
const outcomeOf = (slow, input) => new Promise((done) => underTheLimit(() => {
  try { slow(input, done)?.then(() => done(), done); } catch (error) { done(error); }
}));
import('${RUNTIME}').then(({ withTimeout }) => withTimeout(Infinity, async () => {
  const buffers = new Map();
  for (const [inputOf, slow] of calls) {
    // The bombs take longer to make than to try.
    const input = buffers.get(String(inputOf)) ?? inputOf();
    if (Buffer.isBuffer(input)) buffers.set(String(inputOf), input);
    const error = await outcomeOf(slow, input);
    await fsp.stat('.');
    console.log(error?.name);
    // A FIFO that has timed out would be refused at once.
    if (String(slow).includes('fifo') || String(inputOf).includes('fifo')) {
      process.chdir(fs.mkdtempSync('next-'));
      cp.execFileSync('mkfifo', ['fifo']);
    }
  }
}));`;

/** The script times itself: the test may look so late that slow but finite work is over. */
const alone = ([code, input]: SlowCall) => `${PRELUDE} const input = ${input};
  const done = () => console.log(performance.now() - began < ${TIMEOUT_MS} ? 'quick' : 'slow');
  console.log('started');
  const began = performance.now();
  try { (() => { ${code} })()?.then(done, done); } catch { done(); }`;

function describeLayer(name: string, calls: SlowCall[], variables = {}) {
  const env = { UV_THREADPOOL_SIZE: '1', ...variables };
  describe(name, () => {
    let patched: Awaited<ReturnType<typeof run>>;
    beforeAll(async () => {
      patched = await cleaningUp(() => run('enforce', inTurn(calls), { env, timeoutMs: TIMEOUT_MS }));
      expect(patched).toMatchObject({ code: 0, errors: [] });
    });

    test.concurrent.each(calls.map((call, index) => [call[0], call, index] as const))('%s', async (_, call, index) => {
      expect(patched.lines[index]).toBe('TimeoutError');
      const timeout = { type: 'timeout', file: expect.stringMatching(/app\.cjs$/), line: index + 2 };
      expect(patched.events).toContainEqual(expect.objectContaining(timeout));

      const stock = start('stock', alone(call), { env });
      await stock.line();
      await sleep(2 * TIMEOUT_MS);
      expect(stock.lines, 'unpatched, the call outlasts the timeout').not.toContain('quick');
    });
  });
}

for (const [name, calls] of Object.entries(SLOW_CALLS)) describeLayer(name, calls);
if (process.platform === 'linux') describeLayer('dns', SLOW_LOOKUPS, STUCK_RESOLVER);
