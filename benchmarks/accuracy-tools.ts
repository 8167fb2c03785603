import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import type { ESLint, Linter } from 'eslint';
import { globSync } from 'tinyglobby';
import type { ScanResult } from '../analyzer/result.js';
import type { Place } from './accuracy-cases.js';
import { COMMAND, VERSION } from './product.js';
import { installed } from './third-party.js';

export interface Report {
  kind: string;
  /** Where it starts, and any place that it points to. */
  places: Place[];
}

export interface Tool {
  name: string;
  version: string;
  /** The kinds of case that it has a rule for; all of them if absent. */
  kinds?: string[];
  /** A tool that judges each file alone need look only at `files`, where they are given. */
  run(folder: string, files?: string[]): Promise<Report[]>;
}

const ESLINT = { name: 'eslint', version: '9.39.5' };
const PLUGINS = [
  {
    name: 'eslint-plugin-security',
    version: '4.2.1',
    rules: { 'detect-unsafe-regex': 'redos', 'detect-non-literal-fs-filename': 'file-read' },
  },
  {
    name: 'eslint-plugin-regexp',
    version: '3.3.3',
    rules: { 'no-super-linear-backtracking': 'redos', 'no-super-linear-move': 'redos' },
  },
  { name: 'eslint-plugin-redos', version: '4.5.0', rules: { 'no-vulnerable': 'redos' } },
];

const NOT_SHIPPED_CODE = [
  '**/{node_modules,test,tests,__tests__,spec,example,examples,doc,docs,benchmark,benchmarks}/**',
  '**/{test,tests,example,*[.-]min,*.test,*.spec}.{js,cjs,mjs}',
];

export const ehpScan: Tool = {
  name: 'ehp-scan',
  version: VERSION,
  async run(folder) {
    const args = [COMMAND, folder, '--format', 'json', '--fail-on', 'never'];
    const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 30 });
    const { findings } = JSON.parse(stdout) as ScanResult;
    return findings.map((finding) => ({ kind: finding.rule, places: [finding, ...finding.related] }));
  },
};

/** The linters, installed into `scratch`. A published version always says the same, so its reports are kept there. */
export function peers(scratch: string): Tool[] {
  const require = installed([ESLINT, ...PLUGINS], join(scratch, 'peers'));
  return PLUGINS.map(({ name, version, rules }) => {
    const kindOf = new Map(Object.entries(rules).map(([rule, kind]) => [`peer/${rule}`, kind]));
    const run: Tool['run'] = async (folder, files = shippedScripts(folder)) => {
      const eslint = require('eslint') as { Linter: typeof Linter };
      const plugin = (await import(pathToFileURL(require.resolve(name)).href)) as { default: ESLint.Plugin };
      const config: Linter.Config = {
        plugins: { peer: plugin.default },
        rules: Object.fromEntries([...kindOf.keys()].map((rule) => [rule, 'error'])),
        linterOptions: { noInlineConfig: true },
      };
      return files.flatMap((file) =>
        lint(new eslint.Linter(), readFileSync(join(folder, file), 'utf8'), config).flatMap(({ ruleId, line }) => {
          const kind = kindOf.get(ruleId ?? '');
          return kind ? [{ kind, places: [{ file, line }] }] : [];
        }),
      );
    };
    return { name, version, kinds: [...kindOf.values()], run: kept(run, join(scratch, `${name}@${version}.json`)) };
  });
}

function shippedScripts(folder: string): string[] {
  const isNodeScript = (file: string): boolean => /^#!.*\bnode\b/.test(readFileSync(join(folder, file), 'utf8'));
  return globSync('**', { cwd: folder, ignore: NOT_SHIPPED_CODE })
    .filter((file) => /\.[cm]?js$/.test(file) || (extname(file) === '' && isNodeScript(file)))
    .sort();
}

/** A package does not say reliably which of its files are modules, so a file gets both readings. */
function lint(linter: Linter, text: string, config: Linter.Config): Linter.LintMessage[] {
  const messages = linter.verify(text, { ...config, languageOptions: { sourceType: 'commonjs' } });
  return messages.some(({ fatal }) => fatal) ? linter.verify(text, config) : messages;
}

function kept(run: Tool['run'], file: string): Tool['run'] {
  const reports = (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {}) as Record<string, Report[]>;
  return async (folder, files) => {
    const key = JSON.stringify([folder, files]);
    if (!reports[key]) {
      reports[key] = await run(folder, files);
      writeFileSync(file, JSON.stringify(reports));
    }
    return reports[key];
  };
}
