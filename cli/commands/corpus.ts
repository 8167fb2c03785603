import { InvalidArgumentError, Option, type Command } from 'commander';
import { fileName, withDatabase, withOutput, type OutputFlags } from './options.js';

const FORMATS = ['pretty', 'json', 'csv', 'html'] as const;
const TABLES = ['summary', 'packages', 'findings'] as const;

export interface WorkerFlags {
  queue: string;
  db?: string;
  jobs?: number;
  cache: boolean;
}

export interface RunFlags extends Omit<WorkerFlags, 'queue'> {
  queue?: string;
  timeout?: number;
  memory?: string;
  rate?: number;
  retryFailed?: boolean;
}

export type StatsFlags = OutputFlags<(typeof FORMATS)[number]> & { table?: (typeof TABLES)[number] };

const DATABASE = 'the database of results and advisories';

const EXIT_CODES = `
Run the same command again to go on after a kill. Exit codes: 0 every package is recorded as done or failed,
2 could not do the job.`;

const work = (): Promise<typeof import('./corpus-work.js')> => import('./corpus-work.js');

export function addCorpusCommand(program: Command): void {
  const corpus = program.command('corpus').description('survey many published packages');
  const queue = (help: string): Option => new Option('--queue <url>', help).env('EHP_SCAN_QUEUE');
  const scanning = (name: string, description: string): Command =>
    corpus
      .command(name)
      .description(description)
      .option('-j, --jobs <count>', 'packages at once on this machine (default: one for each core)', positive)
      .option('--no-cache', 'neither read nor write the cache');

  withDatabase(scanning('run', 'scan the packages of a list into the database'), DATABASE)
    .argument('<list>', 'a file with one NAME[@RANGE] a line, or a lockfile; - for standard input')
    .option('--timeout <seconds>', 'for each download and each scan (default: 120)', positive)
    .option('--memory <size>', 'for each scan, such as 512mb (default: 2gb)')
    .option('--rate <count>', 'the most packages to begin in a second (default: 5)', positive)
    .option('--retry-failed', 'try again the packages that failed before')
    .addOption(queue('leave the scans to workers, through this redis:// address'))
    .addHelpText('after', EXIT_CODES)
    .action(async (list: string, flags: RunFlags) => (await work()).runList(list, flags));

  scanning('worker', 'scan packages for the runs that use a queue, until it is stopped')
    .addOption(queue('the redis:// address that the run was given').makeOptionMandatory())
    .option('--db <file>', "also keep this worker's results in a database", fileName)
    .action(async (flags: WorkerFlags) => (await work()).runWorker(flags));

  const stats = corpus
    .command('stats')
    .description('count findings by rule, add-ons, timings, failures and advisories');
  withOutput(withDatabase(stats, DATABASE), FORMATS)
    .addOption(new Option('--table <name>', 'what the rows of the CSV are (default: summary)').choices(TABLES))
    .action(async (flags: StatsFlags) => (await work()).runStats(flags));
}

function positive(value: string): number {
  if (!/^\d*\.?\d+$/.test(value) || Number(value) === 0) throw new InvalidArgumentError('Give a number above 0.');
  return Number(value);
}
