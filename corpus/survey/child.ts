/** The scanning child's side: it unpacks and scans one tarball after another. */
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { globSync } from 'tinyglobby';
import { InputError, NoSourceError } from '../../analyzer/errors.js';
import { readManifest } from '../../analyzer/project/manifest.js';
import type { Finding, ScanResult } from '../../analyzer/result.js';
import { unpackTarball } from '../packages/tarball.js';
import { isMachineFault } from './failure.js';
import type { Answer, Orders, Task } from './protocol.js';
import type { CorpusFinding, PackageScan } from './result.js';

type Scan = (folder: string, cache: boolean) => Promise<ScanResult>;

const NOT_ITS_OWN = ['**/{node_modules,test,tests,__tests__,fixtures,example,examples}/**'];

export function serveScans(scan: Scan): void {
  const orders = JSON.parse(process.argv[2] ?? '') as Orders;
  new Worker(new URL('./watchdog.js', import.meta.url), { workerData: orders });
  process.on('message', async (task: Task) => {
    const answer = await attempt(task, scan);
    // If the parent is gone, the watchdog is about to clear up.
    process.send?.(answer, () => {});
  });
}

async function attempt(task: Task, scan: Scan): Promise<Answer> {
  const { id, tarball, folder, cache } = task;
  try {
    await unpackTarball(tarball, folder, `the tarball of ${id}`);
    const summary = await summarised(scan(folder, cache));
    return { scan: { ...summary, nativeAddon: holdsAddon(folder) }, residentBytes: process.memoryUsage.rss() };
  } catch (error) {
    const isTheirs = error instanceof InputError && !isMachineFault(error.cause);
    const cause = (error instanceof InputError ? error.message : String(error)).replaceAll(join(folder, '/'), '');
    return { failure: { kind: isTheirs ? 'tarball' : 'crash', cause } };
  }
}

async function summarised(scanning: Promise<ScanResult>): Promise<Omit<PackageScan, 'nativeAddon'>> {
  try {
    const { coverage, lifelines, findings } = await scanning;
    const { files, lines, skipped, undecided } = coverage;
    const gaps = skipped.length + undecided.length;
    return { files, lines, lifelines: lifelines.length, gaps, findings: findings.map(inBrief) };
  } catch (error) {
    // Much of npm is types, styles or data.
    if (error instanceof NoSourceError) return { files: 0, lines: 0, lifelines: 0, gaps: 0, findings: [] };
    throw error;
  }
}

function inBrief({
  rule,
  severity,
  confidence,
  file,
  line,
  column,
  message,
  fingerprint,
  cost,
}: Finding): CorpusFinding {
  return { rule, severity, confidence, file, line, column, message, fingerprint, estimateMs: cost.estimateMs };
}

/** Whether the package builds, ships or downloads a native add-on. One that only depends on an add-on does not. */
function holdsAddon(folder: string): boolean {
  const options = { cwd: folder, ignore: NOT_ITS_OWN, expandDirectories: false };
  if (globSync(['**/binding.gyp', '**/*.node'], options).length > 0) return true;
  try {
    const { gypfile, binary, napi, dependencies } = readManifest(folder);
    return gypfile === true || [binary, napi].some((key) => key instanceof Object) || !!dependencies?.['cmake-js'];
  } catch {
    return false; // The scan has counted a damaged package.json as a gap.
  }
}
