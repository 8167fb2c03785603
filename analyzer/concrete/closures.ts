/** The program's own functions, and the frames that they run in. */
import type { Code } from '../evaluate/code.js';
import { awaited, promiseOf } from './builtins/promises.js';
import { Halt } from './meter.js';
import { Cell, Fn, NONE, Thing, Thrown } from './things.js';
import type { Field, Key, Value } from './things.js';
import type { World } from './world.js';

/** Values of `Frame.exit`. Any other is the label that is being jumped to. */
export const GOES_ON = -1;
export const RETURNS = -2;

/** A generator runs to its end at once, which one that never ends cannot. */
const MOST_YIELDS = 2000;

export class Frame {
  exit = GOES_ON;
  result: Value = undefined;
  /** None for a generator that stands for an async function, and so awaits what it yields. */
  yields: Value[] | undefined = undefined;

  constructor(
    readonly world: World,
    /** A variable that closures capture holds a cell. */
    readonly slots: (Value | Cell)[],
    readonly captures: readonly Cell[],
  ) {}

  cellAt(index: number): Cell {
    const held = this.slots[index];
    return held instanceof Cell ? held : (this.slots[index] = new Cell(held));
  }

  yield(value: Value): Value {
    if (!this.yields) return awaited(this.world, value);
    // Whoever takes the values may stop at any of them.
    this.world.meter.turns++;
    if (this.yields.push(value) > MOST_YIELDS) throw new Halt('other');
    return undefined;
  }
}

export type Run = (frame: Frame) => Value;

/** A function's body, ready to run. */
export interface Compiled {
  run: Run;
  /** Those that it takes whichever way its branches go. */
  steps: number;
  /** How many calls of it are open. */
  active: number;
}

export class Closure extends Fn {
  constructor(
    private readonly world: World,
    readonly code: Code,
    private readonly captures: readonly Cell[],
    private readonly compile: (code: Code) => Compiled,
  ) {
    super(world.prototypeOf('Function'));
  }

  override own(key: Key): Field | typeof NONE {
    const field = super.own(key);
    if (field !== NONE) return field;
    const { name, params, kind } = this.code.ir;
    if (key !== 'prototype' || kind === 'arrow') return key === 'name' ? name : key === 'length' ? params.length : NONE;
    const prototype = new Thing(this.world.prototypeOf('Object'));
    prototype.hide('constructor', this);
    this.hide('prototype', prototype);
    return prototype;
  }

  call(self: Value, args: Value[], newTarget?: Value): Value {
    const { world } = this;
    const { isAsync, isGenerator, kind } = this.code.ir;
    if (kind === 'class' && newTarget === undefined) throw world.error('TypeError', 'A class needs `new`');
    if (!isGenerator) return isAsync ? this.callAsync(self, args) : this.run(self, args, newTarget);
    const yields: Value[] = [];
    this.run(self, args, undefined, yields);
    return world.box('Iterator', yields.values());
  }

  callAsync(self: Value, args: Value[]): Value {
    return promiseOf(this.world, () => this.run(self, args));
  }

  private run(receiver: Value, args: Value[], target?: Value, yields?: Value[]): Value {
    const { world, code } = this;
    const { meter } = world;
    const { params, rest, self, arguments: all, newTarget } = code.ir;
    const compiled = this.compile(code);
    const frame = new Frame(world, args.slice(0, params.length), this.captures);
    frame.yields = yields;
    if (rest !== undefined) frame.slots[rest] = world.list(args.slice(params.length));
    if (self !== undefined) frame.slots[self] = receiver;
    if (all !== undefined) frame.slots[all] = world.list(args.slice());
    if (newTarget !== undefined) frame.slots[newTarget] = target;
    const { depth, call } = meter;
    // A recursion is a loop, whose place is the call that closes it.
    const outer = compiled.active++ > 0 ? meter.enter(call) : undefined;
    try {
      meter.descend(compiled.steps);
      compiled.run(frame);
      if (outer) meter.leave(outer);
      meter.call = call;
      return frame.result;
    } catch (error) {
      if (outer && error instanceof Thrown) meter.leave(outer);
      throw error;
    } finally {
      compiled.active--;
      meter.depth = depth;
    }
  }
}
