import type { ValueId } from '../ir.js';
import type { Builder } from './builder.js';
import { hasModifier } from './classes.js';
import { declaredNames, lowerStatements } from './statements.js';
import { ts } from './typescript.js';

export function lowerImports(b: Builder, statements: readonly ts.Statement[]): void {
  for (const node of statements) {
    if (ts.isImportDeclaration(node)) lowerImport(b, node);
    else if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference))
      bind(b, node.name, importOf(b, node.moduleReference.expression));
  }
}

/** Exports are stores on `object`. They come last, when every variable has its value. */
export function lowerExports(b: Builder, statements: readonly ts.Statement[], object: () => ValueId): void {
  for (const node of statements) {
    if (ts.isExportDeclaration(node)) lowerExportList(b, node, object());
    else if (ts.isExportAssignment(node) && node.isExportEquals)
      b.store(b.variables.read('module'), 'exports', b.variables.read('default'), node);
    else if (ts.isExportAssignment(node) || hasModifier(node, ts.SyntaxKind.ExportKeyword)) {
      const isDefault = hasModifier(node, ts.SyntaxKind.DefaultKeyword);
      for (const name of declaredNames(node))
        b.store(object(), isDefault ? 'default' : name, b.variables.read(name), node);
    }
  }
}

export function lowerNamespace(b: Builder, { name, body }: ts.ModuleDeclaration): void {
  if (!ts.isIdentifier(name) || !body || !ts.isModuleBlock(body)) return;
  const object = b.emit({ op: 'object', isArray: false }, name);
  b.variables.write(name.text, object);
  b.variables.inBlock(() => {
    lowerStatements(b, body.statements);
    lowerExports(b, body.statements, () => object);
  });
}

function lowerImport(b: Builder, { importClause, moduleSpecifier }: ts.ImportDeclaration): void {
  const module = importOf(b, moduleSpecifier);
  if (importClause?.name) bind(b, importClause.name, importOf(b, moduleSpecifier, true));
  const bindings = importClause?.namedBindings;
  if (!bindings) return;
  if (ts.isNamespaceImport(bindings)) return bind(b, bindings.name, module);
  for (const element of bindings.elements) bind(b, element.name, memberOf(b, module, moduleSpecifier, element));
}

function lowerExportList(b: Builder, node: ts.ExportDeclaration, object: ValueId): void {
  const { exportClause, moduleSpecifier } = node;
  if (node.isTypeOnly) return;
  if (!moduleSpecifier) {
    for (const { name, propertyName = name } of exportClause && ts.isNamedExports(exportClause)
      ? exportClause.elements
      : [])
      b.store(object, name.text, b.variables.read(propertyName.text), name);
    return;
  }
  const module = importOf(b, moduleSpecifier);
  if (!exportClause) b.emit({ op: 'spread', object, source: module, except: ['default'] }, node);
  else if (ts.isNamespaceExport(exportClause)) b.store(object, exportClause.name.text, module, node);
  else
    for (const element of exportClause.elements)
      b.store(object, element.name.text, memberOf(b, module, moduleSpecifier, element), element);
}

function memberOf(b: Builder, module: ValueId, specifier: ts.Expression, element: ts.ImportOrExportSpecifier): ValueId {
  const { text } = element.propertyName ?? element.name;
  return text === 'default' ? importOf(b, specifier, true) : b.load(module, text, element);
}

function importOf(b: Builder, node: ts.Expression, wantsDefault = false): ValueId {
  return b.emit({ op: 'import', specifier: ts.isStringLiteralLike(node) ? node.text : '', wantsDefault }, node);
}

function bind(b: Builder, name: ts.Identifier, value: ValueId): void {
  b.variables.declare(name.text).initial = value;
}
