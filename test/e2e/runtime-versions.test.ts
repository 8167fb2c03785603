// Runs test/runtime with the patched process on other versions of Node. EHP_TEST_NODES lists their binaries, as PATH
// lists folders; .ci/run provides 22 and 24.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
/** The others start no process. */
const FILES = ['as-stock', 'command', 'enforce', 'layers', 'watch'].map((name) => `test/runtime/${name}.test.ts`);
const nodes = process.env.EHP_TEST_NODES?.split(delimiter) ?? [];

if (nodes.length === 0) test.skip('the runtime on other versions of Node: set EHP_TEST_NODES');

test.each(nodes)('the runtime on %s', { timeout: 1_800_000 }, async (node) => {
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--project', 'unit', '--reporter', 'dot', ...FILES];
  const vitest = spawn(process.execPath, args, { cwd: ROOT, env: { ...process.env, EHP_TEST_NODE: node } });
  const [[status], ...output] = await Promise.all([
    once(vitest, 'exit'),
    vitest.stdout.toArray(),
    vitest.stderr.toArray(),
  ]);
  expect(status, output.flat().join('')).toBe(0);
});
