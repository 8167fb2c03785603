import type { Detector, Stall } from './detector.js';
import { LEVELS } from './result.js';
import type { Level } from './result.js';

export const HIGH_MS = 1000;
export const MEDIUM_MS = 100;

export const rankOf = (level: Level): number => LEVELS.indexOf(level);

const levelAt = (rank: number): Level => LEVELS[Math.max(0, rank)] ?? 'high';

/** Severity is cost. Of a library only some rules speak up: reading the file that a caller names is its job. */
export function severityOf({ ms, atLeast = 'low', atMost = 'high', cause }: Stall, detector: Detector): Level {
  if (cause?.lifeline.kind === 'export' && !detector.concernsLibraries) return 'low';
  const byCost = ms >= HIGH_MS ? 'high' : ms >= MEDIUM_MS ? 'medium' : 'low';
  return levelAt(Math.min(rankOf(atMost), Math.max(rankOf(atLeast), rankOf(byCost))));
}

export const confidenceOf = ({ doubt = 0, cause }: Stall): Level =>
  levelAt(rankOf('high') - doubt - (cause?.doubt ?? 0));
