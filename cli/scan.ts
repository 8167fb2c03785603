import { existsSync } from 'node:fs';
import { scanOptionsOf } from '../api/choices.js';
import { readBaseline, readSides, writeBaseline } from '../baseline/file.js';
import type { Baseline } from '../baseline/file.js';
import { applyBaseline, settleBaselines, updateBaseline } from '../baseline/baseline.js';
import { loadConfig } from '../config/load.js';
import { cacheCompiledCode } from '../scheduler/cache-folder.js';
import { formatReport, reportOf } from '../api/report.js';
import { scan, type Scan, type ScanOptions } from '../scheduler/scan.js';
import { openTargets } from '../corpus/targets.js';
import { visible } from '../reports/escape.js';
import { coverageFault, failsRun } from '../reports/outcome.js';
import { summary } from '../reports/pretty/index.js';
import { count } from '../reports/wording.js';
import { whileConfirming } from './confirm.js';
import { EXIT } from './exit-codes.js';
import { deliver } from './output.js';
import { progressLine } from './progress.js';
import { settle, type ScanFlags, type Settings } from './scan-settings.js';
import { terminalOf } from './terminal.js';

/** Scans, writes every format that was asked for, and returns the exit code. */
export async function runScan(named: string[], flags: ScanFlags): Promise<number> {
  const targets = named.length > 0 ? named : ['.'];
  const config = await loadConfig({ targets, config: flags.config });
  const settings = settle(flags, config);
  const { unusedIgnores, threads } = flags;
  const options = { ...scanOptionsOf(settings, config), unusedIgnores, threads };
  const opened = await openTargets(targets);
  if (settings.cache) cacheCompiledCode(opened.targets.map(({ path }) => path));
  try {
    return await scanAndPublish({ ...options, targets: opened.targets }, settings);
  } finally {
    await opened.dispose();
  }
}

async function scanAndPublish(options: ScanOptions, settings: Settings): Promise<number> {
  let scanned = await (settings.baseline === undefined
    ? scanWithProgress(options, settings)
    : scanAgainst(settings.baseline, options, settings));
  if (settings.confirming) {
    const { confirm } = await import('../api/confirm.js');
    const { result } = scanned;
    const stopped = { status: 'inconclusive', reason: 'the run was stopped before it got here' } as const;
    scanned = await whileConfirming(settings.confirming, confirm.bind(null, scanned), (results) => {
      const findings = result.findings.map((one) => ({ ...one, confirmation: results.get(one) ?? stopped }));
      return publish({ ...scanned, result: { ...result, findings } }, settings);
    });
  }
  await publish(scanned, settings);

  const fault = settings.requireCoverage && coverageFault(scanned.result);
  if (!fault) return failsRun(scanned.result, settings) ? EXIT.findings : EXIT.done;
  console.error(`error: --require-coverage is not met: ${fault}`);
  return EXIT.failed;
}

/** Stalls are matched before a baseline hides the findings that explain them. */
async function scanWithProgress(options: ScanOptions, { seen }: Settings): Promise<Scan> {
  // Read first: a mistyped name should not cost a whole scan.
  const stalls = seen === undefined ? undefined : await (await import('../api/seen-events.js')).readStalls(seen);
  const progress = progressLine();
  try {
    const scanned = await scan({ ...options, onProgress: progress.update });
    return stalls ? (await import('../api/seen.js')).withStalls(scanned, stalls) : scanned;
  } finally {
    progress.clear();
  }
}

const readToUpdate = async (file: string): Promise<[Baseline, Baseline?]> =>
  existsSync(file) ? readSides(file) : [{ findings: [] }];

async function scanAgainst(file: string, options: ScanOptions, settings: Settings): Promise<Scan> {
  // Read first: a damaged file should not cost a whole scan, nor a mistyped name its contents.
  const [previous, theirs] = settings.updateBaseline ? await readToUpdate(file) : [await readBaseline(file)];
  const scanned = await scanWithProgress(options, settings);
  if (!settings.updateBaseline) return applyBaseline(scanned, previous, options);

  const baseline = theirs
    ? settleBaselines(scanned, previous, theirs, options)
    : updateBaseline(scanned, previous, options);
  await writeBaseline(file, baseline);
  const gaps = baseline.gaps?.length ? ` and ${count(baseline.gaps.length, 'gap')}` : '';
  console.error(`Wrote ${count(baseline.findings.length, 'finding')}${gaps} to the baseline ${visible(file)}.`);
  if (theirs) console.error('It held a merge conflict, so only what one of its sides had accepted is kept.');
  return applyBaseline(scanned, baseline, options);
}

/** One file that cannot be written does not cost the others. */
async function publish(scanned: Scan, { outputs, minConfidence }: Settings): Promise<void> {
  const failures: unknown[] = [];
  for (const { format, file } of outputs) {
    const terminal = file === undefined ? terminalOf(process.stdout) : {};
    const text = formatReport(scanned, format, { minConfidence, ...terminal });
    await deliver(text, file).catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];

  // A person who sees no report still learns the outcome.
  if (!outputs.some(({ format, file }) => format === 'pretty' && file === undefined)) {
    process.stderr.write(summary(reportOf(scanned, 'pretty', { minConfidence }), terminalOf(process.stderr)));
  }
  for (const { file } of outputs) if (file !== undefined) console.error(`Wrote ${visible(file)}.`);
}
