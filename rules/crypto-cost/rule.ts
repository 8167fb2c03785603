import { MAGNITUDE, TEXT } from '../../analyzer/query/index.js';
import type { Call, Program, Stall } from '../../analyzer/query/index.js';
import { apiName, expressApp, isSynchronous, linearStall, NEGLIGIBLE_MS, numberAt, reached } from '../rule.js';
import type { Rule } from '../rule.js';
import { COSTLY, DIGESTS, hashMs } from './sinks.js';
import type { CostlySink } from './sinks.js';

export const cryptoCost: Rule = {
  id: 'crypto-cost',
  title: 'Costly cryptography',
  reports:
    'Synchronous key derivation, password hashing or key generation on a lifeline; a synchronous hash or cipher over ' +
    'large input; and any such call, asynchronous too, whose iterations, rounds or size input sets.',
  harm:
    'Password hashes are slow on purpose, and a synchronous one spends that time on the event loop. ' +
    'Where the client sets the cost, one request holds the loop or a pool thread for as long as it likes.',
  advice: 'Use the asynchronous form, and fix the cost on the server.',
  defence: 'native',
  example: {
    slow: expressApp(
      "import bcrypt from 'bcrypt';",
      `
app.post('/signup', express.json(), (req, res) => {
  res.json(bcrypt.hashSync(req.body.password, 12));
});`,
    ),
    mended: expressApp(
      "import bcrypt from 'bcrypt';",
      `
app.post('/signup', express.json(), async (req, res) => {
  res.json(await bcrypt.hash(req.body.password, 12));
});`,
    ),
  },
  sinks: [...COSTLY.map(({ api }) => ({ api, needsNoInput: true as const })), ...DIGESTS],
  rows: [
    { api: '{bcrypt,@node-rs/bcrypt,argon2,@node-rs/argon2}:{hash,compare,verify}', flows: ['last()'], timing: 'pool' },
    {
      api: '{bcrypt,bcryptjs,bcrypt-nodejs,bcrypt-ts,@node-rs/bcrypt}:{hash,hashSync,compare,compareSync}',
      flows: ['last()'],
      timing: 'later',
    },
    {
      api: '{bcrypt,bcryptjs,bcrypt-nodejs,bcrypt-ts}:genSalt{,Sync}',
      flows: ['0 ~> result', '0 ~> last(1)'],
      effect: 'number',
    },
  ],

  *detect({ program }) {
    for (const sink of COSTLY)
      for (const call of program.withExports().calls(sink.api)) yield* stallsOf(program, sink, call);
    for (const { call, cause } of reached(program, DIGESTS, TEXT)) {
      const problem = `\`${call.name}\` goes through all of its input in one step`;
      const advice = 'Limit the input, or feed it in chunk by chunk as it arrives.';
      if (hashMs(cause.bytes) >= NEGLIGIBLE_MS) yield linearStall(call.site, cause, hashMs, problem, advice);
    }
  },
};

function* stallsOf(program: Program, sink: CostlySink, call: Call): Generator<Stall> {
  const name = apiName(call);
  const blocks = isSynchronous(call) || sink.blocks === 'always' || (sink.blocks !== undefined && call.args.length < 2);
  const handler = blocks || call.api.module === 'bcryptjs' ? 'event-loop' : 'worker-pool';
  const ms = sink.ms(numberAt(program, call, sink.work) ?? sink.usual);

  for (const endpoint of [sink.work, ...(sink.scaledBy ?? [])])
    for (const { value } of program.options(call, endpoint))
      for (const cause of program.withExports().inputs(call, value, MAGNITUDE)) {
        const worst = endpoint === sink.work ? sink.ms(cause.maxValue) : Number.isFinite(cause.maxValue) ? 0 : Infinity;
        const problem = `the client sets how much work \`${name}\` does`;
        const advice = 'Fix the cost on the server, or clamp the number with `Math.min`.';
        // A library's caller may choose the cost. A token that the library parses may not.
        const isProven = cause.isDecoded;
        if (worst >= NEGLIGIBLE_MS)
          yield { site: call.site, cause, handler, ms: worst, growth: 'set by the client', problem, advice, isProven };
      }

  if (!blocks || (ms < NEGLIGIBLE_MS && !sink.derivesKey)) return;
  const instead = name.endsWith('Sync')
    ? `Use \`${name.slice(0, -'Sync'.length)}\``
    : "Use Node's asynchronous `crypto`";
  for (const cause of program.visits(call))
    yield {
      site: call.site,
      cause,
      handler,
      ms,
      growth: 'constant',
      problem: `\`${name}\` is slow by design, and synchronous`,
      advice: `${instead}, which lets other requests run meanwhile.`,
    };
}
