/** The suspects that the search for witnesses has neither convicted nor cleared. They stay in sight, as low findings. */
import type { Program, Site, Stall, Unsettled } from '../analyzer/query/index.js';

export function* suspected(
  program: Program,
  kind: Unsettled['kind'],
  words: (site: Site) => Pick<Stall, 'growth' | 'problem' | 'advice'>,
): Generator<Stall> {
  for (const { moment, hasOutlasted } of program.trials().unsettled.filter((one) => one.kind === kind)) {
    const { site } = moment;
    const what = site.node?.op === 'call' ? 'This call' : 'This loop';
    const headline = `${what} ${hasOutlasted ? 'was still running when its trial ran out of steps' : 'could not be tried'}`;
    for (const cause of program.visits(moment))
      yield { site, cause, handler: 'event-loop', ms: Infinity, atMost: 'low', doubt: 2, headline, ...words(site) };
  }
}
