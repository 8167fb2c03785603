/** An advisory's words, made ready to search and to quote. */
import type { Evidence } from '../advisory.js';

export interface Wording {
  title: string;
  details: string;
  cwes: string[];
}

/** What an advisory is about is settled well before this, and it bounds the time that any text can take. */
const MOST_CHARACTERS = 12_000;
const QUOTE_CONTEXT = 80;

/** Sections about the cure and the credits speak of other faults than this one. */
const OFF_TOPIC = /^(references?|credits?|acknowledg|for more information|workarounds?|related|timeline|resources)/i;

const MARKUP = /\[(?=[^[\]]{0,200}\]\()|\]\([^()\s]{0,300}\)|<?https?:\/\/\S+|[`*]/g;

/** What follows belongs to another advisory. */
const ANOTHER_FAULT = /\b(?:may|can|could) be chained with\b[^.\n]*/gi;

/** Ends just before a phrase that the text denies: "does not lead to", "rather than", "is no". */
const DENIAL =
  /\b(?:(?:is|are|was) (?:not|no)|(?:not|n't|never) (?:allow|permit|lead|cause|result|enable|grant|provide|involve|consume|affect|vulnerable|possible)\w*|rather than|prevents|unlike|instead of|(?<!is )no (?:known|direct|evidence of))\b[^.,;:]{0,25}$/i;

export class Reading {
  readonly title: string;
  readonly cwes: string[];
  readonly #details: string;
  #prose: string | undefined;

  constructor({ title, details, cwes }: Wording) {
    this.title = title.slice(0, 500);
    this.#details = details;
    this.cwes = cwes;
  }

  get prose(): string {
    return (this.#prose ??= markedProseOf(this.#details)
      .replace(MARKUP, '')
      .replace(ANOTHER_FAULT, '')
      .replace(/[ \t]{2,}/g, ' '));
  }

  inTitle(pattern: RegExp): Evidence | undefined {
    return affirmed(pattern, this.title) ? { field: 'title', quote: this.title } : undefined;
  }

  inCwes(numbers: readonly number[]): Evidence | undefined {
    const quote = this.cwes.find((cwe) => numbers.includes(Number(cwe.slice('CWE-'.length))));
    return quote === undefined ? undefined : { field: 'cwe', quote };
  }

  /** The first mention, and how far into the text it stands. */
  inDetails(pattern: RegExp): { evidence: Evidence; offset: number } | undefined {
    const match = affirmed(pattern, this.prose);
    return match && { evidence: { field: 'details', quote: quoteAround(this.prose, match) }, offset: match.index };
  }
}

/** One pattern from many, each of which starts at a word. A space also stands for a hyphen, and `~` for a few words. */
export function anyOf(...phrases: string[]): RegExp {
  const source = phrases.join('|').replaceAll(' ~ ', '\\b(?:[^.\\n]|\\.\\S){0,60}?\\b').replaceAll(' ', '[ \\xa0-]');
  return new RegExp(`\\b(?:${source})`, 'gi');
}

function affirmed(pattern: RegExp, text: string): RegExpExecArray | undefined {
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text));) {
    if (!DENIAL.test(text.slice(Math.max(0, match.index - 50), match.index))) return match;
  }
  return undefined;
}

/** Markdown without its code blocks and off-topic sections: one paragraph or item a line. */
export function markedProseOf(markdown: string): string {
  let isCode = false;
  let isOffTopic = false;
  let prose = '';
  for (const line of markdown
    .slice(0, MOST_CHARACTERS)
    .split('\n')
    .map((each) => each.trim())) {
    if (/^(```|~~~)[^`]*$/.test(line)) isCode = !isCode;
    else if (isCode) continue;
    else if (line.startsWith('#')) {
      const heading = line.replace(/^[#*\s]+/, '');
      isOffTopic = OFF_TOPIC.test(heading);
      prose += `\n${heading}\n`;
    } else if (!isOffTopic) prose += /^($|[-*+|] |\d+\. )/.test(line) ? `\n${line}` : ` ${line}`;
  }
  return prose;
}

/** The match within its sentence, cut at whole words where the sentence is long. */
function quoteAround(text: string, { index, 0: phrase }: RegExpExecArray): string {
  const before =
    text
      .slice(Math.max(0, index - QUOTE_CONTEXT), index)
      .split(/\n|\. /)
      .at(-1) ?? '';
  const [after = ''] = text.slice(index + phrase.length, index + phrase.length + QUOTE_CONTEXT).split(/\n|(?<=\.) /);
  const start = before.length < QUOTE_CONTEXT ? before : `…${before.slice(before.indexOf(' ') + 1)}`;
  const end = after.length < QUOTE_CONTEXT ? after : `${after.slice(0, after.lastIndexOf(' '))}…`;
  return (start + phrase + end).trim();
}
