/** Measures each costly library on its row's slow input, and holds the row against that. Fails past a factor of 3. */
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { spell } from '../analyzer/samples.js';
import { jpeg, png } from '../harness/prober/payloads/images.js';
import { LIBRARIES } from '../rules/parser-cost/libraries.js';
import type { CostlyLibrary } from '../rules/parser-cost/libraries.js';
import { copiesIn, msOn } from '../rules/parser-cost/priced.js';
import { installed } from './third-party.js';

const TOLERANCE = 3;
const ROUNDS = 3;
/** A row is measured at the size that should take this long. */
const AIMED_MS = 400;

/* eslint-disable @typescript-eslint/no-explicit-any -- other people's packages, which the project does not depend on */
type Use = (library: any, slow: any, other: string) => unknown;

interface Measured {
  version: string;
  isModule?: true;
  /** One for each of the library's rows, in their order. */
  uses: Use[];
  /** For a file, by its size; for a row with no power, a small one that asks for some hundred milliseconds. */
  input?: (bytes: number) => unknown;
}

const encoders = new Map<unknown, any>();
const encoderOf = (make: (name: string) => unknown): any =>
  encoders.get(make) ?? encoders.set(make, make('cl100k_base')).get(make);
const SCHEMA = 'type Query { a: Int }';
const choices = (): string => '{a,b}'.repeat(17);

const MEASURED: Record<string, Measured> = {
  diff: {
    version: '8.0.4',
    uses: [
      (diff, a, b) => diff.diffChars(a, b),
      (diff, a, b) => diff.diffLines(a, b),
      (diff, a, b) => diff.createPatch('', a, b),
      (diff, a, b) => diff.structuredPatch('', '', a, b),
    ],
  },
  'fast-diff': { version: '1.3.0', uses: [(diff, a, b) => diff(a, b)] },
  leven: { version: '3.1.0', uses: [(distance, a, b) => distance(a, b)] },
  'js-levenshtein': { version: '1.1.6', uses: [(distance, a, b) => distance(a, b)] },
  'fast-levenshtein': { version: '3.0.0', uses: [({ get }, a, b) => get(a, b)] },
  'markdown-it': { version: '15.2.2', uses: [(It, text) => new (It.default ?? It)().render(text)] },
  marked: { version: '15.0.12', uses: [({ parse }, text) => parse(text)] },
  micromark: { version: '4.0.3', isModule: true, uses: [({ micromark }, text) => micromark(text)] },
  commonmark: { version: '0.31.2', uses: [({ Parser }, text) => new Parser().parse(text)] },
  showdown: { version: '2.1.0', uses: [({ Converter }, text) => new Converter().makeHtml(text)] },
  'highlight.js': {
    version: '11.13.0',
    uses: [(hljs, code) => hljs.highlight(code, { language: 'js' }), (hljs, code) => hljs.highlightAuto(code)],
  },
  prismjs: { version: '1.30.0', uses: [(prism, code) => prism.highlight(code, prism.languages.js, 'js')] },
  katex: { version: '0.19.5', uses: [(katex, formula) => katex.renderToString(formula)] },
  'sanitize-html': { version: '2.17.5', uses: [(sanitise, html) => sanitise(html)] },
  xss: { version: '1.0.17', uses: [(sanitise, html) => sanitise(html)] },
  'html-to-text': { version: '10.0.1', uses: [({ convert }, html) => convert(html)] },
  turndown: { version: '7.2.5', uses: [(Turndown, html) => new Turndown().turndown(html)] },
  jsdom: { version: '24.1.3', uses: [({ JSDOM }, html) => new JSDOM(html)] },
  cheerio: { version: '1.0.0', uses: [({ load }, html) => load(html)] },
  parse5: { version: '7.3.0', uses: [({ parse }, html) => parse(html)] },
  'js-tiktoken': { version: '1.0.21', uses: [({ getEncoding }, text) => encoderOf(getEncoding).encode(text)] },
  tiktoken: { version: '1.0.22', uses: [({ get_encoding }, text) => encoderOf(get_encoding).encode(text)] },
  zxcvbn: { version: '4.4.2', uses: [(rate, password) => rate(password)] },
  // These two remember each word.
  'gpt-tokenizer': { version: '2.9.0', uses: [({ encode }, text) => encode(text + 'a'.repeat(++encoded))] },
  'gpt-3-encoder': { version: '1.1.4', uses: [({ encode }, text) => encode(text + 'a'.repeat(++encoded))] },
  graphql: {
    version: '16.9.0',
    uses: [
      ({ buildSchema, parse, validate }, query) => validate(buildSchema(SCHEMA), parse(query)),
      ({ buildSchema, graphqlSync }, source) => graphqlSync({ schema: buildSchema(SCHEMA), source }),
    ],
  },
  rrule: {
    version: '2.8.1',
    uses: [({ RRule }, rule) => RRule.fromString(rule).after(new Date('1970-01-02'))],
  },
  xlsx: {
    version: '0.18.5',
    uses: [({ read, utils }, file) => utils.sheet_to_json(read(file).Sheets.Sheet1)],
    input: () => Buffer.from('ID;P\nC;Y1;X1;K1\nC;Y1000;X1000;K1\nE\n'),
  },
  braces: { version: '3.0.3', uses: [({ expand }, pattern) => expand(pattern)], input: choices },
  'brace-expansion': { version: '2.0.1', uses: [(expand, pattern) => expand(pattern)], input: choices },
  minimatch: { version: '9.0.5', uses: [({ minimatch }, pattern) => minimatch('c', pattern)], input: choices },
  pngjs: {
    version: '7.0.0',
    uses: [({ PNG }, file) => PNG.sync.read(file)],
    input: (bytes) => png(2 * Math.ceil(bytes)),
  },
  'jpeg-js': {
    version: '0.4.4',
    uses: [({ decode }, file) => decode(file)],
    input: (bytes) => jpeg(8 * Math.ceil(bytes / 128)),
  },
  'pdf-lib': {
    version: '1.17.1',
    uses: [({ PDFDocument }, file) => PDFDocument.load(Buffer.from(file)).catch(() => undefined)],
  },
};
/* eslint-enable @typescript-eslint/no-explicit-any */
let encoded = 0;

async function cpuMs(work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const only = new RegExp(process.argv[2] ?? '');
const require = installed(
  Object.entries(MEASURED).map(([name, { version }]) => ({ name, version })),
  join(tmpdir(), 'ehp-scan-libraries'),
);

async function measure(row: CostlyLibrary): Promise<boolean> {
  const { name, cost, slow = [], other } = row;
  const { version, uses, input, isModule } = MEASURED[name] as Measured;
  const use = uses[LIBRARIES.filter((one) => one.name === name).indexOf(row)] as Use;
  const bytes = cost.power ? Math.round(cost.bytes * (AIMED_MS / cost.ms) ** (1 / cost.power)) : cost.bytes;
  const textOf = (pieces: string[]): string => spell(pieces, copiesIn(pieces, other ? bytes / 2 : bytes), 0);
  const [first, second] = [input?.(bytes) ?? textOf(slow), textOf(other?.slow ?? [])];
  const library: unknown = isModule ? await import(pathToFileURL(require.resolve(name)).href) : require(name);
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await cpuMs(() => use(library, first, second)));
  const real = times.sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
  const estimate = cost.power ? msOn(cost, bytes) : undefined;
  const shown = estimate
    ? `${estimate.toFixed(0)} | ${real.toFixed(0)} | ${(estimate / real).toFixed(2)}`
    : `any | ${real.toFixed(0)} | `;
  console.log(`| ${name} ${version} | ${row.does} | ${bytes} | ${shown} |`);
  return estimate ? Math.abs(Math.log(estimate / real)) <= Math.log(TOLERANCE) : real >= AIMED_MS / TOLERANCE;
}

console.log(
  '| Library | What it does | Bytes | Estimate, ms | Real, ms | Estimate / real |\n| --- | --- | --: | --: | --: | --: |',
);
const rows = LIBRARIES.filter(({ name }) => only.test(name));
let held = 0;
for (const row of rows) if (await measure(row)) held++;
console.log(`\n${held} of ${rows.length} rows hold on Node ${process.version}`);
process.exitCode = held === rows.length ? 0 : 1;
