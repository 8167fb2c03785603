import type { Node } from '../ir.js';
import { assign, boundNames, keyNamed, store } from './assignments.js';
import { constant, sequence, UNDEFINED } from './builder.js';
import type { Builder, JumpTarget } from './builder.js';
import { lowerClass } from './classes.js';
import { lowerExpression } from './expressions.js';
import { hasModifier, lowerFunction } from './functions.js';
import { lowerLoop } from './loops.js';
import { lowerNamespace } from './modules.js';
import { Kind, ts } from '../typescript.js';

/** A function's or a file's statements. `between` runs once the names are declared, and goes after the hoisted functions. */
export function lowerBody(b: Builder, statements: readonly ts.Statement[], between?: () => Node[]): Node[] {
  for (const statement of statements) {
    if (!ts.isExpressionStatement(statement) || !ts.isStringLiteral(statement.expression)) break;
    b.fn.directives.push(statement.expression.text);
  }
  for (const statement of statements) hoistVars(b, statement);
  return lowerStatements(b, statements, between);
}

export function lowerStatements(b: Builder, statements: readonly ts.Statement[], between?: () => Node[]): Node[] {
  const hoisted = hoist(b, statements);
  const rest = statements.map((statement) => lowerStatement(b, statement)).filter((node) => node.op !== 'const');
  return [...hoisted, ...(between?.() ?? []), ...rest];
}

export function lowerStatement(b: Builder, node: ts.Statement, label?: string): Node {
  b.descend();
  const lowered = LOWERINGS[node.kind]?.(b, node as never, label) ?? UNDEFINED;
  b.unit.depth--;
  return lowered;
}

const optional = (b: Builder, node: ts.Expression | undefined): Node => (node ? lowerExpression(b, node) : UNDEFINED);

const LOWERINGS: Partial<Record<ts.SyntaxKind, (b: Builder, node: never, label?: string) => Node>> = {
  [Kind.ExpressionStatement]: (b, node: ts.ExpressionStatement) => unused(lowerExpression(b, node.expression)),
  [Kind.VariableStatement]: (b, node: ts.VariableStatement) =>
    isAmbient(node) ? UNDEFINED : lowerDeclarations(b, node.declarationList),
  [Kind.Block]: (b, node: ts.Block) => b.block(() => lowerStatements(b, node.statements)),
  [Kind.WithStatement]: (b, node: ts.WithStatement) => lowerStatement(b, node.statement),
  [Kind.IfStatement]: (b, { expression, thenStatement, elseStatement }: ts.IfStatement) => ({
    op: 'if',
    test: lowerExpression(b, expression),
    then: lowerStatement(b, thenStatement),
    otherwise: elseStatement ? lowerStatement(b, elseStatement) : UNDEFINED,
  }),
  [Kind.SwitchStatement]: lowerSwitch,
  [Kind.TryStatement]: lowerTry,
  [Kind.ForStatement]: lowerLoop,
  [Kind.ForInStatement]: lowerLoop,
  [Kind.ForOfStatement]: lowerLoop,
  [Kind.WhileStatement]: lowerLoop,
  [Kind.DoStatement]: lowerLoop,
  [Kind.LabeledStatement]: (b, { label, statement }: ts.LabeledStatement) =>
    ts.isIterationStatement(statement, false)
      ? lowerStatement(b, statement, label.text)
      : labelled(b, { kind: 'block', name: label.text }, () => lowerStatement(b, statement)),
  [Kind.BreakStatement]: lowerJump,
  [Kind.ContinueStatement]: lowerJump,
  [Kind.ReturnStatement]: (b, node: ts.ReturnStatement) => ({ op: 'return', value: optional(b, node.expression) }),
  [Kind.ThrowStatement]: (b, node: ts.ThrowStatement) => ({ op: 'throw', value: optional(b, node.expression) }),
  [Kind.ClassDeclaration]: (b, node: ts.ClassDeclaration) =>
    isAmbient(node) ? UNDEFINED : b.write(declaredName(node), lowerClass(b, node, 'default'), true, node),
  [Kind.ExportAssignment]: (b, node: ts.ExportAssignment) => {
    const value = lowerExpression(b, node.expression, 'default');
    return node.isExportEquals
      ? store(b, b.read('module'), 'exports', value, node)
      : b.write('default', value, true, node);
  },
  [Kind.EnumDeclaration]: lowerEnum,
  [Kind.ModuleDeclaration]: (b, node) => (isAmbient(node) ? UNDEFINED : lowerNamespace(b, node)),
};

/** Most statements are these, which declare nothing and hold no statement. */
const PLAIN = new Set([Kind.ExpressionStatement, Kind.ReturnStatement, Kind.ThrowStatement]);

const isAmbient = (node: ts.Node): boolean => hasModifier(node, Kind.DeclareKeyword);
export const isVar = (list: ts.VariableDeclarationList): boolean => !(list.flags & ts.NodeFlags.BlockScoped);
const declaredName = (node: ts.DeclarationStatement): string => node.name?.text ?? 'default';

function unused(node: Node): Node {
  const inner = node.op === 'await' ? node.value : node;
  if (inner.op === 'call') inner.isUnused = true;
  return node;
}

export function lowerDeclarations(b: Builder, list: ts.VariableDeclarationList): Node {
  const declares = !isVar(list);
  return sequence(
    list.declarations.flatMap(({ name, initializer }) => {
      if (!initializer) return declares ? assign(b, name, UNDEFINED, true) : [];
      return assign(b, name, lowerExpression(b, initializer, ts.isIdentifier(name) ? name.text : ''), declares);
    }),
  );
}

/** The variables that a statement declares; what is exported by default without a name is called `default`. */
export function declaredNames(node: ts.Statement): string[] {
  if (PLAIN.has(node.kind) || isAmbient(node)) return [];
  if (ts.isVariableStatement(node)) return node.declarationList.declarations.flatMap(({ name }) => boundNames(name));
  if (ts.isExportAssignment(node)) return node.isExportEquals ? [] : ['default'];
  const isNamed =
    ts.isFunctionDeclaration(node) ||
    ts.isClassDeclaration(node) ||
    ts.isEnumDeclaration(node) ||
    ts.isModuleDeclaration(node);
  return isNamed ? [declaredName(node)] : [];
}

function hoistVars(b: Builder, node: ts.Node): void {
  if (PLAIN.has(node.kind) || isAmbient(node)) return;
  if (ts.isVariableDeclarationList(node)) {
    if (isVar(node)) for (const { name } of node.declarations) boundNames(name).forEach((bound) => b.declare(bound));
  } else if (!ts.isExpression(node) && !ts.isFunctionLike(node) && !ts.isClassLike(node))
    node.forEachChild((child) => hoistVars(b, child));
}

/** Declares a block's names, and gives the code that makes its functions. */
function hoist(b: Builder, statements: readonly ts.Statement[]): Node[] {
  for (const statement of statements)
    if (!ts.isVariableStatement(statement) || !isVar(statement.declarationList))
      for (const name of declaredNames(statement)) b.declare(name);
  return statements
    .filter(ts.isFunctionDeclaration)
    .filter(({ body }) => body)
    .map((node) => b.write(declaredName(node), lowerFunction(b, node, declaredName(node)), true, node));
}

function lowerTry(b: Builder, { tryBlock, catchClause, finallyBlock }: ts.TryStatement): Node {
  const body = lowerStatement(b, tryBlock);
  const caught = catchClause?.variableDeclaration?.name;
  const error = caught && b.temporary();
  const handler =
    catchClause &&
    b.block(() => {
      for (const name of caught ? boundNames(caught) : []) b.declare(name);
      return [...(caught && error ? [assign(b, caught, error, true)] : []), lowerStatement(b, catchClause.block)];
    });
  return { op: 'try', body, error, handler, last: finallyBlock && lowerStatement(b, finallyBlock) };
}

function lowerSwitch(b: Builder, { expression, caseBlock: { clauses } }: ts.SwitchStatement): Node {
  const lowerClauses = (left: Node): Node => ({
    op: 'switch',
    clauses: clauses.map((clause) => ({
      test: ts.isCaseClause(clause)
        ? { op: 'binary', operator: '===', left, right: lowerExpression(b, clause.expression), at: b.place(clause) }
        : undefined,
      body: sequence(clause.statements.map((statement) => lowerStatement(b, statement))),
    })),
  });
  return b.keeping(lowerExpression(b, expression), (subject) => [
    b.block(() => [
      ...hoist(
        b,
        clauses.flatMap(({ statements }) => statements),
      ),
      labelled(b, { kind: 'switch', name: undefined }, () => lowerClauses(subject)),
    ]),
  ]);
}

function labelled(b: Builder, target: JumpTarget, lower: () => Node): Node {
  b.targets.push(target);
  const body = lower();
  b.targets.pop();
  return target.breaks === undefined ? body : { op: 'labelled', label: target.breaks, body };
}

function lowerJump(b: Builder, node: ts.BreakOrContinueStatement): Node {
  const breaks = ts.isBreakStatement(node);
  const target = b.targets.findLast(({ kind, name }) =>
    node.label ? name === node.label.text : kind === 'loop' || (breaks && kind === 'switch'),
  );
  if (!target) return UNDEFINED;
  return { op: 'jump', label: breaks ? (target.breaks ??= b.label()) : (target.continues ??= b.label()) };
}

function lowerEnum(b: Builder, node: ts.EnumDeclaration): Node {
  if (isAmbient(node)) return UNDEFINED;
  const made = b.write(node.name.text, { op: 'object', members: [], at: b.place(node.name) }, true, node);
  let next = 0;
  const members = node.members.map(({ name, initializer }) => {
    const value = initializer ? lowerExpression(b, initializer) : constant(next);
    if (value.op === 'const' && typeof value.value === 'number') next = value.value + 1;
    return store(b, b.read(node.name.text), keyNamed(b, name), value, name);
  });
  return sequence([made, ...members]);
}
