import fc from 'fast-check';
import { format } from 'prettier';
import { describe, expect, test } from 'vitest';
import { lowerFile } from '../../analyzer/lower/index.js';
import type { ScanResult } from '../../api/index.js';
import { ehpScan } from '../support/command.js';
import { project } from '../support/project.js';
import { scanFiles } from '../support/scenarios.js';
import { inBrief, SHOP_FILES, SHOP_FINDINGS } from '../support/shop.js';
import { damagedProgram, generatedProgram } from './programs.js';

const extension = fc.constantFrom('js', 'ts', 'tsx');

describe.each([
  ['a generated program', generatedProgram],
  ['a damaged program', damagedProgram],
])('%s', (_, program) => {
  test('is lowered to data that JSON keeps whole', () =>
    fc.assert(
      fc.property(program, extension, (text, ending) => {
        const lowered = lowerFile(`app.${ending}`, `${text}\n;[1e999, ${'9'.repeat(400)}n]`);
        expect(JSON.parse(JSON.stringify(lowered))).toEqual(lowered);
      }),
      { numRuns: 100 },
    ));

  test('is scanned, to the same result each time', () =>
    fc.assert(
      fc.asyncProperty(program, extension, async (text, ending) => {
        const scanned = () => scanFiles({ [`app.${ending}`]: text }, { minSeverity: 'low' });
        const result = await scanned();
        expect(result.coverage.files).toBe(1);
        expect(JSON.stringify(await scanned())).toBe(JSON.stringify(result));
      }),
      { numRuns: 30 },
    ));
});

test('any JSON as package.json and tsconfig.json leaves the findings alone', () => {
  const some = (...keys: string[]) => fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }));
  const manifest = some(
    'name',
    'main',
    'bin',
    'exports',
    'imports',
    'scripts',
    'workspaces',
    'dependencies',
    'private',
  );
  const tsconfig = fc.record({
    extends: fc.jsonValue(),
    compilerOptions: some('paths', 'baseUrl', 'outDir', 'rootDir'),
  });
  return fc.assert(
    fc.asyncProperty(manifest, tsconfig, async (...files) => {
      const [json, config] = files.map((file) => JSON.stringify(file)) as [string, string];
      const app = "require('#a'); require('http').createServer((req) => require('fs').readFileSync(req.url));";
      const { findings } = await scanFiles({ 'package.json': json, 'tsconfig.json': config, 'app.js': app });
      expect(findings).toMatchObject([{ rule: 'file-read' }]);
    }),
    { numRuns: 30 },
  );
});

async function shopWith(change: (text: string) => string | Buffer | Promise<string>, files = /./) {
  const changed = Object.entries(SHOP_FILES).map(async ([file, text]) => [
    file,
    files.test(file) ? await change(text) : text,
  ]);
  return scanFiles(Object.fromEntries(await Promise.all(changed)));
}

test('line ends and encodings change nothing in the result', async () => {
  const plain = await scanFiles(SHOP_FILES);
  expect(inBrief(plain.findings)).toEqual(SHOP_FINDINGS);
  const encodings = fc.constantFrom(
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(`\ufeff${text}`),
    (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom('\n', '\r\n', '\r'), encodings, async (lineEnd, encode) => {
      expect(await shopWith((text) => encode(text.replaceAll('\n', lineEnd)))).toEqual(plain);
    }),
    { numRuns: 8 },
  );
});

test('reformatting changes no finding but for its place', async () => {
  const essence = ({ findings }: ScanResult) =>
    findings.map(({ rule, severity, confidence, fingerprint, lifelines, cost }) => ({
      rule,
      severity,
      confidence,
      fingerprint,
      lifelines,
      cost,
    }));
  const plain = essence(await scanFiles(SHOP_FILES));
  const styles = fc.record({
    printWidth: fc.integer({ min: 10, max: 200 }),
    useTabs: fc.boolean(),
    semi: fc.boolean(),
    singleQuote: fc.boolean(),
    bracketSpacing: fc.boolean(),
    trailingComma: fc.constantFrom('all', 'none'),
    arrowParens: fc.constantFrom('always', 'avoid'),
  });
  await fc.assert(
    fc.asyncProperty(styles, async (style) => {
      expect(essence(await shopWith((text) => format(text, { parser: 'babel', ...style }), /\.js$/))).toEqual(plain);
    }),
    { numRuns: 8 },
  );
});

test('JSON is the same to the byte with a cold or a warm cache, in any locale and order of files', () => {
  const cache = project();
  const printed = (files: Record<string, string>, LC_ALL: string) =>
    ehpScan(['--format', 'json'], { cwd: project(files), env: { ...process.env, XDG_CACHE_HOME: cache, LC_ALL } })
      .stdout;
  const cold = printed(SHOP_FILES, 'C');
  expect(inBrief(JSON.parse(cold).findings)).toEqual(SHOP_FINDINGS);
  expect(printed(Object.fromEntries(Object.entries(SHOP_FILES).reverse()), 'de_DE.UTF-8')).toBe(cold);
});
