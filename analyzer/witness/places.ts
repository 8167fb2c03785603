/** Which activations, and so which lifelines, lead to each suspect. */
import type { Activation } from '../evaluate/activation.js';
import type { Moment } from '../evaluate/values.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Site } from '../project/site.js';

/** A loop or a call, with one time that it ran, and all that leads to it. */
export interface Place {
  site: Site;
  moment: Moment;
  isUnder(caller: Activation): boolean;
  /** The nearest first. */
  lifelines: Lifeline[];
}

/** Places share most of their callers, so one walk up the call graph serves as many as a small integer has bits. */
const IN_ONE_WALK = 30;

/** Bit `n` says that an activation leads to group `n`. */
function placesOf(groups: Moment[][], byRun: ReadonlyMap<Activation, Lifeline>): Place[] {
  const bitsOf = new Map<Activation, number>();
  const lifelines = groups.map(() => new Set<Lifeline>());
  let risen = new Map<Activation, number>();
  const raise = (activation: Activation, bits: number): void => {
    const known = bitsOf.get(activation) ?? 0;
    const added = bits & ~known;
    if (!added) return;
    bitsOf.set(activation, known | added);
    risen.set(activation, (risen.get(activation) ?? 0) | added);
    const lifeline = byRun.get(activation);
    if (lifeline) lifelines.forEach((reaching, index) => added & (1 << index) && reaching.add(lifeline));
  };
  groups.forEach((group, index) => group.forEach(({ activation }) => raise(activation, 1 << index)));
  while (risen.size > 0) {
    const level = risen;
    risen = new Map();
    for (const [{ callers }, bits] of level) for (const { activation } of callers) raise(activation, bits);
  }
  return groups.map(([moment], index) => ({
    site: (moment as Moment).site,
    moment: moment as Moment,
    isUnder: (caller) => ((bitsOf.get(caller) ?? 0) & (1 << index)) !== 0,
    lifelines: [...(lifelines[index] ?? [])],
  }));
}

export function placesAmong(moments: Moment[], byRun: ReadonlyMap<Activation, Lifeline>): Place[] {
  const bySite = new Map<Site, Moment[]>();
  for (const moment of moments) if (!bySite.get(moment.site)?.push(moment)) bySite.set(moment.site, [moment]);
  const [groups, places] = [[...bySite.values()], [] as Place[]];
  while (groups.length > 0) places.push(...placesOf(groups.splice(0, IN_ONE_WALK), byRun));
  return places;
}
