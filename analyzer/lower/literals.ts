import { ELEMENT } from '../ir.js';
import type { ValueId } from '../ir.js';
import { fieldNamed, storeField } from './assignments.js';
import type { Builder } from './builder.js';
import { lowerExpression } from './expressions.js';
import { lowerAccessor, lowerFunction } from './functions.js';
import { ts } from './typescript.js';

export function lowerObject(b: Builder, node: ts.ObjectLiteralExpression): ValueId {
  const object = b.emit({ op: 'object', isArray: false }, node);
  const overridden: string[][] = [];
  for (const property of node.properties) {
    if (ts.isSpreadAssignment(property)) {
      const except: string[] = [];
      overridden.push(except);
      b.emit({ op: 'spread', object, source: lowerExpression(b, property.expression), except }, property);
    } else if (ts.isAccessor(property)) lowerAccessor(b, object, property);
    else {
      const field = fieldNamed(b, property.name);
      const value = ts.isMethodDeclaration(property)
        ? lowerFunction(b, property, field.key)
        : lowerExpression(b, ts.isPropertyAssignment(property) ? property.initializer : property.name, field.key);
      b.store(object, field.key, value, property.name, field.index);
      if (field.index === undefined) for (const except of overridden) except.push(field.key);
    }
  }
  return object;
}

/** Elements keep their positions as keys, up to the first spread. */
export function lowerArray(b: Builder, node: ts.ArrayLiteralExpression): ValueId {
  const object = b.emit({ op: 'object', isArray: true }, node);
  let positioned = true;
  node.elements.forEach((element, position) => {
    if (ts.isSpreadElement(element)) {
      positioned = false;
      b.emit({ op: 'spread', object, source: lowerExpression(b, element.expression), except: [] }, element);
    } else
      storeField(b, object, { key: positioned ? String(position) : ELEMENT }, lowerExpression(b, element), element);
  });
  return object;
}
