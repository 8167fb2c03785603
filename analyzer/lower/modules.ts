/** Imports, exports and namespaces. */
import type { Node, Variable } from '../ir.js';
import { store } from './assignments.js';
import { UNDEFINED } from './builder.js';
import type { Binding, Builder } from './builder.js';
import { hasModifier } from './functions.js';
import { declaredNames, lowerBody } from './statements.js';
import { Kind, ts } from '../typescript.js';

/** One name that a statement imports. */
interface Imported {
  binding: Binding;
  name: string | undefined;
}

/**
 * A file runs in the order that ES modules do: its functions and exports exist before anything that it imports runs.
 * `dropsUnused`: as the TypeScript compiler does, it leaves out the imports that no value comes from.
 */
export function lowerTopLevel(b: Builder, statements: readonly ts.Statement[], dropsUnused: boolean): Node[] {
  const imported = new Map(statements.map((node) => [node, declareImports(b, node)]));
  return lowerBody(b, statements, () => [
    ...statements.flatMap((node) => exportsOf(b, node)),
    ...statements.flatMap((node) => {
      const names = imported.get(node) ?? [];
      const used = names.filter(({ binding }) => binding.isUsed);
      const specifier = specifierOf(node);
      if (specifier === undefined || (dropsUnused && names.length > 0 && used.length === 0)) return [];
      const from: Node = { op: 'import', specifier };
      if (ts.isExportDeclaration(node)) return reExports(b, node, from);
      return used.length === 0 ? from : used.map(({ binding, name }) => link(from, name, b.variableFor(binding)));
    }),
  ]);
}

export function lowerNamespace(b: Builder, { name, body }: ts.ModuleDeclaration): Node {
  if (!ts.isIdentifier(name) || !body || !ts.isModuleBlock(body)) return UNDEFINED;
  const owner = b.read(name.text);
  // A namespace adds to the class or the function of the same name.
  const right: Node = { op: 'object', members: [], at: b.place(name) };
  const made = b.write(name.text, { op: 'logical', operator: '||', left: owner, right }, false, name);
  return b.block(() => [
    made,
    ...lowerBody(b, body.statements),
    ...body.statements
      .filter((node) => hasModifier(node, Kind.ExportKeyword))
      .flatMap((node) => declaredNames(node).map((member) => store(b, owner, member, b.read(member), node))),
  ]);
}

const link = (from: Node, name: string | undefined, to: Variable): Node =>
  name === undefined ? { op: 'assign', target: to, value: from, declares: true } : { op: 'link', from, name, to };

function specifierOf(node: ts.Statement): string | undefined {
  const written =
    ts.isImportDeclaration(node) || (ts.isExportDeclaration(node) && !node.isTypeOnly)
      ? node.moduleSpecifier
      : ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference)
        ? node.moduleReference.expression
        : undefined;
  return written && ts.isStringLiteralLike(written) ? written.text : undefined;
}

function declareImports(b: Builder, node: ts.Statement): Imported[] {
  const specifier = specifierOf(node);
  if (specifier === undefined) return [];
  b.unit.imports.add(specifier);
  const declare = (local: ts.Identifier, name?: string): Imported => {
    const binding = b.declare(local.text);
    const from: Node = { op: 'import', specifier };
    binding.imported = name === undefined ? from : { op: 'load', object: from, key: name, isOptional: false, at: 0 };
    return { binding, name };
  };
  if (ts.isImportEqualsDeclaration(node)) return [declare(node.name)];
  const { name, namedBindings: named } = (ts.isImportDeclaration(node) && node.importClause) || {};
  const whole = named && ts.isNamespaceImport(named) ? [declare(named.name)] : [];
  const elements = named && ts.isNamedImports(named) ? named.elements : [];
  return [
    ...(name ? [declare(name, 'default')] : []),
    ...whole,
    ...elements.map((element) => declare(element.name, (element.propertyName ?? element.name).text)),
  ];
}

/** The exports of the file's own variables. One of an import waits until that is linked. */
function exportsOf(b: Builder, node: ts.Statement): Node[] {
  const exporting = (name: string, local: string): Node[] => {
    const binding = b.lookUp(local);
    return binding ? [{ op: 'export', name, variable: b.variableFor(binding) }] : [];
  };
  if (ts.isExportDeclaration(node)) {
    const { exportClause: clause, moduleSpecifier, isTypeOnly } = node;
    const elements = clause && ts.isNamedExports(clause) && !moduleSpecifier && !isTypeOnly ? clause.elements : [];
    return elements.flatMap(({ name, propertyName = name }) => exporting(name.text, propertyName.text));
  }
  if (!ts.isExportAssignment(node) && !hasModifier(node, Kind.ExportKeyword)) return [];
  const isDefault = hasModifier(node, Kind.DefaultKeyword);
  return declaredNames(node).flatMap((name) => exporting(isDefault ? 'default' : name, name));
}

function reExports(b: Builder, { exportClause: clause }: ts.ExportDeclaration, from: Node): Node[] {
  if (!clause) return [{ op: 'link', from, name: '*', to: '*' }];
  if (ts.isNamespaceExport(clause)) return [store(b, b.read('exports'), clause.name.text, from, clause)];
  return clause.elements
    .filter(({ isTypeOnly }) => !isTypeOnly)
    .map(({ name, propertyName = name }) => ({ op: 'link', from, name: propertyName.text, to: name.text }));
}
