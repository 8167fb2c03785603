import { ALWAYS, at, NO_LOOP, THIS, UNDEFINED } from '../ir.js';
import type { FunctionIr, Guard, Guarded, GuardId, Instruction, Operation, Primitive, ValueId } from '../ir.js';
import type { BundleScope } from './bundles.js';
import type { ts } from './typescript.js';
import { Variables } from './variables.js';
import type { Changes, Scope } from './variables.js';

/** The file being lowered. */
export interface Unit {
  source: ts.SourceFile;
  functions: FunctionIr[];
  spans: number[][];
  /** How many expressions and statements are open. */
  depth: number;
  bundle?: BundleScope;
}

/** The stretch of source that an instruction stands for. */
export type Focus = Pick<ts.Node, 'getStart' | 'end'>;

export interface Callee {
  name: string;
  callee: ValueId;
  receiver: ValueId | undefined;
  /** The called name, where a finding sits. */
  focus: Focus;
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

const MAX_DEPTH = 1000;

const START: Instruction = { op: 'const', value: undefined, guard: ALWAYS, loop: NO_LOOP };
const NO_CONDITION: Guard = { kind: 'always' };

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
  private readonly spans = [0, 0];

  constructor(
    readonly unit: Unit,
    name: string,
    readonly parent?: Builder,
    outerScope?: Scope,
  ) {
    this.fn = {
      name,
      params: [],
      paramIds: [UNDEFINED],
      code: [START],
      guards: [NO_CONDITION],
      returns: [],
      isClass: false,
      directives: [],
    };
    this.id = unit.functions.push(this.fn) - 1;
    unit.spans.push(this.spans);
    this.variables = new Variables(this, outerScope);
  }

  /** The commonest operations have methods of their own, which make each instruction whole and of one shape. */
  emit(operation: Operation, node?: Focus): ValueId {
    const instruction = operation as Instruction;
    instruction.guard = this.guard;
    instruction.loop = this.loop;
    return this.add(instruction, node);
  }

  /** Where the stack ends depends on what V8 has compiled by then, so lowering stops at a depth of its own. */
  descend(): void {
    if (++this.unit.depth > MAX_DEPTH) throw new RangeError('too deep');
  }

  instruction(value: ValueId): Instruction {
    return at(this.fn.code, value);
  }

  constant(value: Primitive, node?: ts.Node): ValueId {
    return value === undefined ? UNDEFINED : this.add({ op: 'const', value, guard: this.guard, loop: this.loop }, node);
  }

  load(object: ValueId, key: string, node?: ts.Node): ValueId {
    return this.variables.storedAt(object, key) ?? this.loadAfresh(object, key, undefined, node);
  }

  loadAfresh(object: ValueId, key: string, index: ValueId | undefined, node?: ts.Node): ValueId {
    return this.add({ op: 'load', object, key, index, guard: this.guard, loop: this.loop }, node);
  }

  store(object: ValueId, key: string, value: ValueId, node?: ts.Node, index?: ValueId): void {
    this.add({ op: 'store', object, key, value, index, guard: this.guard, loop: this.loop }, node);
  }

  call({ name, callee, receiver, focus }: Callee, args: ValueId[], spreadAt?: number, isNew?: true): ValueId {
    const { guard, loop } = this;
    return this.add({ op: 'call', name, callee, receiver, args, spreadAt, isNew, guard, loop }, focus);
  }

  phi(inputs: Guarded[], node?: ts.Node): ValueId {
    return this.add({ op: 'phi', inputs, guard: this.guard, loop: this.loop }, node);
  }

  param(index: number, name: string, node: ts.Node): ValueId {
    const id = this.add({ op: 'param', index, name, guard: this.guard, loop: this.loop }, node);
    const { paramIds } = this.fn;
    while (paramIds.length < index - THIS) paramIds.push(UNDEFINED);
    return (paramIds[index - THIS] = id);
  }

  assume(kind: 'truthy' | 'falsy' | 'returned', test: ValueId): void {
    this.addGuard({ kind, parent: this.guard, test });
  }

  finishWith(value: ValueId): void {
    const { fn, guard, yields } = this;
    if (!this.dead) fn.returns.push({ value, guard });
    if (!this.dead && yields !== undefined) fn.returns.push({ value: yields, guard });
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
    const { 0: first, 1: second } = branches;
    if (!first) this.dead = true;
    else if (!second) this.guard = first.guard;
    else if (branches.every(({ guard }) => guard !== fork.guard))
      this.addGuard({ kind: 'either', parent: fork.guard, branches: branches.map(({ guard }) => guard) });
  }

  private add(instruction: Instruction, node?: Focus): ValueId {
    this.spans.push(node?.getStart(this.unit.source) ?? 0, node?.end ?? 0);
    return this.fn.code.push(instruction) - 1;
  }

  private addGuard(guard: Guard): void {
    this.guard = this.fn.guards.push(guard) - 1;
  }
}
