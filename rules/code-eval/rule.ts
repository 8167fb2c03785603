import { CODE } from '../../analyzer/flow/traits.js';
import type { Endpoint } from '../../analyzer/models/row.js';
import { apiName, expressApp, numberAt, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';

interface EvalSink extends InputSink {
  /** Where a time limit can be given. */
  timeout?: Endpoint;
  isTemplate?: true;
}

const SINKS: EvalSink[] = [
  { api: 'global:eval' },
  { api: 'global:Function', input: '*' },
  { api: 'vm:{runInContext,runInNewContext}', timeout: '2.timeout' },
  { api: 'vm:runInThisContext', timeout: '1.timeout' },
  { api: 'vm:{Script,createScript,compileFunction,SourceTextModule}' },
  { api: '{safe-eval:,safer-eval:,notevil:,eval:,vm2:{VM,NodeVM}().run}' },
  { api: '{node-serialize:unserialize,serialize-to-js:deserialize,funcster:deepDeserialize}' },
  { api: 'mathjs:{evaluate,eval,compile}' },
  { api: '{ejs,pug,jade}:{compile,render}', isTemplate: true },
  {
    api: '{handlebars:compile,lodash:template,nunjucks:{renderString,compile},dot:{template,compile}}',
    isTemplate: true,
  },
];

/** `for(;;);` */
const SHORTEST_LOOP = 8;

export const codeEval: Rule = {
  id: 'code-eval',
  title: 'Input run as code',
  reports:
    'Input that is run as code or compiled as a template in this process: by `eval`, `Function` or `vm`, by a template ' +
    'engine, or by a library that evaluates expressions or revives functions.',
  harm:
    'The client writes the program, and `for(;;);` is one. A sandbox keeps code from secrets at best, and does not ' +
    "give the thread back. With `vm`'s `timeout` option, the estimate is that timeout.",
  advice:
    'Take data, not code: parse it, and choose among operations of your own. Pass input to a template as its values. ' +
    'If clients must write code, run it in a child process that you can kill.',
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
    for (const { sink, call, cause } of reached(program, SINKS, CODE)) {
      if (cause.bytes < SHORTEST_LOOP) continue;
      yield {
        site: call,
        cause,
        handler: 'event-loop',
        ms: (sink.timeout && numberAt(program, call, sink.timeout)) || Infinity,
        growth: 'set by the client',
        problem: `\`${apiName(call)}\` ${sink.isTemplate ? 'compiles a template' : 'runs code'} that the client writes`,
        advice: sink.isTemplate
          ? 'Keep the template fixed, and pass the input to it as data.'
          : 'Parse the input as data, or run it in a child process that you can kill.',
      };
    }
  },
};
