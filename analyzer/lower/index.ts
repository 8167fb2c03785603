import { createRequire } from 'node:module';
import { extname } from 'node:path';
import type { FunctionIr, LoweredFile, ValueId } from '../ir.js';
import { causeOf } from '../project/disk.js';
import type { Lowerer } from '../project/modules.js';
import { Builder } from './builder.js';
import type { Unit } from './builder.js';
import { findIgnoreComments } from './comments.js';
import { lowerExpression } from './expressions.js';
import { lowerExports } from './modules.js';
import { lowerBody } from './statements.js';
import { syntaxErrorOf, ts } from './typescript.js';

const SCRIPT_KINDS: Record<string, ts.ScriptKind> = {
  '.ts': ts.ScriptKind.TS,
  '.mts': ts.ScriptKind.TS,
  '.cts': ts.ScriptKind.TS,
  '.tsx': ts.ScriptKind.TSX,
  '.json': ts.ScriptKind.JSON,
};

const MAX_NESTING = 500;

export const lowerOrRefuse: Lowerer = (path, text) => {
  if (opensTooMany(text)) return { refusal: `brackets nested more than ${MAX_NESTING} deep` };
  try {
    return lowerFile(path, text);
  } catch (error) {
    return {
      refusal: error instanceof RangeError ? 'nested too deeply to parse' : `cannot be parsed (${causeOf(error)})`,
    };
  }
};

/** A cheap look before the parser, whose lookahead is quadratic in the depth. Other depth overflows its stack. */
function opensTooMany(text: string): boolean {
  for (let run = 0, offset = 0; offset < text.length; offset++) {
    const code = text.charCodeAt(offset);
    if (code === 0x29 || code === 0x5d || code === 0x7d)
      run = 0; // ) ] }
    else if ((code === 0x28 || code === 0x5b || code === 0x7b) && ++run > MAX_NESTING) return true; // ( [ {
  }
  return false;
}

/** Turns source text into IR. A file with a syntax error is lowered as far as it parses. */
export function lowerFile(path: string, text: string): LoweredFile {
  const source = parse(path, text);
  const unit: Unit = { source, functions: [], spans: [], depth: 0 };
  const top = new Builder(unit, '');
  const exportsObject = (): ValueId => top.variables.read('export.object');
  top.variables.declare('this').lazily = exportsObject;
  const [data] = path.endsWith('.json') ? source.statements.filter(ts.isExpressionStatement) : [];
  if (data) top.store(top.variables.read('module'), 'exports', lowerExpression(top, data.expression));
  else lowerBody(top, source.statements);
  top.dead = false;
  lowerExports(top, source.statements, exportsObject);
  top.variables.lowerPendingBodies();

  unit.functions.forEach(trim);
  const spans = unit.spans.map((offsets) => offsets.slice());
  const isEsm = ts.isExternalModule(source) && !source.statements.some(isExportEquals);
  const layout = { spans, lineStarts: source.getLineStarts(), ignores: findIgnoreComments(source) };
  return { ir: { functions: unit.functions, isEsm }, layout, syntaxError: syntaxErrorOf(source) };
}

/** An array that grew by pushing has room to spare, which in most functions is more than what they hold. */
function trim(fn: FunctionIr): void {
  fn.params = fn.params.slice();
  fn.paramIds = fn.paramIds.slice();
  fn.code = fn.code.slice();
  fn.guards = fn.guards.slice();
  fn.returns = fn.returns.slice();
}

function parse(path: string, text: string): ts.SourceFile {
  const kind = SCRIPT_KINDS[extname(path)] ?? ts.ScriptKind.JS;
  const options = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  // A fixed name, because the compiler reads any file whose name looks like `x.d.ts` as declarations.
  const source = ts.createSourceFile('source', text, options, false, kind);
  if (kind !== ts.ScriptKind.JS || !syntaxErrorOf(source)) return source;
  const withoutFlow = blankFlowTypes(text);
  return withoutFlow === undefined ? source : ts.createSourceFile('source', withoutFlow, options, false, kind);
}

/** Replaces Flow's annotations with spaces, so positions stay; undefined if the text is not valid Flow either. */
function blankFlowTypes(text: string): string | undefined {
  type RemoveTypes = (text: string, options: { all: boolean }) => { toString(): string };
  const removeTypes = createRequire(import.meta.url)('flow-remove-types') as RemoveTypes;
  try {
    return removeTypes(text, { all: true }).toString();
  } catch {
    return undefined;
  }
}

const isExportEquals = (node: ts.Statement): boolean => ts.isExportAssignment(node) && node.isExportEquals === true;
