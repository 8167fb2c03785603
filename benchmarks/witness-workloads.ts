/** Stalls that are priced by counting steps. Each is scanned as a library, and its witness is then run for real. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { scan } from '../api/index.js';
import type { Workload } from './rule-workloads.js';

/** The size of the argument is one that takes well under two seconds, so that the witness has all of it. */
const CASES: [work: string, bytes: number, body: string][] = [
  ['lines taken by `shift`', 60_000, "const lines = text.split('\\n'); while (lines.length > 0) lines.shift();"],
  ['words put first by `unshift`', 60_000, "const all = []; for (const word of text.split(' ')) all.unshift(word);"],
  ['a regex run from the start', 30_000, "while (/<[a-z]>/.test(text)) text = text.replace(/<[a-z]>/, '.');"],
  [
    '`indexOf` of what is not there',
    200_000,
    "let n = 0; for (let at = 0; at < text.length; at++) n += text.indexOf('\\0\\0', at); return n;",
  ],
  [
    '`join` in each round',
    6000,
    "const all = []; for (const word of text.split(' ')) (all.push(word), all.join('/'));",
  ],
  [
    'the parents of a path',
    8000,
    "let all = ''; for (const name of text.split('/')) all = require('path').join(all, name);",
  ],
  [
    'an edit distance',
    8000,
    `let above = Array.from({ length: other.length + 1 }, (_, j) => j);
    for (let i = 1; i <= text.length; i++) {
      const row = [i];
      for (let j = 1; j <= other.length; j++)
        row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (text[i - 1] === other[j - 1] ? 0 : 1));
      above = row;
    }`,
  ],
  [
    'the days between two dates',
    100,
    'const days = []; for (const day = new Date(text); day <= new Date(other); day.setUTCDate(day.getUTCDate() + 10)) days.push(day.toISOString());',
  ],
];

async function workloadOf([work, bytes, body]: (typeof CASES)[number]): Promise<Workload> {
  const cwd = mkdtempSync(join(tmpdir(), 'ehp-scan-witness-'));
  const check = "if (typeof text !== 'string' || typeof other !== 'string') return;";
  const source = `exports.work = (text, other = '') => { ${check} ${body} };`;
  try {
    writeFileSync(join(cwd, 'package.json'), '{ "name": "work", "main": "index.js" }');
    writeFileSync(join(cwd, 'index.js'), source);
    const { findings } = (
      await scan({ cwd, cache: false, minSeverity: 'low', config: { inputSizes: { argument: bytes } } })
    ).result;
    const { rule, cost, witness } = findings.find((one) => one.witness) ?? {};
    if (!rule || !witness) throw new Error(`the scan found no witness for ${work}`);
    const run = compileFunction(`${source} return ${witness.description};`, ['exports', 'require']);
    const prepare = () => (): unknown => run({}, createRequire(import.meta.url));
    return { rule, work: `witness: ${work}`, estimateMs: cost?.estimateMs ?? Infinity, prepare };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export async function witnessWorkloads(): Promise<Workload[]> {
  const workloads: Workload[] = [];
  for (const one of CASES) workloads.push(await workloadOf(one));
  return workloads;
}
