/** `text.startsWith('data:') && text.match(/data:(.*)/)`: a regex that is sure to match early is tried only there. */
import type { Pattern } from '../../analyzer/query/index.js';
import { safeRegExp } from '../../analyzer/regex/language.js';

/** With these, what follows a match can undo it. */
const LOOKS_AHEAD = /\$|\\[bB]|\(\?[=!]/;

/** The pattern as it is run on text that starts with the prefix. */
export function sourceAfter(prefix: string | undefined, { source, flags }: Pattern, repeated: boolean): string {
  const isSure = prefix && !repeated && !LOOKS_AHEAD.test(source) && safeRegExp(source, flags, prefix)?.test(prefix);
  return isSure && !flags.includes('m') ? `^(?:${source})` : source;
}
