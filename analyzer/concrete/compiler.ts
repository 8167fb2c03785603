/** Turns the IR into closures of the analyzer's own, which run it on concrete values and count their steps. */
import type { Code } from '../evaluate/code.js';
import { nameOf } from '../ir.js';
import type { CallNode, Key as KeyNode, Load, Member, Node, NodeOf, Placed, Variable } from '../ir.js';
import { memoized } from '../memoized.js';
import { awaited } from './builtins/promises.js';
import { regexOf } from './builtins/regexes.js';
import { Closure, GOES_ON, RETURNS } from './closures.js';
import type { Compiled, Frame, Run } from './closures.js';
import { compileEach, compileLoop, compileSwitch, compileTry } from './control.js';
import { exportVariable, link } from './loader.js';
import { OUTCOME, Spot } from './meter.js';
import type { Meter } from './meter.js';
import { add, binaryOf, keyOf, ON_A_NUMBER, typeOf } from './operators.js';
import { Accessor, Bytes, Cell, isNullish, List, NONE, Thing, UNSEEN } from './things.js';
import type { Key, Value } from './things.js';
import type { World } from './world.js';

/** What compilers call the helpers that run a generator as an async function. */
const RUNS_AS_ASYNC = /^__(?:awaiter|async)\d*$/;
const HINTS_FROM_A_TABLE = 40;

export type Compile = (code: Code) => Compiled;

export function compilerFor(meter: Meter): Compile {
  const compile: Compile = memoized((code: Code) => {
    const [run, steps] = new Compiler(code, meter, compile).counted(code.ir.body);
    return { run, steps, active: 0 };
  });
  return compile;
}

/** The code computes with a field that is not there. In data that may be so, and anywhere else something is amiss. */
function noteMissing(world: World, holder: Value): void {
  const hasFields = holder instanceof Thing && !(holder instanceof List || holder instanceof Bytes);
  if (hasFields && (!holder.proto || holder.proto === world.prototypeOf('Object'))) return;
  world.meter.misfits++;
  // An instance is half made, or was to be filled in by code that cannot be seen.
  if (hasFields) world.meter.blind++;
}

/** Compiles one function. */
export class Compiler {
  private steps = 0;
  /** The nodes whose values are computed with, and not just tested. */
  private readonly operands = new Set<Node>();

  constructor(
    private readonly code: Code,
    readonly meter: Meter,
    private readonly compile: Compile,
  ) {}

  spotAt(node: Node & Placed): Spot {
    return new Spot(this.code.siteOf(node));
  }

  /** With the steps that it takes whichever way its branches go, for whoever runs it to count. */
  counted(node: Node): [Run, number] {
    const outer = this.steps;
    this.steps = 0;
    const counted: [Run, number] = [this.node(node), this.steps];
    this.steps = outer;
    return counted;
  }

  /** Code that does not always run, and so counts its own steps. */
  branch(node: Node): Run {
    const { meter } = this;
    const [run, steps] = this.counted(node);
    return (frame) => ((meter.steps += steps), run(frame));
  }

  truth(): (value: Value) => boolean {
    const [{ meter }, spot] = [this, new Spot()];
    return (value) => {
      const holds = value === UNSEEN ? meter.guess(spot) : Boolean(value);
      meter.cover(spot, holds ? OUTCOME.truthy : OUTCOME.falsy);
      if (meter.gaps && typeof value === 'number') meter.noteGap(spot, value);
      return holds;
    };
  }

  node(node: Node): Run {
    const { module } = this.code;
    this.steps++;
    switch (node.op) {
      case 'const': {
        const { value } = node;
        return () => value;
      }
      case 'local':
      case 'captured':
      case 'top':
        return this.read(node);
      case 'global':
        return ({ world }) => {
          const own = world.files.global(node.name, module);
          return own === NONE ? world.global(node.name) : own;
        };
      case 'assign': {
        const [value, write] = [this.node(node.value), this.write(node.target)];
        return (frame) => write(frame, value(frame));
      }
      case 'load': {
        // The IR does not say for which instance `super.name` is read.
        if (node.object.op === 'load' && nameOf(node.object.object) === 'super') return () => UNSEEN;
        const [object, load] = [this.node(node.object), this.load(node)];
        return (frame) => load(frame, object(frame));
      }
      case 'store':
        return this.store(node);
      case 'delete': {
        const [object, key] = [this.node(node.object), this.key(node.key)];
        return (frame) => {
          const holder = object(frame);
          if (holder instanceof Thing) holder.remove(key(frame) ?? '');
          return true;
        };
      }
      case 'call':
        return this.call(node);
      case 'function':
        return this.closure(node.id);
      case 'class':
        return this.defineClass(node);
      case 'object':
        return this.object(node);
      case 'array': {
        const items = this.items(node.items);
        return (frame) => frame.world.list(items(frame));
      }
      case 'rest':
        return this.rest(node);
      case 'regex':
        return ({ world }) => regexOf(world, node.source, node.flags);
      case 'concat':
        return this.concat(node);
      case 'binary': {
        if (!/^(?:[=!]=|in)/.test(node.operator)) for (const side of [node.left, node.right]) this.operands.add(side);
        const [left, right] = [this.node(node.left), this.node(node.right)];
        const apply = binaryOf(node.operator, this.spotAt(node));
        return (frame) => apply(frame.world, left(frame), right(frame));
      }
      case 'unary':
        return this.unary(node);
      case 'logical':
        return this.logical(node);
      case 'if': {
        const [test, holds] = [this.node(node.test), this.truth()];
        const [then, otherwise] = [this.branch(node.then), this.branch(node.otherwise)];
        return (frame) => (holds(test(frame)) ? then(frame) : otherwise(frame));
      }
      case 'block':
        return this.block(node);
      case 'labelled': {
        const body = this.node(node.body);
        return (frame) => void (body(frame), frame.exit === node.label && (frame.exit = GOES_ON));
      }
      case 'jump':
        return (frame) => void (frame.exit = node.label);
      case 'return': {
        const value = this.node(node.value);
        return (frame) => void ((frame.result = value(frame)), (frame.exit = RETURNS));
      }
      case 'throw':
      case 'try':
        return compileTry(this, node);
      case 'loop':
        return compileLoop(this, node);
      case 'each':
        return compileEach(this, node);
      case 'switch':
        return compileSwitch(this, node);
      case 'await': {
        const value = this.node(node.value);
        return (frame) => awaited(frame.world, value(frame));
      }
      case 'yield': {
        const value = this.node(node.value);
        if (!node.isDelegated) return (frame) => frame.yield(value(frame));
        return (frame) => (frame.world.itemsOf(value(frame)).forEach((item) => frame.yield(item)), UNSEEN);
      }
      case 'import':
        return ({ world }) => world.files.import(node.specifier, module);
      case 'link': {
        const from = this.node(node.from);
        return (frame) => void link(frame.world, module, node, from(frame));
      }
      case 'export':
        return ({ world }) => void exportVariable(world, module, node);
      case 'decorate':
        return this.node(node.target);
      case 'member':
      case 'spread':
        return this.node(node.value);
    }
  }

  private cell({ op, index }: Variable): (frame: Frame) => Cell {
    const { module } = this.code;
    if (op === 'top') return ({ world }) => world.files.variable(module, index);
    return op === 'captured' ? ({ captures }): Cell => captures[index] as Cell : (frame): Cell => frame.cellAt(index);
  }

  private isPlain({ op, index }: Variable): boolean {
    return op === 'local' && !this.code.ir.captured.includes(index);
  }

  private read(variable: Variable): Run {
    const [{ index }, cell] = [variable, this.cell(variable)];
    return this.isPlain(variable) ? ({ slots }): Value => slots[index] as Value : (frame): Value => cell(frame).value;
  }

  write(variable: Variable): (frame: Frame, value: Value) => Value {
    const [{ index }, cell] = [variable, this.cell(variable)];
    if (this.isPlain(variable)) return ({ slots }, value) => (slots[index] = value);
    return (frame, value) => (cell(frame).value = value);
  }

  /** Gives undefined for a name that is unseen. */
  private key(key: KeyNode): (frame: Frame) => Key | undefined {
    if (typeof key === 'string') return () => key;
    const name = this.node(key);
    return (frame) => keyOf(frame.world, name(frame));
  }

  private load(node: Load): (frame: Frame, object: Value) => Value {
    const { key, isOptional } = node;
    const isUsed = this.operands.has(node);
    if (typeof key === 'string')
      return ({ world }, object) => {
        const value = isOptional && isNullish(object) ? undefined : world.get(object, key);
        if (value === undefined && isUsed) noteMissing(world, object);
        return value;
      };
    const [{ meter }, name, spot] = [this, this.key(key), new Spot()];
    return (frame, object) => {
      if (isOptional && isNullish(object)) return undefined;
      const computed = name(frame);
      const value = computed === undefined ? UNSEEN : frame.world.get(object, computed);
      meter.cover(spot, value === undefined ? OUTCOME.falsy : OUTCOME.truthy);
      if (value === undefined && typeof computed === 'number') meter.overruns++;
      if (meter.hints && value === undefined && object instanceof Thing && object.constructor === Thing)
        for (const listed of object.keys().slice(0, HINTS_FROM_A_TABLE))
          meter.hint(computed, typeof computed === 'number' ? Number(listed) : listed, spot);
      return value;
    };
  }

  private store(node: NodeOf<'store'>): Run {
    const [object, key, written] = [this.node(node.object), this.key(node.key), this.node(node.value)];
    return (frame) => {
      const target = object(frame);
      const name = key(frame);
      const value = written(frame);
      if (name === undefined) this.meter.blind++;
      else frame.world.set(target, name, value);
      return value;
    };
  }

  private block({ items, fresh }: NodeOf<'block'>): Run {
    const runs = items.map((item) => this.node(item));
    return (frame) => {
      for (const index of fresh) frame.slots[index] = new Cell(undefined);
      let value: Value;
      for (let index = 0; index < runs.length && frame.exit === GOES_ON; index++) value = (runs[index] as Run)(frame);
      return value;
    };
  }

  private concat({ parts }: NodeOf<'concat'>): Run {
    for (const part of parts) this.operands.add(part);
    const [first, ...others] = parts.map((part) => this.node(part)) as [Run, ...Run[]];
    return (frame) => {
      let sum = first(frame);
      for (const other of others) sum = add(frame.world, sum, other(frame));
      return sum;
    };
  }

  private unary({ operator, operand }: NodeOf<'unary'>): Run {
    const [value, holds, apply] = [this.node(operand), this.truth(), ON_A_NUMBER[operator]];
    if (!apply)
      return operator === '!' ? (frame): Value => !holds(value(frame)) : (frame): Value => typeOf(value(frame));
    return (frame) => {
      const primitive = frame.world.primitive(value(frame));
      return primitive === UNSEEN ? UNSEEN : apply(Number(primitive));
    };
  }

  private logical(node: NodeOf<'logical'>): Run {
    const [left, right, holds] = [this.node(node.left), this.branch(node.right), this.truth()];
    const givesWay = {
      '&&': holds,
      '||': (value: Value) => !holds(value),
      '??': isNullish,
      '=': (value: Value) => value === undefined,
    }[node.operator];
    return (frame) => {
      const value = left(frame);
      return givesWay(value) ? right(frame) : value;
    };
  }

  private closure(id: number): (frame: Frame) => Closure {
    const code = this.code.module.code(id);
    const captures = code.ir.captures.map((variable) => this.cell(variable));
    return (frame) =>
      new Closure(
        frame.world,
        code,
        captures.map((cell) => cell(frame)),
        this.compile,
      );
  }

  private member({ kind, key, value }: Member, isHidden: boolean): (frame: Frame, holder: Thing) => void {
    const [name, run] = [this.key(key), this.node(value)];
    return (frame, holder) => {
      const [at, given] = [String(name(frame)), run(frame)];
      if (kind === 'value' && key === '__proto__') return frame.world.setPrototype(holder, given);
      const earlier = kind === 'value' ? undefined : holder.own(at);
      const { getter, setter } = earlier instanceof Accessor ? earlier : new Accessor(undefined, undefined);
      const field =
        kind === 'value' ? given : kind === 'get' ? new Accessor(given, setter) : new Accessor(getter, given);
      holder[isHidden ? 'hide' : 'put'](at, field);
    };
  }

  private object({ members }: NodeOf<'object'>): Run {
    const adders = members.map((member) => {
      if (member.op === 'member') return this.member(member, false);
      const [source, spot] = [this.node(member.value), this.spotAt(member)];
      return (frame: Frame, holder: Thing): void => {
        const value = source(frame);
        this.meter.call = spot;
        frame.world.copyFields(holder, value);
      };
    });
    return (frame) => {
      const made = frame.world.object();
      for (const addTo of adders) addTo(frame, made);
      return made;
    };
  }

  private defineClass({ id, parent, methods, statics }: NodeOf<'class'>): Run {
    const [make, base] = [this.closure(id), parent && this.node(parent)];
    const [ofInstances, ofClass] = [methods, statics].map((members) => members.map((one) => this.member(one, true)));
    return (frame) => {
      const made = make(frame);
      const prototype = made.own('prototype') as Thing;
      const inherited = base?.(frame);
      if (inherited instanceof Thing) {
        frame.world.setPrototype(made, inherited);
        frame.world.setPrototype(prototype, frame.world.get(inherited, 'prototype'));
      }
      for (const addTo of ofInstances ?? []) addTo(frame, prototype);
      for (const addTo of ofClass ?? []) addTo(frame, made);
      return made;
    };
  }

  private rest(node: NodeOf<'rest'>): Run {
    const [{ except }, source, spot] = [node, this.node(node.source), this.spotAt(node)];
    const keys = typeof except === 'number' ? [] : except.map((key) => this.key(key));
    return (frame) => {
      const [{ world }, value] = [frame, source(frame)];
      this.meter.call = spot;
      if (typeof except === 'number') return world.list(world.itemsOf(value).slice(except));
      const made = world.object();
      const taken = keys.map((key) => key(frame) ?? '');
      world.copyFields(made, value, taken);
      return made;
    };
  }

  private items(nodes: Node[]): (frame: Frame) => Value[] {
    const runs = nodes.map((node) => this.node(node));
    const spreads = nodes.map((node) => (node.op === 'spread' ? this.spotAt(node) : undefined));
    if (!spreads.some(Boolean)) return (frame) => runs.map((run) => run(frame));
    return (frame) =>
      runs.flatMap((run, index) => {
        const [value, spot] = [run(frame), spreads[index]];
        if (!spot) return [value];
        this.meter.call = spot;
        return frame.world.itemsOf(value);
      });
  }

  private call(node: CallNode): Run {
    const { meter } = this;
    const { form, callee: written, isOptional } = node;
    const method = form === 'method' && written.op === 'load' ? written : undefined;
    const [subject, load] = [this.node(method?.object ?? written), method && this.load(method)];
    const [self, items, spot] = [node.self && this.node(node.self), this.items(node.args), this.spotAt(node)];
    const runsAsAsync = RUNS_AS_ASYNC.test(node.name);
    return (frame) => {
      const { world } = frame;
      const holder = subject(frame);
      const callee = load ? load(frame, holder) : holder;
      if (isOptional && isNullish(callee)) return undefined;
      const receiver = self ? self(frame) : load && holder;
      const args = items(frame);
      meter.call = spot;
      if (form === 'new') return world.construct(callee, args);
      if (form === 'super') return (world.call(callee, receiver, args, callee), receiver);
      const body = runsAsAsync ? args.at(-1) : undefined;
      if (body instanceof Closure && body.code.ir.isGenerator)
        return body.callAsync(args[0], args[1] instanceof List ? args[1].items : []);
      return world.call(callee, receiver, args);
    };
  }
}
