import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { listAdvisories, triage } from '../../api/index.js';
import type { Answer, Use } from '../../analyzer/use.js';
import { readProject } from '../../classifier/lockfiles/project.js';
import { Dependents } from '../../classifier/triage/chains.js';
import { triageConfig } from '../../classifier/triage/ignores.js';
import type { Analysis } from '../../classifier/triage/reach.js';
import { needsAttention, type Ignore } from '../../classifier/triage/result.js';
import type { Tracing } from '../../classifier/triage/tracing.js';
import { triageProject } from '../../classifier/triage/triage.js';
import { affecting, imported, osvRecord, packageLock } from '../support/advisories.js';
import { project } from '../support/project.js';
import { finding, place, result } from '../support/results.js';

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

const stallIn = (file: string, overrides = {}) => ({
  finding: finding({ file, trace: [], related: [], ...overrides }),
  within: { file, id: 1 },
});

/** A scan that followed a request into `text`, and none into the framework that brought it. */
function analysis(stalls = [stallIn('trimmer@1.5.0/index.js')], gaps: Answer['gaps'] = []): Tracing {
  const folders = new Map(['text@1.0.0', 'trimmer@1.5.0'].map((id) => [id, project()]));
  const at = place('app.js', 1);
  const use: Use = {
    kind: 'call',
    term: { op: 'unknown' },
    copies: { 'text@1.0.0': '' },
    at,
    requests: [{ name: 'POST /signup', at }],
    trace: [],
  };
  const imported = new Set(['framework', 'text', 'trimmer']);
  return {
    result: result({ findings: [] }),
    followed: [{ use, answer: { entered: [], stalls, gaps }, folders }],
    installed: new Map(
      [...folders, ['trimmer@1.0.0', ''], ['parser@1.0.0', '']].map(([id, folder]) => [id!, folder || project()]),
    ),
    imported,
    running: imported,
    servers: new Set(['framework']),
    pathOf: (file) => file,
  };
}

async function triaged(
  records: object[],
  { scan = analysis() as Analysis, ignores = [] as Ignore[], filledAt = '2025-06-01' } = {},
) {
  const { db } = await imported(records);
  return triageProject(readProject(project({ 'package-lock.json': LOCK })), {
    advisoriesFor: async () => ({ advisories: await listAdvisories({ db, withdrawn: false }), filledAt }),
    analyse: async () => scan,
    outliner: async () => [],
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
  expect(report.advisories[1]!.installs[0]!.reason).toContain('come through framework');
});

describe('reach', () => {
  const reachOfText = async (scan: Analysis, fields = {}) =>
    (await triaged([about('text', fields)], { scan })).advisories[0]!.reach;
  const inText = (overrides = {}) => analysis([stallIn('text@1.0.0/a.js', overrides)]);

  test("needs a sink of the advisory's own vector", async () => {
    expect(await reachOfText(inText({ rule: 'regex-injection' }))).toBe('reached');
    expect(await reachOfText(inText({ rule: 'nested-loop' }), { summary: 'Infinite loop' })).toBe('reached');
    expect(await reachOfText(inText({ rule: 'file-read' }))).toBe('no-path-found');
  });

  test('is not "no path" where the scan fell short', async () => {
    const withGap = (gap: object) => reachOfText(analysis([], [{ reason: 'out of budget', ...gap }]));
    expect(await withGap({})).toBe('not-analysed');
    expect(await withGap({ file: 'outer@1.0.0/a.js', atRisk: { 'text@1.0.0/a.js': [1] } })).toBe('not-analysed');
    expect(await withGap({ file: 'outer@1.0.0/a.js', imports: ['text'] })).toBe('not-analysed');
    expect(await withGap({ file: 'trimmer@1.5.0/a.js', imports: [] })).toBe('no-path-found');
    expect(await withGap({ file: 'text@1.0.0/a.js', rule: 'nested-loop' })).toBe('no-path-found');
    expect(await reachOfText({ failure: 'Not installed.', advice: '' })).toBe('not-analysed');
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

test.each([
  ['< 1.0.0', [], undefined],
  ['<= 1.0.0', ['text'], null],
  ['< 1.0.1', ['text'], '1.0.1'],
])('an open range ends at its last known affected version, %s', async (range, ids, fixedIn) => {
  const [open] = affecting('text', [{ introduced: '0' }]).affected;
  const affected = [{ ...open, database_specific: { last_known_affected_version_range: range } }];
  const { advisories } = await triaged([osvRecord('text', { affected })]);
  expect([advisories.map(({ id }) => id), advisories[0]?.fixedIn]).toEqual([ids, fixedIn]);
});

test('an optional peer of a production package ships, unless npm has marked it dev', async () => {
  const reachWith = async (flags: object) => {
    const packages = {
      '': { dependencies: { outer: '1' }, devDependencies: { trimmer: '1' } },
      'node_modules/outer': {
        version: '1.0.0',
        peerDependencies: { trimmer: '1' },
        peerDependenciesMeta: { trimmer: { optional: true } },
      },
      'node_modules/trimmer': { version: '1.0.0', ...flags },
    };
    const target = project({ 'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }) });
    return (await triage({ target, db: (await imported(osvRecord('A'))).db, cache: false })).advisories[0]!.reach;
  };
  expect([await reachWith({ devOptional: true }), await reachWith({ dev: true })]).toEqual([
    'not-analysed',
    'development-only',
  ]);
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
