import { expect, test } from 'vitest';
import { formatReport, scan } from '../../api/index.js';
import { failsRun } from '../../reports/outcome.js';
import { project } from '../support/project.js';

const scanned = (lines: string) =>
  scan({
    cwd: project({ 'app.js': `const express = require('express');\nconst app = express();\n${lines}\n` }),
    cache: false,
  });

const each = (line: (name: string) => string) => ['a', 'b', 'c'].map(line).join('\n');

test('a regex that is used in three places is shown once, and JSON keeps each place', async () => {
  const done = await scanned(`const NAME = /^(\\w+\\s?)+$/;
${each((name) => `app.get('/${name}', (req) => NAME.test(req.query.${name}));`)}
app.get('/d', (req) => /^(\\w+\\s?)+$/.test(req.query.d));`);
  const [first, , , other] = done.result.findings;
  expect(done.result.findings.map(({ cause }) => cause)).toEqual([...Array(3).fill(first!.fingerprint), other!.cause]);
  expect(other!.cause).not.toBe(first!.cause);
  const text = formatReport(done, 'pretty');
  expect(text.match(/^high\[/gm)).toHaveLength(2);
  expect(text.match(/the same fix mends this/g)).toHaveLength(2);
  expect(text).toContain('2 findings in 4 places');
  expect(JSON.parse(formatReport(done, 'sarif')).runs[0].results).toHaveLength(2);
  expect(JSON.parse(formatReport(done, 'gitlab'))).toHaveLength(2);
});

test('a generous limit is the cause of the linear work behind it, and not of a slow regex', async () => {
  const { result } = await scanned(`app.use(express.json({ limit: '80mb' }));
${each((name) => `app.post('/${name}', (req) => JSON.stringify(req.body.${name}));`)}
app.post('/d', (req) => /d+$/.test(req.body.d));`);
  expect(result.findings.map(({ rule }) => rule).sort()).toEqual([...Array(4).fill('json-input'), 'redos']);
  expect(new Set(result.findings.map(({ cause }) => cause)).size).toBe(2);
});

test('a time limit round a script caps what the script calls', async () => {
  const { result } = await scanned(`const vm = require('vm');
const check = (text) => /^(a+)+$/.test(text);
app.get('/', (req) => vm.runInNewContext('check(text)', { check, text: req.query.text }, { timeout: 2000 }));`);
  expect(result.findings.map(({ cost }) => cost.estimateMs)).toEqual([2000]);
});

test('a lifeline has the access that its work needs, and a gate can leave out what needs more', async () => {
  const { result } = await scanned(`const db = require('knex')({});
app.get('/open', (req) => db('notes').where({ id: req.query.id }));
app.get('/either', (req) => (req.user ? db('notes').where({ own: true }) : db('notes').where({ shared: true })));
app.get('/inline', (req, res) => (req.user ? db('notes').where({ own: true }) : res.sendStatus(401)));
app.use((req, res, next) => (req.user?.isAdmin ? next() : res.sendStatus(403)));
app.get('/behind', (req) => /^(a+)+$/.test(req.query.a));`);
  expect(result.lifelines.map(({ access }) => access)).toEqual(['public', 'public', 'signed-in', 'admin']);
  const fails = (['public', 'signed-in', 'admin'] as const).map((failFor) =>
    failsRun(result, { failOn: 'high', minConfidence: 'medium', failFor }),
  );
  expect(fails).toEqual([false, false, true]);
});
