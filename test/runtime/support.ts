import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { expect, vi } from 'vitest';
import type { RuntimeEvent } from '../../runtime/events.js';
import { whenFinished } from '../support/clean-up.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';

/** test/e2e/runtime-versions.test.ts runs this folder again with other versions. */
export const NODE = process.env.EHP_TEST_NODE ?? process.execPath;
export const REGISTER = new URL('../../dist/runtime/register.js', import.meta.url).href;
export const RUNTIME = new URL('../../dist/runtime/index.js', import.meta.url).href;
export const TIMEOUT_MS = 200;
/** A timeout for code that must not reach it, even when the scheduler pauses the process. */
export const ROOMY_MS = 3000;
export const PAST_ROOMY_MS = 1.5 * ROOMY_MS;

export type Mode = 'stock' | 'watch' | 'enforce';

interface Options {
  entry?: string;
  timeoutMs?: number;
  env?: NodeJS.ProcessEnv;
  flags?: string[];
  /** Runs it through `ehp-scan run`. */
  supervised?: boolean;
  args?: string[];
}

/** Starts a script, in a folder that also holds a FIFO named `fifo`. It is killed when the test ends. */
export function start(mode: Mode, files: string | Record<string, string>, options: Options = {}) {
  const { entry = 'app.cjs', timeoutMs = TIMEOUT_MS, env, flags = [], supervised, args = [] } = options;
  const root = project(typeof files === 'string' ? { [entry]: files } : files);
  execFileSync('mkfifo', [join(root, 'fifo')]);
  const patch = supervised ? [COMMAND, 'run'] : mode === 'stock' ? [] : ['--import', REGISTER];
  const child = spawn(NODE, [...patch, ...flags, entry, ...args], {
    cwd: root,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
    env: {
      ...process.env,
      NODE_PATH: join(import.meta.dirname, '../../node_modules'),

      EHP_SCAN_TIMEOUT: String(timeoutMs),
      EHP_SCAN_ENFORCE: mode === 'enforce' ? '1' : '0',
      EHP_SCAN_FORMAT: 'json',
      EHP_SCAN_OUTPUT: supervised ? '2' : '3',
      ...env,
    },
  });
  const kill = () => {
    try {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGKILL');
    } catch (error) {
      // It has ended, and its exit event is still on the way.
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  };
  whenFinished(kill);

  const lines: string[] = [];
  const errors: string[] = [];
  const events: RuntimeEvent[] = [];
  createInterface(child.stdout!).on('line', (line) => lines.push(line));
  createInterface(child.stderr!).on('line', (line) =>
    supervised && line.startsWith('{') ? events.push(JSON.parse(line)) : errors.push(line),
  );
  createInterface(child.stdio[3] as Readable).on('line', (line) => events.push(JSON.parse(line)));
  const closed = once(child, 'close').then(([code]) => ({ code, lines, errors, events }));

  const until = <T>(find: () => T | undefined) =>
    vi.waitFor(
      () => {
        expect(find(), [...lines, ...errors].join('\n')).toBeDefined();
        return find()!;
      },
      { timeout: 30_000, interval: 10 },
    );
  return {
    root,
    child,
    lines,
    errors,
    events,
    closed,
    kill,
    line: (index = 0) => until(() => lines[index]),
    event: (type: RuntimeEvent['type']) => until(() => events.find((event) => event.type === type)),
  };
}

/** Runs a script to its end. */
export const run = (...args: Parameters<typeof start>) => start(...args).closed;

/** Starts a server that prints its port. */
export async function serve(...args: Parameters<typeof start>) {
  const app = start(...args);
  const port = await app.line();
  return {
    ...app,
    port: Number(port),
    request: (path: string, init?: RequestInit) => fetch(`http://127.0.0.1:${port}${path}`, init),
  };
}

export const LISTEN = `listen(0, '127.0.0.1', function () { console.log(this.address().port); })`;
/** `busy` holds the loop by the clock, and leaves the CPU to other tests. Another realm's `wait` is never patched. */
export const BUSY = `const wait = process.getBuiltinModule("vm").runInNewContext("Atomics.wait");
  const nativeSleep = (ms) => wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  const busy = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ) nativeSleep(2); };`.replaceAll('\n', '');
export const SLOW_REGEX = `/^(a+)+$/.test('a'.repeat(60) + '!')`;
