/**
 * npm run bench -- [SUBJECT...] [--rounds COUNT] [--edits COUNT] [--watched COUNT] [--no-linters]
 * A scan, cold and after an edit, beside two linters and beside the floor: loading TypeScript and parsing the same files.
 */
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { ScanResult } from '../../analyzer/result.js';
import { ScratchFolder } from '../../analyzer/scratch-folder.js';
import { EDIT_KINDS, editsTo } from '../edits.js';
import { assemble, SERVERS, specsOf } from '../subjects.js';
import { bareNode, eslint, filesRead, floor, oxlint, scan, version, watch } from './contenders.js';
import { median } from './measure.js';
import type { Run, Timed } from './measure.js';

const START_UPS = 21;
/** ESLint is ended once it has taken this many times as long as the cold scan. */
const ESLINT_PATIENCE = 10;

interface Column
  extends
    Record<'floor' | 'cold' | 'edited' | 'slowestEdit' | 'commented', Run>,
    Partial<Record<'eslint' | 'oxlint' | 'watched', Timed>> {
  subject: string;
  lines: number;
}

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    edits: { type: 'string', default: String(EDIT_KINDS) },
    watched: { type: 'string', default: '5' },
    'no-linters': { type: 'boolean' },
  },
});

async function measureSubject(subject: string, specs: string[], scratch: string): Promise<Column> {
  const [folder, cache] = [join(scratch, 'project'), join(scratch, 'cache')];
  rmSync(folder, { recursive: true, force: true });
  await assemble(specs, folder);
  const [colds, floors]: [Run[], Run[]] = [[], []];
  let files: string[] = [];
  for (let round = 0; round < Number(flags.rounds); round++) {
    rmSync(cache, { recursive: true, force: true });
    colds.push(scan(folder, cache));
    if (round === 0) files = filesRead(folder, cache);
    floors.push(floor(files));
  }
  const edited = editsTo(files, Number(flags.edits)).map(({ file, text }) => {
    writeFileSync(file, text);
    return scan(folder, cache);
  });
  const middle = files[files.length >> 1] ?? '';
  writeFileSync(middle, readFileSync(middle, 'utf8').replace('\n', '\n// This needs a second look.\n'));
  const commented = scan(folder, cache);
  const watched = flags.watched === '0' ? [] : await watch(folder, cache, editsTo(files, Number(flags.watched)));
  const cold = median(colds);
  return {
    subject,
    lines: (JSON.parse(cold.stdout) as ScanResult).coverage.lines,
    cold,
    floor: median(floors),
    edited: median(edited),
    commented,
    watched: watched.length > 0 ? median(watched) : undefined,
    slowestEdit: edited.reduce((one, other) => (other.seconds > one.seconds ? other : one)),
    ...(!flags['no-linters'] && {
      eslint: eslint(folder, files, ESLINT_PATIENCE * cold.seconds),
      oxlint: oxlint(folder, files),
    }),
  };
}

const over = (run: Timed): string => (run.isCutShort ? 'over ' : '');
const times = (run: Timed | undefined, other: Run): string | undefined =>
  run && `${over(run)}${(run.seconds / other.seconds).toFixed(run.seconds < other.seconds ? 2 : 1)}x`;
const seconds = (run?: Timed): string | undefined => run && `${over(run)}${run.seconds.toFixed(1)} s`;

const ROWS: [string, (column: Column) => string | undefined][] = [
  ['', (column) => column.subject],
  ['---', () => '--:'],
  ['Lines', (column) => column.lines.toLocaleString('en')],
  ['Floor', (column) => seconds(column.floor)],
  ['Cold scan', (column) => seconds(column.cold)],
  ['Scan after one edit', (column) => seconds(column.edited)],
  ['Scan after a new comment', (column) => seconds(column.commented)],
  ['`--watch` after one edit', (column) => seconds(column.watched)],
  ['ESLint', (column) => seconds(column.eslint)],
  ['oxlint', (column) => seconds(column.oxlint)],
  ['Cold scan / floor', (column) => times(column.cold, column.floor)],
  ['After one edit / floor', (column) => times(column.edited, column.floor)],
  ['After the slowest edit / floor', (column) => times(column.slowestEdit, column.floor)],
  ['After a new comment / floor', (column) => times(column.commented, column.floor)],
  ['`--watch` / floor', (column) => times(column.watched, column.floor)],
  ['ESLint / cold scan', (column) => times(column.eslint, column.cold)],
  ['oxlint / cold scan', (column) => times(column.oxlint, column.cold)],
  ['Peak memory, cold', (column) => `${Math.round(column.cold.megabytes)} MB`],
];

const subjects = (positionals.length > 0 ? positionals : Object.keys(SERVERS)).map(
  (subject) => [subject, specsOf(subject)] as const,
);
const scratch = new ScratchFolder();
const columns: Column[] = [];
try {
  for (const [subject, specs] of subjects) columns.push(await measureSubject(subject, specs, scratch.path));
} finally {
  await scratch.remove();
}

console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}\n`);
for (const [label, cell] of ROWS) {
  const cells = columns.map(cell);
  if (cells.every(Boolean)) console.log(`| ${[label, ...cells].join(' | ')} |`);
}
console.log();

const [medium, large] = ['medium', 'large'].map((name) => columns.find(({ subject }) => subject === name));
if (medium && large) {
  const growth = (10 * (large.cold.seconds / medium.cold.seconds)) / (large.lines / medium.lines);
  console.log(`Ten times the code takes ${growth.toFixed(1)} times as long.`);
}
const starts = Array.from({ length: START_UPS }, () => [version(), bareNode()] as const);
console.log(
  `--version: ${times(median(starts.map(([own]) => own)), median(starts.map(([, bare]) => bare)))} bare Node.`,
);
