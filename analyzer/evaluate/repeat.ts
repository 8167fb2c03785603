/** Rounds whose number is not known: they are run until one more would show nothing new. */
import { ELEMENT, KEY } from '../ir.js';
import type { Traits } from '../models/traits.js';
import type { Iteration } from './activation.js';
import { join, mapChoice } from './choices.js';
import { isIndex } from './constants.js';
import { define, own, slotAt } from './fields.js';
import type { Change, End } from './heap.js';
import { isPlain } from './kinds.js';
import type { Machine } from './machine.js';
import { lengthOf, noteReplacement, Sizes } from './sizes.js';
import { SIZE } from './unknowns.js';
import { ABSENT, isInput, isNullish, membersOf, Obj, SOME_NUMBER, SOME_TEXT, Unknown } from './values.js';
import type { Single, Slot, Value } from './values.js';

export interface Rounds {
  /** The input that sets how many there are, and what to ask of it. */
  extent: Unknown | undefined;
  measure: Traits;
  awaits?: boolean;
  /** No loop of the program's does this, so it is none for the rules. */
  isSilent?: boolean;
  /** The items are only moved, so they need not be taken one by one. */
  isCopy?: boolean;
  /** The second value of each round may be a map's key; and the first is not looked at. */
  isKeyed?: boolean;
  keysOnly?: boolean;
}

/** `round` may give the element that it was about. What it has checked of that one then holds for all. */
export function repeat(
  m: Machine,
  { extent, measure, awaits = false, isSilent }: Rounds,
  round: () => Unknown | undefined,
): void {
  const { heap, frame, site } = m;
  const outer = frame.loops;
  if (extent && !isSilent) {
    const iteration: Iteration = { ...m.moment(), extent, measure, start: heap.tick(), awaits };
    m.seen.iterations.push((frame.loops = iteration));
  }
  frame.undecided++;
  const start = heap.tick();
  const sizes = new Sizes(m, extent, measure, start);
  // Folding may take an object out of a place, and the next round put it back. That is nothing new.
  const begunWith = new Map<Slot, readonly Single[]>();
  for (let isFirst = true, isGrowing = true; isGrowing; isFirst = false) {
    m.site = site;
    m.step();
    const fork = heap.fork();
    const item = round();
    const end = heap.isDead ? undefined : heap.endOfBranch(fork, undefined);
    heap.rewind(fork);
    m.site = site;
    if (!end) break;
    const wasRead = new Set([...end.changes.keys()].filter(({ readAt }) => readAt >= fork.time));
    const changes = generalised(m, end, sizes, isFirst);
    // What the rounds make themselves is new each time, and has been seen in full by the second.
    const carried = [...changes.keys()].filter((slot) => slot.born < start && wasRead.has(slot));
    for (const slot of carried) begunWith.set(slot, [...membersOf(slot.value), ...(begunWith.get(slot) ?? [])]);
    const skipped: End = { ...end, changes: new Map(), guard: fork.guard };
    heap.merge(fork, [skipped, { ...end, changes, guard: end.guard }]);
    isGrowing = carried.some((slot) => !(m.isTired ? coversRoughly : covers)(begunWith.get(slot) ?? [], slot.value));
    m.spend(changes.size >> 1);
    if (item?.isInput && end.guard && end.guard !== fork.guard && !isGrowing)
      heap.guard = { kind: 'each', parent: fork.guard, inner: end.guard, item };
  }
  sizes.finish();
  frame.undecided--;
  frame.loops = outer;
}

/** What one round has done, restated as what any number of them does. */
function generalised(m: Machine, { changes, time }: End, sizes: Sizes, isFirst: boolean): Map<Slot, Change> {
  const general = new Map<Slot, Change>();
  const add = (slot: Slot, after: Value): void => {
    const earlier = general.get(slot)?.after;
    general.set(slot, { before: slot.value, after: earlier === undefined ? after : join(m.heap, [earlier, after]) });
  };
  for (const [slot, { before, after }] of changes) {
    const { holder, key } = slot;
    if (key !== ELEMENT) noteReplacement(before, after);
    const isList = holder instanceof Obj && holder.kind === 'array';
    if (isList && before === ABSENT && isIndex(key))
      add(slotAt(holder, ELEMENT), m.join(own(m, holder, ELEMENT), after));
    else if (isList && key === 'length') add(slot, longer(m, after, sizes.of(holder)));
    else
      add(
        slot,
        mapChoice(m.heap, after, (one) => widened(one, before, isFirst)),
      );
    if (key === ELEMENT && holder instanceof Obj && !isList && sizes.extent)
      add(slotAt(holder, SIZE), sizes.of(holder));
    if (slot.readAt >= time && sizes.extent) growCopies(m, before, after, time, () => sizes.of(slot));
  }
  return general;
}

const longer = (m: Machine, length: Value, count: Unknown): Value =>
  m.join(count, ...membersOf(length).filter((one) => isInput(one)));

/** `all = [...all, item]` makes a new list in each round, which is one longer than the last. */
function growCopies(m: Machine, before: Value, after: Value, since: number, size: () => Unknown): void {
  for (const copy of membersOf(after)) {
    if (!(copy instanceof Obj) || copy.born < since || !copy.isCopy) continue;
    if (!membersOf(before).some((one) => one instanceof Obj && one.kind === copy.kind)) continue;
    if (copy.kind === 'object' && [ELEMENT, KEY].some((key) => own(m, copy, key) !== ABSENT))
      define(m, copy, SIZE, size());
    if (copy.kind !== 'array') continue;
    for (const [key, slot] of [...(copy.slots ?? [])].filter(
      ([name, { value }]) => isIndex(name) && value !== ABSENT,
    )) {
      define(m, copy, ELEMENT, m.join(own(m, copy, ELEMENT), own(m, copy, key)));
      m.heap.write(slot, ABSENT);
    }
    define(m, copy, 'length', size());
  }
}

/** A number that changes is any number, and so is a text that changes twice. */
function widened(one: Single, before: Value, isFirst: boolean): Value {
  if (membersOf(before).includes(one)) return one;
  if (typeof one === 'number') return SOME_NUMBER;
  const isText = typeof one === 'string' || (one instanceof Unknown && one.text !== undefined && !one.isInput);
  return isText && !isFirst ? SOME_TEXT : one;
}

const hasGrown = (list: Obj): boolean => list.isCopy && isInput(lengthOf(list));

/** Whether a round that starts from `after` can do nothing that those from the `known` values could not. */
function covers(known: readonly Single[], after: Value): boolean {
  const isOpen = known.some((one) => one instanceof Unknown);
  return membersOf(after).every((one) => {
    if (one instanceof Obj)
      return known.some(
        (other) => other instanceof Obj && other.site === one.site && (hasGrown(other) || !hasGrown(one)),
      );
    if (one instanceof Unknown && one.isInput) return known.some(isInput);
    return isOpen || known.includes(one) || one === ABSENT || (isNullish(one) && known.some(isNullish));
  });
}

/** As `covers`, but of data it asks only whether there is input in it. */
function coversRoughly(known: readonly Single[], after: Value): boolean {
  return membersOf(after).every((one) => {
    if (one instanceof Obj && !isPlain(one))
      return known.some((other) => other instanceof Obj && other.site === one.site);
    return !isInput(one) || known.some(isInput);
  });
}
