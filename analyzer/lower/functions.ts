import { THIS, UNDEFINED } from '../ir.js';
import type { ValueId } from '../ir.js';
import { assign, boundNames, fieldNamed, loadField, storeField, withFallback } from './assignments.js';
import { Builder } from './builder.js';
import { lowerExpression } from './expressions.js';
import { lowerBody } from './statements.js';
import { ts } from './typescript.js';

/** Emits the closure, and returns the builder that its body will go in. */
export function openFunction(b: Builder, name: string, node: ts.Node, scope = b.variables.scope): [ValueId, Builder] {
  const inner = new Builder(b.unit, name, b, scope);
  return [b.emit({ op: 'function', id: inner.id }, node), inner];
}

export function lowerFunction(b: Builder, node: ts.FunctionLikeDeclaration, name: string): ValueId {
  const ownName = ts.isFunctionExpression(node) ? node.name?.text : undefined;
  let closure = UNDEFINED;
  b.variables.inBlock(() => {
    let inner;
    [closure, inner] = openFunction(b, ownName ?? name, node.name ?? node);
    if (ownName) b.variables.declare(ownName).initial = closure;
    fillFunction(inner, node);
  });
  b.variables.lowerPendingBodies();
  return closure;
}

export function fillFunction(b: Builder, node: ts.FunctionLikeDeclaration): void {
  if (!ts.isArrowFunction(node)) declareReceiver(b, node);
  if (node.asteriskToken) b.yields = b.emit({ op: 'object', isArray: true }, node);
  lowerParameters(b, node.parameters);
  if (node.body && !ts.isBlock(node.body)) b.finishWith(lowerExpression(b, node.body));
  else lowerBody(b, node.body?.statements ?? []);
}

export function declareReceiver(b: Builder, node: ts.Node): void {
  b.variables.declare('this').lazily = () => b.param(THIS, 'this', node);
  b.variables.declare('arguments').lazily = () => b.emit({ op: 'rest', from: 0 }, node);
}

export function lowerParameters(b: Builder, declared: readonly ts.ParameterDeclaration[]): void {
  const parameters = declared.filter(({ name }) => !ts.isIdentifier(name) || name.text !== 'this');
  for (const parameter of parameters) for (const name of boundNames(parameter.name)) b.variables.declare(name);
  parameters.forEach((parameter, index) => {
    const name = ts.isIdentifier(parameter.name) ? parameter.name.text : '';
    const isRest = parameter.dotDotDotToken !== undefined;
    if (!isRest) b.fn.params.push(name);
    const value = isRest ? b.emit({ op: 'rest', from: index }, parameter.name) : b.param(index, name, parameter.name);
    noteType(b, value, parameter.type);
    assign(b, parameter.name, withFallback(b, value, parameter.initializer));
  });
}

/** Only a type that is also a binding in scope can name a class, or a library's type. */
export function noteType(b: Builder, value: ValueId, annotation: ts.TypeNode | undefined): void {
  if (!annotation || !ts.isTypeReferenceNode(annotation)) return;
  const { typeName } = annotation;
  const root = ts.isQualifiedName(typeName) ? typeName.left : typeName;
  if (!ts.isIdentifier(root) || !b.variables.lookUp(root.text)) return;
  const named = b.variables.read(root.text);
  b.emit({ op: 'typed', value, type: ts.isQualifiedName(typeName) ? b.load(named, typeName.right.text) : named });
}

/** A getter is a field that holds what it returns; a setter is called with whatever the field is given. */
export function lowerAccessor(b: Builder, object: ValueId, node: ts.AccessorDeclaration): void {
  const field = fieldNamed(b, node.name);
  const callee = lowerFunction(b, node, field.key);
  const args = ts.isSetAccessor(node) ? [loadField(b, object, field, node.name)] : [];
  const result = b.call({ name: field.key, callee, receiver: object, focus: node.name }, args);
  if (ts.isGetAccessor(node)) storeField(b, object, field, result, node.name);
}
