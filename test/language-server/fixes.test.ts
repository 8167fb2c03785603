import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import fc from 'fast-check';
import ts from 'typescript';
import { afterAll, describe, expect, test } from 'vitest';
import { checkedFixes } from '../../fixes/index.js';
import { applied } from '../../fixes/source.js';
import { Workspace } from '../../scheduler/workspace.js';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'ehp-test-')));
const workspaces = new Map<string, Workspace>();
afterAll(async () => {
  for (const workspace of workspaces.values()) await workspace.close();
  rmSync(root, { recursive: true });
});

/** The text after each fix of the program's one finding, the ignore comment last. Each must leave no finding. */
async function mended(text: string, { file = 'app.js', config = {} } = {}) {
  const key = JSON.stringify([file, config]);
  if (!workspaces.has(key)) {
    const folder = join(root, file);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, file), '');
    workspaces.set(key, new Workspace(folder, { config, cache: false }));
  }
  const rescan = async (_: string, text: string) => {
    workspaces.get(key)!.edit(join(root, file, file), text);
    return (await workspaces.get(key)!.scan())!;
  };
  const scan = await rescan(file, text);
  expect(scan.result.findings).toHaveLength(1);
  const texts = (await checkedFixes(scan, scan.result.findings[0]!, rescan)).map(({ edits }) => applied(text, edits));
  for (const text of texts) {
    const { findings, coverage } = (await rescan(file, text)).result;
    expect({ text, findings, skipped: coverage.skipped }).toEqual({ text, findings: [], skipped: [] });
  }
  return texts;
}

const route = (body: string, top = '') =>
  `const express = require('express');\n${top}\nconst app = express();\n` +
  `app.post('/a', express.json({ limit: '900kb' }), async (req, res) => {\n  ${body.replaceAll('\n', '\n  ')}\n});\n`;

/** Runs a route's handler, and gives what it sends. */
async function answer(program: string, request: object) {
  let handler!: (request: object, response: object) => Promise<void>;
  const app = { post: (...args: never[]) => (handler = args.at(-1)!) };
  const express = Object.assign(() => app, { json() {} });
  compileFunction(program, ['require'])((name: string) => (name === 'express' ? express : createRequire(root)(name)));
  let sent: unknown;
  await handler(request, { send: (value: unknown) => (sent = value), sendStatus: (code: number) => (sent = code) });
  return sent;
}

const ESCAPE = String.raw`.replace(/[.*+?^$` + String.raw`{}()|[\]\\]/g, '\\$&')`;
const SCRYPT = "const { scryptSync } = require('node:crypto');";
const CHILD = "const cp = require('node:child_process');";

// Each row: the handler's body, what stands above it, and a part of the text after each fix but the ignore comment.
describe.each<[string, [body: string, top: string, ...fixes: string[]][]]>([
  [
    'a length guard',
    [
      ['/\\s+$/.test(req.body.a);', '', '  if (String(req.body.a).length > 2000) return res.sendStatus(400);\n  /'],
      ['if (!req.body) res.end();\nelse req.body.a.split(/\\s*,/);', '', 'else {\n    if (req.body.a.length > 2000)'],
      ['res.send(req.body.a && req.body.a.b.trim().split(/\\s*,/));', '', 'String(req?.body?.a?.b).length'],
      ['res.send(`${req.body.a} ${req.body.b}`.split(/\\s*,/));', '', 'res.send(input.split('],
      ['const a = req.body.a, b = a.split(/\\s*,/);', '', 'String(req.body.a).length > 2000'],
      ['again: for (const a of req.body.a.split(/\\s*,/)) continue again;', '', 'sendStatus(400);\n  again: for'],
      [
        'const { a: name } = req.body; // note\nres.send(tidy(name));',
        "const tidy = (text) => text.replace(/\\s+$/, '');",
        '// note\n  if (String(name).length > 2000) return res.sendStatus(400);',
        "=> {\n  if (text.length > 2000) throw new RangeError('The input is too long');\n  return text.replace",
      ],
      [
        'const { ids } = req.body;\nfor (const a of ids) for (const b of ids) res.write(a + b);',
        '',
        'if (ids && ids.length > 2000) return',
      ],
      ['res.send(/^(a+)+$/.test(req.body.a));', ''],
      ["const { kind, a } = req.body;\nres.send(kind === 'title' && /\\s+$/.test(a));", ''],
    ],
  ],
  [
    'an escape',
    [
      [
        'new RegExp(`^${WORD}${req.query.q}$`);',
        "const WORD = '\\\\w+';",
        `^\${WORD}\${String(req.query.q)${ESCAPE}}$`,
      ],
      ["const source = '^' + req.query.a + req.query.b;\nRegExp(source);", '', `${ESCAPE} + String(req.query.b)`],
      ["new RegExp(req.query.q.split(' ').join('|'));", '', `.map((part) => String(part)${ESCAPE}).join('|')`],
      ["new RegExp(req.query.tags?.join('|'));", '', 'req.query.tags?.map((part) =>'],
      ["new RegExp(req.query.q || '.*');", '', `${ESCAPE} : '.*')`],
      ['new RegExp(req.query.q);', "const { escapeRegExp } = require('lodash');", 'new RegExp(escapeRegExp(String('],
      ["new RegExp(req.query.q.replace('*', '.*'));", ''],
    ],
  ],
  [
    'an asynchronous call',
    [
      [
        "const scrypt = scryptSync('a', 'b', 8, { N: 2 ** 16, maxmem: 2 ** 27 });",
        SCRYPT,
        'const { scrypt: scryptAsync } = ',
      ],
      ['bcrypt.hashSync(req.body.a, 12);', "const bcrypt = require('bcrypt');", 'await bcrypt.hash(req.body.a, 12)'],
      ["[1].map(() => scryptSync('a', 'b', 8, { N: 2 ** 16, maxmem: 2 ** 27 }));", SCRYPT],
      ["cp.spawnSync('du');", CHILD],
      ["cp.execSync('sort', { input: 'a' });", CHILD],
      ["cp.execSync('sort', { 'input': 'a' });", CHILD],
      ["cp.execSync('sort', { ...options });", CHILD],
      ["cp.execFileSync('sort', [], options);", CHILD],
      ["try { cp.execSync('du'); } catch (error) { res.send(error.status); }", CHILD],
      ['fs.readFileSync(req.query.file);', "const fs = require('fs');"],
    ],
  ],
])('%s', (_, rows) => {
  test.each(rows)('%s', async (body, top, ...fixes) => {
    const texts = await mended(route(body, top));
    expect(texts).toEqual([...fixes, 'ehp-scan-ignore'].map((part) => expect.stringContaining(part)));
  });
});

test.each([
  ["const app = require('fastify')();\napp.post('/', async (request, reply) => ", 'request.body', 'reply.code(400)'],
  ["const app = new (require('koa'))();\napp.use(async (ctx) => ", 'ctx.query', 'ctx.throw(400)'],
  ["require('http').createServer((req, res) => ", 'req.headers', 'res.writeHead(400).end()'],
])('a guard answers as the framework does: %s', async (start, part, reply) => {
  const [guarded] = await mended(`${start}/\\s+$/.test(${part}.a));`);
  expect(guarded).toContain(`) return ${reply}`);
});

test('a listener answers, and a helper that is given the response throws', async () => {
  const [listener] = await mended(`require('http').createServer((req, res) => {
    let body = '';
    req.on('data', (chunk) => (body += chunk)).on('end', () => JSON.parse(body));
  });`);
  expect(listener).toContain('if (String(body).length > 1000000) return res.writeHead(400).end();');
  const [helper] = await mended(route('check(req, res);', 'function check(req, res) { /\\s+$/.test(req.body.a); }'));
  expect(helper).toContain('throw new RangeError');
});

test('a listener never throws, which would end the process', async () => {
  const [named] = await mended(`function take(data) { JSON.parse(data); }
    new (require('ws').WebSocketServer)({ port: 0 }).on('connection', (socket) => socket.on('message', take));`);
  expect(named).toContain('if (String(data).length > 1000000) return;');
  const [promised] = await mended(`const read = (req) => new Promise((resolve, fail) => {
    let body = '';
    req.on('data', (chunk) => (body += chunk)).on('end', () => resolve(JSON.parse(body)));
  });
  require('http').createServer((request) => read(request));`);
  expect(promised).toContain('> 1000000) return fail(new RangeError(');
});

test("fixes follow the file's style and the project's thresholds", async () => {
  const text =
    'const app = require("express")()\r\napp.get("/", (req, res) => {\r\n\tres.send(req.query.a.split(/\\s*,/))\r\n})';
  const [guarded, ignored] = await mended(text, { config: { thresholds: { medium: 2, high: 1000 } } });
  expect(guarded).toContain('\r\n\tif (req.query.a.length > 200) return res.sendStatus(400)\r\n\tres.send');
  expect(ignored).toContain('\r\n\t// ehp-scan-ignore redos: TODO say why this is safe\r\n\tres.send');
});

test.each([
  ['res.send(`a\n${/^(a+)+$/.test(req.body.a)}`);', '${/^(a+)+$/./* ehp-scan-ignore'],
  ['/* a\nb */ /^(a+)+$/.test(req.body.a);', 'b */ /^(a+)+$/./* ehp-scan-ignore'],
  ['// eslint-disable-next-line\n/^(a+)+$/.test(req.body.a);', 'safe\n  // eslint-disable-next-line\n'],
])('an ignore comment is never text, and parts no directive from its line: %s', async (body, part) => {
  expect(await mended(route(body))).toEqual([expect.stringContaining(part)]);
});

test.each([
  ["res.send(scryptSync(req.body.a, 'salt', 8, { N: 2 ** 16, maxmem: 2 ** 27 }).toString('hex'));", SCRYPT],
  ["res.send(cp.execFileSync('echo', [req.body.a]));", CHILD],
  ["res.send(cp.execSync('echo hi', { encoding: 'utf8' }).trim());", CHILD],
  ['res.send(zlib.brotliCompressSync(req.body.a));', "const zlib = require('zlib');"],
  ['res.send(req.body.a.split(/\\s*,/));', ''],
])('the mended code gives the same answer: %s', async (body, top) => {
  const request = { body: { a: 'x ,y' } };
  const [text] = await mended(route(body, top));
  expect(text).not.toContain('ehp-scan-ignore');
  expect(await answer(text!, request)).toEqual(await answer(route(body, top), request));
});

test('a guard is not fooled by a long text in an array', async () => {
  const [text] = await mended(route('res.send(/\\s+$/.test(req.body.a));'));
  expect(await answer(text!, { body: { a: [' '.repeat(3000)] } })).toBe(400);
  expect(await answer(text!, { body: {} })).toBe(false);
});

test('an escaped pattern matches its text, and no other', async () => {
  const [text] = await mended(route("res.send(new RegExp(`^${req.query.q}$`, 'u'));"));
  const syntax = fc.string({ unit: fc.constantFrom(...'a.*+?^${}()|[]\\-/'), maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(syntax, syntax, async (q, other) => {
      const pattern = (await answer(text!, { query: { q } })) as RegExp;
      expect([pattern.test(q), pattern.test(other)]).toEqual([true, other === q]);
    }),
  );
});

test('mended TypeScript passes the strict compiler', async () => {
  const rows = [
    ['', 'res.send(/\\s+$/.test(req.query.a as string));'],
    ['', 'const { a } = req.query;\nres.send(typeof a === "string" && a.split(/\\s*,/));'],
    ['', 'res.send(new RegExp(req.query.a as string));'],
    ['', "res.send(new RegExp((req.query as any).tags.join('|')));"],
    [
      "import { scryptSync } from 'node:crypto';",
      "res.send(scryptSync('a', 'b', 8, { N: 2 ** 16, maxmem: 2 ** 27 }).toString('hex'));",
    ],
    ["import * as crypto from 'node:crypto';", "res.send(crypto.scryptSync('a', 'b', 8, { N: 65536 }).length);"],
    ["import { execSync } from 'node:child_process';", "res.send(execSync('du').readUInt8());"],
    ["import { readFileSync } from 'node:fs';", "res.send(readFileSync('a', 'utf8').trim());"],
    ["import { statSync, watch } from 'node:fs';", "res.send([statSync('a').size, watch]);"],
    ["import fs from 'node:fs';", "fs.writeFileSync('a', 'b');\nres.send(1);"],
  ];
  const express = `declare module 'express' {
    export interface Request { query: Record<string, string | string[] | undefined> }
    export interface Response { send(body: unknown): Response; sendStatus(code: number): Response }
    export default function express(): { get(path: string, handler: (req: Request, res: Response) => Promise<void>): void };
  }`;
  const texts = [];
  for (const [top, body] of rows) {
    const text = `import express from 'express';\n${top}\nexpress().get('/', async (req, res): Promise<void> => {\n  ${body}\n});\n`;
    const config = body!.match(/File|stat/) ? { minSeverity: 'low' } : {};
    const all = await mended(text, { file: 'app.ts', config });
    expect(all.length, body).toBeGreaterThan(1);
    texts.push(...all);
  }
  const files = [express, ...texts].map((text, index) => {
    const file = join(root, index === 0 ? 'express.d.ts' : `${index}.mts`);
    writeFileSync(file, text);
    return file;
  });
  const program = ts.createProgram(files, {
    ...{ strict: true, noUnusedLocals: true, noImplicitReturns: true, skipLibCheck: true, lib: ['lib.es2023.d.ts'] },
    ...{ module: ts.ModuleKind.NodeNext, types: ['node'] },
    typeRoots: [fileURLToPath(new URL('../../node_modules/@types', import.meta.url))],
  });
  const errors = ts.getPreEmitDiagnostics(program);
  expect(
    errors.map(({ messageText, file }) => [ts.flattenDiagnosticMessageText(messageText, ' '), file?.text]),
  ).toEqual([]);
});

describe('a loop that does not end', () => {
  const body = (text: string) => ({ body: { text } });

  test('an exec moves past an empty match, and finds the same', async () => {
    const [fixed] = await mended(
      route(`const [blanks, found, text] = [/ */g, [], String(req.body.text)];
let match;
while ((match = blanks.exec(text))) {
  found.push(match[0].length);
}
res.send(found);`),
    );
    expect(fixed).toContain("    if (match[0] === '') blanks.lastIndex++;\n    found.push");
    expect(await answer(fixed!, body('a  '))).toEqual([0, 2, 0]);
  });

  test('a scan stops at the end of its text', async () => {
    const [fixed] = await mended(
      route(`const text = String(req.body.text);\nlet at = 0;\nwhile (text[at] !== '=') at++;\nres.send(at);`),
    );
    expect([await answer(fixed!, body('ab=c')), await answer(fixed!, body('abc'))]).toEqual([2, 3]);
  });

  test('a step is at least 1', async () => {
    const [fixed] = await mended(
      route('let count = 0;\nfor (let at = 0; at < 9; at += req.body.step) count++;\nres.send(count);'),
    );
    expect(await Promise.all([3, 0].map((step) => answer(fixed!, { body: { step } })))).toEqual([3, 9]);
  });

  test('a walk has its rounds counted', async () => {
    const [fixed] = await mended(
      route('let at = req.body.start;\nwhile (req.body.next[at]) at = req.body.next[at];\nres.send(at);'),
    );
    const walks = [{ a: 'b' }, { a: 'a' }].map((next) => answer(fixed!, { body: { start: 'a', next } }));
    expect(await Promise.all(walks)).toEqual(['b', 400]);
  });

  test('a length that is only claimed is refused', async () => {
    const [fixed] = await mended(
      route(
        'const { list } = req.body;\nlet sum = 0;\nfor (let i = 0; i < list.length; i++) sum += list[i];\nres.send(sum);',
      ),
    );
    expect(await Promise.all([[1, 2], { length: 2e9 }].map((list) => answer(fixed!, { body: { list } })))).toEqual([
      3, 400,
    ]);
  });
});

test.each([
  ["require('diff').diffLines(req.body.a, req.body.b);", 'diffLines(req.body.a, req.body.b, { timeout: 50 })'],
  ['validate(app.schema, parse(req.body.query, { noLocation: true }));', '{ noLocation: true, maxTokens: 1000 }'],
])('a costly library is given its bound: %s', async (call, bounded) => {
  expect(await mended(route(call, "const { parse, validate } = require('graphql');"))).toContainEqual(
    expect.stringContaining(bounded),
  );
});
