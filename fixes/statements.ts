/** Puts new statements before an expression, where that changes nothing else. */
import { ts } from '../analyzer/typescript.js';
import { applied, insert, nodesIn, type Edit, type Source } from './source.js';

/** A statement, or the expression that is an arrow function's body. */
export function anchorOf(node: ts.Node): ts.Node | undefined {
  const isArrowBody = (one: ts.Node): boolean => ts.isArrowFunction(one.parent) && one.parent.body === one;
  const anchor = ts.findAncestor(node, (one) => {
    if (ts.isSourceFile(one) || ts.isFunctionLike(one) || ts.isClassLike(one)) return 'quit';
    return (ts.isStatement(one) && !ts.isBlock(one)) || isArrowBody(one);
  });
  return anchor && ts.findAncestor(anchor, (one) => !ts.isLabeledStatement(one.parent));
}

/** The tests within the anchor that decide whether `node` is evaluated. */
export function conditionsOn(node: ts.Node, anchor: ts.Node): ts.Expression[] {
  if (node === anchor) return [];
  const { parent } = node;
  const shortCircuits = ts.isBinaryExpression(parent) && /^(?:&&|\|\||\?\?)=?$/.test(parent.operatorToken.getText());
  const test = shortCircuits ? parent.left : ts.isConditionalExpression(parent) ? parent.condition : undefined;
  return [...(test && test !== node ? [test] : []), ...conditionsOn(parent, anchor)];
}

/** Whether `node` is evaluated once whenever its anchor runs. */
export function runsOnce(node: ts.Node, anchor: ts.Node): boolean {
  for (let child = node; child !== anchor; child = child.parent) {
    const { parent } = child;
    if (child.pos > parent.pos && ts.isOptionalChain(parent)) return false;
    if (ts.isIterationStatement(parent, false) && !ts.isForOfStatement(parent)) return false;
    if (ts.isCaseClause(parent) || ts.isBindingElement(parent)) return false;
  }
  return conditionsOn(node, anchor).length === 0;
}

/** The parts of the anchor that are complete before `node` starts. */
export const before = (node: ts.Node, anchor: ts.Node): ts.Node[] =>
  [...nodesIn(anchor)].filter(({ end }) => end <= node.getStart());

export const isWrite = (node: ts.Node): node is ts.BinaryExpression =>
  ts.isBinaryExpression(node) &&
  node.operatorToken.kind >= ts.SyntaxKind.FirstAssignment &&
  node.operatorToken.kind <= ts.SyntaxKind.LastAssignment;

/** `inside`: further edits, within the anchor. */
export function linesBefore(source: Source, anchor: ts.Node, lines: string[], inside: Edit[] = []): Edit[] {
  const { newline, step, semicolon } = source;
  const { parent } = anchor;
  if ('statements' in parent) {
    const start = anchor.getStart();
    const indent = source.indentAt(start);
    // Without semicolons, a statement that starts with a bracket would continue the new line.
    const separator = !semicolon && /^[([`/]/.test(anchor.getText()) ? ';' : '';
    return [insert(start, lines.map((line) => line + newline + indent).join('') + separator), ...inside];
  }

  const own = applied(anchor.getText(), inside, anchor.getStart());
  const last = ts.isStatement(anchor) ? own : `return ${own}${semicolon}`;
  const indent = source.indentAt(ts.isArrowFunction(parent) ? parent.equalsGreaterThanToken.end : anchor.pos);
  const block = ['{', ...[...lines, last].map((line) => indent + step + line), `${indent}}`].join(newline);
  const hasComment = source.text.slice(anchor.pos, anchor.getStart()).trim() !== '';
  return [
    { start: hasComment ? anchor.getStart() : anchor.pos, end: anchor.end, text: hasComment ? block : ` ${block}` },
  ];
}

export function linesAfter(source: Source, statement: ts.Statement, lines: string[]): Edit[] {
  const indent = source.indentAt(statement.getStart());
  const comment = ts.getTrailingCommentRanges(source.text, statement.end)?.at(-1);
  return [insert(comment?.end ?? statement.end, lines.map((line) => source.newline + indent + line).join(''))];
}
