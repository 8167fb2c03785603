/** The counts behind Figure 4 of Davis, Williamson and Lee, "A Sense of Time for JavaScript and Node.js" (2018). */
import { CATEGORIES, VECTORS, type Category, type Vector } from './advisory.js';
import { groupBy } from './group-by.js';
import type { Tally } from './store/store.js';

export interface Share {
  total: number;
  ehp: number;
}

export interface AdvisoryStats extends Share {
  schemaVersion: 1;
  /** Counted here, and nowhere else. */
  leftOut: { withdrawn: number; otherEcosystem: number };
  /** Part of `total`. Malware notices outnumber all else in today's feeds, so shares are given without them. */
  malicious: number;
  vectors: Record<Vector, number>;
  /** Largest first. */
  categories: (Share & { category: Category })[];
  /** Oldest first; the year is null for advisories that give no date. */
  years: (Share & { year: number | null; malicious: number })[];
  paper: typeof PAPER;
}

/** The paper gives its share only as a rounded figure. */
const PAPER = { year: 2018, total: 1132, ehpShare: 0.35, pathTraversal: 266, redos: 115 };

export function statsOf(all: Tally[]): AdvisoryStats {
  const sum = (tallies: Tally[], counts: (tally: Tally) => boolean = () => true): number =>
    tallies.reduce((total, tally) => total + (counts(tally) ? tally.count : 0), 0);
  const shareOf = (tallies: Tally[]): Share => ({
    total: sum(tallies),
    ehp: sum(tallies, ({ vector }) => vector !== null),
  });
  const malicious = (tallies: Tally[]): number => sum(tallies, ({ category }) => category === 'malicious-package');
  const counted = all.filter((tally) => !tally.withdrawn && !tally.otherEcosystem);

  return {
    schemaVersion: 1,
    ...shareOf(counted),
    malicious: malicious(counted),
    leftOut: {
      withdrawn: sum(all, (tally) => tally.withdrawn),
      otherEcosystem: sum(all, (tally) => tally.otherEcosystem && !tally.withdrawn),
    },
    vectors: Object.fromEntries(VECTORS.map((each) => [each, sum(counted, ({ vector }) => vector === each)])) as Record<
      Vector,
      number
    >,
    categories: (Object.keys(CATEGORIES) as Category[])
      .map((category) => ({ category, ...shareOf(counted.filter((tally) => tally.category === category)) }))
      .sort((a, b) => b.total - a.total),
    years: [...groupBy(counted, (tally) => tally.year)]
      .map(([year, tallies]) => ({ year, ...shareOf(tallies), malicious: malicious(tallies) }))
      .sort((a, b) => (a.year ?? Infinity) - (b.year ?? Infinity)),
    paper: PAPER,
  };
}
