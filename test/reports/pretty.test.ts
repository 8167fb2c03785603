import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'fast-string-width';
import { describe, expect, test } from 'vitest';
import { pretty } from '../../reports/pretty/index.js';
import { finding, lifeline, place, report, reportOfText, result } from '../support/results.js';

test('a finding has its frame, path, estimate, slow input and fix, and the end says what was understood', () => {
  expect(pretty(report())).toMatchInlineSnapshot(`
    "POST /signup  app.js:3

    high[redos]: One 100 kB request to POST /signup holds the event loop for about 6.7 s.
      --> text.js:3:15
       |
     2 | exports.tidy = (text) => {
     3 |   return text.replace(TRAILING, '');
       |               ^^^^^^^ holds the event loop for about 6.7 s
     4 | };
       |
       = path:       app.js:4:17   req.body.name is input
                     text.js:3:15  the regex runs on it
       = see:        text.js:1:18  the regex is defined here
       = stall:      about 6.7 s on 100 kB (the default limit of express.json()); growth is quadratic
       = access:     public: no check of who is asking was found before this line
       = pattern:    /\\s+$/
       = slow input: ' ' × 102,399 + '!'
       = fix:        Use trimEnd().

    1 finding: 1 high.
    For more about a rule, run \`ehp-scan explain redos\`.
    Read 2 files (9 lines) and found 1 lifeline (1 route).
    "
  `);
});

test('colour changes nothing else', () => {
  const coloured = pretty(report(), { colour: true, width: 60 });
  expect(coloured).toContain('\x1b[31m');
  expect(stripVTControlCharacters(coloured)).toBe(pretty(report(), { colour: false, width: 60 }));
});

test('the worst lifeline comes first, with all of its findings', () => {
  const on = (id: string, severity: 'high' | 'medium', estimateMs: number | null) =>
    finding({ lifelines: [`GET /${id}`], lifelineIds: [id], severity, cost: { growth: 'linear', estimateMs } });
  const findings = [on('a', 'high', 2000), on('b', 'medium', 200), on('b', 'high', null)];
  const outline = pretty(report({ findings })).match(/^(GET \S+|high|medium)/gm);
  expect(outline).toEqual(['GET /b', 'high', 'medium', 'GET /a', 'high']);
});

test('a finding that many lifelines reach is shown once', () => {
  const lifelines = Array.from({ length: 30 }, (_, index) => `GET /${index}`);
  const text = pretty(report({ findings: [finding({ lifelines, lifelineIds: lifelines })] }));
  expect(text.match(/high\[redos]/g)).toHaveLength(1);
  expect(text).toContain('GET /1, GET /2, GET /3 and 26 more');
});

test('namesakes that reach a finding are counted, not repeated', () => {
  const lifelines = ['GET /*', 'GET /*', 'GET /*'];
  expect(pretty(report({ findings: [finding({ lifelines })] }))).toContain('2 other lifelines of the same name');
});

test('a nominal estimate is never shown as a time', () => {
  const cost = { growth: 'constant', estimateMs: 100, heldUntil: 'the child process ends' };
  const text = pretty(report({ findings: [finding({ cost })] }));
  expect(text).toContain('^ holds the event loop until the child process ends');
  expect(text).not.toContain('100 ms');
});

test('namesakes in different packages are told apart', () => {
  const text = pretty(report({ lifelines: [lifeline(), lifeline({ id: 'other', package: 'admin' })] }));
  expect(text).toContain('POST /signup  app.js:3 in shop');
});

test('a finding under the minimum confidence is marked', () => {
  const text = pretty(report({ findings: [finding({ confidence: 'low' })] }));
  expect(text).toContain('high[redos] (low confidence):');
  expect(text).toContain('1 finding: 1 high (1 under medium confidence).');
});

test('a confirmation is shown', () => {
  const confirmation = { status: 'not-reproduced', reason: 'it answered in 3 ms' } as const;
  expect(pretty(report({ findings: [finding({ confirmation })] }))).toContain('not reproduced: it answered in 3 ms');
});

test('a long path keeps both ends', () => {
  const trace = Array.from({ length: 40 }, (_, index) => ({ ...place('app.js', index + 1), note: `step ${index}` }));
  expect(pretty(report({ findings: [finding({ trace })] }))).toMatch(/step 0\n[^]*30 more steps[^]*step 39\n/);
});

describe('the closing lines', () => {
  test('claim nothing where no entry point was recognised', () => {
    const text = pretty(report({ findings: [], lifelines: [] }));
    expect(text).toContain('No entry point was recognised');
    expect(text).not.toMatch(/clean|no findings/i);
  });

  test('name what was skipped, undecided and hidden', () => {
    const coverage = {
      ...result().coverage,
      skipped: [{ file: 'bundle.js', reason: 'larger than 2 MB' }],
      undecided: [{ file: 'a.js', line: 7, reason: 'the regex is too complex' }],
      leftOut: 3,
      silenced: 1,
      belowSeverity: 1200,
    };
    expect(pretty(report({ findings: [], coverage, baseline: { known: 4, gone: 1 } }))).toMatchInlineSnapshot(`
      "No new findings in what could be analysed.
      Read 2 files (9 lines) and found 1 lifeline (1 route).
      Left out 3 files of tests, docs, builds, browser code or ignored paths.
      Findings not shown: 4 known to the baseline, 1 silenced, 1,200 of lower severity (see --min-severity).
      Gone since the baseline: 1 finding (see --update-baseline).
      skipped: bundle.js: larger than 2 MB
      undecided: a.js:7: the regex is too complex
      "
    `);
  });
});

describe('the code frame', () => {
  /** The flagged line and the line of carets under it. */
  function frame(before: string, after = '(input);') {
    const findings = [finding(place('a.js', 1, before.length + 1, 4))];
    const lines = pretty(report({ findings }, { 'a.js': `${before}SINK${after}` })).split('\n');
    const at = lines.findIndex((line) => line.startsWith(' 1 |'));
    return { code: lines[at]!, carets: lines[at + 1]! };
  }

  test.each([
    ['tabs', '\t\tif (a)\t'],
    ['wide characters', "log('日本語', '👩‍👩‍👧', 'e\u0301'); "],
    ['escaped controls', "log('\x1b[2J\u202e'); "],
    ['a minified line', 'a=1;'.repeat(1_000_000)],
  ])('points at the call after %s', (_, before) => {
    const { code, carets } = frame(before);
    expect(carets.indexOf('^^^^')).toBe(stringWidth(code.slice(0, code.indexOf('SINK'))));
  });

  test('fits the width and keeps the call, whatever surrounds it', () => {
    const side = fc.string({ unit: fc.constantFrom('a', ' ', '\t', '日', '😀', '\x07'), maxLength: 300, size: 'max' });
    fc.assert(
      fc.property(side, side, (before, after) => {
        const { code, carets } = frame(before, after);
        expect(stringWidth(code)).toBeLessThanOrEqual(120);
        expect(carets.indexOf('^^^^')).toBe(stringWidth(code.slice(0, code.indexOf('SINK'))));
      }),
    );
  });

  test('counts lines as JavaScript does', () => {
    const findings = [finding(place('a.js', 4, 1, 4))];
    expect(pretty(report({ findings }, { 'a.js': 'a\r\nb\rc\u2028SINK\r\n' }))).toContain(' 3 | c\n 4 | SINK\n');
  });

  test('is left out where the source is gone', () => {
    expect(pretty(report({}, {}))).toContain('--> text.js:3:15\n   = path:');
  });
});

test('no control or bidi character of scanned text gets through', () => {
  const unit = fc.constantFrom(...'a \x00\x07\x08\x1b\r\n\t\x7f\x9b\u061c\u200f\u202e\u2066\u2028', '\ud800');
  fc.assert(
    fc.property(fc.string({ unit, minLength: 1 }), (text) => {
      expect(pretty(reportOfText(text)).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028]/u);
    }),
  );
});
