// `import` would have Node lex all 9 MB of the compiler for its export names before running it.
// eslint-disable-next-line @typescript-eslint/no-require-imports
import ts = require('typescript');

export { ts };

export const Kind = ts.SyntaxKind;
