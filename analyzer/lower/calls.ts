import { ELEMENT, UNDEFINED } from '../ir.js';
import type { ValueId } from '../ir.js';
import { fieldOf, loadField } from './assignments.js';
import type { Builder, Callee } from './builder.js';
import { lowerCompiledDecorators } from './decorators.js';
import { lowerBundleCall, lowerBundledRequire } from './bundles.js';
import { lowerDefinition } from './definitions.js';
import { lowerExpression, lowerTemplate, unwrap } from './expressions.js';
import { Kind, ts } from './typescript.js';

/** `require`, and what bundlers rename it to. */
const REQUIRE = /^_*(non_webpack_)?require\d*_*$/;

export function lowerCall(b: Builder, node: ts.CallExpression | ts.NewExpression): ValueId {
  const argumentNodes = node.arguments ?? [];
  const special =
    lowerBundledRequire(b, node) ??
    lowerImportCall(b, node) ??
    lowerBundleCall(b, node) ??
    lowerDefinition(b, node) ??
    lowerCompiledDecorators(b, node);
  if (special !== undefined) return special;

  const callee = lowerCallee(b, node.expression);
  let spreadAt: number | undefined;
  const args = argumentNodes.map((arg, position) => {
    if (arg.kind !== Kind.SpreadElement) return lowerExpression(b, arg);
    spreadAt ??= position;
    return lowerExpression(b, (arg as ts.SpreadElement).expression);
  });
  if (node.kind === Kind.CallExpression) return b.call(callee, args, spreadAt);
  return b.call({ ...callee, receiver: undefined }, args, spreadAt, true);
}

function lowerCallee(b: Builder, wrapped: ts.Expression): Callee {
  let node = unwrap(wrapped);
  // Compilers write an imported function's call as `(0, module.name)(…)`.
  if (ts.isBinaryExpression(node) && ts.isNumericLiteral(node.left)) node = unwrap(node.right);
  if (node.kind === Kind.SuperKeyword)
    return { name: 'super', callee: b.variables.read('super'), receiver: b.variables.read('this'), focus: node };
  if (node.kind === Kind.ImportKeyword)
    return { name: 'import', callee: b.variables.read('require'), receiver: undefined, focus: node };
  if (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node)) {
    const object = lowerExpression(b, node.expression);
    const field = fieldOf(b, node);
    const receiver = node.expression.kind === Kind.SuperKeyword ? b.variables.read('this') : object;
    const focus = ts.isPropertyAccessExpression(node) ? node.name : node;
    return { name: field.key, callee: loadField(b, object, field, node), receiver, focus };
  }
  return {
    name: ts.isIdentifier(node) ? node.text : '',
    callee: lowerExpression(b, node),
    receiver: undefined,
    focus: node,
  };
}

function lowerImportCall(b: Builder, node: ts.CallExpression | ts.NewExpression): ValueId | undefined {
  const { expression } = node;
  const specifier = node.arguments?.[0];
  if (!specifier || !ts.isStringLiteralLike(specifier)) return undefined;
  const imports = ts.isIdentifier(expression) ? REQUIRE.test(expression.text) : expression.kind === Kind.ImportKeyword;
  return imports ? b.emit({ op: 'import', specifier: specifier.text, wantsDefault: false }, node) : undefined;
}

export function lowerTaggedTemplate(b: Builder, { tag, template }: ts.TaggedTemplateExpression): ValueId {
  const rawText = (part: ts.TemplateLiteralLikeNode): string => part.rawText ?? part.text;
  const callee = lowerCallee(b, tag);
  if (callee.name === 'raw')
    return ts.isTemplateExpression(template) ? lowerTemplate(b, template, rawText) : b.constant(rawText(template), tag);
  const values = ts.isTemplateExpression(template) ? template.templateSpans : [];
  const args = [UNDEFINED, ...values.map((span) => lowerExpression(b, span.expression))];
  return b.call(callee, args);
}

/** `<Page title={x} />` is the call `Page({ title: x })`, which is what rendering on a server comes to. */
export function lowerJsx(b: Builder, node: ts.JsxElement | ts.JsxSelfClosingElement | ts.JsxFragment): ValueId {
  const props = b.emit({ op: 'object', isArray: false }, node);
  const valueOf = (inner: ts.JsxChild | ts.JsxAttributeValue): ValueId => {
    if (ts.isJsxText(inner)) return UNDEFINED;
    const expression = ts.isJsxExpression(inner) ? inner.expression : inner;
    return expression ? lowerExpression(b, expression) : UNDEFINED;
  };
  for (const child of ts.isJsxSelfClosingElement(node) ? [] : node.children) {
    const value = valueOf(child);
    if (value !== UNDEFINED) b.store(props, 'children', value, child);
  }
  if (ts.isJsxFragment(node)) return UNDEFINED;

  const { tagName, attributes } = ts.isJsxElement(node) ? node.openingElement : node;
  for (const attribute of attributes.properties) {
    if (ts.isJsxSpreadAttribute(attribute))
      b.emit({ op: 'spread', object: props, source: lowerExpression(b, attribute.expression), except: [] }, attribute);
    else if (attribute.initializer) {
      const key = ts.isIdentifier(attribute.name) ? attribute.name.text : ELEMENT;
      b.store(props, key, valueOf(attribute.initializer), attribute);
    }
  }
  if (ts.isJsxNamespacedName(tagName) || (ts.isIdentifier(tagName) && /^[a-z]/.test(tagName.text))) return UNDEFINED;
  b.call(lowerCallee(b, tagName), [props]);
  return UNDEFINED;
}
