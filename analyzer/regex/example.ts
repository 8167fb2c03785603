/** A short text that a regex matches. Code often runs its slow regex only once a test has found a match. */
import { RegExpParser, type AST } from '@eslint-community/regexpp';

const LETTERS = [...'a0A -.', ...Array.from({ length: 128 }, (_, code) => String.fromCharCode(code))];
const MOST_COPIES = 100;

/** Lookarounds and back-references are not heeded, so it is a guess. Variants take other branches, and optional parts. */
export function exampleOf(source: string, flags: string, variant = 0): string {
  const modes = { unicode: flags.includes('u'), unicodeSets: flags.includes('v') };
  const oneOf = (alternatives: AST.Alternative[]): string =>
    alternatives[variant % alternatives.length]?.elements.map(spell).join('') ?? '';

  function spell(element: AST.Element): string {
    switch (element.type) {
      case 'Character':
        return String.fromCodePoint(element.value);
      case 'Group':
      case 'CapturingGroup':
        return oneOf(element.alternatives);
      case 'Quantifier':
        return spell(element.element).repeat(Math.min(Math.max(element.min, Math.sign(variant % 3)), MOST_COPIES));
      case 'Assertion':
      case 'Backreference':
        return '';
      default: {
        const set = new RegExp(element.raw, flags.replace(/[gy]/g, ''));
        return LETTERS[variant % 4 === 3 ? 'findLast' : 'find']((letter) => set.test(letter)) ?? '';
      }
    }
  }

  try {
    return oneOf(new RegExpParser().parsePattern(source, 0, source.length, modes).alternatives);
  } catch {
    // Part of the pattern is only known when the code runs.
    return '';
  }
}
