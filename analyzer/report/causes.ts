/** Which findings one change mends, and what that says of their cost. */
import { isWithoutLimit } from '../models/frameworks/fetch.js';
import type { Site } from '../project/site.js';
import { isInput } from '../query/detector.js';
import type { Stall } from '../query/detector.js';
import { MEDIUM_MS } from '../severity.js';

/** The limit that advice asks for. */
const SENSIBLE_BYTES = 2 ** 20;

/** Whether a sensible limit on its input would mend it, so that the limit is at fault and the line is not. */
const isUpToTheLimit = ({ growth, msAt, cause }: Stall): boolean =>
  growth === 'linear' &&
  isInput(cause) &&
  cause.bytes > SENSIBLE_BYTES &&
  (msAt?.(SENSIBLE_BYTES) ?? Infinity) < MEDIUM_MS;

const lacksALimit = (stall: Stall): boolean =>
  isUpToTheLimit(stall) && isInput(stall.cause) && isWithoutLimit(stall.cause);

/** The same for the stalls that one change mends. Undefined stands for a limit that the whole application lacks. */
export function rootOf(stall: Stall): Site | undefined {
  if (lacksALimit(stall)) return undefined;
  const limit = isUpToTheLimit(stall) && isInput(stall.cause) ? stall.cause.admittedAt : undefined;
  return stall.mendedAt ?? limit ?? stall.site;
}

/** The stall within what surrounds it: a time limit ends it, and work on a parsed body is no worse than its parser. */
export function inContext(stall: Stall): Stall {
  const { cause, handler, ms, msAt, atMost } = stall;
  const timeoutMs = (handler === 'event-loop' && ms >= MEDIUM_MS && cause?.context?.timeoutMs) || Infinity;
  if (timeoutMs < ms)
    return {
      ...stall,
      ms: timeoutMs,
      msAt: msAt && ((bytes) => Math.min(timeoutMs, msAt(bytes))),
      heldUntil: undefined,
    };
  if (atMost || !lacksALimit(stall)) return stall;
  return { ...stall, atMost: isInput(cause) && cause.source.format === 'json' ? 'low' : 'medium' };
}
