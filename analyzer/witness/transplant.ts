/** Gives a run on concrete input what start-up has built, piece by piece as it is touched. */
import { nodeModule } from '../concrete/builtins/node.js';
import { regexOf } from '../concrete/builtins/regexes.js';
import { Closure } from '../concrete/closures.js';
import type { Compile } from '../concrete/compiler.js';
import { ofAnyFile } from '../concrete/loader.js';
import { Accessor, Cell, NONE, Thing, UNSEEN } from '../concrete/things.js';
import type { Field, Key, Value } from '../concrete/things.js';
import type { Files, World } from '../concrete/world.js';
import { Module } from '../evaluate/code.js';
import { KEY_OF } from '../evaluate/collections.js';
import { BASE, fieldAt, fieldsOf, isVisible } from '../evaluate/constants.js';
import { isNamed } from '../evaluate/fields.js';
import { ENTRIES, SPREAD } from '../evaluate/unknowns.js';
import { ABSENT, Choice, HOLE, isNullish, Obj, Unknown } from '../evaluate/values.js';
import type { Slot, Value as Abstract } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';

const holds = ({ slots }: Obj, key: string): boolean => (slots?.get(key)?.value ?? ABSENT) !== ABSENT;

/** Has an object take its fields from start-up's when they are first asked for. */
function backedBy<T extends Thing>(thing: T, { slots }: Obj, fieldOf: (slot: Slot) => Field): T {
  const [own, keys, fetched] = [thing.own.bind(thing), thing.keys.bind(thing), new Set<string>()];
  const { put, hide } = Thing.prototype;
  const fetch = (key: string): void => {
    const slot = fetched.size < fetched.add(key).size ? slots?.get(key) : undefined;
    if (slot && slot.value !== ABSENT && Thing.prototype.own.call(thing, key) === NONE)
      (slot.isEnumerable ? put : hide).call(thing, key, fieldOf(slot));
  };
  thing.own = (key: Key): Field | typeof NONE => (fetch(String(key)), own(key));
  thing.keys = (withHidden): string[] => {
    for (const key of slots?.keys() ?? []) if (isVisible(key) && isNamed(key)) fetch(key);
    return keys(withHidden);
  };
  return thing;
}

export class Transplant implements Files {
  private readonly things = new Map<Obj, Value>();
  private readonly cells = new Map<Slot | undefined, Cell>();

  /** `inputOf` gives the run's own value for a request, or for a part of one. */
  constructor(
    private readonly world: World,
    private readonly compile: Compile,
    private readonly inputOf: (value: Unknown) => Value,
  ) {}

  variable(module: Module, index: number): Cell {
    return this.cellOf(module.slots[index]);
  }

  import(specifier: string, from: Module): Value {
    const found = from.resolved.get(specifier);
    return found instanceof Module ? this.valueOf(fieldAt(found.record, 'exports')) : nodeModule(this.world, specifier);
  }

  global(name: string, module: Module): Value | typeof NONE {
    if (name === 'module' || name === 'exports')
      return this.valueOf(name === 'module' ? module.record : module.exports);
    return name === 'require' || name === 'import' ? UNSEEN : ofAnyFile(name, module);
  }

  valueOf(value: Abstract): Value {
    if (value instanceof Obj) return this.things.get(value) ?? this.thingOf(value);
    if (value instanceof Unknown) return this.outsider(value);
    if (!(value instanceof Choice)) return typeof value === 'symbol' ? undefined : value;
    // A setting has its default.
    const [only, another] = value.members.filter((one) => !isNullish(one) && !(one instanceof Unknown && !one.isInput));
    return only === undefined || another !== undefined ? UNSEEN : this.valueOf(only);
  }

  private cellOf(slot: Slot | undefined): Cell {
    let cell = this.cells.get(slot);
    if (cell) return cell;
    if (slot) this.cells.set(slot, (cell = new Cell(undefined)));
    return Object.assign(cell ?? new Cell(undefined), { value: this.valueOf(slot?.value) });
  }

  private outsider(value: Unknown): Value {
    const { parent, key, api, origin, call } = value;
    if (parent) return this.world.get(this.valueOf(parent) ?? UNSEEN, key);
    if (value.isInput || api?.isPerRequest) return this.inputOf(value);
    if (call || value.type !== 'function') return UNSEEN;
    return api?.module === 'global' ? this.world.globals : nodeModule(this.world, origin.specifier ?? '');
  }

  private thingOf(object: Obj): Value {
    const { world } = this;
    const { kind, code, pattern, captures = [] } = object;
    const keep = <T extends Value>(thing: T): T => (this.things.set(object, thing), thing);
    const fieldOf = ({ value }: Slot): Field =>
      value instanceof Obj && value.kind === 'accessor'
        ? new Accessor(this.valueOf(fieldAt(value, 'get')), this.valueOf(fieldAt(value, 'set')))
        : this.valueOf(value);
    world.meter.toil(8 + captures.length);
    if (pattern) return keep(pattern.source.includes(HOLE) ? UNSEEN : regexOf(world, pattern.source, pattern.flags));
    if (kind === 'array' || kind === 'map' || kind === 'set') return this.collection(object, keep);
    if (kind !== 'object' && (!code || code.module.isStandIn)) return UNSEEN;
    const cells: Cell[] = [];
    const thing = code ? new Closure(world, code, cells, this.compile) : world.object();
    keep(backedBy(thing, object, fieldOf));
    for (const slot of captures) cells.push(this.cellOf(slot));
    if ([ELEMENT, SPREAD, BASE].some((key) => holds(object, key))) thing.proto = UNSEEN;
    if (object.proto !== undefined) world.setPrototype(thing, this.valueOf(object.proto));
    return thing;
  }

  private collection(object: Obj, keep: <T extends Value>(thing: T) => T): Value {
    const holder = object.kind === 'array' ? object : fieldAt(object, ENTRIES);
    const length = object.kind === 'array' ? fieldAt(object, 'length') : 0;
    if (!(holder instanceof Obj) || holds(holder, ELEMENT) || typeof length !== 'number') return keep(UNSEEN);
    this.world.meter.toil(length + (holder.slots?.size ?? 0));
    if (object.kind === 'array') {
      const list = keep(this.world.list([]));
      for (let index = 0; index < length; index++) list.items.push(this.valueOf(fieldAt(holder, String(index))));
      return list;
    }
    const table = keep(this.world.box(object.kind === 'map' ? 'Map' : 'Set', new Map<Value, Value>()));
    for (const [name, { value }] of fieldsOf(holder))
      table.state.set(this.valueOf(fieldAt(holder, KEY_OF + name) ?? name), this.valueOf(value));
    return table;
  }
}
