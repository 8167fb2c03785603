import { UNDEFINED } from '../ir.js';
import type { Instruction, ValueId } from '../ir.js';
import type { Branch, Builder } from './builder.js';
import type { ts } from './typescript.js';

/** One function's view of a variable: the value that it holds at the point being lowered. */
export class Slot {
  value?: ValueId;
  /** What it holds on a path with no write. */
  initial?: ValueId;
  /** The last value that already takes in what other functions write. */
  merged?: ValueId;
  outOfScope = false;

  constructor(initial?: ValueId, merged?: ValueId) {
    this.initial = initial;
    this.merged = merged;
  }
}

export class Variable extends Slot {
  /** Made when a closure first captures the variable. It holds the writes from then on. */
  cell?: ValueId;
  writers?: Set<Builder>;
  /** Makes the initial value at first use. */
  lazily?: () => ValueId;

  constructor(
    readonly name: string,
    readonly owner: Builder,
  ) {
    super();
  }
}

export interface Scope {
  parent?: Scope;
  /** Most blocks declare nothing. */
  names?: Map<string, Variable>;
}

export type Changes = ReadonlyMap<Slot, ValueId>;

const NO_CHANGES: Changes = new Map();

/** Turns variables into SSA values. Writes go in a journal, so a branch costs what it changes and no more. */
export class Variables {
  scope: Scope;
  /** Bodies of function declarations that have been used, and wait to be lowered. */
  readonly pendingBodies: (() => void)[] = [];
  private readonly journal: { slot: Slot; before?: ValueId }[] = [];
  private readonly captures = new Map<Variable, Slot>();
  private readonly fields = new Map<string, Slot>();
  private readonly globals = new Map<string, ValueId>();
  private draining = false;

  constructor(
    private readonly builder: Builder,
    outerScope?: Scope,
  ) {
    this.scope = { parent: outerScope, names: undefined };
  }

  declare(name: string): Variable {
    const names = (this.scope.names ??= new Map<string, Variable>());
    let variable = names.get(name);
    if (!variable) names.set(name, (variable = new Variable(name, this.builder)));
    return variable;
  }

  lookUp(name: string): Variable | undefined {
    for (let scope: Scope | undefined = this.scope; scope; scope = scope.parent) {
      const variable = scope.names?.get(name);
      if (variable) return variable;
    }
    return undefined;
  }

  inBlock(lower: () => void): void {
    const outer = this.scope;
    this.scope = { parent: outer, names: undefined };
    lower();
    this.scope.names?.forEach((variable) => (variable.outOfScope = true));
    this.scope = outer;
  }

  read(name: string, node?: ts.Node): ValueId {
    const variable = this.lookUp(name);
    if (!variable) return this.global(name, node);
    const value = this.valueOf(variable);
    this.lowerPendingBodies();
    return value;
  }

  write(name: string, value: ValueId, node?: ts.Node): void {
    const variable = this.lookUp(name);
    if (!variable) return this.builder.store(this.global('globalThis'), name, value, node);
    this.set(this.slotOf(variable), value);
    if (variable.cell === undefined) return;
    (variable.writers ??= new Set()).add(this.builder);
    this.builder.emit({ op: 'assign', depth: this.depthOf(variable), cell: variable.cell, value }, node);
  }

  /** Gives a variable a new value that is no assignment of the program's: a loop's phi. */
  rename(variable: Variable, value: ValueId): Slot {
    const slot = this.slotOf(variable);
    this.set(slot, value);
    return slot;
  }

  valueOf(variable: Variable): ValueId {
    const slot = this.slotOf(variable);
    if (slot === variable && variable.lazily && slot.value === undefined) {
      const make = variable.lazily;
      variable.lazily = undefined;
      slot.initial = make();
    }
    const value = currentOf(slot);
    const { cell, writers, name } = variable;
    const othersWrite = writers && writers.size > (writers.has(this.builder) ? 1 : 0);
    if (cell === undefined || !othersWrite || value === slot.merged) return value;
    const { builder } = this;
    const depth = this.depthOf(variable);
    const written =
      depth === 0 ? cell : builder.emit({ op: 'outer', name, value: UNDEFINED, parentGuard: 0, depth, cell });
    const inputs = [value, written].map((input) => ({ value: input, guard: builder.guard }));
    this.set(slot, (slot.merged = builder.phi(inputs)));
    return slot.merged;
  }

  /** What this function last put in `object.key`, so that `req.body.name = cut(req.body.name)` replaces the input. */
  storedAt(object: ValueId, key: string): ValueId | undefined {
    return this.fields.size === 0 ? undefined : this.fields.get(this.pathOf(object, key))?.value;
  }

  noteStore(object: ValueId, key: string, value: ValueId, node: ts.Node): void {
    const path = this.pathOf(object, key);
    let slot = this.fields.get(path);
    // A placeholder such as `this.text = ''` is there to be filled by other functions, so it hides nothing.
    if (isPlaceholder(this.builder.instruction(value))) {
      if (slot?.initial !== undefined) this.set(slot, slot.initial);
      return;
    }
    if (!slot) this.fields.set(path, (slot = new Slot(this.builder.loadAfresh(object, key, undefined, node))));
    this.set(slot, value);
  }

  /** Queued, not recursive: a file's declarations can call each other in a chain thousands long. */
  lowerPendingBodies(): void {
    if (this.draining) return;
    this.draining = true;
    for (let lower; (lower = this.pendingBodies.pop());) lower();
    this.draining = false;
  }

  mark(): number {
    return this.journal.length;
  }

  changesSince(mark: number): Changes {
    if (mark === this.journal.length) return NO_CHANGES;
    const changes = new Map<Slot, ValueId>();
    for (const { slot } of this.journal.slice(mark)) if (!slot.outOfScope) changes.set(slot, currentOf(slot));
    return changes;
  }

  rewind(mark: number): void {
    for (let write; this.journal.length > mark && (write = this.journal.pop());) write.slot.value = write.before;
  }

  merge(branches: Branch[]): void {
    if (branches.every(({ changes }) => changes.size === 0)) return;
    const changed = new Set<Slot>();
    for (const { changes } of branches) for (const slot of changes.keys()) changed.add(slot);
    for (const slot of changed) {
      const inputs = branches.map(({ changes, guard }) => ({ value: changes.get(slot) ?? currentOf(slot), guard }));
      const first = inputs[0]?.value ?? UNDEFINED;
      this.set(slot, inputs.every(({ value }) => value === first) ? first : this.builder.phi(inputs));
    }
  }

  private set(slot: Slot, value: ValueId): void {
    this.journal.push({ slot, before: slot.value });
    slot.value = value;
  }

  private slotOf(variable: Variable): Slot {
    const { builder } = this;
    if (variable.owner === builder || !builder.parent) return variable;
    let slot = this.captures.get(variable);
    if (!slot) {
      // The parent is paused where it makes this closure, so its state is the one that the closure starts from.
      const value = builder.parent.variables.valueOf(variable);
      const cell = (variable.cell ??= variable.owner.emit({ op: 'cell' }));
      const depth = this.depthOf(variable);
      const parentGuard = builder.parent.guard;
      const initial = builder.emit({ op: 'outer', name: variable.name, value, parentGuard, depth, cell });
      this.captures.set(variable, (slot = new Slot(initial, initial)));
    }
    return slot;
  }

  private depthOf(variable: Variable): number {
    let depth = 0;
    for (let inner = this.builder; inner !== variable.owner && inner.parent; inner = inner.parent) depth++;
    return depth;
  }

  private global(name: string, node?: ts.Node): ValueId {
    if (name === 'undefined') return UNDEFINED;
    let value = this.globals.get(name);
    if (value === undefined) this.globals.set(name, (value = this.builder.emit({ op: 'global', name }, node)));
    return value;
  }

  private pathOf(object: ValueId, key: string): string {
    const base = this.builder.instruction(object);
    return `${base.op === 'load' && base.index === undefined ? this.pathOf(base.object, base.key) : object}.${key}`;
  }
}

export const currentOf = (slot: Slot): ValueId => slot.value ?? slot.initial ?? UNDEFINED;

const isPlaceholder = (made: Instruction): boolean =>
  made.op === 'const' && (!made.value || typeof made.value === 'boolean');
