/** TypeScript takes longer to load than a cached scan takes in all, so it is loaded when it is first needed. */
import { createRequire } from 'node:module';
import type TypeScript from 'typescript';

// `import` would have Node lex all 9 MB of the compiler for its export names before running it.
export const compiler = (): typeof TypeScript => createRequire(import.meta.url)('typescript') as typeof TypeScript;

/** Sloppy-mode JavaScript that Node runs and the compiler frowns on: legacy octal numbers and escapes. */
const NOT_ERRORS = new Set([1121, 1487, 1488, 1489]);

export function syntaxErrorOf(source: TypeScript.SourceFile): string | undefined {
  const { parseDiagnostics } = source as typeof source & { parseDiagnostics: TypeScript.DiagnosticWithLocation[] };
  const error = parseDiagnostics.find(({ code }) => !NOT_ERRORS.has(code));
  if (!error) return undefined;
  const { line } = source.getLineAndCharacterOfPosition(error.start);
  return `line ${line + 1}: ${compiler().flattenDiagnosticMessageText(error.messageText, ' ')}`;
}
