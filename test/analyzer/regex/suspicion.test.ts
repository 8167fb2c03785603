import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { spell } from '../../../analyzer/regex/attack.js';
import { Matcher } from '../../../analyzer/regex/matcher.js';
import { parsePattern } from '../../../analyzer/regex/pattern.js';
import { installedBinary, Recheck } from '../../../analyzer/regex/recheck.js';
import { isPlainlyLinear, suspect } from '../../../analyzer/regex/suspicion.js';
import { flags, patterns, plainPatterns, texts } from './arbitraries.js';

const recheck = new Recheck({ binary: installedBinary() });
afterAll(() => recheck.close());

function isProved(source: string, modes: string, repeated: boolean) {
  const pattern = parsePattern(source, modes)!;
  return isPlainlyLinear(suspect(pattern, pattern.samples.all, repeated));
}

test.each([
  /^[a-z0-9]+(?:-[a-z0-9]+)*$/,
  /\s+/g,
  /[<>&"']/g,
  /"[^"]*"/g,
  /\b\w+\b/g,
  /(?<!\s)\s+$/,
  /^\s*#.*/,
  /[^]*$/,
  /^Bearer (\S+)$/i,
  /(\d{1,3}\.){3}\d{1,3}/,
  /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/,
  /\s{0,256}x/,
  /^(?=.*\d)(?=.*[a-z]).{8,}$/,
  /^(['"])[^'"]*\1$/,
  /^[\w.+-]+@[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?)*$/i,
  /\w+x/y,
  /^[\p{L}\p{N}]+(?:\p{P}[\p{L}\p{N}]+)*$/u,
])('proves %s linear', ({ source, flags, global }) => {
  expect(isProved(source, flags, global)).toBe(true);
});

test.each([/^(a|a){0,30}$/, /^(a?){30}a{30}$/, /^(?:[а-я]|[Б-Г])*$/i, /^(?:\p{Script=Thai}|\p{L})*$/u, /(?<=a.*)b/])(
  'does not call %s linear',
  ({ source, flags }) => {
    expect(isProved(source, flags, false)).toBe(false);
  },
);

test.each([
  /^(?:\p{Pi}|\p{P})*$/u,
  /^(?:\p{Cf}|\s)*$/u,
  /^(?:\p{M}|\p{L})*$/iu,
  /^(?:[^\p{Lu}]|\p{Ll})+$/iu,
  /^(?:[\u3000-\u3010]|\p{Nl})*$/u,
])('does not call %s linear, though only rare characters are in both of its classes', ({ source, flags }) => {
  expect(isProved(source, flags, false)).toBe(false);
});

test('a pattern that names a general category has a sample of each beyond ASCII', () => {
  const categories = 'Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Cs Co Cn';
  const samples = parsePattern('\\p{L}', 'u')!.samples.characters.filter((one) => one > '\x7f');
  const hasSample = (category: string) => samples.some((one) => new RegExp(`\\p{${category}}`, 'u').test(one));
  expect(categories.split(' ').filter((category) => !hasSample(category))).toEqual([]);
});

test("never disagrees with recheck's automaton", async () => {
  await fc.assert(
    fc.asyncProperty(plainPatterns, async (source) => {
      fc.pre(source.length < 40 && isProved(source, '', false));
      const { status } = await recheck.check(source, '', { checker: 'automaton' });
      expect(status).not.toBe('vulnerable');
    }),
    { numRuns: 200 },
  );
});

test('the work of a proved pattern only doubles with the text', () => {
  const attacks = fc.record({ prefix: texts(2), pump: texts(3), suffix: texts(2) });
  fc.assert(
    fc.property(patterns, flags, fc.boolean(), attacks, (source, modes, repeated, { suffix, ...part }) => {
      fc.pre(isProved(source, modes, repeated));
      const matcher = new Matcher(parsePattern(source, modes)!);
      const steps = (pumps: number) => matcher.run(spell({ parts: [part], suffix }, pumps), repeated, 1e6).steps;
      fc.pre(steps(100) < 200_000);
      expect(steps(200)).toBeLessThan(2.6 * steps(100));
    }),
    { numRuns: 200 },
  );
});
