import { expect, test } from 'vitest';
import { mentionsIn } from '../../classifier/classify/mentions.js';

test.each([
  ['The `toNumber` and `_.trim` functions are slow.', ['toNumber', 'trim']],
  ['It is slow when calling the braceExpand function.', ['braceExpand']],
  ['It is slow via the function new Range, on long text.', ['Range']],
  ['A call of text.expand() or `Cookie#parse(text)` is slow.', ['parse', 'expand']],
  ['Versions of `text` are slow in `lib/parse.js`, `parse.js` and `X-Name`.', []],
  ['It is slow.\n\n```js\nattack()\n```\n\n### Workarounds\n\nUse `safeParse`.', []],
])('%s names %j', (details, names) => {
  expect(mentionsIn('ReDoS in text', details, ['text']).names).toEqual(names);
});

test('a release that repairs is told from one that is faulty', () => {
  const details = 'Version 1.0.0 and those before 1.2.3 are slow. Update to version `2.0.1` or later.';
  expect(mentionsIn('ReDoS', details, []).fixes).toEqual(['1.2.3', '2.0.1']);
});
