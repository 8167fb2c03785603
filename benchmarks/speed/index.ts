/**
 * npm run bench -- [small] [medium] [large]
 * A scan, cold and after an edit, beside ESLint and beside the floor: loading TypeScript and parsing the same files.
 */
import { appendFileSync, rmSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import type { ScanResult } from '../../analyzer/result.js';
import { ScratchFolder } from '../../analyzer/scratch-folder.js';
import { bareNode, filesRead, floor, lint, scan, version } from './contenders.js';
import { median } from './measure.js';
import type { Run } from './measure.js';
import { assemble, SIZES } from './projects.js';
import type { Size } from './projects.js';

const ROUNDS: Record<Size, number> = { small: 5, medium: 3, large: 1 };
/** The edited files lie evenly through the sorted list, so a package is picked as often as it has files. */
const EDITS = 5;
const START_UPS = 21;
/** ESLint is ended once it has taken this many times as long as the cold scan. */
const LINT_PATIENCE = 4;

type Row = Record<'floor' | 'cold' | 'warm' | 'lint', Run> & { lines: number };

async function measureSize(size: Size, scratch: string): Promise<Row> {
  const [folder, cache] = [join(scratch, size), join(scratch, 'cache')];
  await assemble(size, folder);
  const [colds, floors]: [Run[], Run[]] = [[], []];
  let files: string[] | undefined;
  for (let round = 0; round < ROUNDS[size]; round++) {
    rmSync(cache, { recursive: true, force: true });
    colds.push(scan(folder, cache));
    floors.push(floor((files ??= filesRead(folder, cache))));
  }
  const all = files ?? [];
  const warms = Array.from({ length: EDITS }, (_, edit) => {
    appendFileSync(all[Math.floor((all.length * (edit + 0.5)) / EDITS)] ?? '', `\nglobalThis.edited = ${edit};\n`);
    return scan(folder, cache);
  });
  const cold = median(colds);
  const { lines } = (JSON.parse(cold.stdout) as ScanResult).coverage;
  return {
    lines,
    cold,
    floor: median(floors),
    warm: median(warms),
    lint: lint(folder, all, LINT_PATIENCE * cold.seconds),
  };
}

const times = (run: Run, other: Run): string =>
  `${run.isCutShort ? 'over ' : ''}${(run.seconds / other.seconds).toFixed(1)}x`;
const seconds = (run: Run): string => `${run.isCutShort ? 'over ' : ''}${run.seconds.toFixed(1)} s`;

function print(rows: Row[]): void {
  const lines: [string, (row: Row) => string][] = [
    ['Lines', (row) => row.lines.toLocaleString('en')],
    ['---', () => '--:'],
    ['Floor', (row) => seconds(row.floor)],
    ['Cold', (row) => seconds(row.cold)],
    ['After an edit', (row) => seconds(row.warm)],
    ['ESLint', (row) => seconds(row.lint)],
    ['Cold / floor', (row) => times(row.cold, row.floor)],
    ['After an edit / floor', (row) => times(row.warm, row.floor)],
    ['ESLint / cold', (row) => times(row.lint, row.cold)],
    ['Peak memory, cold', (row) => `${Math.round(row.cold.megabytes)} MB`],
  ];
  for (const [label, cell] of lines) console.log(`| ${[label, ...rows.map(cell)].join(' | ')} |`);
}

const named = process.argv.slice(2);
const unknown = named.find((size) => !(size in SIZES));
if (unknown) throw new Error(`no size is called ${unknown}: choose from ${Object.keys(SIZES).join(', ')}`);

const scratch = new ScratchFolder();
const rows = new Map<Size, Row>();
for (const size of (named.length > 0 ? named : Object.keys(SIZES)) as Size[])
  rows.set(size, await measureSize(size, scratch.path));
await scratch.remove();

console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}\n`);
print([...rows.values()]);

const [medium, large] = [rows.get('medium'), rows.get('large')];
if (medium && large) {
  const growth = (10 * (large.cold.seconds / medium.cold.seconds)) / (large.lines / medium.lines);
  console.log(`\nTen times the code takes ${growth.toFixed(1)} times as long.`);
}
const starts = Array.from({ length: START_UPS }, () => [version(), bareNode()] as const);
console.log(
  `--version: ${times(median(starts.map(([own]) => own)), median(starts.map(([, bare]) => bare)))} bare Node.`,
);
