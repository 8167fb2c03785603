import type { IgnoreComment } from '../ir.js';
import { ts } from '../typescript.js';

const IGNORE = /(?:\/\/|\/\*)[ \t]*ehp-scan-ignore[ \t]+([\w-]+(?:,[ \t]*[\w-]+)*):?(.*)/g;

/** `// ehp-scan-ignore RULE: reason` silences the line that it ends or, standing alone, the next line of code. */
export function findIgnoreComments(source: ts.SourceFile): IgnoreComment[] {
  const { text } = source;
  if (!text.includes('ehp-scan-ignore')) return [];
  const lineOf = (offset: number): number => source.getLineAndCharacterOfPosition(offset).line + 1;
  return [...text.matchAll(IGNORE)].flatMap(({ index, 1: rules = '', 2: rest = '' }) => {
    if (isInsideLiteral(source, index)) return [];
    const { character } = source.getLineAndCharacterOfPosition(index);
    const standsAlone = text.slice(index - character, index).trim() === '';
    const scanner = ts.createScanner(ts.ScriptTarget.Latest, true, undefined, text, undefined, index);
    scanner.scan();
    const target = lineOf(standsAlone ? scanner.getTokenStart() : index);
    const reason = (rest.split('*/')[0] ?? '').trim();
    return [{ rules: rules.split(',').map((rule) => rule.trim()), reason, line: lineOf(index), target }];
  });
}

function isInsideLiteral(source: ts.SourceFile, offset: number): boolean {
  const childAt = (node: ts.Node): ts.Node | undefined =>
    node.forEachChild((child) => (offset < child.end && child.getStart(source) <= offset ? child : undefined));
  let node: ts.Node = source;
  for (let child; (child = childAt(node));) node = child;
  return ts.isLiteralExpression(node) || ts.isTemplateLiteralToken(node);
}
