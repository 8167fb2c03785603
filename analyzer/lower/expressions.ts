import { ELEMENT, UNDEFINED } from '../ir.js';
import type { Guarded, ValueId } from '../ir.js';
import { assign, fieldOf, loadField } from './assignments.js';
import type { Branch, Builder } from './builder.js';
import { lowerCall, lowerJsx, lowerTaggedTemplate } from './calls.js';
import { lowerClass } from './classes.js';
import { lowerFunction } from './functions.js';
import { lowerArray, lowerObject } from './literals.js';
import { Kind, ts } from './typescript.js';

/** `name` is what a nameless function or class gets called. */
export function lowerExpression(b: Builder, node: ts.Expression, name = ''): ValueId {
  b.descend();
  const value = LOWERINGS[node.kind]?.(b, node as never, name) ?? UNDEFINED;
  b.unit.depth--;
  return value;
}

type Lowering = (b: Builder, node: never, name: string) => ValueId;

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

const lowerAccess = (b: Builder, node: ts.AccessExpression): ValueId =>
  loadField(b, lowerExpression(b, node.expression), fieldOf(b, node), node);

/** The IR is stored as JSON, which has no infinity. */
const finite = (value: number): number => Math.min(value, Number.MAX_VALUE);

const lowerString = (b: Builder, node: ts.StringLiteralLike): ValueId => b.constant(node.text, node);

const lowerWrapped = (b: Builder, node: Wrapper, name: string): ValueId => lowerExpression(b, unwrap(node), name);

function lowerForEffect(b: Builder, node: Wrapper): ValueId {
  lowerExpression(b, node.expression);
  return UNDEFINED;
}

const LOWERINGS: Partial<Record<ts.SyntaxKind, Lowering>> = {
  ...Object.fromEntries([...WRAPPERS].map((kind) => [kind, lowerWrapped])),
  [Kind.Identifier]: (b, node: ts.Identifier) => b.variables.read(node.text, node),
  [Kind.ThisKeyword]: (b, node) => b.variables.read('this', node),
  [Kind.SuperKeyword]: (b) => b.load(b.variables.read('super'), 'prototype'),
  [Kind.MetaProperty]: (b, { keywordToken, name }: ts.MetaProperty) =>
    b.variables.read(`${ts.tokenToString(keywordToken)}.${name.text}`),
  [Kind.PropertyAccessExpression]: lowerAccess,
  [Kind.ElementAccessExpression]: lowerAccess,

  [Kind.TrueKeyword]: (b, node) => b.constant(true, node),
  [Kind.FalseKeyword]: (b, node) => b.constant(false, node),
  [Kind.NullKeyword]: (b, node) => b.constant(null, node),
  [Kind.StringLiteral]: lowerString,
  [Kind.NoSubstitutionTemplateLiteral]: lowerString,
  [Kind.NumericLiteral]: (b, node: ts.NumericLiteral) => b.constant(finite(Number(node.text)), node),
  [Kind.BigIntLiteral]: (b, node: ts.BigIntLiteral) => b.constant(finite(Number.parseFloat(node.text)), node),
  [Kind.RegularExpressionLiteral]: lowerRegex,
  [Kind.TemplateExpression]: (b, node) => lowerTemplate(b, node, (part) => part.text),
  [Kind.ObjectLiteralExpression]: lowerObject,
  [Kind.ArrayLiteralExpression]: lowerArray,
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
  [Kind.TypeOfExpression]: (b, node: ts.TypeOfExpression) =>
    b.emit({ op: 'unary', operator: 'typeof', operand: lowerExpression(b, node.expression) }, node),
  [Kind.VoidExpression]: lowerForEffect,
  [Kind.DeleteExpression]: lowerForEffect,
  [Kind.ConditionalExpression]: (b, node: ts.ConditionalExpression) =>
    choose(b, lowerExpression(b, node.condition), lazy(b, node.whenTrue), lazy(b, node.whenFalse), node),
  [Kind.AwaitExpression]: (b, node: ts.AwaitExpression) => lowerAwait(b, lowerExpression(b, node.expression), node),
  [Kind.YieldExpression]: lowerYield,
};

export function unwrap<T extends ts.Node>(wrapped: T): T | ts.Expression {
  let node: T | ts.Expression = wrapped;
  while (WRAPPERS.has(node.kind)) node = (node as Wrapper).expression;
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
  const ends: Branch[] = [];
  const side = (kind: 'truthy' | 'falsy', lower: () => ValueId): Guarded => {
    b.assume(kind, test);
    const input = { value: lower(), guard: b.guard };
    ends.push(...b.branchSince(fork));
    b.rewind(fork);
    return input;
  };
  const inputs = [side('truthy', ifTruthy), side('falsy', ifFalsy)];
  b.join(fork, ends);
  b.guard = fork.guard;
  return b.phi(inputs, node);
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

function lowerRegex(b: Builder, node: ts.RegularExpressionLiteral): ValueId {
  const end = node.text.lastIndexOf('/');
  return b.emit({ op: 'regex', source: node.text.slice(1, end), flags: node.text.slice(end + 1) }, node);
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
