import type { Spot } from '../concrete/meter.js';
import type { Site } from '../project/site.js';
import type { Attempt } from './attempt.js';

/** An input on which the code has been seen to stall, in the analyzer's own interpreter. */
export type Found = {
  attempt: Attempt;
  spot: Spot;
  site: Site;
  /** The loops that it runs in, the innermost first. */
  around: Site[];
  /** The way there rests on code or data that the run could not see. */
  isGuessed: boolean;
} & (
  | { kind: 'endless'; rounds: number }
  /** `isOverrun`: each round asks for an item that is not there. `madeAt`: what it goes through was made there. */
  | { kind: 'counted'; ms: number; isOverrun: boolean; madeAt: Site | undefined }
  /** Its time is `msAt(count)` for so many copies, of which checks let through `mostCopies`. */
  | {
      kind: 'growing';
      /** All the spots whose work grows so. */
      alike: Spot[];
      degree: number | 'exponential';
      msAt: (count: number) => number;
      mostCopies: number;
      measured: { count: number; steps: number }[];
    }
);

export type Growing = Found & { kind: 'growing' };

const STEADY_POINTS = 6;

/** The spot, and then the loops that it last ran in. */
export function chainFrom(spot: Spot | undefined): Spot[] {
  const chain = new Set(spot && [spot]);
  for (const { outer } of chain) if (outer?.site) chain.add(outer);
  return [...chain];
}

export const sitesAround = (spot: Spot): Site[] =>
  chainFrom(spot.outer).flatMap(({ site }) => (site && site !== spot.site ? [site] : []));

/**
 * How much further a run gets before some comparison comes out otherwise, from the gaps at points of which each lies
 * twice as far as the last. It is in units of the last point's distance.
 */
export function reachOf(points: ReadonlyMap<Spot, number>[]): number {
  let reach = Infinity;
  for (const [spot, gap] of points.at(-1) ?? []) {
    const gaps = points.slice(-STEADY_POINTS).map((point) => point.get(spot) ?? NaN);
    const gains = gaps.slice(1).map((next, index) => (gaps[index] ?? NaN) - next);
    const [earlier = NaN, latest = NaN] = gains.slice(-2);
    // The least of more and more scattered numbers falls too, but neither at a pace nor each time.
    if (earlier > 0 && (latest >= earlier || gains.every((gain) => gain > 0)))
      reach = Math.min(reach, gap / latest / 2);
  }
  return reach;
}
