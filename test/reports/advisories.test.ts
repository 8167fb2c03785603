import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { statsOf } from '../../classifier/stats.js';
import type { Install, TriagedAdvisory, TriageResult } from '../../classifier/triage/result.js';
import { listCsv, listPretty } from '../../reports/advisories/list.js';
import { statsHtml } from '../../reports/advisories/stats-html.js';
import { statsPretty } from '../../reports/advisories/stats-pretty.js';
import { PLAIN_TERMINAL } from '../../reports/pretty/terminal.js';
import { triageCsv } from '../../reports/triage/csv.js';
import { triageHtml } from '../../reports/triage/html.js';
import { triageMarkdown } from '../../reports/triage/markdown.js';
import { openVex } from '../../reports/triage/openvex.js';
import { triagePretty } from '../../reports/triage/pretty.js';
import { finding, place } from '../support/results.js';

function install(overrides: Partial<Install> = {}): Install {
  return {
    package: '@s/trimmer',
    version: '1.0.0',
    fixedIn: '2.0.0',
    reach: 'reached',
    reason: 'Because.',
    folder: null,
    chains: [['text', '@s/trimmer']],
    findings: [finding()],
    ...overrides,
  };
}

function advisory(overrides: Partial<TriagedAdvisory> = {}): TriagedAdvisory {
  const facts = {
    id: 'GHSA-1',
    aliases: ['CVE-1'],
    title: 'Slow trim',
    url: 'https://example.com/a',
    severity: null,
    cwes: [],
    published: null,
    modified: null,
    sources: [],
  };
  return {
    ...facts,
    package: '@s/trimmer',
    version: '1.0.0',
    fixedIn: '2.0.0',
    reach: 'reached',
    category: 'redos',
    ehp: true,
    vector: 'redos',
    confidence: 'high',
    evidence: [],
    installs: [install()],
    ...overrides,
  };
}

function triage(overrides: Partial<TriageResult> = {}): TriageResult {
  const project = { name: 'shop', version: '1.0.0', lockfile: 'yarn.lock', packages: 9 };
  return {
    schemaVersion: 1,
    project,
    advisories: [advisory()],
    malicious: [],
    others: [],
    ignored: [],
    unversioned: [],
    notes: [],
    ...overrides,
  };
}

describe.each([
  ['the terminal', (result: TriageResult) => triagePretty(result, PLAIN_TERMINAL)],
  [
    'Markdown',
    (result: TriageResult) => new MarkdownIt({ html: true }).render(triageMarkdown(result)).replaceAll('<!---->', ''),
  ],
  ['HTML', triageHtml],
  ['CSV', triageCsv],
])('%s', (_, write) => {
  test('gives the lifeline, the chain and the fix, and names malware', () => {
    const malware = advisory({
      id: 'MAL-1',
      category: 'malicious-package',
      ehp: false,
      vector: null,
      installs: [install({ package: 'stealer', findings: [] })],
    });
    const text = write(triage({ malicious: [malware] }));
    for (const expected of [/GHSA-1/, /POST \/signup/, /text ?(>|&gt;|&#62;) ?@s\/trimmer/, /2\.0\.0/, /stealer/])
      expect(text).toMatch(expected);
  });
});

describe('foreign text stays text', () => {
  const hostile = fc
    .string({
      minLength: 1,
      unit: fc.constantFrom(
        ...'a"\',;=+-@#*_`[]()|\n\r\t',
        '<img src=x>',
        '</title>',
        '\x1b[2J',
        '\u202e',
        '\ud800',
        '[a](b)',
      ),
    })
    .map((text) => `${text}x`);
  function tainted(text: string) {
    const findings = [finding({ file: text, lifelines: [text], trace: [{ ...place(text, 1), note: text }] })];
    const installs = [
      install({ package: text, version: text, fixedIn: text, chains: [[text, text]], findings }),
      install({ reach: 'not-analysed', reason: text, findings: [] }),
    ];
    const each = advisory({
      id: text,
      aliases: [text],
      title: text,
      url: `https://example.com/${text}`,
      evidence: [{ field: 'details', quote: text }],
      installs,
    });
    const result = triage({
      project: { name: text, version: text, lockfile: text, packages: 1 },
      advisories: [each],
      malicious: [each],
      others: [each],
      ignored: [{ ...each, ignores: [{ id: text, reason: text, path: text }] }],
      unversioned: [{ ...each, category: 'malicious-package' }],
      notes: [text],
    });
    return {
      result,
      listed: {
        ...each,
        withdrawn: false,
        otherEcosystem: false,
        affected: [{ package: text, range: text, fixes: [text] }],
      },
    };
  }
  const tags = (html: string) => html.match(/<\/?[a-z]\w*/gi);
  const rendered = (text: string) => new MarkdownIt({ html: true }).render(triageMarkdown(tainted(text).result));

  test('in HTML and Markdown', () => {
    fc.assert(
      fc.property(hostile, (text) => {
        expect(tags(triageHtml(tainted(text).result))).toEqual(tags(triageHtml(tainted('x').result)));
        expect(tags(rendered(text))).toEqual(tags(rendered('x')));
      }),
    );
  });

  test('in the terminal and OpenVEX', () => {
    fc.assert(
      fc.property(hostile, (text) => {
        const { result, listed } = tainted(text);
        const printed = [
          triagePretty(result, PLAIN_TERMINAL),
          listPretty([listed], 1, PLAIN_TERMINAL),
          listPretty([listed], 2, PLAIN_TERMINAL),
          openVex(result, new Date()),
        ];
        expect(printed.join('').replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}]/u);
      }),
    );
  });

  test('in a spreadsheet', () => {
    fc.assert(
      fc.property(hostile, (text) => {
        const { result, listed } = tainted(text);
        for (const line of (triageCsv(result) + listCsv([listed])).trimEnd().split('\r\n')) {
          const cells = [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,"]*))/g)].map(
            ([, quoted, bare]) => quoted ?? bare,
          );
          expect(cells).toHaveLength(13);
          for (const cell of cells) expect(cell).not.toMatch(/^[=+@\t-]/);
        }
      }),
    );
  });
});

test('OpenVEX never calls "no path found" or an ignore safe', () => {
  const installs = (['reached', 'no-path-found', 'development-only'] as const).map((reach, major) =>
    install({ reach, version: `${major}.0.0` }),
  );
  const twin = install({ reach: 'development-only', version: '0.0.0' });
  const ignored = {
    ...advisory({ id: 'GHSA-2', installs: [install({ reach: 'not-analysed' })] }),
    ignores: [{ id: 'GHSA-2', reason: 'Behind a login.' }],
  };
  const vex = JSON.parse(
    openVex(triage({ advisories: [advisory({ installs: [...installs, twin] })], ignored: [ignored] }), new Date(0)),
  );
  const products = (version: string) => [
    { '@id': 'pkg:npm/shop@1.0.0', subcomponents: [{ '@id': `pkg:npm/%40s/trimmer@${version}` }] },
  ];
  expect(vex).toMatchObject({
    '@context': 'https://openvex.dev/ns/v0.2.0',
    '@id': expect.stringMatching(/^urn:uuid:/),
    author: 'ehp-scan',
    timestamp: '1970-01-01T00:00:00.000Z',
    version: 1,
    statements: [
      {
        vulnerability: { name: 'GHSA-1' },
        status: 'affected',
        products: products('0.0.0'),
        action_statement: 'Upgrade @s/trimmer to 2.0.0.',
      },
      { status: 'under_investigation', products: products('1.0.0') },
      { status: 'not_affected', products: products('2.0.0'), justification: 'component_not_present' },
      {
        vulnerability: { name: 'GHSA-2' },
        status: 'under_investigation',
        status_notes: expect.stringContaining('Behind a login.'),
      },
    ],
  });
});

test("stats set the share without malware beside the paper's", () => {
  const tally = { year: 2024, withdrawn: false, otherEcosystem: false, vector: null };
  const stats = statsOf([
    { ...tally, category: 'redos', vector: 'redos', count: 1 },
    { ...tally, category: 'xss', count: 3 },
    { ...tally, category: 'malicious-package', count: 900 },
  ]);
  for (const text of [statsPretty(stats, PLAIN_TERMINAL), statsHtml(stats)]) {
    for (const expected of ['25% of 4 advisories', '35%', '1,132', '266', '115', '2024', '900 about malicious'])
      expect(text).toContain(expected);
  }
  expect(statsPretty(statsOf([]), PLAIN_TERMINAL) + statsHtml(statsOf([]))).not.toMatch(/NaN|Infinity/);
});
