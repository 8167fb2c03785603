import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { scan } from '../../api/index.js';
import { Workspace } from '../../scheduler/workspace.js';
import { project } from '../support/project.js';

/** The bodies that each function of the server may have. */
const BODIES = {
  middleware: [
    'next();',
    'req.label = req.query.label;\nnext();',
    'if (req.body.name.length > 50) return res.sendStatus(400);\nnext();',
    'res.sendStatus(503);',
  ],
  create: [
    'res.send(names.add(req.body.name));',
    'res.send(names.add("fixed"));',
    'if (req.body.name.length > 100) return;\nres.send(names.add(req.body.name));',
    'res.send(req.body.names.map((name) => names.add(name)));',
    'names.remember(req.body.name);\nres.end();',
  ],
  list: ['res.json([]);', 'res.send(tidy(req.label));', 'res.send(names.last());', 'res.send(tidy(req.query.q));'],
  add: ['return tidy(name);', 'return name;', '// Only the start matters.\n\nreturn tidy(name.slice(0, 20));'],
  last: ['return tidy(this.latest);', 'return this.latest;'],
  tidy: [
    "return text.replace(/\\s+$/, '');",
    'return text.trim();',
    'const isWords = (one) => /^(\\w+\\s?)+$/.test(one);\nreturn isWords(text);',
    "return 'x'.repeat(Number(text));",
  ],
  unused: ['return text;', 'return /(a+)+$/.test(text);'],
  limit: ["return '1mb';", "return '1kb';"],
};
type Part = keyof typeof BODIES;
type Bodies = Record<Part, string>;

const FIRST = Object.fromEntries(Object.entries(BODIES).map(([part, [body]]) => [part, body])) as Bodies;

const filesOf = (bodies: Bodies) => ({
  'package.json': '{ "private": true, "type": "module" }',
  'app.js': `import express from 'express';
import { Names } from './names.js';
import { limit, tidy } from './text.js';
const [app, names] = [express(), new Names()];
app.use(express.json({ limit: limit() }));
app.use((req, res, next) => {\n${bodies.middleware}\n});
app.post('/names', (req, res) => {\n${bodies.create}\n});
app.get('/names', (req, res) => {\n${bodies.list}\n});
app.get('/health', (req, res) => res.send('ok'));
app.listen(3000);
`,
  'names.js': `import { tidy } from './text.js';
export class Names {
  add(name) {\n${bodies.add}\n}
  remember(name) { this.latest = name; }
  last() {\n${bodies.last}\n}
}
`,
  'text.js': `export function unused(text) {\n${bodies.unused}\n}
export function tidy(text) {\n${bodies.tidy}\n}
export function limit() {\n${bodies.limit}\n}
`,
});

async function editing() {
  const root = project(filesOf(FIRST));
  const workspace = new Workspace(root, { cache: false });
  onTestFinished(() => workspace.close());
  await workspace.scan();
  const bodies = { ...FIRST };
  return {
    workspace,
    cold: async () => (await scan({ targets: [root], cache: false, threads: 1 })).result,
    hasty: async () => (await workspace.scan({ isHasty: true }))!.result,
    edit(part: Part, index: number) {
      bodies[part] = BODIES[part][index % BODIES[part].length]!;
      for (const [file, text] of Object.entries(filesOf(bodies))) {
        writeFileSync(join(root, file), text);
        workspace.edit(join(root, file), text);
      }
    },
  };
}

const edits = fc.array(fc.tuple(fc.constantFrom(...(Object.keys(BODIES) as Part[])), fc.nat(4)), {
  minLength: 4,
  maxLength: 8,
});

test('after each of some random edits, following only what was edited gives the result of a cold scan', () =>
  fc.assert(
    fc.asyncProperty(edits, async (steps) => {
      const { edit, hasty, cold } = await editing();
      for (const [part, index] of steps) {
        edit(part, index);
        expect(await hasty()).toEqual(await cold());
      }
    }),
    { numRuns: 20 },
  ));

test('an edit that only requests get to leaves a whole scan for later', async () => {
  const { workspace, edit, hasty } = await editing();
  edit('create', 1);
  expect((await hasty()).findings).toEqual([]);
  expect(workspace.isSettled).toBe(false);
  await workspace.scan();
  expect(workspace.isSettled).toBe(true);
});

test('an edit to what start-up has run evaluates start-up again', async () => {
  const { workspace, edit, hasty } = await editing();
  edit('limit', 1);
  expect((await hasty()).findings).toEqual([]);
  expect(workspace.isSettled).toBe(true);
});

test('a revision that is cancelled at any point spoils none after it', async () => {
  const { workspace, edit, hasty, cold } = await editing();
  let cancelled = 0;
  for (let patience = 0; patience < 12; patience++) {
    let polls = 0;
    edit('tidy', patience + 1);
    cancelled += Number(!(await workspace.scan({ isHasty: true, isCancelled: () => polls++ >= patience })));
    edit('list', patience);
    expect(await hasty()).toEqual(await cold());
  }
  expect(cancelled).toBeGreaterThan(2);
});
