import { RegExpParser, visitRegExpAST, type AST } from '@eslint-community/regexpp';
import { Samples, type CharacterSet } from './characters.js';

export interface Character {
  kind: 'character';
  set: CharacterSet;
  matches: (character: string) => boolean;
}

export interface Repeat {
  kind: 'repeat';
  body: Term;
  min: number;
  max: number;
  greedy: boolean;
}

export interface Look {
  kind: 'look';
  body: Term;
  behind: boolean;
  negate: boolean;
}

export interface Capture {
  kind: 'capture';
  body: Term;
  index: number;
}

/** A pattern without its flags and shorthands: `^`, `$` and `\b` are looks at one character. */
export type Term =
  | Character
  | Repeat
  | Look
  | Capture
  | { kind: 'sequence' | 'choice'; terms: Term[] }
  | { kind: 'backreference'; indices: number[]; ignoreCase: boolean };

export interface Pattern {
  root: Term;
  samples: Samples;
  /** Each distinct set that the pattern tests for. */
  sets: CharacterSet[];
  /** The name of each group that captures. */
  names: (string | null)[];
  sticky: boolean;
  unicode: boolean;
  /** False where samples cannot stand for every character, as with `\p{…}`, so that nothing can be proved. */
  exact: boolean;
}

interface Modes {
  ignoreCase: boolean;
  multiline: boolean;
  dotAll: boolean;
}

/** Undefined for a pattern that is not valid. Throws a RangeError for one that is nested too deeply. */
export function parsePattern(source: string, flagText: string): Pattern | undefined {
  try {
    const parser = new RegExpParser();
    const flags = parser.parseFlags(flagText);
    return simplify(parser.parsePattern(source, 0, source.length, flags), flags);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** The term and every term inside it. */
export function termsOf(term: Term, found: Term[] = []): Term[] {
  found.push(term);
  if ('body' in term) termsOf(term.body, found);
  else if ('terms' in term) for (const inner of term.terms) termsOf(inner, found);
  return found;
}

/** The length of the longest text that a term can match, in characters. */
export function longestMatch(term: Term): number {
  switch (term.kind) {
    case 'character':
      return 1;
    case 'look':
      return 0;
    case 'backreference':
      return Infinity;
    case 'capture':
      return longestMatch(term.body);
    case 'repeat':
      return term.max * longestMatch(term.body) || 0;
    case 'sequence':
      return term.terms.reduce((sum, inner) => sum + longestMatch(inner), 0);
    case 'choice':
      return term.terms.reduce((most, inner) => Math.max(most, longestMatch(inner)), 0);
  }
}

export function shortestMatch(term: Term): number {
  switch (term.kind) {
    case 'character':
      return 1;
    case 'look':
    case 'backreference':
      return 0;
    case 'capture':
      return shortestMatch(term.body);
    case 'repeat':
      return term.min * shortestMatch(term.body);
    case 'sequence':
      return term.terms.reduce((sum, inner) => sum + shortestMatch(inner), 0);
    case 'choice':
      return term.terms.reduce((least, inner) => Math.min(least, shortestMatch(inner)), Infinity);
  }
}

function simplify(tree: AST.Pattern, flags: AST.Flags): Pattern {
  const unicode = flags.unicode || flags.unicodeSets;
  const { groups, named, exact } = survey(tree, unicode, flags.ignoreCase);
  const samples = new Samples(named);
  const characters = new Map<string, Character>();

  /** V8 itself says what a class holds: one class on one character cannot be slow. */
  function character(source: string, { ignoreCase, dotAll }: Modes): Character {
    const modes = `${ignoreCase ? 'i' : ''}${dotAll ? 's' : ''}${flags.unicodeSets ? 'v' : unicode ? 'u' : ''}`;
    return remembered(`${modes}/${source}`, () => {
      const native = new RegExp(`^${source}$`, modes);
      const matches = (text: string): boolean => native.test(text);
      return { kind: 'character', set: samples.where(matches), matches };
    });
  }

  function literal(code: number, modes: Modes): Character {
    if (modes.ignoreCase) {
      return character(unicode ? `\\u{${code.toString(16)}}` : `\\u${code.toString(16).padStart(4, '0')}`, modes);
    }
    const wanted = String.fromCodePoint(code);
    return remembered(wanted, () => ({
      kind: 'character',
      set: samples.only(wanted),
      matches: (text) => text === wanted,
    }));
  }

  function remembered(key: string, make: () => Character): Character {
    const known = characters.get(key) ?? make();
    characters.set(key, known);
    return known;
  }

  function assertion(node: AST.Assertion, modes: Modes): Term {
    switch (node.kind) {
      case 'lookahead':
      case 'lookbehind':
        return look(choice(node.alternatives, modes), node.kind === 'lookbehind', node.negate);
      case 'start':
      case 'end':
        return look(character('.', { ...modes, dotAll: !modes.multiline }), node.kind === 'start', true);
      case 'word': {
        const word = character('\\w', modes);
        const sides = [true, false].map((opens): Term => ({
          kind: 'sequence',
          terms: [look(word, true, opens), look(word, false, opens === node.negate)],
        }));
        return { kind: 'choice', terms: sides };
      }
    }
  }

  function element(node: AST.Element, modes: Modes): Term {
    switch (node.type) {
      case 'Character':
        return literal(node.value, modes);
      case 'CharacterClass':
      case 'CharacterSet':
      case 'ExpressionCharacterClass':
        return character(node.raw, modes);
      case 'Assertion':
        return assertion(node, modes);
      case 'Quantifier':
        return {
          kind: 'repeat',
          body: element(node.element, modes),
          min: node.min,
          max: node.max,
          greedy: node.greedy,
        };
      case 'Group':
        return choice(node.alternatives, modified(modes, node.modifiers));
      case 'CapturingGroup':
        return { kind: 'capture', body: choice(node.alternatives, modes), index: groups.indexOf(node) };
      case 'Backreference': {
        const indices = [node.resolved].flat().map((group) => groups.indexOf(group));
        return { kind: 'backreference', indices, ignoreCase: modes.ignoreCase };
      }
    }
  }

  function choice(alternatives: AST.Alternative[], modes: Modes): Term {
    const sequence = ({ elements }: AST.Alternative): Term =>
      joined(
        'sequence',
        elements.map((node) => element(node, modes)),
      );
    return joined('choice', alternatives.map(sequence));
  }

  const root = choice(tree.alternatives, flags);
  const sets = [...new Set([...characters.values()].map(({ set }) => set))];
  return { root, samples, sets, names: groups.map(({ name }) => name), sticky: flags.sticky, unicode, exact };
}

const look = (body: Term, behind: boolean, negate: boolean): Look => ({ kind: 'look', body, behind, negate });

const joined = (kind: 'sequence' | 'choice', terms: Term[]): Term =>
  terms.length === 1 && terms[0] ? terms[0] : { kind, terms };

function modified(modes: Modes, modifiers: AST.Modifiers | null): Modes {
  const isOn = (mode: keyof Modes): boolean => !modifiers?.remove?.[mode] && (modifiers?.add[mode] || modes[mode]);
  return { ignoreCase: isOn('ignoreCase'), multiline: isOn('multiline'), dotAll: isOn('dotAll') };
}

const SPACES_BEYOND_ASCII = '\u1680\u2000\u200a\u2029\u202f\u205f\u3000\ufeff';
/** One character of each general category that the common samples have none of beyond ASCII. */
const OF_EACH_CATEGORY =
  '\u01c5\u02b0\u0903\u0488\u16ee\u00b2\u203f\u2010\u0f3a\u0f3b\u00ab\u00bb\u00a1\u00ac\u00a2\u00a8\u00a6\u0080\u00ad\ue100\ud800';

function survey(
  tree: AST.Pattern,
  unicode: boolean,
  ignoreCase: boolean,
): { groups: AST.CapturingGroup[]; named: string[]; exact: boolean } {
  const groups: AST.CapturingGroup[] = [];
  const named: string[] = [];
  let [exact, hasCategories, mayFold] = [true, false, ignoreCase];
  visitRegExpAST(tree, {
    onCapturingGroupEnter: (group) => groups.push(group),
    onClassStringDisjunctionEnter: () => (exact = false),
    onModifiersEnter: () => (mayFold = true),
    onCharacterSetEnter(set) {
      if (set.kind !== 'property') return;
      if (set.key === 'General_Category' || set.key === 'gc') hasCategories = true;
      else exact = false;
    },
    onCharacterEnter({ value }) {
      if (value < 0x7f) return;
      for (const code of [value, value - 1, Math.min(value + 1, unicode ? 0x10ffff : 0xffff)]) {
        const text = String.fromCodePoint(code);
        named.push(text, ...[text.toLowerCase(), text.toUpperCase()].filter(({ length }) => length === text.length));
      }
    },
  });
  // What a category shares with a range beyond ASCII, or with another once cases are folded, may have no sample.
  if (hasCategories && (named.length > 0 || mayFold)) exact = false;
  if (hasCategories) named.push(...OF_EACH_CATEGORY);
  if (named.length > 0) named.push(...SPACES_BEYOND_ASCII);
  if (unicode) named.push('\u{1f600}');
  return { groups, named, exact };
}
