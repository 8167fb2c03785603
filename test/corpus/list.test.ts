import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isRegistrySpec } from '../../corpus/packages/registry.js';
import { readList, specsOf } from '../../corpus/survey/list.js';
import { packageLock, SAVED_AS } from '../support/advisories.js';
import { project } from '../support/project.js';

const read = (content: string | Buffer, name = 'list.txt') => readList(join(project({ [name]: content }), name));

test.each([
  ['ms', ['ms', ' ms\t', 'ms@latest', 'ms@*', 'ms@', 'npm:ms', '"ms",', '- ms', '3. `ms`', 'ms # small', 'ms latest']],
  ['ms', ['https://www.npmjs.com/package/ms', 'https://npmjs.com/package/ms?activeTab=code', 'short@npm:ms']],
  ['ms@2.1.3', ['ms@v2.1.3', 'ms@=2.1.3', 'ms 2.1.3', 'ms\t2.1.3', 'ms,2.1.3', '"ms";"2.1.3";', 'ms==2.1.3']],
  ['ms@2.1.3', ['ms @ 2.1.3', '│ └── ms@2.1.3 deduped', '+-- ms@2.1.3', 'https://www.npmjs.com/package/ms/v/2.1.3']],
  ['ms@2.1.3', ['ms , 2.1.3', ',ms,2.1.3', '\x1b[32mms\x1b[0m@2.1.3']],
  ['@a/b@^2', ['@a/b@^2', '"@a/b": "^2",', '"@a/b":"^2"', '@a/b ^2', "'@a/b@^2'", '"c": "npm:@a/b@^2"']],
  ['ms@>=1 <3', ['ms@>=1 <3', 'ms >=1  <3', 'ms@">=1 <3"']],
  ['JSONStream@next', ['JSONStream@next']],
])('%s is read however it is typed', (spec, lines) => {
  for (const line of lines) expect(specsOf([line]), line).toEqual([spec]);
});

test.each(['express lodash', 'github:a/b', 'a/b', 'file:thing', '../up', 'a.tgz', 'a@git+https://host.test/a', '@a'])(
  '%s stays as it is, and is no spec',
  (line) => expect([specsOf([line]), isRegistrySpec(line)]).toEqual([[line], false]),
);

test('a password in an address is dropped', () =>
  expect(specsOf(['https://me:secret@host.test/a.tgz'])).toEqual(['https://host.test/a.tgz']));

test('a line too long to be a spec is cut short, and has no password either', () =>
  expect(specsOf([`https://me:secret@host.test/${'a'.repeat(500)}`])).toEqual([
    `https://host.test/${'a'.repeat(62)}…`,
  ]));

test('a list that has been read reads the same again', () => {
  const part = fc.constantFrom(...'ms @a/b @ npm: 1 2.0.0 ^ v latest " , # - : / * || == x'.split(' '), ' ', '\t');
  const line = fc.array(part, { maxLength: 6 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const specs = specsOf(lines).filter(isRegistrySpec);
      expect(specsOf(specs)).toEqual(specs);
    }),
    { numRuns: 500 },
  );
});

test.each(Object.entries(SAVED_AS))('a list with %s reads like a clean one', async (_, save) =>
  expect(await read(save('# Ours\n```csv\nname,version\nms@2\n// Twice\nms@2\n@a/b\n```\n'))).toEqual(['ms@2', '@a/b']),
);

test('a JSON array is a list', async () => expect(await read('["ms@2", "@a/b"]')).toEqual(['ms@2', '@a/b']));

test.each([
  ['any.json', packageLock({ '.': ['a'], 'a@1.0.0': ['b'], 'a/node_modules/b@1.0.0': [], 'b@2.0.0': [] }, ['b'])],
  ['any.yaml', "lockfileVersion: '9.0'\nsnapshots:\n  a@1.0.0: {}\n  b@1.0.0: {}\n  b@2.0.0: {}\n"],
  ['yarn.lock', 'a@^1:\n  version "1.0.0"\n\nb@^1:\n  version "1.0.0"\n\nb@^2:\n  version "2.0.0"\n'],
])('the lockfile %s gives each locked version', async (name, text) => {
  expect((await read(text, name)).sort()).toEqual(['a@1.0.0', 'b@1.0.0', 'b@2.0.0']);
});

test('a folder stands for its lockfile', async () => {
  const folder = project({ 'package-lock.json': packageLock({ '.': ['a'], 'a@1.0.0': [] }) });
  expect(await readList(folder)).toEqual(['a@1.0.0']);
});

test.each([
  ['# Nothing\n', 'lists no package'],
  ['PK\x03\x04\0\0', 'is not text'],
  ['["ms", ', 'is not valid JSON'],
  ['[{ "name": "ms" }]', 'not of strings'],
  ['{ "dependencies": { "ms": "2" } }', 'it is not a lockfile'],
])('%j is refused', (text, cause) => expect(read(text)).rejects.toThrow(cause));
