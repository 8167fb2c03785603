import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Level } from '../../analyzer/result.js';
import { applyBaseline, readBaseline, updateBaseline, writeBaseline } from '../../api/index.js';
import { project } from '../support/project.js';
import { finding, lifeline, place, result } from '../support/results.js';

interface Sketch {
  file?: string;
  shape?: string;
  severity?: Level;
  /** `GET /a`, or `admin:GET /a` for one in another package. */
  routes: string[];
  limit?: string;
}

/** A scan whose fingerprints count twins from the top of each file, as real ones do. Findings are on lines 1, 2… */
function scanOf(root: string, sketches: Sketch[]) {
  const seen: string[] = [];
  const findings = sketches.map(({ file = 'a.js', shape = 's', severity = 'high', routes, limit = '1 MB' }, index) => {
    seen.push(file + shape);
    return finding({
      ...place(file, index + 1),
      shape,
      severity,
      fingerprint: file + shape + seen.filter((twin) => twin === file + shape).length,
      lifelineIds: routes,
      inputs: routes.map((id, at) => ({ ...finding().inputs[0]!, lifelineId: id, at: place('routes.js', at + 1) })),
      related: [{ ...place('limits.js', 7), note: `the limit is ${limit}` }],
    });
  });
  const lifelines = [...new Set(sketches.flatMap(({ routes }) => routes))].map((id) =>
    lifeline({ id, name: id.split(':').at(-1)!, package: id.includes(':') ? id.split(':')[0] : 'shop' }),
  );
  return { root, result: result({ findings, lifelines }), sourceOf: () => undefined };
}

const repository = (files = {}) => project({ '.git/HEAD': '', 'a.js': '', ...files });

function since(before: Sketch[], after: Sketch[], root = repository()) {
  return applyBaseline(scanOf(root, after), updateBaseline(scanOf(root, before))).result;
}

const [A, B] = [{ routes: ['GET /a'] }, { routes: ['GET /b'] }];

describe('a finding stays known', () => {
  test.each<[string, Sketch[], Sketch[]]>([
    ['when twins swap places', [A, B], [B, A]],
    ['when its file is renamed', [{ ...A, file: 'old.js' }], [{ ...A, file: 'new/name.js' }]],
    ['when it moves out of a file that stays', [A, B], [A, { ...B, file: 'b.js' }]],
    ['when its severity falls', [A], [{ ...A, severity: 'medium' }]],
    ['when fewer lifelines reach it', [{ routes: ['GET /a', 'GET /b'] }], [B]],
    ['when its package is renamed', [A], [{ routes: ['store:GET /a'] }]],
  ])('%s', (_, before, after) => {
    expect(since(before, after)).toMatchObject({ findings: [], baseline: { known: after.length, gone: 0 } });
  });

  test('when the scan starts from another folder of the repository', () => {
    const root = repository({ 'api/a.js': '' });
    const baseline = updateBaseline(scanOf(root, [{ ...A, file: 'api/a.js' }]));
    expect(applyBaseline(scanOf(join(root, 'api'), [A]), baseline).result.findings).toEqual([]);
  });

  test('however the code is shuffled among files', () => {
    const root = repository();
    const file = fc.constantFrom('a.js', 'b.js', 'c.js');
    const sketch = fc.record({
      file,
      shape: fc.constantFrom('s', 't'),
      severity: fc.constantFrom<Level>('medium', 'high'),
      routes: fc.subarray(['GET /a', 'GET /b', 'GET /c']),
    });
    fc.assert(
      fc.property(fc.array(fc.tuple(sketch, file, fc.nat())), (rows) => {
        const before = rows.map(([old]) => old);
        const after = rows.toSorted((a, b) => a[2] - b[2]).map(([old, moved]) => ({ ...old, file: moved }));
        expect(since(before, after, root).findings).toEqual([]);
      }),
      { numRuns: 1000 },
    );
  });
});

describe('a finding is new', () => {
  test.each<[string, Sketch[], number]>([
    ['as a copy below the known one', [A, B], 2],
    ['as a copy above it, which takes its fingerprint', [B, A], 1],
    ['as a copy on the same route', [A, A], 2],
    ['as a copy in another file', [{ ...A, file: 'b.js' }, A], 1],
    ['as other code on the same route', [{ ...A, shape: 't' }], 1],
  ])('%s', (_, after, line) => {
    const { findings } = since([A], after);
    expect(findings).toMatchObject([{ line }]);
    expect(findings[0]).not.toHaveProperty('changes');
  });

  test('when another lifeline reaches it, at that route', () => {
    expect(since([A], [{ routes: ['GET /a', 'GET /b'] }]).findings[0]!.changes).toMatchObject([
      { kind: 'lifeline', file: 'routes.js', line: 2, note: 'GET /b now reaches this finding' },
    ]);
  });

  test('when a namesake in another service reaches it', () => {
    const { findings } = since([A], [{ routes: ['admin:GET /a', 'GET /a'] }]);
    expect(findings[0]!.changes).toMatchObject([{ kind: 'lifeline', line: 1 }]);
  });

  test('when its severity rises, at the step that changed', () => {
    expect(since([{ ...A, severity: 'medium' }], [{ ...A, limit: '50 MB' }]).findings[0]!.changes).toMatchObject([
      { kind: 'severity', file: 'limits.js', line: 7, note: 'the severity has risen from medium to high' },
    ]);
  });
});

describe('a corrected route name', () => {
  const notes = ({ findings }: ReturnType<typeof since>) =>
    findings.flatMap(({ changes = [] }) => changes.map(({ note }) => note));

  test.each([
    [['GET /*/x'], ['GET /api/x']],
    [['GET /x'], ['GET /api/v1/x']],
    [['GET /_User/x', 'GET /20mb/x'], ['GET /parse/x']],
    [['GET /'], ['GET /api']],
    [['POST /shop'], ['POST /shop/items']],
    [['ALL /v2*'], ['POST /v2/hooks']],
    [
      ['GET /a', 'GET /b'],
      ['GET /api/b', 'GET /a'],
    ],
    [
      ['GET /*', 'GET /x'],
      ['GET /api/x', 'GET /api/y'],
    ],
    [
      ['GET /*', 'ALL /*'],
      ['GET /x', 'POST /x'],
    ],
  ])('leaves a finding known: %j as %j', (before, after) => {
    expect(since([{ routes: before }], [{ routes: after }])).toMatchObject({
      findings: [],
      baseline: { known: 1, gone: 0 },
    });
  });

  test.each([
    ['another method', ['GET /x'], ['POST /api/x'], 'POST /api/x'],
    ['another route', ['GET /api/x'], ['GET /api/y'], 'GET /api/y'],
    ['a message', ['ALL /*'], ['SOCKET chat'], 'SOCKET chat'],
    ['a second claimant', ['GET /*/x'], ['GET /v1/x', 'GET /v2/x'], 'GET /v2/x'],
    ['a route beside the corrected one', ['GET /b/x'], ['GET /c/x', 'GET /api/b/x'], 'GET /c/x'],
    ['a route beside the known one', ['GET /x'], ['GET /api/x', 'GET /x'], 'GET /api/x'],
    ['a route of another service', ['GET /x', 'GET /y'], ['admin:GET /api/x', 'GET /y'], 'GET /api/x'],
  ])('does not cover %s', (_, before, after, name) => {
    expect(notes(since([{ routes: before }], [{ routes: after }]))).toEqual([`${name} now reaches this finding`]);
  });

  test.each([
    ['export []()', 'export min()', 'export', 0],
    ['export max()', 'export min()', 'export', 1],
    ['SOCKET socket.io', 'SOCKET chat', 'message', 0],
    ['SOCKET typing', 'SOCKET chat', 'message', 1],
  ] as const)('of another lifeline needs a part that was unknown: %s as %s', (was, name, kind, count) => {
    const root = repository();
    const scan = scanOf(root, [{ routes: [name] }]);
    Object.assign(scan.result.lifelines[0]!, { kind, framework: 'socket.io' });
    expect(applyBaseline(scan, updateBaseline(scanOf(root, [{ routes: [was] }]))).result.findings).toHaveLength(count);
  });

  test('is none while a route that reaches no finding has the known name', () => {
    const root = repository();
    const scan = scanOf(root, [{ routes: ['GET /api/a'] }]);
    scan.result.lifelines.push(lifeline({ id: 'GET /a', name: 'GET /a', package: 'shop' }));
    expect(notes(applyBaseline(scan, updateBaseline(scanOf(root, [A]))).result)).toEqual([
      'GET /api/a now reaches this finding',
    ]);
  });

  test('tells a known finding from a twin that is now found above it', () => {
    const { findings } = since([A], [{ routes: ['GET /api/b'] }, { routes: ['GET /api/a'] }]);
    expect(findings).toMatchObject([{ line: 1 }]);
    expect(findings[0]).not.toHaveProperty('changes');
  });

  test('hides no rise in severity', () => {
    expect(notes(since([{ ...A, severity: 'medium' }], [{ routes: ['GET /api/a'] }]))).toEqual([
      'the severity has risen from medium to high',
    ]);
  });
});

describe('a scan of part of the repository', () => {
  const sketches = [
    { ...A, file: 'api/a.js' },
    { ...B, file: 'web/b.js' },
  ];

  test('neither drops the rest of the baseline nor calls it gone', () => {
    const root = repository({ 'api/a.js': '', 'web/b.js': '' });
    const baseline = updateBaseline(scanOf(root, sketches));
    const mended = scanOf(join(root, 'api'), []);
    expect(applyBaseline(mended, baseline).result.baseline).toEqual({ known: 0, gone: 1 });
    expect(updateBaseline(mended, baseline).findings).toMatchObject([{ file: 'web/b.js' }]);
  });

  test('does not take a copy for a move', () => {
    const root = repository({ 'api/a.js': '', 'web/b.js': '' });
    const baseline = updateBaseline(scanOf(root, sketches));
    expect(applyBaseline(scanOf(join(root, 'api'), [A, B]), baseline).result.findings).toMatchObject([{ line: 2 }]);
  });
});

test('an update keeps what the scan hid or could not read', () => {
  const root = repository({ 'b.js': '' });
  const sketches: Sketch[] = [{ ...A, file: 'since-renamed.js', severity: 'low' }, { ...B, file: 'b.js' }, B];
  const baseline = updateBaseline(scanOf(root, sketches));
  const scan = scanOf(root, []);
  scan.result.coverage.skipped.push({ file: 'b.js', reason: 'unreadable' });
  expect(updateBaseline(scan, baseline).findings).toMatchObject([{ severity: 'low' }, { file: 'b.js' }]);
});

describe('the file', () => {
  async function written(sketches: Sketch[]) {
    const root = repository();
    await writeBaseline(join(root, 'known.json'), updateBaseline(scanOf(root, sketches)));
    return readFileSync(join(root, 'known.json'), 'utf8');
  }
  const read = (content: string | Buffer) => readBaseline(join(project({ 'known.json': content }), 'known.json'));

  test('is sorted, with one finding a line', async () => {
    const text = await written([{ ...B, file: 'b.js' }, A]);
    expect(text).toBe(await written([A, { ...B, file: 'b.js' }]));
    expect(text).toMatch(
      /^{\n {2}"baselineVersion": 1,\n {2}"findings": \[\n +{"file":"a.js".*},\n +{"file":"b.js".*}\n/,
    );
  });

  test('reads the same with a byte order mark and other line ends', async () => {
    const text = await written([A, B]);
    const baseline = await read(text);
    expect(baseline.findings).toHaveLength(2);
    expect(await read(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(baseline);
    expect(await read(Buffer.from(`\ufeff${text}`, 'utf16le'))).toEqual(baseline);
  });

  test('the comma that a deleted finding leaves behind is no damage', async () => {
    const gap = { file: 'a.js', reason: 'too large' };
    const text = `{ "baselineVersion": 1, "findings": [], "gaps": [\n${JSON.stringify(gap)},\n] }`;
    expect(await read(text)).toEqual({ findings: [], gaps: [gap] });
  });

  test.each([
    ['', 'it is empty'],
    ['{"baselineVersion": 1, "findings": [', 'is damaged'],
    ['{\n<<<<<<< HEAD\n', 'merge conflict'],
    ['null', 'not a baseline'],
    ['{"name": "shop"}', 'not a baseline'],
    ['{"baselineVersion": 2}', 'needs a newer ehp-scan'],
    ['{"baselineVersion": 1}', 'damaged: findings:'],
    ['{"baselineVersion": 1, "findings": [{"file": 3}]}', 'findings[0].file'],
  ])('%j is refused', async (content, cause) => {
    await expect(read(content)).rejects.toMatchObject({ name: 'InputError', message: expect.stringContaining(cause) });
  });
});
