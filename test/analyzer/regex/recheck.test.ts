import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { installedBinary, NoAnswer, Recheck, type RecheckOptions } from '../../../analyzer/regex/recheck.js';
import { project } from '../../support/project.js';

function start(options: RecheckOptions) {
  const recheck = new Recheck(options);
  onTestFinished(() => recheck.close());
  return recheck;
}

test('the program and the thread give the same answers, to more questions than run at once', async () => {
  const sources = ['é+$', '^a+$', '^(a|a)*$', 'a*a*$', 'b', 'c+d'];
  const ask = (recheck: Recheck) => Promise.all(sources.map((source) => recheck.check(source, '')));
  const [native, thread] = await Promise.all([ask(start({ binary: installedBinary() })), ask(start({}))]);
  expect(native.map(({ status }) => status === 'vulnerable')).toEqual([true, false, true, true, false, true]);
  expect(native.map(({ source }) => source)).toEqual(sources);
  expect(thread.map(({ status }) => status)).toEqual(native.map(({ status }) => status));
});

test('a program that does not run gives way to the thread', async () => {
  const recheck = start({ binary: join(project(), 'missing') });
  expect(await recheck.check('a+$', '')).toMatchObject({ status: 'vulnerable' });
});

describe.skipIf(process.platform === 'win32')('a program that never answers', () => {
  function silentProgram() {
    const binary = join(project({ silent: '#!/bin/sh\necho $$ > "$0.pid"\nexec sleep 600\n' }), 'silent');
    chmodSync(binary, 0o755);
    const readPid = () => {
      const text = readFileSync(`${binary}.pid`, 'utf8');
      expect(text).toMatch(/^\d+\n$/);
      return Number(text);
    };
    return { binary, pid: () => vi.waitFor(readPid, 60_000) };
  }

  test('is ended by the backstop', async () => {
    const { binary } = silentProgram();
    await expect(start({ binary, backstopMs: 200 }).check('a', '')).rejects.toThrow('recheck gave no answer in 0.2 s');
  });

  test('is ended by close', async () => {
    const { binary, pid } = silentProgram();
    const recheck = start({ binary });
    const outcome = recheck.check('a', '').catch((error) => error);
    const id = await pid();
    await recheck.close();
    expect(await outcome).toBeInstanceOf(NoAnswer);
    expect(() => process.kill(id, 0)).toThrow('ESRCH');
  });
});
