/** The sizes of the collections that a loop builds. Each is as large as the loop is long, unless its tally says less. */
import { ELEMENT } from '../ir.js';
import type { Traits } from '../models/traits.js';
import type { Machine } from './machine.js';
import { countOf } from './unknowns.js';
import { isArray, membersOf, Obj, Slot, SOME_NUMBER, Unknown } from './values.js';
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
    const tally: Tally = { counts: this.countedBy(growing), isGrowing: true, checks: [] };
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

/** Tells each size that is still growing, and that the value may be, of a comparison. */
export function noteCheck(value: Value, comparison: Comparison): void {
  const open = new Set(membersOf(value).filter((one) => one instanceof Unknown && one.type === 'number'));
  for (const one of open)
    for (const inflow of (one as Unknown).inflows)
      if (inflow.kind === 'same') open.add(inflow.from);
      else if (inflow.kind === 'size' && inflow.tally?.isGrowing) inflow.tally.checks.push(comparison);
}
