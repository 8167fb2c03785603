/** The sizes of the collections that a loop builds. Each is as large as the loop is long, unless its tally says less. */
import { ELEMENT } from '../ir.js';
import type { Traits } from '../models/traits.js';
import type { Machine } from './machine.js';
import { countOf } from './unknowns.js';
import { isArray, isInput, membersOf, Obj, Slot, SOME_NUMBER, Unknown } from './values.js';
import type { Comparison, Tally, Value } from './values.js';

export class Sizes {
  private readonly known = new Map<Obj | Slot, { size: Unknown; tally: Tally }>();

  /** `start` is when the rounds began. */
  constructor(
    private readonly m: Machine,
    readonly extent: Unknown | undefined,
    private readonly measure: Traits,
    private readonly start: number,
  ) {}

  /** Of a collection, or of the ever longer copies that a slot is given. */
  of(growing: Obj | Slot): Unknown {
    const { m, extent, measure, known } = this;
    if (!extent) return SOME_NUMBER;
    const tally: Tally = { counts: this.countedBy(growing), isGrowing: true, checks: [], isCut: false };
    const entry = known.get(growing) ?? { size: countOf(m, extent, measure, tally), tally };
    entry.tally.counts = tally.counts === 'rounds' ? entry.tally.counts : tally.counts;
    known.set(growing, entry);
    return entry.size;
  }

  finish(): void {
    for (const { tally } of this.known.values()) tally.isGrowing = false;
  }

  private countedBy(growing: Obj | Slot): Tally['counts'] {
    if (growing instanceof Slot) return growing.key === ELEMENT ? 'members' : 'rounds';
    // What one of the rounds has made gets only some of the others.
    if (growing.born > this.start) return 'members';
    return !isArray(growing) || this.holdsGroups(growing, 2) ? 'groups' : 'rounds';
  }

  private holdsGroups({ slots }: Obj, depth: number): boolean {
    const isGroup = (one: Value): boolean =>
      one instanceof Obj && (this.known.has(one) || (depth > 1 && this.holdsGroups(one, depth - 1)));
    return [...(slots?.values() ?? [])].some(({ value }) => membersOf(value).some(isGroup));
  }
}

/** Those of the sizes that the value may be which are still growing. */
function talliesOf(value: Value): Tally[] {
  const tallies: Tally[] = [];
  const open = new Set(
    membersOf(value).filter((one): one is Unknown => one instanceof Unknown && one.type === 'number'),
  );
  for (const { inflows } of open)
    for (const inflow of inflows)
      if (inflow.kind === 'same') open.add(inflow.from);
      else if (inflow.kind === 'size' && inflow.tally?.isGrowing) tallies.push(inflow.tally);
  return tallies;
}

export function noteCheck(size: Value, comparison: Comparison): void {
  for (const { checks } of talliesOf(size)) checks.push(comparison);
}

export const lengthOf = (list: Obj): Value => list.slots?.get('length')?.value;

export function noteCut(lists: Value): void {
  for (const list of membersOf(lists).filter(isArray))
    for (const tally of talliesOf(lengthOf(list))) tally.isCut = true;
}

/** A place that is given a short list in place of its long one has been cut. */
export function noteReplacement(before: Value, after: Value): void {
  const isFresh = (one: Value): boolean => isArray(one) && !membersOf(before).includes(one) && !isInput(lengthOf(one));
  if (membersOf(after).some(isFresh)) noteCut(before);
}
