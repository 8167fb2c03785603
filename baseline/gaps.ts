/** The gaps in a scan's coverage, held against those that a baseline accepts. */
import type { Coverage, Skipped } from '../analyzer/result.js';
import type { BaselineGap } from './file.js';

const keyOf = ({ file, reason }: BaselineGap): string => `${file}\0${reason}`;

/** Splits a list into those that another has too, each counted once, and the rest. */
export function split<T>(items: readonly T[], others: readonly string[], key: (item: T) => string): [T[], T[]] {
  const left = new Map<string, number>();
  for (const other of others) left.set(other, (left.get(other) ?? 0) + 1);
  const [shared, rest]: [T[], T[]] = [[], []];
  for (const item of items) {
    const count = left.get(key(item)) ?? 0;
    left.set(key(item), count - 1);
    (count > 0 ? shared : rest).push(item);
  }
  return [shared, rest];
}

export class Gaps {
  constructor(
    private readonly coverage: Coverage,
    private readonly pathOf: (file: string) => string,
  ) {}

  all(): BaselineGap[] {
    return [...this.coverage.skipped, ...this.coverage.undecided].map(this.entryOf);
  }

  /** The coverage with only the gaps that are not accepted. */
  without(accepted: readonly BaselineGap[]): Coverage {
    const { coverage } = this;
    const fresh = <T extends Skipped>(gaps: T[]): T[] =>
      split(gaps, accepted.map(keyOf), (gap) => keyOf(this.entryOf(gap)))[1];
    return { ...coverage, skipped: fresh(coverage.skipped), undecided: fresh(coverage.undecided) };
  }

  /** Those of the accepted gaps that are still there. */
  among(accepted: readonly BaselineGap[]): BaselineGap[] {
    return split(accepted, this.all().map(keyOf), keyOf)[0];
  }

  private readonly entryOf = ({ file, reason }: Skipped): BaselineGap => ({
    file: this.pathOf(file),
    reason: reason.replace(/\b(line|column) \d+| and \d+ more/g, '$1'),
  });
}

export const unionOfGaps = (a: readonly BaselineGap[], b: readonly BaselineGap[]): BaselineGap[] => [
  ...a,
  ...split(b, a.map(keyOf), keyOf)[1],
];
