/**
 * Scenario files hold miniature projects, with the right findings marked on their lines:
 *
 *     === name of the scenario
 *     options: { "deps": true }                 optional, for scan()
 *     lifelines: GET /a, POST /b                optional: all that must be found
 *     undecided: some words                     optional: of the one question that is left undecided
 *     --- path/of/file.js
 *     code // finds: RULE [SEVERITY] [HANDLER] [ACCESS] [doubtful] [on LIFELINE, LIFELINE]
 *
 * Any other medium or high finding is a false alarm.
 */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scan, type Finding, type ScanOptions } from '../../api/index.js';
import { project } from './project.js';

const MARK = / \/\/ finds: (.*)$/;

export async function scanFiles(files: Record<string, string | Buffer>, options: ScanOptions = {}) {
  return (await scan({ cwd: project(files), cache: false, ...options })).result;
}

/** A finding in the words of a mark, saying only as much as that mark does. */
function describe({ file, line, rule, severity, handler, access, confidence, lifelines }: Finding, mark = '') {
  const [words = '', on] = mark.split(' on ');
  const said = [
    rule,
    / (high|medium|low)\b/.test(words) && severity,
    / (event-loop|worker-pool)\b/.test(words) && handler,
    / (public|signed-in|admin)\b/.test(words) && access,
    confidence === 'low' && 'doubtful',
    on && `on ${lifelines.toSorted().join(', ')}`,
  ];
  return `${file}:${line} ${said.filter(Boolean).join(' ')}`;
}

export function testScenarios(path: string | URL) {
  for (const scenario of readFileSync(path, 'utf8').split(/^=== /m).slice(1)) {
    const [head = '', ...sections] = scenario.split(/^--- /m);
    const setting = (name: string) => new RegExp(`^${name}: ?(.*)$`, 'm').exec(head)?.[1];
    const files: Record<string, string> = {};
    const marks = new Map<string, string>();
    for (const section of sections) {
      const [file = '', ...lines] = section.split('\n');
      files[file] = lines.map((line) => line.replace(MARK, '')).join('\n');
      lines.forEach((line, index) => MARK.test(line) && marks.set(`${file}:${index + 1}`, MARK.exec(line)![1]!));
    }

    test(head.split('\n')[0]!, async () => {
      const { findings, lifelines, coverage } = await scanFiles(files, JSON.parse(setting('options') ?? '{}'));
      const found = findings.map((finding) => describe(finding, marks.get(`${finding.file}:${finding.line}`)));
      expect([...new Set(found)].sort()).toEqual([...marks].map(([place, mark]) => `${place} ${mark}`).sort());
      const gaps = [...coverage.skipped, ...coverage.undecided].map(({ reason }) => reason);
      expect(gaps).toEqual(setting('undecided') ? [expect.stringContaining(setting('undecided')!)] : []);
      const names = setting('lifelines')?.split(', ').filter(Boolean);
      // With nothing to find and no lifeline, a scenario would hold for an analyzer that understood nothing.
      if (names) expect(lifelines.map(({ name }) => name).sort()).toEqual(names.sort());
      else expect(lifelines).not.toEqual([]);
    });
  }
}
