/** What the analyzer needs of a rule. It is handed these, and knows none of them. */
import type { SetLimit } from '../evaluate/limits.js';
import { accessUnder } from '../flow/context.js';
import type { Input } from '../flow/inputs.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { ApiPath, Row } from '../models/row.js';
import type { Site } from '../project/site.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import type { Judge } from '../regex/verdict.js';
import type { Handler, InputSource, Level, RegexDetail, Step, Witness } from '../result.js';
import type { Program } from './program.js';
import type { Visit } from './visits.js';

/** A library function that a rule looks at. Rules add the fields that say how. */
export interface Sink {
  api: ApiPath;
  /** Its calls matter even where they are given no input. */
  needsNoInput?: true;
  /** As a row's. */
  isBesideCode?: true;
}

export interface Context {
  program: Program;
  regexes: Judge;
  /** The assumed size of an argument to a library's export. */
  argumentBytes: number;
  /** Whether low findings will be shown, and so are worth extra work. */
  wantsLow: boolean;
}

export interface Detector {
  id: string;
  sinks: readonly Sink[];
  /** What else the interpreter must know of those libraries. */
  rows?: readonly Row[];
  /** Whether a finding on a library's export can be more than low. */
  concernsLibraries?: boolean;
  detect(context: Context): Iterable<Stall> | Promise<Iterable<Stall>>;
}

/** A step that is placed only when it is reported, since an edit may move it before then. */
export interface PendingStep {
  site: Site;
  note: string;
}

/** One way in which one site can hold a handler. Those at the same place become one finding. */
export interface Stall {
  site: Site;
  handler: Handler;
  /** How a lifeline gets there: with its input, or just by calls. None for a setting, or for unreached code. */
  cause?: Input | Visit;
  /** The worst stall; `Infinity` if nothing ends it. */
  ms: number;
  /** Set where no arithmetic applies; `ms` is then nominal. */
  heldUntil?: string;
  /** Bounds on the severity that `ms` would give. */
  atLeast?: Level;
  atMost?: Level;
  growth: string;
  /** The stall at each size of input, if its size is what sets the cost. */
  msAt?: (bytes: number) => number;
  /** What is wrong, as a clause: "`JSON.parse` takes time in proportion to its input". */
  problem: string;
  /** Instead of the usual sentence about one request, which then goes on with `problem`. */
  headline?: string;
  advice: string;
  doubt?: number;
  related?: (PendingStep | Step)[];
  /** Where the one change goes that mends it, if not at its site: a regex's definition, say. */
  mendedAt?: Site;
  regex?: RegexDetail;
  witness?: Witness;
  /** On a library's export: it is no mere suspect, nor what the caller has asked for, so it can be more than low. */
  isProven?: boolean;
}

export interface Detected {
  detector: Detector;
  /** Its place in the list of rules. Of two that are equally severe at one place, the earlier is reported. */
  rank: number;
  stall: Stall;
}

export const isInput = (cause: Stall['cause']): cause is Input => cause !== undefined && 'bytes' in cause;

/** Input that gets to a site with no code in between, as a body gets to its parser. */
export function directInput(
  lifeline: Lifeline,
  bytes: number,
  limitedBy: string,
  source: Pick<InputSource, 'part' | 'path' | 'format'>,
  parser?: SetLimit,
): Input {
  const maxBytes = Number.isFinite(bytes) ? bytes : null;
  const unchecked = {
    maxCount: Infinity,
    maxValue: Infinity,
    alphabet: ANY_CHARACTER,
    picks: 0,
    doubt: 0,
    isDecoded: false,
  };
  const context = { access: accessUnder(lifeline.parsedUnder?.get(parser?.call)), timeoutMs: Infinity };
  return {
    ...unchecked,
    admittedAt: parser?.site,
    context,
    lifeline,
    bytes,
    limitedBy,
    source: { ...source, maxBytes },
    trace: () => [],
  };
}
