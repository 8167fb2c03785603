/**
 * How many known faults in published packages the harness confirms, and that it confirms none in their repairs.
 * Usage: npm run bench:confirm -- CASES.json [--only REGEX] [--packages FOLDER] [--scans FOLDER]
 *
 * CASES.json is a list of `Case`. --packages holds packages that are already unpacked, as NAME@VERSION with + for /.
 * --scans keeps each scan's result, for runs that change only the harness. The packages are run, so bubblewrap must work.
 */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Confirmation, Finding, ScanResult } from '../analyzer/result.js';
import { readText } from '../analyzer/text.js';
import { confirmFindings } from '../harness/index.js';
import { sandboxFault } from '../harness/sandbox.js';
import { PackageShelf } from '../corpus/packages/shelf.js';
import { COMMAND } from './product.js';

interface Release {
  version: string;
  locations: { file: string; line: number }[];
}

interface Case extends Release {
  package: string;
  /** The rule that should report it. */
  kind: string;
  fixed: Release | null;
}

const TARGET_SHARE = 0.7;
const SCAN_LIMIT_MS = 300_000;

const options = { only: { type: 'string' }, packages: { type: 'string' }, scans: { type: 'string' } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const fault = positionals.length === 0 ? 'name a file of cases' : sandboxFault();
if (fault) {
  console.error(`error: ${fault}`);
  process.exit(2);
}

const cases = positionals
  .flatMap((file) => JSON.parse(readText(file)) as Case[])
  .filter((item) => new RegExp(values.only ?? '').test(item.package));
const shelf = new PackageShelf(process.cwd());
const total = { found: 0, confirmed: 0, repairs: 0, repairsFlagged: 0, repairsConfirmed: 0 };

for (const item of cases) {
  const faulty = await confirmationsOf(item, item, 'medium');
  total.found += Number(faulty.length > 0);
  total.confirmed += Number(faulty.some(isConfirmed));
  if (!item.fixed) continue;
  // Low findings too, which gives the harness more chances to be wrong.
  const repaired = await confirmationsOf(item, item.fixed, 'low');
  total.repairs++;
  total.repairsFlagged += Number(repaired.length > 0);
  total.repairsConfirmed += Number(repaired.some(isConfirmed));
}
await shelf.remove();

const { found, confirmed, repairs, repairsFlagged, repairsConfirmed } = total;
console.log(
  `\n${confirmed} confirmed of ${found} found (${Math.round((100 * confirmed) / found)}%), in ${cases.length} cases`,
);
console.log(
  `${repairsConfirmed} confirmed of ${repairs} repairs, of which ${repairsFlagged} have a finding of any severity`,
);
process.exitCode = confirmed >= TARGET_SHARE * found && repairsConfirmed === 0 ? 0 : 1;

function isConfirmed({ status }: Confirmation): boolean {
  return status === 'confirmed';
}

/** Of the findings within a line of a label, up to the first that is confirmed. */
async function confirmationsOf(
  item: Case,
  { version, locations }: Release,
  minSeverity: string,
): Promise<Confirmation[]> {
  const spec = `${item.package}@${version}`;
  const name = spec.replace('/', '+');
  const unpacked = values.packages && resolve(values.packages, name);
  const root = unpacked && existsSync(unpacked) ? unpacked : await shelf.fetch(spec);
  const { findings = [], lifelines = [] } = scanOf(root, name, minSeverity) ?? {};
  const isLabelled = (finding: Finding): boolean =>
    [finding, ...finding.related].some((place) =>
      locations.some(({ file, line }) => file === place.file && Math.abs(line - place.line) <= 1),
    );
  const labelled = findings.filter((finding) => finding.rule === item.kind && isLabelled(finding));

  const confirmations: Confirmation[] = [];
  const enough = new AbortController();
  const settings = {
    sandboxed: true,
    needsInstall: () => true,
    signal: enough.signal,
    onConfirmation({ file, line }: Finding, confirmation: Confirmation): void {
      const { status, reason, ms, input } = confirmation;
      console.log(`${spec} ${file}:${line} ${status}: ${reason ?? `${ms} ms, ${input?.sentAs.slice(0, 100)}`}`);
      confirmations.push(confirmation);
      if (isConfirmed(confirmation)) enough.abort();
    },
  };
  const sourceOf = (file: string): string => readText(join(root, file));
  await confirmFindings({ findings: labelled, lifelines, root, sourceOf }, settings).catch((error: unknown) => {
    if (!enough.signal.aborted) throw error;
  });
  if (labelled.length === 0) console.log(`${spec} has no such finding`);
  return confirmations;
}

function scanOf(root: string, name: string, minSeverity: string): ScanResult | undefined {
  const kept = values.scans && join(values.scans, `${name}.json`);
  if (kept && existsSync(kept)) return JSON.parse(readFileSync(kept, 'utf8')) as ScanResult;
  const args = [COMMAND, root, '--format', 'json', '--min-severity', minSeverity, '--fail-on', 'never', '--no-config'];
  const limits = { maxBuffer: 2 ** 30, timeout: SCAN_LIMIT_MS, killSignal: 'SIGKILL' } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { ...limits, encoding: 'utf8' });
  if (status !== 0) return void console.log(`${name} could not be scanned: ${stderr.trim().split('\n').at(-1)}`);
  if (kept) {
    mkdirSync(values.scans ?? '', { recursive: true });
    writeFileSync(kept, stdout);
  }
  return JSON.parse(stdout) as ScanResult;
}
