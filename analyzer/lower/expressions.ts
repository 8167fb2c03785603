import { ELEMENT, UNDEFINED } from '../ir.js';
import type { Guarded, ValueId } from '../ir.js';
import { assign, fieldOf, loadField } from './assignments.js';
import type { Builder } from './builder.js';
import { lowerCall, lowerJsx, lowerTaggedTemplate } from './calls.js';
import { lowerClass } from './classes.js';
import { lowerFunction } from './functions.js';
import { lowerArray, lowerObject } from './literals.js';
import { ts } from './typescript.js';

const Kind = ts.SyntaxKind;

/** `name` is what a nameless function or class gets called. */
export function lowerExpression(b: Builder, wrapped: ts.Expression, name = ''): ValueId {
  const node = unwrap(wrapped);
  if (ts.isIdentifier(node)) return b.variables.read(node.text, node);
  if (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node))
    return loadField(b, lowerExpression(b, node.expression), fieldOf(b, node), node);
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return lowerCall(b, node);
  if (ts.isStringLiteralLike(node)) return b.constant(node.text, node);
  if (ts.isNumericLiteral(node)) return b.constant(Number(node.text), node);
  if (ts.isBinaryExpression(node)) return lowerBinary(b, node);
  if (ts.isArrowFunction(node) || ts.isFunctionExpression(node)) return lowerFunction(b, node, name);
  if (ts.isObjectLiteralExpression(node)) return lowerObject(b, node);
  if (ts.isArrayLiteralExpression(node)) return lowerArray(b, node);
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) return lowerUnary(b, node);
  if (ts.isTemplateExpression(node)) return lowerTemplate(b, node, (part) => part.text);
  if (ts.isConditionalExpression(node)) {
    const test = lowerExpression(b, node.condition);
    return choose(b, test, lazy(b, node.whenTrue), lazy(b, node.whenFalse), node);
  }
  if (ts.isAwaitExpression(node)) return lowerAwait(b, lowerExpression(b, node.expression), node);
  if (ts.isTypeOfExpression(node))
    return b.emit({ op: 'unary', operator: 'typeof', operand: lowerExpression(b, node.expression) }, node);
  if (ts.isRegularExpressionLiteral(node)) {
    const end = node.text.lastIndexOf('/');
    return b.emit({ op: 'regex', source: node.text.slice(1, end), flags: node.text.slice(end + 1) }, node);
  }
  if (ts.isClassExpression(node)) return lowerClass(b, node, name);
  if (ts.isTaggedTemplateExpression(node)) return lowerTaggedTemplate(b, node);
  if (ts.isYieldExpression(node)) return lowerYield(b, node);
  if (ts.isJsxElement(node) || ts.isJsxSelfClosingElement(node) || ts.isJsxFragment(node)) return lowerJsx(b, node);
  if (ts.isMetaProperty(node)) return b.variables.read(`${ts.tokenToString(node.keywordToken)}.${node.name.text}`);
  if (ts.isVoidExpression(node) || ts.isDeleteExpression(node)) lowerExpression(b, node.expression);
  return lowerKeyword(b, node);
}

/** Drops parentheses and the syntax that only speaks of types. */
export function unwrap(node: ts.Expression): ts.Expression {
  while (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isExpressionWithTypeArguments(node)
  )
    node = node.expression;
  return node;
}

const lazy = (b: Builder, node: ts.Expression) => (): ValueId => lowerExpression(b, node);

/** `test ? ifTruthy() : ifFalsy()`; the logical operators and default values are all of this form. */
export function choose(
  b: Builder,
  test: ValueId,
  ifTruthy: () => ValueId,
  ifFalsy: () => ValueId,
  node: ts.Node,
): ValueId {
  const fork = b.fork();
  const inputs: Guarded[] = [];
  const side = (kind: 'truthy' | 'falsy', lower: () => ValueId) => (): void => {
    b.assume(kind, test);
    inputs.push({ value: lower(), guard: b.guard });
  };
  b.join(fork, [...b.branch(fork, side('truthy', ifTruthy)), ...b.branch(fork, side('falsy', ifFalsy))]);
  b.guard = fork.guard;
  return b.emit({ op: 'phi', inputs }, node);
}

export function lowerTemplate(
  b: Builder,
  node: ts.TemplateExpression,
  textOf: (part: ts.TemplateLiteralLikeNode) => string,
): ValueId {
  const literal = (part: ts.TemplateLiteralLikeNode): ValueId[] => (textOf(part) ? [b.constant(textOf(part))] : []);
  const spans = node.templateSpans.flatMap((span) => [lowerExpression(b, span.expression), ...literal(span.literal)]);
  // The empty string in front keeps `${1}${2}` from reading as a sum.
  return b.emit({ op: 'concat', parts: [b.constant(textOf(node.head)), ...spans] }, node);
}

export function lowerAwait(b: Builder, value: ValueId, node: ts.Node): ValueId {
  for (let loop = b.fn.code[b.loop]; loop?.op === 'loop'; loop = b.fn.code[loop.loop]) loop.awaits = true;
  return b.emit({ op: 'await', value }, node);
}

function lowerYield(b: Builder, node: ts.YieldExpression): ValueId {
  const value = node.expression ? lowerExpression(b, node.expression) : UNDEFINED;
  if (b.yields !== undefined) b.store(b.yields, ELEMENT, node.asteriskToken ? b.load(value, ELEMENT) : value, node);
  // Compiled async functions and coroutine libraries yield a promise and get its value back.
  return lowerAwait(b, value, node);
}

function lowerKeyword(b: Builder, node: ts.Expression): ValueId {
  switch (node.kind) {
    case Kind.ThisKeyword:
      return b.variables.read('this', node);
    case Kind.SuperKeyword:
      return b.load(b.variables.read('super'), 'prototype');
    case Kind.TrueKeyword:
    case Kind.FalseKeyword:
      return b.constant(node.kind === Kind.TrueKeyword, node);
    case Kind.NullKeyword:
      return b.constant(null, node);
    case Kind.BigIntLiteral:
      return b.constant(Number.parseFloat((node as ts.BigIntLiteral).text), node);
    default:
      return UNDEFINED;
  }
}

function lowerUnary(b: Builder, node: ts.PrefixUnaryExpression | ts.PostfixUnaryExpression): ValueId {
  const operator = ts.tokenToString(node.operator) ?? '';
  const operand = lowerExpression(b, node.operand);
  const result = b.emit({ op: 'unary', operator, operand }, node);
  if (operator !== '++' && operator !== '--') return result;
  assign(b, node.operand, result);
  return ts.isPrefixUnaryExpression(node) ? result : operand;
}

function lowerBinary(b: Builder, node: ts.BinaryExpression): ValueId {
  const { kind } = node.operatorToken;
  const operator = ts.tokenToString(kind) ?? '';
  if (operator === '=') return lowerAssignment(b, node);
  if (operator === '+' || operator === ',') {
    const parts = chainOf(node).map((operand) => lowerExpression(b, operand));
    return operator === '+' ? b.emit({ op: 'concat', parts }, node) : (parts.at(-1) ?? UNDEFINED);
  }
  const assigns = kind >= Kind.FirstCompoundAssignment && kind <= Kind.LastCompoundAssignment;
  const result = combine(b, assigns ? operator.slice(0, -1) : operator, lowerExpression(b, node.left), node);
  if (assigns) assign(b, node.left, result);
  return result;
}

function lowerAssignment(b: Builder, { left, right }: ts.BinaryExpression): ValueId {
  const named = ts.isPropertyAccessExpression(left) ? left.name : left;
  const value = lowerExpression(b, right, ts.isMemberName(named) ? named.text : '');
  const made = b.instruction(value);
  if (made.op === 'concat' && ts.isBinaryExpression(right)) {
    const textOf = (node?: ts.Node): string | undefined => node?.getText(b.unit.source);
    if (textOf(chainOf(right)[0]) === textOf(left)) made.appends = true;
  }
  assign(b, left, value);
  return value;
}

function combine(b: Builder, operator: string, left: ValueId, node: ts.BinaryExpression): ValueId {
  const right = lazy(b, node.right);
  if (operator === '&&') return choose(b, left, right, () => left, node);
  if (operator === '||' || operator === '??') return choose(b, left, () => left, right, node);
  if (operator === '+') return b.emit({ op: 'concat', parts: [left, right()], appends: true }, node);
  return b.emit({ op: 'binary', operator, left, right: right() }, node);
}

/** The operands of `a + b + c`, without recursion: generated code chains thousands. */
function chainOf(node: ts.BinaryExpression): ts.Expression[] {
  const operands: ts.Expression[] = [];
  let rest: ts.Expression = node;
  for (; ts.isBinaryExpression(rest) && rest.operatorToken.kind === node.operatorToken.kind; rest = rest.left)
    operands.push(rest.right);
  return [rest, ...operands.reverse()];
}
