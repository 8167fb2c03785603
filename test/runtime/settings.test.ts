import { expect, test } from 'vitest';
import { readSettings } from '../../runtime/settings.js';

test.each([
  [{}, false],
  [{ EHP_SCAN_GUARD: '1' }, true],
  [{ EHP_SCAN_GUARD_OPTIONS: '{}' }, true],
  [{ EHP_SCAN_GUARD_OPTIONS: '{}', EHP_SCAN_GUARD: '0' }, false],
])('with %j, the guard is on: %s', (env, guard) => {
  expect(readSettings(env).guard).toBe(guard);
});
