/**
 * What one request leaves for others. Each runs on the heap as start-up left it, so their order plays no part. The input
 * and the callbacks that they store are then added to that heap, and whoever has read those places runs again.
 */
import type { Activation } from '../evaluate/activation.js';
import { slotOf } from '../evaluate/heap.js';
import type { Fork } from '../evaluate/heap.js';
import type { Machine } from '../evaluate/machine.js';
import { inputIn } from '../evaluate/unknowns.js';
import { ABSENT, isLater, membersOf, Obj, truthOf, Unknown } from '../evaluate/values.js';
import type { Single, Slot, Value } from '../evaluate/values.js';

export class SharedMemory {
  /** Whether any request has stored input where others can get at it. */
  holdsInput = false;
  private readonly waiting = new Map<Slot, Value[]>();
  /** Who has written each place. Objects that requests make stand for all that are made at their site. */
  private readonly writers = new Map<unknown, Map<string, Set<unknown>>>();

  constructor(private readonly m: Machine) {}

  /** Takes note of what the running request has written to the frozen heap. */
  note(fork: Fork, writer: unknown): void {
    const { m } = this;
    for (const [slot, { before, after }] of m.heap.changesSince(fork, fork.time)) {
      const added = membersOf(after).filter(
        (one) => one !== ABSENT && !isLater(one) && !membersOf(before).includes(one),
      );
      if (!truthOf(before) && added.some((one) => truthOf(one) !== false)) slot.isFilled = true;
      const telling = added.filter((one) => (one instanceof Obj && one.kind === 'function') || isData(inputIn(m, one)));
      if (telling.length === 0 || !this.isFirstBy(writer, slot)) continue;
      this.holdsInput ||= telling.some((one) => !(one instanceof Obj && one.kind === 'function'));
      this.waiting.set(slot, [...(this.waiting.get(slot) ?? []), ...telling.flatMap((one) => lasting(m, one) ?? [])]);
    }
  }

  private isFirstBy(writer: unknown, slot: Slot): boolean {
    const place = slot.holder && this.m.heap.isFromARequest(slot) ? slot.holder.site : slot;
    const byKey = this.writers.get(place) ?? new Map<string, Set<unknown>>();
    const known = byKey.get(slot.key) ?? new Set();
    const isFirst = !known.has(writer);
    this.writers.set(place, byKey.set(slot.key, known.add(writer)));
    return isFirst;
  }

  /** Adds what has been noted to the frozen heap. Gives the calls that would have gone otherwise. */
  publish(): Set<Activation> {
    const { m, waiting } = this;
    const affected = new Set<Activation>();
    const merged = new Set<Single>();
    const include = (slot: Slot, values: readonly Value[]): void => {
      const members = [...membersOf(slot.value)];
      const twins = new Map(members.map((one) => [this.likenessOf(one), one]));
      for (const added of values.flatMap(membersOf)) {
        const likeness = this.likenessOf(added);
        const twin = likeness ? (twins.get(likeness) as Obj | Unknown | undefined) : undefined;
        if (twin instanceof Obj) twin.isChanged = true;
        if (!twin) {
          twins.set(likeness, added);
          members.push(added instanceof Unknown && !added.api ? (inputIn(m, added) ?? added) : added);
        } else if (twin !== added && !merged.has(added)) {
          merged.add(added);
          if (twin instanceof Obj && added instanceof Obj && twin.kind !== added.kind) members.push(added);
          else
            for (const [key, { value }] of (added as Obj | Unknown).slots ?? [])
              if (value !== ABSENT) include(slotOf(twin, key), [value]);
        }
      }
      for (const reader of m.heap.publish(slot, m.join(...members))) affected.add(reader);
    };
    m.heap.inRequest(() => waiting.forEach((values, slot) => include(slot, values)));
    waiting.clear();
    return affected;
  }

  /** Of what requests make at one site, one will do, with the fields of all. */
  private likenessOf(value: Single): unknown {
    if (!(value instanceof Obj || value instanceof Unknown) || !this.m.heap.isFromARequest(value)) return undefined;
    return value instanceof Obj ? value.site : value.api;
  }
}

const isData = (input: Unknown | undefined): boolean =>
  input !== undefined && !(input.isCarrier && input.writtenAt === Infinity);

/** Of a graph of more objects than this, only the input is kept. */
const LARGEST_GRAPH = 24;

/** What other requests are to find of a value. Its objects are marked as worth looking into once they are frozen. */
function lasting(m: Machine, value: Single): Value {
  if (!(value instanceof Obj)) return value instanceof Unknown && value.api ? value : inputIn(m, value);
  const graph = new Set([value]);
  for (const { slots } of graph) {
    if (graph.size > LARGEST_GRAPH) return inputIn(m, value, 'data');
    for (const slot of slots?.values() ?? [])
      for (const member of membersOf(slot.value))
        if (member instanceof Obj && !m.heap.isFrozen(member)) graph.add(member);
  }
  for (const one of graph) one.isChanged ||= !m.heap.isFrozen(one);
  return value;
}
