// Inputs that are not HTTP requests, and stalls that are not in JavaScript.
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.js';
import { confirmations, installed, MANIFEST, SLOW } from './confirm-support.js';

const sentAs = (...texts: string[]) => texts.map((text) => ({ status: 'confirmed', input: { sentAs: text } }));

test.concurrent('ws: a header of the handshake, a whole message, and a field of one kind of message', async () => {
  const server = `new (require('ws').WebSocketServer)({ port: 80, path: '/live' }).on('connection', (socket, { headers }) => {
    ${SLOW}.test(headers.from);
    socket.on('message', (data) => {
      if (data[0] !== 123) return ${SLOW}.test(data.toString());
      const message = JSON.parse(data); // ehp-scan-ignore json-input: not this test's
      if (message.type === 'say') ${SLOW}.test(message.user.text);
    });
  });`;
  expect(await confirmations(installed({ 'server.js': server }))).toMatchObject(
    sentAs(
      'WebSocket /live, from: INPUT',
      'WebSocket /live, then INPUT',
      expect.stringMatching(/then .*"type":"say".*"text":"INPUT"/),
    ),
  );
});

test.concurrent("socket.io: a namespace's auth, its query, and an event's second argument", async () => {
  const server = `require('socket.io')(80).of('/chat').on('connection', (socket) => {
    ${SLOW}.test(socket.handshake.auth.token);
    ${SLOW}.test(socket.handshake.query.name);
    socket.on('say', (room, text) => ${SLOW}.test(text));
  });`;
  expect(await confirmations(installed({ 'server.js': server }))).toMatchObject(
    sentAs(
      expect.stringMatching(/, then 40\/chat,{"token":"INPUT"}$/),
      expect.stringMatching(/&name=INPUT, then 40\/chat,$/),
      expect.stringMatching(/, then 42\/chat,\["say","a","INPUT"]$/),
    ),
  );
});

test.concurrent('a TCP server', async () => {
  const server = `require('net').createServer((socket) => socket.on('data', (data) => ${SLOW}.test(String(data)))).listen(80);`;
  expect(await confirmations(installed({ 'server.js': server }))).toMatchObject(sentAs('TCP INPUT'));
});

test.concurrent("a lookup waits for the sandbox's own name server, and is not tried without a sandbox", async () => {
  const root = project({
    'package.json': MANIFEST,
    'server.js': `require('http').createServer((req, res) => require('dns').lookup(req.headers.from, () => res.end())).listen(80);`,
  });
  expect(await confirmations(root)).toMatchObject([
    { rule: 'dns-lookup', status: 'confirmed', cutOff: true, input: { value: "'silent.example.test'" } },
  ]);
  expect(await confirmations(root, '--no-sandbox')).toMatchObject([{ status: 'unsupported' }]);
});

const ADDON = `#include <node_api.h>
#include <stdlib.h>
typedef struct { char* text; size_t length; napi_deferred deferred; } Job;
static void count(napi_env env, void* data) {
  Job* job = data;
  volatile int found = 0;
  for (size_t i = 0; i < job->length; i++) for (size_t j = 0; j < i; j++) found += job->text[i] == job->text[j];
}
static void finish(napi_env env, napi_status status, void* data) {
  napi_value nothing;
  napi_get_null(env, &nothing);
  napi_resolve_deferred(env, ((Job*)data)->deferred, nothing);
}
static Job* job_of(napi_env env, napi_callback_info info) {
  size_t argc = 1; napi_value text; Job* job = calloc(1, sizeof(Job));
  napi_get_cb_info(env, info, &argc, &text, NULL, NULL);
  napi_get_value_string_utf8(env, text, NULL, 0, &job->length);
  napi_get_value_string_utf8(env, text, job->text = malloc(job->length + 1), job->length + 1, NULL);
  return job;
}
static napi_value make(napi_env env, napi_callback_info info) { return NULL; }
static napi_value now(napi_env env, napi_callback_info info) { count(env, job_of(env, info)); return NULL; }
static napi_value later(napi_env env, napi_callback_info info) {
  Job* job = job_of(env, info); napi_value promise, name; napi_async_work work;
  napi_create_promise(env, &job->deferred, &promise);
  napi_create_string_utf8(env, "count", NAPI_AUTO_LENGTH, &name);
  napi_create_async_work(env, NULL, name, count, finish, job, &work);
  napi_queue_async_work(env, work);
  return promise;
}
NAPI_MODULE_INIT() {
  napi_property_descriptor table[] = { { "now", 0, now }, { "later", 0, later }, { "quick", 0, make }, { "Counter" } };
  napi_define_class(env, "Counter", NAPI_AUTO_LENGTH, make, NULL, 1, table, &table[3].value);
  napi_define_properties(env, exports, 4, table);
  return exports;
}`;

test.concurrent(
  'an add-on: on the loop, in the pool and as a method, but not a quick call beside a slow one',
  async () => {
    const root = installed({
      'server.js': `const addon = require('./addon.node'), express = require('express');
      const app = express().use(express.json());
      app.post('/now', (req, res) => {
        addon.quick(req.body.text);
        res.json(addon.now(req.body.text));
      });
      app.post('/later', async (req, res) => res.json(await addon.later(req.body.text)));
      app.post('/method', (req, res) => res.json(new addon.Counter().now(req.body.text)));
      app.listen(80);`,
    });
    const headers = join(dirname(process.execPath), '../include/node');
    execFileSync('cc', ['-shared', '-fPIC', '-I', headers, '-o', 'addon.node', '-xc', '-'], {
      cwd: root,
      input: ADDON,
    });
    const found = await confirmations(root);
    expect(found[1]?.controlBytes).toBe(1);
    expect(found.map(({ status }) => status)).toEqual(['inconclusive', 'confirmed', 'confirmed', 'confirmed']);
  },
);
