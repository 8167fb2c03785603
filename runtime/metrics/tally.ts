// Each thread keeps its totals in a file of its own, which a watchdog can write while the loop is held, and which
// outlasts its process. The endpoint adds the files up.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { GAUGE, METRICS, type Measurement, type Metric } from './measurements.js';

type Totals = Map<string, Measurement>;

const { readdirSync, readFileSync, renameSync, writeFileSync } = fs;
const { parse, stringify } = JSON;

const totals: Totals = new Map();
let ownName: string | undefined;

export function tally(folder: string, measurements: Measurement[]): void {
  if (measurements.length === 0) return;
  addUp(totals, measurements);
  const file = join(folder, (ownName ??= `${process.pid}-${randomUUID()}`));
  try {
    writeFileSync(file, stringify([...totals.values()]));
    renameSync(file, `${file}.json`);
  } catch {
    // A full disk must not take the server down. The next write has these counts too.
  }
}

/** All the totals, in Prometheus's text format. */
export function exposition(folder: string): string {
  const sums: Totals = new Map();
  addUp(
    sums,
    ['event-loop', 'worker-pool'].map((handler) => [GAUGE, 0, { handler }]),
  );
  for (const name of readdirSync(folder).filter((one) => one.endsWith('.json'))) {
    const isLive = isRunning(Number.parseInt(name));
    const measurements = parse(readFileSync(join(folder, name), 'utf8')) as Measurement[];
    addUp(
      sums,
      measurements.filter(([metric]) => isLive || metric !== GAUGE),
    );
  }
  return (Object.keys(METRICS) as Metric[]).map((metric) => family(metric, [...sums.values()])).join('');
}

function addUp(sums: Totals, measurements: Measurement[]): void {
  for (const [metric, amount, labels] of measurements) {
    const key = stringify([metric, labels]);
    sums.set(key, [metric, amount + (sums.get(key)?.[1] ?? 0), labels]);
  }
}

function family(metric: Metric, all: Measurement[]): string {
  const [name, type] = metric === GAUGE ? [`ehp_scan_${metric}`, 'gauge'] : [`ehp_scan_${metric}_total`, 'counter'];
  const own = all.filter(([one]) => one === metric);
  const samples = own.map(([, amount, labels]) => {
    const pairs = Object.entries(labels).map(([label, value]) => `${label}="${escape(value)}"`);
    return `${name}${pairs.length > 0 ? `{${pairs.join()}}` : ''} ${amount}\n`;
  });
  return `# HELP ${name} ${METRICS[metric]}\n# TYPE ${name} ${type}\n${samples.join('') || `${name} 0\n`}`;
}

const escape = (value: string): string => value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
