/**
 * The intermediate representation: what is left of a file once syntax is gone. It is plain data, with integer ids.
 * A function is a flat list of instructions in SSA form. There is no control-flow graph: each instruction names the
 * conditions that held when it ran (its guard) and the loop around it, which is all that later stages ask.
 */

/** An instruction's index in its function, and so the value that it makes. */
export type ValueId = number;
export type GuardId = number;

/** Every function starts with the constant `undefined` and the guard that always holds. */
export const UNDEFINED: ValueId = 0;
export const ALWAYS: GuardId = 0;
export const NO_LOOP: ValueId = -1;
/** The parameter index of `this`. */
export const THIS = -1;

/** Stands for a field whose name is computed, and for an element of an array or a stream. */
export const ELEMENT = '[]';
/** Stands for the names of an object's fields. */
export const KEY = '{}';

export type Primitive = string | number | boolean | null | undefined;

export interface Guarded {
  value: ValueId;
  guard: GuardId;
}

export type Guard =
  | { kind: 'always' }
  /** `returned`: the call `test` came back without throwing. */
  | { kind: 'truthy' | 'falsy' | 'returned'; parent: GuardId; test: ValueId }
  | { kind: 'either'; parent: GuardId; branches: GuardId[] };

export type Operation =
  | { op: 'const'; value: Primitive }
  | { op: 'regex'; source: string; flags: string }
  | { op: 'param'; index: number; name: string }
  /** A rest parameter, or `arguments`. */
  | { op: 'rest'; from: number }
  | { op: 'global'; name: string }
  | { op: 'import'; specifier: string; wantsDefault: boolean }
  /** A captured variable: its `value` in the parent when the closure was made, or what was put in its cell since. */
  | { op: 'outer'; name: string; value: ValueId; parentGuard: GuardId; depth: number; cell: ValueId }
  | { op: 'cell' }
  /** Writes the cell of the function `depth` levels out. */
  | { op: 'assign'; depth: number; cell: ValueId; value: ValueId }
  | { op: 'function'; id: number }
  | { op: 'object'; isArray: boolean }
  | { op: 'load'; object: ValueId; key: string; index?: ValueId }
  | { op: 'store'; object: ValueId; key: string; value: ValueId; index?: ValueId }
  /** `isOneField` marks `target[name] = source[name]`. */
  | { op: 'spread'; object: ValueId; source: ValueId; except: string[]; isOneField?: true }
  | { op: 'inherit'; object: ValueId; parent: ValueId }
  | { op: 'call'; name: string; callee: ValueId; receiver?: ValueId; args: ValueId[]; spreadAt?: number; isNew?: true }
  /** `+` and templates. `appends` marks `text += more`. */
  | { op: 'concat'; parts: ValueId[]; appends?: true }
  | { op: 'binary'; operator: string; left: ValueId; right: ValueId }
  | { op: 'unary'; operator: string; operand: ValueId }
  | { op: 'phi'; inputs: Guarded[] }
  | { op: 'await'; value: ValueId }
  /** Runs while `test` holds, or once for each item of `over`. `exits` are the guards of its breaks and returns. */
  | { op: 'loop'; test?: ValueId; over?: ValueId; awaits?: true; exits: GuardId[] }
  /** A type annotation that names a value, as dependency injection reads it. */
  | { op: 'typed'; value: ValueId; type: ValueId }
  | { op: 'decorate'; decorator: ValueId; owner: ValueId; member?: string; method?: ValueId; param?: number };

export type Instruction = Operation & { guard: GuardId; loop: ValueId };

export type InstructionOf<Op extends Operation['op']> = Extract<Instruction, { op: Op }>;

export interface FunctionIr {
  name: string;
  /** Names of the declared parameters; empty for a destructured one. */
  params: string[];
  /** Where each parameter's value is made, by its index less `THIS`; `UNDEFINED` where it is not. */
  paramIds: ValueId[];
  code: Instruction[];
  guards: Guard[];
  returns: Guarded[];
  isClass: boolean;
  /** Such as `use server`. */
  directives: string[];
}

export interface ModuleIr {
  /** The first is the file's top level. */
  functions: FunctionIr[];
  isEsm: boolean;
}

export interface IgnoreComment {
  rules: string[];
  reason: string;
  line: number;
  /** The line that it silences. */
  target: number;
}

/** Positions stand beside the IR, so that an edit which only moves code leaves the IR as it was. */
export interface Layout {
  /** By function: the start and end offset of each instruction in turn. */
  spans: number[][];
  lineStarts: readonly number[];
  ignores: IgnoreComment[];
}

export interface LoweredFile {
  ir: ModuleIr;
  layout: Layout;
  syntaxError?: string;
}

/** Indexes a list by an id that the IR guarantees to be in range. */
export const at = <T>(list: readonly T[], id: number): T => list[id] as T;
