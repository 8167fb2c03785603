import { isApplicationFrame, type Frame, type HotLine } from '../events.js';
import { inMappedFiles } from '../stacks/source-maps.js';
import { now } from '../time.js';

const LINES_KEPT = 5;

/** The time of one stall, by line. Each sample stands for the time since the one before. */
export class Profile {
  readonly #places = new Map<string, { frame: Frame; ms: number }>();

  constructor(private seenUntil: number) {}

  get unseenMs(): number {
    return now() - this.seenUntil;
  }

  add(stack: Frame[]): void {
    const ms = this.unseenMs;
    this.seenUntil += ms;
    const frame = stack.find(isApplicationFrame);
    if (!frame) return;
    const key = `${frame.file}:${frame.line}:${frame.column}`;
    this.#places.set(key, { frame, ms: ms + (this.#places.get(key)?.ms ?? 0) });
  }

  /** Longest first, each at its busiest column. */
  hotLines(): HotLine[] {
    const lines = new Map<string, HotLine>();
    for (const { frame, ms } of [...this.#places.values()].sort((a, b) => b.ms - a.ms)) {
      const [{ file, line, column } = frame] = inMappedFiles([frame]);
      const hot = lines.get(`${file}:${line}`) ?? { file, line, column, ms: 0 };
      lines.set(`${file}:${line}`, { ...hot, ms: Math.round(hot.ms + ms) });
    }
    return [...lines.values()].sort((a, b) => b.ms - a.ms).slice(0, LINES_KEPT);
  }
}
