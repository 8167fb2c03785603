/** Runs the package's build in its copy, once for all its findings. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import type { Plan } from '../plan.js';
import { endProcess, environmentOf, HAS_GROUPS } from './launch.js';

const TIME_LIMIT_MS = 240_000;

/** Returns what went wrong, if anything did. */
export async function build(command: string, plan: Plan): Promise<string | undefined> {
  const options = { cwd: plan.folder, env: environmentOf(plan), detached: HAS_GROUPS, shell: true };
  const child = spawn(command, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const end = (): void => endProcess(child);
  const limit = setTimeout(end, TIME_LIMIT_MS);
  process.on('exit', end);
  // What it has left running would keep its pipes open.
  const ended = once(child, 'exit').finally(end);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
  clearTimeout(limit);
  process.off('exit', end);
  if (code === 0) return undefined;
  const lines = stripVTControlCharacters(`${stderr}\n${stdout}`)
    .split('\n')
    .filter((line) => line.trim());
  const why =
    code === null
      ? `it took over ${TIME_LIMIT_MS / 1000} s`
      : (lines.find((line) => /error/i.test(line)) ?? lines.at(-1));
  return `the build, \`${command}\`, failed${why ? `: ${why.trim().replaceAll(`${plan.root}/`, '').slice(0, 200)}` : ''}`;
}
