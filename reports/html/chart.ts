import type { Cost } from '../../analyzer/result.js';
import { duration, size } from '../wording.js';

const PLOT = { left: 50, right: 290, top: 12, bottom: 152 };
/** The stalls at which a finding turns medium and high. */
const THRESHOLDS = { medium: 100, high: 1000 };
const DAY_MS = 86_400_000;

/** The estimated stall against the size of the input, with both axes logarithmic. Empty where there is no curve. */
export function chart({ curve = [] }: Cost): string {
  const points = curve
    .filter(({ bytes }) => bytes > 0)
    .map(({ bytes, ms }) => ({ bytes, ms: Math.min(DAY_MS, Math.max(1, ms ?? DAY_MS)) }));
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || first.bytes >= last.bytes) return '';

  const topMs = Math.max(5 * THRESHOLDS.high, ...points.map(({ ms }) => ms));
  const x = logScale(first.bytes, last.bytes, PLOT.left, PLOT.right);
  const y = logScale(1, topMs, PLOT.bottom, PLOT.top);
  const stallAt = (ms: number): string => (ms === DAY_MS ? 'over a day' : duration(ms));

  const level = (ms: number, kind: string): string =>
    `<path class="level ${kind}" d="M${PLOT.left} ${y(ms)}H${PLOT.right}"/>` +
    `<text class="end" x="${PLOT.left - 6}" y="${y(ms) + 4}">${duration(ms)}</text>`;
  const ticks = [first, ...(points.length > 2 ? points.slice(points.length >> 1).slice(0, 1) : []), last]
    .filter((point) => point === first || point === last || Math.abs(x(point.bytes) - 170) < 70)
    .map(({ bytes }) => `<text x="${x(bytes)}" y="${PLOT.bottom + 17}">${size(bytes)}</text>`);
  const dots = points.map(
    ({ bytes, ms }) =>
      `<circle cx="${x(bytes)}" cy="${y(ms)}" r="3"><title>${size(bytes)}: ${stallAt(ms)}</title></circle>`,
  );
  const summary = `${stallAt(last.ms)} at ${size(last.bytes)}`;
  return [
    `<figure class="chart"><svg viewBox="0 0 320 176" role="img" aria-label="Stall against input size: ${summary}">`,
    level(1, 'axis'),
    level(THRESHOLDS.medium, 'medium'),
    level(THRESHOLDS.high, 'high'),
    ...ticks,
    `<polyline points="${points.map(({ bytes, ms }) => `${x(bytes)},${y(ms)}`).join(' ')}"/>`,
    ...dots,
    `</svg><figcaption>Estimated stall by input size: ${summary}</figcaption></figure>`,
  ].join('');
}

const logScale =
  (low: number, high: number, from: number, to: number) =>
  (value: number): number =>
    Math.round(from + ((to - from) * Math.log(value / low)) / Math.log(high / low));
