import { InvalidArgumentError, Option, type Command } from 'commander';

export interface OutputFlags<Format extends string> {
  db?: string;
  format?: Format;
  output?: string;
}

export const withDatabase = (command: Command, what = 'the advisory database'): Command =>
  command.option('--db <file>', `${what} (default: EHP_SCAN_DB, or one in the user's data folder)`, fileName);

export const withOutput = (command: Command, formats: readonly string[]): Command =>
  command
    .addOption(new Option('-f, --format <name>', 'how to write the result (default: pretty)').choices(formats))
    .option('-o, --output <file>', 'write to a file, not to stdout', fileName);

export function fileName(value: string): string {
  if (value === '') throw new InvalidArgumentError('Name a file.');
  return value;
}
