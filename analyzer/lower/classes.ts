import { UNDEFINED } from '../ir.js';
import type { ValueId } from '../ir.js';
import { fieldNamed, loadField, storeField } from './assignments.js';
import type { Builder } from './builder.js';
import { lowerExpression } from './expressions.js';
import { declareReceiver, lowerAccessor, lowerFunction, lowerParameters, noteType, openFunction } from './functions.js';
import { lowerBody, lowerStatement } from './statements.js';
import { ts } from './typescript.js';

type Decorated = { member?: string; method?: ValueId; param?: number };

/** A class is its constructor, with the methods stored on its prototype. */
export function lowerClass(b: Builder, node: ts.ClassLikeDeclaration, fallbackName: string): ValueId {
  const heritage = node.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
  const parent = heritage ? lowerExpression(b, heritage.expression) : UNDEFINED;
  let owner = UNDEFINED;
  b.variables.inBlock(() => {
    let constructor;
    [owner, constructor] = openFunction(b, node.name?.text ?? fallbackName, node.name ?? node);
    if (node.name) b.variables.declare(node.name.text).initial = owner;
    b.variables.declare('super').initial = parent;
    b.variables.declare('this').initial = owner;
    fillConstructor(constructor, node, parent !== UNDEFINED);

    const prototype = b.load(owner, 'prototype');
    for (const member of node.members) lowerMember(b, member, owner, prototype);
    if (parent !== UNDEFINED) {
      b.emit({ op: 'inherit', object: owner, parent });
      b.emit({ op: 'inherit', object: prototype, parent: b.load(parent, 'prototype') });
    }
    decorate(b, node, owner, {});
  });
  b.variables.lowerPendingBodies();
  return owner;
}

function fillConstructor(b: Builder, node: ts.ClassLikeDeclaration, extendsAnother: boolean): void {
  const written = node.members.filter(ts.isConstructorDeclaration).find(({ body }) => body);
  b.fn.isClass = true;
  declareReceiver(b, node.name ?? node);
  lowerParameters(b, written?.parameters ?? []);
  const self = b.variables.read('this');
  for (const { name, modifiers } of written?.parameters ?? [])
    if (modifiers?.some(ts.isModifier) && ts.isIdentifier(name))
      b.store(self, name.text, b.variables.read(name.text), name);
  if (!written && extendsAnother) {
    const args = [b.variables.read('arguments')];
    b.call({ name: 'super', callee: b.variables.read('super'), receiver: self, focus: node }, args, 0);
  }
  for (const member of node.members) if (!isStatic(member)) lowerField(b, member, self);
  lowerBody(b, written?.body?.statements ?? []);
}

function lowerMember(b: Builder, member: ts.ClassElement, owner: ValueId, prototype: ValueId): void {
  if (ts.isClassStaticBlockDeclaration(member)) return lowerStatement(b, member.body);
  if (isStatic(member)) lowerField(b, member, owner);
  const decorated: Decorated = { member: member.name && ts.isMemberName(member.name) ? member.name.text : undefined };
  if (ts.isMethodDeclaration(member) && member.body) {
    const field = fieldNamed(b, member.name);
    decorated.method = lowerFunction(b, member, field.key);
    storeField(b, isStatic(member) ? owner : prototype, field, decorated.method, member.name);
  }
  decorate(b, member, owner, decorated);
  if (ts.isFunctionLike(member))
    member.parameters.forEach((parameter, param) => decorate(b, parameter, owner, { ...decorated, param }));
}

function lowerField(b: Builder, member: ts.ClassElement, object: ValueId): void {
  if (ts.isAccessor(member) && member.body) lowerAccessor(b, object, member);
  if (!ts.isPropertyDeclaration(member)) return;
  const field = fieldNamed(b, member.name);
  if (member.initializer) storeField(b, object, field, lowerExpression(b, member.initializer, field.key), member.name);
  else if (member.type && ts.isTypeReferenceNode(member.type)) {
    const value = loadField(b, object, field, member.name);
    noteType(b, value, member.type);
    b.store(object, field.key, value, member.name);
  }
}

function decorate(b: Builder, node: ts.Node, owner: ValueId, what: Decorated): void {
  for (const { expression } of (ts.canHaveDecorators(node) && ts.getDecorators(node)) || [])
    b.emit({ op: 'decorate', decorator: lowerExpression(b, expression), owner, ...what }, expression);
}

export const hasModifier = (node: ts.Node, kind: ts.SyntaxKind): boolean =>
  ts.canHaveModifiers(node) && (node.modifiers?.some((modifier) => modifier.kind === kind) ?? false);

const isStatic = (member: ts.ClassElement): boolean => hasModifier(member, ts.SyntaxKind.StaticKeyword);
