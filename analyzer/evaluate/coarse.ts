/**
 * Keeps a general summary small, whatever its run has built. Of large data it keeps only the input, and once it has many
 * objects, one stands for all that were made at the same place.
 */
import type { Site } from '../project/site.js';
import { mapChoice } from './choices.js';
import { Copier } from './copier.js';
import { areOfAKind, isData } from './kinds.js';
import { inputIn } from './unknowns.js';
import { membersOf, Obj } from './values.js';
import type { Single, Value } from './values.js';

const FIELDS_OF_DATA = 24;
const OBJECTS_KEPT_APART = 16;

export class CoarseCopier extends Copier {
  private readonly bySite = new Map<Site, [from: Obj, to: Obj][]>();
  private count = 0;

  override copy(value: Value): Value {
    const { m, start } = this;
    const made = membersOf(value).filter((one) => one instanceof Obj && one.born >= start);
    const data = made.length > 0 && this.isLarge(made) ? made.filter((one) => isData(m, one)) : [];
    if (!this.isLarge(data)) return super.copy(value);
    return super.copy(mapChoice(m.heap, value, (one) => (data.includes(one) ? (inputIn(m, one) ?? m.unknown()) : one)));
  }

  protected override objectFor(from: Obj): Obj {
    const { bySite } = this;
    const others = bySite.get(from.site) ?? [];
    const isMany = ++this.count > OBJECTS_KEPT_APART;
    const twin = isMany && others.find(([other]) => areOfAKind(other, this.start, from, this.start));
    if (twin) return twin[1];
    const to = super.objectFor(from);
    bySite.set(from.site, [...others, [from, to]]);
    return to;
  }

  private isLarge(objects: readonly Single[]): boolean {
    const open = new Set(objects);
    let fields = 0;
    for (const one of open) {
      if (!(one instanceof Obj) || one.born < this.start) continue;
      if ((fields += 1 + (one.slots?.size ?? 0)) > FIELDS_OF_DATA) return true;
      for (const { value } of one.slots?.values() ?? []) for (const member of membersOf(value)) open.add(member);
    }
    return false;
  }
}
