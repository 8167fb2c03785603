import { UNDEFINED } from '../ir.js';
import type { ValueId } from '../ir.js';
import { assign, boundNames, fieldNamed } from './assignments.js';
import type { Branch, Builder, JumpTarget } from './builder.js';
import { lowerBundleTable } from './bundles.js';
import { lowerClass } from './classes.js';
import { lowerExpression } from './expressions.js';
import { fillFunction, openFunction } from './functions.js';
import { lowerLoop, noteLoopExit } from './loops.js';
import { lowerImports, lowerNamespace } from './modules.js';
import { Kind, ts } from './typescript.js';

/** A function's or a file's statements. */
export function lowerBody(b: Builder, statements: readonly ts.Statement[]): void {
  for (const statement of statements) {
    if (!ts.isExpressionStatement(statement) || !ts.isStringLiteral(statement.expression)) break;
    b.fn.directives.push(statement.expression.text);
  }
  statements.forEach((statement) => hoistVars(b, statement));
  lowerStatements(b, statements);
  b.finishWith(UNDEFINED);
}

export function lowerStatements(b: Builder, statements: readonly ts.Statement[]): void {
  const declaring = statements.filter(({ kind }) => !PLAIN.has(kind));
  const functions: string[] = [];
  for (const statement of declaring) functions.push(...hoistDeclaration(b, statement));
  lowerImports(b, declaring);
  for (const statement of statements) lowerStatement(b, statement);
  for (const name of functions) b.variables.read(name);
}

export function lowerStatement(b: Builder, node: ts.Statement, label?: string): void {
  b.descend();
  LOWERINGS[node.kind]?.(b, node as never, label);
  b.unit.depth--;
}

const LOWERINGS: Partial<Record<ts.SyntaxKind, (b: Builder, node: never, label?: string) => void>> = {
  [Kind.ExpressionStatement]: (b, node: ts.ExpressionStatement) =>
    assumeReturned(b, lowerExpression(b, node.expression)),
  [Kind.VariableStatement]: (b, node: ts.VariableStatement) => lowerDeclarations(b, node.declarationList),
  [Kind.Block]: (b, node: ts.Block) => b.variables.inBlock(() => lowerStatements(b, node.statements)),
  [Kind.WithStatement]: (b, node: ts.WithStatement) => lowerStatement(b, node.statement),

  [Kind.IfStatement]: lowerIf,
  [Kind.SwitchStatement]: (b, node) => b.variables.inBlock(() => lowerSwitch(b, node)),
  [Kind.TryStatement]: lowerTry,
  [Kind.ForStatement]: lowerLoop,
  [Kind.ForInStatement]: lowerLoop,
  [Kind.ForOfStatement]: lowerLoop,
  [Kind.WhileStatement]: lowerLoop,
  [Kind.DoStatement]: lowerLoop,
  [Kind.LabeledStatement]: lowerLabelled,
  [Kind.BreakStatement]: lowerJump,
  [Kind.ContinueStatement]: lowerJump,
  [Kind.ReturnStatement]: lowerExit,
  [Kind.ThrowStatement]: lowerExit,

  [Kind.ClassDeclaration]: (b, node) => b.variables.write(declaredName(node), lowerClass(b, node, 'default')),
  [Kind.ExportAssignment]: (b, node: ts.ExportAssignment) =>
    b.variables.write('default', lowerExpression(b, node.expression, 'default')),
  [Kind.EnumDeclaration]: lowerEnum,
  [Kind.ModuleDeclaration]: lowerNamespace,
};

/** Most statements are these, which declare nothing and hold no statement. */
const PLAIN = new Set([Kind.ExpressionStatement, Kind.ReturnStatement, Kind.ThrowStatement]);

export function lowerDeclarations(b: Builder, { declarations }: ts.VariableDeclarationList): void {
  for (const { name, initializer } of declarations) {
    if (!initializer) continue;
    const text = ts.isIdentifier(name) ? name.text : '';
    const value = lowerBundleTable(b, text, initializer) ?? lowerExpression(b, initializer, text);
    assumeReturned(b, value);
    assign(b, name, value);
  }
}

/** The variables that a statement declares; what is exported by default without a name is called `default`. */
export function declaredNames(node: ts.Statement): string[] {
  if (ts.isVariableStatement(node)) return node.declarationList.declarations.flatMap(({ name }) => boundNames(name));
  if (ts.isExportAssignment(node)) return ['default'];
  const isNamed =
    ts.isFunctionDeclaration(node) ||
    ts.isClassDeclaration(node) ||
    ts.isEnumDeclaration(node) ||
    ts.isModuleDeclaration(node);
  return isNamed ? [declaredName(node)] : [];
}

const declaredName = (node: ts.DeclarationStatement): string => node.name?.text ?? 'default';

export const isVar = (list: ts.VariableDeclarationList): boolean => !(list.flags & ts.NodeFlags.BlockScoped);

function hoistVars(b: Builder, node: ts.Node): void {
  if (PLAIN.has(node.kind)) return;
  if (ts.isVariableDeclarationList(node)) {
    if (isVar(node)) for (const { name } of node.declarations) boundNames(name).forEach((v) => b.variables.declare(v));
  } else if (!ts.isExpression(node) && !ts.isFunctionLike(node) && !ts.isClassLike(node))
    node.forEachChild((child) => hoistVars(b, child));
}

/**
 * Returns the names of declared functions. Each is lowered at its first use, not where it is hoisted to,
 * so that it captures its variables as they are by then: checked, and cleaned.
 */
function hoistDeclaration(b: Builder, node: ts.Statement): string[] {
  if (ts.isVariableStatement(node) && isVar(node.declarationList)) return [];
  const variables = declaredNames(node).map((name) => b.variables.declare(name));
  const [variable] = variables;
  if (!variable || !ts.isFunctionDeclaration(node) || !node.body) return [];
  const { scope } = b.variables;
  variable.lazily = (): ValueId => {
    const [closure, inner] = openFunction(b, variable.name, node.name ?? node, scope);
    b.variables.pendingBodies.push(() => fillFunction(inner, node));
    return closure;
  };
  return [variable.name];
}

/** A call that throws on bad input, or always, as `notFound()` does, guards all that follows it. */
function assumeReturned(b: Builder, value: ValueId): void {
  const made = b.instruction(value);
  if (made.op === 'await') assumeReturned(b, made.value);
  else if (made.op === 'call' && (made.args.length > 0 || made.receiver === undefined || made.name === 'throw'))
    b.assume('returned', value);
}

function lowerExit(b: Builder, node: ts.ReturnStatement | ts.ThrowStatement): void {
  const value = node.expression ? lowerExpression(b, node.expression) : UNDEFINED;
  noteLoopExit(b);
  if (ts.isReturnStatement(node)) b.finishWith(value);
  b.dead = true;
}

function lowerIf(b: Builder, { expression, thenStatement, elseStatement }: ts.IfStatement): void {
  const test = lowerExpression(b, expression);
  const fork = b.fork();
  const side = (kind: 'truthy' | 'falsy', statement?: ts.Statement): Branch[] =>
    b.branch(fork, () => {
      b.assume(kind, test);
      if (statement) lowerStatement(b, statement);
    });
  b.join(fork, [...side('truthy', thenStatement), ...side('falsy', elseStatement)]);
}

function lowerTry(b: Builder, { tryBlock, catchClause, finallyBlock }: ts.TryStatement): void {
  const fork = b.fork();
  const ends = b.branch(fork, () => lowerStatement(b, tryBlock));
  if (catchClause) {
    const caught = catchClause.variableDeclaration;
    const lowerCatch = (): void => {
      if (caught) boundNames(caught.name).forEach((name) => b.variables.declare(name));
      lowerStatement(b, catchClause.block);
    };
    ends.push(...b.branch(fork, () => b.variables.inBlock(lowerCatch)));
  }
  b.join(fork, ends);
  if (finallyBlock) lowerStatement(b, finallyBlock);
}

function lowerSwitch(b: Builder, { expression, caseBlock: { clauses } }: ts.SwitchStatement): void {
  const left = lowerExpression(b, expression);
  const functions = clauses.flatMap(({ statements }) => statements.flatMap((node) => hoistDeclaration(b, node)));
  withTarget(b, 'switch', undefined, ({ fork, breaks }) => {
    if (!clauses.some(ts.isDefaultClause)) breaks.push(...b.branchSince(fork));
    let fallingThrough: Branch[] = [];
    for (const clause of clauses) {
      const entering = b.branch(fork, () => {
        if (!ts.isCaseClause(clause)) return;
        const right = lowerExpression(b, clause.expression);
        b.assume('truthy', b.emit({ op: 'binary', operator: '===', left, right }));
      });
      b.join(fork, [...entering, ...fallingThrough]);
      fallingThrough = b.branch(fork, () => clause.statements.forEach((node) => lowerStatement(b, node)));
    }
    return fallingThrough;
  });
  for (const name of functions) b.variables.read(name);
}

function lowerLabelled(b: Builder, { label, statement }: ts.LabeledStatement): void {
  if (ts.isIterationStatement(statement, false)) lowerStatement(b, statement, label.text);
  else withTarget(b, 'block', label.text, ({ fork }) => b.branch(fork, () => lowerStatement(b, statement)));
}

/** Lowers a statement that `break` can leave; `lower` returns the branches that reach its end. */
export function withTarget(
  b: Builder,
  kind: JumpTarget['kind'],
  label: string | undefined,
  lower: (target: JumpTarget) => Branch[],
): void {
  const target: JumpTarget = { kind, label, fork: b.fork(), breaks: [], continues: [] };
  b.targets.push(target);
  const ends = lower(target);
  b.targets.pop();
  b.join(target.fork, [...ends, ...target.breaks]);
}

function lowerJump(b: Builder, node: ts.BreakOrContinueStatement): void {
  const breaks = ts.isBreakStatement(node);
  const target = b.targets.findLast(({ kind, label }) =>
    node.label ? label === node.label.text : kind === 'loop' || (breaks && kind === 'switch'),
  );
  if (target) (breaks ? target.breaks : target.continues).push(...b.branchSince(target.fork));
  if (breaks && target?.kind === 'loop') noteLoopExit(b);
  b.dead = true;
}

function lowerEnum(b: Builder, node: ts.EnumDeclaration): void {
  const object = b.emit({ op: 'object', isArray: false }, node.name);
  node.members.forEach(({ name, initializer }, position) => {
    const value = initializer ? lowerExpression(b, initializer) : b.constant(position);
    b.store(object, fieldNamed(b, name).key, value, name);
  });
  b.variables.write(node.name.text, object);
}
