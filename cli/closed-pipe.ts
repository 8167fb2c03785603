import { EXIT } from './exit-codes.js';

/** A reader such as `head` may leave early: the work goes on, and keeps its exit code. Lost output is a failure. */
export function tolerateClosedPipes(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    console.error(`error: cannot write to stdout: ${error.message}`);
    process.exit(EXIT.failed);
  });
}
