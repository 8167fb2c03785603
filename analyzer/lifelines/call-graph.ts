import type { Activation, Edge } from '../evaluate/activation.js';

/** The calls that requests have made, from the top down. Each activation knows only its callers. */
export class CallGraph {
  private readonly callees = new Map<Activation, Activation[]>();
  private indexed = 0;

  /** `edges` grows as requests run. */
  constructor(private readonly edges: readonly Edge[]) {}

  /**
   * Takes out what no request leads to any longer: the runs that were replaced, and general runs whose summaries were
   * never used. The search would only follow them to a dead end.
   */
  prune(replaced: ReadonlySet<Activation>): void {
    const doubtful = this.below([...replaced, ...this.takeNewCalls()]);
    const isAnchored = (one: Activation): boolean =>
      one.code ? one.callers.some(({ activation }) => !doubtful.has(activation)) : !replaced.has(one);
    const reached = this.below([...doubtful].filter(isAnchored));
    const stays = ({ activation }: Edge): boolean => reached.has(activation) || !doubtful.has(activation);
    for (const one of doubtful) {
      if (!one.callers.every(stays)) one.callers = one.callers.filter(stays);
      if (reached.has(one)) continue;
      one.isPruned = one.isStale = true;
      this.callees.delete(one);
    }
    for (const one of reached) one.depth = one.code ? Infinity : 0;
    for (const one of reached)
      for (const { activation } of one.callers) one.depth = Math.min(one.depth, activation.depth + 1);
  }

  /** Does work while what those runs have called seems to have no other callers. It is given all of that. */
  async narrowedTo<T>(runs: Activation[], work: (part: ReadonlySet<Activation>) => Promise<T>): Promise<T> {
    const part = this.below(runs);
    const whole = Array.from(part, (one) => [one, one.callers] as const);
    for (const one of part) one.callers = one.callers.filter(({ activation }) => part.has(activation));
    try {
      return await work(part);
    } finally {
      for (const [one, callers] of whole) one.callers = callers;
    }
  }

  /** Gives both ends of each edge that has been added since it was last asked. */
  private takeNewCalls(): Set<Activation> {
    const ends = new Set<Activation>();
    for (const { activation, callee } of this.edges.slice(this.indexed)) {
      if (!this.callees.get(activation)?.push(callee)) this.callees.set(activation, [callee]);
      ends.add(activation).add(callee);
    }
    this.indexed = this.edges.length;
    return ends;
  }

  private below(callers: Activation[]): Set<Activation> {
    const found = new Set(callers);
    for (const caller of found) for (const callee of this.callees.get(caller) ?? []) found.add(callee);
    return found;
  }
}
