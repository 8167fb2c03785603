// What events say, and the ways in which they reach an operator's tools.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { prettyFactory } from 'pino-pretty';
import ts from 'typescript';
import { describe, expect, test, vi } from 'vitest';
import { BUSY, LISTEN, run, serve, start } from './support.js';

const SPIN = '() => { for (;;); }';

describe.concurrent('a request is named by its route', () => {
  const fastify = `const app = require('fastify')();
    app.get('/api/:team/settings', () => '').get('/api/:team/reset/:token', ${SPIN}).get('/api/:team/:a/:b', () => '');
    app.listen({ port: 0, host: '127.0.0.1' }).then(() => console.log(app.server.address().port));`;
  const express = `const express = require('express');
    express().use('/api/:team', express.Router().get('/reset/:token', ${SPIN})).${LISTEN}`;
  const bare = `require('http').createServer(${SPIN}).${LISTEN}`;
  const url = '/api/acme/reset/swordfish?key=tuna';

  test.each([
    ['/api/:team/reset/:token', fastify, {}],
    ['/api/*/reset/:token', express, {}],
    ['/api/*/*/*', bare, {}],
    [url, bare, { EHP_SCAN_FULL_URLS: '1' }],
  ])('%s', async (expected, code, env) => {
    const app = await serve('watch', code, { env, timeoutMs: 1000 });
    app.request(url).catch(() => {});
    await vi.waitFor(() => expect(app.events.map(({ request }) => request?.url)).toContain(expected), 30_000);
  });
});

test.concurrent.each(['watch', 'enforce'] as const)(
  '%s: a place is given in the source that a map names',
  async (mode) => {
    const source = `interface A {\n  a: 1;\n}\n\nsetImmediate(${SPIN});`;
    const compilerOptions = { sourceMap: true, sourceRoot: '../src' };
    const { outputText, sourceMapText } = ts.transpileModule(source, { fileName: 'app.ts', compilerOptions });
    const app = start(mode, { 'dist/app.js': outputText, 'dist/app.js.map': sourceMapText! }, { entry: 'dist/app.js' });
    const event = await app.event(mode === 'watch' ? 'stall' : 'timeout');
    expect(event).toMatchObject({ file: join(app.root, 'src/app.ts'), line: 5 });
    expect(event.stack[0]?.generated?.file).toBe(join(app.root, 'dist/app.js'));
  },
);

test.concurrent('the end of a stall says where its time went', async () => {
  const spin = (ms: number) => `for (const end = Date.now() + ${ms}; Date.now() < end; ) wait(cell, 0, 0, 2);\n`;
  const code = `${BUSY} const cell = new Int32Array(new SharedArrayBuffer(4)); setImmediate(() => {\n${spin(1000)}${spin(4000)}});`;
  const { events } = await run('watch', code);
  expect(events.at(-1)).toMatchObject({ type: 'stall-end', lines: [{ line: 3 }, { line: 2 }] });
});

test.concurrent("pino's tools read the JSON lines", async () => {
  const stall = await start('watch', `setImmediate(${SPIN})`).event('stall');
  const text = prettyFactory({ colorize: false })(JSON.stringify(stall));
  expect(text).toMatch(/^\[\d\d:\d\d:\d\d\.\d+\] WARN \(ehp-scan\/\d+\): the event loop has been held for \d+ ms at /);
});

describe.concurrent('the Prometheus endpoint', () => {
  async function endpoint() {
    const probe = createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const { port } = probe.address() as AddressInfo;
    const shows = (sample: RegExp) =>
      vi.waitFor(
        async () => expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toMatch(sample),
        30_000,
      );
    return { env: { EHP_SCAN_METRICS: String(port) }, shows, free: () => once(probe.close(), 'close') };
  }

  test("adds up a cluster's stalls while every loop is held", async () => {
    const { env, shows, free } = await endpoint();
    await free();
    const code = `const cluster = require('cluster'); if (cluster.isPrimary) [1, 2].forEach(() => cluster.fork());
      setTimeout(() => { while (!require('fs').existsSync('free')) nativeSleep(5); }, 500); ${BUSY}`;
    const app = start('watch', code, { env });
    await shows(/^ehp_scan_stalls_in_progress\{handler="event-loop"\} 3$/m);
    writeFileSync(join(app.root, 'free'), '');
    await shows(/^ehp_scan_stall_seconds_total\{handler="event-loop",location=".*app\.cjs:\d"\} [\d.]+$/m);
  });

  test('keeps its counts when the process is replaced', async () => {
    const { env, shows, free } = await endpoint();
    await free();
    const code = `require('http').createServer(() => { require('fs').mkdtempSync('a'); for (;;); }).${LISTEN}`;
    const app = await serve('enforce', code, { env, supervised: true });
    await app.request('/');
    await app.line(1);
    await shows(/^ehp_scan_crashes_total\{.*\} 1$/m);
  });

  test('needs an address that it can have', async () => {
    const { env, free } = await endpoint();
    for (const address of [env.EHP_SCAN_METRICS, 'soon']) {
      const { code, errors } = await run('watch', '', { env: { EHP_SCAN_METRICS: address } });
      expect({ code, errors }).toEqual({ code: 2, errors: [expect.stringMatching(/EADDRINUSE|need a port/)] });
    }
    await free();
  });
});

test.concurrent.each([
  ['watch', 'stall', 'stalls'],
  ['enforce', 'timeout', 'timeouts'],
] as const)("%s: OpenTelemetry gets a metric, and an event in the work's own trace", async (mode, event, metric) => {
  const code = `${BUSY} const { context, metrics, trace } = require('@opentelemetry/api');
    const traces = require('@opentelemetry/sdk-trace-base'), { MeterProvider, MetricReader } = require('@opentelemetry/sdk-metrics');
    const exporter = new traces.InMemorySpanExporter(), reader = new MetricReader();
    context.setGlobalContextManager(new (require('@opentelemetry/context-async-hooks').AsyncLocalStorageContextManager)());
    trace.setGlobalTracerProvider(new traces.BasicTracerProvider({ spanProcessors: [new traces.SimpleSpanProcessor(exporter)] }));
    metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
    setImmediate(() => trace.getTracer('app').startActiveSpan('job', (span) => {
      try { busy(4000); } catch {}
      ${mode === 'watch' ? 'span.end();' : 'setImmediate(() => span.end());'}
      setTimeout(async () => {
        const own = exporter.getFinishedSpans().filter((one) => one.spanContext().traceId === span.spanContext().traceId);
        const { resourceMetrics } = await reader.collect();
        console.log(own.flatMap(({ events }) => events.map(({ name }) => name)).join());
        console.log(resourceMetrics.scopeMetrics[0].metrics.map(({ descriptor, dataPoints }) => descriptor.name + '=' + dataPoints[0].value).join());
      }, 200);
    }));`;
  const { lines } = await run(mode, code, { timeoutMs: 1000 });
  expect(lines).toEqual([`ehp_scan.${event}`, expect.stringContaining(`ehp_scan.${metric}=1`)]);
});
