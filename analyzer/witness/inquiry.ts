/** Looks closely at the attempts that may be witnesses, and keeps those that are. */
import type { Halt, Meter, Spot } from '../concrete/meter.js';
import { NS } from '../concrete/prices.js';
import type { Site } from '../project/site.js';
import { isAbsent } from '../samples.js';
import { HIGH_MS, MEDIUM_MS } from '../units.js';
import { changed, literal, positionsIn, spelled } from './attempt.js';
import type { Attempt } from './attempt.js';
import { growthOf } from './growth.js';
import { examine } from './runaway.js';
import type { Examined } from './runaway.js';
import { run, STEPS_FOR_AN_ATTEMPT } from './runner.js';
import { EXTREMES } from './seeds.js';
import { shrunk } from './shrink.js';
import { chainFrom, sitesAround } from './witness.js';
import type { Found } from './witness.js';

/** How often one loop or call is looked at closely. */
const LOOKS = 6;
const TRIES_TO_SHRINK = { runaway: 30, growth: 12 };
/** A loop that uses up an attempt's steps in fewer rounds would cost too much to watch. */
const FEWEST_ROUNDS = 32;

const msOf = (found: Found): number => (found.kind === 'counted' ? found.ms : Infinity);

export class Inquiry {
  readonly found: Found[] = [];
  /** The loops that have used up an attempt's steps, and could not be judged. */
  readonly outlasted = new Set<Site>();
  private readonly looks = new Map<Spot, number>();

  /** `counts` says whether a stall is one that will be reported, so that its place need not be looked at again. */
  constructor(
    private readonly meter: Meter,
    private readonly counts: (found: Found) => boolean,
  ) {}

  /** For the attempt that has just been halted. Says whether it should be let run for longer. */
  intoHalt(attempt: Attempt, halt: Halt): boolean {
    if (halt.reason === 'size') this.intoCall(attempt, halt);
    return halt.reason === 'steps' && this.intoLoop(attempt);
  }

  /** For an attempt that repeats some part. */
  intoGrowth(attempt: Attempt): void {
    const { meter } = this;
    const first = growthOf(meter, attempt, this.isOpen);
    if (!first) return;
    this.look(first.spot);
    const isSame = (spot: Spot): boolean => spot === first.spot;
    const stillGrows = (next: Attempt): boolean => growthOf(meter, next, isSame, { mostCopies: 32 }) !== undefined;
    for (const one of new Set([shrunk(attempt, TRIES_TO_SHRINK.growth, stillGrows), attempt])) {
      const found = growthOf(meter, one, (spot) => first.alike.includes(spot), { isFresh: true });
      // One change mends all that grows with the same input.
      if (found) return this.keep(found, first.alike);
    }
  }

  private readonly isOpen = (spot: Spot): boolean => (this.looks.get(spot) ?? 0) < LOOKS;

  private look(spot: Spot, times = 1): void {
    this.looks.set(spot, (this.looks.get(spot) ?? 0) + times);
  }

  /** A loop that a number drives may be endless too, so it stays open for a while. */
  private keep(found: Found, spots = [found.spot]): void {
    this.found.push(found);
    for (const spot of this.counts(found) ? spots : []) this.look(spot, found.kind === 'counted' ? LOOKS / 2 : LOOKS);
  }

  private intoLoop(attempt: Attempt): boolean {
    const { meter } = this;
    const loop = chainFrom(meter.loop).reduce((busiest, next) => (next.rounds > busiest.rounds ? next : busiest));
    const isImpatient = loop.rounds > loop.patience;
    if (!loop.site || !this.isOpen(loop)) return false;
    if (loop.rounds < FEWEST_ROUNDS) return this.leaveUnjudged(loop.site);
    this.look(loop);
    const first = examine(meter, attempt, loop, { isBrief: true });
    if (first?.kind === 'unjudged') return this.leaveUnjudged(loop.site);
    const worst = first?.kind === 'counted' ? this.stretched(first) : first;
    if (worst && msOf(worst) >= MEDIUM_MS) this.confirm(worst);
    // It builds a table, or goes through a long text. Attempts should get past it.
    const isHarmless = isImpatient && worst !== undefined && msOf(worst) * 1e6 < STEPS_FOR_AN_ATTEMPT * NS.step;
    if (isHarmless) loop.patience *= 16;
    return isHarmless;
  }

  private leaveUnjudged(site: Site): false {
    this.outlasted.add(site);
    return false;
  }

  /** Moves the numbers and dates of an attempt apart, until its loop is long enough to be severe. */
  private stretched(first: Found): Found {
    let worst = first;
    positionsIn(first.attempt).forEach(({ sample, form }, index) => {
      const isScalar = sample.kind === 'text' || (sample.kind === 'literal' && !isAbsent(sample));
      for (const extreme of isScalar ? EXTREMES : []) {
        if (msOf(worst) >= 10 * HIGH_MS) return;
        const by =
          form === 'text' || Number.isNaN(Number(extreme)) ? spelled('text', extreme) : literal(Number(extreme));
        const found = examine(this.meter, changed(worst.attempt, index, by), first.spot, { isBrief: true });
        if (found?.kind === 'counted' && found.ms > 2 * msOf(worst)) worst = found;
      }
    });
    return worst;
  }

  /** It must stall for longer, and in a program that no other attempt has touched. */
  private confirm(first: Found): void {
    const [{ meter }, { attempt, spot }] = [this, first];
    const isAsBad = (found: Examined): found is Found => found?.kind === first.kind && msOf(found) >= msOf(first) / 2;
    const found = examine(meter, attempt, spot, { isFresh: true });
    if (!isAsBad(found)) return;
    const small = shrunk(attempt, TRIES_TO_SHRINK.runaway, (next) =>
      isAsBad(examine(meter, next, spot, { isBrief: true })),
    );
    const again = small === attempt ? found : examine(meter, small, spot, { isFresh: true });
    this.keep(isAsBad(again) ? again : found);
  }

  private intoCall(attempt: Attempt, { ns }: Halt): void {
    const { meter } = this;
    const { call } = meter;
    if (!call.site || !this.isOpen(call) || ns / 1e6 < MEDIUM_MS) return;
    this.look(call);
    const stalls = (next: Attempt, isFresh = false): boolean =>
      (run(next, { steps: STEPS_FOR_AN_ATTEMPT, isFresh })?.ns ?? 0) >= ns && meter.call === call;
    const small = shrunk(attempt, TRIES_TO_SHRINK.runaway, stalls);
    if (!stalls(small, true)) return;
    const where = {
      attempt: small,
      spot: call,
      site: call.site,
      around: sitesAround(call),
      isGuessed: meter.blind > 0,
    };
    this.keep({ ...where, kind: 'counted', ms: ns / 1e6, isOverrun: false, madeAt: meter.vast?.site });
  }
}
