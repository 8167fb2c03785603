/** A short text that a regex matches. Code often runs its slow regex only once a test has found a match. */
import { RegExpParser, type AST } from '@eslint-community/regexpp';

const LETTERS = [...'a0A -.', ...Array.from({ length: 128 }, (_, code) => String.fromCharCode(code))];
const MOST_COPIES = 100;

/** Lookarounds and back-references are not heeded, so it is a guess. */
export function exampleOf(source: string, flags: string): string {
  const modes = { unicode: flags.includes('u'), unicodeSets: flags.includes('v') };
  const first = ([alternative]: AST.Alternative[]): string => alternative?.elements.map(spell).join('') ?? '';

  function spell(element: AST.Element): string {
    switch (element.type) {
      case 'Character':
        return String.fromCodePoint(element.value);
      case 'Group':
      case 'CapturingGroup':
        return first(element.alternatives);
      case 'Quantifier':
        return spell(element.element).repeat(Math.min(element.min, MOST_COPIES));
      case 'Assertion':
      case 'Backreference':
        return '';
      default: {
        const set = new RegExp(element.raw, flags.replace(/[gy]/g, ''));
        return LETTERS.find((letter) => set.test(letter)) ?? '';
      }
    }
  }

  try {
    return first(new RegExpParser().parsePattern(source, 0, source.length, modes).alternatives);
  } catch {
    // Part of the pattern is only known when the code runs.
    return '';
  }
}
