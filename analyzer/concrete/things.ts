/** What a run on concrete input computes with. No object of the host's is ever a value. */
import { SYMBOL } from '../evaluate/values.js';
import type { Primitive } from '../ir.js';
import type { World } from './world.js';

export type Value = Primitive | Thing;
export type Key = string | number;

/** What `own` gives for a field that is not there. */
export const NONE = Symbol('none');

export class Accessor {
  constructor(
    public getter: Value,
    public setter: Value,
  ) {}
}

export type Field = Value | Accessor;

/** A variable that closures, or other files, share. */
export class Cell {
  constructor(public value: Value) {}
}

/** What the program throws. */
export class Thrown {
  constructor(readonly value: Value) {}
}

export class Thing {
  // V8 is slow to define the fields of a class that has many subclasses, and quick to assign them.
  declare proto: Thing | null;
  declare private fields: Map<string, Field> | undefined;
  declare private hidden: Set<string> | undefined;

  constructor(proto: Thing | null) {
    this.proto = proto;
    this.fields = this.hidden = undefined;
  }

  own(key: Key): Field | typeof NONE {
    const name = typeof key === 'string' ? key : String(key);
    const field = this.fields?.get(name);
    return field !== undefined || this.fields?.has(name) ? field : NONE;
  }

  put(key: Key, field: Field): void {
    (this.fields ??= new Map()).set(typeof key === 'string' ? key : String(key), field);
  }

  /** Puts a field that is not enumerable. */
  hide(key: string, field: Field): void {
    this.put(key, field);
    (this.hidden ??= new Set()).add(key);
  }

  remove(key: Key): void {
    this.fields?.delete(String(key));
  }

  keys(withHidden = false): string[] {
    const keys = [...(this.fields?.keys() ?? [])];
    return keys.filter((key) => !key.startsWith(SYMBOL) && key[0] !== '#' && (withHidden || !this.hidden?.has(key)));
  }
}

class Unseen extends Thing {
  override own(): Value {
    return this;
  }

  override put(): void {}

  override hide(): void {}
}

/** Any value from outside the scanned code. All that is made of it is unseen too, and a test of it is a guess. */
export const UNSEEN: Thing = new Unseen(null);

/** A built-in throws this where it would need to see such a value, or cannot do what is asked. It then gives `UNSEEN`. */
export const BLIND = Symbol('blind');

const indexIn = (key: Key): number => {
  if (typeof key === 'number') return key >>> 0 === key ? key : -1;
  return key.charCodeAt(0) <= 57 && String(Number(key) >>> 0) === key ? Number(key) : -1;
};

const indicesTo = (length: number): string[] => Array.from({ length }, (_, index) => String(index));

export class List extends Thing {
  constructor(
    protected readonly world: World,
    public items: Value[],
  ) {
    super(world.prototypeOf('Array'));
  }

  override own(key: Key): Field | typeof NONE {
    if (key === 'length') return this.items.length;
    const index = indexIn(key);
    return index < 0 ? super.own(key) : index < this.items.length ? this.items[index] : NONE;
  }

  override put(key: Key, field: Field): void {
    const index = key === 'length' ? Number(field) : indexIn(key);
    if (!(index >= 0) || field instanceof Accessor) return super.put(key, field);
    // V8 makes a sparse list for next to nothing, and the host has to as well.
    this.world.meter.toil(Math.max(0, index - this.items.length) >> 3);
    if (key === 'length') this.items.length = index >>> 0;
    else this.items[index] = field;
  }

  override keys(withHidden = false): string[] {
    return [...Object.keys(this.items), ...super.keys(withHidden)];
  }
}

export type Numbers =
  | Uint8Array
  | Int8Array
  | Uint8ClampedArray
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | Float32Array
  | Float64Array;

/** A buffer, a typed array or a `DataView`. */
export class Bytes extends Thing {
  constructor(
    private readonly world: World,
    proto: Thing | null,
    readonly view: Numbers,
    /** More than the view's for one that is too large to make, whose rest is zeros. */
    readonly length = view.length,
  ) {
    super(proto);
  }

  /** Notes where the input is read, for the search to know what to change. */
  noteRead(index: number, count = 1): void {
    const { meter, sources } = this.world;
    const known = meter.hints && sources.get(this.view.buffer);
    for (let at = 0; known && at < count; at++)
      meter.reads.push({ source: known.source, offset: known.offset + this.view.byteOffset + index + at });
  }

  override own(key: Key): Field | typeof NONE {
    if (key === 'length') return this.length;
    const index = indexIn(key);
    if (index < 0) return super.own(key);
    if (this.world.meter.hints) this.noteRead(index);
    return index < this.length ? (this.view[index] ?? 0) : NONE;
  }

  override put(key: Key, field: Field): void {
    if (typeof key !== 'number' && indexIn(key) < 0) return super.put(key, field);
    if (field === UNSEEN) this.world.meter.blind++;
    this.view[Number(key)] = typeof field === 'object' ? 0 : Number(field);
  }

  override keys(): string[] {
    // Only code that has taken it for a record lists these.
    this.world.meter.misfits++;
    this.world.meter.toil(this.view.length);
    return indicesTo(this.view.length);
  }
}

/** A map, a set, a date, a regex and the like, which keep their state where the program cannot get at it. */
export class Box<State = unknown> extends Thing {
  constructor(
    proto: Thing | null,
    readonly kind: string,
    public state: State,
  ) {
    super(proto);
  }
}

export function stateOf<State>(value: Value, kind: string): State {
  if (value instanceof Box && value.kind === kind) return value.state as State;
  throw BLIND;
}

export abstract class Fn extends Thing {
  /** `newTarget` is set by `new` and by `super`. */
  abstract call(self: Value, args: Value[], newTarget?: Value): Value;
}

export const isNullish = (value: unknown): value is null | undefined => value === undefined || value === null;
