/** Copies what a call has made: once into its summary, and from there for each call that the summary stands in for. */
import type { Edge } from './activation.js';
import type { Binding } from './binder.js';
import { join } from './choices.js';
import { slotOf } from './heap.js';
import type { Machine } from './machine.js';
import { memberOf } from './unknowns.js';
import { ABSENT, Choice, HIDDEN, isScalar, Obj, Slot, Unknown } from './values.js';
import type { Guard, Single, Value } from './values.js';

export class Copier {
  private readonly copies = new Map<object, Obj | Unknown | Slot>();
  /** Filled in later, since objects may lie deeper than the stack. */
  private readonly unfilled: [Obj | Unknown | Slot, Obj | Unknown | Slot][] = [];

  constructor(
    protected readonly m: Machine,
    /** What was born between these two is the call's own. */
    protected readonly start: number,
    private readonly end: number,
    /** None for the copy into the summary. */
    private readonly edge: Edge | undefined,
    private readonly binding: Binding | undefined,
    private room: number,
  ) {}

  copy(value: Value): Value {
    return this.copyWhole(value);
  }

  private copyWhole(value: Value): Value {
    if (value instanceof Obj || value instanceof Unknown) {
      if (value.born < this.start) return this.binding ? this.binding.valueFor(value) : value;
      return value instanceof Obj ? this.object(value) : this.unknown(value);
    }
    if (!(value instanceof Choice)) return value;
    const { edge } = this;
    const members = value.members.map((member) => this.copyWhole(member));
    const seen = (inner: Guard | undefined): Guard | undefined =>
      inner && { kind: 'after', parent: undefined, inner, edge };
    const guards = edge ? value.guards?.map(seen) : value.guards;
    const isChoice = members.every((member, index) => !(member instanceof Choice) && members.indexOf(member) === index);
    return isChoice ? new Choice(members as Single[], guards) : join(this.m.heap, members, guards);
  }

  /** Says whether there was room for it all. */
  finish(): boolean {
    for (let next; (next = this.unfilled.pop());) {
      const [from, to] = next;
      this.room -= from instanceof Slot ? 1 : 1 + (from.slots?.size ?? 0);
      if (this.room < 0) return false;
      this.m.steps++;
      if (from instanceof Slot) this.add(to as Slot, this.copy(from.value));
      else this.fill(from, to as Obj | Unknown);
    }
    return true;
  }

  /** The object that a copy goes into. */
  protected objectFor(from: Obj): Obj {
    return from.emptyTwin(this.bornLike(from));
  }

  private fill(from: Obj | Unknown, to: Obj | Unknown): void {
    if (from instanceof Obj && to instanceof Obj) {
      to.inherit(this.copyWhole(from.proto));
      to.captures = from.captures?.map((slot, index) => this.variable(slot, to.captures?.[index]));
    }
    for (const [key, { value, site, isEnumerable }] of from.slots ?? []) {
      if (value === ABSENT) continue;
      const slot = slotOf(to, key);
      slot.site = site;
      slot.isEnumerable = isEnumerable;
      // The interpreter's own code relies on finding an object in its slots.
      this.add(slot, key.startsWith(HIDDEN) ? this.copyWhole(value) : this.copy(value));
    }
  }

  private add(slot: Slot, value: Value): void {
    slot.value = slot.value === ABSENT ? value : join(this.m.heap, [slot.value, value]);
  }

  private bornLike({ born }: Obj | Unknown | Slot): number {
    return this.edge ? this.m.heap.tick() : born;
  }

  private object(from: Obj): Obj {
    const known = this.copies.get(from) as Obj | undefined;
    if (known) return known;
    const to = this.objectFor(from);
    this.copies.set(from, to);
    this.unfilled.push([from, to]);
    return to;
  }

  /** `twin` is the variable of another closure that is copied into the same object. */
  private variable(from: Slot, twin: Slot | undefined): Slot {
    const known = this.copies.get(from) as Slot | undefined;
    if (from.born < this.start) return this.binding?.variableFor(from) ?? from;
    if (known && (!twin || twin === known)) return known;
    const to = twin ?? new Slot(ABSENT, this.bornLike(from));
    to.isShared = from.isShared;
    this.copies.set(from, to);
    this.unfilled.push([from, to]);
    return to;
  }

  private unknown(from: Unknown): Unknown {
    const { edge } = this;
    if (isScalar(from) && !from.isInput) return from;
    let to = this.copies.get(from) as Unknown | undefined;
    if (to) return to;
    const isWritten = from.writtenAt <= this.end;
    to = from.parent ? memberOf(this.unknown(from.parent), from.key) : edge || isWritten ? this.twin(from) : from;
    this.copies.set(from, to);
    if (from.isInput) edge?.bindings?.set(from, to);
    if (to !== from) to.real = this.copy(from.real);
    if (!isWritten) return to;
    to.writtenAt = edge ? this.m.heap.clock : from.writtenAt;
    this.unfilled.push([from, to]);
    return to;
  }

  private twin(from: Unknown): Unknown {
    const { edge } = this;
    const to = from.emptyTwin(this.bornLike(from));
    to.isInput = from.isInput;
    if (from.isInput) to.inflows = [edge ? { kind: 'summary', from, edge } : { kind: 'same', from, guard: undefined }];
    else to.comparison = from.comparison;
    return to;
  }
}
