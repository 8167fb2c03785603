import { afterEach, expect, test, vi } from 'vitest';
import { Meter } from '../../analyzer/concrete/meter.js';
import { scanFiles } from '../support/scenarios.js';

afterEach(() => void vi.restoreAllMocks());

const STRIP = "while (/<[a-z]>/.test(text)) text = text.replace(/<[a-z]>/, '.');";
const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index));

async function tried(lines: string[]) {
  const runs = vi.spyOn(Meter.prototype, 'startRun').mockClear();
  const head = "const express = require('express'); const app = express().use(express.json({ limit: '1mb' }));";
  const { findings } = await scanFiles({ 'app.js': [head, ...lines].join('\n') }, { threads: 1 });
  return { runs: runs.mock.calls.length, lifelines: findings.flatMap(({ lifelines }) => lifelines) };
}

const walledOff = (index: number) =>
  `app.post('/${index}', ({ body: { text, key } }) => { if (String(key).length * 7 === 700001) ${STRIP} });`;

test('suspects that no input gets to cost less and less, and hide no later stall', async () => {
  const one = await tried([walledOff(0)]);
  const many = await tried([...times(20, walledOff), `app.post('/open', ({ body: { text } }) => { ${STRIP} });`]);
  expect(one.runs).toBeGreaterThan(0);
  expect(many.runs).toBeLessThan(10 * one.runs);
  expect(many.lifelines).toEqual(['POST /open']);
});

test("a middleware's suspect is not tried again for each route", async () => {
  const middleware =
    'app.use(({ query: { n } }, res, next) => { let at = `${n}`.length; while (at > 0) at >>= 1; next(); });';
  const route = (index: number) => `app.get('/${index}', (req, res) => res.end());`;
  const [some, many] = [await tried([middleware, ...times(12, route)]), await tried([middleware, ...times(60, route)])];
  expect(some.runs).toBeGreaterThan(0);
  expect(many.runs).toBe(some.runs);
});

test('a helper is still tried on a late route that gives it longer input', async () => {
  const { lifelines } = await tried([
    `function strip(text) { ${STRIP} }`,
    ...times(12, (index) => `app.post('/${index}', ({ body }) => strip(String(body.text).slice(0, 20)));`),
    "app.post('/long', ({ body }) => strip(String(body.text)));",
  ]);
  expect(lifelines).toEqual(['POST /long']);
});

test('a recursion is a suspect only if one run can make both its calls', async () => {
  const route = "app.post('/', ({ body }, res) => res.json(copy(body)));";
  const once = await tried([
    'function copy(one) { if (!one) return one; if (one.left) return [copy(one.left)]; return one.a ? copy(one.a) : copy(one.b); }',
    route,
  ]);
  const twice = await tried(['function copy(one) { if (!one) return one; return [copy(one.a), copy(one.a)]; }', route]);
  expect(once.runs).toBe(0);
  expect(twice.runs).toBeGreaterThan(0);
});
