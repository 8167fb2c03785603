/** Times and sizes as people write them. */

const rounded = (value: number): number => (value < 10 ? Number(value.toFixed(1)) : Math.round(value));

export function duration(ms: number): string {
  if (ms < 1) return 'under 1 ms';
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${rounded(ms / 1000)} s`;
  return ms < 7_200_000 ? `${rounded(ms / 60_000)} min` : `${rounded(ms / 3_600_000)} h`;
}

/** Limits are written as `100kb`, meaning 1,024 bytes to the kB, or as a round number of bytes: both read as written. */
export function size(bytes: number): string {
  const base = bytes % 1024 === 0 && bytes % 1_000_000 !== 0 ? 1024 : 1000;
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.max(
    0,
    units.findLastIndex((_, index) => bytes >= base ** index),
  );
  return `${rounded(bytes / base ** power)} ${units[power]}`;
}

/** The stalls at which the severities start, unless the configuration sets others. */
export const HIGH_MS = 1000;
export const MEDIUM_MS = 100;
