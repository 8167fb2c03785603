/**
 * The state of one evaluation. Writes go in a journal, so that a branch costs what it changes and no more, a call's
 * writes can be summarised, and a request can be undone. Each object knows when it was born, by a clock that only goes
 * forward; "older than this call" and "frozen" are both comparisons with that.
 */
import { Activation } from './activation.js';
import { either, join } from './choices.js';
import { ABSENT, Choice, isPrimitive, membersOf, Obj, Slot, Unknown } from './values.js';
import type { Guard, Single, Value } from './values.js';

/** Where control flow splits. */
export interface Fork {
  mark: number;
  time: number;
  guard: Guard | undefined;
}

export interface Change {
  before: Value;
  after: Value;
}

/** The state in which one path ends. */
export interface End {
  changes: Map<Slot, Change>;
  guard: Guard | undefined;
  value: Value;
  time: number;
}

interface Entry {
  slot: Slot;
  before: Value;
  writtenAt: number;
}

const NO_CHANGES = new Map<Slot, Change>();
/** Requests have a clock of their own, so that a file which one of them loads is as old as the rest of start-up. */
const FIRST_REQUEST = 2 ** 29;

export class Heap {
  clock = 1;
  /** What was born before this is shared by all requests. At start-up, nothing is. */
  frozenBefore = 0;
  activation = new Activation(undefined, 1);
  guard: Guard | undefined = undefined;
  /** True after a `return`, a `throw` or a jump, until another path joins. */
  isDead = false;
  /** Written when a middleware lets the request go on. */
  passing: Slot | undefined = undefined;
  /** The names of the fields that some function assigns. */
  readonly assigned = new Set<string>();
  private otherClock = FIRST_REQUEST;
  /** Writes to what was born since the last fork need no undoing. */
  private lastFork = 0;
  /** For each slot of the frozen heap that the running request has written: the entry that undoes this. */
  private frozenValues = new Map<Slot, Entry>();
  private readonly journal: Entry[] = [];
  /** Where start-up's entries end, which are most of the journal. */
  private requestMark = 0;

  /** `thin` gives what to keep of a choice that is stored. */
  constructor(private readonly thin: (choice: Choice) => Value) {}

  tick(): number {
    return ++this.clock;
  }

  /** A time of birth for what a request adds to the frozen heap. */
  tickFrozen(): number {
    return ++this.otherClock;
  }

  get isInRequest(): boolean {
    return this.frozenBefore > 0;
  }

  isFrozen({ born }: Obj | Unknown | Slot): boolean {
    return born < this.frozenBefore;
  }

  isFromARequest({ born }: Obj | Unknown | Slot): boolean {
    return born >= FIRST_REQUEST;
  }

  /** Reads a slot, and notes that the running call depends on it. */
  read(slot: Slot): Value {
    slot.readAt = this.clock;
    return this.readToAdd(slot);
  }

  /** Reads it only to write it back with more in it. A loop need not go round again for that. */
  readToAdd(slot: Slot): Value {
    const { activation } = this;
    const { value } = slot;
    if (slot.born >= activation.start) return value;
    if (slot.born >= this.frozenBefore) this.note(slot, value, slot.writtenAt);
    else if (slot.holder ? !(value instanceof Obj && value.code) : slot.isShared) return this.readFrozen(slot);
    else if (slot.isVolatile || slot.writtenAt >= this.frozenBefore) this.note(slot, value, slot.writtenAt);
    return value;
  }

  private readFrozen(slot: Slot): Value {
    const { value, readers } = slot;
    if (!readers) slot.readers = [this.activation];
    else if (readers[readers.length - 1] !== this.activation) readers.push(this.activation);
    if (slot.isVolatile || slot.writtenAt >= this.frozenBefore) this.note(slot, value, slot.writtenAt);
    const mayDiffer =
      isPrimitive(value) && slot.writtenAt < this.frozenBefore && (slot.isShared || this.assigned.has(slot.key));
    return mayDiffer ? this.orLater(value, slot) : value;
  }

  /** What start-up left in a slot, or whatever has been put there since. */
  orLater(value: Value, slot: Slot): Value {
    const later = new Unknown(slot.born, { kind: 'later', slot });
    return value instanceof Choice ? join(this, [value, later]) : new Choice([value, later], undefined);
  }

  note(slot: Slot, value: Value, writtenAt: number): void {
    const { activation } = this;
    if (writtenAt >= activation.start || activation.isBlind) return;
    const reads = (activation.reads ??= new Map());
    if (!reads.has(slot)) reads.set(slot, { value, writtenAt });
  }

  /** Notes that the running call depends on which fields an object has. */
  noteListing(holder: Obj | Unknown, keys: () => Set<string>): void {
    const { activation } = this;
    if (holder.born >= activation.start || activation.isBlind || this.isFrozen(holder)) return;
    const listed = (activation.listed ??= new Map());
    if (!listed.has(holder)) listed.set(holder, keys());
  }

  write(slot: Slot, value: Value): void {
    this.writeAsItIs(slot, value instanceof Choice ? this.thin(value) : value);
  }

  writeAsItIs(slot: Slot, value: Value): void {
    if (slot.born < this.lastFork) {
      const entry = { slot, before: slot.value, writtenAt: slot.writtenAt };
      this.journal.push(entry);
      if (slot.born < this.frozenBefore && slot.writtenAt < this.frozenBefore) this.frozenValues.set(slot, entry);
      if (slot.born < this.frozenBefore ? !slot.isVolatile && isNews(slot.value, value) : slot.readers)
        this.disturb(slot);
    }
    slot.value = value;
    slot.writtenAt = this.clock;
  }

  /** From now on summaries say that they read the slot, and those that did not say so are of no more use. */
  private disturb(slot: Slot): void {
    slot.isVolatile = true;
    if (slot.holder instanceof Obj) slot.holder.isChanged = true;
    const readers = new Set(slot.readers);
    for (const reader of readers) {
      if (reader.isStale) continue;
      reader.isStale = true;
      for (const { activation } of reader.callers) readers.add(activation);
    }
  }

  /** The slots of the frozen heap that the running request has written, with what they hold now. */
  takeFrozenWrites(): [Slot, Value][] {
    const written = [...this.frozenValues.keys()].filter(({ writtenAt }) => writtenAt >= this.frozenBefore);
    return written.map((slot) => {
      const { value, writtenAt } = slot;
      if (isNews(this.frozenValueOf(slot), value)) this.note(slot, value, writtenAt);
      return [slot, value];
    });
  }

  /** What a slot of the frozen heap holds for a request that has not written it. */
  frozenValueOf(slot: Slot): Value {
    const entry = this.frozenValues.get(slot);
    return entry && slot.writtenAt >= this.frozenBefore ? entry.before : slot.value;
  }

  /** Makes a slot of the frozen heap as if the running request had not written it. */
  revert(slot: Slot): void {
    const { before, writtenAt } = this.frozenValues.get(slot) as Entry;
    this.journal.push({ slot, before: slot.value, writtenAt: slot.writtenAt });
    slot.value = before;
    slot.writtenAt = writtenAt;
  }

  /** Changes the frozen heap for good. Gives the calls that have read what was there. */
  publish(slot: Slot, members: Single[]): Activation[] {
    const value = members.length > 1 ? new Choice(members, undefined) : members[0];
    const readers = slot.readers ?? [];
    this.disturb(slot);
    slot.readers = undefined;
    if (slot.writtenAt < this.frozenBefore) slot.value = value;
    for (const entry of this.frozenValues.has(slot) ? this.journal.slice(this.requestMark) : [])
      if (entry.slot === slot && entry.writtenAt < this.frozenBefore) entry.before = value;
    return readers;
  }

  fork(): Fork {
    return { mark: this.journal.length, time: (this.lastFork = this.tick()), guard: this.guard };
  }

  /** What has been written since the fork, to slots that were born before `limit`. */
  changesSince({ mark }: Fork, limit: number): Map<Slot, Change> {
    const { journal } = this;
    let changes = NO_CHANGES;
    for (let index = mark; index < journal.length; index++) {
      const { slot, before } = journal[index] as Entry;
      if (slot.born >= limit || changes.has(slot)) continue;
      if (changes === NO_CHANGES) changes = new Map();
      changes.set(slot, { before, after: slot.value });
    }
    return changes;
  }

  /** Whether anything that has been written since the fork has been read since `time`. */
  hasReadChange({ mark }: Fork, time: number): boolean {
    return this.journal.slice(mark).some(({ slot }) => slot.readAt >= time);
  }

  /** The end of a branch that goes back to its fork. */
  endOfBranch(fork: Fork, value: Value): End {
    return { changes: this.changesSince(fork, fork.time), guard: this.guard, value, time: fork.time };
  }

  /** The end of a path that jumps out, and that shares what has been made since the fork with the paths that stay. */
  endOfJump(fork: Fork, value: Value): End {
    return {
      changes: this.changesSince(fork, Infinity),
      guard: this.guard,
      value,
      time: (this.lastFork = this.tick()),
    };
  }

  rewind({ mark, time, guard }: Fork): void {
    const { journal } = this;
    while (journal.length > mark) {
      const { slot, before, writtenAt } = journal.pop() as Entry;
      if (slot.born >= time) continue;
      slot.value = before;
      slot.writtenAt = writtenAt;
    }
    this.guard = guard;
    this.isDead = false;
  }

  /** Lets go of the entries that no fork still open can need: all but the first for each slot older than this one. */
  compact({ mark, time }: Fork): void {
    const { journal } = this;
    let kept = mark;
    for (let index = mark; index < journal.length; index++) {
      const entry = journal[index] as Entry;
      if (entry.slot.born < time && entry.writtenAt < time) journal[kept++] = entry;
    }
    journal.length = kept;
  }

  /** Goes on from wherever the paths ended, and gives the join of their values. The heap must be back at the fork. */
  merge(fork: Fork, ends: readonly End[]): Value {
    const [first] = ends;
    if (!first) return void (this.isDead = true);
    if (ends.length === 1) {
      for (const [slot, { after }] of first.changes) this.write(slot, after);
      this.guard = first.guard;
      return first.value;
    }
    const guards = ends.map(({ guard }) => (guard === fork.guard ? undefined : guard));
    const done = new Set<Slot>();
    for (const { changes } of ends)
      for (const slot of changes.keys()) {
        if (done.has(slot)) continue;
        done.add(slot);
        this.mergeSlot(slot, ends, guards);
      }
    this.guard = either(
      ends.map(({ guard }) => guard),
      fork.guard,
    );
    return join(
      this,
      ends.map(({ value }) => value),
      guards,
    );
  }

  private mergeSlot(slot: Slot, ends: readonly End[], allGuards: (Guard | undefined)[]): void {
    const first = ends.findIndex(({ changes }) => changes.has(slot));
    const { before } = ends[first]?.changes.get(slot) as Change;
    // The next handler sees only what the paths that call it have left.
    const { passing } = this;
    const isForNext =
      passing &&
      slot.holder &&
      slot !== passing &&
      ends.some(({ changes }) => changes.has(passing) && changes.has(slot));
    const values: Value[] = [];
    const guards: (Guard | undefined)[] = [];
    ends.forEach(({ changes, time }, index) => {
      const change = changes.get(slot);
      if (!change && (time < slot.born || (isForNext && !changes.has(passing)))) return;
      values.push(change ? change.after : index < first && before !== slot.value ? before : this.readToAdd(slot));
      guards.push(allGuards[index]);
    });
    this.write(slot, join(this, values, guards));
  }

  /** Runs one request on the frozen heap, and then undoes it. `work` gets the fork at which it began. */
  inRequest<T>(work: (fork: Fork) => T): T {
    const { frozenBefore, activation, isDead, passing, frozenValues, requestMark } = this;
    if (!frozenBefore) this.swapClocks();
    const fork = this.fork();
    if (!frozenBefore) this.requestMark = fork.mark;
    this.frozenValues = new Map();
    [this.frozenBefore, this.activation, this.guard] = [
      fork.time,
      new Activation(undefined, fork.time, fork.time),
      undefined,
    ];
    try {
      return work(fork);
    } finally {
      this.rewind(fork);
      Object.assign(this, { frozenBefore, activation, isDead, passing, frozenValues, requestMark });
      if (!frozenBefore) this.swapClocks();
    }
  }

  /** Runs work whose results every request shares, such as loading a file, whenever it comes up. */
  atStartUp<T>(work: () => T): T {
    const { frozenBefore, activation, guard, passing } = this;
    if (!frozenBefore) return work();
    this.swapClocks();
    const { mark, time } = this.fork();
    [this.frozenBefore, this.activation, this.guard] = [0, new Activation(undefined, time), undefined];
    try {
      return work();
    } finally {
      this.journal.length = mark;
      Object.assign(this, { frozenBefore, activation, guard, passing, isDead: false });
      this.swapClocks();
    }
  }

  private swapClocks(): void {
    [this.clock, this.otherClock] = [this.otherClock, this.clock];
    this.lastFork = this.tick();
  }
}

/** Whether a write to the frozen heap brings more than other data, which each read of it allows for. */
export const isNews = (before: Value, after: Value): boolean =>
  membersOf(after).some(
    (one) =>
      (one instanceof Obj || (one instanceof Unknown && (one.isInput || (one.api ?? one.real) !== undefined))) &&
      !membersOf(before).includes(one),
  );

/** The slot of a field, made empty if it is new. */
export function slotOf(holder: Obj | Unknown, key: string): Slot {
  const slots = (holder.slots ??= new Map<string, Slot>());
  let slot = slots.get(key);
  if (!slot) slots.set(key, (slot = new Slot(ABSENT, holder.born, holder, key)));
  return slot;
}
