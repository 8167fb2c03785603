import { expect, test } from 'vitest';
import { duration, estimate, size, someOf, withCode } from '../../reports/wording.js';

test.each([
  [0.2, 'under 1 ms'],
  [120.4, '120 ms'],
  [999.7, '1 s'],
  [6700, '6.7 s'],
  [90_000, '90 s'],
  [600_000, '10 min'],
  [36_000_000, '10 h'],
])('%d ms is %s', (ms, text) => expect(duration(ms)).toBe(text));

test.each([
  [0, '0 B'],
  [200, '200 B'],
  [16_384, '16 kB'],
  [100_000, '100 kB'],
  [102_400, '100 kB'],
  [1_048_576, '1 MB'],
  [16_000_000, '16 MB'],
  [104_857_600, '100 MB'],
])('%d bytes are %s', (bytes, text) => expect(size(bytes)).toBe(text));

test('backticks mark code, but not inside a pattern', () => {
  expect(withCode('`a` runs /`+`$/ on `b.c`.', String, (code) => `<${code}>`)).toBe('<a> runs /`+`$/ on <b.c>.');
});

test('a list never hides just one name', () => {
  expect(someOf(['a'], 2)).toBe('a');
  expect(someOf(['a', 'b', 'c'], 2)).toBe('a, b and c');
  expect(someOf(['a', 'b', 'c', 'd'], 2)).toBe('a, b and 2 more');
});

test('an estimate tells input without limit from input whose size plays no part', () => {
  expect(estimate({ growth: 'linear', estimateMs: null, inputBytes: null })).toContain('on input of any size');
  expect(estimate({ growth: 'constant', estimateMs: 150 })).toBe('about 150 ms; growth is constant');
});
