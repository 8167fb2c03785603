import type { Endpoint } from '../../analyzer/query/index.js';
import type { InputSink } from '../rule.js';

export interface EvalSink extends InputSink {
  kind?: 'template' | 'query';
  /** Only this field of the input is run. */
  field?: string;
  /** Where a time limit can be given: at the call, or at the one that made its receiver. */
  timeout?: Endpoint;
  makersTimeout?: Endpoint;
  /** It runs on the worker pool. */
  isPooled?: true;
}

const SCRIPTS: EvalSink[] = [
  { api: 'global:eval' },
  { api: 'global:Function', input: '*' },
  { api: 'vm:{runInContext,runInNewContext}', timeout: '2.timeout' },
  { api: 'vm:runInThisContext', timeout: '1.timeout' },
  { api: 'vm:{Script,createScript,compileFunction,SourceTextModule}' },
  { api: 'vm2:VM().run', makersTimeout: '0.timeout' },
  { api: '{safe-eval:,safer-eval:,notevil:{,eval},eval:,node-eval:,vm2:NodeVM().run}' },
  // These revive functions, and gray-matter runs front matter that starts with `---js`.
  { api: '{node-serialize:unserialize,serialize-to-js:deserialize,funcster:deepDeserialize,gray-matter:}' },
];

/** Each of these languages has recursion, or ranges of any size. */
const EXPRESSIONS: EvalSink[] = [
  { api: 'mathjs:{,create().}{evaluate,eval,compile,parser().evaluate,parser().eval}' },
  { api: 'expr-eval:Parser{,()}.{evaluate,parse}' },
  { api: 'jsonata:', timeout: '1.timeout' },
];

const TEMPLATES: EvalSink[] = [
  { api: '{ejs,pug,jade,swig,swig-templates,art-template,squirrelly}:{compile,render}' },
  { api: '{{handlebars:,handlebars:create().,hbs:}compile,lodash:template,dot:{template,compile},velocityjs:render}' },
  { api: '{nunjucks:{,configure().,Environment().}renderString,nunjucks:compile,eta:Eta().renderString{,Async}}' },
  { api: 'liquidjs:Liquid().{parse,parseAndRender,parseAndRenderSync}', makersTimeout: '0.renderLimit' },
  { api: 'twig:twig', input: '0.data' },
];

/** SQL has recursive queries, and these engines run in the server's own process. */
const QUERIES: EvalSink[] = [
  { api: '{alasql:{,promise},{better-sqlite3:(),sqlite:DatabaseSync()}.{prepare,exec}}' },
  { api: 'sqlite3:{,verbose().}Database().{all,get,each,run,exec,prepare}', isPooled: true },
  { api: '{sift:,marsdb:{,Collection}().{find,findOne,count,update,remove}}', field: '$where' },
];

export const SINKS: EvalSink[] = [
  ...SCRIPTS,
  ...EXPRESSIONS,
  ...TEMPLATES.map((sink) => ({ ...sink, kind: 'template' as const })),
  ...QUERIES.map((sink) => ({ ...sink, kind: 'query' as const })),
];
