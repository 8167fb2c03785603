import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { scan } from '../../api/index.js';
import { Analyst } from '../../scheduler/analyst.js';
import { project } from '../support/project.js';

const FILES = {
  'package.json': '{ "private": true, "type": "module" }',
  'app.ts': String.raw`import express from 'express';
import { scrypt } from 'node:crypto';
import { check, tidy } from './text.js';
const app = express();
app.use(express.json({ limit: '50mb' }));
app.post('/names', async (req: any, res: any) => {
  check(req.body.name);
  await new Promise((done: any) => scrypt('a', 'b', 8, done));
  res.send(tidy(req.body.name));
});
app.get('/names', (req: any, res: any) => res.send(/(a+)+$/.test(req.query.q)));
app.listen(3000);
`,
  'text.ts': String.raw`const END = /\s+$/;
export function check(text: any) {
  if (text.length > 90_000) throw new Error('too long');
}
export function tidy(text: any) {
  return text.replace(END, '');
}
`,
};
type Source = 'app.ts' | 'text.ts';

const HARMLESS: ((line: string) => string)[] = [
  (line) => `// A note.\n${line}`,
  (line) => `\n\n${line}`,
  (line) => `    ${line}`,
  (line) => `${line} // ehp-scan-ignore redos: it is checked elsewhere`,
  (line) => `// ehp-scan-ignore json-input\n${line}`,
  (line) => line.replace(': any', ': Record<string, never>'),
];

beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', project()));
afterEach(() => void [vi.unstubAllEnvs(), vi.restoreAllMocks()]);

async function editing(files: Record<string, string> = FILES) {
  const [root, texts] = [project(files), { ...files }];
  const resultOf = async (cache: boolean) => (await scan({ targets: [root], cache, unusedIgnores: true })).result;
  await resultOf(true);
  /** Gives whether anything was analysed again. */
  return async (file: string, change: (text: string) => string) => {
    writeFileSync(join(root, file), (texts[file] = change(texts[file]!)));
    const run = vi.spyOn(Analyst.prototype, 'run');
    const result = await resultOf(true);
    const isAnalysed = run.mock.calls.length > 0;
    run.mockRestore();
    expect(result).toEqual(await resultOf(false));
    return { isAnalysed, result };
  };
}

const withCache = test.runIf(process.platform === 'linux');

withCache('random edits to comments, types and indentation give the result of a cold scan, with no analysis', () => {
  const edit = fc.tuple(fc.constantFrom<Source>('app.ts', 'text.ts'), fc.nat(30), fc.constantFrom(...HARMLESS));
  return fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 4, maxLength: 6 }), async (edits) => {
      const after = await editing();
      for (const [file, place, change] of edits) {
        const changeLine = (line: string, index: number, all: string[]) =>
          index === place % all.length ? change(line) : line;
        expect((await after(file, (text) => text.split('\n').map(changeLine).join('\n'))).isAnalysed).toBe(false);
      }
    }),
    { numRuns: 8 },
  );
});

withCache('the line of a check moves with it, and a new ignore comment silences its finding', async () => {
  const after = await editing();
  const moved = await after('text.ts', (text) => `\n\n${text}`);
  expect(moved.result.findings.map(({ cost }) => cost.limitedBy)).toContain('the check on line 5');
  const ignored = await after('text.ts', (text) => text.replace("'');", "''); // ehp-scan-ignore redos"));
  expect([moved.isAnalysed, ignored.isAnalysed, ignored.result.coverage.silenced]).toEqual([false, false, 1]);
});

withCache.each<[string, (text: string) => string]>([
  ['a changed number', (text) => text.replace('90_000', '90')],
  ['lines that are joined', (text) => text.replaceAll('\n', ' ')],
  ['a syntax error', (text) => `${text})`],
])('%s is analysed again', async (_, change) => {
  expect((await (await editing())('text.ts', change)).isAnalysed).toBe(true);
});

withCache('so is any edit to a file whose text was read', async () => {
  const after = await editing({
    'package.json': '{ "private": true }',
    'pages/index.ts': 'export const getServerSideProps = ({ query }: any) => /(a+)+$/.test(query.q);\n',
  });
  const { isAnalysed, result } = await after('pages/index.ts', (text) => `import type { A } from 'next';\n${text}`);
  expect([isAnalysed, result.lifelines.length]).toEqual([true, 1]);
});

withCache('and one to the line that says what runs a script', async () => {
  const after = await editing({
    'package.json': '{ "private": true, "bin": "bin/www" }',
    'bin/www': "#!/usr/bin/env node\nrequire('express')().get('/', (req, res) => res.end());\n",
    'other.js': 'exports.a = 1;',
  });
  expect((await after('bin/www', (text) => text.replace('env node', 'env deno'))).isAnalysed).toBe(true);
});
