/** What a file imports, by `import` or by `require`, and how to import more in the same manner. */
import { ts } from '../analyzer/typescript.js';
import { bare, insert, nodesIn, type Edit, type Source } from './source.js';

/** A module, without `node:`, or one of its exports. */
export interface Imported {
  module: string;
  member?: string;
}

interface Binding extends Imported {
  local: string;
  statement: ts.Node;
  /** Its entry in a list of names. */
  element?: ts.Node;
}

const moduleIn = (specifier: ts.Node | undefined): string | undefined =>
  specifier && ts.isStringLiteralLike(specifier) ? specifier.text.replace(/^node:/, '') : undefined;

function required(written: ts.Expression): Imported | undefined {
  const node = bare(written);
  if (ts.isPropertyAccessExpression(node)) {
    const whole = required(node.expression);
    return whole && !whole.member ? { ...whole, member: node.name.text } : undefined;
  }
  const module = ts.isCallExpression(node) && node.expression.getText() === 'require' && moduleIn(node.arguments[0]);
  return module ? { module } : undefined;
}

function bindingsOf(node: ts.Node): Binding[] {
  const named = (elements: readonly (ts.ImportSpecifier | ts.BindingElement)[], module: string): Binding[] =>
    elements.map((element) => {
      const member = (element.propertyName ?? element.name).getText();
      return { module, member, local: element.name.getText(), statement: node, element };
    });
  if (ts.isImportDeclaration(node) && node.importClause && !ts.isTypeOnlyImportDeclaration(node.importClause)) {
    const [module = '', { name, namedBindings: list }] = [moduleIn(node.moduleSpecifier), node.importClause];
    const wholes = [name, list && ts.isNamespaceImport(list) ? list.name : undefined];
    return [
      ...wholes.flatMap((whole) => (whole ? { module, local: whole.text, statement: node } : [])),
      ...(list && ts.isNamedImports(list) ? named(list.elements, module) : []),
    ];
  }
  if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference))
    return [{ module: moduleIn(node.moduleReference.expression) ?? '', local: node.name.text, statement: node }];
  if (!ts.isVariableStatement(node)) return [];
  return node.declarationList.declarations.flatMap(({ name, initializer }) => {
    const imported = initializer && required(initializer);
    if (!imported) return [];
    if (ts.isIdentifier(name)) return { ...imported, local: name.text, statement: node };
    return ts.isObjectBindingPattern(name) && !imported.member ? named(name.elements, imported.module) : [];
  });
}

export class Imports {
  /** What the names that were asked for need. */
  readonly edits: Edit[] = [];
  readonly #bindings: Binding[];

  /** `callee` is about to be replaced. */
  constructor(
    private readonly source: Source,
    private readonly callee: ts.Expression,
  ) {
    this.#bindings = source.tree.statements.flatMap(bindingsOf);
  }

  originOf(node: ts.Expression): Imported | undefined {
    if (ts.isIdentifier(node)) return this.#bindings.find(({ local }) => local === node.text);
    if (!ts.isPropertyAccessExpression(node)) return required(node);
    const whole = this.originOf(node.expression);
    return whole && !whole.member ? { module: whole.module, member: node.name.text } : undefined;
  }

  /** The name by which the file has an export, which is imported if need be. */
  nameFor(module: string, member: string, { isBuiltIn = true } = {}): string {
    const known = this.#bindings.find((one) => one.module === module && one.member === member);
    if (known && !this.#isDeclaredAgain(known.local)) return known.local;

    const { source } = this;
    const local = source.freeName(member) === member ? member : source.freeName(`${member}Async`);
    const old = this.#bindings.find((one) => one.local === this.callee.getText());
    const beside = old?.module === module && old.element ? old : undefined;
    const last = beside ?? this.#bindings.findLast(({ statement }) => statement.end <= this.callee.pos);
    const isEsm = last ? ts.isImportDeclaration(last.statement) : ts.isExternalModule(source.tree);
    const usesImport = isEsm || (!beside && source.isTypeScript && ts.isExternalModule(source.tree));
    const entry = local === member ? member : `${member}${usesImport ? ' as' : ':'} ${local}`;
    if (beside?.element) {
      const [start, end] = [beside.element.getStart(), beside.element.end];
      this.edits.push(this.#isUsedElsewhere(beside.local) ? insert(start, `${entry}, `) : { start, end, text: entry });
      return local;
    }

    const specifier = source.quoted(isBuiltIn ? `node:${module}` : module);
    const line = usesImport ? `import { ${entry} } from ${specifier}` : `const { ${entry} } = require(${specifier})`;
    const first = source.tree.statements.find(
      (one) => !ts.isExpressionStatement(one) || !ts.isStringLiteral(one.expression),
    );
    const at = (last?.statement ?? first)?.getStart() ?? 0;
    this.edits.push(insert(at, line + source.semicolon + source.newline));
    return local;
  }

  /** Takes the callee out of its list of names if nothing else uses it, as `noUnusedLocals` demands. */
  dropCallee(): void {
    const { element, statement, local } = this.#bindings.find((one) => one.local === this.callee.getText()) ?? {};
    if (!element || !statement || this.#isUsedElsewhere(local)) return;
    if (this.edits.some(({ start }) => start === element.getStart())) return;
    const isAlone = this.#bindings.filter((one) => one.statement === statement).length === 1;
    const isWholeLine =
      isAlone && (!ts.isVariableStatement(statement) || statement.declarationList.declarations.length === 1);
    const [node, after] = isWholeLine ? [statement, /^\r?\n/] : [element, /^\s*,\s*/];
    const rest = after.exec(this.source.text.slice(node.end))?.[0] ?? '';
    const before =
      isWholeLine || rest ? '' : (/,\s*$/.exec(this.source.text.slice(node.pos - 1, node.getStart()))?.[0] ?? '');
    this.edits.push({ start: node.getStart() - before.length, end: node.end + rest.length, text: '' });
  }

  #mentions(name: string | undefined): ts.Node[] {
    return [...nodesIn(this.source.tree)].filter((node) => ts.isIdentifier(node) && node.text === name);
  }

  #isUsedElsewhere(local: string | undefined): boolean {
    return this.#mentions(local).length > 2;
  }

  #isDeclaredAgain(local: string): boolean {
    const declares = ({ parent }: ts.Node): boolean =>
      (ts.isVariableDeclaration(parent) || ts.isParameter(parent) || ts.isBindingElement(parent)) &&
      parent.name.getText() === local &&
      ts.findAncestor(parent, ts.isFunctionLike) !== undefined;
    return this.#mentions(local).some(declares);
  }
}
