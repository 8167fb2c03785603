import { declaredSizeLimit, TEXT } from '../../analyzer/query/index.js';
import { JS_EXPAND } from '../../analyzer/models/archives.js';
import { COMPRESS, EXPAND } from '../../analyzer/models/node.js';
import { apiName, expressApp, handlerOf, linearStall, MEGABYTE, numberAt, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';

const EXPANDERS: InputSink[] = [{ api: `zlib:${EXPAND}{,Sync}` }];
/** These have no `maxOutputLength`, and expand on the event loop. */
const UNPACKERS: InputSink[] = [
  { api: JS_EXPAND },
  { api: '{adm-zip#Archive:{readAsText,readFile,extractAllTo,extractEntryTo},adm-zip#Entry:getData}', input: 'this' },
];
const COMPRESSORS: InputSink[] = [{ api: `zlib:${COMPRESS}Sync` }];

/** The most that one byte can expand to. */
export const DEFLATE_RATIO = 1030;
const BROTLI_RATIO = 600_000;

export const expandMs = (outputBytes: number): number => (3.4 * outputBytes) / MEGABYTE;
export const deflateMs = (bytes: number): number => (50 * bytes) / MEGABYTE;
/** At the default quality, which is the highest. */
export const brotliMs = (bytes: number): number => (1800 * bytes) / MEGABYTE;

const IMPORTS = "import zlib from 'node:zlib';";

export const zlibCost: Rule = {
  id: 'zlib-cost',
  title: 'Compression of input',
  reports:
    'Synchronous compression or decompression of input, and decompression in one call, asynchronous too, with no ' +
    '`maxOutputLength`.',
  harm:
    'Half a megabyte of gzip expands to half a gigabyte, in about 1.7 s; Brotli expands far more. Whatever reads the ' +
    "result is then no longer bounded by the request's size either. Brotli at its default quality compresses " +
    'about half a megabyte a second.',
  advice: 'Use the asynchronous or streaming form, and give decompression a `maxOutputLength`.',
  defence: 'native',
  example: {
    slow: expressApp(
      IMPORTS,
      `
app.post('/logs', express.raw({ limit: '1mb' }), (req, res) => {
  res.json(zlib.gunzipSync(req.body).length);
});`,
    ),
    mended: expressApp(
      IMPORTS,
      `
app.post('/logs', express.raw({ limit: '1mb' }), (req, res, next) => {
  const options = { maxOutputLength: 5_000_000 };
  zlib.gunzip(req.body, options, (error, logs) => (error ? next(error) : res.json(logs.length)));
});`,
    ),
  },
  sinks: [...EXPANDERS, ...UNPACKERS, ...COMPRESSORS],
  // To a library, the sender of a message is a stranger who holds the key.
  rows: [{ api: 'crypto:createDecipheriv().update', stored: ['result'], isReply: true }],

  *detect({ program }) {
    for (const { call, cause } of reached(program.withExports(), EXPANDERS, TEXT)) {
      const [name, handler] = [apiName(call), handlerOf(call)];
      const ceiling = numberAt(program, call, '1.maxOutputLength');
      const hasCeiling = program.options(call, '1.maxOutputLength').length > 0;
      if (hasCeiling && (ceiling === undefined || handler === 'worker-pool')) continue;
      const ratio = /brotli|zstd/.test(name) ? BROTLI_RATIO : DEFLATE_RATIO;
      const msAt = (bytes: number): number => expandMs(Math.min(bytes * ratio, ceiling ?? Infinity));
      const problem = `\`${name}\` expands its input up to ${ratio.toLocaleString('en')} times`;
      const advice = hasCeiling ? 'Use the asynchronous form.' : 'Pass a `maxOutputLength` of a few megabytes.';
      yield { ...linearStall(call.site, cause, msAt, problem, advice), handler, isProven: !hasCeiling };
    }
    for (const { call, cause } of reached(program, UNPACKERS, TEXT)) {
      const ceiling = declaredSizeLimit(call) ?? Infinity;
      if (Number.isNaN(ceiling)) continue;
      const msAt = (bytes: number): number => expandMs(Math.min(bytes * DEFLATE_RATIO, ceiling));
      const problem = `\`${apiName(call)}\` expands its input up to ${DEFLATE_RATIO.toLocaleString('en')} times`;
      const advice = "Check an entry's size before you read it, or stream it and stop at a few megabytes.";
      yield linearStall(call.site, cause, msAt, problem, advice);
    }
    for (const { call, cause } of reached(program, COMPRESSORS, TEXT)) {
      const name = apiName(call);
      const msAt = name.startsWith('brotli') && program.options(call, '1.params').length === 0 ? brotliMs : deflateMs;
      const problem = `\`${name}\` compresses all of its input in one step`;
      const advice = `Use \`${name.slice(0, -'Sync'.length)}\`, or a stream.`;
      yield linearStall(call.site, cause, msAt, problem, advice);
    }
  },
};
