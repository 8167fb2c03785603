/** One copy of the language's globals, and the operations on values that need them. */
import type { Module } from '../evaluate/code.js';
import { SYMBOL } from '../evaluate/values.js';
import type { Primitive } from '../ir.js';
import { Halt } from './meter.js';
import type { Meter } from './meter.js';
import { NS } from './prices.js';
import { Accessor, BLIND, Box, Bytes, Fn, isNullish, List, NONE, Thing, Thrown, UNSEEN } from './things.js';
import type { Cell, Field, Key, Value } from './things.js';

export type Native = (world: World, self: Value, args: Value[], newTarget?: Value) => Value;
export type Members = Record<string, Native | Primitive | { get: Native }>;

/** A global of the language or of Node: what calling it does, its own members, and those of its instances. */
export interface BuiltIn {
  call?: Native;
  statics?: Members;
  methods?: Members;
  /** The built-in whose methods its instances inherit, if not `Object`. */
  parent?: string;
}

/** Where a function finds the variables of its file, and what that file imports. */
export interface Files {
  variable(module: Module, index: number): Cell;
  import(specifier: string, from: Module): Value;
  /** `module`, `exports` and the like; `NONE` for any other name. */
  global(name: string, module: Module): Value | typeof NONE;
}

export class NativeFn extends Fn {
  constructor(
    private readonly world: World,
    private readonly native: Native,
    private readonly members: Members = {},
    proto: Thing | null = world.prototypeOf('Function'),
  ) {
    super(proto);
  }

  override own(key: Key): Field | typeof NONE {
    return memberOf(this.world, this, super.own(key), this.members, key);
  }

  call(self: Value, args: Value[], newTarget?: Value): Value {
    const { world } = this;
    world.meter.charge(1, NS.builtIn);
    try {
      return this.native(world, self, args, newTarget);
    } catch (error) {
      if (error === BLIND) return (world.meter.blind++, UNSEEN);
      // The host has refused the operands, as it would the program's own.
      if (error instanceof Error && !error.message.includes('call stack')) throw world.error(error.name, error.message);
      throw error;
    }
  }
}

/** An object whose members are made when they are first asked for. */
export class Namespace extends Thing {
  constructor(
    private readonly world: World,
    private readonly members: Members,
    proto: Thing | null,
  ) {
    super(proto);
  }

  override own(key: Key): Field | typeof NONE {
    return memberOf(this.world, this, super.own(key), this.members, key);
  }
}

function memberOf(
  world: World,
  holder: Thing,
  known: Field | typeof NONE,
  members: Members,
  key: Key,
): Field | typeof NONE {
  if (known !== NONE || !Object.hasOwn(members, key)) return known;
  const member = members[key];
  const field =
    typeof member === 'function'
      ? world.native(member)
      : typeof member === 'object' && member
        ? new Accessor(world.native(member.get), undefined)
        : member;
  holder.hide(String(key), field);
  return field;
}

const LONGEST_TEXT = 1 << 22;

export class World {
  readonly globals: Thing;
  /** The input that each buffer holds, and from which of its bytes on. */
  readonly sources = new Map<ArrayBufferLike, { source: object; offset: number }>();
  /** What each text of input that is JSON stands for. */
  readonly parsed = new Map<string, () => Value>();
  /** The callbacks that wait for a turn of the event loop. */
  readonly timers: (() => void)[] = [];
  files!: Files;
  symbols = 0;
  lastRecased = '';
  /** `Math.random` and the clock go by this, so that a run can be repeated. */
  ticks = 0;
  private readonly prototypes = new Map<string, Thing>();

  constructor(
    readonly meter: Meter,
    private readonly builtIns: Record<string, BuiltIn>,
  ) {
    this.globals = this.object();
  }

  /** Says that `copy` starts with the bytes that `original` does. */
  noteCopy<T extends ArrayBufferView>(copy: T, original: ArrayBufferView, from = 0): T {
    const known = this.sources.get(original.buffer);
    if (known) this.sources.set(copy.buffer, { ...known, offset: known.offset + original.byteOffset + from });
    return copy;
  }

  forgetRun(): void {
    this.sources.clear();
    this.parsed.clear();
    this.lastRecased = '';
    this.timers.length = this.ticks = 0;
  }

  prototypeOf(name: string): Thing {
    let prototype = this.prototypes.get(name);
    if (prototype) return prototype;
    const { methods = {}, parent = 'Object' } = this.builtIns[name] ?? {};
    prototype = new Namespace(this, methods, name === 'Object' ? null : this.prototypeOf(parent));
    this.prototypes.set(name, prototype);
    const owner = new NativeFn(this, () => this.global(name), {}, null);
    prototype.hide('constructor', new Accessor(owner, undefined));
    return prototype;
  }

  global(name: string): Value {
    const known = this.globals.own(name);
    if (known !== NONE) return this.get(this.globals, name);
    if (name === 'globalThis' || name === 'global') return this.globals;
    if (name === 'NaN' || name === 'Infinity') return Number(name);
    if (!Object.hasOwn(this.builtIns, name)) return name in globalThis ? UNSEEN : undefined;
    const { call, statics = {} } = this.builtIns[name] as BuiltIn;
    const made = call ? new NativeFn(this, call, { name, ...statics }) : new Namespace(this, statics, UNSEEN);
    if (call) made.hide('prototype', this.prototypeOf(name));
    this.globals.hide(name, made);
    return made;
  }

  native(native: Native): Fn {
    return new NativeFn(this, native);
  }

  object(fields: Record<string, Value> = {}): Thing {
    const made = new Thing(this.prototypeOf('Object'));
    for (const key in fields) made.put(key, fields[key]);
    return made;
  }

  list(items: Value[]): List {
    return new List(this, items);
  }

  box<State>(kind: string, state: State): Box<State> {
    return new Box(this.prototypeOf(kind), kind, state);
  }

  error(name: string, message: string): Thrown {
    const made = new Thing(this.prototypeOf(Object.hasOwn(this.builtIns, name) ? name : 'Error'));
    made.hide('message', message);
    this.meter.charge(1, NS.error);
    return new Thrown(made);
  }

  get(value: Value, key: Key, receiver = value): Value {
    let holder: Thing | null;
    if (typeof value === 'object' && value !== null) holder = value;
    else if (typeof value === 'string') {
      if (key === 'length') return value.length;
      if (typeof key === 'number' || key.charCodeAt(0) <= 57) return value[Number(key)];
      holder = this.prototypeOf('String');
    } else if (isNullish(value)) throw this.error('TypeError', `Cannot read properties of ${value}`);
    else holder = this.prototypeOf(typeof value === 'number' ? 'Number' : 'Boolean');
    for (; holder; holder = holder.proto) {
      const field = holder.own(key);
      if (field instanceof Accessor) return field.getter && this.call(field.getter, receiver, []);
      if (field !== NONE) return field;
    }
    return value === this.globals ? this.global(String(key)) : undefined;
  }

  set(target: Value, key: Key, value: Value): void {
    if (isNullish(target)) throw this.error('TypeError', `Cannot set properties of ${target}`);
    if (!(target instanceof Thing)) return;
    if (key === '__proto__') return this.setPrototype(target, value);
    for (let holder: Thing | null = target; holder && typeof key === 'string'; holder = holder.proto) {
      const field = holder.own(key);
      if (field instanceof Accessor && field.setter) return void this.call(field.setter, target, [value]);
      if (field !== NONE) break;
    }
    target.put(key, value);
  }

  setPrototype(target: Thing, proto: Value): void {
    if (target === UNSEEN || (proto !== null && !(proto instanceof Thing))) return;
    if (proto === target || (proto && this.inherits(proto, target))) throw this.error('TypeError', 'Cyclic prototype');
    target.proto = proto;
  }

  inherits(value: Thing, prototype: Value): boolean {
    for (let holder = value.proto; holder; holder = holder.proto) if (holder === prototype) return true;
    return false;
  }

  call(callee: Value, self: Value, args: Value[], newTarget?: Value): Value {
    if (callee instanceof Fn) return callee.call(self, args, newTarget);
    if (callee !== UNSEEN) throw this.error('TypeError', 'not a function');
    this.meter.blind++;
    return UNSEEN;
  }

  construct(callee: Value, args: Value[], newTarget = callee): Value {
    if (!(callee instanceof Fn)) return this.call(callee, undefined, args);
    const prototype = this.get(newTarget, 'prototype');
    const instance = new Thing(prototype instanceof Thing ? prototype : this.prototypeOf('Object'));
    const result = callee.call(instance, args, newTarget);
    return result instanceof Thing ? result : instance;
  }

  /** A primitive, or `UNSEEN`. */
  primitive(value: Value, first: 'valueOf' | 'toString' = 'valueOf'): Value {
    if (!(value instanceof Thing) || value === UNSEEN) return value;
    for (const name of [first, first === 'valueOf' ? 'toString' : 'valueOf']) {
      const method = this.get(value, name);
      const result = isNullish(method) ? value : this.call(method, value, []);
      if (!(result instanceof Thing) || result === UNSEEN) return result;
    }
    throw this.error('TypeError', 'Cannot convert object to primitive value');
  }

  /** For built-ins alone, as are `text` and `number`: it throws `BLIND`. */
  seen(value: Value, first?: 'toString'): Primitive {
    const primitive = this.primitive(value, first);
    if (primitive instanceof Thing) throw BLIND;
    return primitive;
  }

  text(value: Value): string {
    return String(this.seen(value, 'toString'));
  }

  number(value: Value): number {
    return Number(this.seen(value));
  }

  /** V8 joins texts without copying them, so they can grow past what any later step has room for. */
  fitting<T>(value: T): T {
    if (typeof value !== 'string') return value;
    if (value.length > LONGEST_TEXT) throw new Halt('other');
    this.meter.longest = Math.max(this.meter.longest, value.length);
    return value;
  }

  /** What `for…of` goes through. */
  *iterate(value: Value): Generator<Value> {
    if (value instanceof List)
      for (let index = 0; index < value.items.length; index++) {
        this.meter.noteGap(this.meter.loop, value.items.length - index);
        yield value.items[index];
      }
    else if (typeof value === 'string') yield* value;
    else if (value instanceof Bytes)
      for (let at = 0; at < value.length; at++) {
        this.meter.noteGap(this.meter.loop, value.length - at);
        yield value.own(at) as number;
      }
    else {
      const start = this.get(value, `${SYMBOL}iterator`) ?? this.get(value, `${SYMBOL}asyncIterator`);
      const iterator = this.call(start, value, []);
      if (iterator instanceof Box && iterator.kind === 'Iterator') return yield* iterator.state as Iterable<Value>;
      for (;;) {
        const step = this.call(this.get(iterator, 'next'), iterator, []);
        const done = this.get(step, 'done');
        if (done === UNSEEN) return yield UNSEEN;
        if (done) return;
        yield this.get(step, 'value');
      }
    }
  }

  /** The same, as a spread takes it. */
  itemsOf(value: Value): Value[] {
    if (value instanceof List) return (this.meter.charge(value.items.length, NS.item), Array.from(value.items));
    const { call } = this.meter;
    return Array.from(this.iterate(value), (item) => {
      this.meter.call = call;
      this.meter.charge(1, NS.piece);
      return item;
    });
  }

  /** `Object.assign`, and a spread in a literal. */
  copyFields(target: Thing, source: Value, except: Key[] = []): void {
    if (source === UNSEEN) return this.setPrototype(target, UNSEEN);
    const keys = source instanceof Thing ? source.keys() : [];
    this.meter.charge(keys.length, NS.key);
    for (const key of keys) if (!except.includes(key)) target.put(key, this.get(source, key));
  }
}
