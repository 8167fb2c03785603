import type { SlowInput } from '../result.js';
import { describe } from './attack.js';
import type { Curve, Growth, SlowVerdict } from './verdict.js';

/** Held against real timings by `npm run bench:regex-cost`. */
const MS_PER_STEP = 0.7e-6;

export const stepsAt = (curve: Curve, pumps: number): number =>
  curve.steps * ('power' in curve ? (pumps / curve.pumps) ** curve.power : curve.factor ** (pumps - curve.pumps));

/** How long a slow verdict's input holds the thread when it is `length` characters long. Either may be Infinity. */
export function stallMs({ fixedLength, pumpLength, curves }: Growth, length: number): number {
  const pumps = Math.floor((length - fixedLength) / pumpLength);
  return pumps > 0 ? Math.min(...curves.map((curve) => stepsAt(curve, pumps))) * MS_PER_STEP : 0;
}

/** The slow input, described at a size that the source admits: enough for a second's stall, or else all there is. */
export function slowInputWithin(verdict: SlowVerdict, length: number): SlowInput {
  const { slowInput, fixedLength, pumpLength } = verdict;
  if (stallMs(verdict, length) >= 1000) return slowInput;
  return {
    ...slowInput,
    description: describe(slowInput, Math.max(1, Math.floor((length - fixedLength) / pumpLength))),
  };
}
