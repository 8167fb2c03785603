import { asDeployed, byPlace, directInput, isGet, Path, placeOf, TEXT } from '../../analyzer/query/index.js';
import type { Input, Program, Site, Stall } from '../../analyzer/query/index.js';
import { RAW_BODY } from '../../analyzer/models/frameworks/http.js';
import { expressApp, linearStall, MEGABYTE, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';

const PARSERS: InputSink[] = [
  { api: '{global:JSON.parse,secure-json-parse:{,parse},@hapi/bourne:parse,json5:parse}' },
  { api: 'stream/consumers:json', input: 'result' },
];
const REPLY_PARSERS: InputSink[] = [{ api: 'global:fetch().json', input: 'result' }];

/** `replies`: it serialises a reply. Where that echoes a body, the body's parser is the place to report. */
const SERIALISERS: (InputSink & { replies?: true })[] = [
  { api: 'global:JSON.stringify' },
  { api: '{express#Response:{json,jsonp,send},fastify#Reply:send,hapi#Toolkit:response}', replies: true },
  { api: '{hono#Context:json,global:Response.json,next/server:NextResponse.json}', replies: true },
];

/** Replies that no call sends: what a handler returns, or assigns to Koa's `ctx.body`. */
const IMPLICIT_REPLIES = '{reply#Returned:,koa#Context:body=}';

/** A framework's own parser, which reads a body of any size unless something before it sets a limit. */
const OWN_PARSERS = '{{fetch,hono}#Request:json,hono#Request:valid,h3:read{,Validated}Body}';

/** The slowest documents are arrays of tiny objects, and past a megabyte the garbage collector adds its share. */
export const parseMs = (bytes: number): number => 80 * Math.max(bytes / MEGABYTE, (bytes / MEGABYTE) ** 1.27);
export const stringifyMs = (bytes: number): number => (25 * bytes) / MEGABYTE;
export const stringifyTextMs = (bytes: number): number => (3 * bytes) / MEGABYTE;

const LARGEST_HARMLESS_DEFAULT = 2 ** 20;
const LOWER_THE_LIMIT = 'Lower the limit to 1 MB or less, and take larger documents as a stream.';

export const jsonInput: Rule = {
  id: 'json-input',
  title: 'Large JSON',
  reports:
    '`JSON.parse` and `JSON.stringify` on large input, and a JSON body parser with a generous limit, where that ' +
    "limit is written. A default limit of 1 MiB or less is never reported. A framework's own parser with no limit, " +
    'such as `request.json()`, is one medium finding for the whole application.',
  harm:
    'Parsing and serialising are linear, but each is one step that nothing interrupts. An array of tiny objects ' +
    'parses at about 80 ms a megabyte, and more slowly as it grows: 10 MB take 1.5 s.',
  advice:
    'Limit the input to about 1 MB. Take larger documents as a stream (`stream-json`, or one JSON value a line), or ' +
    'parse them on a worker thread.',
  defence: 'accounting',
  example: {
    slow: expressApp(
      '',
      `
app.use(express.json({ limit: '50mb' }));
app.post('/orders', (req, res) => res.sendStatus(201));`,
    ),
    mended: expressApp(
      '',
      `
app.use(express.json({ limit: '1mb' }));
app.post('/orders', (req, res) => res.sendStatus(201));`,
    ),
  },
  sinks: [...PARSERS, ...REPLY_PARSERS, ...SERIALISERS, { api: OWN_PARSERS }, { api: IMPLICIT_REPLIES }],

  *detect({ program }) {
    for (const { call, cause } of reached(program, [...PARSERS, ...REPLY_PARSERS], TEXT))
      yield linearStall(
        call.site,
        cause,
        parseMs,
        '`JSON.parse` takes the whole document in one step',
        adviceFor(cause),
      );
    for (const { api, replies } of SERIALISERS)
      for (const call of replies && !program.takesStoredData ? [] : program.calls(api))
        for (const cause of program.inputs(call, call.args[0], TEXT, Path.DEEP)) {
          const msAt = isText(cause) ? stringifyTextMs : stringifyMs;
          if (replies ? cause.source.part === 'stored' : !isFromOwnParser(cause))
            yield linearStall(
              call.site,
              cause,
              msAt,
              `\`${call.name}\` serialises the whole value in one step`,
              adviceFor(cause),
            );
        }
    yield* bodyParsers(program);
    yield* ownParsers(program);
    if (program.takesStoredData) yield* implicitReplies(program);
  },
};

const isText = ({ form, source: { format } }: Input): boolean =>
  form ? form === 'text' : format === 'text' || format === 'raw' || format === 'multipart';

/** Parsing such a body costs more than serialising it again, and is reported once. */
const isFromOwnParser = ({ source: { part, format, maxBytes }, limitedBy }: Input): boolean =>
  part === 'body' && format === 'json' && maxBytes === null && limitedBy !== RAW_BODY.limitedBy;

/** One limit in front of the application mends all its routes, so they share one finding, at the first of them. */
function* ownParsers(program: Program): Generator<Stall> {
  let first: Site | undefined;
  for (const call of program.calls(OWN_PARSERS).sort((a, b) => byPlace(placeOf(a.site), placeOf(b.site))))
    for (const cause of program
      .inputs(call, call.result, TEXT)
      .filter(({ source }) => source.format === 'json' && source.path.length === 0)) {
      const limit = cause.lifeline.limits.find(({ bytes }) => bytes === cause.bytes);
      const problem = '`json()` parses the whole body in one step';
      if (limit) yield linearStall(limit.site, cause, parseMs, problem, LOWER_THE_LIMIT);
      else {
        const advice = 'Limit bodies to about 1 MB for the whole application, in middleware or in the proxy before it.';
        const related =
          (first ??= call.site) === call.site ? [] : [{ site: call.site, note: 'parses a body with no limit, too' }];
        yield { ...linearStall(first, cause, parseMs, problem, advice), atMost: 'medium', related };
      }
    }
}

function* implicitReplies(program: Program): Generator<Stall> {
  for (const call of program.calls(IMPLICIT_REPLIES))
    for (const cause of program.inputs(call, call.args[0], TEXT, Path.DEEP))
      if (cause.source.part === 'stored')
        yield linearStall(call.site, cause, stringifyMs, 'the reply is serialised in one step', adviceFor(cause));
}

function* bodyParsers({ lifelines, sizes }: Program): Generator<Stall> {
  for (const lifeline of lifelines)
    for (const limit of lifeline.limits) {
      const { row, bytes, site, isDefault } = limit;
      if (row.format !== 'json' || (isDefault && bytes <= LARGEST_HARMLESS_DEFAULT)) continue;
      if (row.notOnGet && isGet(lifeline)) continue;
      const source = { part: 'body' as const, path: [], format: row.format };
      const size = asDeployed(sizes, 'body', { bytes, limitedBy: `the limit of ${row.name}` });
      const cause = directInput(lifeline, size.bytes, size.limitedBy, source, limit);
      yield linearStall(site, cause, parseMs, `${row.name} parses the whole body in one step`, LOWER_THE_LIMIT);
    }
}

function adviceFor({ source: { part, maxBytes } }: Input): string {
  if (part === 'stored') return 'Fetch and send the data a page at a time, or stream it.';
  return maxBytes === null
    ? 'Count the bytes as they arrive, and refuse the input once they pass 1 MB.'
    : 'Refuse input of more than 1 MB before this line, or lower the limit at its source.';
}
