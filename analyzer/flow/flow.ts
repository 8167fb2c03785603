import type { Invocation, Site } from '../link/graph.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import type { Alphabet } from '../regex/alphabet.js';
import type { Choice } from './choices.js';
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
  /** It is kept on the request's own objects, so it stays on one lifeline. */
  perRequest: boolean;
  /** How many times an element is taken out of a collection, less the times that one is put in. */
  picks: number;
  /** Guesses made on the way. Each lowers the confidence by a level. */
  doubt: number;
  /** How many times it passes from one function to another through a shared object. */
  hops: number;
  /** The fields that are read from it once it is parsed. */
  fields?: readonly string[];
  /** What a sink that reads it whole is given: a string, or what a parser made of one. */
  form?: 'text' | 'tree';
  /** What the branches on the way have found the fields beside it to be. */
  choices: readonly Choice[];
  /** Where it enters one route's callback from code that routes share. */
  dispatches: readonly Invocation[];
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
  perRequest: false,
  picks: 0,
  doubt: 0,
  hops: 0,
  fields: undefined,
  form: undefined,
  choices: [],
  dispatches: [],
};

export const MAX_DOUBT = 2;
const MAX_PICKS = 2;
/** Each one keeps ways apart that would otherwise be searched as one. */
const MAX_CONDITIONS = 3;

const isSubset = <T>(some: readonly T[], all: readonly T[]): boolean =>
  some.length === 0 || some.every((one) => all.includes(one));

const union = <T>(kept: readonly T[], added: readonly T[]): readonly T[] =>
  isSubset(added, kept) ? kept : [...new Set([...kept, ...added])].slice(0, MAX_CONDITIONS);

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
    perRequest: later.perRequest || earlier.perRequest,
    picks: Math.max(-MAX_PICKS, Math.min(MAX_PICKS, later.picks + earlier.picks)),
    doubt: Math.min(MAX_DOUBT, later.doubt + earlier.doubt),
    hops: later.hops + earlier.hops,
    fields: earlier.fields ?? later.fields,
    form: later.form ?? earlier.form,
    choices: union(later.choices, earlier.choices),
    dispatches: union(later.dispatches, earlier.dispatches),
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
    a.perRequest <= b.perRequest &&
    (a.form !== 'text' || b.form === 'text') &&
    isSubset(a.choices, b.choices) &&
    isSubset(a.dispatches, b.dispatches) &&
    (a.alphabet === b.alphabet || (a.alphabet & b.alphabet) === b.alphabet));

/** Only a sink that reads a value whole, with all that is in it, cares what form it has. */
export const asForm = (form: Flow['form'], path: Path): Partial<Flow> | undefined =>
  path === Path.DEEP ? { form } : undefined;
