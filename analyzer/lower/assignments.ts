/** Assignments, declarations and the patterns in them. */
import type { Key, Node } from '../ir.js';
import type { Builder, Focus } from './builder.js';
import { UNDEFINED } from './builder.js';
import { lowerExpression, unwrap } from './expressions.js';
import { ts } from '../typescript.js';

type Target = ts.Expression | ts.BindingName;

/** One entry of a destructuring pattern, be it a declaration or an assignment. */
interface Entry {
  target: Target;
  name?: ts.PropertyName;
  fallback?: ts.Expression;
  isRest?: boolean;
}

export const keyOf = (b: Builder, node: ts.AccessExpression): Key =>
  ts.isPropertyAccessExpression(node) ? node.name.text : computedKey(b, node.argumentExpression);

export const keyNamed = (b: Builder, name: ts.PropertyName): Key =>
  ts.isComputedPropertyName(name) ? computedKey(b, name.expression) : name.text;

function computedKey(b: Builder, expression: ts.Expression): Key {
  const key = lowerExpression(b, expression);
  return key.op === 'const' ? String(key.value) : key;
}

export const load = (b: Builder, object: Node, key: Key, focus: Focus, isOptional = false): Node => ({
  op: 'load',
  object,
  key,
  isOptional,
  at: b.place(focus),
});

export const store = (b: Builder, object: Node, key: Key, value: Node, focus: Focus): Node => ({
  op: 'store',
  object,
  key,
  value,
  at: b.place(focus),
});

export function assign(b: Builder, wrapped: Target, value: Node, declares = false): Node {
  const target = unwrap(wrapped);
  if (ts.isIdentifier(target)) return b.write(target.text, value, declares, target);
  if (isAccess(target)) return storeAt(b, target, lowerExpression(b, target.expression), keyOf(b, target), value);
  const isArray = ts.isArrayBindingPattern(target) || ts.isArrayLiteralExpression(target);
  return b.keeping(value, (source) => [...destructure(b, entriesOf(target), source, isArray, declares), source]);
}

/** `target = combine(target)`, with the target's object and key evaluated once. */
export function update(b: Builder, wrapped: ts.Expression, change: (old: Node, set: (to: Node) => Node) => Node): Node {
  const target = unwrap(wrapped);
  if (!isAccess(target)) return change(lowerExpression(b, target), (value) => assign(b, target, value));
  return b.keeping(lowerExpression(b, target.expression), (object) => {
    const at = (key: Key): Node[] => [
      change(load(b, object, key, target), (value) => storeAt(b, target, object, key, value)),
    ];
    const key = keyOf(b, target);
    return typeof key === 'string' ? at(key) : [b.keeping(key, at)];
  });
}

function storeAt(b: Builder, target: ts.AccessExpression, written: Node, key: Key, value: Node): Node {
  // `super.name = value` writes to the instance, and not to the prototype that all instances share.
  const object = target.expression.kind === ts.SyntaxKind.SuperKeyword ? b.read('this') : written;
  const isInitial = !b.parent || (b.fn.kind === 'class' && object.op === 'local' && object.name === 'this');
  if (typeof key === 'string' && !isInitial) b.unit.assigned.add(key);
  return store(b, object, key, value, target);
}

export const withFallback = (b: Builder, left: Node, fallback: ts.Expression | undefined): Node =>
  fallback ? { op: 'logical', operator: '=', left, right: lowerExpression(b, fallback) } : left;

/** The variables that a declaration binds. */
export function boundNames(target: ts.BindingName): string[] {
  if (ts.isIdentifier(target)) return [target.text];
  return target.elements.flatMap((element) => (ts.isOmittedExpression(element) ? [] : boundNames(element.name)));
}

const isAccess = (node: ts.Node): node is ts.AccessExpression =>
  ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);

function destructure(
  b: Builder,
  entries: (Entry | undefined)[],
  source: Node,
  isArray: boolean,
  declares: boolean,
): Node[] {
  const taken: Key[] = [];
  return entries.map((entry, position) => {
    if (!entry) return UNDEFINED;
    const { target, name, fallback, isRest } = entry;
    if (isRest)
      return assign(
        b,
        target,
        { op: 'rest', source, except: isArray ? position : taken, at: b.place(target) },
        declares,
      );
    const key = name && !isArray ? keyNamed(b, name) : String(position);
    taken.push(key);
    return assign(b, target, withFallback(b, load(b, source, key, target), fallback), declares);
  });
}

function entriesOf(pattern: ts.Node): (Entry | undefined)[] {
  if (ts.isObjectBindingPattern(pattern) || ts.isArrayBindingPattern(pattern))
    return pattern.elements.map(bindingEntry);
  if (ts.isObjectLiteralExpression(pattern)) return pattern.properties.map(propertyEntry);
  return ts.isArrayLiteralExpression(pattern) ? pattern.elements.map(elementEntry) : [];
}

function bindingEntry(element: ts.ArrayBindingElement): Entry | undefined {
  if (ts.isOmittedExpression(element)) return undefined;
  const name = element.propertyName ?? (ts.isIdentifier(element.name) ? element.name : undefined);
  return { target: element.name, name, fallback: element.initializer, isRest: Boolean(element.dotDotDotToken) };
}

function elementEntry(element: ts.Expression): Entry {
  if (ts.isSpreadElement(element)) return { target: element.expression, isRest: true };
  return ts.isBinaryExpression(element) ? { target: element.left, fallback: element.right } : { target: element };
}

function propertyEntry(property: ts.ObjectLiteralElementLike): Entry | undefined {
  if (ts.isSpreadAssignment(property)) return { target: property.expression, isRest: true };
  if (ts.isPropertyAssignment(property)) return { ...elementEntry(property.initializer), name: property.name };
  if (!ts.isShorthandPropertyAssignment(property)) return undefined;
  return { target: property.name, name: property.name, fallback: property.objectAssignmentInitializer };
}
