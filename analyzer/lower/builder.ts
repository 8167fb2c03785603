import { ALWAYS, at, NO_LOOP, UNDEFINED } from '../ir.js';
import type { FunctionIr, Guard, GuardId, Instruction, Operation, Primitive, ValueId } from '../ir.js';
import type { BundleScope } from './bundles.js';
import type { ts } from './typescript.js';
import { Variables } from './variables.js';
import type { Changes, Scope } from './variables.js';

/** The file being lowered. */
export interface Unit {
  source: ts.SourceFile;
  functions: FunctionIr[];
  spans: number[][];
  bundle?: BundleScope;
}

/** Where control flow splits. */
export interface Fork {
  mark: number;
  guard: GuardId;
  dead: boolean;
}

/** The state in which one branch ends. */
export interface Branch {
  changes: Changes;
  guard: GuardId;
}

/** A statement that `break` or `continue` can name. */
export interface JumpTarget {
  kind: 'loop' | 'switch' | 'block';
  label?: string;
  fork: Fork;
  breaks: Branch[];
  continues: Branch[];
}

/** Collects one function's instructions, and keeps track of the conditions under which they run. */
export class Builder {
  readonly id: number;
  readonly fn: FunctionIr;
  readonly variables: Variables;
  readonly targets: JumpTarget[] = [];
  guard: GuardId = ALWAYS;
  loop: ValueId = NO_LOOP;
  /** True after a `return`, `throw` or jump, until another branch joins. */
  dead = false;
  /** The array that stands for what a generator yields. */
  yields?: ValueId;
  private readonly spans: number[] = [];

  constructor(
    readonly unit: Unit,
    name: string,
    readonly parent?: Builder,
    outerScope?: Scope,
  ) {
    this.fn = { name, params: [], code: [], guards: [{ kind: 'always' }], returns: [], isClass: false, directives: [] };
    this.id = unit.functions.push(this.fn) - 1;
    unit.spans.push(this.spans);
    this.variables = new Variables(this, outerScope);
    this.emit({ op: 'const', value: undefined });
  }

  emit(operation: Operation, node?: ts.Node): ValueId {
    const instruction = operation as Instruction;
    instruction.guard = this.guard;
    instruction.loop = this.loop;
    this.spans.push(node?.getStart(this.unit.source) ?? 0, node?.end ?? 0);
    return this.fn.code.push(instruction) - 1;
  }

  instruction(value: ValueId): Instruction {
    return at(this.fn.code, value);
  }

  constant(value: Primitive, node?: ts.Node): ValueId {
    return value === undefined ? UNDEFINED : this.emit({ op: 'const', value }, node);
  }

  load(object: ValueId, key: string, node?: ts.Node): ValueId {
    return this.variables.storedAt(object, key) ?? this.emit({ op: 'load', object, key }, node);
  }

  store(object: ValueId, key: string, value: ValueId, node?: ts.Node): void {
    this.emit({ op: 'store', object, key, value }, node);
  }

  assume(kind: 'truthy' | 'falsy' | 'returned', test: ValueId): void {
    this.addGuard({ kind, parent: this.guard, test });
  }

  finishWith(value: ValueId): void {
    const results = this.yields === undefined ? [value] : [value, this.yields];
    if (!this.dead) this.fn.returns.push(...results.map((result) => ({ value: result, guard: this.guard })));
    this.dead = true;
  }

  fork(): Fork {
    return { mark: this.variables.mark(), guard: this.guard, dead: this.dead };
  }

  /** The branch that has led here from the fork: none if control never gets here. */
  branchSince(fork: Fork): Branch[] {
    return this.dead ? [] : [{ changes: this.variables.changesSince(fork.mark), guard: this.guard }];
  }

  rewind(fork: Fork): void {
    this.variables.rewind(fork.mark);
    this.guard = fork.guard;
    this.dead = fork.dead;
  }

  /** Lowers one branch from the fork, and goes back there. */
  branch(fork: Fork, lower: () => void): Branch[] {
    lower();
    const ends = this.branchSince(fork);
    this.rewind(fork);
    return ends;
  }

  /** Goes on from wherever the branches ended. */
  join(fork: Fork, branches: Branch[]): void {
    this.rewind(fork);
    this.variables.merge(branches);
    const [first, second] = branches;
    if (!first) this.dead = true;
    else if (!second) this.guard = first.guard;
    else if (branches.every(({ guard }) => guard !== fork.guard))
      this.addGuard({ kind: 'either', parent: fork.guard, branches: branches.map(({ guard }) => guard) });
  }

  private addGuard(guard: Guard): void {
    this.guard = this.fn.guards.push(guard) - 1;
  }
}
