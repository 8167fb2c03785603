import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BUILT_INS } from '../../analyzer/concrete/builtins/index.js';
import { awaited } from '../../analyzer/concrete/builtins/promises.js';
import { compilerFor } from '../../analyzer/concrete/compiler.js';
import { Loader } from '../../analyzer/concrete/loader.js';
import { Halt, Meter } from '../../analyzer/concrete/meter.js';
import { UNSEEN } from '../../analyzer/concrete/things.js';
import { World } from '../../analyzer/concrete/world.js';
import { Module } from '../../analyzer/evaluate/code.js';
import { lowerFile } from '../../analyzer/lower/index.js';
import type { Sample } from '../../analyzer/result.js';
import { COPY, dataOf, written } from '../../analyzer/samples.js';

const SEEDED = { seed: 16, numRuns: 300 };

/** What the body of an async function gives in the analyzer's own interpreter. */
function interpreted(body: string) {
  const text = `module.exports = (async () => { ${body} })();`;
  const meter = new Meter();
  const world = new World(meter, BUILT_INS);
  const loader = (world.files = new Loader(world, compilerFor(meter)));
  meter.startRun(200_000);
  meter.isPatient = true;
  return awaited(world, loader.exportsOf(new Module({ ...lowerFile('a.js', text), path: '/a.js', text })));
}

async function expectAsInV8(body: string) {
  const printing = `try { return JSON.stringify([await (async () => { ${body} })()]); } catch (error) { return error.name; }`;
  expect(interpreted(printing), body).toBe(await runInNewContext(`(async () => { ${printing} })()`, { Buffer }));
}

describe('the interpreter computes what V8 does', () => {
  test.each([
    'const all = []; for (let i = 0; i < 3; i++) all.push(() => i); return all.map((f) => f());',
    'const all = []; a: for (const x of [1, 2, 3]) for (const y in { p: 1, q: 2 }) { if (x === 2) continue a; if (x === 3) break a; all.push(x + y); } return all;',
    'let n = 0; do n++; while (n < 0); switch (n) { case 0: n += 1; case 1: n += 10; default: n += 100; break; case 2: n = 0; } return n;',
    'const log = []; const f = () => { try { throw new RangeError("a"); } catch ({ name }) { return name; } finally { log.push(1); } }; return [f(), log];',
    'class A { #n = 1; static of(n) { return new this(n); } constructor(n) { this.#n += n; } own() { return this.#n; } } class B extends A { get n() { return super.own() * 2; } } return [B.of(2).n, B.of(1) instanceof A];',
    'function P(a) { this.a = a; } P.prototype.sum = function () { return [].slice.call(arguments).reduce((x, y) => x + y, this.a); }; return new P(1).sum(2, 3);',
    'const { a = 1, b: [c, ...d], ...e } = { b: [2, 3, 4], f: 5 }; return [a, c, d, { ...e, g: e?.h?.i ?? 6 }];',
    'function* g() { yield 1; yield* [2, 3]; } return [...g(), ...new Set("aab"), ...new Map([[1, 2]])];',
    'const later = await Promise.all([1, Promise.resolve(2).then((n) => n + 1)]); return [later, await Promise.reject(4).catch((n) => n)];',
    'const r = /(?<x>a)(b)?/g; return [r.exec("cab a").groups.x, r.lastIndex, r.exec("cab a")[2], r.exec("cab a"), r.lastIndex];',
    'const b = Buffer.from("0102ff", "hex"); b.subarray(1)[0] = 300; return [b.readUInt16BE(0), b[5], b.indexOf(255), b.toString("hex"), new DataView(new Uint8Array(b).buffer).getInt8(2)];',
    'return Buffer.alloc(2).readUInt32LE(0);',
    'const d = new Date("2020-02-28"); d.setUTCDate(d.getUTCDate() + 2); return [d.toISOString(), d > new Date(0), d - d];',
    'const l = [3, 1, 10]; l.splice(1, 0, 7); l.length = 3; return [l.toSorted(), l.sort((a, b) => b - a), l.flatMap((n) => [n, [n]]), l.lastIndexOf(1)];',
    'return decodeURIComponent("%");',
    'return null.a;',
  ])('%s', expectAsInV8);

  test('operators, on values of any kind', async () => {
    const value = fc.constantFrom(
      '0',
      '-1',
      '2.5',
      'NaN',
      '""',
      '"1"',
      '"a"',
      'null',
      'undefined',
      'true',
      '[]',
      '[2]',
      '({})',
    );
    const operator = fc.constantFrom(...'+ - * / % < <= > == != === & | << >>> && || ??'.split(' '));
    const { expression } = fc.letrec<{ expression: string }>((tie) => ({
      expression: fc.oneof(
        { maxDepth: 3 },
        value,
        fc.tuple(tie('expression'), operator, tie('expression')).map((parts) => `(${parts.join(' ')})`),
        fc
          .tuple(fc.constantFrom('!', '-', '~', '+', 'typeof'), tie('expression'))
          .map((parts) => `(${parts.join(' ')})`),
      ),
    }));
    await fc.assert(
      fc.asyncProperty(expression, (one) => expectAsInV8(`return String(${one});`)),
      SEEDED,
    );
  });

  test('the methods of a text, with texts and regexes', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab ,\n'), maxLength: 6 }).map((one) => JSON.stringify(one));
    const pattern = fc.oneof(
      text,
      fc.constantFrom('/a*/g', '/(a)|b/', '/^\\s|,$/gm', '/\\b/g', '/(?<=a)(b+?)/g', '/^a/'),
    );
    const call = fc.oneof(
      fc.tuple(fc.constantFrom('split', 'match', 'search'), pattern).map(([name, one]) => `${name}(${one})`),
      fc.tuple(pattern, fc.constantFrom('"[$&$1$`]"', '(m) => m.length')).map((args) => `replace(${args.join()})`),
      fc
        .tuple(fc.constantFrom('indexOf', 'lastIndexOf', 'includes'), text, fc.integer({ min: -1, max: 7 }))
        .map(([name, ...args]) => `${name}(${args.join()})`),
    );
    await fc.assert(
      fc.asyncProperty(text, call, (one, method) => expectAsInV8(`return ${one}.${method};`)),
      SEEDED,
    );
  });
});

describe('scanned code stays in the interpreter', () => {
  test.each([
    'return [].map.constructor("return process")()',
    'return (() => {}).constructor.constructor("return 1")()',
    'return eval("1")',
    'return require("child_process").execSync("true")',
    'return process.mainModule.require',
    'try { null.a; } catch (error) { return error.constructor.constructor("return 1")(); }',
  ])('%s', (body) => expect(interpreted(body)).toBe(UNSEEN));

  test.each([
    'for (;;) try { for (;;); } finally { continue; }',
    'const f = () => f(); f();',
    'let text = "a"; for (;;) text += text;',
    '"a".repeat(4e8)',
    'new Array(4e9).fill(0)',
    'Array.from({ length: 4e9 })',
    'Buffer.alloc(2e9).toString()',
    '/(a+)+$/.test("a".repeat(99) + "!")',
    'const list = []; list.push(list); list.flat(Infinity);',
  ])('%s is halted', (body) => {
    expect(() => interpreted(body)).toThrow(
      expect.toSatisfy((error) => error instanceof Halt || error instanceof RangeError),
    );
  });
});

test('a witness, as it is written for people, is the data that was tried', () => {
  const piece = fc.string({ unit: fc.constantFrom(..."a'\\\n\0\u00ff", COPY, 'b'.repeat(25)), maxLength: 4 });
  const { sample } = fc.letrec<{ sample: Sample }>((tie) => ({
    sample: fc.oneof(
      { maxDepth: 2 },
      fc.record({ kind: fc.constant('literal'), code: fc.constantFrom('null', '-1', '0.5', 'true') }),
      fc.record({ kind: fc.constantFrom('text', 'bytes'), pieces: fc.array(piece, { minLength: 1, maxLength: 3 }) }),
      fc.record({
        kind: fc.constant('list'),
        items: fc.array(tie('sample'), { minLength: 1, maxLength: 2 }),
        repeats: fc.constantFrom(true, undefined),
      }),
      fc.record({
        kind: fc.constant('record'),
        fields: fc.dictionary(fc.constantFrom('a', 'b-c'), tie('sample')),
        more: fc.option(tie('sample'), { nil: undefined }),
      }),
    ),
  }));
  fc.assert(
    fc.property(sample, (one) => {
      expect(written(one, 3)).toMatch(/^[ -~]+$/);
      expect(JSON.stringify(runInNewContext(`(${written(one, 3)})`, { Buffer, i: 0 }))).toBe(
        JSON.stringify(dataOf(one, 3)),
      );
    }),
    SEEDED,
  );
});
