// The reading of a cut stack. In each program `①` marks the innermost frame, and `②` its caller.
import { expect, test } from 'vitest';
import { keepScript } from '../../runtime/enforce/scripts.js';
import { Cut } from '../../runtime/recovery/cut.js';
import { halfDone } from '../../runtime/recovery/half-done.js';

const SHARED = `let locked = false, hits = 0, tail, stock = 1; const users = new Map(), orders = [], RE = /a/;
  const db = require('./db'), { acquire, release: unlock } = require('./lock'), { log, reply } = require('./web');
  const mutex = new (require('async-mutex').Mutex)(), logger = require('pino')(), commit = db.prepare('COMMIT');`;

function cutOf(program: string) {
  const marked = `${SHARED.replaceAll('\n', '')} ${program.replaceAll('\n', '')}`;
  keepScript({ file: '/app.js', shifts: [], ownSource: marked.replace(/[①②]/g, ' ') });
  const columns = ['①', '②'].map((mark) => marked.indexOf(mark)).filter((index) => index >= 0);
  const stack = columns.map((index) => ({ function: null, file: '/app.js', line: 1, column: index + 2 }));
  return new Cut(new Error(), stack);
}

const handler = (body: string) => `app.get('/', async (req, res) => { ${body} });`;

test.each([
  handler('locked = true; ①slow(); locked = false;'),
  handler('locked = !0, ①slow(), locked = !1'),
  handler('users.set(req.id, 1); ①slow(); users.delete(req.id);'),
  handler('stock -= 1; ①slow(); orders.push(req.body);'),
  handler('for (const row of req.body) { orders.push(row); ①slow(); }'),
  handler('req.body.②forEach((row) => { ①slow(); orders.push(row); }); locked = false;'),
  handler(`db.exec('BEGIN'); ①slow(); commit.run();`),
  handler('await acquire(); ①slow(); unlock();'),
  handler('const release = await mutex.acquire(); ①slow(); release();'),
  handler('mutex.acquire().then((release) => { ①slow(); release(); });'),
  handler('const link = await db.take(); ①slow(); db.give(link);'),
  handler('let done; const turn = tail; tail = new Promise((go) => (done = go)); await turn; ①slow(); done();'),
  handler('const user = users.get(req.id); user.state = 1; ①slow(); user.state = 2;'),
  handler('setTimeout(() => { ①slow(); locked = false; });'),
  handler('wait().then(() => ①slow()).then(() => { locked = false; });'),
  handler('mutex.take(() => { ①slow(); mutex.leave(1); });'),
  handler('locked = true; try { ①slow(); locked = false; } catch { res.end(); }'),
  `function take() { return !locked && (locked = 1); } function give() { locked = 2; } ${handler('if (take()) { ①slow(); give(); }')}`,
  `function work() { ①slow(); } ${handler('hits++; ②work(); hits--;')}`,
  'class Jobs { run() { this.busy = true; ①slow(); this.finish(); } finish() { this.busy = false; } }',
  'function make() { let state; return () => { state = 1; ①slow(); state = 2; }; }',
])('is half done: %s', (program) => expect(halfDone(cutOf(program).spots)).toBeDefined());

test.each([
  handler('res.end(String(RE.①test(req.url)));'),
  handler('hits++; res.statusCode = RE.①test(req.url) ? 200 : 400; res.end();'),
  handler(`logger.info('a'); console.log(1); ①slow(); logger.warn('b'); await db.save(req.body);`),
  handler(`res.setHeader('a', 1); ①slow(); res.write('b'); res.end();`),
  handler('if (users.has(req.id)) return; const old = users.get(req.id); ①slow(); users.set(req.id, old);'),
  handler('const out = []; let count = 0; for (const row of req.body) { out.push(①slow(row)); count++; } count = 0;'),
  handler(`const parts = req.url.split('/'); parts.shift(); ①slow(); parts.pop();`),
  handler('locked = true; try { ①slow(); users.set(1, 1); } finally { locked = false; }'),
  handler('const release = await mutex.acquire(); try { ①slow(); } finally { release(); }'),
  handler('if (req.a) { hits++; return; } if (req.b) return ①slow(); locked = false;'),
  handler('if (req.a) hits++; else if (req.b) ①slow(); else locked = false;'),
  handler('switch (req.a) { case 1: hits++; break; case 2: ①slow(); break; default: locked = false; }'),
  `function send(res) { res.end(); } function count() { hits++; } ${handler('count(); ①slow(); send(res);')}`,
  `async function main() { const app = db.app(); app.use(log); ${handler('①slow(); res.end();')} app.use(reply); }`,
])('is whole: %s', (program) => expect(halfDone(cutOf(program).spots)).toBeUndefined());

const attempt = (recovery: string) =>
  `function attempt() { let done = 0; try { ①slow(); done++; } catch { ${recovery} } }`;

test.each([
  [attempt(`return 'plain';`) + handler('res.end(String(②attempt()));'), true],
  [attempt(`return 'plain';`) + handler('return ②attempt();'), true],
  [attempt('return done;') + handler('res.end(②attempt());'), false],
  [attempt('') + handler('res.end(②attempt());'), false],
  [attempt('return null;') + handler(`②attempt(); res.end('saved');`), false],
  [attempt('return null;') + handler('for (const row of req.body) res.write(②attempt());'), false],
])('%s answers with a fallback: %s', (program, expected) => expect(cutOf(program).hasFallback).toBe(expected));
