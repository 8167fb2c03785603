import { expect, test } from 'vitest';
import { coverageFault, failsRun } from '../../reports/outcome.js';
import { finding, result } from '../support/results.js';

test('a finding under the minimum confidence does not fail the run', () => {
  const doubtful = result({ findings: [finding({ confidence: 'low' })] });
  expect(failsRun(doubtful, { failOn: 'high', minConfidence: 'medium' })).toBe(false);
  expect(failsRun(doubtful, { failOn: 'high', minConfidence: 'low' })).toBe(true);
});

test('a budget that ran out is a fault of coverage', () => {
  const coverage = { ...result().coverage, undecided: [{ file: 'a.js', line: 1, reason: 'too complex' }] };
  expect(coverageFault(result())).toBe('');
  expect(coverageFault(result({ coverage }))).toBe('1 question undecided');
});
