/** Escapes the input in a pattern, and leaves the parts that the author wrote as they are. */
import { ts } from '../analyzer/typescript.js';
import type { Finding } from '../analyzer/result.js';
import { bare, calledName, functionAround, nodesIn, receiverOf, replace } from './source.js';
import type { Draft, Edit, Source } from './source.js';

const USUAL_HELPER = /^(?:escape(?:String)?Reg(?:ex|exp)|reg(?:ex|exp)Escape)$/i;
/** These may put the author's own syntax into a text, which escaping the result would undo. */
const BUILDS_A_PATTERN = /^(?:replace|replaceAll|concat|reduce|format)$/;
const CONVERTS = /^(?:String|decodeURI(?:Component)?|trim|toLower)$/;
const MOST_VARIABLES_FOLLOWED = 4;

/** Each variable part alone, since the others may be meant as syntax; failing that, all of them. */
export function escapedPatterns(source: Source, finding: Finding): Draft[] {
  const pattern = finding.rule === 'regex-injection' ? source.callAt(finding)?.arguments?.[0] : undefined;
  if (!pattern) return [];
  const edits = escapesIn(pattern, source, MOST_VARIABLES_FOLLOWED);
  const choices = edits.length > 1 ? [...edits.slice(0, 2).map((edit) => [edit]), edits] : edits.map((edit) => [edit]);
  return choices.map((edits) => ({ title: 'Escape the input in this pattern', file: source.file, edits }));
}

function escapesIn(written: ts.Expression, source: Source, depth: number): Edit[] {
  const node = bare(written);
  const inEach = (parts: ts.Expression[], left = depth): Edit[] => [
    ...new Map(parts.flatMap((part) => escapesIn(part, source, left)).map((edit) => [edit.start, edit])).values(),
  ];
  if (ts.isLiteralExpression(node) || ts.isSpreadElement(node)) return [];
  if (ts.isTemplateExpression(node)) return inEach(node.templateSpans.map(({ expression }) => expression));
  if (ts.isTaggedTemplateExpression(node)) return inEach([node.template]);
  if (ts.isConditionalExpression(node)) return inEach([node.whenTrue, node.whenFalse]);
  if (ts.isBinaryExpression(node)) {
    if (node.operatorToken.kind === ts.SyntaxKind.PlusToken) return inEach([node.left, node.right]);
    // In `q || '.*'` the default has to stay a pattern.
    if (hasSyntax(node.right)) {
      const test = node.left.getText() + (node.operatorToken.getText() === '??' ? ' != null' : '');
      const choice = `(${test} ? ${escaped(node.left.getText(), source)} : ${node.right.getText()})`;
      return ts.isCallExpression(node.left) || node.operatorToken.getText() === '&&' ? [] : [replace(node, choice)];
    }
  }
  if (ts.isPropertyAccessExpression(node) && node.name.text === 'source') return [];
  if (ts.isIdentifier(node)) {
    const values = valuesOf(node);
    if (values.some((value) => isAssembled(value))) return depth > 0 ? inEach(values, depth - 1) : [];
    if (values.length > 0 && values.every((value) => ts.isLiteralExpression(value))) return [];
  }
  if (ts.isCallExpression(node)) {
    const [name, receiver] = [calledName(node), receiverOf(node)];
    if (name === 'join' && receiver) {
      const dot = ts.isPropertyAccessExpression(node.expression) && node.expression.questionDotToken ? '?.' : '.';
      const each = `(part${source.isTypeScript ? ': unknown' : ''}) => ${escaped('part', source)}`;
      return [replace(receiver, `${receiver.getText()}${dot}map(${each})`)];
    }
    if (BUILDS_A_PATTERN.test(name) || (!receiver && !CONVERTS.test(name))) return [];
  }
  // `new RegExp(undefined)` matches anything, as the empty pattern does.
  const isWhole =
    ts.isCallOrNewExpression(written.parent) && !ts.isBinaryExpression(node) && !ts.isCallExpression(node);
  return [
    replace(written, escaped(isWhole ? `${written.getText()} ?? ${source.quoted('')}` : written.getText(), source)),
  ];
}

const SYNTAX = /[.*+?^${}()|[\]\\]/g;

const hasSyntax = (node: ts.Expression): boolean => ts.isStringLiteralLike(node) && node.text.search(SYNTAX) >= 0;

const isAssembled = (written: ts.Expression, node = bare(written)): boolean =>
  ts.isTemplateExpression(node) ||
  ts.isTaggedTemplateExpression(node) ||
  ts.isConditionalExpression(node) ||
  (ts.isBinaryExpression(node) && (node.operatorToken.kind === ts.SyntaxKind.PlusToken || hasSyntax(node.right))) ||
  (ts.isCallExpression(node) && (calledName(node) === 'join' || BUILDS_A_PATTERN.test(calledName(node))));

/** What is written to a variable, in the nearest function that writes to it. */
function valuesOf(variable: ts.Identifier): ts.Expression[] {
  const isIt = (name: ts.Node): boolean => ts.isIdentifier(name) && name.text === variable.text;
  for (let scope: ts.Node = variable; !ts.isSourceFile(scope);) {
    scope = functionAround(scope) ?? variable.getSourceFile();
    const own = [...nodesIn(scope)].filter((node) => (functionAround(node) ?? node.getSourceFile()) === scope);
    const values = own.flatMap((node) => {
      if (ts.isVariableDeclaration(node) && isIt(node.name)) return node.initializer ?? [];
      const isWrite = ts.isBinaryExpression(node) && isIt(node.left) && /^\+?=$/.test(node.operatorToken.getText());
      return isWrite ? node.right : [];
    });
    const isBound = own.some((node) => (ts.isParameter(node) || ts.isBindingElement(node)) && isIt(node.name));
    if (values.length > 0 || isBound) return isBound && !values.some((value) => isAssembled(value)) ? [] : values;
  }
  return [];
}

/** With the file's own helper if it has one. `RegExp.escape` needs Node 24. */
function escaped(expression: string, source: Source): string {
  const isDeclared = (node: ts.Node): boolean =>
    ts.isIdentifier(node) &&
    (node.parent as ts.NamedDeclaration).name === node &&
    !ts.isPropertyAccessExpression(node.parent) &&
    !ts.isObjectLiteralExpression(node.parent.parent) &&
    !ts.findAncestor(node.parent.parent, (one) => ts.isFunctionLike(one) || ts.isClassLike(one));
  const names = [...nodesIn(source.tree)].filter(isDeclared).map((name) => name.getText());
  const helper = names.find((name) => USUAL_HELPER.test(name));
  const text = `String(${expression})`;
  return helper ? `${helper}(${text})` : `${text}.replace(${SYNTAX}, ${source.quoted('\\\\$&')})`;
}
