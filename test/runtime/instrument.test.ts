import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Script } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findInsertions } from '../../runtime/enforce/insertions.js';
import { insert, withoutInsertions } from '../../runtime/enforce/instrument.js';
import { unshift } from '../../runtime/stacks/columns.js';

const instrument = (source: string) => insert(source, findInsertions(source));

const { statement } = fc.letrec<{ statement: string; expression: string }>((tie) => {
  const fill = (inner: 'statement' | 'expression', ...templates: string[]) =>
    fc.tuple(fc.constantFrom(...templates), tie(inner)).map(([template, part]) => template.replaceAll('#', () => part));
  return {
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('MARKER', '/a/', '({})', 'a?.b'),
      fill(
        'expression',
        '(x=>#)',
        '(async()=>(#))',
        '#.exec(#)',
        '#?.exec(a)',
        'eval(#)',
        'Function(a,#,)',
        `#['exec'](a)`,
      ),
      fill('statement', '(function(){#})', `(function(){'a directive'\nx;#})`, '(class{m(){#}})'),
    ),
    statement: fc.oneof(
      { maxDepth: 4 },
      fill('expression', '#;', 'void #\r\n', 'x=#\n'),
      fill('statement', 'for(;;)#', 'while(a){#}', 'do # while(a);', 'if(a)for(b of c)# else;', '{#;#}'),
    ),
  };
});

function positionsOfMarkers(code: string) {
  return code
    .split('\n')
    .flatMap((text, index) => [...text.matchAll(/MARKER/g)].map((match) => [index + 1, match.index + 1]));
}

test('instrumented code compiles, can be restored, and maps back to its columns', () => {
  fc.assert(
    fc.property(statement, (source) => {
      const { code, shifts } = instrument(source);
      new Script(code);
      expect(withoutInsertions(code)).toBe(source);
      const mapped = positionsOfMarkers(code).map(([line, column]) => [line, unshift(shifts, line!, column!)]);
      expect(mapped).toEqual(positionsOfMarkers(source));
      if (/for|while|=>|function/.test(source)) expect(code).toContain('__ehp()');
    }),
    { numRuns: 1000 },
  );
});

test.each(['acorn', '@eslint-community/regexpp', 'semver/classes/range.js'])('so does %s', (name) => {
  const source = readFileSync(createRequire(import.meta.url).resolve(name), 'utf8');
  const { code } = instrument(source);
  new Script(code);
  expect(code.length).toBeGreaterThan(source.length);
  expect(withoutInsertions(code)).toBe(source);
});

test.each([
  ['a syntax error', 'for (;;'],
  ['asm.js', `function m() { 'use asm'; function f() { while (1) {} } return f; }`],
  ['an assignment to exec', 'a.exec = b; new a.exec(); delete a.exec;'],
  [`someone's method named eval`, `redis.eval('return 1')`],
])('%s is left alone', (_, source) => {
  expect(findInsertions(source)).toEqual([]);
});
