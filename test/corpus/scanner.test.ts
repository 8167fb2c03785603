import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Scanner } from '../../corpus/survey/scanner.js';
import { project } from '../support/project.js';

/** A child that notes each task, and does as the task's id says. */
const CHILD = `
  let tasks = 0;
  process.on('message', ({ id }) => {
    require('node:fs').appendFileSync(__dirname + '/log', id + ':' + ++tasks + ' ');
    if (id === 'crash') throw new TypeError('broken');
    if (id === 'tight' && tasks > 1) return process.stderr.write('out of memory', () => process.exit(1));
    process.send({ scan: {}, residentBytes: id === 'large' ? 2 ** 29 : 0 });
  });`;

async function scanned(...ids: string[]) {
  const root = project({ 'child.cjs': CHILD });
  const scanner = new Scanner(join(root, 'child.cjs'));
  onTestFinished(() => scanner.close());
  const limits = { timeoutMs: 100_000, memoryBytes: 2 ** 30 };
  const failures: string[] = [];
  for (const id of ids) {
    await scanner
      .scan({ id, tarball: '', folder: '', cache: false }, limits, new AbortController().signal)
      .catch(({ kind, message }) => failures.push(`${kind}: ${message}`));
  }
  return { log: readFileSync(join(root, 'log'), 'utf8').trim(), failures };
}

test('a child is kept until it has grown large', async () =>
  expect(await scanned('a', 'large', 'b')).toEqual({ log: 'a:1 large:2 b:1', failures: [] }));

test('what an earlier package left behind fails no other', async () =>
  expect(await scanned('a', 'tight')).toEqual({ log: 'a:1 tight:2 tight:1', failures: [] }));

test('a crash is a failure the second time, and the next package has a fresh child', async () =>
  expect(await scanned('crash', 'a')).toEqual({
    log: 'crash:1 crash:1 a:1',
    failures: ["crash: the scan's process ended with 1: TypeError: broken"],
  }));
