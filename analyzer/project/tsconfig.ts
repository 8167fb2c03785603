import { dirname, join, resolve } from 'node:path';
import type ts from 'typescript';
import { loadCompiler, syntaxErrorOf } from '../compiler.js';
import type { Skip } from './disk.js';
import type { Files } from './snapshot.js';

/** What a tsconfig.json or jsconfig.json says about where modules are. All paths are absolute. */
export interface CompilerPaths {
  baseUrl?: string;
  aliases: Record<string, string[]>;
  outDir?: string;
  rootDir?: string;
}

/** A damaged file is read as far as it goes, and given to `skip`. */
export function readCompilerPaths(folder: string, files: Files, skip: Skip): CompilerPaths | undefined {
  const file = ['tsconfig.json', 'jsconfig.json'].map((name) => join(folder, name)).find(files.isFile);
  if (!file) return undefined;
  const host: ts.ParseConfigFileHost = {
    useCaseSensitiveFileNames: true,
    getCurrentDirectory: () => folder,
    fileExists: files.isFile,
    readFile: (path) => files.textOrSkip(path, skip),
    readDirectory: () => [],
    onUnRecoverableConfigFileDiagnostic: () => undefined,
  };
  const { options = {} } = loadCompiler().getParsedCommandLineOfConfigFile(file, {}, host) ?? {};
  const syntaxError = options.configFile && syntaxErrorOf(options.configFile as ts.SourceFile);
  if (syntaxError) skip(file, `read as far as it parses; syntax error on ${syntaxError}`);
  const base = options.baseUrl ?? (options.pathsBasePath as string | undefined) ?? dirname(file);
  const aliases = Object.entries(options.paths ?? {}).map(([pattern, targets]) => [
    pattern,
    Array.isArray(targets) ? targets.map((target) => resolve(base, String(target))) : [],
  ]);
  const native = (path?: string): string | undefined => path && resolve(path);
  return {
    baseUrl: native(options.baseUrl),
    aliases: Object.fromEntries(aliases) as Record<string, string[]>,
    outDir: native(options.outDir),
    rootDir: native(options.rootDir),
  };
}

/** The places that an alias such as `@app/*` gives for a specifier, the most specific pattern first. */
export function expandAlias({ aliases, baseUrl }: CompilerPaths, specifier: string): string[] {
  const expanded = Object.entries(aliases)
    .sort(([a], [b]) => b.length - a.length)
    .flatMap(([pattern, targets]) => {
      const [prefix = '', suffix] = pattern.split('*');
      if (suffix === undefined) return specifier === pattern ? targets : [];
      if (!specifier.startsWith(prefix) || !specifier.endsWith(suffix)) return [];
      const middle = specifier.slice(prefix.length, specifier.length - suffix.length);
      return targets.map((target) => target.replace('*', () => middle));
    });
  return baseUrl ? [...expanded, join(baseUrl, specifier)] : expanded;
}
