import type { Command } from 'commander';
import type { ConfirmFlags } from '../confirm.js';
import { withDatabase, withOutput, type OutputFlags } from './options.js';

const FORMATS = ['pretty', 'json', 'markdown', 'html', 'csv', 'openvex', 'sarif'] as const;

export type TriageFlags = OutputFlags<(typeof FORMATS)[number]> &
  ConfirmFlags & { cache: boolean; fetch?: boolean; config?: string };

const EXIT_CODES = `
Exit codes: 0 nothing urgent, 1 an advisory that is reached or not analysed, or a malicious package,
2 could not do the job.`;

export function addTriageCommand(program: Command): void {
  const command = program
    .command('triage')
    .description("say which of a project's advisories can hold a handler, and whether a request gets there")
    .argument('[folder]', 'a project, one of its workspaces, or a lockfile (default: .)');
  withOutput(withDatabase(command), FORMATS)
    .option('--config <file>', 'read this configuration, not the nearest one')
    .option('--fetch', 'download, and never run, the packages that matter and the releases on both sides of each fix')
    .option('--confirm', 'RUN the project in a scratch copy, and send it the slow input of each reached advisory')
    .option('--no-sandbox', 'with --confirm, do without bubblewrap')
    .option('--no-cache', 'neither read nor write the cache')
    .addHelpText('after', EXIT_CODES)
    .action(async (target: string | undefined, flags: TriageFlags) => {
      const { runTriage } = await import('./triage-work.js');
      process.exitCode = await runTriage(target, flags);
    });
}
