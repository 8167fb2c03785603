/** Counts what a run on concrete input costs, and where. */
import type { Site } from '../project/site.js';
import { NS } from './prices.js';

/** Ends a run. No `catch` or `finally` of the program's sees it. */
export class Halt {
  constructor(
    /** `size`: one call would make more than a run has room for, which takes `ns`. */
    readonly reason: 'steps' | 'size' | 'other',
    readonly ns = 0,
  ) {}
}

/** A branch, a comparison, a loop or a call, with what the latest run did there. */
export class Spot {
  /** The outcomes that the running search has seen, as bits. */
  outcomes = 0;
  search = 0;
  run = 0;
  /** What was spent here, and not in a loop inside. */
  ns = 0;
  /** For a loop: the rounds since it was entered, and the loop that it was entered in. */
  rounds = 0;
  outer: Spot | undefined = undefined;
  guesses = 0;
  /** A small input that gives it more rounds than this is worth a closer look. */
  patience = 300;

  constructor(readonly site?: Site) {}
}

/** The code has held one value against another, or looked for it. Putting `wanted` for `seen` may lead elsewhere. */
export interface Hint {
  spot: Spot;
  seen: string | number | undefined;
  wanted: string | number;
  /** How many bytes of input had been read by then. */
  reads: number;
}

/** A point in a run. */
export interface Mark {
  firsts: number;
  hints: number;
}

/** The outcomes of a test. Further bits tell apart a loop's numbers of rounds, or the values that a test was given. */
export const OUTCOME = { falsy: 1, truthy: 2, both: 3, degenerate: 4, further: 8 };

/** Loops of up to this many rounds are told apart, so that an input which makes one more is kept. */
const FEW_ROUNDS = 3;
const DEEPEST = 200;
/** The most items or bytes that one call may go through. */
export const LARGEST = 1 << 21;
const MOST_HINTS = 4000;
/** Work that the host does for the program is this much cheaper than a step of the interpreter. */
const UNITS_IN_A_STEP = 8;

export class Meter {
  steps = 0;
  limit = 0;
  depth = 0;
  deepest = 0;
  /** The length of the longest text that the run has made. */
  longest = 0;
  /** How often the run has rested on code or data that it cannot see. */
  blind = 0;
  /** How often other requests would have had a turn. */
  turns = 0;
  /** How often the program has asked for an item that is not there. */
  overruns = 0;
  /** How often it has used a field that a text, a number, a list or an instance does not have. */
  misfits = 0;
  /** The outcomes that this run is the first to have seen somewhere. */
  novel = 0;
  isPatient = false;
  /** Where the run has made a buffer that is larger than it has room for. */
  vast: Spot | undefined = undefined;
  /** The innermost loop that is running, and the latest call. */
  loop = new Spot();
  call = this.loop;
  /** The loops and calls at which this run has spent anything. */
  spots: Spot[] = [];
  /** What is taken for the tests that cannot be decided. */
  guesses = new Map<Spot, boolean>();
  /** These are kept only while they are set. A gap is how near a comparison has come to turning out otherwise. */
  hints: Hint[] | undefined = undefined;
  reads: { source: object; offset: number }[] = [];
  gaps: Map<Spot, number> | undefined = undefined;
  onRound: ((loop: Spot) => void) | undefined = undefined;
  /** The steps of all runs so far. */
  spent = 0;
  private search = 0;
  private run = 0;
  private settled = 0;
  private readonly firsts: [Spot, number][] = [];
  private readonly top = this.loop;

  /** From here on, every outcome is new again. */
  startSearch(): void {
    this.search++;
  }

  startRun(limit: number, guesses = new Map<Spot, boolean>()): void {
    this.spent += Math.min(this.steps, this.limit);
    this.run++;
    this.steps = this.settled = this.depth = this.deepest = this.blind = this.turns = this.overruns = this.misfits = 0;
    this.loop = this.call = this.top;
    this.limit = limit;
    this.guesses = guesses;
    this.novel = this.firsts.length = 0;
    this.vast = undefined;
    this.longest = 1;
    this.spots = [];
    this.reads = [];
  }

  /** What the run has cost so far. */
  get ns(): number {
    this.settle();
    return this.spots.reduce((sum, { ns }) => sum + ns, 0);
  }

  cover(spot: Spot, outcome: number): void {
    if (spot.search !== this.search) [spot.search, spot.outcomes] = [this.search, 0];
    if (spot.outcomes & outcome) return;
    spot.outcomes |= outcome;
    this.firsts.push([spot, outcome]);
    this.novel |= outcome;
  }

  coverRounds(loop: Spot, rounds: number): void {
    this.cover(loop, OUTCOME.further << Math.min(rounds, FEW_ROUNDS));
  }

  /** How much this run has covered first, and how many hints it has. */
  mark(): Mark {
    return { firsts: this.firsts.length, hints: this.hints?.length ?? 0 };
  }

  /** Takes back what this run was the first to see, from `first` on, so that the next to see it is new. */
  uncover(first = 0): void {
    for (const [spot, outcome] of this.firsts.splice(first)) spot.outcomes &= ~outcome;
  }

  /** What has run since the mark gives the search nothing to go on from. */
  disregard({ firsts, hints }: Mark): void {
    this.uncover(firsts);
    this.novel = this.firsts.reduce((all, [, outcome]) => all | outcome, 0);
    this.hints?.splice(hints);
  }

  hasCovered({ search, outcomes }: Spot, outcome: number): boolean {
    return search === this.search && (outcomes & outcome) === outcome;
  }

  /** A test that is met again and again comes out both ways, so that no loop rests on a guess for long. */
  guess(spot: Spot): boolean {
    this.blind++;
    if (!this.guesses.has(spot)) this.guesses.set(spot, true);
    return this.guesses.get(spot) !== (++this.touched(spot).guesses % 3 === 0);
  }

  hint(seen: Hint['seen'], wanted: Hint['wanted'], spot = this.call): void {
    if (this.hints && this.hints.length < MOST_HINTS) this.hints.push({ spot, seen, wanted, reads: this.reads.length });
  }

  noteGap(spot: Spot, gap: number): void {
    if (!Number.isNaN(gap) && !(Math.abs(gap) >= (this.gaps?.get(spot) ?? NaN))) this.gaps?.set(spot, Math.abs(gap));
  }

  /** Gives the loop that was running, for `leave`. */
  enter(loop: Spot): Spot {
    const outer = this.loop;
    this.settle();
    if (outer !== loop) loop.outer = outer;
    loop.rounds = 0;
    this.loop = loop;
    return outer;
  }

  round(loop: Spot, steps: number): void {
    loop.rounds++;
    this.onRound?.(loop);
    if (loop.rounds > loop.patience && !this.isPatient) throw new Halt('steps');
    this.step(steps);
  }

  isIn(loop: Spot): boolean {
    const open = new Set([this.loop]);
    for (const { outer } of open) if (outer) open.add(outer);
    return open.has(loop);
  }

  leave(outer: Spot): void {
    this.settle();
    this.loop = outer;
  }

  step(steps: number): void {
    if ((this.steps += steps) > this.limit) throw new Halt('steps');
  }

  descend(steps: number): void {
    if (++this.depth > this.deepest) this.deepest = this.depth;
    if (this.depth > DEEPEST) throw new Halt('other');
    this.step(steps);
  }

  /** The running built-in goes through so many units. It says so first, and is stopped if they are too many. */
  charge(units: number, nsEach: number): void {
    if (!(units > 0)) return;
    if (units > LARGEST) throw new Halt('size', units * nsEach);
    this.touched(this.call).ns += units * nsEach;
    if (this.call !== this.loop) this.call.outer = this.loop;
    this.toil(Math.ceil((units * Math.min(nsEach, UNITS_IN_A_STEP)) / UNITS_IN_A_STEP));
  }

  /** Work for the interpreter that is priced in some other way. */
  toil(steps: number): void {
    this.settled += steps;
    this.step(steps);
  }

  private settle(): void {
    this.touched(this.loop).ns += (this.steps - this.settled) * NS.step;
    this.settled = this.steps;
  }

  private touched(spot: Spot): Spot {
    if (spot.run === this.run) return spot;
    spot.run = this.run;
    spot.ns = spot.guesses = 0;
    this.spots.push(spot);
    return spot;
  }
}
