import fc from 'fast-check';
import semver from 'semver';
import { describe, expect, test } from 'vitest';
import { readingsOf } from '../../classifier/formats/index.js';
import { affects, smallestFix } from '../../classifier/ranges.js';
import { affecting, imported, jsonLines, osvRecord } from '../support/advisories.js';

const GHSA = 'GHSA-2222-3333-4444';
const url = `https://github.com/advisories/${GHSA}`;
const title = 'Inefficient Regular Expression Complexity in trimmer';
const full = {
  id: 7,
  title,
  module_name: 'trimmer',
  url,
  severity: 'moderate',
  cves: ['CVE-2024-1'],
  cwe: '["CWE-1333"]',
  vulnerable_versions: '<=1.9.0',
  patched_versions: '>=2.0.0',
};
const brief = { title, url, severity: 'moderate', cwe: ['CWE-1333'] };
const cpe = (target: string) => ({
  criteria: `cpe:2.3:a:x:trimmer:*:*:*:*:*:${target}:*:*`,
  versionEndExcluding: '2.0.0',
});
const nvd = (target: string) => ({
  totalResults: 9000,
  vulnerabilities: [
    {
      cve: {
        id: 'CVE-2024-1',
        published: '2024-01-01T00:00:00.000',
        descriptions: [
          { lang: 'es', value: 'Otra cosa' },
          { lang: 'en', value: title },
        ],
        metrics: { cvssMetricV31: [{ cvssData: { baseSeverity: 'MEDIUM' } }] },
        configurations: [{ nodes: [{ cpeMatch: [cpe(target)] }] }],
      },
    },
  ],
});
const cve = (description: string) => ({
  cveMetadata: { cveId: 'CVE-2024-1', state: 'PUBLISHED' },
  containers: {
    cna: {
      title,
      descriptions: [{ lang: 'en', value: description }],
      metrics: [{ cvssV3_1: { baseSeverity: 'MEDIUM' } }],
      affected: [{ product: 'trimmer', versions: [{ version: '0', lessThan: '2.0.0', status: 'affected' }] }],
    },
  },
});

describe.each([
  ['OSV', osvRecord(GHSA, { database_specific: { severity: 'MODERATE' } }), [GHSA]],
  [
    'GitHub',
    [
      {
        ghsa_id: GHSA,
        cve_id: null,
        summary: title,
        description: null,
        severity: 'medium',
        vulnerabilities: [
          { package: null },
          {
            package: { ecosystem: 'npm', name: 'trimmer' },
            vulnerable_version_range: '>= 1.0, < 2.0.0',
            first_patched_version: '2.0.0',
          },
        ],
      },
    ],
    [GHSA],
  ],
  ['NVD', nvd('node.js'), ['CVE-2024-1']],
  ['CVE 5', cve('trimmer is a Node.js library.'), ['CVE-2024-1']],
  ['security-wg', { ...full, publish_date: '2024-01-01', cvss_score: 5.3 }, ['CVE-2024-1', 'NSWG-ECO-7']],
  ['npm 6 and pnpm', { actions: [], advisories: { 7: full } }, [GHSA, 'CVE-2024-1', 'NPM-7']],
  [
    'npm 7',
    {
      auditReportVersion: 2,
      vulnerabilities: {
        app: { via: ['trimmer'] },
        trimmer: { via: [{ ...brief, source: 7, name: 'trimmer', range: '<2.0.0' }] },
      },
    },
    [GHSA, 'NPM-7'],
  ],
  ["the registry's bulk reply", { trimmer: [{ ...brief, id: 7, vulnerable_versions: '<2.0.0' }] }, [GHSA, 'NPM-7']],
  [
    'Yarn 1',
    jsonLines({ type: 'auditAdvisory', data: { advisory: full } }, { type: 'auditSummary', data: {} }),
    [GHSA, 'CVE-2024-1', 'NPM-7'],
  ],
  [
    'Yarn 4',
    jsonLines(
      { value: 'old', children: { ID: 'old (deprecation)' } },
      {
        value: 'trimmer',
        children: { ID: 7, Issue: title, URL: url, Severity: 'moderate', 'Vulnerable Versions': '<2.0.0' },
      },
    ),
    [GHSA, 'NPM-7'],
  ],
])('%s', (_, content, [id, ...aliases]) => {
  test('gives its ids, rating, verdict, range and fix', async () => {
    const { advisories, skipped } = await imported(content);
    expect(skipped).toEqual([]);
    expect(advisories).toMatchObject([
      { id, aliases, severity: 'medium', vector: 'redos', affected: [{ package: 'trimmer' }] },
    ]);
    const entry = advisories[0]!.affected[0]!;
    expect(['1.5.0', '1.5.0-beta.1', '2.0.0'].map((version) => affects(entry, version))).toEqual([true, true, false]);
    expect(smallestFix(entry, '1.5.0')).toBe('2.0.0');
  });
});

test('a product of another ecosystem is never taken for the package of that name', async () => {
  expect((await imported(nvd('python'))).advisories).toMatchObject([{ affected: [], otherEcosystem: true }]);
  expect((await imported(cve('trimmer is a database server.'))).advisories).toMatchObject([{ affected: [] }]);
  const onPypi = osvRecord('PYSEC-1', { affected: [{ package: { ecosystem: 'PyPI', name: 'trimmer' } }] });
  expect((await imported(onPypi)).advisories).toMatchObject([{ affected: [], otherEcosystem: true }]);
});

test("NVD's times are UTC", async () => {
  expect((await imported(nvd('node.js'))).advisories[0]!.published).toBe('2024-01-01T00:00:00.000Z');
});

test('a failed audit is named for what it is', async () => {
  const { skipped } = await imported({ error: { code: 'ENOLOCK', summary: 'This command requires a lockfile.' } });
  expect(skipped[0]!.reason).toContain('This command requires a lockfile.');
});

describe('OSV ranges', () => {
  function entryOf(fields: object) {
    const [reading] = readingsOf(osvRecord('A', { ...fields }));
    if (!reading || !('record' in reading)) throw new Error('not read');
    return reading.record.affected[0]!;
  }
  const VERSIONS = ['0.0.0-a', '0.5.0', '1.0.0-rc.1', '1.0.0', '1.5.0', '2.0.0', '2.5.0', '3.0.0'];

  test.each([
    [[{ introduced: '0' }], VERSIONS],
    [
      [{ introduced: '0' }, { fixed: '1.0.0' }],
      ['0.0.0-a', '0.5.0', '1.0.0-rc.1'],
    ],
    [[{ last_affected: '1.5.0' }, { introduced: '1.5.0' }], ['1.5.0']],
    [
      [{ introduced: '1.5' }, { limit: '2.5.0' }],
      ['1.5.0', '2.0.0'],
    ],
    [
      [{ introduced: '1.0.0' }, { introduced: '2.0.0' }, { fixed: '2.0.0' }, { fixed: '2.5.0' }],
      ['1.0.0', '1.5.0', '2.0.0'],
    ],
  ])('%j', (events, expected) => {
    const entry = entryOf(affecting('a', events));
    expect(VERSIONS.filter((version) => affects(entry, version))).toEqual(expected);
  });

  test('listed versions count, and commits do not', () => {
    const ranges = [{ type: 'GIT', events: [{ introduced: '0' }] }];
    const entry = entryOf({ affected: [{ package: { ecosystem: 'npm', name: 'a' }, ranges, versions: ['1.5.0'] }] });
    expect(VERSIONS.filter((version) => affects(entry, version))).toEqual(['1.5.0']);
  });

  test('in any order, events mean that the last one at or below a version decides', () => {
    const events = fc
      .shuffledSubarray(VERSIONS)
      .chain((versions) =>
        fc.tuple(
          ...versions.map((at) => fc.record({ at: fc.constant(at), kind: fc.constantFrom('introduced', 'fixed') })),
        ),
      );
    fc.assert(
      fc.property(events, fc.constantFrom(...VERSIONS), (points, version) => {
        const entry = entryOf(
          affecting(
            'a',
            points.map(({ at, kind }) => ({ [kind]: at })),
          ),
        );
        const last = points
          .filter(({ at }) => semver.lte(at, version))
          .sort((a, b) => semver.compare(a.at, b.at))
          .at(-1);
        expect(affects(entry, version)).toBe(last?.kind === 'introduced');
        const fix = smallestFix(entry, version);
        if (fix) expect([semver.gt(fix, version), affects(entry, fix)]).toEqual([true, false]);
      }),
    );
  });
});

test('no JSON value makes a reader throw', () => {
  const field = fc.constantFrom(
    'id',
    'ghsa_id',
    'cveMetadata',
    'module_name',
    'affected',
    'advisories',
    'vulnerabilities',
    'auditReportVersion',
    'cve',
    'cwe',
    'children',
    'value',
    'type',
    'data',
    'toString',
  );
  const { value } = fc.letrec((again) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.dictionary(field, again('value')),
      fc.array(again('value'), { maxLength: 2 }),
    ),
  }));
  fc.assert(
    fc.property(value, (each) => void expect(() => [...readingsOf(each)]).not.toThrow()),
    { numRuns: 1000 },
  );
  expect([...readingsOf({ ...full, cwe: { toString: 1 } })]).toHaveLength(1);
});
