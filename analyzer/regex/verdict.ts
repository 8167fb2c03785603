import type { SlowInput } from '../result.js';
import type { Alphabet } from './alphabet.js';

export interface RegexQuestion {
  source: string;
  flags: string;
  /** Run again after each match, as a global replace or match, `matchAll` and `split` do. */
  repeated: boolean;
  /** The characters that the subject can hold. */
  alphabet: Alphabet;
}

/** Passes through `steps` at `pumps`, and rises as a power of the pumps or by a factor with each. */
export type Curve = { pumps: number; steps: number } & ({ power: number } | { factor: number });

export interface Growth {
  degree: number | 'exponential';
  /** The slow input is `fixedLength + pumps * pumpLength` characters long. */
  fixedLength: number;
  pumpLength: number;
  /** The work is the lowest of these. A counted repeat such as `{1,256}` makes a steep curve give way to a flat one. */
  curves: Curve[];
}

export interface SlowVerdict extends Growth {
  kind: 'slow';
  slowInput: SlowInput;
}

export interface UndecidedVerdict {
  kind: 'undecided';
  reason: string;
  /** It says nothing about the pattern, so nothing that rests on it may be kept. */
  isPassing?: true;
}

export type Verdict = { kind: 'linear' } | UndecidedVerdict | SlowVerdict;

export interface Judge {
  judge(question: RegexQuestion): Promise<Verdict>;
}
