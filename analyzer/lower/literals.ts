import type { Key, Member, Node } from '../ir.js';
import { keyNamed } from './assignments.js';
import type { Builder, Focus } from './builder.js';
import { lowerExpression } from './expressions.js';
import { lowerFunction } from './functions.js';
import { ts } from '../typescript.js';

export function lowerObject(b: Builder, node: ts.ObjectLiteralExpression): Node {
  const members = node.properties.map((property) => {
    if (ts.isSpreadAssignment(property))
      return { op: 'spread', value: lowerExpression(b, property.expression), at: b.place(property) } as const;
    if (ts.isAccessor(property) || ts.isMethodDeclaration(property)) return lowerMethod(b, property);
    const key = keyNamed(b, property.name);
    const written = ts.isPropertyAssignment(property) ? property.initializer : property.name;
    return member(b, key, lowerExpression(b, written, nameFor(key)), property.name);
  });
  return { op: 'object', members, at: b.place(node) };
}

export const lowerArray = (b: Builder, node: ts.ArrayLiteralExpression): Node => ({
  op: 'array',
  items: node.elements.map((element) => lowerExpression(b, element)),
  at: b.place(node),
});

export function lowerMethod(b: Builder, node: ts.MethodDeclaration | ts.AccessorDeclaration): Member {
  const key = keyNamed(b, node.name);
  const kind = ts.isGetAccessor(node) ? 'get' : ts.isSetAccessor(node) ? 'set' : 'value';
  return member(b, key, lowerFunction(b, node, nameFor(key)), node.name, kind);
}

export const member = (b: Builder, key: Key, value: Node, focus: Focus, kind: Member['kind'] = 'value'): Member => ({
  op: 'member',
  kind,
  key,
  value,
  at: b.place(focus),
});

/** What a function that is stored under the key gets called. */
export const nameFor = (key: Key): string => (typeof key === 'string' ? key : '[]');
