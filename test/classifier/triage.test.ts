import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { listAdvisories } from '../../api/index.js';
import { readProject } from '../../classifier/lockfiles/project.js';
import { Dependents } from '../../classifier/triage/chains.js';
import { triageConfig } from '../../classifier/triage/ignores.js';
import type { Analysis } from '../../classifier/triage/reach.js';
import { needsAttention, type Ignore } from '../../classifier/triage/result.js';
import { triageProject } from '../../classifier/triage/triage.js';
import { affecting, imported, osvRecord, packageLock } from '../support/advisories.js';
import { project } from '../support/project.js';
import { finding, result } from '../support/results.js';

const NOW = new Date('2025-06-15T23:00:00Z');

const LOCK = packageLock(
  {
    '.': ['framework', 'text', 'trimmer'],
    'framework@1.0.0': ['parser'],
    'parser@1.0.0': [],
    'text@1.0.0': ['trimmer'],
    'trimmer@1.0.0': [],
    'text/node_modules/trimmer@1.5.0': [],
    'runner@1.0.0': ['glob', 'trimmer'],
    'glob@1.0.0': [],
  },
  ['runner'],
);

/** A scan that loaded every production package but the framework and what lies under it. */
function analysis(
  findings = [finding({ file: 'node_modules/text/node_modules/trimmer/index.js' })],
  changes = {},
): Analysis {
  const folders = [
    ['text', '1.0.0', 'text'],
    ['trimmer', '1.0.0', 'trimmer'],
    ['trimmer', '1.5.0', 'text/node_modules/trimmer'],
    ['parser', '1.0.0', 'parser'],
  ];
  const dependencies = folders.map(([name = '', version = '', folder]) => ({
    name,
    version,
    folder: `node_modules/${folder}`,
  }));
  const scanned = result({ findings });
  return {
    result: { ...scanned, coverage: { ...scanned.coverage, dependencies, ...changes } },
    locate: (folder) => folder,
  };
}

async function triaged(
  records: object[],
  { scan = analysis(), ignores = [] as Ignore[], filledAt = '2025-06-01' } = {},
) {
  const { db } = await imported(records);
  return triageProject(readProject(project({ 'package-lock.json': LOCK })), {
    advisoriesFor: async () => ({ advisories: await listAdvisories({ db, withdrawn: false }), filledAt }),
    analyse: async () => scan,
    ignores,
    now: NOW,
  });
}

const about = (name: string, fields = {}) => osvRecord(name.toUpperCase(), { ...affecting(name), ...fields });

test('ranks by reach, and lists each copy under its advisory', async () => {
  const report = await triaged(['glob', 'parser', 'text', 'trimmer'].map((name) => about(name)));
  expect(report.advisories.map(({ id, reach }) => `${id} ${reach}`)).toEqual([
    'TRIMMER reached',
    'PARSER not-analysed',
    'TEXT no-path-found',
    'GLOB development-only',
  ]);
  expect(report.advisories[0]).toMatchObject({
    version: '1.5.0',
    fixedIn: '2.0.0',
    installs: [
      {
        version: '1.5.0',
        reach: 'reached',
        chains: [['text', 'trimmer']],
        findings: [{ lifelines: ['POST /signup'] }],
      },
      { version: '1.0.0', reach: 'no-path-found', chains: [['trimmer'], ['runner', 'trimmer']] },
    ],
  });
  expect(report.advisories[1]!.installs[0]!.reason).toContain('used by framework');
});

describe('reach', () => {
  const reachOfText = async (scan: Analysis, fields = {}) =>
    (await triaged([about('text', fields)], { scan })).advisories[0]!.reach;
  const inText = (overrides = {}) => analysis([finding({ file: 'node_modules/text/a.js', ...overrides })]);

  test("needs a sink of the advisory's own vector, with input", async () => {
    expect(await reachOfText(inText({ rule: 'regex-injection' }))).toBe('reached');
    expect(await reachOfText(inText({ rule: 'nested-loop' }), { summary: 'Infinite loop' })).toBe('reached');
    expect(await reachOfText(inText({ rule: 'file-read' }))).toBe('no-path-found');
    expect(await reachOfText(inText({ inputs: [] }))).toBe('no-path-found');
  });

  test('is not "no path" where the scan fell short', async () => {
    const gap = [{ file: 'node_modules/text/a.js', line: 1, reason: 'out of budget' }];
    expect(await reachOfText(analysis([], { undecided: gap }))).toBe('not-analysed');
    expect(await reachOfText(analysis([], { skipped: gap }))).toBe('not-analysed');
    expect(await reachOfText({ failure: 'Not installed.' })).toBe('not-analysed');
    expect(await reachOfText({ ...analysis([]), result: result({ findings: [], lifelines: [] }) })).toBe(
      'not-analysed',
    );
  });
});

test('counts the other advisories, names malware, and drops what does not apply', async () => {
  const report = await triaged([
    about('text', { summary: 'XSS' }),
    osvRecord('MAL-1', affecting('glob')),
    osvRecord('FIXED', affecting('text', [{ introduced: '0' }, { fixed: '1.0.0' }])),
    osvRecord('WITHDRAWN', { withdrawn: '2024-05-05' }),
    osvRecord('VAGUE', { affected: [{ package: { ecosystem: 'npm', name: 'text' } }] }),
  ]);
  expect(report).toMatchObject({
    advisories: [],
    others: [{ id: 'TEXT' }],
    malicious: [{ package: 'glob' }],
    unversioned: [{ id: 'VAGUE' }],
  });
  expect([needsAttention(report), needsAttention({ ...report, malicious: [] })]).toEqual([true, false]);
});

test('says when the database has grown stale', async () => {
  expect((await triaged([about('absent')], { filledAt: '2025-05-01' })).notes).toEqual([
    expect.stringContaining('45 days'),
  ]);
});

describe('an ignore', () => {
  async function ignoring(ignore: Partial<Ignore>) {
    const report = await triaged([about('trimmer', { aliases: ['CVE-1', 'NPM-7'] })], {
      ignores: [{ id: 'cve-1', reason: 'r', ...ignore }],
    });
    const versions = (list: typeof report.advisories) =>
      list.flatMap(({ installs }) => installs.map(({ version, reach }) => `${version} ${reach}`));
    return { open: versions(report.advisories), ignored: versions(report.ignored), notes: report.notes };
  }
  const BOTH = ['1.5.0 reached', '1.0.0 no-path-found'];

  test('works under any id, up to and including its last day', async () => {
    expect(await ignoring({ until: '2025-06-15' })).toEqual({ open: [], ignored: BOTH, notes: [] });
    expect(await ignoring({ id: '7' })).toMatchObject({ ignored: BOTH });
    expect(await ignoring({ until: '2025-06-14' })).toEqual({
      open: BOTH,
      ignored: [],
      notes: ['The ignore of cve-1 ended on 2025-06-14.'],
    });
    expect((await ignoring({ id: 'CVE-2' })).notes).toEqual(['The ignore of CVE-2 matches nothing in this project.']);
  });

  test('with a path covers only the chains that start so', async () => {
    expect(await ignoring({ path: '. > text > trimmer' })).toMatchObject({ open: [BOTH[1]], ignored: [BOTH[0]] });
    expect(await ignoring({ path: 'trimmer' })).toMatchObject({
      open: [BOTH[0], '1.0.0 development-only'],
      ignored: [],
    });
  });

  test.each([
    { id: 'A' },
    { id: 'A', reason: ' ' },
    { id: 'A', reason: 'r', until: '31/01/2025' },
    { id: 'A', reason: 'r', expires: '2025-01-31' },
  ])('%j is refused', (ignore) => {
    expect(triageConfig.safeParse({ ignore: [ignore] }).success).toBe(false);
  });
});

test('a copy is ignored exactly when every way to it is barred', () => {
  const NAMES = ['a', 'b', 'c', 'd', 'e'];
  // Edges go forward only, so that every way can be listed.
  const graphs = fc.tuple(fc.subarray(NAMES), ...NAMES.map((_, index) => fc.subarray(NAMES.slice(index + 1))));
  fc.assert(
    fc.property(
      graphs,
      fc.array(fc.subarray(NAMES, { minLength: 1, maxLength: 3 }), { maxLength: 4 }),
      ([direct, ...edges], barred) => {
        const copies = NAMES.map((name) => ({ name, version: '1.0.0', dependencies: [] as never[] }));
        const named = (names: string[]) => copies.filter(({ name }) => names.includes(name)) as never[];
        copies.forEach((copy, index) => (copy.dependencies = named(edges[index]!)));
        const waysFrom = (name: string): string[][] =>
          name === 'e' ? [['e']] : edges[NAMES.indexOf(name)]!.flatMap(waysFrom).map((way) => [name, ...way]);
        const open = direct
          .flatMap(waysFrom)
          .filter((way) => !barred.some((bar) => bar.every((name, index) => way[index] === name)));

        const top = { name: 'top', version: null, folder: '.', dependencies: named(direct), devDependencies: [] };
        const chains = new Dependents([top]).chainsTo(named(['e']), barred).map(({ names }) => names);
        expect(chains.length > 0).toBe(open.length > 0);
        for (const chain of chains) expect(open).toContainEqual(chain);
      },
    ),
  );
});
