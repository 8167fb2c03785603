import { alwaysStore, currentContext, runInContext } from './context.js';
import { callbackLimit, withCallbackLimit } from './limits.js';
import { beat, board } from './watch/loop.js';

/** What `withTimeout` does in a patched process. */
export function runStretch<T>(timeoutMs: number, work: () => T): T {
  alwaysStore();
  const outerLimit = callbackLimit();
  const isLooser = timeoutMs > outerLimit;
  const [outerStart = 0, outerStretchLimit = 0] = board.stretch;
  board.stretch.set(isLooser ? [0, 0] : [board.awakeTime(), timeoutMs]);
  try {
    return withCallbackLimit(Math.max(timeoutMs, outerLimit), () =>
      runInContext({ ...currentContext(), timeoutMs }, work),
    );
  } finally {
    board.stretch.set([outerStart, outerStretchLimit]);
    // The time that a looser stretch was granted is not held against the rest of the callback.
    if (isLooser && board.lastBeat[0] !== 0) beat();
  }
}
