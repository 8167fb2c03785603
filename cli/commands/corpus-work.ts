import { databaseFile, databaseFlag } from '../../classifier/store/open.js';
import { corpusEntries, corpusStats, runCorpus, runCorpusWorker } from '../../api/corpus.js';
import { InputError } from '../../api/errors.js';
import { parseSize } from '../../config/size.js';
import type { SurveyOptions } from '../../corpus/options.js';
import { mayBeOutage } from '../../corpus/survey/failure.js';
import { findingsCsv, packagesCsv, summaryCsv } from '../../reports/corpus/csv.js';
import { corpusHtml } from '../../reports/corpus/html.js';
import { corpusPretty } from '../../reports/corpus/pretty.js';
import { outcomeLine, progressOf, runSummary } from '../../reports/corpus/running.js';
import { visible, visibleJson, visibleLines } from '../../reports/escape.js';
import { duration } from '../../reports/wording.js';
import { EXIT } from '../exit-codes.js';
import { bar, progressLine, type ProgressLine } from '../progress.js';
import type { RunFlags, StatsFlags, WorkerFlags } from './corpus.js';
import { publish } from './publish.js';

export async function runList(list: string, { timeout, memory, ...flags }: RunFlags): Promise<void> {
  const memoryBytes = memory === undefined ? undefined : parseSize(memory);
  if (memory !== undefined && !memoryBytes) throw new InputError('--memory takes a size, such as 512mb or 4gb');
  const progress = progressLine();
  const { say, ...listeners } = speaking(progress);
  let startedAt: number | undefined;
  let isOutage = false;
  const counts = await runCorpus(list, {
    ...flags,
    ...listeners,
    timeoutMs: timeout && timeout * 1000,
    memoryBytes,
    onOutcome(outcome) {
      if (outcome.failure) say(outcomeLine(outcome));
      if (mayBeOutage(outcome)) isOutage = true;
    },
    onProgress(now) {
      const text = progressOf(now, performance.now() - (startedAt ??= performance.now()));
      progress.update({ phase: `${bar((now.done + now.failed) / now.listed)} ${text}`, done: 0, total: 0 });
    },
  }).finally(progress.clear);

  console.log(visibleLines(runSummary(counts, databaseFile(flags), databaseFlag(flags))));
  if (counts.done > 0 || !isOutage) return;
  console.error('error: no package could be scanned');
  process.exitCode = EXIT.failed;
}

export async function runWorker(flags: WorkerFlags): Promise<void> {
  const { say, ...listeners } = speaking();
  const stopping = new AbortController();
  // Left in place, so that a signal sent twice (by the terminal and by npx) does not cut the handing back short.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());
  const onOutcome: SurveyOptions['onOutcome'] = (outcome) => say(outcomeLine(outcome));
  await runCorpusWorker({ ...flags, ...listeners, onOutcome, signal: stopping.signal });
}

export async function runStats({ table, ...flags }: StatsFlags): Promise<void> {
  if (table) flags.format ??= 'csv';
  if (table && flags.format !== 'csv') throw new InputError('--table goes with --format csv only');
  const stats = await corpusStats(flags);
  const entries = table && table !== 'summary' ? await corpusEntries(flags) : [];
  const rules = stats.rules.map(({ rule }) => rule).sort();
  const tables = {
    summary: () => summaryCsv(stats),
    packages: () => packagesCsv(entries, rules),
    findings: () => findingsCsv(entries),
  };
  await publish(flags, {
    pretty: (terminal) => corpusPretty(stats, terminal),
    json: () => `${visibleJson(stats, 2)}\n`,
    csv: tables[table ?? 'summary'],
    html: () => corpusHtml(stats),
  });
}

/** Lines on stderr, which do not run into the progress bar. */
function speaking(progress?: ProgressLine): Pick<SurveyOptions, 'onWait' | 'onNotice'> & { say(text: string): void } {
  const say = (text: string): void => {
    progress?.clear();
    console.error(visible(text));
  };
  return { say, onNotice: say, onWait: ({ ms, reason }) => say(`${reason}; trying again in ${duration(ms)}`) };
}
