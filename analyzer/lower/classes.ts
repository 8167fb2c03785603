import type { Key, Member, Node } from '../ir.js';
import { keyNamed, load, store } from './assignments.js';
import { Builder, sequence, UNDEFINED } from './builder.js';
import { call, superCallee } from './calls.js';
import { lowerExpression } from './expressions.js';
import { hasModifier, lowerParameters, noteType } from './functions.js';
import { lowerMethod, nameFor } from './literals.js';
import { lowerBody, lowerStatement } from './statements.js';
import { Kind, ts } from '../typescript.js';

/** Declared, and never assigned, in the scope of a class's static members. */
const IN_STATIC = 'static ';

export function lowerClass(b: Builder, node: ts.ClassLikeDeclaration, fallbackName: string): Node {
  const heritage = node.heritageClauses?.find(({ token }) => token === Kind.ExtendsKeyword)?.types[0];
  const base = heritage ? lowerExpression(b, heritage.expression) : UNDEFINED;
  return b.block(() => {
    const define = (name: string, value: Node): Node => (b.declare(name), b.write(name, value, true, node));
    const start = define('super', base);
    if (node.name) b.declare(node.name.text);
    const id = lowerConstructor(b, node, node.name?.text ?? fallbackName, heritage !== undefined);
    const methods = methodsOf(
      b,
      node.members.filter((member) => !isStatic(member)),
    );
    const [statics] = b.inScope(() => (b.declare(IN_STATIC), methodsOf(b, node.members.filter(isStatic))));
    const made: Node = { op: 'class', id, parent: heritage && b.read('super'), methods, statics };
    const named = define('this', node.name ? define(node.name.text, made) : made);
    const owner = b.read('this');
    const fields = node.members.flatMap((member) => {
      if (ts.isClassStaticBlockDeclaration(member)) return lowerStatement(b, member.body);
      return isStatic(member) ? lowerField(b, member) : [];
    });
    const decorators = node.members.flatMap((member) => decorateMember(b, member, owner));
    return [start, named, ...fields, ...decorators, decorate(b, node, owner, undefined)[0] ?? owner];
  });
}

/** What `super.name` reads from. */
export function superOf(b: Builder, node: ts.Node): Node {
  const [parent, marker] = [b.lookUp('super'), b.lookUp(IN_STATIC)];
  const isInStatic = parent && marker?.owner === parent.owner && marker.index > parent.index;
  return isInStatic ? b.read('super') : load(b, b.read('super'), 'prototype', node);
}

const isStatic = (member: ts.ClassElement): boolean => hasModifier(member, Kind.StaticKeyword);

const methodsOf = (b: Builder, members: ts.ClassElement[]): Member[] =>
  members.flatMap((member) =>
    (ts.isMethodDeclaration(member) || ts.isAccessor(member)) && member.body ? lowerMethod(b, member) : [],
  );

function lowerConstructor(outer: Builder, node: ts.ClassLikeDeclaration, name: string, isDerived: boolean): number {
  const b = new Builder(outer.unit, name, 'class', node.name ?? node, outer);
  const written = node.members.filter(ts.isConstructorDeclaration).find(({ body }) => body);
  const prologue = lowerParameters(b, written?.parameters ?? []);
  const properties = (written?.parameters ?? []).flatMap(({ name: field, modifiers }) =>
    modifiers?.some(ts.isModifier) && ts.isIdentifier(field)
      ? store(b, b.read('this'), field.text, b.read(field.text), field)
      : [],
  );
  const fields = node.members.flatMap((member) => (isStatic(member) ? [] : lowerField(b, member)));
  const body = lowerBody(b, written?.body?.statements ?? []);
  if (!written && isDerived)
    body.push(call(b, superCallee(b, node), [{ op: 'spread', value: b.read('arguments'), at: b.place(node) }]));
  const afterSuper = body.findIndex((statement) => statement.op === 'call' && statement.form === 'super') + 1;
  b.fn.body = sequence([...prologue, ...body.toSpliced(afterSuper, 0, ...properties, ...fields)]);
  return b.id;
}

function lowerField(b: Builder, member: ts.ClassElement): Node[] {
  if (!ts.isPropertyDeclaration(member)) return [];
  const key = keyNamed(b, member.name);
  if (member.initializer)
    return [store(b, b.read('this'), key, lowerExpression(b, member.initializer, nameFor(key)), member.name)];
  if (typeof key === 'string' && !isStatic(member)) noteType(b, key, member.type);
  return [];
}

/** In the order in which the compiler applies them: a member's parameters, and then the member. */
function decorateMember(b: Builder, member: ts.ClassElement, owner: Node): Node[] {
  const parameters = ts.isFunctionLike(member) ? member.parameters : [];
  if (![member, ...parameters].some((node) => decoratorsOf(node).length > 0)) return [];
  const key = member.name && keyNamed(b, member.name);
  const target = key === undefined || isStatic(member) ? owner : load(b, owner, 'prototype', member);
  return [
    ...parameters.flatMap((parameter, param) => decorate(b, parameter, target, key, param)),
    ...decorate(b, member, target, key),
  ];
}

const decoratorsOf = (node: ts.Node): readonly ts.Decorator[] =>
  (ts.canHaveDecorators(node) && ts.getDecorators(node)) || [];

function decorate(b: Builder, node: ts.Node, target: Node, member: Key | undefined, param?: number): Node[] {
  const written = decoratorsOf(node).map(({ expression }) => expression);
  if (written.length === 0) return [];
  const decorators = written.map((expression) => lowerExpression(b, expression));
  return [{ op: 'decorate', decorators, target, member, param, at: b.place(written[0]) }];
}
