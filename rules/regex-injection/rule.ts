import { isOnlyTried, isPutInAField, PATTERN, patternsOf } from '../../analyzer/query/index.js';
import type { Call, Program } from '../../analyzer/query/index.js';
import { expressApp, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';
import { isCalledOnText } from '../text-receiver.js';

const SINKS: (InputSink & { onText?: true })[] = [
  { api: 'global:RegExp' },
  { api: '*:{match,matchAll,search}', onText: true },
  { api: '{xregexp:,regex-parser:}' },
];

/** `(.*)*x` is about the shortest that does harm. */
const SHORTEST_SLOW_PATTERN = 6;

const MONGODB = /^(?:mongodb|mongoose|@nestjs\/mongoose)$/;
const FOR_THE_DATABASE = { atMost: 'low', headline: 'MongoDB, and not this process, seems to run this regex' } as const;

export const regexInjection: Rule = {
  id: 'regex-injection',
  title: 'Regex compiled from input',
  reports:
    'A pattern that is compiled from input which has not been escaped: by `RegExp`, or by the `match`, `matchAll` ' +
    'or `search` of a string. One that is never run, and is left to a database such as MongoDB, is low.',
  harm:
    'The client writes the pattern, so it can write an exponential one. `(.*)*x` runs for hours on a subject of ' +
    'forty characters, whoever wrote the subject.',
  advice:
    'Escape the input with `RegExp.escape` (Node 24) or the `escape-string-regexp` package, or compare with ' +
    '`includes` and `startsWith`. If clients must write patterns, run them with a linear engine such as `re2`.',
  defence: 'dispersion',
  example: {
    slow: expressApp(
      "import { titles } from './books.js';",
      `
app.get('/books', (req, res) => {
  const wanted = new RegExp(req.query.q, 'i');
  res.json(titles.filter((title) => wanted.test(title)));
});`,
    ),
    mended: expressApp(
      "import escapeStringRegexp from 'escape-string-regexp';\nimport { titles } from './books.js';",
      `
app.get('/books', (req, res) => {
  const wanted = new RegExp(escapeStringRegexp(req.query.q), 'i');
  res.json(titles.filter((title) => wanted.test(title)));
});`,
    ),
  },
  sinks: SINKS,

  *detect({ program }) {
    for (const { sink, call, cause } of reached(program, SINKS, PATTERN))
      if (
        cause.bytes >= SHORTEST_SLOW_PATTERN &&
        (sink.onText || !isOnlyTried(call.site)) &&
        (!sink.onText || isCalledOnText(program, call))
      )
        yield {
          site: call.site,
          cause,
          handler: 'event-loop',
          ms: Infinity,
          growth: 'set by the client',
          problem: `\`${call.name}\` compiles a pattern that the client writes`,
          ...(isForTheDatabase(program, call) && FOR_THE_DATABASE),
          advice: sink.onText
            ? 'Use `includes` or `indexOf`, which take the text as it is.'
            : 'Escape the input first, with `RegExp.escape` or the `escape-string-regexp` package.',
        };
  },
};

/** `User.find({ name: new RegExp(text) })` stalls the database, and no thread of the server's. */
const isForTheDatabase = (program: Program, { site, result }: Call): boolean =>
  (program.isStored(site) || (isPutInAField(site) && program.imports(MONGODB))) &&
  !patternsOf(result).some(({ source }) => program.runsOf(source)?.has(site));
