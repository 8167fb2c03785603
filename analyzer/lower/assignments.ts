import { ELEMENT, UNDEFINED } from '../ir.js';
import type { ValueId } from '../ir.js';
import type { Builder } from './builder.js';
import { choose, lowerExpression, unwrap } from './expressions.js';
import { ts } from './typescript.js';

/** A field's name, or `ELEMENT` with the value that computes the name. */
export interface Field {
  key: string;
  index?: ValueId;
}

type Target = ts.Expression | ts.BindingName;

/** One entry of a destructuring pattern, be it a declaration or an assignment. */
interface Entry {
  target: Target;
  name?: ts.PropertyName;
  fallback?: ts.Expression;
  isRest?: boolean;
}

export function fieldOf(b: Builder, node: ts.PropertyAccessExpression | ts.ElementAccessExpression): Field {
  return ts.isPropertyAccessExpression(node) ? { key: node.name.text } : computedField(b, node.argumentExpression);
}

export function fieldNamed(b: Builder, name: ts.PropertyName): Field {
  return ts.isComputedPropertyName(name) ? computedField(b, name.expression) : { key: name.text };
}

export function computedField(b: Builder, expression: ts.Expression): Field {
  const index = lowerExpression(b, expression);
  const made = b.instruction(index);
  return made.op === 'const' ? { key: String(made.value) } : { key: ELEMENT, index };
}

export function loadField(b: Builder, object: ValueId, { key, index }: Field, node: ts.Node): ValueId {
  return index === undefined ? b.load(object, key, node) : b.loadAfresh(object, key, index, node);
}

export function storeField(b: Builder, object: ValueId, { key, index }: Field, value: ValueId, node: ts.Node): void {
  const made = b.instruction(value);
  // `target[name] = source[name]` is the heart of every extend and mixin, and keeps the fields apart.
  if (index !== undefined && made.op === 'load' && made.index === index)
    b.emit({ op: 'spread', object, source: made.object, except: [], isOneField: true }, node);
  else b.store(object, key, value, node, index);
}

export function assign(b: Builder, wrapped: Target, value: ValueId): void {
  const target = unwrap(wrapped);
  if (ts.isIdentifier(target)) b.variables.write(target.text, value, target);
  else if (ts.isPropertyAccessExpression(target) || ts.isElementAccessExpression(target)) {
    const object = lowerExpression(b, target.expression);
    const field = fieldOf(b, target);
    if (field.index === undefined) b.variables.noteStore(object, field.key, value, target);
    storeField(b, object, field, value, target);
  } else if (ts.isObjectBindingPattern(target)) destructure(b, target.elements.map(bindingEntry), value, false);
  else if (ts.isArrayBindingPattern(target)) destructure(b, target.elements.map(bindingEntry), value, true);
  else if (ts.isObjectLiteralExpression(target)) destructure(b, target.properties.map(propertyEntry), value, false);
  else if (ts.isArrayLiteralExpression(target)) destructure(b, target.elements.map(elementEntry), value, true);
}

export function withFallback(b: Builder, value: ValueId, fallback: ts.Expression | undefined): ValueId {
  if (!fallback) return value;
  const given = (): ValueId => value;
  return choose(b, value, given, () => lowerExpression(b, fallback), fallback);
}

/** The variables that a declaration or an assignment binds. */
export function boundNames(target: ts.Node, names: string[] = []): string[] {
  if (ts.isIdentifier(target)) names.push(target.text);
  else if (ts.isBindingElement(target) || ts.isShorthandPropertyAssignment(target)) boundNames(target.name, names);
  else if (ts.isPropertyAssignment(target)) boundNames(target.initializer, names);
  else if (!ts.isPropertyAccessExpression(target) && !ts.isElementAccessExpression(target))
    target.forEachChild((child) => void boundNames(child, names));
  return names;
}

function destructure(b: Builder, entries: (Entry | undefined)[], source: ValueId, isArray: boolean): void {
  const taken: string[] = [];
  entries.forEach((entry, position) => {
    if (!entry) return;
    const { target, name, fallback, isRest } = entry;
    if (isRest) return assign(b, target, isArray ? source : copyExcept(b, source, taken, target));
    const field = name && !isArray ? fieldNamed(b, name) : { key: String(position) };
    taken.push(field.key);
    assign(b, target, withFallback(b, loadField(b, source, field, target), fallback));
  });
}

function copyExcept(b: Builder, source: ValueId, except: string[], node: ts.Node): ValueId {
  if (source === UNDEFINED) return source;
  const object = b.emit({ op: 'object', isArray: false }, node);
  b.emit({ op: 'spread', object, source, except }, node);
  return object;
}

function bindingEntry(element: ts.ArrayBindingElement): Entry | undefined {
  if (ts.isOmittedExpression(element)) return undefined;
  const name = element.propertyName ?? (ts.isIdentifier(element.name) ? element.name : undefined);
  return { target: element.name, name, fallback: element.initializer, isRest: Boolean(element.dotDotDotToken) };
}

function elementEntry(element: ts.Expression): Entry {
  if (ts.isSpreadElement(element)) return { target: element.expression, isRest: true };
  if (ts.isBinaryExpression(element)) return { target: element.left, fallback: element.right };
  return { target: element };
}

function propertyEntry(property: ts.ObjectLiteralElementLike): Entry | undefined {
  if (ts.isSpreadAssignment(property)) return { target: property.expression, isRest: true };
  if (ts.isPropertyAssignment(property)) return { ...elementEntry(property.initializer), name: property.name };
  if (!ts.isShorthandPropertyAssignment(property)) return undefined;
  return { target: property.name, name: property.name, fallback: property.objectAssignmentInitializer };
}
