/** Loads the TypeScript compiler when it is first needed, from V8's bytecode if the build has saved that. */
import { existsSync, readFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import type ts from 'typescript';

const require = createRequire(import.meta.url);

/** V8 checks little of the source but its length, so the name says what the bytecode is for. */
export function bytecodeFile(): string {
  const { version } = require('typescript/package.json') as { version: string };
  return join(import.meta.dirname, `typescript-${version}-${process.version}-${process.arch}.bytecode`);
}

/** Runs the compiler's file, and leaves it where `require` will find it. V8 ignores bytecode that does not suit it. */
export function runCompilerScript(cachedData?: Buffer): Script {
  const filename = require.resolve('typescript');
  const script = new Script(Module.wrap(readFileSync(filename, 'utf8')), { filename, cachedData });
  const module = new Module(filename);
  const run = script.runInThisContext() as (...scope: unknown[]) => void;
  run(module.exports, createRequire(filename), module, filename, dirname(filename));
  require.cache[filename] = Object.assign(module, { filename, loaded: true });
  return script;
}

export function loadCompiler(): typeof ts {
  if (!require.cache[require.resolve('typescript')] && existsSync(bytecodeFile()))
    runCompilerScript(readFileSync(bytecodeFile()));
  return require('typescript') as typeof ts;
}

/** Sloppy-mode JavaScript that Node runs and the compiler frowns on: legacy octal numbers and escapes. */
const NOT_ERRORS = new Set([1121, 1487, 1488, 1489]);

export function syntaxErrorOf(source: ts.SourceFile): string | undefined {
  const { parseDiagnostics } = source as typeof source & { parseDiagnostics: ts.DiagnosticWithLocation[] };
  const error = parseDiagnostics.find(({ code }) => !NOT_ERRORS.has(code));
  if (!error) return undefined;
  const { line } = source.getLineAndCharacterOfPosition(error.start);
  return `line ${line + 1}: ${loadCompiler().flattenDiagnosticMessageText(error.messageText, ' ')}`;
}
