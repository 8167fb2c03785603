import { expect, test } from 'vitest';
import { settle, type ScanFlags } from '../../cli/scan-settings.js';

const settled = (flags: Partial<ScanFlags>, config = {}) => settle({ cache: true, ...flags }, config);

test('flags outrank the config, and the config the defaults', () => {
  expect(settled({ failOn: 'never' }, { failOn: 'medium', minConfidence: 'high' })).toMatchObject({
    failOn: 'never',
    minConfidence: 'high',
    minSeverity: 'medium',
    outputs: [{ format: 'pretty', file: undefined }],
  });
});

test('failing on low findings shows them', () => {
  expect(settled({ failOn: 'low' }).minSeverity).toBe('low');
});

test.each([
  ['4096', 4096],
  ['200b', 200],
  ['100kb', 102_400],
  ['5mb', 5_242_880],
  ['1.5 MiB', 1_572_864],
  ['2G', 2 ** 31],
])('a stored size of %s is %d bytes', (storedSize, bytes) => expect(settled({ storedSize }).storedSize).toBe(bytes));

test('--output takes the format that has no file, or the one that its name implies', () => {
  expect(settled({ format: [{ format: 'html', file: 'a' }, { format: 'json' }], output: 'b.md' }).outputs).toEqual([
    { format: 'html', file: 'a' },
    { format: 'json', file: 'b.md' },
  ]);
  expect(settled({ output: 'a.HTML' }).outputs).toEqual([{ format: 'html', file: 'a.HTML' }]);
  expect(settled({ output: 'a.txt' }).outputs).toEqual([{ format: 'pretty', file: 'a.txt' }]);
});

test.each<[Partial<ScanFlags>, string]>([
  [{ storedSize: '5 megabytes' }, "not '5 megabytes'"],
  [{ storedSize: '0' }, 'above zero'],
  [{ storedSize: '-1' }, 'above zero'],
  [{ updateBaseline: true }, 'needs --baseline'],
  [{ format: [{ format: 'json' }, { format: 'sarif' }] }, '--format sarif=FILE'],
  [{ format: [{ format: 'json', file: '-' }, { format: 'sarif' }] }, 'share one output'],
  [{ format: [{ format: 'json', file: 'a' }], output: 'b' }, 'nothing to write'],
  [{ baseline: 'a.json', output: './a.json' }, 'named twice'],
])('%j is refused', (flags, cause) => expect(() => settled(flags)).toThrow(cause));
