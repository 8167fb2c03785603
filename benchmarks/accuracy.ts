/** Runs ehp-scan beside three linters on packages with a known advisory, for the table in docs/measurements.md. */
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import pMap from 'p-map';
import { readCases, type Case, type Place } from './accuracy-cases.js';
import { ehpScan, peers, type Report, type Tool } from './accuracy-tools.js';
import { unpacked } from './third-party.js';

interface Outcome {
  item: Case;
  found: boolean;
  repairFlagged: boolean;
  reports: number;
}

const { values, positionals } = parseArgs({
  options: { tool: { type: 'string', multiple: true } },
  allowPositionals: true,
});
if (positionals.length === 0) {
  console.error('usage: npm run bench:accuracy -- CASES.json [--tool NAME]...');
  process.exit(2);
}
const typedPath = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);
const cases = positionals.map(typedPath).flatMap(readCases);
const kinds = [...new Set(cases.map(({ kind }) => kind))].sort().reverse();

function isFlagged(reports: Report[], kind: string, labelled: Place[]): boolean {
  const isLabelled = ({ file, line }: Place): boolean =>
    labelled.some((label) => label.file === file && Math.abs(label.line - line) <= 1);
  return reports.some((report) => report.kind === kind && report.places.some(isLabelled));
}

async function outcomeOf(tool: Tool, item: Case): Promise<Outcome> {
  const { kind, fixed } = item;
  const folderOf = (version: string): Promise<string> => unpacked(`${item.package}@${version}`);
  const reports = await tool.run(await folderOf(item.version));
  const outcome = { item, found: isFlagged(reports, kind, item.locations), reports: reports.length };
  if (!fixed) return { ...outcome, repairFlagged: false };
  const repairedFiles = [...new Set(fixed.locations.map(({ file }) => file))];
  const afterRepair = await tool.run(await folderOf(fixed.version), repairedFiles);
  return { ...outcome, repairFlagged: isFlagged(afterRepair, kind, fixed.locations) };
}

function rowOf(tool: Tool, outcomes: Outcome[]): (string | number)[] {
  const foundOf = (kind: string): number => outcomes.filter(({ item, found }) => found && item.kind === kind).length;
  const counts = outcomes.map(({ reports }) => reports).sort((a, b) => a - b);
  return [
    `${tool.name} ${tool.version}`,
    ...kinds.map((kind) => (tool.kinds?.includes(kind) === false ? 'no rule' : foundOf(kind))),
    outcomes.filter(({ repairFlagged }) => repairFlagged).length,
    counts.reduce((sum, count) => sum + count),
    counts[counts.length >> 1] ?? 0,
  ];
}

const everyTool = [ehpScan, ...peers(join(tmpdir(), 'ehp-scan-accuracy'))];
const tools = (values.tool ?? everyTool.map(({ name }) => name)).map((wanted) => {
  const tool = everyTool.find(({ name }) => name === wanted);
  if (!tool) throw new Error(`${wanted} is none of ${everyTool.map(({ name }) => name).join(', ')}`);
  return tool;
});

const rows = [];
for (const tool of tools) {
  const scored = async (item: Case): Promise<Outcome> => {
    const outcome = await outcomeOf(tool, item);
    const verdict = `${outcome.found ? 'found' : 'missed'}${outcome.repairFlagged ? ', repair flagged' : ''}`;
    console.error(`${tool.name}: ${item.package}@${item.version} ${verdict}`);
    return outcome;
  };
  rows.push(rowOf(tool, await pMap(cases, scored, { concurrency: availableParallelism() })));
}

const header = [
  'Tool',
  ...kinds.map((kind) => `\`${kind}\` found, of ${cases.filter((item) => item.kind === kind).length}`),
  `Repairs flagged, of ${cases.filter(({ fixed }) => fixed).length}`,
  'Reports in all',
  'Median a package',
];
for (const row of [header, header.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
