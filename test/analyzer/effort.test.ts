import { afterEach, expect, test, vi } from 'vitest';
import { STEPS_FOR_A_LOOP } from '../../analyzer/evaluate/effort.js';
import { Exploration } from '../../analyzer/lifelines/exploration.js';
import type { Evaluation } from '../../analyzer/lifelines/exploration.js';
import { scanFiles } from '../support/scenarios.js';

afterEach(() => void vi.restoreAllMocks());

const SLOW = String.raw`/^(\w+\s?)+$/`;
const ROUTE = `app.post('/hit', (req, res) => res.json(${SLOW}.test(req.body.name)));`;
const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n');

async function evaluated(...lines: string[]) {
  const run = vi.spyOn(Exploration.prototype, 'run').mockClear();
  const head = "const express = require('express'); const app = express().use(express.json());";
  const { findings, coverage } = await scanFiles({ 'app.js': [head, ...lines].join('\n') }, { threads: 1 });
  const { m, lifelines } = run.mock.results[0]?.value as Evaluation;
  return { m, lifelines, findings, undecided: coverage.undecided.map(({ reason }) => reason) };
}

test('callbacks inside callbacks do not multiply by the clients that they may be given to', async () => {
  const nested = (depth: number) =>
    evaluated(
      `let db; ${times(4, (i) => `if (process.env.DB${i}) db = require('client-${i}').open();`)}`,
      `${times(depth, () => 'db.count(() => {')} ${ROUTE} ${times(depth, () => '});')}`,
    );
  const [shallow, deep] = [await nested(3), await nested(6)];
  expect(deep.m.steps).toBeLessThan(3 * shallow.m.steps);
  expect(deep.findings.map(({ lifelines }) => lifelines)).toEqual([['POST /hit']]);
});

test('a template that holds itself is not matched with ever deeper fields of input', async () => {
  const { findings, undecided } = await evaluated(
    `function check(node) {
      ${times(40, (i) => `if (Math.random() > 0.${i}) console.log(${i});`)}
      return ${SLOW}.test(node.next.next.text);
    }`,
    'function linked(node, text) { node.next = node; node.text = text; node.done = () => {}; return node; }',
    times(12, (i) => `app.post('/a${i}', (req) => check(linked(req.body.node, 'a${i}')));`),
    `app.post('/hit', (req) => check(req.body.node));`,
  );
  expect(undecided).toEqual([]);
  expect(findings.flatMap(({ lifelines }) => lifelines)).toContain('POST /hit');
});

test('a loop of start-up whose rounds take ever longer grows tired', async () => {
  const { m, findings } = await evaluated(
    `const pages = {}; const names = [${times(600, (i) => `'page${i}',`)}];`,
    'for (const name of names) {',
    '  if (process.env[name]) pages[process.env.DOMAIN] = { name };',
    '  pages[process.env.DOMAIN][name] = name;',
    '}',
    ROUTE,
  );
  expect(m.steps).toBeLessThan(2 * STEPS_FOR_A_LOOP);
  expect(findings.map(({ lifelines }) => lifelines)).toEqual([['POST /hit']]);
});

test('a router that is mounted again is served again only if what stands before it differs', async () => {
  const mounted = async (limits: string[]) => {
    const { lifelines } = await evaluated(
      `const router = express.Router().post('/hit', (req, res) => res.json(${SLOW}.test(req.body.name)));`,
      `for (const limit of ${JSON.stringify(limits)}) express().use(require('cors')(), express.json({ limit }), router);`,
    );
    return lifelines.flatMap(({ limits }) => limits.map(({ bytes }) => bytes));
  };
  expect(await mounted(['1kb', '1kb', '1kb'])).toEqual([1024]);
  expect(await mounted(['1kb', '2kb', '1kb'])).toEqual([1024, 2048]);
});

test.each([
  ['another function', 'make(express.text); make(express.json);', "parser({ limit: '100mb' })"],
  [
    'a closure that holds something else',
    `make(/^a/); make(${SLOW});`,
    'express.json({ verify: (req) => parser.test(req.url) })',
  ],
])('a router is served again behind %s, though that is made at the same place', async (_, calls, middleware) => {
  const { lifelines } = await evaluated(
    "const router = express.Router().post('/hit', (req, res) => res.end());",
    `function make(parser) { express().use(${middleware}).use(router); }`,
    calls,
  );
  expect(lifelines).toHaveLength(2);
});

test('a loop comes to an end though folding keeps moving its objects in and out of a list', async () => {
  const { m, undecided } = await evaluated(
    'function lex(text, tokens) { while (text) {',
    "  if (process.env.PLUGIN) { tokens.push(require('plugin')(text)); continue; }",
    '  const last = tokens[tokens.length - 1]; if (last) last.raw += text;',
    times(5, (i) => `if (text.startsWith('${i}')) { tokens.push({ type: 't${i}', raw: text }); continue; }`),
    '} }',
    'lex(process.env.TEXT, process.env.INLINE ? [] : []);',
  );
  expect(undecided).toEqual([]);
  expect(m.steps).toBeLessThan(STEPS_FOR_A_LOOP / 10);
});
