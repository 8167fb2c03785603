import { ELEMENT, KEY } from '../ir.js';
import type { Guarded, InstructionOf, ValueId } from '../ir.js';
import { assign, boundNames } from './assignments.js';
import type { Branch, Builder, Focus, JumpTarget } from './builder.js';
import { lowerExpression } from './expressions.js';
import { isVar, lowerDeclarations, lowerStatement, withTarget } from './statements.js';
import { Kind, ts } from './typescript.js';
import { currentOf } from './variables.js';
import type { Slot } from './variables.js';

export function lowerLoop(b: Builder, node: ts.IterationStatement, label?: string): void {
  b.variables.inBlock(() => {
    const over = lowerLoopHead(b, node);
    const outer = b.loop;
    b.loop = b.emit({ op: 'loop', over, exits: [] }, keywordOf(b, node));
    const carried = carryVariables(b, node);
    withTarget(b, 'loop', label, (target) => lowerRounds(b, node, target, carried));
    b.loop = outer;
  });
}

/** The compiler's `getFirstToken` would scan the whole statement again. */
function keywordOf(b: Builder, node: ts.IterationStatement): Focus {
  const start = node.getStart(b.unit.source);
  const keyword = ts.isWhileStatement(node) ? 'while' : ts.isDoStatement(node) ? 'do' : 'for';
  return { getStart: () => start, end: start + keyword.length };
}

export function noteLoopExit(b: Builder): void {
  const loop = b.fn.code[b.loop];
  if (loop?.op === 'loop') loop.exits.push(b.guard);
}

/** Lowers what runs once, and returns the collection that a for-of or for-in goes through. */
function lowerLoopHead(b: Builder, node: ts.IterationStatement): ValueId | undefined {
  if (ts.isWhileStatement(node) || ts.isDoStatement(node)) return undefined;
  const { initializer } = node as ts.ForStatement | ts.ForInOrOfStatement;
  const over = isForEach(node) ? lowerExpression(b, node.expression) : undefined;
  if (initializer && ts.isVariableDeclarationList(initializer)) {
    const declared = isVar(initializer) ? [] : initializer.declarations;
    for (const name of declared.flatMap((declaration) => boundNames(declaration.name))) b.variables.declare(name);
    lowerDeclarations(b, initializer);
  } else if (initializer && over === undefined) lowerExpression(b, initializer);
  return over;
}

/** Returns the branches that leave the loop at its test. */
function lowerRounds(
  b: Builder,
  node: ts.IterationStatement,
  { fork, continues }: JumpTarget,
  carried: Map<Slot, Guarded[]>,
): Branch[] {
  const loop = b.instruction(b.loop) as InstructionOf<'loop'>;
  const leaving: Branch[] = [];
  const check = (condition: ts.Expression | undefined): void => {
    if (!condition) return;
    const test = (loop.test = lowerExpression(b, condition));
    const passed = b.guard;
    b.assume('falsy', test);
    leaving.push(...b.branchSince(fork));
    b.guard = passed;
    b.assume('truthy', test);
  };

  if (isForEach(node) && loop.over !== undefined) {
    leaving.push(...b.branchSince(fork));
    if (ts.isForOfStatement(node) && node.awaitModifier) loop.awaits = true;
    const item = b.load(loop.over, ts.isForInStatement(node) ? KEY : ELEMENT, node.expression);
    const { initializer } = node;
    const target = ts.isVariableDeclarationList(initializer) ? initializer.declarations[0]?.name : initializer;
    if (target) assign(b, target, item);
  } else if (ts.isForStatement(node)) check(node.condition);
  else if (ts.isWhileStatement(node)) check(node.expression);

  lowerStatement(b, node.statement);
  b.join(fork, [...b.branchSince(fork), ...continues]);
  if (ts.isForStatement(node) && node.incrementor) lowerExpression(b, node.incrementor);
  if (ts.isDoStatement(node)) check(node.expression);
  if (!b.dead) for (const [slot, inputs] of carried) inputs.push({ value: currentOf(slot), guard: b.guard });
  return leaving;
}

/** Gives each variable that the loop assigns a phi, whose second input is filled in at the end of the body. */
function carryVariables(b: Builder, node: ts.IterationStatement): Map<Slot, Guarded[]> {
  const carried = new Map<Slot, Guarded[]>();
  for (const name of assignedNames(node)) {
    const variable = b.variables.lookUp(name);
    if (!variable) continue;
    const inputs = [{ value: b.variables.valueOf(variable), guard: b.guard }];
    carried.set(b.variables.rename(variable, b.phi(inputs)), inputs);
  }
  return carried;
}

function assignedNames(loop: ts.IterationStatement): Set<string> {
  const names: string[] = [];
  const pending: ts.Node[] = [loop];
  for (let node; (node = pending.pop());) {
    if (ts.isBinaryExpression(node)) {
      const { kind } = node.operatorToken;
      if (kind >= Kind.FirstAssignment && kind <= Kind.LastAssignment) boundNames(node.left, names);
    } else if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
      if (node.operator === Kind.PlusPlusToken || node.operator === Kind.MinusMinusToken)
        boundNames(node.operand, names);
    }
    if (!ts.isFunctionLike(node)) node.forEachChild((child) => void pending.push(child));
  }
  return new Set(names);
}

const isForEach = (node: ts.Node): node is ts.ForInOrOfStatement =>
  ts.isForInStatement(node) || ts.isForOfStatement(node);
