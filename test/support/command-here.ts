import { Readable } from 'node:stream';
import { format } from 'node:util';
import { vi } from 'vitest';
import { runProgram } from '../../cli/program.js';

/** Runs the command in this process, which is ten times as quick as `ehpScan`. It cannot serve a concurrent test. */
export async function ehpScanHere(args: string[], { cwd = '.', input = '' } = {}) {
  const output = { stdout: '', stderr: '' };
  const add = (stream: keyof typeof output, text: unknown) => ((output[stream] += String(text)), true);
  const spies = [
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(input)]) as typeof process.stdin),
    vi.spyOn(process.stdout, 'write').mockImplementation((text) => add('stdout', text)),
    vi.spyOn(process.stderr, 'write').mockImplementation((text) => add('stderr', text)),
    vi.spyOn(console, 'log').mockImplementation((...values) => add('stdout', `${format(...values)}\n`)),
    vi.spyOn(console, 'error').mockImplementation((...values) => add('stderr', `${format(...values)}\n`)),
  ];
  vi.stubEnv('FORCE_COLOR', undefined);
  const before = process.cwd();
  process.chdir(cwd);
  try {
    await runProgram(args);
    return { status: process.exitCode ?? 0, ...output };
  } finally {
    process.exitCode = undefined;
    process.chdir(before);
    for (const spy of spies) spy.mockRestore();
  }
}
