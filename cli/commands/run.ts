import { Option, type Command } from 'commander';
import type { RunOptions } from './run-work.js';

export function addRunCommand(program: Command): void {
  program
    .command('run')
    .description('run a script on the patched Node, which reports or ends whatever holds a handler too long')
    .argument('<script>', 'the file to run, as you would give it to node')
    .argument('[args...]', "the script's own arguments")
    .option('--timeout <ms>', 'how long one callback or pool task may take (default: 1000)')
    .option('--enforce', 'raise a TimeoutError in whatever passes the timeout')
    .option('--guard', 'refuse clients that starve the others, and keep room for new connections')
    .addOption(
      new Option('--guard-options <json|file>', "the guard's options; implies --guard").implies({ guard: true }),
    )
    .addOption(new Option('--format <format>', 'how to write events (default: pretty)').choices(['pretty', 'json']))
    .option('--output <file>', 'append events to a file instead of stderr')
    .option('--full-urls', "give each request's path and query in events, not its route")
    .option('--metrics <[host:]port>', 'serve Prometheus metrics at /metrics (default host: 127.0.0.1)')
    .passThroughOptions()
    .action(async (script: string, args: string[], options: RunOptions) => {
      const { run } = await import('./run-work.js');
      await run(script, args, options);
    });
}
