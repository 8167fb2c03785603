/** What `file-read` and `file-write` share. */
import { ESCAPE, textsOf } from '../analyzer/query/index.js';
import type { Call, Program, Stall } from '../analyzer/query/index.js';
import { apiName, handlerOf, reached } from './rule.js';
import type { InputSink } from './rule.js';

export const OPEN = 'fs:{open,openSync,promises.open}';

/** `/dev/tty` */
const SHORTEST_DEVICE = 8;

export const PATH_ADVICE =
  'Keep only the last segment with `path.basename`; or resolve the path against its folder with `path.resolve`, ' +
  'and refuse it unless it starts with that folder and `path.sep`.';

export const opensForWriting = (program: Program, call: Call): boolean =>
  apiName(call).startsWith('open') && textsOf(call.args[1]).some((flags) => /^[wa]/.test(flags));

export function* steerablePaths(
  program: Program,
  sinks: InputSink[],
  applies: (call: Call) => boolean,
): Generator<Stall> {
  for (const { call, cause } of reached(program, sinks, ESCAPE))
    if (cause.bytes >= SHORTEST_DEVICE && applies(call))
      yield {
        site: call.site,
        cause,
        handler: handlerOf(call),
        ms: Infinity,
        growth: 'set by the client',
        problem: `the client can steer \`${apiName(call)}\` to a FIFO or a device`,
        advice: PATH_ADVICE,
      };
}
