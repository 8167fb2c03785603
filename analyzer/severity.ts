import type { Detector, Stall } from './query/detector.js';
import { LEVELS } from './result.js';
import type { Level } from './result.js';
import { HIGH_MS, MEDIUM_MS } from './units.js';

export { HIGH_MS, MEDIUM_MS };

/** The stalls, in milliseconds, at which each severity starts. */
export interface Thresholds {
  high: number;
  medium: number;
}

export const THRESHOLDS: Thresholds = { high: HIGH_MS, medium: MEDIUM_MS };

const RANKS: Record<Level, number> = { low: 0, medium: 1, high: 2 };

export const rankOf = (level: Level): number => RANKS[level];

const levelAt = (rank: number): Level => LEVELS[Math.max(0, rank)] ?? 'high';

/** Severity is cost. Of a library only some rules speak up: reading the file that a caller names is its job. */
export function severityOf(
  { ms, atLeast = 'low', atMost = 'high', cause, heldUntil, isProven }: Stall,
  detector: Detector,
  thresholds = THRESHOLDS,
): Level {
  if (cause?.lifeline.kind === 'export' && !detector.concernsLibraries && (!isProven || cause.lifeline.isInner))
    return 'low';
  // A nominal stall stands for a severity, whatever the user's thresholds are.
  const { high, medium } = heldUntil ? THRESHOLDS : thresholds;
  const byCost = ms >= high ? 'high' : ms >= medium ? 'medium' : 'low';
  return levelAt(Math.min(rankOf(atMost), Math.max(rankOf(atLeast), rankOf(byCost))));
}

export const confidenceOf = ({ doubt = 0, cause }: Stall): Level =>
  levelAt(rankOf('high') - doubt - (cause?.doubt ?? 0));
