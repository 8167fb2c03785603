import {
  advisoryStats,
  importAdvisories,
  listAdvisories,
  syncAdvisories,
  type SyncOptions,
} from '../../api/advisories.js';
import type { ImportCounts } from '../../api/index.js';
import { databaseFile } from '../../classifier/store/open.js';
import { listCsv, listPretty } from '../../reports/advisories/list.js';
import { statsHtml } from '../../reports/advisories/stats-html.js';
import { statsPretty } from '../../reports/advisories/stats-pretty.js';
import { visible, visibleJson } from '../../reports/escape.js';
import { count, duration, number } from '../../reports/wording.js';
import { EXIT } from '../exit-codes.js';
import { bar, progressLine } from '../progress.js';
import type { ListFlags, StatsFlags, SyncFlags } from './advisories.js';
import { publish } from './publish.js';

const NVD_NOTICE = 'This product uses the NVD API but is not endorsed or certified by the NVD.';

export async function runImport(files: string[], { db }: { db?: string }): Promise<void> {
  const counts = await watched((listeners) => importAdvisories(files, { db, ...listeners }));
  if (counts.skipped === 0 || recordsRead(counts) > 0) return console.log(summary(counts, db));
  console.error('error: no advisory could be read');
  process.exitCode = EXIT.failed;
}

export async function runSync({ db, source: sources, full }: SyncFlags): Promise<void> {
  if (sources?.includes('nvd')) console.error(NVD_NOTICE);
  console.log(summary(await watched((listeners) => syncAdvisories({ db, sources, full, ...listeners })), db));
}

export async function runList(flags: ListFlags): Promise<void> {
  const matching = await listAdvisories(flags);
  const advisories = matching.slice(0, flags.limit);
  await publish(flags, {
    pretty: (terminal) => listPretty(advisories, matching.length, terminal),
    json: () => `${visibleJson({ schemaVersion: 1, advisories }, 2)}\n`,
    csv: () => listCsv(advisories),
  });
}

export async function runStats(flags: StatsFlags): Promise<void> {
  const stats = await advisoryStats(flags);
  await publish(flags, {
    pretty: (terminal) => statsPretty(stats, terminal),
    json: () => `${visibleJson(stats, 2)}\n`,
    html: () => statsHtml(stats),
  });
}

/** Shows progress, waits and skipped records on stderr. */
async function watched(work: (listeners: SyncOptions) => Promise<ImportCounts>): Promise<ImportCounts> {
  const progress = progressLine();
  const say = (text: string): void => {
    progress.clear();
    console.error(visible(text));
  };
  try {
    return await work({
      onProgress: ({ phase, done, total }) =>
        progress.update({
          phase: total > 1 ? `${bar(done / total)} ${phase}` : `${phase} ${number(done)}`,
          done,
          total,
        }),
      onSkip: ({ file, line, reason }) => say(`skipped: ${file}${line === null ? '' : `:${line}`}: ${reason}`),
      onWait: ({ ms, reason }) => say(`${reason}; trying again in ${duration(ms)}`),
    });
  } finally {
    progress.clear();
  }
}

const recordsRead = ({ added, updated, unchanged }: ImportCounts): number => added + updated + unchanged;

function summary(counts: ImportCounts, db: string | undefined): string {
  const { added, updated, unchanged, skipped, otherEcosystem } = counts;
  const outcomes = `${number(added)} new, ${number(updated)} updated, ${number(unchanged)} unchanged`;
  return [
    `Read ${count(recordsRead(counts), 'record')} into ${visible(databaseFile({ db }))}: ${outcomes}.`,
    skipped > 0 && `Skipped ${number(skipped)} that could not be read.`,
    otherEcosystem > 0 && `Not about npm packages, so listed only with --all-ecosystems: ${number(otherEcosystem)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}
