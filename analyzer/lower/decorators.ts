import type { ValueId } from '../ir.js';
import type { Builder } from './builder.js';
import { lowerExpression, unwrap } from './expressions.js';
import { ts } from './typescript.js';

/**
 * Turns what the compiler makes of decorators back into them:
 * `__decorate([Get(), __param(0, Query())], Cats.prototype, 'find', null)`. Gives the class.
 */
export function lowerCompiledDecorators(b: Builder, node: ts.CallExpression | ts.NewExpression): ValueId | undefined {
  if (!isHelper(node, 'decorate')) return undefined;
  const [list, target, name] = node.arguments;
  if (!list || !target || !ts.isArrayLiteralExpression(list)) return undefined;
  const isOnPrototype = ts.isPropertyAccessExpression(target) && target.name.text === 'prototype';
  const owner = lowerExpression(b, isOnPrototype ? target.expression : target);
  const member = name && ts.isStringLiteralLike(name) ? name.text : undefined;
  for (const item of list.elements) {
    const [index, inner] = isHelper(item, 'param') ? item.arguments : [];
    const param = index && ts.isNumericLiteral(index) ? Number(index.text) : undefined;
    b.emit({ op: 'decorate', decorator: lowerExpression(b, inner ?? item), owner, member, param }, inner ?? item);
  }
  return owner;
}

/** TypeScript writes `__param` or `tslib_1.__param`, and SWC `_ts_param`. */
function isHelper(node: ts.Node, helper: string): node is ts.CallExpression {
  if (!ts.isCallExpression(node)) return false;
  const callee = unwrap(node.expression);
  const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
  return ts.isIdentifier(name) && name.text.endsWith(helper) && /^_(?:ts)?_$/.test(name.text.slice(0, -helper.length));
}
