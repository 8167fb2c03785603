import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { markdown } from '../../reports/markdown.js';
import { finding, largeReport, report, reportOfText } from '../support/results.js';

/** But for code spans, which backticks in a message are meant to make. */
const tagsOf = (text: string) => new MarkdownIt({ html: true }).render(text).match(/<(?!\/?code>)\/?[a-z][^>]*>/gi);

test('a summary is a table, a fold for each finding, and what was understood', () => {
  expect(markdown(report())).toMatchInlineSnapshot(`
    "## ehp-scan

    **1 finding: 1 high.**

    | Severity | Access | Stall | Lifeline | Rule | Place |
    | --- | --- | --- | --- | --- | --- |
    | high | public | about 6.7 s | \`POST /signup\` | \`redos\` | \`text.js:3\` |

    <details>
    <summary><b>high</b> redos at <code>text.js:3</code></summary>

    One 100 kB request to POST /signup holds the event loop for about 6.7 s.

    \`\`\`js
    exports.tidy = (text) => {
      return text.replace(TRAILING, '');
    };
    \`\`\`

    - **path:**
      1. \`app.js:4\` req.body.name is input
      1. \`text.js:3\` the regex runs on it
    - **see:**
      - \`text.js:1\` the regex is defined here
    - **stall:** about 6.7 s on 100 kB (the default limit of express.json()); growth is quadratic
    - **access:** public: no check of who is asking was found before this line
    - **pattern:** \`/\\s+$/\`
    - **slow input:** \`' ' × 102,399 + '!'\`
    - **fix:** Use trimEnd().

    </details>

    Read 2 files (9 lines) and found 1 lifeline (1 route).
    "
  `);
});

test('scanned text adds no markup and ends none', () => {
  const unit = fc.constantFrom(
    ...'a |*_`\\#\n',
    '</details>',
    '<img src=x>',
    '[a](b)',
    '![a](b)',
    '```',
    '<!--',
    '1. ',
  );
  const plain = tagsOf(markdown(reportOfText('a')));
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(tagsOf(markdown(reportOfText(`${text}a`)))).toEqual(plain);
    }),
    { numRuns: 500 },
  );
});

test('a large scan lists its worst findings and counts the rest', () => {
  const text = markdown(largeReport(5000, 50));
  expect(text).toContain('Finding number 4999.');
  expect(text).toContain('4,900 more findings');
});

test('stays under the 1 MiB that a job summary may have', () => {
  const findings = Array.from({ length: 100 }, () => finding({ message: '語'.repeat(10_000) }));
  expect(Buffer.byteLength(markdown(report({ findings })))).toBeLessThan(2 ** 20);
});
