import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { whenFinished } from '../support/clean-up.js';
import { project } from '../support/project.js';
import { confirmations, MANIFEST, processesWith, serverWith, SLOW, start } from './confirm-support.js';

const app = (server: string) => project({ 'package.json': MANIFEST, 'server.js': server });
const FORKS = `require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }).unref();`;
const PATIENTLY = { timeout: 120_000, interval: 200 };

/** The target's last words come back as the reason, which lets it say what it could see. */
async function reportedBy(expression: string, flags: string[], env = {}) {
  const code = `Promise.resolve().then(() => ${expression}).catch((error) => error.code).then((seen) => { throw new Error('saw ' + seen); });`;
  const root = project({
    'package.json': '{ "private": true }',
    'server.js': `${code}\nif (process.env.NEVER) {${serverWith()}}`,
  });
  const { stdout } = await start(root, ['--confirm', '--format', 'json', ...flags], env).ended;
  return JSON.parse(stdout).findings[0].confirmation.reason;
}

describe.concurrent.each([
  ['in the sandbox', []],
  ['without one', ['--no-sandbox']],
])('%s', (_, flags) => {
  test.each([
    ['crashes', serverWith(FORKS, 'process.abort();'), 'inconclusive'],
    [
      'forks, writes and floods its output',
      serverWith(
        `${FORKS} require('fs').writeFileSync('left', ''); setInterval(() => console.error('x'.repeat(1e5)), 5);`,
      ),
      'confirmed',
    ],
    [
      'hangs',
      serverWith(FORKS, 'if (req.url.includes("name=")) for (;;); if (!process.env.NEVER) return res.end();'),
      'inconclusive',
    ],
  ])('a target that %s leaves nothing behind', async (_, server, status) => {
    const root = app(server);
    const run = start(root, ['--confirm', '--format', 'json', ...flags]);
    expect(JSON.parse((await run.ended).stdout).findings[0].confirmation.status).toBe(status);
    expect([run.files(), readdirSync(root).sort()]).toEqual([[], ['package.json', 'server.js']]);
    await vi.waitFor(() => expect(processesWith(run.temporary)).toEqual([]), PATIENTLY);
  });

  test.each(['SIGINT', 'SIGKILL'] as const)('%s ends the target', async (signal) => {
    const run = start(app(serverWith(`${FORKS} for (;;);`)), ['--confirm', ...flags]);
    const forked = () => processesWith(run.temporary).filter((pid) => processesWith('sleep\x00600').includes(pid));
    await vi.waitFor(() => expect(forked()).not.toEqual([]), PATIENTLY);
    run.child.kill(signal);
    await run.ended;
    expect(run.child.signalCode).toBe(signal);
    if (signal === 'SIGINT') expect(run.files()).toEqual([]);
    await vi.waitFor(() => expect(processesWith(run.temporary)).toEqual([]), PATIENTLY);
  });

  test("the target has none of the user's variables", async () => {
    expect(await reportedBy('process.env.USERS_OWN', flags, { USERS_OWN: 'value' })).toContain('saw undefined');
  });

  test('the target cannot reach another server on this machine', async () => {
    const connected = vi.fn();
    const server = createServer(connected).listen(0, '127.0.0.1');
    whenFinished(() => void server.close());
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    const connecting = `require('events').once(require('net').connect(${port}, '127.0.0.1'), 'connect')`;
    expect(await reportedBy(connecting, flags)).toContain(`tried to connect to 127.0.0.1:${port}`);
    expect(connected).not.toHaveBeenCalled();
  });
});

test.concurrent("the sandbox hides the user's other files", async () => {
  const reading = `require('fs').readFileSync(${JSON.stringify(join(project({ note: 'the note' }), 'note'))})`;
  expect(await reportedBy(reading, [])).toContain('saw ENOENT');
  expect(await reportedBy(reading, ['--no-sandbox'])).toContain('saw the note');
});

test.concurrent('a target that takes too much memory is ended', async () => {
  const hoard = 'const kept = []; while (kept.length < 30) kept.push(Buffer.alloc(1e8, 1)); for (;;);';
  const root = project({
    'package.json': '{ "name": "big" }',
    'index.js': `module.exports = (text) => ${SLOW}.test(text);\n${hoard}`,
  });
  expect(await confirmations(root)).toMatchObject([{ reason: expect.stringContaining('used more than 2048 MB') }]);
});

test.concurrent(
  'a packed package needs the sandbox unless that is waived, and its install script is never run',
  async () => {
    const root = project({
      'package/package.json': '{ "name": "words", "version": "1.0.0", "scripts": { "install": "exit 1" } }',
      'package/index.js': `module.exports = (text) => ${SLOW}.test(text);`,
    });
    execFileSync('tar', ['czf', 'words.tgz', 'package'], { cwd: root });
    const withoutBubblewrap = { PATH: project() };
    const refused = start(root, ['words.tgz', '--confirm'], withoutBubblewrap);
    expect((await refused.ended).stderr).toContain('bubblewrap is not installed');
    expect(refused.child.exitCode).toBe(2);

    const waived = await start(root, ['words.tgz', '--confirm', '--no-sandbox'], withoutBubblewrap).ended;
    expect(waived).toMatchObject({
      stdout: expect.stringMatching(/when run: +confirmed/),
      stderr: expect.stringContaining('no sandbox'),
    });
  },
);
