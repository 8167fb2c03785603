/** Holds a call against the summary of a general run, and finds what stands there for each value that it was made with. */
import { ELEMENT } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';
import type { Binding } from './binder.js';
import { keeping } from './choices.js';
import { withoutDefaults } from './computed.js';
import { patternsOf } from './constants.js';
import { define, get, include, isNamed, slotAt } from './fields.js';
import {
  areOfAKind,
  isBlank,
  containsInput,
  isData,
  isFlag,
  isFromAStore,
  isLimit,
  isName,
  isObject,
  isPlain,
  isSameSource,
  scalarTypeOf,
} from './kinds.js';
import type { Machine } from './machine.js';
import type { Summary } from './summaries.js';
import { flowingFrom, inputIn, isRecord, recordsAsInput } from './unknowns.js';
import {
  ABSENT,
  HIDDEN,
  isArray,
  isFunction,
  isInput,
  isLater,
  isScalar,
  membersOf,
  Obj,
  SOME_NUMBER,
  Unknown,
} from './values.js';
import type { Single, Slot, Value } from './values.js';

/** How far a call is from a summary. Each is further than the one before. */
export const Distance = {
  none: 0,
  /** The summary has followed more of the program than the call would. */
  surplus: 1,
  /** The call has data that the summary does not cover. */
  data: 2,
  /** It has parts of the program, or limits, that the summary does not. */
  more: 3,
  /** It has one such part where the summary has another. */
  other: 4,
  /** That part is a function, a regex or a name. */
  otherCode: 5,
} as const;

type Holder = Obj | Unknown;
type Field = Pick<Slot, 'key' | 'isEnumerable'>;

/** What a summary has read, by the object or the variable that it was in. */
const readsOf = memoized(({ reads }: Summary) => {
  const byPlace = new Map<Holder | Slot, [Slot, Value][]>();
  for (const read of reads) {
    const [slot] = read;
    const place = slot.holder ?? slot;
    if (!byPlace.get(place)?.push(read)) byPlace.set(place, [read]);
  }
  return byPlace;
}, new WeakMap());

const listingsOf = memoized(({ listed }: Summary) => new Map(listed), new WeakMap());

export class Fitter implements Binding {
  distance: number = Distance.none;
  readonly bindings = new Map<Unknown, Unknown>();
  private readonly twins = new Map<Holder, Set<Holder>>();
  private readonly data = new Map<Unknown, Set<Value>>();
  private readonly variables = new Map<Slot, Set<Slot>>();
  private readonly withABlank = new Set<Holder>();
  private readonly queue: [Holder, Holder][] = [];
  private readonly read: Slot[] = [];

  constructor(
    private readonly m: Machine,
    readonly summary: Summary,
  ) {}

  /** It gives up as soon as the call is further off than `furthest`. */
  fit(operands: readonly Value[], furthest: number): this {
    const { summary, m } = this;
    operands.forEach((operand, index) => this.match(summary.operands[index], operand));
    for (const [formal, actual] of this.queue) if (this.distance <= furthest) this.matchFields(formal, actual);
    m.steps += this.read.length >> 2;
    return this;
  }

  commit(): void {
    const { m, bindings } = this;
    for (const slot of this.read) m.heap.read(slot);
    for (const [formal, twins] of this.twins) {
      if (listingsOf(this.summary).has(formal))
        for (const twin of twins) m.heap.noteListing(twin, () => new Set(twin.slots?.keys()));
      if (formal instanceof Unknown)
        bindings.set(formal, inputIn(m, m.join(...twins), 'itself') ?? (firstOf(twins) as Unknown));
    }
    const nothing = m.unknown();
    for (const [formal, values] of this.data)
      if (formal.isInput) bindings.set(formal, inputIn(m, recordsAsInput(m, m.join(...values))) ?? nothing);
  }

  valueFor(formal: Holder): Value {
    const { m } = this;
    if (this.isFrozen(formal)) return formal;
    const known = this.twins.get(formal) ?? this.data.get(formal as Unknown);
    if (known || formal instanceof Obj) return m.join(...(known ?? []));
    return formal.parent ? get(m, this.valueFor(formal.parent), formal.key) : m.unknown(formal.origin);
  }

  variableFor(formal: Slot): Slot {
    return firstOf(this.variables.get(formal)) ?? formal;
  }

  write(formal: Slot, value: Value, site: Site | undefined): void {
    const { m } = this;
    if (formal.holder) return this.writeField(formal.holder, formal, value, site, false);
    const variables = this.variables.get(formal) ?? new Set();
    for (const slot of variables) m.heap.write(slot, variables.size > 1 ? m.join(m.heap.read(slot), value) : value);
  }

  private writeField(holder: Holder, slot: Field, value: Value, site: Site | undefined, isPart: boolean): void {
    const { m } = this;
    const { key } = slot;
    const isGiven = this.twins.has(holder) || this.data.has(holder as Unknown);
    // A write deep inside data is one to its outermost field, or else a recursion would make ever deeper ones.
    if (holder instanceof Unknown && holder.parent && !isGiven) {
      const from = inputIn(m, value);
      const part = flowingFrom(m, from ? [{ kind: 'holds', from, key, site }] : []);
      return this.writeField(holder.parent, { key: holder.key, isEnumerable: true }, part, site, true);
    }
    const given = withoutDefaults(m, isGiven ? this.valueFor(holder) : undefined);
    const targets = membersOf(given).filter(
      (one): one is Holder => one instanceof Obj || (one instanceof Unknown && !isScalar(one)),
    );
    // The run knew nothing of what such a place held before.
    const isAdded = isPart || (!this.twins.has(holder) && !isNamed(key));
    for (const target of targets) {
      if (isPart && target instanceof Unknown && !isInput(value)) continue;
      if (isAdded || targets.length > 1) include(m, target, key, value);
      else define(m, target, key, value, site).isEnumerable = slot.isEnumerable;
      if (isAdded && key === ELEMENT && isArray(target)) include(m, target, 'length', SOME_NUMBER);
    }
  }

  private isFrozen({ born }: Holder | Slot): boolean {
    return born < this.summary.activation.frozenBefore;
  }

  private miss(distance: number): void {
    this.distance = Math.max(this.distance, distance);
  }

  private matchSlot(formal: Value, slot: Slot): void {
    this.read.push(slot);
    this.match(formal, slot.value, slot.key.startsWith(HIDDEN));
  }

  private matchFields(formal: Holder, actual: Holder): void {
    const reads = readsOf(this.summary);
    this.m.spend(1);
    for (const [{ key }, value] of reads.get(formal) ?? []) this.matchSlot(value, slotAt(actual, key));
    const keys = listingsOf(this.summary).get(formal);
    for (const [key, { value }] of keys ? (actual.slots ?? []) : [])
      if (!keys?.has(key) && value !== ABSENT && !(actual instanceof Unknown && value === actual.members?.get(key)))
        this.miss(Distance.data);
    if (formal instanceof Unknown && actual instanceof Unknown) {
      const isWatched = formal.writtenAt < this.summary.activation.start;
      if ((actual.isInput && !formal.isInput) || (!isWatched && actual.writtenAt !== Infinity))
        this.miss(Distance.data);
      this.match(formal.real, actual.real, true);
    }
    if (!(formal instanceof Obj && actual instanceof Obj)) return;
    if (formal.proto && actual.proto) this.match(formal.proto, actual.proto, true);
    formal.captures?.forEach((slot, index) => {
      const variable = actual.captures?.[index];
      if (!variable || this.isFrozen(slot) || !addTo(this.variables, slot, variable)) return;
      for (const [, value] of reads.get(slot) ?? []) this.matchSlot(value, variable);
    });
  }

  private match(formal: Value, actual: Value, keepsObjects = false): void {
    if (formal === actual && (typeof formal !== 'object' || formal === null)) return;
    const { unused, strangers } = this.pair(formal, actual, keepsObjects);
    if (unused.length + strangers.length > 0) this.judge(unused, strangers);
  }

  private pair(formal: Value, actual: Value, keepsObjects: boolean): { unused: Single[]; strangers: Single[] } {
    const { m, summary } = this;
    const formals = membersOf(formal);
    const open = formals.find((one) => this.isOpen(one));
    const [covered, paired, strangers]: [Single[], Single[], Single[]] = [[], [], []];
    for (const one of membersOf(actual)) {
      const isShared = !isObject(one) || isFlag(one) || m.heap.isFrozen(one);
      if (isShared && formals.some((other) => Object.is(other, one) || (isLater(one) && isLater(other))))
        paired.push(one);
      else if (open && !(keepsObjects && one instanceof Obj) && this.covers(open, one)) covered.push(one);
      else {
        const twin = isShared
          ? undefined
          : formals.find(
              (other): other is Holder =>
                isObject(other) &&
                other !== open &&
                !this.isFrozen(other) &&
                areOfAKind(other, summary.activation.frozenBefore, one, m.heap.frozenBefore) &&
                !this.comesRound(other, one),
            );
        if (!twin) strangers.push(one);
        else if (paired.push(twin)) this.addTwin(twin, one as Holder);
      }
    }
    if (open && !this.isFrozen(open) && covered.length > 0)
      addTo(
        this.data,
        open,
        keeping(actual, (one) => covered.includes(one)),
      );
    else if (open && !this.isFrozen(open) && !this.data.has(open)) this.data.set(open, new Set());
    return { unused: formals.filter((one) => one !== open && !paired.includes(one)), strangers };
  }

  /**
   * Input has fields without end, so a formal that holds itself would be matched with ever deeper ones. The template
   * has to take such a field for data.
   */
  private comesRound(formal: Holder, actual: Holder): boolean {
    if (!(actual instanceof Unknown) || !actual.isInput || actual.writtenAt !== Infinity) return false;
    const twins = this.twins.get(formal);
    for (let holder = actual.parent; twins && holder; holder = holder.parent) if (twins.has(holder)) return true;
    return false;
  }

  private addTwin(formal: Holder, actual: Holder): void {
    if (!addTo(this.twins, formal, actual) || (isBlank(actual) && this.withABlank.has(formal))) return;
    if (isBlank(actual)) this.withABlank.add(formal);
    this.queue.push([formal, actual]);
  }

  /** `unused` is what the summary has and the call has not, and `strangers` is the other way round. */
  private judge(unused: Single[], strangers: Single[]): void {
    const { m } = this;
    const isPart = (one: Single): boolean => (isObject(one) ? !isPlain(one) : isName(m, one));
    const isSetting = (one: Single): boolean => isLimit(one) || (one instanceof Obj && this.isFrozen(one));
    const isCode = (one: Single): boolean => isFunction(one) || patternsOf(one).length > 0 || isName(m, one);
    const isReplaced = unused.some(isPart);
    if (isReplaced) this.miss(Distance.surplus);
    for (const one of strangers)
      if (isReplaced && (typeof one === 'string' || isCode(one)) && unused.some(isCode)) this.miss(Distance.otherCode);
      else if (isReplaced && isPart(one)) this.miss(Distance.other);
      else this.miss(isPart(one) || (!isFlag(one) && unused.some(isSetting)) ? Distance.more : Distance.data);
  }

  /** Whether it is one that stands for data. */
  private isOpen(formal: Single): formal is Unknown {
    if (!(formal instanceof Unknown) || !isPlain(formal) || isLater(formal)) return false;
    return this.isFrozen(formal)
      ? !formal.isInput && isScalar(formal) && formal.text === undefined
      : formal.writtenAt >= this.summary.activation.start;
  }

  private covers(open: Unknown, actual: Single): boolean {
    const { m } = this;
    return (
      actual !== ABSENT &&
      (!isScalar(open) || open.type === scalarTypeOf(actual)) &&
      (open.origin.kind !== 'store' || isFromAStore(actual)) &&
      (open.origin.table ? isSameSource(open.origin, (actual as Unknown).origin) : open.isInput || !isRecord(actual)) &&
      (isData(m, actual) || isSamePart(open, actual)) &&
      (open.isInput || !containsInput(m, actual))
    );
  }
}

/** The client's identity does not count as data, but a part of it that the run has only read covers any like it. */
const isSamePart = ({ origin }: Unknown, actual: Single): boolean =>
  actual instanceof Unknown && isBlank(actual) && isPlain(actual) && actual.origin.identity === origin.identity;

/** Says whether it is new there. */
function addTo<K, V>(sets: Map<K, Set<V>>, key: K, item: V): boolean {
  const set = sets.get(key);
  if (set?.has(item)) return false;
  if (!set?.add(item)) sets.set(key, new Set<V>().add(item));
  return true;
}

const firstOf = <T>(set: Set<T> | undefined): T | undefined => set?.values().next().value;
