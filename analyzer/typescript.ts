/** Loading the compiler takes longer than a cached scan takes in all, so a cached scan must never import this. */
import { loadCompiler } from './compiler.js';

loadCompiler();
// Only this form names both the compiler's types and its values, without having Node lex all 9 MB for export names.
// eslint-disable-next-line @typescript-eslint/no-require-imports
import ts = require('typescript');

export { ts };
export { syntaxErrorOf } from './compiler.js';

export const Kind = ts.SyntaxKind;
