import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { importAdvisories, listAdvisories } from '../../api/index.js';
import { jsonTextsIn } from '../../classifier/read/json-texts.js';
import { imported, jsonLines, osvRecord, SAVED_AS, zipOf } from '../support/advisories.js';
import { project } from '../support/project.js';

const records = ['A', 'B', 'C'].map((id) => osvRecord(id, { summary: `ReDoS in naïve \u2028${id} 🐢` }));
const [a, b, c] = records.map((record) => JSON.stringify(record)) as [string, string, string];

const LAYOUTS = {
  'JSON lines': jsonLines(...records),
  'an array on one line': JSON.stringify(records),
  'an indented array': JSON.stringify(records, null, 2),
  'an array with an element a line': `[\n${a},\n${b},\n${c}\n]`,
  'an array without indentation': JSON.stringify(records, null, 1).replace(/^ +/gm, ''),
  'an envelope with an element a line': `{"vulns":[\n${a},\n${b},\n${c}\n]}`,
  'indented documents in a row': records.map((record) => JSON.stringify(record, null, 2)).join('\n'),
  'files with byte order marks, joined': [a, b, c].map((line) => `\ufeff${line}\n`).join(''),
};

describe.each(Object.entries(LAYOUTS))('%s', (_, text) => {
  test.each(Object.entries({ nothing: String, ...SAVED_AS }))('reads the same with %s', async (_, save) => {
    const { advisories, skipped } = await imported(save(text));
    expect(skipped).toEqual([]);
    expect(advisories.map(({ title }) => title)).toEqual(records.map(({ summary }) => summary));
  });
});

test('where the chunks end makes no difference', async () => {
  async function textsOf(chunks: Buffer[]) {
    const texts = [];
    for await (const some of jsonTextsIn(chunks)) texts.push(...some);
    return texts;
  }
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.values(LAYOUTS)),
      fc.integer({ min: 2, max: 900 }),
      async (text, cut) => {
        const bytes = Buffer.from(text);
        expect(await textsOf([bytes.subarray(0, cut), bytes.subarray(cut)])).toEqual(await textsOf([bytes]));
      },
    ),
  );
});

describe('a broken record is named by its line, and the rest is kept', () => {
  test.each([
    ['lines', [a, '{"id":"X","summary":', 'oops', '', '{"id":7,"summary":"x"}', '[1]', b, c].join('\n'), [2, 5, 6]],
    ['a broken first line', ['{"id":"X","aliases":[', a, b, c].join('\n'), [1]],
    ['broken lines in a row', [a, '{"id":"X', '{"id":"Y', 'oops', b, c].join('\n'), [2, 3, 4]],
    ['a last line that breaks off', [a, b, c, '{"id":"X","summary":"Re'].join('\n'), [4]],
    ['an array', `[\n  ${a},\n  {"id": "X", "affected": 5},\n  null,\n  ${b},\n  ${c}\n]`, [3, 4]],
    ['an array with a syntax error', `[\n  ${a},\n  {"id": "X", "summary": oops},\n  ${b},\n  ${c}\n]`, [3]],
    ['an array that breaks off', `[\n  ${a},\n  ${b},\n  ${c},\n  {"id": "X", "summary": "x"`, [5]],
    ["a script's banner", `\n> app@1.0.0 audit\n${LAYOUTS['an indented array']}`, [2]],
    ['an unindented array that lacks a comma', `[\n${a}\n${b},\n${c}\n]`, [3]],
    ['an array with a record that is never closed', `[\n{"id": "X",\n${a}\n${b}\n${c}`, [2]],
    ['an indented array after one that broke off', `[\n  {\n    "id": "X",\n${LAYOUTS['an indented array']}`, [2]],
    ['deep nesting', [a, b, c, '['.repeat(100_000)].join('\n'), [4]],
  ])('in %s', async (_, text, lines) => {
    const { ids, skipped, files } = await imported(text);
    expect(ids).toEqual(['A', 'B', 'C']);
    expect(skipped.map(({ file, line }) => [file, line])).toEqual(lines.map((line) => [files[0], line]));
  });

  test('a line that breaks off does not make the rest wait in memory', async () => {
    const texts = jsonTextsIn([Buffer.from(`{"id":"X","aliases":["Y"\n[${a}]\n${b}\n`), Buffer.from(c)]);
    expect((await texts.next()).value).toHaveLength(3);
  });

  test('every line is in one text, under its own number', async () => {
    const line = fc.string({ unit: fc.constantFrom(...'{}[],:"1'), minLength: 1, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(fc.array(line, { maxLength: 40, size: 'max' }), async (lines) => {
        const found = [];
        for await (const texts of jsonTextsIn([Buffer.from(lines.join('\n'))]))
          for (const { text, firstLine } of texts)
            found.push(...text.split('\n').map((one, at) => [firstLine + at, one]));
        expect(found).toEqual(lines.map((one, at) => [at + 1, one]));
      }),
      { numRuns: 2000 },
    );
  });

  test('wherever a line is cut', async () => {
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: b.length - 1 }), async (length) => {
        const { ids, skipped } = await imported([a, b.slice(0, length), c].join('\n'));
        expect([ids, [...new Set(skipped.map(({ line }) => line))]]).toEqual([['A', 'C'], [2]]);
      }),
      { numRuns: 40 },
    );
  });
});

describe('containers', () => {
  test('a folder is read with its subfolders, and other files are left alone', async () => {
    const root = project({
      'in/a.json': a,
      'in/2024/b.jsonl': b,
      'in/c.json.gz': gzipSync(c),
      'in/README.md': '#',
      'in/._a.json': '\0',
    });
    const db = join(root, 'db');
    expect(await importAdvisories([join(root, 'in')], { db })).toMatchObject({ added: 3, skipped: 0 });
  });

  test.each([true, false])('a zip is told by its content (compressed: %s)', async (compress) => {
    const large = b + '\n'.repeat(2 ** 20) + c;
    const { ids, skipped } = await imported(
      zipOf({ 'A.json': a, 'more/large.jsonl': large, 'X.json': '{' }, { compress }),
    );
    expect(ids).toEqual(['A', 'B', 'C']);
    expect(skipped).toMatchObject([{ file: expect.stringMatching(/X\.json$/), line: 1 }]);
  });

  test('a damaged entry of a zip costs only itself', async () => {
    const zip = zipOf({ 'A.json': a, 'B.json': b }, { compress: false });
    zip.write('Z', zip.indexOf('ReDoS'));
    expect(await imported(zip)).toMatchObject({ ids: ['B'], skipped: [{ reason: 'its checksum is wrong' }] });
  });

  test('a truncated zip or gzip, and an empty file, cost only themselves', async () => {
    const { ids, skipped } = await imported(zipOf({ 'B.json': b }).subarray(0, 60), gzipSync(c).subarray(0, 15), '', a);
    expect(ids).toEqual(['A']);
    expect(skipped.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/^broken zip/),
      'unexpected end of file',
      'the file is empty',
    ]);
  });

  test('a mistyped name stops the import before it starts', async () => {
    const root = project({ 'a.json': a });
    const db = join(root, 'db');
    await expect(importAdvisories([join(root, 'a.json'), join(root, 'b.json')], { db })).rejects.toThrow(
      'b.json does not exist',
    );
    await expect(listAdvisories({ db })).rejects.toThrow('ehp-scan advisories sync');
  });

  test('a document past the limit is refused before it is all read', async () => {
    const chunk = Buffer.alloc(2 ** 20, 'a');
    const texts = jsonTextsIn(Array.from({ length: 10_000 }, () => chunk));
    await expect(async () => {
      for await (const some of texts) expect(some).toEqual([]);
    }).rejects.toThrow('256 MiB');
  });
});
