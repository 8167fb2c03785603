/** What is timed. Each is a new process on the same files, which the last two are given on their standard input. */
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { COMMAND } from '../product.js';
import { installed } from '../third-party.js';
import { measure, WEIGHED } from './measure.js';
import type { Run } from './measure.js';

export const PEERS = [
  { name: 'eslint', version: '9.39.5' },
  { name: 'eslint-plugin-redos', version: '4.5.0' },
  { name: 'eslint-plugin-security', version: '4.2.1' },
];

const FILES = `const files = JSON.parse(fs.readFileSync(0, 'utf8'));`;

const PARSE = `${FILES}
  const ts = require('typescript');
  for (const file of files) ts.createSourceFile(file, fs.readFileSync(file, 'utf8'), ts.ScriptTarget.Latest);`;

const LINT = `${FILES}
  const [folder, parserPath] = process.argv.slice(1);
  const { ESLint } = require('eslint');
  const typed = files.filter((file) => /\\.[cm]?tsx?$/.test(file));
  const overrideConfig = [
    require('eslint-plugin-security').configs.recommended,
    { plugins: { redos: require('eslint-plugin-redos') }, rules: { 'redos/no-vulnerable': 'error' } },
    ...(typed.length > 0 ? [{ files: ['**/*.{ts,tsx,cts,mts}'], languageOptions: { parser: require(parserPath) } }] : []),
  ];
  const eslint = new ESLint({ cwd: folder, overrideConfigFile: true, overrideConfig, allowInlineConfig: false });
  eslint.lintFiles(files).then(async (results) => {
    // The plugin says nothing if its checker cannot start.
    const [{ messages }] = await eslint.lintText('/^(a+)+$/');
    const works = messages.some(({ ruleId }) => ruleId === 'redos/no-vulnerable');
    console.log(works ? results.flatMap(({ messages }) => messages).filter(({ ruleId }) => ruleId).length : 0);
  });`;

const LIST_READ = `
  const [library, folder] = process.argv.slice(1);
  import(library).then(async ({ scan }) => {
    const { sourceOf } = await scan({ targets: [folder] });
    const names = fs.readdirSync(folder, { recursive: true }).filter((name) => sourceOf(name) !== undefined);
    console.log(JSON.stringify(names.sort().map((name) => path.join(folder, name))));
  });`;

const withCache = (cache: string): { env: NodeJS.ProcessEnv } => ({ env: { ...process.env, XDG_CACHE_HOME: cache } });

export const scan = (folder: string, cache: string): Run =>
  measure([...WEIGHED, COMMAND, folder, '--format', 'json'], withCache(cache));

/** Which files a scan reads is known only once it has followed their imports. */
export function filesRead(folder: string, cache: string): string[] {
  const { stdout } = measure(['--eval', LIST_READ, import.meta.resolve('ehp-scan'), folder], withCache(cache));
  return JSON.parse(stdout) as string[];
}

export const floor = (files: string[]): Run =>
  measure([...WEIGHED, '--eval', PARSE], { cwd: import.meta.dirname, input: JSON.stringify(files) });

export function lint(folder: string, files: string[], mostSeconds: number): Run {
  const home = join(tmpdir(), 'ehp-lint-peers');
  installed(PEERS, home);
  const parser = new URL(import.meta.resolve('@typescript-eslint/parser')).pathname;
  const run = measure([...WEIGHED, '--eval', LINT, folder, parser], {
    cwd: home,
    input: JSON.stringify(files),
    timeout: Math.ceil(mostSeconds * 1000),
  });
  if (!run.isCutShort && !(Number(run.stdout) > 0)) throw new Error('ESLint reported nothing, so it did not work');
  return run;
}

export const bareNode = (): Run => measure(['--eval', '']);

export const version = (): Run => measure([COMMAND, '--version']);
