import type { Observations, Snapshot } from '../project/snapshot.js';
import type { Cache } from './cache.js';

/** The outcome of some work, with all that it depended on. */
export interface Observed<T> {
  /** A checksum of what it was given. */
  given: string;
  observations: Observations;
  value: T;
}

/** Outcomes of earlier work, in memory and on disk. Each piece of work has a slot, which holds its latest outcome. */
export class Memo {
  private readonly slots = new Map<string, Observed<unknown>>();
  private readonly used = new Set<string>();

  constructor(private readonly snapshot: Snapshot) {}

  /** The latest outcome of work that was given the same. The disk may have changed since. */
  last<T>(slot: string, given: string, cache?: Cache): Observed<T> | undefined {
    const json = this.slots.has(slot) ? undefined : cache?.read(slot);
    const known = (json ? JSON.parse(json) : this.slots.get(slot)) as Observed<T> | undefined;
    this.used.add(slot);
    return known?.given === given ? known : undefined;
  }

  /** Whether doing the work now would give the same. If so, the outcome stays in memory. */
  holds(slot: string, outcome: Observed<unknown>): boolean {
    if (!this.snapshot.agreesWith(outcome.observations)) return false;
    this.slots.set(slot, outcome);
    return true;
  }

  /** Only a slot's first outcome goes to disk: those after it are the passing states of an editor. */
  remember(slot: string, outcome: Observed<unknown>, cache?: Cache): void {
    if (!this.slots.has(slot)) cache?.write(slot, JSON.stringify(outcome));
    this.slots.set(slot, outcome);
  }

  /** Lets go of what has not been asked for since the last time. */
  trim(): void {
    for (const slot of this.slots.keys()) if (!this.used.has(slot)) this.slots.delete(slot);
    this.used.clear();
  }
}
