import { Option, type Command } from 'commander';

export function addLspCommand(program: Command): void {
  program
    .command('lsp')
    .description('serve an editor over the Language Server Protocol')
    .option('--stdio', 'talk over stdin and stdout, which is the only way')
    // VS Code adds this, and the protocol library reads it.
    .addOption(new Option('--clientProcessId <pid>').hideHelp())
    .action(async () => {
      const { serve } = await import('../../language-server/server.js');
      serve(program.version());
    });
}
