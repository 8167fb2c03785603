import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scanFiles } from '../support/scenarios.js';

const SLOW = String.raw`/^(\w+\s?)+$/`;
const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join('\n');
/** Work that changes nothing, and makes the function that it stands in costly. */
const padding = (lines: number) =>
  times(lines, (i) => `if (Math.random() > 0.${i}) console.log(${i});`).replaceAll('\n', ' ');
const route = (name: string, body: string) => `app.post('/${name}', async (req, res) => { ${body}; res.end(); });`;
/** Enough calls for any function to be run on a template from then on. */
const others = (body: (index: number) => string) => times(12, (i) => route(`other${i}`, body(i)));

/** Each program's one slow regex, with the routes that it must be reported on. */
const PROGRAMS: Record<string, [(work: string) => string, string[]]> = {
  'input where earlier calls had constants': [
    (work) => `function check(options) { ${work} return ${SLOW}.test(options.text); }
      ${others((i) => `check({ text: 'a${i}' })`)}
      ${route('hit', 'check({ text: req.body.name })')}
      ${route('beside', `check({ text: 'b', note: req.body.name })`)}`,
    ['hit'],
  ],
  'a branch that earlier calls did not take': [
    (work) => `function check(text, isStrict) { ${work} if (isStrict) ${SLOW}.test(text); }
      ${others(() => 'check(req.body.name, false)')}
      ${route('hit', 'check(req.body.name, true)')}`,
    ['hit'],
  ],
  'what a call writes to its argument': [
    (work) => `function fill(target, value) { ${work} target.name = value; }
      const use = (value) => { const made = {}; fill(made, value); ${SLOW}.test(made.name); };
      ${others((i) => `use('a${i}')`)}
      ${route('hit', 'use(req.body.name)')}`,
    ['hit'],
  ],
  'the fields of an instance': [
    (work) => `class Job { constructor(text) { this.text = text; } run() { ${work} return this.text; } }
      const use = (text) => ${SLOW}.test(new Job(text).run());
      ${others((i) => `use('a${i}')`)}
      ${route('hit', 'use(req.body.name)')}`,
    ['hit'],
  ],
  'the signed-in user beside the input': [
    (work) => `app.use(require('passport').authenticate('jwt'));
      function check(user, text) { ${work} if (user.team) ${SLOW}.test(text); }
      ${others((i) => `req.user.seen = ${i}; console.log(req.user.team); check(req.user, 'a${i}')`)}
      ${route('hit', 'req.user.seen = 0; console.log(req.user.team); check(req.user, req.body.name)')}`,
    ['hit'],
  ],
  'the name of an event': [
    (work) => `const bus = new (require('events'))();
      ${times(12, (i) => `bus.on('e${i}', (text) => text.length);`)}
      bus.on('slow', (text) => ${SLOW}.test(text));
      function publish(name, text) { ${work} bus.emit(name, text); }
      ${route('hit', `publish('slow', req.body.name)`)}
      ${others((i) => `publish('e${i}', req.body.name)`)}
      ${route('again', `publish('slow', req.body.name)`)}`,
    ['again', 'hit'],
  ],
  'a key of a table': [
    (
      work,
    ) => `const table = { slow: (text) => ${SLOW}.test(text), ${times(12, (i) => `e${i}: (text) => text.length,`)} };
      function dispatch({ type, text }) { ${work} table[type](text); }
      ${others((i) => `dispatch({ type: 'e${i}', text: req.body.name })`)}
      ${route('hit', `dispatch({ type: 'slow', text: req.body.name })`)}
      ${route('after', `dispatch({ type: 'e0', text: req.body.name })`)}`,
    ['hit'],
  ],
  'a handler inside a context': [
    (work) => `function perform(context) { ${work} context.handler(context.text); }
      ${others(() => 'perform({ text: req.body.name, handler: (text) => text.length })')}
      ${route('hit', `perform({ text: req.body.name, handler: (text) => ${SLOW}.test(text) })`)}
      ${route('after', 'perform({ text: req.body.name, handler: (text) => text.length })')}`,
    ['hit'],
  ],
  'a check that it makes': [
    (work) => `function demandShort(text) { ${work} if (text.length > 10) throw new Error(); }
      const sink = (text) => ${SLOW}.test(text);
      ${others((i) => `demandShort(req.body.f${i}); sink(req.body.f${i})`)}
      ${route('hit', 'demandShort(req.body.other); sink(req.body.name)')}`,
    ['hit'],
  ],
  'a variable of its file': [
    (work) => `let source = '';
      function lex(flag) { ${work} return ${SLOW}.test(source); }
      ${others((i) => `lex(${i})`)}
      ${route('hit', 'source = req.body.name; lex(0)')}`,
    ['hit'],
  ],
  'a recursion through two functions': [
    (
      work,
    ) => `function visit(node) { ${work} if (node.children) visitAll(node.children); else ${SLOW}.test(node.text); }
      function visitAll(nodes) { ${work} for (const node of nodes) visit(node); }
      ${others((i) => `visit({ text: 'a${i}' })`)}
      ${route('hit', 'visitAll(req.body.nodes)')}`,
    ['hit'],
  ],
  'what is kept for the request': [
    (work) => `const storage = new (require('async_hooks').AsyncLocalStorage)();
      function check() { ${work} ${SLOW}.test(storage.getStore()); }
      function use(text) { ${work} storage.run(text, check); }
      ${others((i) => `use('a${i}')`)}
      ${route('hit', 'use(req.body.name)')}`,
    ['hit'],
  ],
  'two caches of one class': [
    (work) => `class Cache { held = {};
        put(key, value) { ${work} this.held[key] = { value, drop: () => delete this.held[key] }; }
        get(key) { return this.held[key]?.value; } }
      const [names, notes] = [new Cache(), new Cache()];
      ${route('read', `${SLOW}.test(names.get(req.query.id))`)}
      ${others(() => 'notes.put(req.query.id, req.body.note)')}
      ${route('hit', 'names.put(req.query.id, req.body.name)')}`,
    ['hit'],
  ],
};

async function blamed(program: string) {
  const { findings, coverage } = await scanFiles({
    'package.json': '{ "private": true }',
    'server.js': `const express = require('express'); const app = express().use(express.json());\n${program}\napp.listen(80);`,
  });
  expect(coverage.undecided).toEqual([]);
  const slow = findings.filter(({ rule }) => rule === 'redos');
  return slow.flatMap(({ lifelines }) => lifelines.map((name) => name.replace('POST /', ''))).sort();
}

describe.each([
  ['cheap', 0],
  ['costly', 40],
  ['heavy', 200],
])('a %s function', (_, lines) => {
  test.each(Object.entries(PROGRAMS))('is followed through %s', async (_, [program, routes]) => {
    expect(await blamed(program(padding(lines)))).toEqual(routes);
  });
});

test('however much work a function does, the same routes are blamed', async () => {
  const cases = fc.tuple(fc.constantFrom(...Object.values(PROGRAMS)), fc.integer({ min: 1, max: 300 }));
  await fc.assert(
    fc.asyncProperty(cases, async ([[program, routes], lines]) => {
      expect(await blamed(program(padding(lines)))).toEqual(routes);
    }),
    { seed: 13, numRuns: 20 },
  );
});

test('a text that a costly function may take for a list is not gone through', async () => {
  const { findings } = await scanFiles({
    'package.json': '{ "private": true }',
    'server.js': `const express = require('express'); const app = express().use(express.json());
      function emit(event, keys) { ${padding(200)}
        for (const name of Array.isArray(event) ? event : [event]) keys.map((key) => console.log(name, key.id));
      }
      ${others((i) => `emit(req.body.a ? ['a${i}'] : req.body.table + '.read', req.body.keys)`)}
      ${route('hit', 'emit(req.body.events, req.body.keys)')}
      app.listen(80);`,
  });
  expect(findings.map(({ rule, lifelines }) => [rule, lifelines])).toEqual([['nested-loop', ['POST /hit']]]);
});

test('a costly merge into one of many objects leaves the settings among them alone', async () => {
  const program = `const settings = { title: 'Shop', log() {} };
    function patch(entity, input) { ${padding(200)}
      for (const key of Object.keys(entity)) if (key === 'fields') Object.assign(entity[key], input);
    }
    ${others(() => 'patch({ fields: {}, settings }, req.body)')}
    ${route('title', `${SLOW}.test(settings.title)`)}`;
  expect(await blamed(program)).toEqual([]);
});

test('a function that is bound again each time that it is read from a cache is followed to its end', async () => {
  const program = `const cache = { check: (text) => ${SLOW}.test(text) };
    ${route('bind', 'cache.check = cache.check.bind(null).bind(null)')}
    ${route('hit', 'cache.check(req.body.name)')}`;
  expect(await blamed(program)).toEqual(['hit']);
});

test('a chunk that is piped round a ring of streams does not end the handler', async () => {
  const ring = `const [a, b, c] = [1, 2, 3].map(() => require('relay')()); a.pipe(b); b.pipe(c); c.pipe(a); req.pipe(a)`;
  expect(await blamed(route('hit', `${ring}; ${SLOW}.test(req.query.name)`))).toEqual(['hit']);
});

test('an error that is annotated and thrown again does not multiply with the calls above it', async () => {
  const program = `${times(30, (i) => `function layer${i}(value) { layer${i + 1}(value); layer${i + 1}(value); }`)}
    function layer30(value) {
      try { if (Math.random()) throw value; } catch (error) { error.code = 1; if (Math.random()) throw error; }
    }
    ${route('hit', `try { layer0({ name: req.body.name }); } catch (error) { ${SLOW}.test(error.name); }`)}`;
  expect(await blamed(program)).toEqual(['hit']);
});

test('a long start that a script repeats is followed once, and the repeat is reported', async () => {
  const { lifelines, coverage } = await scanFiles({
    'package.json': '{ "private": true, "main": "server.js" }',
    'start.js': `const step = (n) => { let sum = n; ${times(250, (i) => `sum = sum * ${i} % 7;`)} return sum; };
      const many = (from) => { ${times(30, (i) => `step(from + ${i});`)} };
      module.exports = () => {
        const app = require('express')();
        ${times(30, (i) => `many(${100 * i}); app.get('/${i}', (req, res) => res.end());`)}
        return app;
      };`,
    'server.js': `require('./start.js')().listen(80);`,
    'migrate.js': `require('./start.js')();`,
  });
  expect(lifelines).toHaveLength(30);
  expect(coverage.undecided).toEqual([
    expect.objectContaining({ file: 'migrate.js', reason: expect.stringContaining('once more') }),
  ]);
});
