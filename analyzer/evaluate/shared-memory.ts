/**
 * What one request leaves in the frozen heap for others. It is added there for good, in a form that cannot grow without
 * end: one object for each place where objects are made, and one value for all the input in a slot. Whoever has read a
 * slot before it got something new runs again.
 */
import { ELEMENT } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';
import { withCallers } from './activation.js';
import type { Activation } from './activation.js';
import { keeping } from './choices.js';
import { spreadInto } from './constants.js';
import { isNews, slotOf } from './heap.js';
import { isKeySpace } from './key-spaces.js';
import { areOfAKind, isData, isFlag, isFromAStore, isObject } from './kinds.js';
import type { Machine } from './machine.js';
import { inputIn } from './unknowns.js';
import { ABSENT, FOREIGN, HIDDEN, isLater, membersOf, Obj, Slot, truthOf, Unknown } from './values.js';
import type { Inflow, Single, Value } from './values.js';

type Holder = Obj | Unknown;

/** The objects that stand for what requests have stored under one object of start-up's, each with the first of those. */
type Region = Map<Site | undefined, { first: Holder; since: number; object: Holder }[]>;

export class SharedMemory {
  /** Whether any request has stored input where others can get at it. */
  holdsInput = false;
  /** How often the lifelines have been told to run again. */
  round = 0;
  private readers = new Set<Activation>();
  private readonly inputs = new Map<Slot, Unknown>();
  /** Two caches keep their records apart, though one line makes them all. */
  private readonly regions = new Map<Holder | Slot, Region>();
  private region: Region = new Map();
  private readonly copied = new Map<Holder, Holder>();
  private readonly variables = new Map<Slot, Slot>();
  private readonly otherData = memoized((slot: Slot) => new Unknown(slot.born, FOREIGN));
  /** A copy of a store's client is still one, and not a map that would keep what it is given. */
  private readonly storeData = memoized((slot: Slot) => new Unknown(slot.born, { kind: 'store' }));

  constructor(private readonly m: Machine) {}

  /** Hands on what the running request has written to the frozen heap. It then reads there what any other would. */
  publish(): void {
    const { heap, isBuilt } = this.m;
    if (isBuilt) return;
    const written = heap.takeFrozenWrites();
    for (const [slot, after] of written) {
      const before = heap.frozenValueOf(slot);
      // Start-up may have been the first to fill it.
      if (membersOf(after).some((one) => !isLater(one) && truthOf(one) !== false)) slot.isFilled = true;
      if (isNews(before, after)) this.store(slot, after);
    }
    for (const [slot] of written) heap.revert(slot);
  }

  private store(slot: Slot, value: Value): void {
    const { regions, copied, variables } = this;
    let place = slot.holder ?? slot;
    while (place instanceof Unknown && place.parent) place = place.parent;
    regions.set(place, (this.region = regions.get(place) ?? new Map()));
    copied.clear();
    variables.clear();
    this.include(slot, value, false);
    for (const [from, to] of copied) this.fill(from, to);
  }

  /** Starts another round. Gives the calls that would have gone otherwise, had they known what is there now. */
  nextRound(): Set<Activation> {
    const affected = withCallers(this.readers);
    for (const activation of affected) activation.isStale = true;
    this.readers = new Set();
    this.round++;
    return affected;
  }

  /** `isOwn`: the slot is of an object that requests make, so start-up has left no data in it. */
  private include(slot: Slot, value: Value, isOwn: boolean): void {
    const { m } = this;
    const known = membersOf(m.heap.frozenValueOf(slot));
    const isLoose = (one: Single): boolean =>
      isObject(one) && !m.heap.isFrozen(one) && !(one instanceof Obj && slot.key.startsWith(HIDDEN)) && isData(m, one);
    const added = membersOf(value).flatMap((one): Single[] => {
      if (known.includes(one) || isLater(one) || one === ABSENT) return [];
      if (isLoose(one) && one instanceof Obj && spreadInto(one).some(isFromAStore)) return [this.storeData(slot)];
      if (isLoose(one)) return isOwn || one instanceof Obj ? [this.otherData(slot)] : [];
      if (isObject(one)) return [m.heap.isFrozen(one) ? one : this.standingFor(one)];
      return isOwn ? [isFlag(one) || known.every(isFlag) ? one : this.otherData(slot)] : [];
    });
    const from = membersOf(value).some(isLoose) ? inputIn(m, keeping(value, isLoose)) : undefined;
    if (from) added.push(this.inputAt(slot, from));
    const fresh = [...new Set(added)].filter((one) => !known.includes(one));
    if (fresh.length === 0) return;
    const isFirst = isOwn && known.length === 1 && known[0] === ABSENT;
    this.replace(slot, isFirst ? fresh : [...known, ...fresh]);
    if (slot.holder && isKeySpace(slot.key) && known.every((one) => one === ABSENT)) this.announceKeySpace(slot.holder);
  }

  private replace(slot: Slot, members: Single[]): void {
    for (const reader of this.m.heap.publish(slot, members)) this.readers.add(reader);
  }

  /** Whoever would have looked in a new key space has read `ELEMENT`. */
  private announceKeySpace(holder: Holder): void {
    const slot = slotOf(holder, ELEMENT);
    this.replace(slot, [...new Set([...membersOf(this.m.heap.frozenValueOf(slot)), undefined])]);
  }

  /** The value for all the input in a slot. Further input joins it without anyone's having to run again. */
  private inputAt(slot: Slot, from: Unknown): Unknown {
    const { inputs, m } = this;
    let value = inputs.get(slot);
    if (!value) inputs.set(slot, (value = new Unknown(m.heap.tickFrozen(), FOREIGN)));
    this.holdsInput = true;
    return this.feed(value, from);
  }

  private feed(value: Unknown, from: Unknown): Unknown {
    const { activation, guard } = this.m.heap;
    const inflow: Inflow = { kind: 'shared', source: from, activation, guard };
    if (value.isInput) (value.inflows as Inflow[]).push(inflow);
    else Object.assign(value, { isInput: true, inflows: [inflow] });
    return value;
  }

  private standingFor(made: Holder): Holder {
    const { m, region, copied } = this;
    const since = m.heap.frozenBefore;
    const others = region.get(made.site) ?? [];
    let object = others.find((other) => areOfAKind(other.first, other.since, made, since))?.object;
    if (!object) {
      object = made.emptyTwin(m.heap.tickFrozen());
      this.regions.set(object, region);
      region.set(made.site, [...others, { first: made, since, object }]);
    }
    if (!copied.has(made)) copied.set(made, object);
    return object;
  }

  private fill(from: Holder, to: Holder): void {
    const { m } = this;
    const lasting = (value: Value): Single => {
      const one = membersOf(value).at(-1);
      return isObject(one) && !m.heap.isFrozen(one) ? this.standingFor(one) : one;
    };
    m.steps += 1 + ((from.slots?.size ?? 0) >> 2);
    for (const [key, slot] of [...(from.slots ?? [])]) {
      const value = m.heap.read(slot);
      const isAsItCame = value instanceof Unknown && value.parent === from && value.writtenAt === Infinity;
      if (value === ABSENT || isAsItCame) continue;
      if (to instanceof Unknown) to.writtenAt = to.born;
      this.include(Object.assign(slotOf(to, key), { site: slot.site, isEnumerable: slot.isEnumerable }), value, true);
    }
    if (from instanceof Unknown && to instanceof Unknown) {
      to.real ??= lasting(from.real);
      if (from.isInput) this.feed(to, from);
    } else if (from instanceof Obj && to instanceof Obj) {
      to.isChanged = true;
      to.inherit(lasting(from.proto));
      to.captures ??= from.captures?.map((slot) => this.variableFor(slot));
      from.captures?.forEach((slot, index) => {
        if (!m.heap.isFrozen(slot)) this.include(to.captures?.[index] as Slot, m.heap.read(slot), true);
      });
    }
  }

  private variableFor(slot: Slot): Slot {
    const { m, variables } = this;
    if (m.heap.isFrozen(slot)) return slot;
    let variable = variables.get(slot);
    if (!variable) variables.set(slot, (variable = new Slot(ABSENT, m.heap.tickFrozen())));
    variable.isShared = true;
    this.regions.set(variable, this.region);
    return variable;
  }
}
