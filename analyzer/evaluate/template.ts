/**
 * What the calls of a function have been given, in general terms. Data that has differed is any data, and objects of
 * one kind in one place are one object. A template only ever grows, so it comes to cover every call.
 */
import { trimmed } from '../trimmed.js';
import { isNamed } from './fields.js';
import { slotOf } from './heap.js';
import {
  areOfAKind,
  isBlank,
  isData,
  isFlag,
  containsInput,
  isFromAStore,
  isLimit,
  isName,
  isObject,
  isSameSource,
  scalarTypeOf,
} from './kinds.js';
import type { Machine } from './machine.js';
import { FIRST_ARGUMENT } from './summaries.js';
import { isRecord, memberOf } from './unknowns.js';
import { ABSENT, Choice, FOREIGN, HIDDEN, isLater, membersOf, Obj, Slot, Unknown } from './values.js';
import type { Origin, Single, Value } from './values.js';

const ANY_STORE: Origin = { kind: 'store' };
const NONE: readonly never[] = [];

/** All that one operand, field or variable has held. */
class Cell {
  /** Flags, names, and the frozen parts of the program. */
  kept: readonly Single[] = NONE;
  shapes: readonly Shape[] = NONE;
  /** The only other data so far, if all requests can know it. */
  constant: Single = undefined;
  /** Set once there has been more data than that. */
  open: { type: Unknown['type']; origin: Origin; isInput: boolean } | undefined = undefined;
}

/** Stands for objects of one kind that requests have made. */
class Shape {
  readonly cells = new Map<string, Cell>();
  readonly captures: Cell[] = [];
  /** An object's prototype, or the code behind an unknown value. */
  readonly behind = new Cell();
  isInput = false;
  isFilled = false;

  constructor(
    readonly sample: Obj | Unknown,
    readonly frozenBefore: number,
    /** The shape in which it was first found. */
    readonly holder: Shape | undefined,
  ) {}
}

/** After this many runs, a template no longer waits for data to differ. */
const PATIENT_RUNS = 2;

/** Past this many shapes, one stands for all objects of a kind that are made at one place. */
const SHAPES_KEPT_APART = 24;

export class Template {
  /** It goes up with each change. */
  version = 0;
  private readonly shapes: Shape[] = [];
  private runs = 0;
  private readonly operands: Cell[] = [];

  /** Makes it cover a call. */
  widen(m: Machine, operands: readonly Value[]): void {
    const widening = new Widening(m, this.shapes, () => this.version++);
    operands.forEach((operand, index) => widening.add((this.operands[index] ??= new Cell()), operand));
    widening.finish();
  }

  /** Makes operands that can be anything that it covers. */
  instantiate(m: Machine, isBusy: boolean): Value[] {
    const formals = new Formals(m, this.runs++ >= PATIENT_RUNS || isBusy, isBusy);
    const operands = this.operands.map((cell, index) => formals.valueOf(cell, index < FIRST_ARGUMENT));
    formals.finish();
    return operands;
  }
}

class Widening {
  /** The shapes that each object has been added to. */
  private readonly addedTo = new Map<Obj | Unknown, Set<Shape>>();
  private readonly withABlank = new Set<Shape>();
  private readonly variables = new Map<Slot, Cell>();
  private current: Shape | undefined = undefined;
  private readonly queue: [Shape, Obj | Unknown][] = [];

  constructor(
    private readonly m: Machine,
    private readonly shapes: Shape[],
    private readonly noteChange: () => void,
  ) {}

  finish(): void {
    for (const [shape, object] of this.queue) this.fill((this.current = shape), object);
  }

  /** `keepsObjects`: the interpreter's own code relies on finding an object there. */
  add(cell: Cell, value: Value, keepsObjects = false): void {
    const { m } = this;
    for (const one of membersOf(value))
      if (isFlag(one) || isName(m, one)) this.keep(cell, one);
      else if (!isObject(one) || (!(keepsObjects && one instanceof Obj) && isData(m, one))) this.addData(cell, one);
      else if (m.heap.isFrozen(one)) this.keep(cell, one);
      else this.addObject(cell, one);
  }

  private keep(cell: Cell, value: Single): void {
    const { kept } = cell;
    if (isLater(value) ? kept.some(isLater) : kept.includes(value)) return;
    cell.kept = kept.concat([value]);
    this.noteChange();
  }

  private addData(cell: Cell, value: Single): void {
    const { constant, open } = cell;
    if (Object.is(constant, value)) return;
    if (!open && constant === undefined && (!isObject(value) || this.m.heap.isFrozen(value))) {
      cell.constant = value;
      return this.noteChange();
    }
    const first = constant ?? value;
    const known = open ?? { type: scalarTypeOf(first), origin: isFromAStore(first) ? first.origin : FOREIGN };
    const type = known.type === scalarTypeOf(value) ? known.type : undefined;
    const isAnother = !(value instanceof Unknown && isSameSource(known.origin, value.origin));
    const origin = !isAnother
      ? known.origin
      : isFromAStore(value) && known.origin.kind === 'store'
        ? ANY_STORE
        : FOREIGN;
    const isInput =
      open?.isInput === true ||
      (isAnother && (isRecord(value) || known.origin.table !== undefined)) ||
      [value, constant].some((one) => containsInput(this.m, one));
    if (open && open.type === type && open.origin === origin && open.isInput === isInput) return;
    cell.constant = undefined;
    cell.open = { type, origin, isInput };
    this.noteChange();
  }

  private addObject(cell: Cell, object: Obj | Unknown): void {
    const known = this.addedTo.get(object) ?? new Set();
    let shape = cell.shapes.find((one) => this.isOfKind(one, object));
    if (!shape) {
      shape = [...known][0] ?? this.shapeFor(object);
      cell.shapes = cell.shapes.concat([shape]);
      this.noteChange();
    }
    if (known.has(shape) || (isBlank(object) && this.withABlank.has(shape))) return;
    if (isBlank(object)) this.withABlank.add(shape);
    this.addedTo.set(object, known.add(shape));
    this.queue.push([shape, object]);
  }

  private isOfKind({ sample, frozenBefore }: Shape, object: Obj | Unknown): boolean {
    return areOfAKind(sample, frozenBefore, object, this.m.heap.frozenBefore);
  }

  private shapeFor(object: Obj | Unknown): Shape {
    const { m, shapes, current } = this;
    const isTwin = (shape: Shape): boolean => shape.sample.site === object.site && this.isOfKind(shape, object);
    // An object inside one from the same place is a link in a chain of any length.
    for (let holder = current; holder; holder = holder.holder) if (isTwin(holder)) return holder;
    const twin = shapes.length > SHAPES_KEPT_APART ? shapes.find(isTwin) : undefined;
    if (!twin) shapes.push(new Shape(object, m.heap.frozenBefore, current));
    return twin ?? (shapes.at(-1) as Shape);
  }

  private fill(shape: Shape, object: Obj | Unknown): void {
    const { m } = this;
    const { cells, sample, isFilled } = shape;
    const unwritten = (holder: Obj | Unknown, key: string): Value =>
      holder instanceof Unknown && isNamed(key) ? memberOf(holder, key) : ABSENT;
    m.step();
    m.spend(cells.size >> 2);
    shape.isFilled = true;
    for (const [key, { value }] of object.slots ?? []) {
      const isAsItCame = value instanceof Unknown && value.parent === object && value.key === key;
      if (cells.has(key) || value === ABSENT || (isAsItCame && value.writtenAt === Infinity)) continue;
      const cell = new Cell();
      cells.set(key, cell);
      if (isFilled && sample instanceof Obj) this.keep(cell, ABSENT);
    }
    for (const [key, cell] of cells) {
      const slot = object.slots?.get(key);
      this.add(cell, slot ? slot.value : unwritten(object, key), key.startsWith(HIDDEN));
    }
    this.add(shape.behind, object instanceof Obj ? object.proto : object.real, true);
    if (object instanceof Unknown) {
      if (object.isInput && !shape.isInput) this.noteChange();
      return void (shape.isInput ||= object.isInput);
    }
    object.captures?.forEach((slot, index) => {
      if (m.heap.isFrozen(slot)) return;
      const cell = (shape.captures[index] ??= this.variables.get(slot) ?? new Cell());
      this.variables.set(slot, cell);
      this.add(cell, slot.value);
    });
  }
}

/** The values that one general run is given. */
class Formals {
  private readonly objects = new Map<Shape, Obj | Unknown>();
  private readonly variables = new Map<Cell, Slot>();

  constructor(
    private readonly m: Machine,
    private readonly isHasty: boolean,
    private readonly expectsInput: boolean,
  ) {}

  valueOf(cell: Cell, isOwn = false): Value {
    if (this.expectsInput && cell.open) cell.open.isInput = true;
    if (this.isHasty && !isOwn && isLoose(this.m, cell))
      Object.assign(cell, {
        constant: undefined,
        open: { isInput: false, ...cell.open, type: undefined, origin: FOREIGN },
      });
    const { kept, shapes, constant, open } = cell;
    const isAnything = open && !open.type && open.origin === FOREIGN;
    const members = isAnything ? kept.filter((one) => one === ABSENT || isProgram(one)) : [...kept];
    if (constant !== undefined) members.push(constant);
    if (open)
      members.push(
        Object.assign(this.m.unknown(open.origin), { isInput: open.isInput, type: open.type, site: undefined }),
      );
    for (const shape of shapes) members.push(this.objectOf(shape));
    return members.length > 1 ? new Choice(trimmed(members), undefined) : members[0];
  }

  finish(): void {
    for (const [shape, object] of this.objects) this.fill(shape, object);
  }

  private objectOf(shape: Shape): Obj | Unknown {
    const { sample, isInput } = shape;
    let object = this.objects.get(shape);
    if (object) return object;
    const born = this.m.heap.tick();
    object = sample.emptyTwin(born);
    // As one that has been written to, it has each of its fields noted as it is read.
    if (object instanceof Unknown) Object.assign(object, { isInput, writtenAt: born, text: undefined });
    this.objects.set(shape, object);
    return object;
  }

  private fill({ cells, captures, behind, sample }: Shape, object: Obj | Unknown): void {
    this.m.steps += 1 + (cells.size >> 2);
    for (const [key, cell] of cells) {
      const slot = slotOf(object, key);
      slot.value = this.valueOf(cell, key.startsWith(HIDDEN) || key === 'length');
      slot.isEnumerable = sample.slots?.get(key)?.isEnumerable ?? true;
    }
    if (object instanceof Unknown) return void (object.real = this.valueOf(behind, true));
    object.inherit(membersOf(this.valueOf(behind, true)).at(-1));
    object.captures = (sample as Obj).captures?.map((slot, index) => this.variableOf(captures[index], slot));
  }

  private variableOf(cell: Cell | undefined, sample: Slot): Slot {
    if (!cell) return sample;
    let slot = this.variables.get(cell);
    if (!slot) this.variables.set(cell, (slot = new Slot(this.valueOf(cell), this.m.heap.tick())));
    return slot;
  }
}

const isProgram = (kept: Single): boolean => isObject(kept) && !isLater(kept);

/** Whether a place has held nothing but data that steers nothing. */
const isLoose = (m: Machine, { kept, shapes, constant, open }: Cell): boolean =>
  shapes.length === 0 &&
  kept.every(isFlag) &&
  !(isLimit(constant) || isName(m, constant) || constant instanceof Obj || isFromAStore(constant)) &&
  open?.origin.kind !== 'store';
