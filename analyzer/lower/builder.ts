import { OWN_EXPORTS } from '../ir.js';
import type { FunctionIr, Node, Primitive, Variable } from '../ir.js';
import type { ts } from '../typescript.js';

/** The file being lowered. */
export interface Unit {
  source: ts.SourceFile;
  functions: FunctionIr[];
  spans: number[][];
  /** How many expressions and statements are open. */
  depth: number;
  imports: Set<string>;
  globals: Set<string>;
  assigned: Set<string>;
}

/** The stretch of source that a node stands for. */
export type Focus = Pick<ts.Node, 'getStart' | 'end'>;

export interface Binding {
  name: string;
  owner: Builder;
  index: number;
  /** It belongs to the file's top level, and so is the same for every closure. */
  isTop: boolean;
  isCaptured: boolean;
  isUsed: boolean;
  /** For an import: how to get at it without importing it. */
  imported?: Node;
}

interface Scope {
  parent: Scope | undefined;
  /** Most blocks declare nothing. */
  names: Map<string, Binding> | undefined;
  /** Set on a function's outermost scope, if it has a `this` of its own. */
  receiverOf: Builder | undefined;
}

/** A statement that `break` or `continue` can name. Its labels are made when a jump needs them. */
export interface JumpTarget {
  kind: 'loop' | 'switch' | 'block';
  name: string | undefined;
  breaks?: number;
  continues?: number;
  awaits?: true;
}

const MAX_DEPTH = 1000;
const IMPLICIT: Record<string, 'self' | 'arguments' | 'newTarget'> = Object.assign(Object.create(null), {
  this: 'self',
  arguments: 'arguments',
  'new.target': 'newTarget',
});

export const UNDEFINED: Node = { op: 'const', value: undefined };
export const constant = (value: Primitive): Node => ({ op: 'const', value });
export const sequence = (items: Node[]): Node =>
  items.length > 1 ? { op: 'block', items, fresh: [] } : (items[0] ?? UNDEFINED);

/** Collects one function, and turns the names in it into variables. */
export class Builder {
  readonly id: number;
  readonly fn: FunctionIr;
  readonly targets: JumpTarget[] = [];
  private scope: Scope;
  private variables = 0;
  private labels = 0;
  private readonly spans: number[] = [];
  private readonly captures = new Map<Binding, number>();

  constructor(
    readonly unit: Unit,
    name: string,
    kind: FunctionIr['kind'],
    focus?: Focus,
    readonly parent?: Builder,
  ) {
    this.fn = {
      name,
      parent: parent?.id ?? -1,
      kind,
      isAsync: false,
      isGenerator: false,
      params: [],
      rest: undefined,
      self: undefined,
      arguments: undefined,
      newTarget: undefined,
      captures: [],
      captured: [],
      shared: [],
      types: [],
      body: UNDEFINED,
      directives: [],
    };
    this.id = unit.functions.push(this.fn) - 1;
    unit.spans.push(this.spans);
    this.place(focus);
    this.scope = { parent: parent?.scope, names: undefined, receiverOf: kind === 'arrow' ? undefined : this };
  }

  place(focus: Focus | undefined): number {
    return this.spans.push(focus?.getStart(this.unit.source) ?? 0, focus?.end ?? 0) / 2 - 1;
  }

  /** Where the stack ends depends on what V8 has compiled by then, so lowering stops at a depth of its own. */
  descend(): void {
    if (++this.unit.depth > MAX_DEPTH) throw new RangeError('too deep');
  }

  label(): number {
    return this.labels++;
  }

  declare(name: string, scope = this.scope): Binding {
    const names = (scope.names ??= new Map<string, Binding>());
    let binding = names.get(name);
    if (!binding) {
      const isTop = scope.parent === undefined;
      binding = { name, owner: this, index: this.variables++, isTop, isCaptured: false, isUsed: false };
      names.set(name, binding);
    }
    return binding;
  }

  temporary(): Variable {
    return { op: 'local', index: this.variables++, name: '' };
  }

  lookUp(name: string): Binding | undefined {
    for (let scope: Scope | undefined = this.scope; scope; scope = scope.parent) {
      const binding = scope.names?.get(name);
      if (binding) return binding;
      const role = scope.receiverOf && IMPLICIT[name];
      if (!role || !scope.receiverOf) continue;
      const implicit = scope.receiverOf.declare(name, scope);
      scope.receiverOf.fn[role] = implicit.index;
      return implicit;
    }
    return undefined;
  }

  read(name: string): Node {
    const binding = this.lookUp(name);
    if (binding) return this.variableFor(binding);
    if (name === 'undefined') return UNDEFINED;
    this.unit.globals.add(name);
    return { op: 'global', name };
  }

  write(name: string, value: Node, declares: boolean, focus: Focus): Node {
    const binding = this.lookUp(name);
    if (!binding && name === 'exports')
      return { op: 'store', object: { op: 'global', name: 'module' }, key: OWN_EXPORTS, value, at: this.place(focus) };
    if (!binding) return { op: 'store', object: this.read('globalThis'), key: name, value, at: this.place(focus) };
    const { owner, index } = binding;
    if (owner !== this && !owner.fn.shared.includes(index)) owner.fn.shared.push(index);
    return { op: 'assign', target: this.variableFor(binding), value, declares };
  }

  variableFor(binding: Binding): Variable {
    const { name, owner, index, isTop } = binding;
    binding.isUsed = true;
    if (isTop) return { op: 'top', index, name };
    if (owner === this || !this.parent) return { op: 'local', index, name };
    let capture = this.captures.get(binding);
    if (capture === undefined) {
      if (!binding.isCaptured) owner.fn.captured.push(index);
      binding.isCaptured = true;
      capture = this.fn.captures.push(this.parent.variableFor(binding)) - 1;
      this.captures.set(binding, capture);
    }
    return { op: 'captured', index: capture, name };
  }

  /** Lowers in a scope of its own, and also gives the variables of that scope that closures have captured. */
  inScope<T>(lower: () => T): [lowered: T, fresh: number[]] {
    const outer = this.scope;
    const inner = (this.scope = { parent: outer, names: undefined as Scope['names'], receiverOf: undefined });
    const lowered = lower();
    this.scope = outer;
    const fresh: number[] = [];
    inner.names?.forEach(({ isCaptured, index }) => isCaptured && fresh.push(index));
    return [lowered, fresh];
  }

  block(lower: () => Node[]): Node {
    const [items, fresh] = this.inScope(lower);
    return fresh.length > 0 ? { op: 'block', items, fresh } : sequence(items);
  }

  /** Evaluates `value` once, for code that needs it several times. */
  keeping(value: Node, use: (kept: Node) => Node[]): Node {
    if (value.op === 'const' || (value.op === 'local' && (value.name === '' || value.name === 'this')))
      return sequence(use(value));
    const target = this.temporary();
    return sequence([{ op: 'assign', target, value, declares: true }, ...use(target)]);
  }
}
