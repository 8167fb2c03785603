import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import Ajv from 'ajv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { github } from '../../reports/ci/github.js';
import { gitlab } from '../../reports/ci/gitlab.js';
import { GITHUB_LIMITS, sarif } from '../../reports/ci/sarif.js';
import { guides } from '../../rules/index.js';
import { finding, GUIDE, largeReport, place, report, reportOfText } from '../support/results.js';

const awkward = fc.string({
  unit: fc.constantFrom(...'aé %,:#?[]{}\\\r\n\x1b', '%0A', '\n::error::', '\ud800'),
  minLength: 1,
});
const change = { ...place('app.js', 9, 5, 3), kind: 'lifeline', note: 'GET /new now reaches this finding' } as const;

describe('sarif', () => {
  // The OASIS schema, as Microsoft ships it.
  const require = createRequire(import.meta.url);
  const schema = require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
  const validate = new Ajv({ schemaId: 'auto', format: 'full' })
    .addMetaSchema(require('ajv/lib/refs/json-schema-draft-04.json'))
    .compile(schema);

  function runOf(text: string) {
    const log = JSON.parse(text);
    validate(log);
    expect(validate.errors).toBeNull();
    return log.runs[0];
  }

  test('the schema does refuse a wrong file', () => {
    expect(validate(JSON.parse(sarif(report()).replace('"startLine":3', '"startLine":0')))).toBe(false);
  });

  test('a result has its region, flow, related places and fingerprint', () => {
    const [result] = runOf(sarif(report())).results;
    expect(result).toMatchObject({ ruleId: 'redos', level: 'error' });
    expect(result.locations[0].physicalLocation).toMatchObject({
      artifactLocation: { uri: 'text.js' },
      region: { startLine: 3, startColumn: 15, endLine: 3, endColumn: 22 },
    });
    expect(result.codeFlows[0].threadFlows[0].locations).toMatchObject([
      { location: { message: { text: 'req.body.name is input' } } },
      { location: { message: { text: 'the regex runs on it' } } },
    ]);
    expect(result.relatedLocations).toMatchObject([{ message: { text: 'the regex is defined here' } }]);

    const moved = runOf(sarif(report({ findings: [finding(place('text.js', 30))] }))).results[0];
    expect(moved.partialFingerprints.primaryLocationLineHash).toMatch(/^\w{32}$/);
    expect(moved.partialFingerprints).toEqual(result.partialFingerprints);
  });

  test('every rule has the help and the severity that GitHub reads', () => {
    const wordy = { ...GUIDE, id: 'wordy', reports: 'word '.repeat(500) };
    for (const rule of runOf(sarif({ ...report(), guides: [...guides, wordy] })).tool.driver.rules) {
      expect(rule.fullDescription.text.length).toBeLessThanOrEqual(1024);
      expect(rule.help.markdown).toContain('```js');
      expect(rule.properties.tags).toContain('security');
      expect(rule.properties['security-severity']).toBe(rule.id === 'redos' ? '7.5' : '5.3');
    }
  });

  test('is valid with no finding, and warns when there was no entry point', () => {
    const run = runOf(sarif(report({ findings: [], lifelines: [] })));
    expect(run.results).toEqual([]);
    expect(run.invocations[0].toolExecutionNotifications[0].message.text).toContain('No entry point');
  });

  test('is valid whatever the scanned text, which makes no link or placeholder', () => {
    fc.assert(fc.property(awkward, (text) => void runOf(sarif(reportOfText(text)))));
    const [result] = runOf(sarif(reportOfText('[é #](1){0}'))).results;
    expect(result.message.text).toContain('\\[é #\\](1){{0}}');
    expect(decodeURIComponent(result.locations[0].physicalLocation.artifactLocation.uri)).toBe('[é #](1){0}');
  });

  test('keeps the worst findings that fit, and counts the others', () => {
    const run = runOf(sarif(largeReport(30, 3), { ...GITHUB_LIMITS, results: 10 }));
    expect(run.results).toHaveLength(10);
    expect(run.results[0].message.text).toContain('number 29');
    expect(run.invocations[0].toolExecutionNotifications[0].message.text).toContain('20 findings');

    const noise = (index: number) => createHash('sha512').update(String(index)).digest('hex');
    const findings = Array.from({ length: 200 }, (_, index) => finding({ message: noise(index) }));
    const text = sarif(report({ findings }), { ...GITHUB_LIMITS, gzippedBytes: 8000 });
    expect(gzipSync(text).length).toBeLessThanOrEqual(8000);
    expect(runOf(text).results.length).toBeGreaterThan(20);
  });

  test('cuts a flow to the limit', () => {
    const trace = Array.from({ length: 20_000 }, (_, index) => ({ ...place('app.js', index + 1), note: 'step' }));
    const [flow] = runOf(sarif(report({ findings: [finding({ trace })] }))).results[0].codeFlows;
    expect(flow.threadFlows[0].locations).toHaveLength(GITHUB_LIMITS.steps);
  });
});

describe('github', () => {
  test('a finding is one command on its own line of code', () => {
    expect(github(report())).toMatch(
      /^::error file=text.js,line=3,endLine=3,col=15,endColumn=22,title=Slow regular expression \(redos\)::One 100 kB .*%0Afix: Use trimEnd\(\).\n$/,
    );
  });

  test('the worst come first, and a doubtful finding is no error', () => {
    const findings = [finding({ confidence: 'low' }), finding({ severity: 'medium' }), finding()];
    expect(github(report({ findings })).match(/^::\w+/gm)).toEqual(['::error', '::warning', '::notice']);
  });

  test('a known finding is marked where it changed', () => {
    const text = github(report({ findings: [finding({ changes: [change] })] }));
    expect(text).toMatch(/^::error file=app.js,line=9,.*GET \/new now reaches.*The slow code is at text.js:3/);
  });

  test("a finding in a dependency is marked on the project's last step", () => {
    const inside = place('node_modules/trim/index.js', 7);
    const trace = [...finding().trace, { ...inside, note: 'the regex runs on it' }];
    expect(github(report({ findings: [finding({ ...inside, trace })] }))).toMatch(/^::error file=text.js,line=3,/);
  });

  test('scanned text starts no command and adds no property', () => {
    expect(github(reportOfText('a,b:50%0A'))).toContain('file=a%2Cb%3A50%250A,');
    fc.assert(
      fc.property(awkward, (text) => {
        const [annotation, ...rest] = github(reportOfText(text)).split(/\r|\n/);
        expect(annotation!.split('::')[1]!.split(',')).toHaveLength(6);
        expect(rest).toEqual([expect.stringMatching(/^::warning title=ehp-scan::2 places/), '']);
      }),
    );
  });
});

describe('gitlab', () => {
  test('an entry has the required fields', () => {
    expect(JSON.parse(gitlab(report()))).toEqual([
      {
        description: `${finding().message} Use trimEnd().`,
        check_name: 'redos',
        fingerprint: expect.any(String),
        severity: 'critical',
        location: { path: 'text.js', lines: { begin: 3, end: 3 } },
      },
    ]);
  });

  test('twins differ, in one file and in services that are scanned apart', () => {
    const twins = report({ findings: [finding(), finding({ fingerprint: 'f2' })] });
    const entries = ['a', 'b'].flatMap((service) =>
      JSON.parse(gitlab({ ...twins, pathOf: (file) => `${service}/${file}` })),
    );
    expect(new Set(entries.map(({ fingerprint }) => fingerprint)).size).toBe(4);
  });
});
