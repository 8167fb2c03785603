import { CODE, libraryValue, Path } from '../../analyzer/query/index.js';
import type { Call, Program } from '../../analyzer/query/index.js';
import { apiName, expressApp, numberAt } from '../rule.js';
import type { Rule } from '../rule.js';
import { SINKS } from './sinks.js';
import type { EvalSink } from './sinks.js';

const WORDING = {
  code: ['runs code', 'Parse the input as data, or run it in a child process that you can kill.'],
  template: ['compiles a template', 'Keep the template fixed, and pass the input to it as data.'],
  query: ['runs a query', 'Keep the query fixed, and pass the input to it as a value.'],
} as const;

/** `for(;;);` */
const SHORTEST_LOOP = 8;

export const codeEval: Rule = {
  id: 'code-eval',
  title: 'Input run as code',
  reports:
    'Input that is run as code or compiled as a template in this process: by `eval`, `Function` or `vm`, by a template ' +
    'engine, or by a library that evaluates expressions or queries, or revives functions.',
  harm:
    'The client writes the program, and `for(;;);` is one. A sandbox keeps code from secrets at best, and does not ' +
    "give the thread back. With `vm`'s `timeout` option, the estimate is that timeout.",
  advice:
    'Take data, not code: parse it, and choose among operations of your own. Pass input to a template as its values. ' +
    'If clients must write code, run it in a child process that you can kill.',
  defence: 'evaluation',
  example: {
    slow: expressApp(
      '',
      `
app.get('/sum', (req, res) => {
  res.json(eval(req.query.terms));
});`,
    ),
    mended: expressApp(
      '',
      `
app.get('/sum', (req, res) => {
  const terms = String(req.query.terms).split('+').map(Number);
  res.json(terms.reduce((sum, term) => sum + term, 0));
});`,
    ),
  },
  sinks: SINKS,

  *detect({ program }) {
    for (const sink of SINKS)
      for (const call of program.calls(sink.api)) {
        const [does, advice] = WORDING[sink.kind ?? 'code'];
        const path = Path.of(sink.field ? [sink.field] : []);
        const causes = program
          .options(call, sink.input ?? '0')
          .flatMap(({ value }) => program.inputs(call, value, CODE, path));
        for (const cause of causes.filter(({ bytes }) => bytes >= SHORTEST_LOOP))
          yield {
            site: call.site,
            cause,
            handler: sink.isPooled ? 'worker-pool' : 'event-loop',
            ms: timeLimit(program, call, sink) || Infinity,
            growth: 'set by the client',
            problem: `\`${apiName(call)}\` ${does} that the client writes`,
            advice,
          };
      }
  },
};

function timeLimit(program: Program, call: Call, { timeout, makersTimeout }: EvalSink): number | undefined {
  const maker = libraryValue(call.receiver)?.call;
  if (makersTimeout) return maker && numberAt(program, maker, makersTimeout);
  return timeout ? numberAt(program, call, timeout) : undefined;
}
