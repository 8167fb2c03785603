import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { allBut, alphabetOf, ANY_CHARACTER, canSpell } from '../../../analyzer/regex/alphabet.js';
import { spell } from '../../../analyzer/regex/attack.js';
import { stallMs } from '../../../analyzer/regex/cost.js';
import { RegexJudge, type RegexQuestion, type SlowVerdict } from '../../../analyzer/regex/judge.js';
import { NoAnswer, Recheck } from '../../../analyzer/regex/recheck.js';
import { AttackSearch } from '../../../analyzer/regex/search.js';
import { project } from '../../support/project.js';

const shared = new RegexJudge({});
afterAll(() => shared.close());
afterEach(() => vi.restoreAllMocks());

type Source = Pick<RegExp, 'source' | 'flags'>;

const question = ({ source, flags }: Source, more: Partial<RegexQuestion> = {}): RegexQuestion => ({
  source,
  flags,
  repeated: flags.includes('g'),
  alphabet: ANY_CHARACTER,
  ...more,
});
const judge = (pattern: Source, more?: Partial<RegexQuestion>) => shared.judge(question(pattern, more));

async function slow(pattern: Source, more?: Partial<RegexQuestion>) {
  const verdict = await judge(pattern, more);
  expect(verdict.kind).toBe('slow');
  return verdict as SlowVerdict;
}

describe('verdicts', () => {
  test.each([
    [/\s+$/, 2, "' ' x N + 'a'"],
    [/^\s+|\s+$/g, 2, "'a' + ' ' x N + 'a'"],
    [/[a-z.]*[a-z]/, 2, "'.' x N"],
    [/^x\s*(.*)$/, 2, "'x' + ' ' x N + 'a\\n'"],
    [/<!--[^]*?-->/g, 2, "'<!--' x N"],
    [/é+$/, 2, "'\\u00e9' x N + 'a'"],
    [/\uE000+$/, 2, "'\\ue000' x N + 'a'"],
    [/^a*a*b*b*$/, 3, "'a' x N + 'b' x N + 'c'"],
    [/^(\w+\s?)+$/, 'exponential', "'a' x N + '!'"],
  ])('%s is of degree %s on %s', async (pattern, degree, description) => {
    const verdict = await slow(pattern);
    expect(verdict.degree).toBe(degree);
    expect(verdict.slowInput.description.replace(/ x \d+/g, ' x N')).toBe(description);
  });

  test.each([
    [/Phone.*Build.*Mobile/, 3],
    [/a.*b.*c.*d/, 4],
    [/^(?:\d+,?){1,5}$/, 5],
    [/\/\*\s*# source=(.*)\s*\*\//, 3],
    [/(?=.*\d)(?=.*[a-z]).{8,}/, 2],
    [/(?<=a.*)b/, 2],
    [/(\w+)\1$/, 3],
    [/[\w.+-]{1,64}@[\w.]+\.[\w.]+$/, 2],
    [/<<(['"])(\w+)\1\s[^]*?\n\2/, 2],
    [/^(a|aa)+$/, 'exponential'],
    [/^(\w{1,64}\.?)+$/, 'exponential'],
  ])('%s is of degree %s', async (pattern, degree) => {
    expect((await slow(pattern)).degree).toBe(degree);
  });

  test.each([/(['"]).*?\1/, /^\p{L}+$/u, /\w{300}x/, /(?:[a-z]+)+/, /^(?=.{1,64}$)\w*\w*$/, /(?:a|ab){1,9}c/])(
    '%s is linear',
    async (pattern) => {
      expect(await judge(pattern)).toEqual({ kind: 'linear' });
    },
  );

  test('a pattern that is not valid never runs', async () => {
    expect(await judge({ source: '(a+)+(', flags: '' })).toEqual({ kind: 'linear' });
  });

  test('a pattern nested past the stack is undecided', async () => {
    const source = `${'('.repeat(20_000)}a+${')'.repeat(20_000)}$`;
    expect(await judge({ source, flags: '' })).toMatchObject({ kind: 'undecided' });
  });

  test('a URL pattern with a thousand endings is slow', async () => {
    const endings = Array.from({ length: 1000 }, (_, index) => (index * 7919 + 50_000).toString(36)).join('|');
    const label = '(?:[a-z\\u00a1-\\uffff0-9]-*)*[a-z\\u00a1-\\uffff0-9]+';
    const source = `(?:(?:[a-z]+:)?//|www\\.)(?:\\S+(?::\\S*)?@)?${label}(?:\\.${label})*\\.(?:${endings})(?:/\\S*)?`;
    expect((await slow({ source, flags: 'gi' })).degree).toBe('exponential');
  });

  test('running again after each match can be the cost', async () => {
    expect(await judge(/a(?:a*b)?/)).toEqual({ kind: 'linear' });
    expect((await slow(/a(?:a*b)?/, { repeated: true })).degree).toBe(2);
  });

  test('a sticky pattern does not search', async () => {
    expect(await judge(/\s+$/y)).toEqual({ kind: 'linear' });
  });

  test('the slow input is spelled within the alphabet', async () => {
    expect(await judge(/(\/.+)+$/, { alphabet: allBut('\n\r') })).toEqual({ kind: 'linear' });
    expect((await slow(/(\/.+)+$/)).degree).toBe('exponential');
    expect(await judge(/^(\w+\s?)+$/, { alphabet: alphabetOf('abc') })).toEqual({ kind: 'linear' });
    for (const pattern of [/^(\w+\s?)+$/, /(?<=\w.*)x/]) {
      const alphabet = alphabetOf('Q7%');
      expect(canSpell(alphabet, spell((await slow(pattern, { alphabet })).slowInput, 1))).toBe(true);
    }
  });
});

describe('stallMs', () => {
  test.each([/\s+,/g, /\s+$/, /0+$/, /[^.]*$/, /\s*\n\s*/g])('%s costs by the size of its input', async (pattern) => {
    const verdict = await slow(pattern);
    expect(stallMs(verdict, 0)).toBe(0);
    expect(stallMs(verdict, 500)).toBeLessThan(1);
    expect(stallMs(verdict, 16_384)).toBeGreaterThan(100);
    expect(stallMs(verdict, 16_384)).toBeLessThan(1000);
    expect(stallMs(verdict, 100_000)).toBeGreaterThan(3000);
    expect(stallMs(verdict, Infinity)).toBe(Infinity);
  });

  test('an exponential is harmless at 8 characters and not at 256', async () => {
    const verdict = await slow(/^(\w+\s?)*$/);
    expect(stallMs(verdict, 8)).toBeLessThan(1);
    expect(stallMs(verdict, 256)).toBeGreaterThan(1e9);
  });

  test('a long repeated unit costs less', async () => {
    const [short, long] = await Promise.all([slow(/<.*>/), slow(/<blockquote.*>/)]);
    expect(stallMs(short, 1e5) / stallMs(long, 1e5)).toBeGreaterThan(4);
  });

  test('a counted repeat adds to the degree only until it is full', async () => {
    const verdict = await slow(/^\d{0,300}\d*\d*$/);
    expect(verdict.degree).toBe(2);
    expect(stallMs(verdict, 200) / stallMs(verdict, 100)).toBeCloseTo(8, 0);
    expect(stallMs(verdict, 20_000) / stallMs(verdict, 10_000)).toBeCloseTo(4, 1);
  });
});

describe('work that is spared', () => {
  async function judgeAfresh(cacheFolder: string, pattern: Source = /\s+$/, more?: Partial<RegexQuestion>) {
    const fresh = new RegexJudge({ cacheFolder });
    return fresh.judge(question(pattern, more)).finally(() => fresh.close());
  }
  const entries = (folder: string) =>
    readdirSync(join(folder, 'regex'))
      .filter((name) => name[0] !== '.')
      .map((name) => join(folder, 'regex', name));

  test('a plainly linear pattern never reaches recheck', async () => {
    const check = vi.spyOn(Recheck.prototype, 'check');
    expect(await judge(/^[a-z]+(-[a-z]+)*$/)).toEqual({ kind: 'linear' });
    expect(check).not.toHaveBeenCalled();
  });

  test('a question is worked out once, in one scan and across scans', async () => {
    const folder = project();
    const search = vi.spyOn(AttackSearch.prototype, 'trySuspects');
    const first = new RegexJudge({ cacheFolder: folder });
    const [verdict] = await Promise.all([first.judge(question(/\s+$/)), first.judge(question(/\s+$/))]);
    expect(await judgeAfresh(folder)).toEqual(verdict);
    expect(search).toHaveBeenCalledOnce();
  });

  test.each<[string, (entry: string, other: string) => void]>([
    ['cut short', (entry) => writeFileSync(entry, readFileSync(entry).subarray(0, 90))],
    ['altered', (entry) => writeFileSync(entry, readFileSync(entry, 'utf8').replace('"degree":2', '"degree":3'))],
    ["another question's", (entry, other) => writeFileSync(entry, readFileSync(other))],
    ['a folder', (entry) => [rmSync(entry), mkdirSync(entry)]],
  ])('a cache entry that is %s changes nothing', async (_, damage) => {
    const [folder, otherFolder] = [project(), project()];
    const verdict = await judgeAfresh(folder);
    await judgeAfresh(otherFolder, /0+$/);
    damage(entries(folder)[0]!, entries(otherFolder)[0]!);
    expect(await judgeAfresh(folder)).toEqual(verdict);
    expect(entries(folder)).toHaveLength(1);
  });

  test('a cache that cannot be written changes nothing', async () => {
    expect(await judgeAfresh(join(project({ file: '' }), 'file'))).toEqual(await judge(/\s+$/));
  });

  test('no answer from recheck is undecided, and is not kept', async () => {
    const folder = project();
    vi.spyOn(Recheck.prototype, 'check').mockRejectedValueOnce(new NoAnswer('too late'));
    expect(await judgeAfresh(folder, /(?<=a.*)b/)).toEqual({ kind: 'undecided', reason: 'too late', isPassing: true });
    expect(await judgeAfresh(folder, /(?<=a.*)b/)).toMatchObject({ kind: 'slow' });
  });
});
