import { realRequests } from './habits.js';
import type { Standing, Tally } from './ledger.js';
import type { AccountingSettings } from './options.js';

/** A client that has used less of the window is not what keeps the server busy, however it compares. */
const LEAST_SHARE = 0.1;
/** One slow callback, up to this share of the window, is overlooked: it may be a collection or a pause of the machine. */
const OVERLOOKED_SHARE = 0.25;
/** With fewer requests from other users, the heavy client may be a proxy that nobody named, and all the users. */
const LEAST_WITNESSES = 5;

type Limits = Pick<AccountingSettings, 'windowMs' | 'outlierFactor'>;

/**
 * The client to refuse, if any: the heaviest, or else one that has been refused before, provided that it is far out of
 * line with at least half of the others.
 */
export function findOutlier(
  standings: Standing[],
  hasRecord: (name: string) => boolean,
  { windowMs, outlierFactor }: Limits,
): Standing | undefined {
  const steadyMs = ({ ms, longestMs }: Tally): number => ms - Math.min(longestMs, OVERLOOKED_SHARE * windowMs);
  const heavy = standings
    .filter(
      ({ account, total }) => !account.isExempt && !account.isForwarder && steadyMs(total) >= LEAST_SHARE * windowMs,
    )
    .sort((a, b) => steadyMs(b.total) - steadyMs(a.total));

  return heavy.find(({ account, total }, rank) => {
    if (rank > 0 && !hasRecord(account.name)) return false;
    const [ms, msEach] = [steadyMs(total), steadyMs(total) / Math.max(total.requests - 1, 1)];
    const light = standings.filter(({ account: other, total: theirs }) => {
      const theirsEach = theirs.ms / Math.max(theirs.requests, 1);
      // One whose own requests are far dearer is no victim, though it has only just begun.
      if (other === account || theirsEach > outlierFactor * msEach) return false;
      return outlierFactor * theirs.ms <= ms || outlierFactor * theirsEach <= msEach;
    });
    const others = light.filter((other) => !other.account.isExempt);
    const witnesses = realRequests(others.map((other) => [other.account.habit, other.total.requests]));
    return 2 * light.length >= standings.length - 1 && witnesses >= LEAST_WITNESSES;
  });
}
