/** Scanned code, file names and advisories are written by strangers. These keep their text from being anything else. */

/** Controls, bidi and other invisible marks, line separators and lone surrogates. Joiners spell real words and emoji. */
const HIDDEN = /(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

/** Nearly all text is this, and it is several times quicker to test for. */
const PRINTABLE_ASCII = /^[ -~]*$/;

/** JSON has the controls below these escaped already. */
const PAST_ASCII = /[\x7f-\uffff]+/g;

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

const unitEscapes = (char: string): string =>
  char.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** One line that is safe on a terminal: whatever cannot be seen is spelt as its JavaScript escape. */
export const visible = (text: string): string =>
  PRINTABLE_ASCII.test(text) ? text : text.replace(HIDDEN, (char) => SHORT_ESCAPES[char] ?? unitEscapes(char));

/** As `visible`, for text whose line breaks are meant. */
export const visibleLines = (text: string): string => text.split('\n').map(visible).join('\n');

/** JSON that is safe on a terminal, and still parses to the same value. */
export const visibleJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(PAST_ASCII, (text) => text.replace(HIDDEN, unitEscapes));

/** For an element's content or a quoted attribute. */
export const escapeHtml = (text: string): string =>
  visible(text).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

/** For running text or a table cell. Also defuses what GitHub adds: bare links, mentions, emoji and maths. */
export const escapeMarkdown = (text: string): string =>
  visible(text)
    .replace(/^ +/, ' ')
    .replace(
      /[\\`*_[\]<>|&~#!$]|(?<=^ ?)[-+=]|(?<=^ ?\d{1,9})[.)](?=\s|$)|(?<=www)\.|:(?=\/\/|[\w+-]{1,40}:)/gi,
      '\\$&',
    )
    // Mentions and addresses are found after escapes are read, so only a break in the text stops them.
    .replaceAll('@', '@<!---->');

/** A code span. In a table, a bar ends the cell even inside one. */
export function markdownCode(text: string, { inTable = false } = {}): string {
  const code = inTable ? visible(text).replaceAll('|', '\\|') : visible(text);
  const fence = '`'.repeat(longestBacktickRun(code) + 1);
  const padding = /^[` ]|[` ]$|^$/.test(code) ? ' ' : '';
  return fence + padding + code + padding + fence;
}

/** A fenced block that nothing inside it can close. */
export function markdownBlock(text: string, language = ''): string {
  const fence = '`'.repeat(Math.max(3, longestBacktickRun(text) + 1));
  return `${fence}${language}\n${visibleLines(text.trimEnd())}\n${fence}`;
}

const longestBacktickRun = (text: string): number =>
  (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
