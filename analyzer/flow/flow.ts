import { MAX_DOUBT } from '../models/limit.js';
import type { Tag } from '../models/limit.js';
import type { Site } from '../project/site.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import type { Alphabet } from '../regex/alphabet.js';
import { Path } from './path.js';

/** What happens to input between some point and the sink. */
export interface Flow {
  maxLength: number;
  maxCount: number;
  maxValue: number;
  alphabet: Alphabet;
  /** The check or cut that sets the tightest bound. */
  boundAt?: Site;
  /** It is decompressed, so bounds from before that mean nothing. */
  expanded: boolean;
  /** It is decoded, so the characters that it could hold before mean nothing. */
  decoded: boolean;
  /** Pieces of it are put together, as a stream's chunks are. */
  gathered: boolean;
  /** How many times an element or a key is taken out of a collection, less the times that one is put in. */
  picks: number;
  /** Guesses made on the way. Each lowers the confidence by a level. */
  doubt: number;
  /** The fields that are read from it once it is parsed. */
  fields?: readonly string[];
  /** What a sink that reads it whole is given: a string, what a parser made of one, or what a check has found an array. */
  form?: 'text' | 'tree' | 'list';
  /** What the sink's text is known to start with; `''` once it has been changed, so that earlier checks say nothing. */
  prefix?: string;
  /** What the branches on the way have found the fields beside it to be. */
  tags: readonly Tag[];
  /** Where the stream that it comes from is cut off. `bytes` is NaN for a setting that cannot be read. */
  streamLimit?: { bytes: number; site: Site | undefined };
}

export const UNCHANGED: Flow = {
  maxLength: Infinity,
  maxCount: Infinity,
  maxValue: Infinity,
  alphabet: ANY_CHARACTER,
  boundAt: undefined,
  expanded: false,
  decoded: false,
  gathered: false,
  picks: 0,
  doubt: 0,
  fields: undefined,
  form: undefined,
  prefix: undefined,
  tags: [],
  streamLimit: undefined,
};

const MAX_PICKS = 2;

const isSubset = <T>(some: readonly T[], all: readonly T[]): boolean =>
  some.length === 0 || some.every((one) => all.includes(one));

const union = <T>(kept: readonly T[], added: readonly T[]): readonly T[] =>
  isSubset(added, kept) ? kept : [...new Set([...kept, ...added])];

export const flowOf = (changes: Partial<Flow>): Flow => ({ ...UNCHANGED, ...changes });

/** The flow of `changes` and then `later`. */
export const precede = (later: Flow, changes: Partial<Flow> | undefined): Flow =>
  changes ? after(flowOf(changes), later) : later;

/** As `precede`, for the steps that the search takes by the million: it reads only flows that are whole. */
export function after(earlier: Flow, later: Flow): Flow {
  if (earlier === UNCHANGED) return later;
  const maxLength = later.expanded ? later.maxLength : Math.min(later.maxLength, earlier.maxLength);
  const maxCount = later.expanded ? later.maxCount : Math.min(later.maxCount, earlier.maxCount);
  const maxValue = Math.min(later.maxValue, earlier.maxValue);
  const isTighter = maxLength < later.maxLength || maxCount < later.maxCount || maxValue < later.maxValue;
  return {
    maxLength,
    maxCount,
    maxValue,
    alphabet: later.decoded || earlier.alphabet === ANY_CHARACTER ? later.alphabet : later.alphabet & earlier.alphabet,
    boundAt: isTighter ? earlier.boundAt : later.boundAt,
    expanded: later.expanded || earlier.expanded,
    decoded: later.decoded || earlier.decoded,
    gathered: later.gathered || earlier.gathered,
    picks: Math.max(-MAX_PICKS, Math.min(MAX_PICKS, later.picks + earlier.picks)),
    doubt: Math.min(MAX_DOUBT, later.doubt + earlier.doubt),
    fields: earlier.fields ?? later.fields,
    form: later.form ?? earlier.form,
    prefix: later.prefix ?? earlier.prefix,
    tags: union(later.tags, earlier.tags),
    streamLimit: earlier.streamLimit ?? later.streamLimit,
  };
}

/** Whether whatever `b` lets through, `a` does too, and as surely. */
export const subsumes = (a: Flow, b: Flow): boolean =>
  a === b ||
  (a.maxLength >= b.maxLength &&
    a.maxCount >= b.maxCount &&
    a.maxValue >= b.maxValue &&
    a.doubt <= b.doubt &&
    a.picks <= b.picks &&
    a.expanded >= b.expanded &&
    a.decoded >= b.decoded &&
    a.gathered >= b.gathered &&
    (!a.form || a.form === 'tree' || a.form === b.form) &&
    (!a.prefix || a.prefix === b.prefix) &&
    isSubset(a.tags, b.tags) &&
    (!a.streamLimit || a.streamLimit.site === b.streamLimit?.site) &&
    (a.alphabet === b.alphabet || (a.alphabet & b.alphabet) === b.alphabet));

/** Only a sink that reads a value whole, with all that is in it, cares what form it has. */
export const asForm = (form: Flow['form'], path: Path): Partial<Flow> | undefined =>
  path === Path.DEEP ? { form } : undefined;
