import { beforeEach, expect, test, vi } from 'vitest';
import { progressLine } from '../../cli/progress.js';
import { wantsColour } from '../../cli/terminal.js';

beforeEach(() => {
  vi.stubEnv('TERM', 'xterm');
  return () => vi.unstubAllEnvs();
});

test.each([
  [true, {}, true],
  [false, {}, false],
  [true, { NO_COLOR: '1' }, false],
  [true, { NO_COLOR: '' }, true],
  [true, { TERM: 'dumb' }, false],
  [false, { CI: 'true' }, false],
  [false, { FORCE_COLOR: '1' }, true],
  [true, { FORCE_COLOR: '0' }, false],
  [true, { FORCE_COLOR: '1', NO_COLOR: '1' }, false],
])('terminal: %s, with %j, colour: %s', (isTTY, env, colour) => expect(wantsColour({ isTTY }, env)).toBe(colour));

function progressAt(isTTY: boolean, times: number[]) {
  let time = 0;
  const written: string[] = [];
  const line = progressLine({ isTTY, write: (text) => written.push(text) }, () => time);
  for (time of times) line.update({ phase: 'reading', done: time, total: 9000 });
  line.clear();
  return written;
}

test('on a terminal, progress rewrites one line and leaves nothing behind', () => {
  expect(progressAt(true, [10, 150, 160])).toEqual(['\r\x1b[2Kreading 150/9000', '\r\x1b[2K']);
});

test('in a log, only slow work shows progress', () => {
  expect(progressAt(false, [10, 4000, 6000, 7000])).toEqual(['reading 6000/9000\n']);
});
