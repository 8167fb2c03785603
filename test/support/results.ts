/** Made-up results, for testing what is done with one apart from how it is found. */
import type { Finding, Lifeline, Place, ScanResult } from '../../analyzer/result.js';
import type { Report } from '../../reports/report.js';
import type { RuleGuide } from '../../rules/guide.js';

export const SOURCES: Record<string, string> = {
  'app.js': [
    "const { tidy } = require('./text');",
    'app.use(express.json());',
    "app.post('/signup', (req, res) => {",
    '  res.send(tidy(req.body.name));',
    '});',
  ].join('\n'),
  'text.js': [
    'const TRAILING = /\\s+$/;',
    'exports.tidy = (text) => {',
    "  return text.replace(TRAILING, '');",
    '};',
  ].join('\n'),
};

export const GUIDE: RuleGuide = {
  id: 'redos',
  title: 'Slow regular expression',
  reports: 'A regex that takes **super-linear** time, where `test` or `replace` runs it on input.',
  harm: 'The engine backtracks.',
  advice: 'Bound the input, or rewrite the pattern.',
  example: { slow: 'text.replace(/\\s+$/, "");\n', mended: 'text.trimEnd();\n' },
};

export function place(file: string, line: number, column = 1, length = 1): Place {
  return { file, line, column, endLine: line, endColumn: column + length };
}

let causes = 0;

export function finding(overrides: Partial<Finding> = {}): Finding {
  return {
    rule: 'redos',
    severity: 'high',
    confidence: 'high',
    handler: 'event-loop',
    ...place('text.js', 3, 15, 7),
    message: 'One 100 kB request to POST /signup holds the event loop for about 6.7 s.',
    advice: 'Use trimEnd().',
    access: 'public',
    cause: `c${++causes}`,
    fingerprint: 'f1',
    shape: 's1',
    lifelines: ['POST /signup'],
    lifelineIds: ['signup'],
    trace: [
      { ...place('app.js', 4, 17, 13), note: 'req.body.name is input' },
      { ...place('text.js', 3, 15, 7), note: 'the regex runs on it' },
    ],
    related: [{ ...place('text.js', 1, 18, 6), note: 'the regex is defined here' }],
    cost: {
      inputBytes: 102_400,
      limitedBy: 'the default limit of express.json()',
      growth: 'quadratic',
      estimateMs: 6700,
      curve: [1024, 10_240, 102_400].map((bytes) => ({ bytes, ms: 6700 * (bytes / 102_400) ** 2 })),
    },
    inputs: [{ lifelineId: 'signup', at: place('app.js', 3, 5, 4), part: 'body', path: ['name'], maxBytes: 102_400 }],
    regex: {
      source: '\\s+$',
      flags: '',
      degree: 2,
      slowInput: { parts: [{ prefix: '', pump: ' ' }], suffix: '!', description: "' ' × 102,399 + '!'" },
    },
    ...overrides,
  };
}

export function lifeline(overrides: Partial<Lifeline> = {}): Lifeline {
  const vertex = { kind: 'callback', handler: 'event-loop', file: 'app.js' } as const;
  return {
    id: 'signup',
    name: 'POST /signup',
    kind: 'route',
    access: 'public',
    framework: 'express',
    package: 'shop',
    file: 'app.js',
    line: 3,
    vertices: [
      { ...vertex, id: 0, label: 'express.json()', line: 2, findings: [] },
      { ...vertex, id: 1, label: 'handler', line: 3, findings: ['f1'] },
    ],
    edges: [{ from: 0, to: 1 }],
    ...overrides,
  };
}

export function result(overrides: Partial<ScanResult> = {}): ScanResult {
  return {
    schemaVersion: 1,
    findings: [finding()],
    lifelines: [lifeline()],
    coverage: { files: 2, lines: 9, skipped: [], undecided: [], leftOut: 0, silenced: 0, belowSeverity: 0 },
    ...overrides,
  };
}

export function report(overrides: Partial<ScanResult> = {}, sources = SOURCES): Report {
  return {
    result: result(overrides),
    guides: [GUIDE],
    version: '1.2.3',
    minConfidence: 'medium',
    sourceOf: (file) => sources[file],
    pathOf: (file) => file,
  };
}

/** A report in which every piece of text that comes from scanned code is `text`. */
export function reportOfText(text: string): Report {
  const step = { ...place(text, 1, 1, text.length), note: text };
  const base = finding();
  const tainted = finding({
    ...place(text, 1, 1, text.length),
    message: text,
    advice: text,
    lifelines: [text, text],
    lifelineIds: ['signup', 'other'],
    trace: [step, step],
    related: [step],
    changes: [{ ...step, kind: 'lifeline' }],
    cost: { ...base.cost, limitedBy: text },
    regex: { ...base.regex!, source: text, slowInput: { parts: [], suffix: text, description: text } },
    dependency: { name: text, version: text, chain: [text] },
    confirmation: { status: 'inconclusive', reason: text },
  });
  const vertices = lifeline().vertices.map((vertex) => ({ ...vertex, label: text, file: text }));
  const lifelines = ['signup', 'other'].map((id) =>
    lifeline({ id, name: text, file: text, package: id + text, vertices }),
  );
  const gap = { file: text, line: 1, reason: text };
  const coverage = { ...result().coverage, skipped: [gap], undecided: [gap] };
  return { ...report({ findings: [tainted], lifelines, coverage }), sourceOf: () => text };
}

/** As many findings as asked, spread over lifelines that each have a pool task. The later the number, the worse. */
export function largeReport(findingCount: number, lifelineCount: number): Report {
  const findings = Array.from({ length: findingCount }, (_, index) => {
    const route = index % lifelineCount;
    const estimateMs = 100 * (index + 1);
    return finding({
      rule: index % 2 === 0 ? 'redos' : 'file-read',
      handler: index % 2 === 0 ? 'event-loop' : 'worker-pool',
      severity: estimateMs < 1000 ? 'medium' : 'high',
      message: `Finding number ${index}.`,
      fingerprint: `f${index}`,
      lifelines: [`GET /route/${route}`],
      lifelineIds: [`route-${route}`],
      cost: { ...finding().cost, estimateMs },
    });
  });
  const lifelines = Array.from({ length: lifelineCount }, (_, route) => {
    const [parser, handler] = lifeline().vertices;
    const vertices: Lifeline['vertices'] = [
      parser!,
      { ...handler!, findings: route % 2 === 0 ? [`f${route}`] : [] },
      {
        ...handler!,
        id: 2,
        kind: 'pool-task',
        handler: 'worker-pool',
        label: 'fs.readFile',
        findings: route % 2 === 0 ? [] : [`f${route}`],
      },
      { ...handler!, id: 3, kind: 'continuation', label: 'after await', findings: [] },
    ];
    const edges = [0, 1, 2].map((from) => ({ from, to: from + 1 }));
    return lifeline({ id: `route-${route}`, name: `GET /route/${route}`, vertices, edges });
  });
  return report({ findings, lifelines });
}
