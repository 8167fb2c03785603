import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import type { TLSSocket } from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ECHO_UPGRADES, guarded, head, TLS_CLIENT, until, UPGRADE } from './support.js';

const ROUTES = `${ECHO_UPGRADES}; const large = Buffer.alloc(3e7); Object.assign(routes, {
  '/upload': (q, s) => q.resume().on('end', () => s.end('stored')),
  '/large': (q, s) => s.end(large),
  '/events': (q, s) => { const timer = setInterval(() => s.write('data: tick\\n\\n'), 20); s.on('close', () => clearInterval(timer)); },
  '/poll': () => {},
})`;
const condition = (options: string) => `${ROUTES}; defence = runtime.conditionConnections({ ${options} })`;
const SLOW_HEAD = 'GET / HTTP/1.1\r\nHost: a\r\n';
const UPLOAD = head('/upload', 'Content-Length: 1000000000\r\n', 'POST');

function repeat(work: () => void) {
  const timer = setInterval(work, 20);
  onTestFinished(() => clearInterval(timer));
}

describe.each([false, true])('when connections run short (TLS: %s)', (secure) => {
  test.each([
    ['incomplete', SLOW_HEAD],
    ['idle', head('/')],
    ['slow-body', UPLOAD],
    ['slow-reader', head('/large')],
    ['silent-stream', UPGRADE],
  ])('%s ones make room', async (kind, text) => {
    const app = await guarded(condition('maxConnections: 5'), { secure });
    for (let count = 0; count < 12; count++) {
      const socket = await app.open(text);
      if (kind !== 'incomplete' && kind !== 'slow-body') await until(() => expect(socket.received()).not.toBe(''));
      if (kind === 'slow-reader') socket.pause();
    }
    const { connections, closed } = await app.figures();
    expect(connections).toBe(5);
    expect(closed[kind]).toBeGreaterThan(0);
    expect(closed.newcomer).toBe(0);
  });

  test('the oldest goes first, and whatever makes progress or waits for the server is left alone', async () => {
    const app = await guarded(condition('maxConnections: 16'), { secure });
    const texts = [UPLOAD, UPGRADE, head('/events'), head('/poll'), head('/large')];
    const busy = await Promise.all(texts.map((text) => app.open(text)));
    const [upload, echo, , , download] = busy;
    download!.on('data', () => download!.pause());
    repeat(() => (upload!.write('x'.repeat(1000)), echo!.write('ping'), download!.resume()));
    await until(() => expect(busy[2]!.received()).toContain('tick'));
    const slow: (typeof upload)[] = [];
    for (let count = 0; count < 30; count++) slow.push(await app.open(SLOW_HEAD));
    expect(await app.ask()).toMatchObject({ status: 200 });
    await until(() => expect(slow.map((socket) => socket!.closed)).toEqual(slow.map((_, index) => index < 20)));
    expect((await app.figures()).closed).toMatchObject({ incomplete: 20, 'slow-reader': 0 });
    expect(busy.filter((socket) => socket.closed)).toEqual([]);
  });
});

test("a server's own maxConnections is kept from filling, under --guard", async () => {
  const app = await guarded('server.maxConnections = 3', { mode: 'watch', guardOptions: {} });
  for (let count = 0; count < 6; count++) await app.open(SLOW_HEAD);
  expect(await app.ask()).toMatchObject({ status: 200 });
  await until(() => expect(app.events).toMatchObject([{ type: 'conditioning', closed: { newcomer: 0 } }]));
});

test('the newcomer is closed only when every other connection is of use', async () => {
  const app = await guarded(`${condition('maxConnections: 1')}; routes['/poll'] = () => console.log('polling')`);
  const poll = await app.open(head('/poll'));
  await app.line(1);
  await expect(app.ask()).rejects.toThrow();
  expect(poll.closed).toBe(false);
});

test.runIf(process.platform === 'linux')('one subnet cannot hold every place with live streams', async () => {
  const app = await guarded(condition('maxConnections: 4'));
  const streams = await Promise.all([1, 2, 3, 4].map(() => app.open(head('/events'), { localAddress: '127.0.1.1' })));
  // Long enough for two looks at them.
  await until(() => expect(streams.every((stream) => stream.bytesRead > 2500)).toBe(true));
  expect((await app.figures()).closed).toMatchObject({ hoarded: 1, newcomer: 0 });
});

test.runIf(process.platform === 'linux')("a named proxy's streams are no hoard", async () => {
  const app = await guarded(condition(`maxConnections: 4, trustProxies: ['127.0.1.1']`));
  const streams = await Promise.all([1, 2, 3, 4].map(() => app.open(head('/events'), { localAddress: '127.0.1.1' })));
  await until(() => expect(streams.every((stream) => stream.bytesRead > 2500)).toBe(true));
  await expect(app.ask()).rejects.toThrow();
  expect(streams.filter((stream) => stream.closed)).toEqual([]);
});

test('an HTTP/2 connection that makes progress is left alone', async () => {
  const app = await guarded(`${condition('maxConnections: 3')};
    const h2 = builtin('http2').createSecureServer({ ciphers: 'PSK+HIGH', pskCallback: () => Buffer.alloc(32) }, routes['/events']);
    routes['/port'] = (q, s) => h2.listen(0, '127.0.0.1', () => s.end(String(h2.address().port)));`);
  const session = connect(`https://127.0.0.1:${(await app.ask('/port')).text}`, TLS_CLIENT).on('error', () => {});
  onTestFinished(() => session.destroy());
  await once(
    session.request().on('error', () => {}),
    'data',
  );
  for (let count = 0; count < 6; count++) await app.open(SLOW_HEAD);
  await until(async () => expect((await app.figures()).closed.incomplete).toBeGreaterThanOrEqual(4));
  expect(session.destroyed).toBe(false);
});

test.runIf(process.platform === 'linux')('under load, subnets take turns', async () => {
  const app = await guarded(`${condition('maxWaiting: 40')}; let served = 0;
    routes['/work'] = async (q, s) => { await null; busy(5); s.end(String(++served)); };
    routes['/hold'] = (q, s) => (console.log('held'), builtin('fs').readFileSync('fifo'), busy(50), s.end());`);
  const open = (localAddress: string) => app.open(head('/'), { localAddress });
  const crowd = await Promise.all(Array.from({ length: 60 }, (_, index) => open(`127.0.1.${index + 1}`)));
  const other = await open('127.0.2.1');
  const all = [...crowd, other];
  await until(() => expect(all.filter((socket) => !socket.received())).toEqual([]));
  // All are sent while the loop is held, with the other subnet's last.
  const held = app.ask('/hold');
  await app.line(1);
  for (const socket of all) socket.write(head('/work', 'Connection: close\r\n'));
  writeFileSync(`${app.root}/fifo`, '');
  await held;
  await until(() => expect(all.filter((socket) => !socket.closed)).toEqual([]));
  expect(Number(/\d+$/.exec(other.received())?.[0])).toBeLessThan(12);
  expect(crowd.filter((socket) => socket.received().includes(' 503 ')).length).toBeGreaterThan(10);
});

test("TLS renegotiation is capped, though the application has lifted Node's limit", async () => {
  const setUp = `builtin('tls').CLIENT_RENEG_LIMIT = Infinity; ${condition('maxRenegotiations: 2')}`;
  const app = await guarded(setUp, { secure: true });
  const socket = (await app.open('', { maxVersion: 'TLSv1.2' })) as unknown as TLSSocket;
  let renegotiations = 0;
  const again = () => socket.renegotiate({}, () => ++renegotiations < 20 && setImmediate(again));
  again();
  await until(() => expect(socket.closed).toBe(true));
  expect([2, 3]).toContain(renegotiations);
  expect((await app.figures()).closed.renegotiation).toBe(1);
});

test.each([false, true])(
  'a request that waits is run with its body, though its client has gone (TLS: %s)',
  async (secure) => {
    const setUp = `${condition('')}; const bodies = [];
    routes['/hook'] = (q, s) => (busy(30), q.toArray().then((chunks) => s.end(void bodies.push(chunks.join('')))));
    routes['/bodies'] = (q, s) => s.end(bodies.join(''));
    routes['/hold'] = (q, s) => (console.log('held'), builtin('fs').readFileSync('fifo'), s.end());`;
    const app = await guarded(setUp, { secure });
    const sockets = await Promise.all(Array.from({ length: 8 }, () => app.open(head('/'))));
    await until(() => expect(sockets.filter((socket) => !socket.received())).toEqual([]));
    const held = app.ask('/hold');
    await app.line(1);
    const hook = `${head('/hook', 'Content-Length: 1\r\n', 'POST')}x`;
    await Promise.all(sockets.map((socket) => once(socket.end(hook), 'finish')));
    writeFileSync(`${app.root}/fifo`, '');
    await held;
    await until(async () => expect((await app.ask('/bodies')).text).toBe('x'.repeat(8)));
    expect((await app.figures()).abandonedRequests).toBeGreaterThan(0);
  },
);
