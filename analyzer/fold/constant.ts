import type { Primitive } from '../ir.js';
import type { Site } from '../link/graph.js';

export const UNKNOWN = Symbol('unknown');

/** Stands in a folded string for a part that is not known. It is a private-use character, so no pattern means it. */
export const UNKNOWN_TEXT = '\ue000';

export class Pattern {
  constructor(
    readonly source: string,
    readonly flags: string,
    /** Where it is written or compiled. */
    readonly site: Site,
  ) {}

  toString(): string {
    return `/${this.source}/${this.flags}`;
  }
}

export type Constant = Primitive | Pattern | Constant[] | typeof UNKNOWN;

export const textOf = (constant: Constant): string =>
  constant === UNKNOWN ? UNKNOWN_TEXT : Array.isArray(constant) ? constant.map(textOf).join() : String(constant);

export function distinctConstants(constants: Constant[]): Constant[] {
  if (constants.length < 2) return constants;
  return [
    ...new Map<Constant, Constant>(
      constants.map((one) => [one instanceof Pattern ? UNKNOWN_TEXT + textOf(one) : one, one]),
    ).values(),
  ];
}

/** Those with the fewest unknown parts: the others are mostly the same ones, seen along a way that no run takes. */
export function bestKnown<T extends Constant>(constants: T[]): T[] {
  const gaps = constants.map((constant) => textOf(constant).split(UNKNOWN_TEXT).length);
  const fewest = Math.min(...gaps);
  return constants.filter((_, index) => gaps[index] === fewest);
}

/** One table of patterns may be long, but choices in several places multiply into strings that no run ever makes. */
const MAX_ALONE = 512;
const MAX_COMBINED = 16;

/** Each way to pick one constant from every list. The longest lists become unknown until that is few enough. */
export function combinations(lists: Constant[][]): Constant[][] {
  const choices = lists.map((list): Constant[] => (list.length > 0 ? list : [UNKNOWN]));
  for (;;) {
    const open = choices.filter(({ length }) => length > 1).sort((a, b) => b.length - a.length);
    const count = open.reduce((product, { length }) => product * length, 1);
    if (!open[0] || count <= (open.length === 1 ? MAX_ALONE : MAX_COMBINED)) break;
    choices[choices.indexOf(open[0])] = [UNKNOWN];
  }
  let picks: Constant[][] = [[]];
  for (const list of choices) {
    if (list.length === 1) for (const pick of picks) pick.push(list[0]);
    else picks = picks.flatMap((pick) => list.map((constant) => [...pick, constant]));
  }
  return picks;
}
