import type { CallNode, Member, Node, Spread } from '../ir.js';
import { constant, sequence, UNDEFINED } from './builder.js';
import type { Builder, Focus } from './builder.js';
import { lowerExpression, lowerTemplate, unwrap } from './expressions.js';
import { member, nameFor } from './literals.js';
import { Kind, ts } from '../typescript.js';

/** `require`, and what bundlers rename it to. */
const REQUIRE = /^_*(non_webpack_)?require\d*_*$/;

type Callee = Pick<CallNode, 'name' | 'form' | 'callee' | 'self'> & { focus: Focus };

export function lowerCall(b: Builder, node: ts.CallExpression | ts.NewExpression): Node {
  const imported = lowerImportCall(b, node);
  if (imported) return imported;
  const callee = lowerCallee(b, node.expression);
  const args = node.arguments?.map((arg) => lowerExpression(b, arg)) ?? [];
  if (node.kind === Kind.NewExpression) callee.form = 'new';
  return call(b, callee, args, ts.isOptionalChain(node));
}

export const call = (
  b: Builder,
  { name, form, callee, self, focus }: Callee,
  args: Node[],
  isOptional = false,
): Node => ({
  op: 'call',
  name,
  form,
  callee,
  self,
  args,
  isOptional,
  isUnused: false,
  at: b.place(focus),
});

export const superCallee = (b: Builder, focus: Focus): Callee => ({
  name: 'super',
  form: 'super',
  callee: b.read('super'),
  self: b.read('this'),
  focus,
});

function lowerCallee(b: Builder, wrapped: ts.Expression): Callee {
  let node = unwrap(wrapped);
  // Compilers write an imported function's call as `(0, module.name)(…)`.
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === Kind.CommaToken && ts.isNumericLiteral(node.left))
    node = unwrap(node.right);
  if (node.kind === Kind.SuperKeyword) return superCallee(b, node);
  if (node.kind === Kind.ImportKeyword)
    return { name: 'import', form: 'plain', callee: b.read('import'), self: undefined, focus: node };
  const callee = lowerExpression(b, node);
  if (callee.op !== 'load')
    return { name: ts.isIdentifier(node) ? node.text : '', form: 'plain', callee, self: undefined, focus: node };
  const isInherited = (node as ts.AccessExpression).expression.kind === Kind.SuperKeyword;
  const focus = ts.isPropertyAccessExpression(node) ? node.name : node;
  return { name: nameFor(callee.key), form: 'method', callee, self: isInherited ? b.read('this') : undefined, focus };
}

function lowerImportCall(b: Builder, node: ts.CallExpression | ts.NewExpression): Node | undefined {
  const { expression } = node;
  const specifier = node.arguments?.[0];
  if (!specifier || !ts.isStringLiteralLike(specifier)) return undefined;
  const isRequire = ts.isIdentifier(expression) && REQUIRE.test(expression.text);
  if (isRequire || expression.kind === Kind.ImportKeyword) b.unit.imports.add(specifier.text);
  // A bundle gives its modules a `require` of its own, as a parameter.
  const binding = isRequire ? b.lookUp(expression.text) : undefined;
  const isOwn = binding && binding.index < binding.owner.fn.params.length;
  return isRequire && !isOwn ? { op: 'import', specifier: specifier.text } : undefined;
}

export function lowerTaggedTemplate(b: Builder, { tag, template }: ts.TaggedTemplateExpression): Node {
  const rawText = (part: ts.TemplateLiteralLikeNode): string => part.rawText ?? part.text;
  const callee = lowerCallee(b, tag);
  const isPlain = !ts.isTemplateExpression(template);
  if (callee.name === 'raw') return isPlain ? constant(rawText(template)) : lowerTemplate(b, template, rawText);
  const spans = isPlain ? [] : template.templateSpans;
  const parts = [isPlain ? template : template.head, ...spans.map(({ literal }) => literal)];
  const strings: Node = { op: 'array', items: parts.map(({ text }) => constant(text)), at: b.place(template) };
  return call(b, callee, [strings, ...spans.map((span) => lowerExpression(b, span.expression))]);
}

/** `<Page title={x} />` is the call `Page({ title: x })`, which is what rendering on a server comes to. */
export function lowerJsx(b: Builder, node: ts.JsxElement | ts.JsxSelfClosingElement | ts.JsxFragment): Node {
  const valueOf = (inner: ts.JsxChild | ts.JsxAttributeValue): Node => {
    if (ts.isJsxText(inner)) return UNDEFINED;
    const expression = ts.isJsxExpression(inner) ? inner.expression : inner;
    return expression ? lowerExpression(b, expression) : UNDEFINED;
  };
  const children = ts.isJsxSelfClosingElement(node) ? [] : node.children.filter((child) => !ts.isJsxText(child));
  const members: (Member | Spread)[] = [member(b, 'children', sequence(children.map(valueOf)), node)];
  const props: Node = { op: 'object', members, at: b.place(node) };
  if (ts.isJsxFragment(node)) return props;
  const { tagName, attributes } = ts.isJsxElement(node) ? node.openingElement : node;
  for (const attribute of attributes.properties)
    if (ts.isJsxSpreadAttribute(attribute))
      members.push({ op: 'spread', value: lowerExpression(b, attribute.expression), at: b.place(attribute) });
    else if (attribute.initializer)
      members.push(member(b, attribute.name.getText(b.unit.source), valueOf(attribute.initializer), attribute));
  const isMarkup = ts.isJsxNamespacedName(tagName) || (ts.isIdentifier(tagName) && /^[a-z]/.test(tagName.text));
  return isMarkup ? props : call(b, lowerCallee(b, tagName), [props]);
}
