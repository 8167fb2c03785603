/** Libraries whose work on some input is long. `npm run bench:libraries` measures each row again. */
import type { Row } from '../../analyzer/models/row.js';
import type { Endpoint } from '../../analyzer/query/index.js';
import type { InputSink } from '../rule.js';

export interface CostlyLibrary extends InputSink {
  /** The package that is measured. Others in `api` work in the same way. */
  name: string;
  /** The row holds for the versions in this range, and where the version is not known. */
  versions?: string;
  /** As a clause: "compares every pair of fields that have one name". */
  does: string;
  /** The slow input, with every second piece repeated. For a file, `harness/prober/payloads` makes it. */
  slow?: string[];
  /** Input must be here too. The slow input is then half of what the client may send, and this the other half. */
  other?: { input: Endpoint; slow: string[] };
  /** It takes `ms` on `bytes`, and grows by that power. With no power, an input of `bytes` can ask for any amount. */
  cost: { bytes: number; ms: number; power?: number };
  /** Any of these options bounds the work. */
  safeWith?: Endpoint;
  /** So does this option of another call on the same lifeline. */
  safeAfter?: { api: string; option: Endpoint };
  advice: string;
}

const LIMIT = 'Limit the length of the input';
const OFFLOAD = `${LIMIT}, or do this work in a worker thread.`;
const IN_A_WORKER = 'Do this work in a worker thread that you end after a few seconds.';

const [AS, BS] = [['', 'a', ''], ['', 'b', '']]; // prettier-ignore
const MARKDOWN = ['', '- *a* [b](c)\n', ''];
const HTML = ['', '<a href="b">c</a>', ''];
const CODE = ['', 'a(1, "b");\n', ''];

const linear = (name: string, api: string, does: string, slow: string[], msForAMegabyte: number): CostlyLibrary => ({
  name,
  api,
  does: `${does} in one step`,
  slow,
  cost: { bytes: 1e6, ms: msForAMegabyte, power: 1 },
  advice: OFFLOAD,
});

const quadratic = (
  name: string,
  api: string,
  does: string,
  slow: string[],
  bytes: number,
  ms: number,
): CostlyLibrary => ({
  name,
  api,
  does,
  slow,
  cost: { bytes, ms, power: 2 },
  advice: OFFLOAD,
});

const pairwise = (name: string, api: string, bytes: number, ms: number): CostlyLibrary => ({
  ...quadratic(name, api, 'compares each part of one text with each of the other', AS, bytes, ms),
  other: { input: '1', slow: BS },
});

const JSDIFF = {
  safeWith: 'last.{timeout,maxEditLength}',
  advice: 'Pass a `timeout` or a `maxEditLength`, and handle the `undefined` that then comes back.',
};
const [LINES, OTHER_LINES] = [['', 'a\n', ''], ['', 'b\n', '']]; // prettier-ignore

const DIFFS: CostlyLibrary[] = [
  { ...pairwise('diff', 'diff:diffChars', 4000, 500), ...JSDIFF },
  {
    ...pairwise('diff', 'diff:diff{Words,WordsWithSpace,Lines,TrimmedLines,Sentences,Css,Json,Arrays}', 8000, 500),
    ...JSDIFF,
    slow: LINES,
    other: { input: '1', slow: OTHER_LINES },
  },
  ...[
    { api: 'diff:createPatch', input: '1', other: { input: '2', slow: OTHER_LINES } },
    { api: 'diff:{createTwoFilesPatch,structuredPatch}', input: '2', other: { input: '3', slow: OTHER_LINES } },
  ].map((own) => ({ ...pairwise('diff', '', 8000, 500), ...JSDIFF, slow: LINES, ...own })),
  pairwise('fast-diff', 'fast-diff:', 16_000, 900),
  pairwise('leven', '{leven:,levenshtein-edit-distance:}', 16_000, 160),
  pairwise('js-levenshtein', 'js-levenshtein:', 16_000, 80),
  pairwise('fast-levenshtein', '{fast-levenshtein:get,fastest-levenshtein:distance}', 80_000, 300),
];

const RENDERERS: CostlyLibrary[] = [
  linear('markdown-it', 'markdown-it:().{render,renderInline,parse}', 'renders all its Markdown', MARKDOWN, 900),
  linear(
    'marked',
    'marked:{,marked,marked.parse,parse,lexer,marked.lexer,Marked().parse}',
    'renders all its Markdown',
    MARKDOWN,
    800,
  ),
  linear(
    'micromark',
    '{micromark:micromark,mdast-util-from-markdown:fromMarkdown,remark:remark().{parse,process,processSync}}',
    'parses all its Markdown',
    MARKDOWN,
    18_000,
  ),
  linear('commonmark', 'commonmark:Parser().parse', 'parses all its Markdown', MARKDOWN, 700),
  quadratic(
    'showdown',
    'showdown:Converter().makeHtml',
    'goes through its Markdown again for each item',
    MARKDOWN,
    80_000,
    900,
  ),
  linear('highlight.js', 'highlight.js:highlight', 'highlights all its code', CODE, 1600),
  {
    ...linear('highlight.js', 'highlight.js:highlightAuto', 'tries its code in every language', CODE, 120_000),
    safeWith: '1',
    advice: 'Name the language, or pass a short list of those to choose from.',
  },
  linear('prismjs', 'prismjs:highlight', 'highlights all its code', CODE, 1400),
  linear('katex', 'katex:renderToString', 'lays out all its formula', ['', 'a^b ', ''], 10_000),
];

const NESTING = 'goes through all the open elements for each new one';

const HTML_TOOLS: CostlyLibrary[] = [
  linear('sanitize-html', 'sanitize-html:', 'parses all its HTML', HTML, 180),
  linear('xss', 'xss:{,filterXSS}', 'parses all its HTML', HTML, 110),
  linear('html-to-text', 'html-to-text:{convert,htmlToText}', 'parses all its HTML', HTML, 300),
  linear('turndown', 'turndown:().turndown', 'parses all its HTML', HTML, 1600),
  linear(
    'jsdom',
    '{jsdom:JSDOM{,.fragment},isomorphic-dompurify:sanitize,dompurify:().sanitize}',
    'builds a DOM of all its HTML',
    HTML,
    2000,
  ),
  {
    ...quadratic('cheerio', 'cheerio:load', NESTING, ['', '<div>', ''], 40_000, 370),
    versions: '>=1.0.0-rc.1',
    safeWith: '1.{xml,xmlMode}',
  },
  quadratic('parse5', 'parse5:{parse,parseFragment}', NESTING, ['', '<div>', ''], 40_000, 400),
];

const MERGES = 'goes through a whole word again for each pair that it merges';
const CUT_WORDS = { advice: `${LIMIT}, or count a long text in pieces of a few hundred characters.` };

const TOKENISERS: CostlyLibrary[] = [
  quadratic('js-tiktoken', 'js-tiktoken:{getEncoding,encodingForModel,Tiktoken}().encode', MERGES, AS, 2000, 400),
  quadratic(
    'tiktoken',
    '{tiktoken,@dqbd/tiktoken}:{get_encoding,encoding_for_model,Tiktoken}().encode',
    MERGES,
    AS,
    20_000,
    500,
  ),
  { ...quadratic('gpt-tokenizer', 'gpt-tokenizer:{encode,countTokens}', MERGES, AS, 16_000, 280), versions: '<3' },
  quadratic('gpt-3-encoder', 'gpt-3-encoder:encode', MERGES, AS, 20_000, 330),
].map((row) => ({ ...row, ...CUT_WORDS }));

const PASSWORDS: CostlyLibrary[] = [
  {
    name: 'zxcvbn',
    api: 'zxcvbn:',
    does: 'rates every way to cut a password into pieces',
    slow: ['', 'ab1', ''],
    cost: { bytes: 200, ms: 500, power: 3 },
    advice: 'Rate only the first 64 characters.',
  },
];

/** The pairs are compared before it turns out that there is no such field. */
const FIELDS = ['{', 'a ', '}'];
const PAIRS_OF_FIELDS = 'compares every pair of fields that have one name';

const GRAPHQL: CostlyLibrary[] = [
  {
    ...quadratic('graphql', 'graphql:validate', PAIRS_OF_FIELDS, FIELDS, 4000, 600),
    input: '1',
    safeAfter: { api: 'graphql:parse', option: '1.maxTokens' },
    advice: 'Give `parse` a `maxTokens` of a few hundred.',
  },
  {
    ...quadratic('graphql', 'graphql:graphql{,Sync}', PAIRS_OF_FIELDS, FIELDS, 4000, 600),
    input: '{0.source,1}',
    advice: 'Call `parse` with a `maxTokens` of a few hundred, and then `validate` and `execute`.',
  },
];

const chosen = (name: string, api: string, does: string, bytes: number, advice = IN_A_WORKER): CostlyLibrary => ({
  name,
  api,
  does,
  cost: { bytes, ms: Infinity },
  advice,
});

const BRACES = 'spells out every combination of its braces';
const CHOICES = ['', '{a,b}', ''];

/** A few bytes of these say how much work there is. */
const AMPLIFIERS: CostlyLibrary[] = [
  {
    ...chosen(
      'rrule',
      'rrule#Rule:{all,between,after,before,count}',
      'goes through every occurrence since the start that the rule names',
      50,
    ),
    input: 'this',
    slow: ['DTSTART:19700101T000000Z\nRRULE:FREQ=SECONDLY'],
    advice:
      'Build the rule yourself from a frequency of a day or more and a recent start, or run it in a worker thread.',
  },
  {
    ...chosen(
      'xlsx',
      '{xlsx,@e965/xlsx}:utils.sheet_to_{json,csv,txt,html,formulae}',
      'goes through every cell of the range that the file claims',
      50,
    ),
    slow: ['ID;P\nC;Y1;X1;K1\nC;Y1000000;X16000;K1\nE\n'],
    safeWith: '1.range',
    safeAfter: { api: '{xlsx,@e965/xlsx}:read{,File}', option: '1.sheetRows' },
    advice: 'Pass `sheetRows` to `read`, or do this work in a worker thread that you end after a few seconds.',
  },
  {
    ...chosen(
      'braces',
      '{braces:expand,micromatch:braceExpand}',
      BRACES,
      150,
      'Refuse a pattern with more than a few braces.',
    ),
    slow: CHOICES,
  },
  {
    ...chosen(
      'brace-expansion',
      '{brace-expansion:{,expand},minimatch:braceExpand}',
      BRACES,
      150,
      'Refuse a pattern with more than a few braces.',
    ),
    slow: CHOICES,
    safeWith: '1.max',
  },
  {
    ...chosen(
      'minimatch',
      'minimatch:{,minimatch,match}',
      BRACES,
      150,
      'Pass `nobrace: true`, or refuse a pattern with more than a few braces.',
    ),
    input: '1',
    slow: CHOICES,
    safeWith: '2.nobrace',
  },
];

const PIXELS = 'decodes as many pixels as the file claims, on the event loop';
const IMAGE_ADVICE = 'Check the width and the height in the header first, or use `sharp`, which works in the pool.';

const FILES: CostlyLibrary[] = [
  {
    name: 'pngjs',
    api: '{pngjs:PNG.sync.read,jimp:{,Jimp.}{read,fromBuffer}}',
    does: PIXELS,
    cost: { bytes: 1000, ms: 1000, power: 1 },
    advice: IMAGE_ADVICE,
  },
  {
    name: 'jpeg-js',
    api: 'jpeg-js:decode',
    does: PIXELS,
    cost: { bytes: 4000, ms: 90, power: 1 },
    safeWith: '1.maxResolutionInMP',
    advice: 'Pass a `maxResolutionInMP` of a few, or use `sharp`, which works in the pool.',
  },
  linear(
    'pdf-lib',
    'pdf-lib:PDFDocument.load',
    'parses each object of its file',
    ['%PDF-1.4\n1 0 obj[', '1 ', ']endobj\n'],
    270,
  ),
];

export const LIBRARIES: CostlyLibrary[] = [
  ...DIFFS,
  ...RENDERERS,
  ...HTML_TOOLS,
  ...TOKENISERS,
  ...PASSWORDS,
  ...GRAPHQL,
  ...AMPLIFIERS,
  ...FILES,
];

/** How input gets to those calls. */
export const LIBRARY_ROWS: Row[] = [
  { api: 'markdown-it:().{use,set,enable,disable}', flows: ['this -> result'] },
  { api: 'remark:remark().use', flows: ['this -> result'] },
  { api: 'graphql:parse', flows: ['0 ~> result'] },
  { api: '{xlsx,@e965/xlsx}:read', flows: ['0 ~> result'], effect: 'parsed' as const },
  { api: 'rrule:{rrulestr,RRule.{fromString,fromText}}', returns: 'rrule#Rule:', flows: ['0 ~> result'] },
  { api: 'rrule:RRule', returns: 'rrule#Rule:', flows: ['0.freq ~> result'] },
  { api: 'rrule#Rule:{all,between,after,before,count}', flows: ['0()'] },
].map((row) => ({ ...row, isBesideCode: true }));
