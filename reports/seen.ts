/** The wording for what `--seen` adds, as plain text that is not yet escaped. */
import { isAbsolute } from 'node:path';
import type { Report } from './report.js';
import { seenText } from './wording.js';

/** JSON lists them all. */
const MOST_LISTED = 20;

export const UNEXPLAINED = 'Stalls that no finding explains';

/** The costliest first. */
export function unexplainedStalls({ result, pathOf }: Report): { where: string; text: string }[] {
  return (result.seen?.unexplained ?? []).slice(0, MOST_LISTED).map((stall) => {
    const { file, line, api, route, handler } = stall;
    const where = file === null ? 'native code' : `${isAbsolute(file) ? file : pathOf(file)}:${line}`;
    const subject = [
      handler === 'event-loop' ? 'the event loop' : 'a pool worker',
      api && `in ${api}`,
      route && `for ${route}`,
    ];
    return { where, text: `held ${subject.filter(Boolean).join(' ')}: ${seenText(stall)}` };
  });
}
