import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { visibleLines } from '../reports/escape.js';
import { addRunCommand } from './commands/run.js';
import { addAdvisoriesCommand } from './commands/advisories.js';
import { addCorpusCommand } from './commands/corpus.js';
import { addExplainCommand } from './commands/explain.js';
import { addLspCommand } from './commands/lsp.js';
import { addScanCommand } from './commands/scan.js';
import { addTriageCommand } from './commands/triage.js';
import { EXIT } from './exit-codes.js';

const { version, description } = createRequire(import.meta.url)('../../package.json') as Record<string, string>;

/** Each command file only declares its flags, and imports its work when it runs: no command pays for another's. */
function createProgram(): Command {
  const program = new Command('ehp-scan')
    .description(description ?? '')
    .version(version ?? '')
    .enablePositionalOptions()
    .exitOverride();
  addScanCommand(program);
  addExplainCommand(program);
  addAdvisoriesCommand(program);
  addTriageCommand(program);
  addCorpusCommand(program);
  addRunCommand(program);
  addLspCommand(program);
  return program;
}

/** Does what the arguments ask, and sets the process's exit code. */
export async function runProgram(args: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.done : EXIT.failed;
    if (!(error instanceof CommanderError)) console.error(`error: ${visibleLines(describe(error))}`);
  }
}

/** The user's mistakes need only their cause; ours need a stack. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.name === 'InputError' ? error.message : (error.stack ?? error.message);
}
