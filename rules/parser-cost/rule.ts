import { membersOf, TEXT } from '../../analyzer/query/index.js';
import type { Call, Endpoint, Program } from '../../analyzer/query/index.js';
import { MEDIUM_MS } from '../../analyzer/severity.js';
import { apiName, expressApp, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';
import { LIBRARIES, LIBRARY_ROWS } from './libraries.js';
import { pricedCalls } from './priced.js';

interface ParserSink extends InputSink {
  expands: 'entities' | 'aliases';
  /** The blow-up needs this option to have this value. */
  when?: [option: Endpoint, value: boolean | number];
  /** This option caps it. */
  unless?: Endpoint;
  advice: string;
}

const SINKS: ParserSink[] = [
  {
    api: '{libxmljs,libxmljs2}:{parseXml,parseXmlString,parseXmlAsync}',
    expands: 'entities',
    when: ['1.noent', true],
    advice: 'Leave out `noent`, so that entities stay as they are written.',
  },
  {
    api: 'libxmljs:{parseXml,parseXmlAsync}',
    expands: 'entities',
    when: ['1.replaceEntities', true],
    advice: 'Leave out `replaceEntities`, so that entities stay as they are written.',
  },
  {
    // The Expat that these bundle is older than its limit on amplification.
    api: '{xml2json:toJson,node-expat:Parser().{parse,write,end}}',
    expands: 'entities',
    advice: 'Refuse a document that has a DOCTYPE, or parse with `sax` or `xml2js`, which expand no entities.',
  },
  {
    api: '{js-yaml:{load,loadAll,safeLoad,safeLoadAll},yamljs:parse,front-matter:}',
    expands: 'aliases',
    unless: 'last.maxAliases',
    advice: 'Take JSON, or parse with the `yaml` package, which caps aliases.',
  },
  {
    api: 'yaml:parse',
    expands: 'aliases',
    when: ['last.maxAliasCount', -1],
    advice: 'Leave `maxAliasCount` at its default.',
  },
];

/** About the smallest document that nests enough references to matter. */
const SHORTEST_BOMB = 200;

const PRICED = LIBRARIES.flatMap((row) => [row, row.safeAfter ?? []].flat());

const IMPORTS = "import libxml from 'libxmljs2';";

export const parserCost: Rule = {
  id: 'parser-cost',
  title: 'Costly parser or library',
  reports:
    'Input given to an XML parser that expands entities, or to a YAML parser that does not cap aliases. Also input given ' +
    'to a library that has been measured to be slow on it: diffs and edit distances, Markdown renderers, highlighters, ' +
    'HTML parsers and sanitisers, tokenisers, password meters, GraphQL validation, recurrence rules, spreadsheets, brace expansion, and ' +
    'decoders of images and PDF that are written in JavaScript.',
  harm:
    'An entity or an alias can refer ten times to one that refers ten times to the next. Nine such levels fit in a ' +
    'kilobyte and stand for a billion items, which the parser, or the first code to walk its result, goes through. ' +
    "A measured library's estimate is its time on a slow input, scaled to the size that reaches it.",
  advice:
    'Switch the expansion off, or use a parser that caps it. Give a costly library the option that bounds its work, which ' +
    'the finding names, or limit the length of its input.',
  defence: 'dispersion',
  example: {
    slow: expressApp(
      IMPORTS,
      `
app.post('/feed', express.text({ type: 'text/xml' }), (req, res) => {
  res.send(libxml.parseXml(req.body, { noent: true }).toString());
});`,
    ),
    mended: expressApp(
      IMPORTS,
      `
app.post('/feed', express.text({ type: 'text/xml' }), (req, res) => {
  res.send(libxml.parseXml(req.body).toString());
});`,
    ),
  },
  sinks: [...SINKS, ...PRICED.map(({ api }) => ({ api, isBesideCode: true as const }))],
  rows: LIBRARY_ROWS,

  *detect({ program }) {
    yield* pricedCalls(program);
    for (const { sink, call, cause } of reached(program, SINKS, TEXT))
      if (cause.bytes >= SHORTEST_BOMB && isSwitchedOn(program, call, sink))
        yield {
          site: call.site,
          cause,
          handler: 'event-loop',
          ms: MEDIUM_MS,
          heldUntil: 'the document is expanded',
          growth: 'exponential',
          problem: `\`${apiName(call)}\` follows ${sink.expands} that refer to each other`,
          advice: sink.advice,
        };
  },
};

const isSwitchedOn = (program: Program, call: Call, { when, unless }: ParserSink): boolean =>
  !when
    ? !unless || program.options(call, unless).length === 0
    : program.options(call, when[0]).some(({ value }) => membersOf(value).includes(when[1]));
