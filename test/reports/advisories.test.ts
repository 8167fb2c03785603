import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { statsOf } from '../../classifier/stats.js';
import type { Install, TriagedAdvisory, TriageResult, Upgrade } from '../../classifier/triage/result.js';
import { listCsv, listPretty } from '../../reports/advisories/list.js';
import { statsHtml } from '../../reports/advisories/stats-html.js';
import { statsPretty } from '../../reports/advisories/stats-pretty.js';
import { PLAIN_TERMINAL } from '../../reports/pretty/terminal.js';
import { triageCsv } from '../../reports/triage/csv.js';
import { triageHtml } from '../../reports/triage/html.js';
import { triageMarkdown } from '../../reports/triage/markdown.js';
import { openVex } from '../../reports/triage/openvex.js';
import { triagePretty } from '../../reports/triage/pretty.js';
import { triageSarif } from '../../reports/triage/sarif.js';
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

function upgrade(overrides: Partial<Upgrade> = {}): Upgrade {
  const step = { package: '@s/trimmer', from: ['1.0.0'], to: '2.1.0', advisories: ['GHSA-1'], remaining: [] };
  return {
    ...step,
    through: ['text'],
    reach: 'reached',
    effort: 'refresh',
    command: 'npm update it',
    copies: [],
    ...overrides,
  };
}

const REPOSITORY = {
  version: '1.0.0',
  lockfile: 'text@1:\n  version "1.0.0"\n\n"@s/trimmer@^1":\n  version "1.0.0"',
  pathOf: (file: string) => `shop/${file}`,
};

function triage(overrides: Partial<TriageResult> = {}): TriageResult {
  const project = { name: 'shop', version: '1.0.0', lockfile: 'yarn.lock', packages: 9 };
  return {
    schemaVersion: 1,
    project,
    upgrades: [upgrade()],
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

test.each([(result: TriageResult) => triagePretty(result, PLAIN_TERMINAL), triageMarkdown, triageHtml])(
  'a report for people begins with why it could not rank, and then the upgrades',
  (write) =>
    expect(write(triage({ unranked: 'Nothing is installed' }))).toMatch(
      /Nothing is installed.*2\.1\.0.*npm update it.*Slow trim/s,
    ),
);

test('the page gives each copy of another advisory its own fix', () => {
  const installs = [install({ version: '0.0.8', fixedIn: '0.2.1' }), install({ version: '1.2.0', fixedIn: '1.2.3' })];
  expect(triageHtml(triage({ others: [advisory({ installs })] }))).toMatch(/0\.0\.8: 0\.2\.1.*1\.2\.0: 1\.2\.3/);
});

test("SARIF puts an advisory on its package's line of the lockfile, and begins with the upgrade", () => {
  expect(JSON.parse(triageSarif(triage(), REPOSITORY)).runs[0].results).toMatchObject([
    {
      ruleId: 'GHSA-1',
      level: 'error',
      message: { text: expect.stringMatching(/^@s\/trimmer 1.0.0 → 2.1.0.*\nRun: npm update it/) },
      locations: [{ physicalLocation: { artifactLocation: { uri: 'shop/yarn.lock' }, region: { startLine: 4 } } }],
    },
  ]);
});

test('OpenVEX has no document without a statement, and no "not affected" on the word of a lockfile', () => {
  expect(openVex(triage({ advisories: [] }), new Date())).toBe('');
  const advisories = [advisory({ installs: [install({ reach: 'development-only' })] })];
  expect(JSON.parse(openVex(triage({ advisories }), new Date())).statements).toMatchObject([
    { status: 'under_investigation' },
  ]);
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
      unranked: text,
      upgrades: [
        upgrade({ package: text, from: [text], to: text, advisories: [text], through: [text, 'a'], command: text }),
      ],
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
        const rowsOf = (table: string, width: number) =>
          table
            .trimEnd()
            .split('\r\n')
            .map((line) => ({ line, width }));
        for (const { line, width } of [...rowsOf(triageCsv(result), 17), ...rowsOf(listCsv([listed]), 13)]) {
          const cells = [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,"]*))/g)].map(
            ([, quoted, bare]) => quoted ?? bare,
          );
          expect(cells).toHaveLength(width);
          for (const cell of cells) expect(cell).not.toMatch(/^[=+@\t-]/);
        }
      }),
    );
  });
});

test('OpenVEX never calls "no path found" or an ignore safe', () => {
  const installs = (['reached', 'no-path-found', 'development-only'] as const).map((reach, major) =>
    install({ reach, version: `${major}.0.0`, isLeftOut: reach === 'development-only' }),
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
        action_statement: expect.stringContaining('Upgrade @s/trimmer 1.0.0 → 2.1.0.'),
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
