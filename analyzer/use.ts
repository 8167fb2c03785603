/**
 * What requests ask of a dependency, and what its code then does. A use says nothing of the project that made it, so
 * its answer holds for every project on the same releases.
 */
import type { Primitive } from './ir.js';
import type { Finding, InputPart, InputSource, Place, Step } from './result.js';

/** A value as a library sees it, such as that of `require('lodash').trim(input)`. */
export type Term =
  | { op: 'constant'; value: Primitive }
  | { op: 'regex'; source: string; flags: string }
  | { op: 'unknown' }
  | { op: 'callback' }
  | { op: 'object'; fields: [string, Term][] }
  | { op: 'array'; items: Term[] }
  | InputTerm
  /** A value of a model's type, such as `express#Request:`. */
  | { op: 'typed'; type: string }
  /** `setup` is what start-up has called on a value, which is `self` there. */
  | { op: 'import'; module: string; setup: Term[] }
  | { op: 'self' }
  | { op: 'get'; of: Term; key: string }
  | { op: 'call'; callee: Term; args: Term[]; isNew: boolean; atStartUp: boolean; setup: Term[] }
  /** Something that came from that library by a way that was not kept. */
  | { op: 'product'; of: Term; isInput: boolean }
  /** A handler that evaluates `body`, in which `parameter` is one of its own. */
  | { op: 'handler'; body: Term; isRoute: boolean }
  | { op: 'parameter'; index: number };

export interface InputTerm {
  op: 'input';
  part: InputPart;
  /** Null if nothing limits it. */
  bytes: number | null;
  limitedBy: string;
  alphabet: string;
  leavesFolder: boolean;
}

export interface Question {
  /** A `call` is made for a request. A `server` is built, and sent requests. A `route` is added, and given a URL. */
  kind: 'call' | 'server' | 'route';
  term: Term;
}

/** A module is named `name@version/path`. */
export interface Use extends Question {
  /** The real folder of each copy that the term imports, by `name@version`. */
  copies: Record<string, string>;
  /** Where the project makes it, and by which requests: the one with the most input first. */
  at: Place;
  requests: { name: string; at: Place; source?: Omit<InputSource, 'lifelineId' | 'at'> }[];
  /** What it is given is not known to be input: a store or unknown code has handed it to the request. */
  isOfStoredData?: boolean;
  /** The way of that input, as far as `at`. */
  trace: Step[];
}

/** What one package asks of its dependencies. Paths are absolute. */
export interface Usage {
  uses: Use[];
  /** The packages that its server-side files import, and among those the ones that its running code does. */
  imported: string[];
  running: string[];
  /** The packages that bring it requests. */
  servers: string[];
  /** The folders of the copies that it imports. */
  folders: string[];
}

/** A function, by its module and its index there. */
export interface FunctionId {
  file: string;
  id: number;
}

export interface Entered extends FunctionId, Pick<Place, 'line'> {
  name: string;
  /** The index of its nearest caller among those entered; -1 if it has none. */
  caller: number;
}

export interface Answer {
  /** The functions that are given input. */
  entered: Entered[];
  /** Each with the function that it lies in. Their lifeline is `REQUEST`. */
  stalls: { finding: Finding; within: FunctionId }[];
  gaps: Gap[];
}

/** Something that was not followed to its end. With no file, it may hide anything. */
export interface Gap {
  reason: string;
  file?: string;
  /** Only this rule's sinks in that file are in doubt. */
  rule?: string;
  /** Or else these functions, by their files, and these packages as a whole, may have been given input unseen. */
  atRisk?: Record<string, number[]>;
  imports?: string[];
}

/** Stands in an answer for the request that asks, and for the project's own code. */
export const REQUEST = '\ue002';
export const CALLER = 'host.js';

/** `name@version` of a module. */
export const copyOf = (module: string): string => /^.[^@]*@[^/]*/.exec(module)?.[0] ?? '';

/** The terms that one is made of. */
export function partsOf(term: Term): Term[] {
  switch (term.op) {
    case 'object':
      return term.fields.map(([, field]) => field);
    case 'array':
      return term.items;
    case 'import':
      return term.setup;
    case 'get':
    case 'product':
      return [term.of];
    case 'call':
      return [term.callee, ...term.args, ...term.setup];
    case 'handler':
      return [term.body];
    default:
      return [];
  }
}

export function termsIn(term: Term): Set<Term> {
  const found = new Set([term]);
  for (const one of found) for (const part of partsOf(one)) found.add(part);
  return found;
}
