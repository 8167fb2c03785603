/**
 * Imports a made-up export of the size and mix of OSV's for npm, as JSON lines and as zips, through the built command.
 * Usage: npm run bench:advisories [-- RECORDS]
 */
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createWriteStream, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { zipSync } from 'fflate';
import { COMMAND } from './product.js';

const RECORDS = Number(process.argv[2] ?? 250_000);
const TARGET = { seconds: 60, megabytes: 300 };
const ENTRIES_A_ZIP = 62_500;

/** Makes the command report its own peak memory and CPU time as it ends. */
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const FAULTS = [
  'A crafted header makes a regular expression backtrack, which blocks the event loop.',
  'The name is joined to the root unchecked, so a client can read files outside it.',
  'The title is written into the page unescaped, which allows cross-site scripting.',
  'A malformed frame raises an uncaught exception, and the process ends.',
];
const FILLER = 'The handler takes the value from the request and hands it to the parser without looking at it. ';

/** One in forty is a vulnerability with a long text; the rest are malware notices. Ids and names fall in no order. */
function record(index: number): { id: string } & Record<string, unknown> {
  const hash = createHash('sha256').update(String(index)).digest('hex');
  const name = `package-${hash.slice(12, 24)}`;
  const ghsa = `GHSA-${hash.slice(0, 4)}-${hash.slice(4, 8)}-${hash.slice(8, 12)}`;
  const isMalware = index % 40 !== 0;
  const events = [{ introduced: '0' }, ...(isMalware ? [] : [{ fixed: '2.1.0' }])];
  const origins = [{ source: 'scanner', sha256: hash, import_time: '2025-03-01T00:00:00Z', versions: ['1.0.0'] }];
  return {
    id: isMalware ? `MAL-2025-${index}` : ghsa,
    aliases: isMalware ? (index % 5 === 1 ? [ghsa] : []) : [`CVE-2025-${index}`],
    published: '2025-03-01T00:00:00Z',
    modified: '2025-03-02T00:00:00Z',
    summary: isMalware ? `Malicious code in ${name} (npm)` : `A flaw in ${name}`,
    details: isMalware ? `${hash}\n${FILLER.repeat(5)}` : FILLER.repeat(20) + FAULTS[(index / 40) % FAULTS.length],
    affected: [{ package: { ecosystem: 'npm', name }, ranges: [{ type: 'SEMVER', events }], versions: ['1.0.0'] }],
    database_specific: { origins },
  };
}

async function writeLines(file: string): Promise<void> {
  function* lines(): Generator<string> {
    for (let index = 0; index < RECORDS; index++) yield `${JSON.stringify(record(index))}\n`;
  }
  await pipeline(lines, createWriteStream(file));
}

/** In parts, because the library writes no more than 65,535 entries to a zip. */
function writeZips(folder: string): void {
  mkdirSync(folder);
  for (let start = 0; start < RECORDS; start += ENTRIES_A_ZIP) {
    const records = Array.from({ length: Math.min(ENTRIES_A_ZIP, RECORDS - start) }, (_, index) =>
      record(start + index),
    );
    const entries = records.map((each) => [`${each.id}.json`, Buffer.from(JSON.stringify(each, null, 2))]);
    writeFileSync(join(folder, `${start}.zip`), zipSync(Object.fromEntries(entries), { level: 1, mem: 0 }));
  }
}

function measure(label: string, input: string, db: string): void {
  const started = performance.now();
  const args = ['--import', REPORT_USAGE, COMMAND, 'advisories', 'import', input, '--db', db];
  const { status, output } = spawnSync(process.execPath, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const seconds = (performance.now() - started) / 1000;
  const [, stdout, stderr, report] = output;
  if (status !== 0 || !stdout?.startsWith(`Read ${RECORDS.toLocaleString('en')} records`))
    throw new Error(`${stdout}${stderr}`);

  const usage = JSON.parse(report ?? '') as NodeJS.ResourceUsage;
  const cpu = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
  const megabytes = (usage.maxRSS * 1024) / 1e6;
  const isMet = seconds < TARGET.seconds && megabytes < TARGET.megabytes;
  if (!isMet) process.exitCode = 1;
  const figures = `${seconds.toFixed(1)} s (${cpu.toFixed(1)} s of CPU), peak ${megabytes.toFixed(0)} MB`;
  console.log(
    `${label.padEnd(18)}${figures}, database ${(statSync(db).size / 1e6).toFixed(0)} MB: ${isMet ? 'met' : 'MISSED'}`,
  );
}

const folder = mkdtempSync(join(tmpdir(), 'ehp-bench-'));
try {
  const path = (name: string): string => join(folder, name);
  console.log(`${RECORDS.toLocaleString('en')} records; the target is ${TARGET.seconds} s and ${TARGET.megabytes} MB`);
  await writeLines(path('all.jsonl'));
  measure('JSON lines', path('all.jsonl'), path('lines.db'));
  measure('the same again', path('all.jsonl'), path('lines.db'));
  writeZips(path('zips'));
  measure('zips', path('zips'), path('zip.db'));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
