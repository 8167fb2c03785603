/**
 * A webpack or browserify bundle loads all its modules through one function, which would mix each with every other.
 * So that loader is left out: each module is run once, and a `require` inside it reads its neighbour's exports.
 */
import { UNDEFINED } from '../ir.js';
import type { ValueId } from '../ir.js';
import type { Builder } from './builder.js';
import { lowerExpression, unwrap } from './expressions.js';
import { Kind, ts } from './typescript.js';

interface Bundled {
  id: string;
  factory: ts.FunctionExpression | ts.ArrowFunction;
  /** Browserify's map from each specifier to an id. */
  ids?: ts.ObjectLiteralExpression;
}

/** The module being lowered: what it calls `require`, and how it names its neighbours. */
export interface BundleScope {
  require: string;
  ids?: ts.ObjectLiteralExpression;
}

const WEBPACK: BundleScope = { require: '__webpack_require__' };

/** `require.s = 3`, or a last `require(3)`. */
const WEBPACK_ENTRY = /\.s ?= ?(?:"([^"]*)"|(\d+))|\((\d+)\)[;\s/*]{0,40}\}$/;

/** Of `(function (modules) { … })([…])`, the entry module's exports. */
export function lowerBundleCall(b: Builder, node: ts.CallExpression | ts.NewExpression): ValueId | undefined {
  const callee = unwrap(node.expression);
  if (callee.kind === Kind.Identifier || callee.kind === Kind.PropertyAccessExpression) return undefined;
  // Browserify's standalone form calls the loader that it gets back.
  const loaded = ts.isCallExpression(callee) && callee.arguments.length === 3 ? lowerBundleCall(b, callee) : undefined;
  if (loaded !== undefined) return loaded;
  const [table, , entries] = node.arguments ?? [];
  const modules = table ? modulesIn(table) : [];
  if (modules.length === 0) return undefined;
  const [, quoted, assigned, called] = WEBPACK_ENTRY.exec(callee.getText(b.unit.source)) ?? [];
  const listed = entries && ts.isArrayLiteralExpression(entries) ? entries.elements.at(-1) : undefined;
  const entry = modules[0]?.ids ? idOf(listed) : (quoted ?? assigned ?? called);
  if (entry === undefined) return undefined;
  runModules(b, modules);
  return exportsOf(b, entry) ?? UNDEFINED;
}

/** Webpack 5 keeps its table in a variable, and the entry module's code follows it. */
export function lowerBundleTable(b: Builder, name: string, table: ts.Expression): ValueId | undefined {
  const modules = name === '__webpack_modules__' ? modulesIn(table) : [];
  if (modules.length === 0) return undefined;
  runModules(b, modules);
  b.unit.bundle = WEBPACK;
  return UNDEFINED;
}

export function lowerBundledRequire(b: Builder, node: ts.CallExpression | ts.NewExpression): ValueId | undefined {
  const { bundle } = b.unit;
  if (!bundle || !ts.isIdentifier(node.expression) || node.expression.text !== bundle.require) return undefined;
  const written = idOf(node.arguments?.[0]);
  const mapped = bundle.ids?.properties.filter(ts.isPropertyAssignment).find(({ name }) => idOf(name) === written);
  const id = bundle.ids ? idOf(mapped?.initializer) : written;
  return id === undefined ? undefined : exportsOf(b, id);
}

function runModules(b: Builder, modules: Bundled[]): void {
  const objects = modules.map(({ id, factory }) => {
    const [module, exports] = [0, 1].map(() => b.emit({ op: 'object', isArray: false }, factory)) as [ValueId, ValueId];
    b.store(module, 'exports', exports, factory);
    b.variables.declare(variableFor(id)).initial = module;
    return [module, exports] as const;
  });
  const around = b.unit.bundle;
  modules.forEach(({ factory, ids }, index) => {
    const [module = UNDEFINED, exports = UNDEFINED] = objects[index] ?? [];
    const loader = factory.parameters[ids ? 0 : 2]?.name;
    b.unit.bundle = loader && ts.isIdentifier(loader) ? { require: loader.text, ids } : undefined;
    const args = ids ? [UNDEFINED, module, exports] : [module, exports];
    b.call({ name: '', callee: lowerExpression(b, factory), receiver: exports, focus: factory }, args);
  });
  b.unit.bundle = around;
}

function modulesIn(wrapped: ts.Expression): Bundled[] {
  const table = unwrap(wrapped);
  const entries = ts.isArrayLiteralExpression(table)
    ? table.elements.map((value, id) => ({ id: String(id), value }))
    : ts.isObjectLiteralExpression(table)
      ? table.properties
          .filter(ts.isPropertyAssignment)
          .map(({ name, initializer }) => ({ id: idOf(name), value: initializer }))
      : [];
  return entries.flatMap(({ id, value }) => {
    const [first, ids] = ts.isArrayLiteralExpression(value) ? value.elements : [value];
    const factory = first && unwrap(first);
    if (id === undefined || !factory || !(ts.isFunctionExpression(factory) || ts.isArrowFunction(factory))) return [];
    return { id, factory, ids: ids && ts.isObjectLiteralExpression(ids) ? ids : undefined };
  });
}

const variableFor = (id: string): string => `module ${id}`;

const idOf = (node: ts.Node | undefined): string | undefined =>
  node && (ts.isStringLiteralLike(node) || ts.isNumericLiteral(node)) ? node.text : undefined;

function exportsOf(b: Builder, id: string): ValueId | undefined {
  const name = variableFor(id);
  return b.variables.lookUp(name) && b.load(b.variables.read(name), 'exports');
}
