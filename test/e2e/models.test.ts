// Each program is scanned, and then run on the real library. The two must agree on how much gets to its regex.
import { rmSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { claimsFor, install, json, serve, SLOW } from './real-libraries.js';

const SHARED = `koa-bodyparser@4 @hapi/hapi@21 hono@4 @hono/node-server@1 h3@1 formidable@3 @modelcontextprotocol/sdk@1
  yup@1 valibot@1 jsonschema@1 express-joi-validation@6 celebrate@15 class-validator@0.14 @sinclair/typebox@0.34`;
const MAJORS = {
  older:
    'express@4 body-parser@1 fastify@4 koa@2 koa-body@6 @koa/bodyparser@5 multer@1.4.5-lts.2 zod@3 joi@17 ajv@6 express-validator@6 @vinejs/vine@2',
  newer:
    'express@5 body-parser@2 fastify@5 koa@3 koa-body@7 @koa/bodyparser@6 multer@2 zod@4 joi@18 ajv@8 express-validator@7 @vinejs/vine@3',
};

type Sender = (text: string) => [path: string, init: RequestInit];

const asJson: Sender = (note) => ['/', json({ note })];
const asForm: Sender = (note) => ['/', { method: 'POST', body: new URLSearchParams({ note }) }];
const asText: Sender = (note) => ['/', { method: 'POST', body: note }];
const asHeader: Sender = (note) => ['/', { headers: { note } }];
const asParameter: Sender = (note) => [`/${note}`, {}];
const asToolCall: Sender = (note) => [
  '/',
  json({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'check', arguments: { note } } }),
];
const asMultipart =
  (value: (text: string) => string | Blob): Sender =>
  (note) => {
    const body = new FormData();
    body.set('note', value(note));
    return ['/', { method: 'POST', body }];
  };
const [asField, asFile] = [asMultipart(String), asMultipart((text) => new Blob([text]))];

const LISTEN = "listen(0, '127.0.0.1')";
const run = (value: string) => `String(${SLOW}.test(${value}))`;
const express = (parser: string, value = 'req.body.note', top = '') => `import express from 'express';\n${top}
express().post('/', ${parser}, (req, res) => res.end(${run(value)})).${LISTEN};`;
const fastify = (options: string, route: string) => `import fastify from 'fastify';
const app = fastify(${options});\n${route};\napp.listen({ port: 0, host: '127.0.0.1' });`;
const koa = (top: string, parser: string) => `import Koa from 'koa';\n${top}
new Koa().use(${parser}).use((ctx) => (ctx.body = ${run('ctx.request.body.note')})).${LISTEN};`;
const hapi = (options: string) => `import Hapi from '@hapi/hapi';
const server = Hapi.server({ port: 0, host: '127.0.0.1' });
server.route({ method: 'POST', path: '/', options: ${options}, handler: (request) => ${run('request.payload.note')} });
server.start();`;
const hono = (middleware: string) => `import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { serve } from '@hono/node-server';
const app = new Hono().post('/', ${middleware} async (c) => c.text(${run('(await c.req.json()).note')}));
serve({ fetch: app.fetch, port: 0, hostname: '127.0.0.1' });`;
const http = (options: string) => `import http from 'node:http';
http.createServer(${options}, (req, res) => res.end(${run('req.headers.note')})).${LISTEN};`;
const mcp = (parser: string, parsed: string) => `import express from 'express';
import { z } from 'zod';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
express().post('/', ${parser} async (req, res) => {
  const server = new McpServer({ name: 'notes', version: '1' });
  server.registerTool('check', { inputSchema: { note: z.string() } }, ({ note }) => ({ content: [{ type: 'text', text: ${run('note')} }] }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(req, res, ${parsed});
}).${LISTEN};`;

const BODY = `async (request) => ${run('request.body.note')}`;
const [BODY_PARSER, MULTER] = ["import bodyParser from 'body-parser';", "import multer from 'multer';"];
const [KOA_BODY, KOA_PARSER] = ["import { koaBody } from 'koa-body';", "import parser from 'koa-bodyparser';"];

const LIMITS: [name: string, source: string, send: Sender, only?: keyof typeof MAJORS][] = [
  ["Node's head", http('{}'), asHeader],
  ['maxHeaderSize', http('{ maxHeaderSize: 100_000 }'), asHeader],
  ['express.json', express('express.json()'), asJson],
  ['express.json with a limit', express("express.json({ limit: '2mb' })"), asJson],
  ['express.urlencoded', express('express.urlencoded({ extended: true })'), asForm],
  ['express.text', express('express.text()', 'req.body'), asText],
  ['two parsers, of which the first counts', express("express.json(), express.json({ limit: '2mb' })"), asJson],
  ['body-parser', express("bodyParser.json({ limit: '300kb' })", undefined, BODY_PARSER), asJson],
  ["body-parser's own function", express("bodyParser({ limit: '300kb' })", undefined, BODY_PARSER), asForm, 'older'],
  ["multer's fields", express('multer().none()', undefined, MULTER), asField],
  ["multer's files", express("multer().single('note')", 'req.file.buffer', MULTER), asFile],
  [
    "multer's fileSize",
    express("multer({ limits: { fileSize: 5e4 } }).single('note')", 'req.file.buffer', MULTER),
    asFile,
  ],
  ['Fastify', fastify('', `app.post('/', ${BODY})`), asJson],
  ["Fastify's bodyLimit", fastify('{ bodyLimit: 3e6 }', `app.post('/', ${BODY})`), asJson],
  ["a route's bodyLimit", fastify('{ bodyLimit: 3e6 }', `app.post('/', { bodyLimit: 5e4 }, ${BODY})`), asJson],
  [
    "Fastify's parameters",
    fastify('', `app.get('/:note', async (request) => ${run('request.params.note')})`),
    asParameter,
  ],
  [
    'maxParamLength',
    fastify('{ maxParamLength: 5000 }', `app.get('/:note', async (request) => ${run('request.params.note')})`),
    asParameter,
  ],
  ["Fastify's wildcard", fastify('', `app.get('/*', async (request) => ${run("request.params['*']")})`), asParameter],
  [
    'a parameter with a pattern',
    fastify('', `app.get('/:note(^.+$)', async (request) => ${run('request.params.note')})`),
    asParameter,
  ],
  [
    'a content type parser',
    fastify(
      '',
      `app.addContentTypeParser('text/plain', { parseAs: 'string', bodyLimit: 3e6 }, async (request, body) => ${run('body')});\napp.post('/', async () => '')`,
    ),
    asText,
  ],
  ['koa-bodyparser', koa(KOA_PARSER, 'parser()'), asJson],
  ["koa-bodyparser's forms", koa(KOA_PARSER, 'parser({ jsonLimit: 100 })'), asForm],
  ['@koa/bodyparser', koa("import { bodyParser } from '@koa/bodyparser';", "bodyParser({ jsonLimit: '3mb' })"), asJson],
  ['koa-body', koa(KOA_BODY, 'koaBody()'), asJson],
  ["koa-body's multipart fields", koa(KOA_BODY, 'koaBody({ multipart: true })'), asField],
  ['hapi', hapi('{}'), asJson],
  ["hapi's maxBytes", hapi('{ payload: { maxBytes: 3e6 } }'), asJson],
  ['Hono', hono(''), asJson],
  ["Hono's bodyLimit", hono('bodyLimit({ maxSize: 5e4 }),'), asJson],
  [
    'h3',
    `import http from 'node:http';\nimport { createApp, createRouter, eventHandler, readBody, toNodeListener } from 'h3';
const router = createRouter().post('/', eventHandler(async (event) => ${run('(await readBody(event)).note')}));
http.createServer(toNodeListener(createApp().use(router))).${LISTEN};`,
    asJson,
  ],
  [
    'formidable',
    `import http from 'node:http';\nimport formidable from 'formidable';
http.createServer((req, res) => formidable({}).parse(req, (error, fields) => res.end(error ? '' : ${run('fields.note[0]')}))).${LISTEN};`,
    asField,
  ],
  ['an MCP transport', mcp('', 'undefined'), asToolCall],
  ['an MCP transport behind a parser', mcp('express.json(),', 'req.body'), asToolCall],
];

const IMPORTS = `import { z } from 'zod';
import Joi from 'joi';
import * as yup from 'yup';
import * as v from 'valibot';
import vine from '@vinejs/vine';
import Ajv from 'ajv';
import jsonschema from 'jsonschema';
import { Type } from '@sinclair/typebox';
import { Value } from '@sinclair/typebox/value';
import { celebrate, Joi as J } from 'celebrate';
import joiValidation from 'express-joi-validation';
import { body, validationResult } from 'express-validator';`;
const WRITTEN = "{ type: 'string', maxLength: 80, pattern: 'z+$' }";
const [NOTE, AFTER] = ['req.body.note', `${SLOW}.test(req.body.note)`];
const CHECKED = `validationResult(req).isEmpty() && ${AFTER}`;

/** A route's body, perhaps after middleware. Each is given a note that is far over its limit of 80. */
const VALIDATORS: [body: string, middleware?: string][] = [
  [`z.string().max(80).regex(${SLOW}).parse(${NOTE})`],
  [`z.string().max(80).pipe(z.string().regex(${SLOW})).parse(${NOTE})`],
  [`z.string().max(80).refine((text) => ${SLOW}.test(text)).parse(${NOTE})`],
  [`z.string().max(80).transform((text) => ${SLOW}.test(text)).parse(${NOTE})`],
  [`z.string().max(80).parse(${NOTE}), ${AFTER}`],
  [`z.string().trim().max(80).parse(${NOTE}), ${AFTER}`],
  [`z.string().max(80).trim().parse(${NOTE}), ${AFTER}`],
  [`z.string().max(80).catch('').parse(${NOTE}), ${AFTER}`],
  [`z.preprocess((text) => text.trim(), z.string().max(80)).parse(${NOTE}), ${AFTER}`],
  [`${SLOW}.test(z.string().trim().max(80).parse(${NOTE}))`],
  [`Joi.string().max(80).pattern(${SLOW}).validate(${NOTE})`],
  [`Joi.string().pattern(${SLOW}).max(80).validate(${NOTE})`],
  [`Joi.string().max(80).pattern(${SLOW}).validate(${NOTE}, { abortEarly: false })`],
  [`Joi.string().max(80).pattern(${SLOW}).prefs({ abortEarly: false }).validate(${NOTE})`],
  [`Joi.attempt(${NOTE}, Joi.string().max(80)), ${AFTER}`],
  [`Joi.attempt(${NOTE}, Joi.string().max(80).trim()), ${AFTER}`],
  [`Joi.attempt(${NOTE}, Joi.string().max(80).truncate()), ${AFTER}`],
  [`yup.string().max(80).matches(${SLOW}).validateSync(${NOTE})`],
  [`await yup.string().max(80).matches(${SLOW}).validate(${NOTE})`],
  [`await yup.string().max(80).validate(${NOTE}), ${AFTER}`],
  [`await yup.string().max(80).trim().validate(${NOTE}), ${AFTER}`],
  [`v.parse(v.pipe(v.string(), v.maxLength(80), v.regex(${SLOW})), ${NOTE})`],
  [`v.parse(v.pipe(v.string(), v.maxLength(80)), ${NOTE}), ${AFTER}`],
  [`v.parse(v.pipe(v.string(), v.trim(), v.maxLength(80)), ${NOTE}), ${AFTER}`],
  [`await vine.compile(vine.string().maxLength(80).regex(${SLOW})).validate(${NOTE})`],
  [`await vine.compile(vine.string().trim().maxLength(80)).validate(${NOTE}), ${AFTER}`],
  [`new Ajv().validate(${WRITTEN}, ${NOTE})`],
  [`new Ajv({ allErrors: true }).compile(${WRITTEN})(${NOTE})`],
  [`jsonschema.validate(${NOTE}, ${WRITTEN})`],
  [`Value.Check(Type.String({ maxLength: 80, pattern: 'z+$' }), ${NOTE})`],
  [AFTER, 'celebrate({ body: J.object({ note: J.string().trim().max(80) }) })'],
  ['0', `celebrate({ body: J.object({ note: J.string().max(80).pattern(${SLOW}) }) })`],
  ['0', `joiValidation.createValidator().body(Joi.object({ note: Joi.string().max(80).pattern(${SLOW}) }))`],
  ['0', `body('note').isLength({ max: 80 }).matches(${SLOW})`],
  ['0', `body('note').isLength({ max: 80 }).bail().matches(${SLOW})`],
  [CHECKED, "body('note').trim().isLength({ max: 80 })"],
  [CHECKED, "body('note').if(body('kind').exists()).isLength({ max: 80 })"],
  [AFTER, "body('note').isLength({ max: 80 })"],
];
const ONLY_IN_ZOD_4: typeof VALIDATORS = [[`z.string().max(80, { abort: true }).regex(${SLOW}).parse(${NOTE})`]];

const SCHEMA = "schema: { body: { type: 'object', properties: { note: { type: 'string', maxLength: 80 } } } }";
const HOOK = `async (request) => void ${SLOW}.test(request.body.note)`;
const FASTIFY_ROUTES = [
  `{ ${SCHEMA}, handler: ${HOOK} }`,
  `{ ${SCHEMA}, attachValidation: true, handler: ${HOOK} }`,
  `{ ${SCHEMA}, preValidation: ${HOOK}, handler: async () => '' }`,
  `{ ${SCHEMA}, preHandler: ${HOOK}, handler: async () => '' }`,
];

const LONG = 50_000;
/** The second is short once it is trimmed. */
const NOTES = ['a'.repeat(LONG), 'a'.padEnd(LONG)];
/** What is sent where the scan knows of no limit. */
const ANY_SIZE = 30e6;

describe.each(['older', 'newer'] as const)('the %s majors', (majors) => {
  let root: string;
  beforeAll(() => {
    root = install(`${SHARED} ${MAJORS[majors]}`);
    return () => rmSync(root, { recursive: true });
  }, 600_000);

  test.each(LIMITS.filter(([, , , only = majors]) => only === majors))('the limit of %s', async (_, source, send) => {
    const [claimed = 0] = (await claimsFor(source)).values();
    const [under, over] = [Math.floor(Math.min(claimed * 0.95, ANY_SIZE)), Math.ceil(claimed * 1.05)];
    const server = await serve(root, source);
    try {
      expect(under).toBeGreaterThan(0);
      expect(await server.arrives(...send('a'.repeat(under)))).toBe(under);
      if (over < Infinity) expect(await server.arrives(...send('a'.repeat(over)))).toBeLessThanOrEqual(claimed);
    } finally {
      server.stop();
    }
  });

  /** The routes are `/0`, `/1` and so on. Gives those on which the scan and the library disagree. */
  async function disagreements(source: string, cases: string[]): Promise<string[]> {
    const [claims, server] = [await claimsFor(source), await serve(root, source)];
    const found = [];
    for (const [index, text] of cases.entries()) {
      let longest = 0;
      for (const note of NOTES) longest = Math.max(longest, await server.arrives(`/${index}`, json({ note })));
      const claimed = claims.get(`POST /${index}`) ?? 0;
      if (claimed >= LONG !== longest >= LONG) found.push(`${text}: ${longest} arrived, and the scan says ${claimed}`);
    }
    server.stop();
    return found;
  }

  test('validators let through what the scan says', async () => {
    const cases = [...VALIDATORS, ...(majors === 'newer' ? ONLY_IN_ZOD_4 : [])];
    const routes = cases.map(
      ([body, middleware = '[]'], index) =>
        `app.post('/${index}', ${middleware}, async (req, res) => { try { ${body}; } catch {} res.end(); });`,
    );
    const source = `import express from 'express';\n${IMPORTS}\nconst app = express().use(express.json());\n${routes.join('\n')}\napp.${LISTEN};`;
    expect(await disagreements(source, cases.map(String))).toEqual([]);
  });

  test("Fastify's hooks run before or after its schemas as the scan says", async () => {
    const routes = FASTIFY_ROUTES.map((options, index) => `app.post('/${index}', ${options})`);
    const scoped = ['preValidation', 'preHandler'].map(
      (hook, index) =>
        `app.register(async (scope) => void scope.addHook('${hook}', ${HOOK}).post('/${routes.length + index}', { ${SCHEMA} }, async () => ''))`,
    );
    const cases = [...routes, ...scoped];
    expect(await disagreements(fastify('', cases.join(';\n')), cases)).toEqual([]);
  });
});
