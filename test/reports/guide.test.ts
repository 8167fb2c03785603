import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { guidePages } from '../../reports/guide/markdown.js';
import { explanation } from '../../reports/guide/terminal.js';
import { guides } from '../../rules/index.js';
import { GUIDE } from '../support/results.js';

test('the pages under docs/rules are current (npm run docs:rules writes them)', () => {
  const folder = new URL('../../docs/rules/', import.meta.url);
  const pages = readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), 'utf8')]);
  expect(Object.fromEntries(pages)).toEqual(guidePages(guides));
});

test('an explanation rewraps its prose, and marks the lines that the advice changes', () => {
  const guide = {
    ...GUIDE,
    advice: 'Do\none of these:\n\n- Bound the input before it reaches\n  the pattern.\n- Rewrite it.',
    example: { slow: 'const a = 1;\nslow(a);\n', mended: 'const a = 1;\nquick(a);\n' },
  };
  expect(explanation(guide, { colour: false, width: 44 })).toMatchInlineSnapshot(`
    "redos: Slow regular expression
      A regex that takes super-linear time,
      where \`test\` or \`replace\` runs it on
      input.

    Why it stalls a server
      The engine backtracks.

    How to fix it
      Do one of these:

      - Bound the input before it reaches the
        pattern.
      - Rewrite it.

    Reported
        const a = 1;
      - slow(a);

    Mended
        const a = 1;
      + quick(a);
    "
  `);
});
