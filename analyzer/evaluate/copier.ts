/** Copies what a call has made: once into its summary, and from there for each call that the summary stands in for. */
import type { Edge } from './activation.js';
import { boundAt } from './binder.js';
import type { Machine } from './machine.js';
import { memberOf } from './unknowns.js';
import { ABSENT, Choice, isScalar, Obj, Slot, Unknown } from './values.js';
import type { Guard, Single, Value } from './values.js';

export class Copier {
  private readonly copies: Map<object, Value | Slot>;
  /** Filled in later, since objects may lie deeper than the stack. */
  private readonly unfilled: [Obj | Unknown | Slot, Obj | Unknown | Slot][] = [];

  constructor(
    private readonly m: Machine,
    /** What was born between these two is the call's own. */
    private readonly start: number,
    private readonly end: number,
    /** None for the copy into the summary. */
    private readonly edge: Edge | undefined,
    private room: number,
  ) {
    this.copies = edge?.bindings ?? new Map();
  }

  copy(value: Value): Value {
    if (value instanceof Obj) return this.object(value);
    if (value instanceof Unknown) return this.unknown(value);
    if (!(value instanceof Choice)) return value;
    const { edge } = this;
    const members = value.members.map((member) => this.copy(member) as Single);
    const seen = (inner: Guard | undefined): Guard | undefined =>
      inner && { kind: 'after', parent: undefined, inner, edge };
    return new Choice(members, edge ? value.guards?.map(seen) : value.guards);
  }

  /** Says whether there was room for it all. */
  finish(): boolean {
    for (let next; (next = this.unfilled.pop());) {
      const [from, to] = next;
      this.room -= from instanceof Slot ? 1 : 1 + (from.slots?.size ?? 0);
      if (this.room < 0) return false;
      this.m.steps++;
      if (from instanceof Slot) (to as Slot).value = this.copy(from.value);
      else this.fill(from, to as Obj | Unknown);
    }
    return true;
  }

  private fill(from: Obj | Unknown, to: Obj | Unknown): void {
    if (from instanceof Obj && to instanceof Obj) {
      to.proto = this.copy(from.proto);
      to.captures = from.captures?.map((slot) => this.variable(slot));
    }
    for (const [key, { value, site, isEnumerable }] of from.slots ?? []) {
      if (value === ABSENT) continue;
      const slot = new Slot(this.copy(value), to.born, to, key);
      slot.site = site;
      slot.isEnumerable = isEnumerable;
      (to.slots ??= new Map()).set(key, slot);
    }
  }

  private bornLike({ born }: Obj | Unknown | Slot): number {
    return this.edge ? this.m.heap.tick() : born;
  }

  private object(from: Obj): Value {
    const known = this.copies.get(from) as Obj | Unknown | undefined;
    if (known || from.born < this.start) return known ?? from;
    const to = new Obj(from.kind, this.bornLike(from), from.site);
    to.code = from.code;
    to.native = from.native;
    to.pattern = from.pattern;
    to.isCopy = from.isCopy;
    this.copies.set(from, to);
    this.unfilled.push([from, to]);
    return to;
  }

  private variable(from: Slot): Slot {
    const known = this.copies.get(from) as Slot | undefined;
    if (known || from.born < this.start) return known ?? from;
    const to = new Slot(undefined, this.bornLike(from));
    to.isShared = from.isShared;
    this.copies.set(from, to);
    this.unfilled.push([from, to]);
    return to;
  }

  private unknown(from: Unknown): Unknown {
    const { edge } = this;
    if (isScalar(from) && !from.isInput) return from;
    if (from.born < this.start) return (edge && boundAt(edge, from)) ?? from;
    let to = this.copies.get(from) as Unknown | undefined;
    if (to) return to;
    const isWritten = from.writtenAt <= this.end;
    to = from.parent ? memberOf(this.unknown(from.parent), from.key) : edge || isWritten ? this.twin(from) : from;
    this.copies.set(from, to);
    if (to !== from) to.real = this.copy(from.real);
    if (!isWritten) return to;
    to.writtenAt = edge ? this.m.heap.clock : from.writtenAt;
    this.unfilled.push([from, to]);
    return to;
  }

  private twin(from: Unknown): Unknown {
    const { edge } = this;
    const to = new Unknown(this.bornLike(from), from.origin, from.site);
    to.isInput = from.isInput;
    to.isCarrier = from.isCarrier;
    to.type = from.type;
    to.text = from.text;
    to.api = from.api;
    if (from.isInput) to.inflows = [edge ? { kind: 'summary', from, edge } : { kind: 'same', from, guard: undefined }];
    else to.comparison = from.comparison;
    if (from.api) to.call = from.call;
    return to;
  }
}
