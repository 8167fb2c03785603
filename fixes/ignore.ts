import { ts } from '../analyzer/typescript.js';
import type { Finding } from '../analyzer/result.js';
import { insert, type Draft, type Source } from './source.js';

const OTHER_TOOLS_DIRECTIVE = /^\s*\/\/.*(?:-next-line\b|@ts-|prettier-ignore)/;

export function ignoreComment(source: Source, finding: Finding): Draft {
  const draft = { title: `Ignore ${finding.rule} on this line`, file: source.file };
  const words = `ehp-scan-ignore ${finding.rule}: TODO say why this is safe`;
  const [start] = source.spanOf(finding);
  const indent = source.indentAt(start);
  const lineStart = source.lineStartAt(start);
  if (!startsCode(source, lineStart + indent.length)) return { ...draft, edits: [insert(start, `/* ${words} */ `)] };

  // Another tool's comment about the next line has to stay next to it.
  const above = source.lineStartAt(Math.max(0, lineStart - 1));
  const at = OTHER_TOOLS_DIRECTIVE.test(source.text.slice(above, lineStart)) ? above : lineStart;
  return { ...draft, edits: [insert(at, `${indent}// ${words}${source.newline}`)] };
}

/** In a template, a string or JSX, a line comment would be text. */
function startsCode(source: Source, offset: number): boolean {
  const node = source.nodeAt([offset, offset + 1]);
  const isInJsx = ts.findAncestor(node, (one) => ts.isJsxElement(one) || ts.isJsxFragment(one));
  const isInText = ts.isLiteralExpression(node) && node.getStart() < offset;
  const isInComment = source.text.slice(offset, source.text.indexOf('\n', offset) >>> 0).includes('*/');
  return !isInJsx && !isInText && !isInComment && !(ts.isTemplateLiteralToken(node) && node.getStart() < offset);
}
