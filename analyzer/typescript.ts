/** Loading the compiler takes longer than a cached scan takes in all, so a cached scan must never import this. */

// `import` would have Node lex all 9 MB of the compiler for its export names before running it.
// eslint-disable-next-line @typescript-eslint/no-require-imports
import ts = require('typescript');

export { ts };

export const Kind = ts.SyntaxKind;

/** Sloppy-mode JavaScript that Node runs and the compiler frowns on: legacy octal numbers and escapes. */
const NOT_ERRORS = new Set([1121, 1487, 1488, 1489]);

export function syntaxErrorOf(source: ts.SourceFile): string | undefined {
  const { parseDiagnostics } = source as typeof source & { parseDiagnostics: ts.DiagnosticWithLocation[] };
  const error = parseDiagnostics.find(({ code }) => !NOT_ERRORS.has(code));
  if (!error) return undefined;
  const { line } = source.getLineAndCharacterOfPosition(error.start);
  return `line ${line + 1}: ${ts.flattenDiagnosticMessageText(error.messageText, ' ')}`;
}
