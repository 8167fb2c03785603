import { createRequire } from 'node:module';
import { extname } from 'node:path';
import type { LoweredFile } from '../ir.js';
import { causeOf } from '../project/disk.js';
import type { Lowerer } from '../project/modules.js';
import { store } from './assignments.js';
import { Builder, sequence } from './builder.js';
import type { Unit } from './builder.js';
import { findIgnoreComments } from './comments.js';
import { lowerExpression } from './expressions.js';
import { lowerTopLevel } from './modules.js';
import { syntaxErrorOf, ts } from '../typescript.js';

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
  const [imports, globals, assigned] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const unit: Unit = { source, functions: [], spans: [], depth: 0, imports, globals, assigned };
  const top = new Builder(unit, '', 'plain');
  const [data] = path.endsWith('.json') ? source.statements.filter(ts.isExpressionStatement) : [];
  top.fn.body = data
    ? store(top, top.read('module'), 'exports', lowerExpression(top, data.expression), data)
    : sequence(lowerTopLevel(top, source.statements, /\.[cm]?tsx?$/.test(path)));
  const isEsm = ts.isExternalModule(source) && !source.statements.some(isExportEquals);
  const names = { imports: [...imports], globals: [...globals], assigned: [...assigned] };
  const lineStarts = source.getLineStarts();
  const lines = lineStarts.length - Number(lineStarts.at(-1) === text.length);
  const layout = { spans: unit.spans, lineStarts, lines, ignores: findIgnoreComments(source) };
  return { ir: { functions: unit.functions, isEsm, ...names }, layout, syntaxError: syntaxErrorOf(source) };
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
