import { spell, type Attack } from './attack.js';
import { stepsAt } from './cost.js';
import { Matcher } from './matcher.js';
import { termsOf, type Pattern, type Repeat, type Term } from './pattern.js';
import type { Curve, Growth } from './verdict.js';

/** The most steps of one run, and the pumps at which a curve that stays under it has shown its shape. */
const RUN_LIMIT = 1_500_000;
const ENOUGH_PUMPS = 192;

/** A counted repeat in this range reaches its limit later than a run can afford to see. A longer one is a loop. */
const isLongCount = (term: Term): term is Repeat => term.kind === 'repeat' && term.max > 24 && term.max <= 4096;
const SHORTENED_SPAN = 8;

function shortened(term: Term): Term {
  if ('terms' in term) return { ...term, terms: term.terms.map(shortened) };
  if (!('body' in term)) return term;
  const body = shortened(term.body);
  return isLongCount(term) ? { ...term, body, max: Math.min(term.max, term.min + SHORTENED_SPAN) } : { ...term, body };
}

/** Measures how a pattern's work grows with an attack, by counting steps on small texts. */
export class Gauge {
  /** All the steps taken so far. */
  spent = 0;
  private readonly matcher: Matcher;
  /** The pattern with its long counts cut short, which shows on a small text how it behaves on a large one. */
  private readonly miniature: Matcher | undefined;
  private readonly longestCount: number;

  constructor(
    pattern: Pattern,
    private readonly repeated: boolean,
  ) {
    const counts = termsOf(pattern.root).filter(isLongCount);
    this.matcher = new Matcher(pattern);
    this.miniature = counts.length > 0 ? new Matcher({ ...pattern, root: shortened(pattern.root) }) : undefined;
    this.longestCount = counts.reduce((most, { max }) => Math.max(most, max), 0);
  }

  /** A quick look: above zero if the work bends upward, and the higher the steeper. */
  promise(attack: Attack): number {
    const limit = 50_000;
    const count = (pumps: number): number => this.count(this.miniature ?? this.matcher, attack, pumps, limit);
    const long = count(24);
    return long > limit ? limit : long - 2 * count(14) + count(4);
  }

  /** Undefined if the work is linear in the end. */
  measure(attack: Attack): Growth | undefined {
    const fixedLength = spell(attack, 0).length;
    const lengths = { fixedLength, pumpLength: spell(attack, 1).length - fixedLength };
    const fit = (matcher: Matcher): Curve | undefined =>
      fitCurve((pumps) => this.count(matcher, attack, pumps, RUN_LIMIT));

    const early = fit(this.matcher);
    if (!early) return undefined;
    if ('factor' in early) return { degree: 'exponential', ...lengths, curves: [early] };
    const late = this.miniature ? fit(this.miniature) : early;
    if (!late) return undefined;
    if ('factor' in late || late.power >= early.power) return { degree: early.power, ...lengths, curves: [early] };
    const bend = { pumps: this.longestCount, steps: stepsAt(early, this.longestCount), power: late.power };
    return { degree: late.power, ...lengths, curves: [early, bend] };
  }

  private count(matcher: Matcher, attack: Attack, pumps: number, limit: number): number {
    const text = spell(attack, pumps);
    const { steps } = matcher.run(text, this.repeated, limit);
    this.spent += steps + text.length;
    return steps;
  }
}

function fitCurve(count: (pumps: number) => number): Curve | undefined {
  const known = new Map<number, number>();
  const steps = (pumps: number): number => known.get(pumps) ?? known.set(pumps, count(pumps)).get(pumps) ?? 0;

  let pumps = 3;
  while (pumps < ENOUGH_PUMPS && steps(2 * pumps) <= RUN_LIMIT) pumps *= 2;
  if (pumps < ENOUGH_PUMPS / 4) {
    // A steep curve: get closer to the limit, where a high power and an exponential part ways.
    if (steps(pumps) > RUN_LIMIT) pumps = 1;
    for (let stride = Math.ceil(pumps / 2); stride >= 1; stride = Math.floor(stride / 2)) {
      if (steps(pumps + stride) <= RUN_LIMIT) pumps += stride;
    }
  }
  if (pumps < 8) return { pumps, steps: steps(pumps), factor: Math.max(2, steps(pumps) / steps(pumps - 1)) };

  // Second differences drop the linear part of the work, which can hide the rest on a small text.
  const quarter = Math.floor(pumps / 4);
  const bend = (span: number): number => steps(2 * span) - 2 * steps(span) + steps(0);
  const lastBend = steps(4 * quarter) - 2 * steps(3 * quarter) + steps(2 * quarter);
  if (lastBend < quarter ** 2 / 32 || bend(2 * quarter) <= 0) return undefined;

  const rise = (from: number): number => Math.log(steps((from + 1) * quarter) / steps(from * quarter));
  const slope = rise(3) / Math.log(4 / 3);
  if (slope > 4.5 && rise(3) > 0.85 * rise(2)) {
    return { pumps, steps: steps(pumps), factor: Math.exp(rise(3) / quarter) };
  }
  const earlierBend = steps(2 * quarter) - 2 * steps(1.5 * quarter) + steps(quarter);
  const power = Math.round(quarter % 2 === 0 && earlierBend > 0 ? Math.log2(lastBend / earlierBend) : slope);
  if (power < 2) return undefined;
  return { pumps: 4 * quarter, steps: lastBend / (1 - 2 * 0.75 ** power + 0.5 ** power), power };
}
