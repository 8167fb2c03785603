/** A suspect that has neither stalled nor been seen to end is reported as a low finding. */
import type { Program, Stall, Unsettled } from '../analyzer/query/index.js';

export function* suspected(
  program: Program,
  kind: Unsettled['kind'],
  words: Pick<Stall, 'growth' | 'problem' | 'advice'>,
): Generator<Stall> {
  for (const { moment, hasOutlasted } of program.trials().unsettled.filter((one) => one.kind === kind)) {
    const { site } = moment;
    const what = site.node?.op === 'call' ? 'This call' : 'This loop';
    const headline = `${what} ${hasOutlasted ? 'was still running when its trial ran out of steps' : 'could not be tried'}`;
    for (const cause of program.visits(moment))
      yield { site, cause, handler: 'event-loop', ms: Infinity, atMost: 'low', doubt: 2, headline, ...words };
  }
}
