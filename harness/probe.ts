/** Runs the prober on one plan. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Answer, Plan } from './plan.js';
import { sandboxed } from './sandbox.js';
import type { Scratch } from './scratch.js';

const PROBER = fileURLToPath(new URL('./prober/main.js', import.meta.url));
/** Well past the prober's own limits for a build and a case: a target can stop the prober, which runs as the same user. */
const SILENCE_LIMIT_MS = 480_000;
const GRACE_MS = 3000;

/** Returns why the prober ended, for the cases that it has left unanswered. */
export async function probe(
  plan: Plan,
  scratch: Scratch,
  onAnswer: (answer: Answer) => void,
  signal?: AbortSignal,
): Promise<string> {
  const file = join(scratch.path, 'plan.json');
  await writeFile(file, JSON.stringify(plan));
  signal?.throwIfAborted();
  const command = [process.execPath, PROBER, file];
  const [program = '', ...args] = plan.sandboxed ? sandboxed(command, plan, scratch) : command;
  // Out of the terminal's group, so that Ctrl-C does not end it before it has ended its target.
  const prober = spawn(program, args, {
    cwd: scratch.path,
    env: { PATH: process.env.PATH },
    detached: true,
    windowsHide: true,
  });
  const stop = (): void => {
    prober.stdin.destroy();
    setTimeout(() => prober.kill('SIGKILL'), GRACE_MS).unref();
  };
  const silence = setTimeout(stop, SILENCE_LIMIT_MS);
  signal?.addEventListener('abort', stop);
  createInterface(prober.stdout).on('line', (line) => {
    silence.refresh();
    onAnswer(JSON.parse(line) as Answer);
  });
  try {
    const [stderr, [code, cause]] = await Promise.all([text(prober.stderr), once(prober, 'close')]);
    signal?.throwIfAborted();
    return /^(?:\w*Error|bwrap)\b.*/m.exec(stderr)?.[0] ?? `it ended with ${cause ?? `status ${code}`}`;
  } finally {
    clearTimeout(silence);
    signal?.removeEventListener('abort', stop);
  }
}
