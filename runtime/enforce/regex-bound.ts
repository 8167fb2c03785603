import type { AST } from '@eslint-community/regexpp';

/** For a piece of a pattern at one position: in how many ways it can match, and the steps to try them all. */
interface Work {
  ways: number;
  steps: number;
}

/** A few milliseconds of matching. */
const HARMLESS_STEPS = 5e6;

/**
 * The length up to which no input can make the pattern slow; -1 if there is none. The bound takes every choice to be
 * ambiguous, so it is crude: `/^(\w+\.)*$/` is linear, but gets a handful of characters.
 */
export function harmlessLength(pattern: AST.Pattern, multiline: boolean): number {
  const isAnchored = !multiline && pattern.alternatives.every(startsWithCaret);
  let harmless = -1;
  for (let length = 0; length < HARMLESS_STEPS; length = Math.ceil(length * 1.5) + 1) {
    const starts = isAnchored ? 1 : length + 1;
    if (!(starts * workOf(pattern, length).steps <= HARMLESS_STEPS)) break;
    harmless = length;
  }
  return harmless;
}

export function startsWithCaret({ elements: [first] }: AST.Alternative): boolean {
  return first?.type === 'Assertion' && first.kind === 'start';
}

function workOf(node: AST.Pattern | AST.Alternative | AST.Element, length: number): Work {
  if ('alternatives' in node) {
    const options = node.alternatives.map((alternative) => workOf(alternative, length));
    const { ways, steps } = options.reduce((a, b) => ({ ways: a.ways + b.ways, steps: a.steps + b.steps }));
    return { ways: node.type === 'Assertion' ? 1 : ways, steps };
  }
  switch (node.type) {
    case 'Alternative':
      return node.elements
        .map((element) => workOf(element, length))
        .reduce((a, b) => ({ ways: a.ways * b.ways, steps: a.steps + a.ways * b.steps }), { ways: 1, steps: 1 });
    case 'Quantifier': {
      const body = workOf(node.element, length);
      const rounds = Math.min(node.max, node.min + length);
      if (body.ways === 1) return { ways: rounds - node.min + 1, steps: (rounds + 1) * body.steps };
      const ways = 2 * body.ways ** rounds;
      return { ways, steps: ways * body.steps };
    }
    case 'Backreference':
      return { ways: 1, steps: length + 1 };
    case 'CharacterSet':
    case 'CharacterClass':
    case 'ExpressionCharacterClass':
      // With the v flag a class may hold strings, and so be a choice.
      return { ways: mayHoldStrings(node.raw) ? node.raw.length : 1, steps: 1 };
    default:
      return { ways: 1, steps: 1 };
  }
}

export function mayHoldStrings(characterClass: string): boolean {
  return characterClass.includes('\\q{') || characterClass.includes('Emoji');
}
