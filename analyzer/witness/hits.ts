/** Which suspects the attempts on one lifeline have got to, in which handler, and whether that depended on them. */
import type { Spot } from '../concrete/meter.js';
import type { Obj } from '../evaluate/values.js';
import type { Site } from '../project/site.js';

export interface Hit {
  site: Site;
  handler: Obj;
  /** What the first attempt spent there, and whether another has spent anything else. */
  ns: number;
  dependsOnInput: boolean;
}

export class Hits {
  readonly all: Hit[] = [];

  constructor(readonly goals: ReadonlySet<Site>) {}

  /** `spots` are those that a run has first touched in that handler. */
  note(handler: Obj, spots: readonly Spot[]): void {
    for (const { site, ns } of spots) {
      if (!site || !this.goals.has(site)) continue;
      const known = this.all.find((one) => one.site === site && one.handler === handler);
      if (known) known.dependsOnInput ||= known.ns !== ns;
      else this.all.push({ site, handler, ns, dependsOnInput: false });
    }
  }
}
