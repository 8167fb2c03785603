/** Made-up packages, and a place to survey them from. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { corpusEntries } from '../../api/index.js';
import { COMMAND } from './command.js';
import { project } from './project.js';
import { mockRegistry, type Contents, type Meddle } from './registry.js';

export const SLOW = { 'index.js': 'exports.trim = (text) => text.replace(/\\s+$/, "");' };
export const QUICK = { 'index.js': 'exports.trim = (text) => text.trimEnd();' };

/** `p0@1.0.0` and so on, of which every third has a finding. */
export const numbered = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}@1.0.0`, index % 3 ? QUICK : SLOW]));

export const until = (isSo: () => unknown) => vi.waitUntil(isSo, { timeout: 100_000, interval: 20 });

/** What must be the same however the work was done. */
export const resultsIn = async (db: string) =>
  (await corpusEntries({ db })).map(({ spec, status, version, scan, failure }) => ({
    spec,
    status,
    version,
    scan,
    failure,
  }));

/** Starts the built command, and kills it with the test. */
export function started(args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv } = {}, command = COMMAND) {
  const child = spawn(process.execPath, [command, 'corpus', ...args], options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (output[name] += chunk));
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  onTestFinished(async () => void (child.kill('SIGKILL'), await ended));
  return { child, output, ended };
}

/** A registry with these packages, which is the only one that the library and the command know during this test. */
export async function survey(packages: Record<string, Contents>, meddle?: Meddle) {
  const registry = await mockRegistry(packages, meddle);
  const cwd = project({ 'package.json': '{}', 'list.txt': Object.keys(packages).join('\n') });
  const scratch = project();
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env)) if (/^npm_config_|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('npm_config_registry', registry.url);
  vi.stubEnv('npm_config_userconfig', join(cwd, 'no-npmrc'));
  vi.stubEnv('EHP_SCAN_QUEUE', undefined);
  const db = join(cwd, 'corpus.db');
  return {
    registry,
    cwd,
    db,
    options: { cwd, db, cache: false, rate: 1000, jobs: 1 },
    start: (...args: string[]) => started(args, { cwd, env: { ...process.env, TMPDIR: scratch } }),
    /** What the commands have in the temporary folder. */
    leftovers: () => readdirSync(scratch).filter((name) => name.startsWith('ehp-scan')),
  };
}
