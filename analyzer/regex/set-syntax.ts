/** Spells the classes of the `v` flag as plain ranges, for a tool that knows only `u`. */
import { RegExpParser, visitRegExpAST } from '@eslint-community/regexpp';
import type { AST } from '@eslint-community/regexpp';

/** The basic plane, and one character that stands for those beyond it. */
const CODES = [...Array.from({ length: 0x10000 }, (_, code) => code), 0x1f600];

const escaped = (code: number): string => `\\u{${code.toString(16)}}`;

function asRanges({ raw }: AST.Node): string {
  const members = new RegExp(`^${raw}$`, 'v');
  const codes = CODES.filter((code) => members.test(String.fromCodePoint(code)));
  const ranges = codes.map((code, at) => {
    const [continues, goesOn] = [codes[at - 1] === code - 1, codes[at + 1] === code + 1];
    return continues ? (goesOn ? '' : `-${escaped(code)}`) : escaped(code);
  });
  return `[${ranges.join('')}]`;
}

/** A class that holds strings is left as it is. */
export function withoutSetSyntax(source: string): string {
  const classes: AST.Node[] = [];
  const note = (node: AST.Node): void => {
    if (node.start >= (classes.at(-1)?.end ?? 0)) classes.push(node);
  };
  const tree = new RegExpParser().parsePattern(source, 0, source.length, { unicodeSets: true });
  visitRegExpAST(tree, { onCharacterClassEnter: note, onExpressionCharacterClassEnter: note });
  return classes
    .filter(({ raw }) => !raw.includes('\\q{'))
    .reduceRight((text, node) => text.slice(0, node.start) + asRanges(node) + text.slice(node.end), source);
}
