import type { Node } from '../ir.js';
import { assign, boundNames } from './assignments.js';
import { sequence } from './builder.js';
import type { Builder, Focus, JumpTarget } from './builder.js';
import { lowerExpression, noteAwait } from './expressions.js';
import { isVar, lowerDeclarations, lowerStatement } from './statements.js';
import { ts } from '../typescript.js';

export function lowerLoop(b: Builder, node: ts.IterationStatement, name?: string): Node {
  const target: JumpTarget = { kind: 'loop', name };
  const isForEach = ts.isForInStatement(node) || ts.isForOfStatement(node);
  const over = isForEach ? lowerExpression(b, node.expression) : undefined;
  const [items, fresh] = b.inScope((): Node[] => {
    const { initializer } = node as Partial<ts.ForStatement>;
    if (initializer && ts.isVariableDeclarationList(initializer) && !isVar(initializer))
      for (const bound of initializer.declarations.flatMap((one) => boundNames(one.name))) b.declare(bound);
    const head = isForEach ? [] : lowerHead(b, initializer);
    b.targets.push(target);
    const loop = isForEach && over ? lowerEach(b, node, over, target) : lowerRounds(b, node, target);
    b.targets.pop();
    return [...head, loop];
  });
  Object.assign(items.at(-1) ?? {}, { fresh });
  return fresh.length > 0 ? { op: 'block', items, fresh } : sequence(items);
}

function lowerHead(b: Builder, initializer: ts.ForInitializer | undefined): Node[] {
  if (!initializer) return [];
  return [
    ts.isVariableDeclarationList(initializer) ? lowerDeclarations(b, initializer) : lowerExpression(b, initializer),
  ];
}

function lowerEach(b: Builder, node: ts.ForInOrOfStatement, over: Node, target: JumpTarget): Node {
  if (ts.isForOfStatement(node) && node.awaitModifier) noteAwait(b);
  const { initializer } = node;
  const item = b.temporary();
  const isDeclared = ts.isVariableDeclarationList(initializer);
  const name = isDeclared ? initializer.declarations[0]?.name : initializer;
  const binding = name ? [assign(b, name, item, isDeclared && !isVar(initializer))] : [];
  const body = sequence([...binding, lowerStatement(b, node.statement)]);
  const { breaks, continues, awaits = false } = target;
  const overKeys = ts.isForInStatement(node);
  return { op: 'each', over, overKeys, item, body, breaks, continues, awaits, fresh: [], at: keywordOf(b, node) };
}

function lowerRounds(b: Builder, node: ts.IterationStatement, target: JumpTarget): Node {
  const isFor = ts.isForStatement(node);
  const condition = isFor ? node.condition : (node as ts.WhileStatement).expression;
  const test = condition && lowerExpression(b, condition);
  const body = lowerStatement(b, node.statement);
  const update = isFor && node.incrementor ? lowerExpression(b, node.incrementor) : undefined;
  const { breaks, continues, awaits = false } = target;
  const testsFirst = !ts.isDoStatement(node);
  return { op: 'loop', test, body, update, testsFirst, breaks, continues, awaits, fresh: [], at: keywordOf(b, node) };
}

/** The compiler's `getFirstToken` would scan the whole statement again. */
function keywordOf(b: Builder, node: ts.IterationStatement): number {
  const start = node.getStart(b.unit.source);
  const keyword = ts.isWhileStatement(node) ? 'while' : ts.isDoStatement(node) ? 'do' : 'for';
  const focus: Focus = { getStart: () => start, end: start + keyword.length };
  return b.place(focus);
}
