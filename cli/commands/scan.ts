import { InvalidArgumentError, Option, type Command } from 'commander';
import { FORMATS, type Format } from '../../reports/format-names.js';
import type { Output, ScanFlags } from '../scan-settings.js';

const LEVELS = ['low', 'medium', 'high'];

const FOR_ONE_RUN = [
  'format',
  'output',
  'updateBaseline',
  'requireCoverage',
  'unusedIgnores',
  'seen',
  'confirm',
  'threads',
];

const EXAMPLES = `
Examples:
  ehp-scan                                 scan the working folder
  ehp-scan services/api --fail-on medium   fail on a stall of 100 ms or more
  ehp-scan -f pretty -f sarif=scan.sarif   print, and write a file too
  ehp-scan npm:ms@2                        scan a published package
  ehp-scan --baseline known.json           report only what is new

Exit codes: 0 nothing at --fail-on, 1 findings, 2 could not do the job.`;

/** Scanning is what the command does when no other is named. Defaults are in scan-settings.ts. */
export function addScanCommand(program: Command): void {
  const level = (flags: string, help: string, ...more: string[]): Option =>
    new Option(flags, help).choices([...LEVELS, ...more]);

  program
    .argument('[target...]', 'folders, files, .tgz files or npm:name@range (default: .)')
    .option('-f, --format <name[=file]>', `${FORMATS.join(', ')}; repeat it for several (default: pretty)`, addOutput)
    .option('-o, --output <file>', 'write to a file, not to stdout', onlyOutput)
    .addOption(level('--min-severity <level>', 'hide findings under it (default: medium)'))
    .addOption(level('--min-confidence <level>', 'findings under it cannot fail the run (default: medium)'))
    .addOption(level('--fail-on <level>', 'exit 1 on a finding this severe (default: high)', 'never'))
    .addOption(
      new Option(
        '--fail-for <access>',
        'exit 1 only on what a client with this access can do (default: admin)',
      ).choices(['public', 'signed-in', 'admin']),
    )
    .option('--require-coverage', 'exit 2 if no lifeline is found, or anything is skipped or undecided')
    .option('--baseline <file>', 'report only what is new since this baseline')
    .option('--update-baseline', "accept today's findings into the baseline")
    .option('--deps', 'follow input into node_modules')
    .option('--stored-size <bytes>', 'treat data read back from storage as input of this size, such as 5mb')
    .option('--config <file>', 'read this configuration, not the nearest ehp-scan.config.json')
    .option('--no-config', 'read no configuration')
    .option('--unused-ignores', 'list the ignore comments that silence nothing')
    .option('--seen <events>', 'rank first what has stalled in this file of JSON events from `run`')
    .option('--confirm', 'RUN the scanned code in a scratch copy, and send it each slow input')
    .option('--no-sandbox', 'with --confirm, do without bubblewrap: the code can then change your files')
    .addOption(new Option('-w, --watch', 'keep running, and report again after each change').conflicts(FOR_ONE_RUN))
    .option('--no-cache', 'neither read nor write the cache')
    .option('--threads <count>', 'the most threads to analyse on (default: one a core, up to 4)', threadCount)
    .addHelpText('after', EXAMPLES)
    .action(async (targets: string[], flags: ScanFlags) => {
      if (flags.watch) return (await import('../watch.js')).runWatch(targets, flags);
      const { runScan } = await import('../scan.js');
      process.exitCode = await runScan(targets, flags);
    });
}

function addOutput(value: string, outputs: Output[] = []): Output[] {
  const [name, ...rest] = value.split('=');
  const file = rest.length > 0 ? rest.join('=') : undefined;
  if (!FORMATS.includes(name as Format)) throw new InvalidArgumentError(`Allowed choices are ${FORMATS.join(', ')}.`);
  if (file === '') throw new InvalidArgumentError('Name a file after the =.');
  return [...outputs, { format: name as Format, file }];
}

function threadCount(value: string): number {
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Give a whole number, 1 or more.');
}

function onlyOutput(file: string, earlier?: string): string {
  if (file === '') throw new InvalidArgumentError('Name a file.');
  if (earlier === undefined) return file;
  throw new InvalidArgumentError('To write several files, repeat --format NAME=FILE.');
}
