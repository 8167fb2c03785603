import { RegExpParser } from '@eslint-community/regexpp';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { harmlessLength } from '../../runtime/enforce/regex-bound.js';
import { Rehearsal } from '../../runtime/enforce/regex-rehearsal.js';

const parse = ({ source, unicode }: RegExp) => new RegExpParser().parsePattern(source, 0, source.length, { unicode });
const rehearse = (regex: RegExp, text: string, from = 0) =>
  new Rehearsal(parse(regex), regex.flags).run(text, from, regex.sticky, false);

describe('harmlessLength', () => {
  test.each([
    [/[&<>]/, 5e5, Infinity],
    [/^\d+$/, 5e5, Infinity],
    [/\s+$/, 500, 3000],
    [/^a*a*a*b/, 50, 400],
    [/^(a+)+$/, 0, 20],
    [/^(a|a)*$/, 0, 23],
    [/(?:|){40}x/, -1, -1],
  ])('%s', (regex, least, most) => {
    expect(harmlessLength(parse(regex), false)).toSatisfy((length: number) => length >= least && length <= most);
  });
});

describe('a rehearsal', () => {
  test('ends quickly at the start of a long text', () => {
    expect(rehearse(/^(?:\w+\.)+ /, `a.b. ${'x'.repeat(1e6)}`)).toBe(5);
  });

  test.each([
    [/^(a+)+$/, `${'a'.repeat(40)}!`],
    [/\s+$/, `${' '.repeat(1e4)}x`],
    [/(?<=!(a+)+)$/, 'a'.repeat(40)],
  ])('gives up on %s', (regex, text) => {
    expect(rehearse(regex, text)).toBeUndefined();
  });

  const { pattern } = fc.letrec<{ pattern: string; term: string }>((tie) => ({
    pattern: fc
      .array(fc.array(tie('term'), { maxLength: 3 }), { minLength: 1, maxLength: 2 })
      .map((options) => options.map((terms) => terms.join('')).join('|')),
    term: fc.oneof(
      { maxDepth: 3 },
      fc
        .tuple(fc.constantFrom('a', 'b', 'B', '.', '\\s', '[^a]', 'é', '\\1'), quantifier())
        .map((parts) => parts.join('')),
      fc.constantFrom('^', '$', '\\b'),
      fc
        .tuple(fc.constantFrom('(', '(?:'), tie('pattern'), fc.constant(')'), quantifier())
        .map((parts) => parts.join('')),
      fc.tuple(fc.constantFrom('(?=', '(?!', '(?<=', '(?<!'), tie('pattern')).map((parts) => `${parts.join('')})`),
    ),
  }));

  function quantifier() {
    return fc.constantFrom('', '', '*', '+', '?', '*?', '+?', '{2}', '{1,2}');
  }

  test('that ends, ends where V8 does', () => {
    const text = fc.string({ unit: fc.constantFrom('a', 'a', 'b', ' ', '\n', 'É'), maxLength: 8 });
    let ended = 0;
    fc.assert(
      fc.property(pattern, fc.subarray([...'imsy']), text, fc.nat(2), (source, flags, text, from) => {
        const regex = new RegExp(source, `g${flags.join('')}`);
        const end = rehearse(regex, text, from);
        if (end === undefined) return;
        ended++;
        regex.lastIndex = from;
        expect(end).toBe(regex.test(text) ? regex.lastIndex : -1);
      }),
      { numRuns: 5000 },
    );
    expect(ended).toBeGreaterThan(3000);
  });
});
