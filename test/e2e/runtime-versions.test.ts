// Runs test/runtime with the patched process on other versions of Node. EHP_TEST_NODES and EHP_TEST_OLDER_NODES list
// their binaries, as PATH lists folders; .ci/run provides them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
/** Releases of one major differ in how they load modules and pass on sockets, so the older ones get only those tests. */
const SUITES = {
  EHP_TEST_NODES: ['as-stock', 'command', 'enforce', 'events', 'layers', 'module-hooks', 'recovery', 'watch'],
  EHP_TEST_OLDER_NODES: ['module-hooks', 'recovery', '--testNamePattern', 'hooks of its own|tsx|behind a launcher'],
};
const runs = Object.entries(SUITES).flatMap(([variable, suite]) =>
  (process.env[variable]?.split(delimiter) ?? []).map((node) => [node, suite] as const),
);

if (runs.length === 0) test.skip('the runtime on other versions of Node: set EHP_TEST_NODES');

test.each(runs)('the runtime on %s', { timeout: 1_800_000 }, async (node, suite) => {
  const selection = suite.map((word) => (/^\w[\w-]*$/.test(word) ? `test/runtime/${word}.test.ts` : word));
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--project', 'unit', '--reporter', 'dot', ...selection];
  const vitest = spawn(process.execPath, args, { cwd: ROOT, env: { ...process.env, EHP_TEST_NODE: node } });
  const [[status], ...output] = await Promise.all([
    once(vitest, 'exit'),
    vitest.stdout.toArray(),
    vitest.stderr.toArray(),
  ]);
  expect(status, output.flat().join('')).toBe(0);
});
