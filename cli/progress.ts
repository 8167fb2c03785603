import type { Progress } from '../api/index.js';
import { visible } from '../reports/escape.js';

export interface ProgressLine {
  update(progress: Progress): void;
  /** Call before anything else is printed. */
  clear(): void;
}

type Stream = Partial<Pick<NodeJS.WriteStream, 'isTTY' | 'columns'>> & { write(text: string): unknown };

const ERASE_LINE = '\r\x1b[2K';

export const bar = (share: number): string => `[${'#'.repeat(Math.min(20, Math.floor(share * 20))).padEnd(20, '.')}]`;

/**
 * One line that rewrites itself on a terminal; in a log, a new line every few seconds. Quick work shows nothing.
 * It draws when told and not on a timer, because the work may be holding the event loop.
 */
export function progressLine(stream: Stream = process.stderr, now = () => performance.now()): ProgressLine {
  const live = stream.isTTY === true && process.env.TERM !== 'dumb';
  const pauseMs = live ? 100 : 5000;
  let drawnAt = now();
  let drawnPhase: string | undefined;

  return {
    update({ phase, done, total }) {
      const outdated = drawnPhase !== undefined && drawnPhase !== phase;
      if (!outdated && now() - drawnAt < pauseMs) return;
      drawnAt = now();
      const text = visible(total > 1 ? `${phase} ${done}/${total}` : phase);
      if (live) drawnPhase = phase;
      stream.write(live ? ERASE_LINE + text.slice(0, (stream.columns || 80) - 1) : `${text}\n`);
    },
    clear() {
      if (drawnPhase !== undefined) stream.write(ERASE_LINE);
      drawnPhase = undefined;
    },
  };
}
