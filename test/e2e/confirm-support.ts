import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Confirmation, Finding } from '../../api/index.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';

export const SLOW = String.raw`/^(\w+\s?)+$/`;
export const MANIFEST = JSON.stringify({ name: 'app', private: true, scripts: { start: 'node server.js' } });

/** A bare server with one finding, between code of the test's own. */
export const serverWith = (before = '', inside = '') => `${before}
require('http').createServer((req, res) => {
  ${inside}
  res.end(String(${SLOW}.test(new URL(req.url, 'http://localhost').searchParams.get('name'))));
}).listen(process.env.PORT);`;

/** A project that has this package's own dependencies, Express among them. */
export function installed(files: Record<string, string>) {
  const root = project({ 'package.json': MANIFEST, ...files });
  symlinkSync(fileURLToPath(new URL('../../node_modules', import.meta.url)), join(root, 'node_modules'));
  return root;
}

/** Starts the command with a temporary folder of its own, so that what it leaves behind can be seen. */
export function start(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}, node = process.execPath) {
  const temporary = project();
  const options = { cwd, env: { ...process.env, TMPDIR: temporary, ...env }, maxBuffer: 2 ** 28 };
  let finish: (output: { stdout: string; stderr: string }) => void;
  const ended = new Promise<{ stdout: string; stderr: string }>((resolve) => (finish = resolve));
  const child = execFile(node, [COMMAND, ...args], options, (_, stdout, stderr) => finish({ stdout, stderr }));
  return { child, ended, temporary, files: () => readdirSync(temporary).filter((name) => name.startsWith('ehp-scan')) };
}

type Confirmed = Finding & { confirmation: Confirmation };

export async function confirmedFindings(cwd: string, ...flags: string[]) {
  const { stdout, stderr } = await start(cwd, ['--confirm', '--format', 'json', ...flags]).ended;
  if (!stdout) throw new Error(stderr);
  return (JSON.parse(stdout) as { findings: Confirmed[] }).findings.sort((a, b) => a.line - b.line);
}

export const outcomeOf = ({ rule, confirmation }: Confirmed) => ({ rule, ...confirmation });

export const confirmations = async (cwd: string, ...flags: string[]) =>
  (await confirmedFindings(cwd, ...flags)).map(outcomeOf);

/** The processes that have this text in their command line or their environment. */
export function processesWith(text: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => {
      try {
        return ['cmdline', 'environ'].some((file) => readFileSync(`/proc/${pid}/${file}`, 'latin1').includes(text));
      } catch {
        return false;
      }
    });
}
