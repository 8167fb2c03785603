// Real packages' own test suites must give the same results on the patched Node as on stock Node. These ship their
// tests, and are installed with Fastify. A file that needs a package we lack, or names another host, is left out.
import { execFile } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { NODE, REGISTER } from '../runtime/support.js';
import { project } from '../support/project.js';

const MODULES = join(import.meta.dirname, '../../node_modules');
const OUTSIDE_URL = /https?:\/\/(?!localhost|127\.0\.0\.1)\w/;
const FILES_A_PACKAGE = Number(process.env.EHP_TEST_FILES ?? 8);

function resultsOf(cwd: string, file: string, enforce?: '0' | '1') {
  const args = [...(enforce ? ['--import', REGISTER] : []), '--test-reporter', 'tap', file];
  const env = {
    ...process.env,
    EHP_SCAN_ENFORCE: enforce,
    EHP_SCAN_TIMEOUT: '60000',
    XDG_CACHE_HOME: join(cwd, '.cache'),
  };
  return new Promise<{ failed: boolean; verdicts: string[] }>((resolve) =>
    execFile(NODE, args, { cwd, env, maxBuffer: 2 ** 28 }, (error, stdout) =>
      resolve({ failed: error !== null, verdicts: stdout.match(/^ *(not )?ok \d+/gm) ?? [] }),
    ),
  );
}

// One process at a time: some suites race timers a few milliseconds apart, and lose on a crowded machine.
test.each(['find-my-way', 'fast-json-stringify', 'avvio', 'process-warning', 'fastify'])('%s', async (name) => {
  // Some suites write beside themselves.
  const root = project();
  const copy = join(root, name);
  cpSync(join(MODULES, name), copy, { recursive: true });
  symlinkSync(MODULES, join(root, 'node_modules'));

  const files = readdirSync(join(copy, 'test')).filter(
    (file) => file.endsWith('.test.js') && !OUTSIDE_URL.test(readFileSync(join(copy, 'test', file), 'utf8')),
  );
  const stride = Math.ceil(files.length / FILES_A_PACKAGE);
  let compared = 0;
  for (const file of files.filter((_, index) => index % stride === 0).map((file) => `test/${file}`)) {
    const stock = await resultsOf(copy, file);
    if (stock.failed) continue;
    const patched = [await resultsOf(copy, file, '0'), await resultsOf(copy, file, '1')];
    expect(patched, file).toEqual([stock, stock]);
    compared += stock.verdicts.length;
  }
  console.log(`${name}: ${compared} tests compared`);
  expect(compared).toBeGreaterThan(0);
});
