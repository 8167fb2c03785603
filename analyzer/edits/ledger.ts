/** The stalls of a package, each with the lifelines that get to it, so that those of a few lifelines can be replaced. */
import type { FunctionIr } from '../ir.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { functionAt } from '../project/site.js';
import { isInput } from '../query/detector.js';
import type { Detected } from '../query/detector.js';

export interface Focus {
  lifelines: ReadonlySet<Lifeline>;
  /** A stall that no lifeline causes belongs to the function that it is in. */
  functions: ReadonlySet<FunctionIr>;
}

interface Entry extends Detected {
  /** The lifelines that get to its sink. */
  readers: readonly Lifeline[];
  /** The one whose input it is, which may have left that in memory or in a store. */
  writer: Lifeline | undefined;
  written: FunctionIr;
}

function entryOf(detected: Detected): Entry {
  const { cause, site } = detected.stall;
  const all = (isInput(cause) && !cause.saved && cause.readers?.()) || [];
  const readers = cause && (all.length === 0 || all.includes(cause.lifeline)) ? [cause.lifeline] : all;
  const writer = (isInput(cause) && cause.savedBy) || cause?.lifeline;
  return { ...detected, readers, writer, written: functionAt(site) };
}

export class Ledger {
  private constructor(readonly stalls: readonly Entry[]) {}

  static of(stalls: Detected[]): Ledger {
    return new Ledger(stalls.map(entryOf));
  }

  /** Those lifelines, and the others that are known to stall on their input. */
  withReaders(lifelines: ReadonlySet<Lifeline>): Set<Lifeline> {
    const others = this.stalls.flatMap(({ writer, readers }) => (writer && lifelines.has(writer) ? readers : []));
    return new Set([...lifelines, ...others]);
  }

  /** `found` has all the stalls that are in focus, and may have others. `current` has the lifelines that there still are. */
  replacing({ lifelines, functions }: Focus, found: Detected[], current: readonly Lifeline[]): Ledger {
    const isCurrent = new Set(current);
    const kept = this.stalls.filter(({ stall, readers, written }) =>
      stall.cause
        ? readers.some((one) => isCurrent.has(one) && !lifelines.has(one))
        : written === functionAt(stall.site),
    );
    const added = found
      .map(entryOf)
      .filter(({ stall, readers, written }) =>
        stall.cause ? readers.some((one) => lifelines.has(one)) : functions.has(written),
      );
    return new Ledger([...kept, ...added]);
  }
}
