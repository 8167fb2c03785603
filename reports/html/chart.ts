import type { Cost } from '../../analyzer/result.js';
import { duration, size } from '../wording.js';

const PLOT = { left: 50, right: 290, top: 12, bottom: 152 };
/** The stalls at which a finding turns medium and high. */
const THRESHOLDS = { medium: 100, high: 1000 };

/** The estimated stall, on a logarithmic axis, against the size of the input. Empty where there is no curve. */
export function chart({ curve = [] }: Cost): string {
  const points = curve.filter(({ bytes }) => bytes > 0).map(({ bytes, ms }) => ({ bytes, ms: Math.max(1, ms) }));
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || first.bytes >= last.bytes) return '';

  const topMs = Math.max(5 * THRESHOLDS.high, ...points.map(({ ms }) => ms));
  const x = (bytes: number): number => between(PLOT.left, PLOT.right, bytes / last.bytes);
  const y = (ms: number): number => between(PLOT.bottom, PLOT.top, Math.log(ms) / Math.log(topMs));

  const level = (ms: number, kind: string): string =>
    `<path class="level ${kind}" d="M${PLOT.left} ${y(ms)}H${PLOT.right}"/>` +
    `<text class="end" x="${PLOT.left - 6}" y="${y(ms) + 4}">${duration(ms)}</text>`;
  const ticks = [0, last.bytes / 2, last.bytes].map(
    (bytes) => `<text x="${x(bytes)}" y="${PLOT.bottom + 17}">${size(bytes)}</text>`,
  );
  const dots = points.map(
    ({ bytes, ms }) =>
      `<circle cx="${x(bytes)}" cy="${y(ms)}" r="3"><title>${size(bytes)}: ${duration(ms)}</title></circle>`,
  );
  const summary = `${duration(last.ms)} at ${size(last.bytes)}`;
  return [
    `<figure class="chart"><svg viewBox="0 0 320 176" role="img" aria-label="Stall against input size: ${summary}">`,
    level(1, 'axis'),
    level(THRESHOLDS.medium, 'medium'),
    level(THRESHOLDS.high, 'high'),
    last.ms >= 10 * THRESHOLDS.high ? level(last.ms, 'peak') : '',
    ...ticks,
    `<polyline points="${points.map(({ bytes, ms }) => `${x(bytes)},${y(ms)}`).join(' ')}"/>`,
    ...dots,
    `</svg><figcaption>Estimated stall by input size: ${summary}</figcaption></figure>`,
  ].join('');
}

const between = (from: number, to: number, share: number): number => Math.round(from + (to - from) * share);
