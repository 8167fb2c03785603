/** Holds the rules' cost functions against the CPU time that this Node takes. Nine in ten must be within a factor of 3. */
import { WORKLOADS } from './rule-workloads.js';
import { witnessWorkloads } from './witness-workloads.js';

const TOLERANCE = 3;
const SHARE_WITHIN = 0.9;
const ROUNDS = 3;

function cpuMs(run: () => unknown): number {
  const before = process.cpuUsage();
  run();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const rows = [...WORKLOADS, ...(await witnessWorkloads())].map((workload) => ({ ...workload, times: [] as number[] }));
for (let round = 0; round < ROUNDS; round++) for (const { prepare, times } of rows) times.push(cpuMs(prepare()));

console.log('| Rule | Work | Estimate, ms | Real, ms | Estimate / real |\n| --- | --- | --: | --: | --: |');
let within = 0;
for (const { rule, work, estimateMs, times } of rows) {
  const real = times.sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
  const ratio = estimateMs / real;
  if (ratio >= 1 / TOLERANCE && ratio <= TOLERANCE) within++;
  console.log(`| \`${rule}\` | ${work} | ${estimateMs.toFixed(0)} | ${real.toFixed(0)} | ${ratio.toFixed(2)} |`);
}
console.log(`\n${within} of ${rows.length} within ${TOLERANCE}x on Node ${process.version}`);
process.exitCode = within >= SHARE_WITHIN * rows.length ? 0 : 1;
