/** The acceptance scenarios, which the repository does not hold. */
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SHARED = fileURLToPath(new URL('../../../shared/', import.meta.url));

test.skipIf(!existsSync(SHARED)).each(['servers', 'frameworks', 'libraries', 'field'])('%s.txt holds', (name) => {
  const check = [`${SHARED}checks/scenarios.mjs`, `${SHARED}scenarios/${name}.txt`];
  const { status, stdout } = spawnSync(process.execPath, check, { encoding: 'utf8' });
  expect(stdout).toMatch(/^(\d+) of \1 scenarios hold$/m);
  expect(status).toBe(0);
});
