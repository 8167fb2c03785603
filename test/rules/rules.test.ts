import { describe, expect, test } from 'vitest';
import { guides } from '../../api/index.js';
import { scanFiles, testScenarios } from '../support/scenarios.js';

describe.each(guides)('$id', ({ id, example }) => {
  testScenarios(new URL(`../../rules/${id}/fixture.txt`, import.meta.url));

  test('its example has the finding, and the advice clears it', async () => {
    const [slow, mended] = await Promise.all([example.slow, example.mended].map((app) => scanFiles({ 'app.js': app })));
    expect(slow!.findings.map(({ rule }) => rule)).toEqual([id]);
    expect(mended!.findings).toEqual([]);
    expect(mended!.lifelines).not.toEqual([]);
  });
});
