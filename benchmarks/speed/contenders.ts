/** What is timed. Each is a new process on the same files. */
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import type { Edit } from '../edits.js';
import { COMMAND } from '../product.js';
import { installed } from '../third-party.js';
import { measure, WEIGHED } from './measure.js';
import type { Run, Timed } from './measure.js';

const LINTERS = [
  { name: 'eslint', version: '9.39.5' },
  { name: 'eslint-plugin-redos', version: '4.5.0' },
  { name: 'eslint-plugin-security', version: '4.2.1' },
  { name: 'oxlint', version: '1.100.0' },
];
const LINTERS_HOME = join(tmpdir(), 'ehp-lint-peers');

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

/** The time from the saving of each edit to the first report on it. The full scan after each is waited for. */
export async function watch(folder: string, cache: string, edits: Edit[]): Promise<Timed[]> {
  const child = spawn(process.execPath, [COMMAND, '--watch', folder], {
    ...withCache(cache),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const lines = createInterface({ input: child.stderr })[Symbol.asyncIterator]();
  async function isSettledAtNextReport(): Promise<boolean> {
    for (let line; !(line = await lines.next()).done;)
      if (/^(?:Watching|This is a quick)/.test(line.value)) return line.value.startsWith('Watching');
    throw new Error('--watch has ended');
  }
  try {
    const times: Timed[] = [];
    for (let isSettled = false; !isSettled;) isSettled = await isSettledAtNextReport();
    for (const { file, text } of edits) {
      const start = performance.now();
      writeFileSync(file, text);
      let isSettled = await isSettledAtNextReport();
      times.push({ seconds: (performance.now() - start) / 1000 });
      while (!isSettled) isSettled = await isSettledAtNextReport();
    }
    return times;
  } finally {
    child.kill();
  }
}

/** Which files a scan reads is known only once it has followed their imports. */
export function filesRead(folder: string, cache: string): string[] {
  const { stdout } = measure(['--eval', LIST_READ, import.meta.resolve('ehp-scan'), folder], withCache(cache));
  return JSON.parse(stdout) as string[];
}

export const floor = (files: string[]): Run =>
  measure([...WEIGHED, '--eval', PARSE], { cwd: import.meta.dirname, input: JSON.stringify(files) });

export function eslint(folder: string, files: string[], mostSeconds: number): Run {
  installed(LINTERS, LINTERS_HOME);
  const parser = new URL(import.meta.resolve('@typescript-eslint/parser')).pathname;
  const run = measure([...WEIGHED, '--eval', LINT, folder, parser], {
    cwd: LINTERS_HOME,
    input: JSON.stringify(files),
    timeout: Math.ceil(mostSeconds * 1000),
  });
  if (!run.isCutShort && !(Number(run.stdout) > 0)) throw new Error('ESLint reported nothing, so it did not work');
  return run;
}

/** With its default rules, none of which follows input. It stands for the least that reading the files can cost. */
export function oxlint(folder: string, files: string[]): Run {
  installed(LINTERS, LINTERS_HOME);
  const command = join(LINTERS_HOME, 'node_modules/oxlint/bin/oxlint');
  const names = files.map((file) => relative(folder, file));
  const run = measure([command, '--no-ignore', '--disable-nested-config', '--format', 'json', ...names], {
    cwd: folder,
  });
  const { number_of_files: read } = JSON.parse(run.stdout) as { number_of_files: number };
  if (read < 0.95 * files.length) throw new Error(`oxlint read only ${read} of ${files.length} files`);
  return run;
}

export const bareNode = (): Run => measure(['--eval', '']);

export const version = (): Run => measure([COMMAND, '--version']);
