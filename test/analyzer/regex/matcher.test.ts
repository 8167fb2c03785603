import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Matcher } from '../../../analyzer/regex/matcher.js';
import { parsePattern } from '../../../analyzer/regex/pattern.js';
import { flags, patterns, texts } from './arbitraries.js';

const LIMIT = 100_000;
const run = (source: string, modes: string, text: string) =>
  new Matcher(parsePattern(source, modes)!).run(text, true, LIMIT);
const spansInV8 = (source: string, modes: string, text: string) =>
  [...text.matchAll(new RegExp(source, `${modes}g`))].map(({ index, 0: { length } }) => [index, index + length]);

test('finds the same matches as V8', () => {
  fc.assert(
    fc.property(patterns, flags, fc.constantFrom('', 'y'), texts(8), (source, modes, sticky, text) => {
      const { steps, matches } = run(source, modes + sticky, text);
      fc.pre(steps <= LIMIT);
      expect(matches).toEqual(spansInV8(source, modes + sticky, text));
    }),
    { numRuns: 1500 },
  );
});

test.each([
  [/(?<quote>['"]).*?\k<quote>/, `a 'b" c' "d"`],
  [/(?<=\1(a))b/, 'ab aab'],
  [/(?:(a)|b)*\1c/, 'abc aac'],
  [/(a)\1/i, 'aA'],
  [/\p{Lu}+/u, 'aÉΩb'],
  [new RegExp('[\\w--[a-c]]+', 'v'), 'abcdef'],
])('agrees with V8 on %s', ({ source, flags }, text) => {
  expect(run(source, flags, text).matches).toEqual(spansInV8(source, flags, text));
});

test('stops at its limit', () => {
  const { steps } = run('(a+)+$', '', `${'a'.repeat(100)}!`);
  expect(steps).toBeGreaterThan(LIMIT);
  expect(steps).toBeLessThan(LIMIT + 200);
});
