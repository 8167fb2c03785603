/** What the searches on a server's earlier lifelines have shown, and so how much patience the next one is worth. */
import type { Obj } from '../evaluate/values.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';
import type { Hits } from './hits.js';
import { STEPS_FOR_A_RUN } from './runner.js';
import type { Budget } from './search.js';

const IDLE = { withHits: 1_200_000, lost: 400_000 };

export class Experience {
  /** On how many lifelines each suspect has not stalled, and in which handlers it was got to on those. */
  private readonly failures = new Map<Site, number>();
  private readonly triedIn = memoized<Site, Set<Obj>>(() => new Set());
  /** In how many handlers the input has changed its work. */
  private readonly inputDependentHits = new Map<Site, number>();
  /** Of the searches for a suspect that none had looked for. The first is given the benefit of the doubt. */
  private readonly searches = { all: 1, withHits: 1 };

  /** `hits` fills up as the search goes on. Gives nothing for a lifeline that is not worth one run. */
  patienceFor(hits: Hits): Omit<Budget, 'steps'> | undefined {
    const { all, withHits } = this.searches;
    // A helper that many routes share gets half the patience after each of them that has not stalled.
    const part = 1 / 2 ** this.fewestFailures(hits);
    // What keeps attempts from one route's suspects, such as an unseen database, mostly keeps them from the next one's.
    const lost = (IDLE.lost * part * withHits) / all;
    // But a helper that routes are seen to hand their input to is worth a look on each.
    if (lost < STEPS_FOR_A_RUN && ![...hits.goals].some((site) => (this.inputDependentHits.get(site) ?? 0) > 1))
      return undefined;
    return { idle: IDLE.withHits * part, isLost: (idle) => idle > lost && !this.hasNewHit(hits) };
  }

  learn(hits: Hits, hasStalled: boolean): void {
    if (this.fewestFailures(hits) === 0) {
      this.searches.all++;
      if (this.hasNewHit(hits)) this.searches.withHits++;
    }
    if (hasStalled) return;
    for (const site of hits.goals) this.failures.set(site, (this.failures.get(site) ?? 0) + 1);
    for (const { site, handler, dependsOnInput } of hits.all) {
      if (dependsOnInput && !this.triedIn(site).has(handler))
        this.inputDependentHits.set(site, (this.inputDependentHits.get(site) ?? 0) + 1);
      this.triedIn(site).add(handler);
    }
  }

  private fewestFailures({ goals }: Hits): number {
    return Math.min(...Array.from(goals, (site) => this.failures.get(site) ?? 0));
  }

  /** A suspect that has been tried is news only in another handler, and only if input has been seen to change its work. */
  private hasNewHit({ all }: Hits): boolean {
    return all.some(({ site, handler, dependsOnInput }) => {
      const tried = this.triedIn(site);
      return tried.size === 0 || ((dependsOnInput || this.inputDependentHits.has(site)) && !tried.has(handler));
    });
  }
}
