import { isVariable } from '../ir.js';
import type { Node } from '../ir.js';
import { assign, keyOf, load, update } from './assignments.js';
import { constant, sequence, UNDEFINED } from './builder.js';
import type { Builder } from './builder.js';
import { lowerCall, lowerJsx, lowerTaggedTemplate } from './calls.js';
import { lowerClass, superOf } from './classes.js';
import { lowerFunction } from './functions.js';
import { lowerArray, lowerObject } from './literals.js';
import { Kind, ts } from '../typescript.js';

/** `name` is what a nameless function or class gets called. */
export function lowerExpression(b: Builder, node: ts.Expression, name = ''): Node {
  b.descend();
  const lowered = LOWERINGS[node.kind]?.(b, node as never, name) ?? UNDEFINED;
  b.unit.depth--;
  return lowered;
}

type Lowering = (b: Builder, node: never, name: string) => Node;
type Wrapper = ts.Expression & { expression: ts.Expression };

/** Parentheses, and the syntax that only speaks of types. */
const WRAPPERS = new Set([
  Kind.ParenthesizedExpression,
  Kind.TypeAssertionExpression,
  Kind.AsExpression,
  Kind.NonNullExpression,
  Kind.SatisfiesExpression,
  Kind.ExpressionWithTypeArguments,
]);

/** The IR is stored as JSON, which has no infinity. */
const number = (value: number): Node => constant(Math.min(value, Number.MAX_VALUE));
const lowerString = (_: Builder, node: ts.StringLiteralLike): Node => constant(node.text);
const lowerWrapped = (b: Builder, node: Wrapper, name: string): Node => lowerExpression(b, unwrap(node), name);
const lowerAccess = (b: Builder, node: ts.AccessExpression): Node =>
  load(b, lowerExpression(b, node.expression), keyOf(b, node), node, ts.isOptionalChain(node));

const LOWERINGS: Partial<Record<ts.SyntaxKind, Lowering>> = {
  ...Object.fromEntries([...WRAPPERS].map((kind) => [kind, lowerWrapped])),
  [Kind.Identifier]: (b, node: ts.Identifier) => b.read(node.text),
  [Kind.PrivateIdentifier]: (_, node: ts.PrivateIdentifier) => constant(node.text),
  [Kind.ThisKeyword]: (b) => b.read('this'),
  [Kind.SuperKeyword]: superOf,
  [Kind.MetaProperty]: (b, { keywordToken, name }: ts.MetaProperty) =>
    b.read(`${ts.tokenToString(keywordToken)}.${name.text}`),
  [Kind.PropertyAccessExpression]: lowerAccess,
  [Kind.ElementAccessExpression]: lowerAccess,
  [Kind.TrueKeyword]: () => constant(true),
  [Kind.FalseKeyword]: () => constant(false),
  [Kind.NullKeyword]: () => constant(null),
  [Kind.StringLiteral]: lowerString,
  [Kind.NoSubstitutionTemplateLiteral]: lowerString,
  [Kind.NumericLiteral]: (_, node: ts.NumericLiteral) => number(Number(node.text)),
  [Kind.BigIntLiteral]: (_, node: ts.BigIntLiteral) => number(Number.parseFloat(node.text)),
  [Kind.RegularExpressionLiteral]: lowerRegex,
  [Kind.TemplateExpression]: (b, node) => lowerTemplate(b, node, (part) => part.text),
  [Kind.ObjectLiteralExpression]: lowerObject,
  [Kind.ArrayLiteralExpression]: lowerArray,
  [Kind.SpreadElement]: (b, node: ts.SpreadElement) => ({
    op: 'spread',
    value: lowerExpression(b, node.expression),
    at: b.place(node),
  }),
  [Kind.ArrowFunction]: lowerFunction,
  [Kind.FunctionExpression]: lowerFunction,
  [Kind.ClassExpression]: lowerClass,
  [Kind.CallExpression]: lowerCall,
  [Kind.NewExpression]: lowerCall,
  [Kind.TaggedTemplateExpression]: lowerTaggedTemplate,
  [Kind.JsxElement]: lowerJsx,
  [Kind.JsxSelfClosingElement]: lowerJsx,
  [Kind.JsxFragment]: lowerJsx,
  [Kind.BinaryExpression]: lowerBinary,
  [Kind.PrefixUnaryExpression]: lowerUnary,
  [Kind.PostfixUnaryExpression]: lowerUnary,
  [Kind.TypeOfExpression]: (b, node: ts.TypeOfExpression) => unary('typeof', lowerExpression(b, node.expression)),
  [Kind.VoidExpression]: (b, node: ts.VoidExpression) => {
    const operand = lowerExpression(b, node.expression);
    return operand.op === 'const' ? UNDEFINED : sequence([operand, UNDEFINED]);
  },
  [Kind.DeleteExpression]: (b, node: ts.DeleteExpression) => {
    const field = lowerExpression(b, node.expression);
    return field.op === 'load' ? { op: 'delete', object: field.object, key: field.key } : constant(true);
  },
  [Kind.ConditionalExpression]: (b, node: ts.ConditionalExpression) => ({
    op: 'if',
    test: lowerExpression(b, node.condition),
    then: lowerExpression(b, node.whenTrue),
    otherwise: lowerExpression(b, node.whenFalse),
  }),
  [Kind.AwaitExpression]: (b, node: ts.AwaitExpression) => {
    noteAwait(b);
    return { op: 'await', value: lowerExpression(b, node.expression), at: b.place(node) };
  },
  [Kind.YieldExpression]: (b, { expression, asteriskToken }: ts.YieldExpression) => {
    // Compiled async functions and coroutine libraries yield where they would await.
    noteAwait(b);
    const value = expression ? lowerExpression(b, expression) : UNDEFINED;
    return { op: 'yield', value, isDelegated: asteriskToken !== undefined };
  },
};

export function unwrap<T extends ts.Node>(wrapped: T): T | ts.Expression {
  let node: T | ts.Expression = wrapped;
  while (WRAPPERS.has(node.kind)) node = (node as Wrapper).expression;
  return node;
}

export function noteAwait(b: Builder): void {
  for (const target of b.targets) target.awaits = true;
}

export function lowerTemplate(
  b: Builder,
  node: ts.TemplateExpression,
  textOf: (part: ts.TemplateLiteralLikeNode) => string,
): Node {
  const literal = (part: ts.TemplateLiteralLikeNode): Node[] => (textOf(part) ? [constant(textOf(part))] : []);
  const spans = node.templateSpans.flatMap((span) => [lowerExpression(b, span.expression), ...literal(span.literal)]);
  // The empty string in front keeps `${1}${2}` from reading as a sum.
  return { op: 'concat', parts: [constant(textOf(node.head)), ...spans], appends: false, at: b.place(node) };
}

function lowerRegex(b: Builder, node: ts.RegularExpressionLiteral): Node {
  const end = node.text.lastIndexOf('/');
  return { op: 'regex', source: node.text.slice(1, end), flags: node.text.slice(end + 1), at: b.place(node) };
}

const unary = (operator: string, operand: Node): Node => ({ op: 'unary', operator, operand });

function lowerUnary(b: Builder, node: ts.PrefixUnaryExpression | ts.PostfixUnaryExpression): Node {
  const operator = ts.tokenToString(node.operator) ?? '';
  if (operator !== '++' && operator !== '--') return unary(operator, lowerExpression(b, node.operand));
  return update(b, node.operand, (old, set) => {
    const stepped = set(unary(operator, old));
    if (ts.isPrefixUnaryExpression(node)) return stepped;
    return b.keeping(old, (before) => [isVariable(old) ? stepped : set(unary(operator, before)), before]);
  });
}

function lowerBinary(b: Builder, node: ts.BinaryExpression): Node {
  const { kind } = node.operatorToken;
  const operator = ts.tokenToString(kind) ?? '';
  if (operator === '=') return lowerAssignment(b, node);
  if (operator === '+' || operator === ',') {
    const parts = chainOf(node).map((operand) => lowerExpression(b, operand));
    return operator === '+' ? { op: 'concat', parts, appends: false, at: b.place(node) } : sequence(parts);
  }
  if (kind < Kind.FirstCompoundAssignment || kind > Kind.LastCompoundAssignment)
    return combine(b, operator, lowerExpression(b, node.left), lowerExpression(b, node.right), node);
  const inner = operator.slice(0, -1);
  return update(b, node.left, (old, set) => {
    const right = lowerExpression(b, node.right);
    return isLogical(inner) ? combine(b, inner, old, set(right), node) : set(combine(b, inner, old, right, node));
  });
}

function lowerAssignment(b: Builder, { left, right }: ts.BinaryExpression): Node {
  const named = ts.isPropertyAccessExpression(left) ? left.name : left;
  const value = lowerExpression(b, right, ts.isMemberName(named) ? named.text : '');
  if (value.op === 'concat' && ts.isBinaryExpression(right))
    value.appends = chainOf(right)[0]?.getText(b.unit.source) === left.getText(b.unit.source);
  return assign(b, left, value);
}

const isLogical = (operator: string): operator is '&&' | '||' | '??' =>
  operator === '&&' || operator === '||' || operator === '??';

function combine(b: Builder, operator: string, left: Node, right: Node, node: ts.Node): Node {
  if (isLogical(operator)) return { op: 'logical', operator, left, right };
  if (operator === '+') return { op: 'concat', parts: [left, right], appends: true, at: b.place(node) };
  return { op: 'binary', operator, left, right, at: b.place(node) };
}

/** The operands of `a + b + c`, without recursion: generated code chains thousands. */
function chainOf(node: ts.BinaryExpression): ts.Expression[] {
  const operands: ts.Expression[] = [];
  let rest: ts.Expression = node;
  for (; ts.isBinaryExpression(rest) && rest.operatorToken.kind === node.operatorToken.kind; rest = rest.left)
    operands.push(rest.right);
  return [rest, ...operands.reverse()];
}
