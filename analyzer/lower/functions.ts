import type { Node } from '../ir.js';
import { assign, boundNames, load, withFallback } from './assignments.js';
import { Builder, sequence } from './builder.js';
import { lowerExpression } from './expressions.js';
import { lowerBody } from './statements.js';
import { Kind, ts } from '../typescript.js';

export function lowerFunction(b: Builder, node: ts.FunctionLikeDeclaration, name: string): Node {
  const ownName = ts.isFunctionExpression(node) ? node.name : undefined;
  if (!ownName) return closureOf(b, node, name);
  return b.block(() => {
    b.declare(ownName.text);
    return [b.write(ownName.text, closureOf(b, node, ownName.text), true, ownName)];
  });
}

function closureOf(outer: Builder, node: ts.FunctionLikeDeclaration, name: string): Node {
  const b = new Builder(outer.unit, name, ts.isArrowFunction(node) ? 'arrow' : 'plain', node.name ?? node, outer);
  b.fn.isAsync = hasModifier(node, Kind.AsyncKeyword);
  b.fn.isGenerator = node.asteriskToken !== undefined;
  const { body } = node;
  const prologue = lowerParameters(b, node.parameters);
  const rest: Node[] =
    body && !ts.isBlock(body)
      ? [{ op: 'return', value: lowerExpression(b, body) }]
      : lowerBody(b, body?.statements ?? []);
  b.fn.body = sequence([...prologue, ...rest]);
  return { op: 'function', id: b.id };
}

/** Gives the code that applies their defaults and patterns. */
export function lowerParameters(b: Builder, declared: readonly ts.ParameterDeclaration[]): Node[] {
  const parameters = declared.filter(({ name }) => !ts.isIdentifier(name) || name.text !== 'this');
  const variables = parameters.map(({ name, dotDotDotToken, type }, index) => {
    const text = ts.isIdentifier(name) ? name.text : '';
    if (dotDotDotToken) b.fn.rest = index;
    else b.fn.params.push(text);
    noteType(b, index, type);
    const isNew = text !== '' && b.lookUp(text)?.owner !== b;
    return isNew ? b.variableFor(b.declare(text)) : b.temporary();
  });
  for (const { name } of parameters) for (const bound of boundNames(name)) b.declare(bound);
  return parameters.flatMap(({ name, initializer }, index) => {
    const given = variables[index];
    return given && (initializer || !ts.isIdentifier(name)) ? assign(b, name, withFallback(b, given, initializer)) : [];
  });
}

/** Only a type that is also a binding in scope can name a class, or a library's type. */
export function noteType(b: Builder, of: number | string, annotation: ts.TypeNode | undefined): void {
  const named = annotation && ts.isUnionTypeNode(annotation) ? annotation.types[0] : annotation;
  if (!named || !ts.isTypeReferenceNode(named)) return;
  const { typeName } = named;
  const root = ts.isQualifiedName(typeName) ? typeName.left : typeName;
  const binding = ts.isIdentifier(root) ? b.lookUp(root.text) : undefined;
  if (!binding) return;
  // The compiler drops an import that only types use, so such a use must not count.
  const type = binding.imported ?? b.variableFor(binding);
  b.fn.types.push({ of, type: ts.isQualifiedName(typeName) ? load(b, type, typeName.right.text, named) : type });
}

export const hasModifier = (node: ts.Node, kind: ts.SyntaxKind): boolean =>
  (node as ts.HasModifiers).modifiers?.some((modifier) => modifier.kind === kind) ?? false;
