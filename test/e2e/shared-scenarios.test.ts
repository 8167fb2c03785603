/** The acceptance scenarios, which the repository does not hold. */
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { dataPath, HAS_DATA } from '../support/data.js';

test
  .skipIf(!HAS_DATA)
  .each(['servers', 'frameworks', 'libraries', 'field', 'access', 'production', 'structure', 'confirm'])(
  '%s.txt holds',
  (name) => {
    const check = [dataPath('checks/scenarios.mjs'), dataPath(`scenarios/${name}.txt`)];
    const { status, stdout } = spawnSync(process.execPath, check, { encoding: 'utf8' });
    expect(stdout).toMatch(/^(\d+) of \1 scenarios hold$/m);
    expect(status).toBe(0);
  },
);
