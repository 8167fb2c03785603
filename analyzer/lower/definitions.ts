/** Calls that define fields, which is how compilers write classes and exports. Each is lowered to plain stores. */
import type { ValueId } from '../ir.js';
import { computedField, fieldNamed, storeField } from './assignments.js';
import type { Field } from './assignments.js';
import type { Builder } from './builder.js';
import { lowerExpression } from './expressions.js';
import { ts } from './typescript.js';

const DEFINERS = new Set(['defineProperty', 'defineProperties', '_createClass', '__export']);

type Arguments = [ts.Expression, ts.Expression, ts.Expression?];

export function lowerDefinition(b: Builder, node: ts.CallExpression | ts.NewExpression): ValueId | undefined {
  if (!node.arguments || node.arguments.length < 2) return undefined;
  const name = nameOf(node.expression, b.unit.bundle?.require);
  return DEFINERS.has(name) ? lowerDefiner(b, name, ...(node.arguments as unknown as Arguments)) : undefined;
}

function lowerDefiner(b: Builder, name: string, ...[target, second, third]: Arguments): ValueId | undefined {
  const onPrototype = ts.isPropertyAccessExpression(target) && target.name.text === 'prototype';

  if (name === 'defineProperty' && third && ts.isObjectLiteralExpression(third))
    return onTarget((object) => describe(b, object, computedField(b, second), third, onPrototype));
  if (name === 'defineProperties' && ts.isObjectLiteralExpression(second))
    return onTarget((object) => {
      for (const { name: key, initializer } of second.properties.filter(ts.isPropertyAssignment))
        if (ts.isObjectLiteralExpression(initializer))
          describe(b, object, fieldNamed(b, key), initializer, onPrototype);
    });
  if (name === '_createClass')
    return onTarget((owner) => {
      describeAll(b, b.load(owner, 'prototype'), second, true);
      describeAll(b, owner, third, false);
    });
  if (name !== '__export') return undefined;
  if (third)
    return onTarget((object) => storeGotten(b, object, computedField(b, second), lowerExpression(b, third), third));
  if (!ts.isObjectLiteralExpression(second)) return undefined;
  return onTarget((object) => {
    for (const { name: key, initializer } of second.properties.filter(ts.isPropertyAssignment))
      storeGotten(b, object, fieldNamed(b, key), lowerExpression(b, initializer), key);
  });

  function onTarget(define: (object: ValueId) => void): ValueId {
    const object = lowerExpression(b, target);
    define(object);
    return object;
  }
}

/** Webpack's `require.d` is esbuild's `__export`, and Babel imports its helpers as `(0, _createClass2.default)`. */
function nameOf(callee: ts.Expression, loader = '__webpack_require__'): string {
  if (ts.isIdentifier(callee)) return callee.text.replace(/\$?\d+$/, '');
  if (ts.isParenthesizedExpression(callee) && ts.isBinaryExpression(callee.expression)) {
    const { right } = callee.expression;
    return ts.isPropertyAccessExpression(right) || ts.isElementAccessExpression(right) ? nameOf(right.expression) : '';
  }
  if (!ts.isPropertyAccessExpression(callee)) return '';
  const isLoader = ts.isIdentifier(callee.expression) && callee.expression.text === loader;
  return isLoader && callee.name.text === 'd' ? '__export' : callee.name.text;
}

/** `[{ key: 'parse', value: function () {} }]` */
function describeAll(b: Builder, object: ValueId, list: ts.Expression | undefined, onPrototype: boolean): void {
  for (const descriptor of list && ts.isArrayLiteralExpression(list) ? list.elements : []) {
    if (!ts.isObjectLiteralExpression(descriptor)) continue;
    const key = descriptor.properties.filter(ts.isPropertyAssignment).find((one) => isNamed(one, 'key'));
    if (key) describe(b, object, computedField(b, key.initializer), descriptor, onPrototype);
  }
}

function describe(
  b: Builder,
  object: ValueId,
  field: Field,
  written: ts.ObjectLiteralExpression,
  onPrototype: boolean,
): void {
  const value = written.properties.filter(ts.isPropertyAssignment).find((one) => isNamed(one, 'value'));
  if (value) return storeField(b, object, field, lowerExpression(b, value.initializer, field.key), value);
  const descriptor = lowerExpression(b, written);
  if (!written.properties.some((one) => isNamed(one, 'get')))
    return storeField(b, object, field, b.load(descriptor, 'value'), written);
  const getter = b.load(descriptor, 'get');
  storeGotten(b, object, field, getter, written);
  // On instances it runs whenever a caller reads the field, as a method does when it is called.
  if (onPrototype) b.store(object, `get ${field.key}`, getter, written);
}

function storeGotten(b: Builder, object: ValueId, field: Field, getter: ValueId, node: ts.Node): void {
  storeField(b, object, field, b.call({ name: field.key, callee: getter, receiver: object, focus: node }, []), node);
}

const isNamed = ({ name }: ts.ObjectLiteralElementLike, text: string): boolean =>
  !!name && ts.isIdentifier(name) && name.text === text;
