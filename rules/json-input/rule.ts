import { directInput } from '../../analyzer/detector.js';
import type { Stall } from '../../analyzer/detector.js';
import type { Input } from '../../analyzer/flow/inputs.js';
import { Path } from '../../analyzer/flow/path.js';
import { TEXT } from '../../analyzer/flow/traits.js';
import type { Lifeline } from '../../analyzer/lifelines/lifeline.js';
import type { Site } from '../../analyzer/link/graph.js';
import type { Program } from '../../analyzer/program.js';
import { expressApp, MEGABYTE, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';

const PARSERS: InputSink[] = [{ api: '{global:JSON.parse,secure-json-parse:{,parse},@hapi/bourne:parse,json5:parse}' }];

/** `replies`: it serialises a reply. Where that echoes a body, the body's parser is the place to report. */
const SERIALISERS: (InputSink & { replies?: true })[] = [
  { api: 'global:JSON.stringify' },
  { api: 'express#Response:{json,jsonp,send}', replies: true },
];

/** The slowest documents are arrays of tiny objects, and past a megabyte the garbage collector adds its share. */
export const parseMs = (bytes: number): number => 80 * Math.max(bytes / MEGABYTE, (bytes / MEGABYTE) ** 1.27);
export const stringifyMs = (bytes: number): number => (25 * bytes) / MEGABYTE;
const stringifyTextMs = (bytes: number): number => (3 * bytes) / MEGABYTE;

const LARGEST_HARMLESS_DEFAULT = 2 ** 20;

export const jsonInput: Rule = {
  id: 'json-input',
  title: 'Large JSON',
  reports:
    '`JSON.parse` and `JSON.stringify` on large input, and a JSON body parser with a generous limit, where that ' +
    'limit is written. A default limit of 1 MiB or less is never reported.',
  harm:
    'Parsing and serialising are linear, but each is one step that nothing interrupts. An array of tiny objects ' +
    'parses at about 80 ms a megabyte, and more slowly as it grows: 10 MB take 1.5 s.',
  advice:
    'Limit the input to about 1 MB. Take larger documents as a stream (`stream-json`, or one JSON value a line), or ' +
    'parse them on a worker thread.',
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
  sinks: [...PARSERS, ...SERIALISERS],

  *detect({ program }) {
    for (const { call, cause } of reached(program, PARSERS, TEXT))
      yield stall(call, cause, parseMs, '`JSON.parse` takes the whole document in one step', adviceFor(cause));
    for (const { api, replies } of SERIALISERS)
      for (const call of replies && !program.takesStoredData ? [] : program.calls(api))
        for (const cause of program.inputs(call, call.args[0], TEXT, Path.DEEP)) {
          const { part, format } = cause.source;
          const msAt = format === 'text' || format === 'raw' ? stringifyTextMs : stringifyMs;
          if (!replies || part === 'stored')
            yield stall(call, cause, msAt, `\`${call.name}\` serialises the whole value in one step`, adviceFor(cause));
        }
    yield* bodyParsers(program);
  },
};

function* bodyParsers({ lifelines }: Program): Generator<Stall> {
  // A GET can carry a body too, but a finding that is named after a POST is easier to believe.
  const isGet = ({ route }: Lifeline): number => Number(route?.method === 'GET');
  for (const lifeline of lifelines.toSorted((a, b) => isGet(a) - isGet(b)))
    for (const { row, bytes, site, isDefault } of lifeline.limits) {
      if (row.format !== 'json' || (isDefault && bytes <= LARGEST_HARMLESS_DEFAULT)) continue;
      const source = { part: 'body' as const, path: [], format: row.format };
      const cause = directInput(lifeline, bytes, `the limit of ${row.name}`, source);
      const advice = 'Lower the limit to 1 MB or less, and take larger documents as a stream.';
      yield stall(site, cause, parseMs, `${row.name} parses the whole body in one step`, advice);
    }
}

const stall = (site: Site, cause: Input, msAt: (bytes: number) => number, problem: string, advice: string): Stall => ({
  site,
  cause,
  handler: 'event-loop',
  ms: msAt(cause.bytes),
  msAt,
  growth: 'linear',
  problem,
  advice,
});

function adviceFor({ source: { part, maxBytes } }: Input): string {
  if (part === 'stored') return 'Fetch and send the data a page at a time, or stream it.';
  return maxBytes === null
    ? 'Count the bytes as they arrive, and refuse the input once they pass 1 MB.'
    : 'Refuse input of more than 1 MB before this line, or lower the limit at its source.';
}
