import { InvalidArgumentError, Option, type Command } from 'commander';
import type { AdvisoryFilter } from '../../api/index.js';
import { ADVISORY_SEVERITIES, CATEGORIES, VECTORS } from '../../classifier/advisory.js';
import { SYNC_SOURCES, type SyncSource } from '../../classifier/sync/sources.js';
import { withDatabase, withOutput, type OutputFlags } from './options.js';

export const LIST_FORMATS = ['pretty', 'json', 'csv'] as const;
export const STATS_FORMATS = ['pretty', 'json', 'html'] as const;

export type ListFlags = OutputFlags<(typeof LIST_FORMATS)[number]> & AdvisoryFilter & { limit?: number };
export type StatsFlags = OutputFlags<(typeof STATS_FORMATS)[number]>;
export type SyncFlags = { db?: string; source?: SyncSource[]; full?: boolean };

const work = (): Promise<typeof import('./advisories-work.js')> => import('./advisories-work.js');

export function addAdvisoriesCommand(program: Command): void {
  const advisories = program.command('advisories').description('keep a database of npm advisories, classified');
  const command = (name: string, description: string): Command =>
    withDatabase(advisories.command(name).description(description));

  command('import', 'read OSV, GitHub, NVD, CVE, security-wg or npm, pnpm and Yarn audit files')
    .argument('<file...>', 'JSON, JSON lines, a folder or a zip; - for standard input')
    .action(async (files: string[], flags: { db?: string }) => (await work()).runImport(files, flags));

  command('sync', 'fetch what has changed since the last sync')
    .addOption(new Option('--source <name...>', 'where from (default: osv)').choices(Object.keys(SYNC_SOURCES)))
    .option('--full', 'fetch everything again')
    .addHelpText('after', '\nGITHUB_TOKEN and NVD_API_KEY raise those limits. HTTPS_PROXY and NO_PROXY are obeyed.')
    .action(async (flags: SyncFlags) => (await work()).runSync(flags));

  withOutput(command('list', 'list advisories, newest first'), LIST_FORMATS)
    .option('--ehp', 'only those that can hold a handler')
    .option('--no-ehp', 'only those that cannot')
    .addOption(new Option('--vector <vector>', 'only those that hold one this way').choices(VECTORS))
    .addOption(new Option('--category <category>', 'only this category').choices(Object.keys(CATEGORIES)))
    .option('--package <name>', 'only those about this package')
    .option('--id <id>', 'the one with this id or alias, in full')
    .option('--year <year>', 'only those published in this year', wholeNumber)
    .addOption(new Option('--min-severity <level>', 'only those rated at least this').choices(ADVISORY_SEVERITIES))
    .option('--withdrawn', 'only withdrawn ones')
    .option('--no-withdrawn', 'only those in force')
    .option('--all-ecosystems', 'also those that are not about npm packages')
    .option('--limit <count>', 'at most this many', wholeNumber)
    .action(async (flags: ListFlags) => (await work()).runList(flags));

  withOutput(command('stats', 'chart the advisories by category and by year'), STATS_FORMATS).action(
    async (flags: StatsFlags) => (await work()).runStats(flags),
  );
}

function wholeNumber(value: string): number {
  if (!/^\d{1,9}$/.test(value)) throw new InvalidArgumentError('Give a whole number.');
  return Number(value);
}
