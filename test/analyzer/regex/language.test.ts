import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { allBut, alphabetOf, ANY_CHARACTER, canSpell } from '../../../analyzer/regex/alphabet.js';
import { acceptedBy, alwaysMatched, safeRegExp } from '../../../analyzer/regex/language.js';
import { flags, patterns, texts } from './arbitraries.js';

const DEEP = `${'('.repeat(20_000)}a${')'.repeat(20_000)}`;

describe('acceptedBy', () => {
  test.each([
    [/^[a-c]{1,5}$/, alphabetOf('abc'), 5],
    [/^ab+$/i, alphabetOf('abAB'), Infinity],
    [/^(?:ab|c)$|^d$/, alphabetOf('abcd'), 2],
    [/(^a$|^bb$)/, alphabetOf('ab'), 2],
    [/^[^/]+$/, allBut('/'), Infinity],
    [/^(?!\.)[a.]{3}$/, alphabetOf('a.'), 3],
    [/^(?=.{1,254}$)a/, allBut('\n\r'), 254],
    [/^\p{Script=Thai}{2}$/u, alphabetOf('é'), 4],
  ])('knows what passes %s', ({ source, flags }, alphabet, maxLength) => {
    expect(acceptedBy(source, flags)).toEqual({ alphabet, maxLength });
  });

  test.each([
    ['^a+', ''],
    ['^a|b$', ''],
    ['^a$', 'm'],
    ['^a$|b', ''],
    ['^[\\q{abc}]$', 'v'],
    ['(', ''],
  ])('knows nothing from /%s/%s', (source, modes) => {
    expect(acceptedBy(source, modes)).toEqual({ alphabet: ANY_CHARACTER, maxLength: Infinity });
  });

  test('holds for every text that passes', () => {
    const anchored = fc.oneof(
      patterns,
      patterns.map((source) => `^(?:${source})$`),
    );
    fc.assert(
      fc.property(anchored, flags, fc.array(texts(4), { minLength: 10 }), (source, modes, candidates) => {
        const { alphabet, maxLength } = acceptedBy(source, modes);
        const passed = candidates.filter((text) => safeRegExp(source, modes, text)?.test(text));
        expect(passed.filter((text) => !canSpell(alphabet, text) || text.length > maxLength)).toEqual([]);
      }),
      { numRuns: 300 },
    );
  });
});

describe('alwaysMatched', () => {
  test.each([
    [/[^a-c]/, allBut('abc')],
    [/[<>]+/g, alphabetOf('<>')],
    [/\s|,/, alphabetOf(' \t\n\v\f\r,')],
    [/(x)/i, alphabetOf('xX')],
    [/ *, */g, alphabetOf(',')],
    [/\.\.|\//, alphabetOf('/')],
    [/^a/, 0n],
    [/a/y, 0n],
    [/a(?=b)/, 0n],
    [/a*?/g, 0n],
    [/x*|a/g, alphabetOf('x')],
  ])('on %s', ({ source, flags }, alphabet) => {
    expect(alwaysMatched(source, flags)).toBe(alphabet);
  });

  test('no such character is left by a global replace', () => {
    fc.assert(
      fc.property(patterns, flags, texts(8), (source, modes, text) => {
        const native = safeRegExp(source, `${modes}g`, text);
        fc.pre(native !== undefined);
        expect(alphabetOf(text.replace(native!, '')) & alwaysMatched(source, modes)).toBe(0n);
      }),
      { numRuns: 500 },
    );
  });
});

describe('safeRegExp', () => {
  test('gives a fresh RegExp where the run is cheap, even for a slow pattern', () => {
    expect(safeRegExp('(a+)+$', 'g', 'aaa')).toEqual(/(a+)+$/g);
    expect(safeRegExp('a', 'g', 'aaa')?.lastIndex).toBe(0);
  });

  test.each([
    ['a slow first match', '(a+)+$', '', `${'a'.repeat(40)}!`],
    ['a slow later match', 'x|(a+)+$', '', `x${'a'.repeat(40)}!`],
    ['a sticky pattern that split would run everywhere', '(a+)+$', 'y', `x${'a'.repeat(40)}!`],
    ['a huge count of nothing', '(?:){999999999}', '', ''],
    ['a pattern that is not valid', '(', '', ''],
    ['flags that are not valid', 'a', 'gg', ''],
    ['a pattern nested too deeply', DEEP, '', 'a'],
  ])('refuses %s', (_, source, modes, text) => {
    expect(safeRegExp(source, modes, text)).toBeUndefined();
  });
});
