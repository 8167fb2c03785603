/** What the searches on a server's earlier lifelines have shown, and so how much patience the next one is worth. */
import type { Obj } from '../evaluate/values.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';
import type { Arrivals } from './arrivals.js';
import { STEPS_FOR_A_RUN } from './runner.js';
import type { Budget } from './search.js';

const IDLE = { arrived: 1_200_000, lost: 400_000 };

export class Experience {
  /** On how many lifelines each suspect has not stalled, and in which handlers it was got to on those. */
  private readonly letdowns = new Map<Site, number>();
  private readonly triedIn = memoized<Site, Set<Obj>>(() => new Set());
  /** In how many handlers the input has changed its work. */
  private readonly sways = new Map<Site, number>();
  /** Of the searches for a suspect that none had looked for. The first is given the benefit of the doubt. */
  private readonly searches = { all: 1, arrived: 1 };

  /** `arrivals` fills up as the search goes on. Gives nothing for a lifeline that is not worth one run. */
  patienceFor(arrivals: Arrivals): Omit<Budget, 'steps'> | undefined {
    const { all, arrived } = this.searches;
    // A helper that many routes share gets half the patience after each of them that has not stalled.
    const part = 1 / 2 ** this.fewestLetdowns(arrivals);
    // What keeps attempts from one route's suspects, such as an unseen database, mostly keeps them from the next one's.
    const lost = (IDLE.lost * part * arrived) / all;
    // But a helper that routes are seen to hand their input to is worth a look on each.
    if (lost < STEPS_FOR_A_RUN && ![...arrivals.goals].some((site) => (this.sways.get(site) ?? 0) > 1))
      return undefined;
    return { idle: IDLE.arrived * part, isLost: (idle) => idle > lost && !this.hasArrived(arrivals) };
  }

  learn(arrivals: Arrivals, hasStalled: boolean): void {
    if (this.fewestLetdowns(arrivals) === 0) {
      this.searches.all++;
      if (this.hasArrived(arrivals)) this.searches.arrived++;
    }
    if (hasStalled) return;
    for (const site of arrivals.goals) this.letdowns.set(site, (this.letdowns.get(site) ?? 0) + 1);
    for (const { site, handler, isSwayed } of arrivals.all) {
      if (isSwayed && !this.triedIn(site).has(handler)) this.sways.set(site, (this.sways.get(site) ?? 0) + 1);
      this.triedIn(site).add(handler);
    }
  }

  private fewestLetdowns({ goals }: Arrivals): number {
    return Math.min(...Array.from(goals, (site) => this.letdowns.get(site) ?? 0));
  }

  /** A suspect that has been tried is news only in another handler, and only if input has been seen to change its work. */
  private hasArrived({ all }: Arrivals): boolean {
    return all.some(({ site, handler, isSwayed }) => {
      const tried = this.triedIn(site);
      return tried.size === 0 || ((isSwayed || this.sways.has(site)) && !tried.has(handler));
    });
  }
}
