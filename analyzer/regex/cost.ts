import type { Curve, Growth } from './verdict.js';

/** Held against real timings by `npm run bench:regex-cost`. */
const MS_PER_STEP = 0.7e-6;

export const stepsAt = (curve: Curve, pumps: number): number =>
  curve.steps * ('power' in curve ? (pumps / curve.pumps) ** curve.power : curve.factor ** (pumps - curve.pumps));

/** How long a slow verdict's input holds the thread when it is `length` characters long. Either may be Infinity. */
export function stallMs({ fixedLength, pumpLength, curves }: Growth, length: number): number {
  const pumps = Math.floor((length - fixedLength) / pumpLength);
  return pumps > 0 ? Math.min(...curves.map((curve) => stepsAt(curve, pumps))) * MS_PER_STEP : 0;
}
