/** What an advisory's prose says of where its fault is, and of the release that repairs it. */
import type { Advisory } from '../advisory.js';
import { toVersion } from '../ranges.js';
import { markedProseOf } from './reading.js';

const NAME = String.raw`[A-Za-z_$][\w$]{0,60}(?:[.#][A-Za-z_$][\w$]{0,60}){0,4}`;
const KIND = '(?:function|method|constructor|parser|regex|rule)s?';

const NAMINGS = [
  // `trim`, `inline.reflinkSearch` and `parse(text)`
  String.raw`\x60(?:new )?(${NAME})(?:\([^\x60\n]{0,60}\))?\x60`,
  String.raw`(?<![\w$.#])(${NAME})\(\)`,
  // "the braceExpand function", and "the function new Range"
  String.raw`\b(?:the|in|via) (?!the\b)['"]?(${NAME})['"]? ${KIND}\b`,
  String.raw`\b(?:function|method) (?:new )?['"]?(${NAME})`,
].map((source) => new RegExp(source, 'g'));

const REPAIRS =
  /\b(?:before|prior to|(?:update|upgrade) to|(?:fixed|patched) in)(?: versions?)? `?v?(\d{1,9}\.\d{1,9}\.\d{1,9})/gi;

/** The names are only candidates: one counts where the package has a function or a regex that is called so. */
export function mentionsIn(title: string, details: string, packages: string[]): Advisory['mentions'] {
  const text = `${title}\n${markedProseOf(details)}`;
  const captured = (pattern: RegExp): string[] => Array.from(text.matchAll(pattern), ([, found = '']) => found);
  const names = NAMINGS.flatMap(captured)
    .filter((name) => !packages.includes(name) && !/\.[cm]?[jt]s$/.test(name))
    .map((name) => name.split(/[.#]/).at(-1) ?? name);
  const fixes = captured(REPAIRS).flatMap((version) => toVersion(version) ?? []);
  return { names: [...new Set(names)], fixes: [...new Set(fixes)] };
}
