import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import type { Cost } from '../../../runtime/guard/events.js';
import { project } from '../../support/project.js';
import { ECHO_UPGRADES, guarded, head, until, UPGRADE } from './support.js';

const ROUTES = `Object.assign(routes, {
  '/now': (q, s) => (busy(50), s.end()),
  '/later': async (q, s) => { await new Promise((wake) => setTimeout(wake, 1)); await builtin('fs').promises.stat('.'); busy(50); s.end(); },
  '/body': (q, s) => q.resume().on('end', () => (busy(50), s.end())),
  '/after': (q, s) => (s.end(), setImmediate(busy, 50)),
  '/wait': (q, s) => setTimeout(() => s.end(), 300),
  '/hash': (q, s) => builtin('crypto').pbkdf2('a', 'b', 300_000, 64, 'sha512', () => s.end()),
  '/zip': (q, s) => builtin('zlib').gzip(noise, () => s.end()),
}); const noise = builtin('crypto').randomBytes(4e6)`;
const account = (options = '') => `${ROUTES}; defence = runtime.accountResources({ ${options} })`;
const [HEAVY, LIGHT] = ['127.0.0.66', '127.0.0.2'];

// Linux alone answers on all of 127.0.0.0/8.
describe.runIf(process.platform === 'linux')('resource accounting', () => {
  test('a request pays for its whole lifeline, and not for waiting', async () => {
    const app = await guarded(account('windowMs: 600_000'));
    const paths = ['/now', '/later', '/body', '/after', '/wait', '/hash', '/zip'];
    for (const [index, path] of paths.entries()) await app.ask(`${path}?a=1`, `127.0.1.${index}`, { body: 'x' });
    const { clients, routes } = await app.figures();
    const [now, later, body, after, wait, hash, zip] = paths.map((path, index) => {
      const cost = routes.find(({ name }: Cost) => name === `POST ${path}`);
      expect(clients).toContainEqual({ ...cost, name: `127.0.1.${index}`, requests: 1 });
      return cost;
    });
    for (const { loopMs } of [now, later, body, after]) expect(loopMs).toBeGreaterThan(48);
    for (const { poolMs } of [hash, zip]) expect(poolMs).toBeGreaterThan(10);
    expect(wait.loopMs + wait.poolMs).toBeLessThan(250);
  });

  test.each([
    ['/now', { mode: 'watch', guardOptions: {} }],
    ['/later', { mode: 'enforce', entry: 'app.mjs', secure: true, guardOptions: {} }],
  ] as const)('with no change to the code, a stream of %s is refused: %j', async (path, setup) => {
    const app = await guarded(`${ROUTES}; ${ECHO_UPGRADES}`, setup);
    const light = app.keepAsking('/', LIGHT);
    // A header that no named proxy wrote is not believed.
    const heavy = [1, 2].map((n) => app.keepAsking(path, HEAVY, { headers: { 'X-Forwarded-For': `10.0.0.${n}` } }));
    await until(() => expect(heavy.flat()).toContain(429));
    const [answer, upgrade] = await Promise.all([app.ask('/', HEAVY), app.open(UPGRADE, { localAddress: HEAVY })]);
    expect(answer).toMatchObject({ status: 429, headers: { 'retry-after': expect.stringMatching(/^[1-5]$/) } });
    await until(() => expect(upgrade.received()).toMatch(/^HTTP\/1.1 429 /));
    expect(app.events).toMatchObject([{ type: 'refusal', client: HEAVY, forMs: 5000, strike: 1 }]);
    expect(new Set(light)).toEqual(new Set([200]));
  });

  test('a client behind a named proxy is refused for longer each time that it returns', async () => {
    const guardOptions = { trustProxies: ['loopback'], accounting: { refuseMs: 200, windowMs: 1200 } };
    const app = await guarded(ROUTES, { mode: 'watch', guardOptions });
    const from = (address: string) => ({ headers: { 'X-Forwarded-For': address } });
    app.keepAsking('/', LIGHT, from('198.51.100.1'));
    for (const host of [1, 2]) app.keepAsking('/now', LIGHT, from(`2001:db8::${host}`));
    const refusals = () => app.events.flatMap((event) => (event.type === 'refusal' ? [event] : []));
    const terms = () => refusals().flatMap(({ client, forMs }) => (client === '2001:db8::/64' ? [forMs] : []));
    await until(() => expect(terms().slice(0, 2)).toEqual([200, 400]));
  });

  test('a client that fills the pool is refused by its key, though the loop is idle', async () => {
    const app = await guarded(account(`key: (q) => q.headers.user`));
    const heavy = Array.from({ length: 6 }, () => app.keepAsking('/hash', LIGHT, { headers: { user: 'mallory' } }));
    await until(async () => {
      expect((await app.ask('/', LIGHT, { headers: { user: 'ada' } })).status).toBe(200);
      expect(heavy.flat()).toContain(429);
    });
  });

  test.each([
    ['clients that are alike', '', [`/now ${LIGHT}`, '/now 127.0.0.3', `/now ${HEAVY}`]],
    ['only a proxy', '', [`/ ${HEAVY}`, `/now ${HEAVY}`, `/now ${HEAVY}`]],
    ['an allowed client', `allow: ['127.0.0.64/30']`, [`/ ${LIGHT}`, `/now ${HEAVY}`, `/now ${HEAVY}`]],
  ])('a server that is busy with %s refuses nobody', async (_, options, streams) => {
    const app = await guarded(account(options));
    const statuses = streams.map((stream) => app.keepAsking(...(stream.split(' ') as [string, string])));
    await until(() => expect(statuses.at(-1)!.length).toBeGreaterThan(10));
    expect(new Set(statuses.flat())).toEqual(new Set([200]));
    expect(await app.figures()).toMatchObject({ busy: true, refusedRequests: 0 });
  });

  test('users behind a proxy are served, whatever health checks run beside them', async () => {
    const app = await guarded(ROUTES, { mode: 'watch', guardOptions: {} });
    const users = [1, 2, 3, 4].map(() => app.keepAsking('/now', HEAVY));
    for (let round = 0; round < 4; round++) {
      await Promise.all(
        [3, 4, 5, 6].flatMap((host) => ['/live', '/ready'].map((path) => app.ask(path, `127.0.0.${host}`))),
      );
      await sleep(1000);
    }
    expect(new Set(users.flat())).toEqual(new Set([200]));
  });

  test('a client that resets its connection at once is charged, and is not taken for a proxy', async () => {
    const app = await guarded(`${account(`windowMs: 600_000, trustProxies: ['unix']`)};
      routes['/hold'] = (q, s) => (console.log('held'), s.end(builtin('fs').readFileSync('fifo')));`);
    const held = app.ask('/hold');
    await app.line(1);
    const socket = await app.open(head('/now', 'X-Forwarded-For: 192.0.2.1\r\n'));
    await once(socket.resetAndDestroy(), 'close');
    writeFileSync(`${app.root}/fifo`, '');
    await held;
    await until(async () =>
      expect((await app.figures()).clients).toContainEqual(expect.objectContaining({ name: 'gone' })),
    );
  });

  test('a pool call that throws for its arguments does not keep the pool busy', async () => {
    const app = await guarded(`${account()};
      routes['/bad'] = (q, s) => { try { builtin('fs').readFile('\\0', () => {}); } catch {} s.end(); };`);
    for (let count = 0; count < 4; count++) await app.ask('/bad', HEAVY);
    await until(async () => expect(JSON.stringify(await app.figures())).not.toContain(HEAVY));
  });

  test('a task that waits behind stuck ones is free, though their requests are long answered', async () => {
    const fifo = join(project(), 'fifo');
    execFileSync('mkfifo', [fifo]);
    const app = await guarded(`${account()};
      routes['/stick'] = (q, s) => (builtin('fs').readFile(${JSON.stringify(fifo)}, () => {}), s.end());
      routes['/wait'] = (q, s) => (builtin('fs').stat('.', () => {}), setTimeout(() => s.end(), 100));`);
    for (let count = 0; count < 4; count++) await app.ask('/stick', HEAVY);
    await until(async () => expect(JSON.stringify(await app.figures())).not.toContain(HEAVY));
    await app.ask('/wait', LIGHT);
    expect((await app.figures()).clients).toContainEqual(expect.objectContaining({ name: LIGHT, poolMs: 0 }));
  });

  test('a socket that one request opens and leaves to others is not charged to it', async () => {
    const app = await guarded(`${account('windowMs: 600_000')};
      const database = builtin('net').createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1');
      let link;
      routes['/open'] = (q, s) => (link = builtin('net').connect(database.address().port, '127.0.0.1', () => s.end()));
      routes['/query'] = (q, s) => link.once('data', () => (busy(400), s.end())).write('?');`);
    await app.ask('/open', LIGHT);
    await app.ask('/query', HEAVY);
    expect((await app.figures()).clients.find(({ name }: Cost) => name === LIGHT).loopMs).toBeLessThan(390);
  });

  test('figures go out on the channel, a failing key is survived, and stop() ends it', async () => {
    const app = await guarded(`${account(`key: (q) => q.headers.user.trim()`)};
      builtin('diagnostics_channel').subscribe(runtime.GUARD_CHANNEL, (event) => console.log(JSON.stringify(event)));
      routes['/stop'] = (q, s) => s.end(defence.stop());`);
    await app.ask('/users/42/files/9f1c2d3e-aaaa-bbbb-cccc-0123456789ab', LIGHT);
    const routes = [{ name: 'GET /users/*/*/*' }];
    await until(() => expect(JSON.parse(app.lines.at(-1)!)).toMatchObject({ type: 'accounting', routes }));
    expect(app.errors.join()).toContain('key() failed, so the address is used');
    await app.ask('/stop');
    await app.ask('/now', HEAVY);
    expect(JSON.stringify(await app.figures())).not.toContain(HEAVY);
  });
});
