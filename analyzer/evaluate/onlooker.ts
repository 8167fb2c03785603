import type { Machine } from './machine.js';
import type { Call, LibraryCall, Obj, Unknown, Value } from './values.js';

/** Is told what an evaluation does, for triage. */
export interface Onlooker {
  /** Round each call of a library's value. It must call `run` once, and give its result. */
  calls?(m: Machine, callee: Unknown, call: Call, run: () => Value): Value;
  /** A call of a string's or a regex's method that a rule watches. */
  watches?(m: Machine, call: LibraryCall): void;
  /** A framework makes a value for the running request. */
  hands?(m: Machine, value: Unknown): void;
  /** A function's body is about to run. */
  enters?(m: Machine, call: Call): void;
  /** Round each call of a function that has code. It may give a value in place of running it. */
  invokes?(m: Machine, closure: Obj, call: Call, run: () => Value): Value;
}
