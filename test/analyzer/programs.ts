/** Arbitrary programs: grown from a grammar, or made by damaging real ones. */
import fc from 'fast-check';
import { guides } from '../../api/index.js';
import { SHOP_FILES } from '../support/shop.js';

/** In a form, E stands for an expression and S for a statement. */
const EXPRESSIONS = [
  ...['E + E', 'E - E', 'E && E', 'E ?? E', 'E < E', 'E === E', '!E', 'typeof E', 'E ? E : E', 'E, E', 'await E'],
  ...['a = E', 'a ||= E', 'E.x = E', 'E[E] = E', '[a, ...b] = E', '{ a = E, x: { b } } = E', 'a++', 'delete E.x'],
  ...[
    'E.x',
    'E.length',
    'E?.[E]',
    'E(E)',
    'E?.(...E)',
    'new E(E)',
    'E.call(E, E)',
    'E.bind(E)',
    'E.then(E)',
    'E`${E}`',
  ],
  ...[
    '[E, , ...E]',
    '{ x: E, [E]: E, ...E, get y() { S } }',
    '`${E}/${E}`',
    '(a, b = E) => E',
    'async ({ a }, ...b) => { S }',
  ],
  ...['function* f() { yield E; S }', 'class extends E { x = E; static { S } constructor() { super(E); } m(a) { S } }'],
  ...[
    'E.map(E)',
    'E.indexOf(E)',
    'E.slice(E, E)',
    'E.replace(E, E)',
    'E.test(E)',
    'E.repeat(E)',
    'E.join(E)',
    'E.on(E, E)',
  ],
  ...['new RegExp(E, E)', 'JSON.parse(E)', 'fs.readFileSync(E)', 'Math.min(E, E)', 'Object.assign(E, E)', 'require(E)'],
  ...['import(E)', 'app.use(E, E)', 'app.get(E, E)', 'express.json({ limit: E })'],
];
const STATEMENTS = [
  ...[
    'E;',
    'S S',
    'var a = E;',
    '{ const { a, b: [c] = E } = E; S }',
    'if (E) { S } else { S }',
    'return E;',
    'throw E;',
  ],
  ...['while (E) { S }', 'do { S } while (E);', 'for (let c = 0; c < E; c++) { S }', 'for (const a of E) { S }'],
  ...[
    'for (b in E) { S }',
    'for await (a of E) { S }',
    'try { S } catch (a) { S } finally { S }',
    'function f(a) { S }',
  ],
  ...['switch (E) { case E: S default: S }', 'out: for (;;) { if (E) continue out; S break; }', 'module.exports = E;'],
];
const ATOMS = [
  ...['a', 'b', 'c', 'f', 'req', 'res', 'app', 'this', 'arguments', 'req.query.q', 'req.body', 'null'],
  ...['0', '-1', '1e400', '1n', "''", "'('", "'./app'", "'__proto__'", "'constructor'", '/\\s+$/g'],
];

const { statement } = fc.letrec<{ expression: string; statement: string }>((tie) => {
  const filled = (form: string) =>
    fc
      .tuple(
        ...form
          .split(/\b([ES])\b/)
          .map((part) => ({ E: tie('expression'), S: tie('statement') })[part] ?? fc.constant(part)),
      )
      .map((parts) => parts.join(''));
  const grown = (leaf: fc.Arbitrary<string>, forms: string[]) =>
    fc.oneof({ maxDepth: 5, depthIdentifier: 'program' }, leaf, {
      arbitrary: fc.oneof(...forms.map(filled)),
      weight: 6,
    });
  return {
    expression: grown(
      fc.constantFrom(...ATOMS),
      EXPRESSIONS.map((form) => `(${form})`),
    ),
    statement: grown(fc.constantFrom(';', 'return;', 'res.send(a);'), STATEMENTS),
  };
});

export const generatedProgram = fc.tuple(statement, statement).map(
  ([setUp, handler]) => `const express = require('express'), fs = require('fs'), app = express();
let a, b;
app.post('/', async (req, res) => { a = req.body; ${handler} });
(async () => { ${setUp} })();`,
);

const REAL = [
  ...Object.entries(SHOP_FILES).flatMap(([file, text]) => (file.endsWith('.js') ? [text] : [])),
  ...guides.map(({ example }) => example.slow),
];
const DEBRIS = [
  ...'(){}[]<>,;.=:?@#`\'"/\\\0',
  ...'=> ... ${ class function import export default enum namespace declare using super new break case catch as'.split(
    ' ',
  ),
];

export const damagedProgram = fc
  .tuple(
    fc.constantFrom(...REAL),
    fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom('', ...DEBRIS)), { minLength: 1 }),
  )
  .map(([text, edits]) => {
    const tokens = text.match(/\w+|\S|\n/g)!;
    for (const [place, removed, inserted] of edits) tokens.splice(place % tokens.length, removed, inserted);
    return tokens
      .join(' ')
      .replaceAll('= >', '=>')
      .replace(/' ([^'\n]*) '/g, (quoted) => quoted.replaceAll(' ', ''));
  });
