import { spell, type Attack } from './attack.js';
import { stepsAt } from './cost.js';
import { Matcher } from './matcher.js';
import { termsOf, type Pattern, type Repeat, type Term } from './pattern.js';
import type { Curve, Growth } from './verdict.js';

/** The most steps of one run: for a glance, for ranking attacks, and for the figures that are reported. */
const GLANCE_LIMIT = 10_000;
export const ROUGH_LIMIT = 40_000;
export const FINE_LIMIT = 600_000;

/** The numbers of pumps to try. By the last, a curve has shown its shape. */
const LADDER = [2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 48, 64, 96];
const FEWEST_PUMPS = 8;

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
  /** The pumps to try, up to well past any count that the miniature has to keep. */
  private readonly ladder = [...LADDER];

  constructor(
    pattern: Pattern,
    private readonly repeated: boolean,
    private readonly mayBeExponential: boolean,
  ) {
    const counts = termsOf(pattern.root).filter(isLongCount);
    this.matcher = new Matcher(pattern);
    this.miniature = counts.length > 0 ? new Matcher({ ...pattern, root: shortened(pattern.root) }) : undefined;
    this.longestCount = counts.reduce((most, { max }) => Math.max(most, max), 0);
    const longestMin = counts.reduce((most, { min }) => Math.max(most, min), 0);
    for (let pumps = Math.max(...LADDER); pumps < 4 * longestMin;) this.ladder.push((pumps *= 2));
  }

  /** Above zero if the work bends upward, and the higher the steeper. */
  glance(attack: Attack): number {
    const count = (pumps: number): number => this.count(this.miniature ?? this.matcher, attack, pumps, GLANCE_LIMIT);
    const long = count(16);
    if (long <= GLANCE_LIMIT) return long - 2 * count(10) + count(4);
    // A large pattern can pass the limit in linear time.
    const short = (pumps: number): number => this.count(this.matcher, attack, pumps, ROUGH_LIMIT);
    const middle = short(6);
    return middle > ROUGH_LIMIT ? Infinity : (middle - 2 * short(4) + short(2)) * GLANCE_LIMIT;
  }

  /** Undefined if the work is linear in the end. */
  measure(attack: Attack, limit: number): Growth | undefined {
    const fixedLength = spell(attack, 0).length;
    const lengths = { fixedLength, pumpLength: spell(attack, 1).length - fixedLength };
    const fit = (matcher: Matcher): Curve | undefined =>
      fitCurve((pumps, most) => this.count(matcher, attack, pumps, most), limit, this.ladder, this.mayBeExponential);

    const early = fit(this.matcher);
    if (early && 'factor' in early) return { degree: 'exponential', ...lengths, curves: [early] };
    const late = this.miniature ? fit(this.miniature) : early;
    if (!late) return undefined;
    if ('factor' in late) return { degree: 'exponential', ...lengths, curves: [late] };
    // A count that fills up halfway through the measure can flatten the early curve.
    if (!early || early.power <= late.power) {
      return { degree: late.power, ...lengths, curves: [early?.power === late.power ? early : late] };
    }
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

/** `count` gives the steps at so many pumps, and stops once they pass the most that it is given. */
type Count = (pumps: number, most: number) => number;

function fitCurve(count: Count, limit: number, ladder: number[], mayBeExponential: boolean): Curve | undefined {
  const known = new Map<number, number>();
  const steps = (pumps: number): number => {
    // The first few pumps are needed whatever they cost, to tell a large constant from a steep curve.
    const most = pumps <= FEWEST_PUMPS ? 10 * limit : limit;
    const counted = known.get(pumps) ?? count(pumps, most);
    known.set(pumps, counted);
    return counted > most ? Infinity : counted;
  };

  const tooMany = ladder.findIndex((rung) => steps(rung) === Infinity);
  const pumps = (tooMany < 0 ? ladder.at(-1) : ladder[tooMany - 1]) ?? 0;
  if (pumps < FEWEST_PUMPS) {
    if (pumps < 2) return { pumps: 1, steps: 10 * limit, factor: 2 };
    const ratio = steps(pumps) / steps(pumps - 1);
    if (steps(pumps) - steps(pumps - 1) <= steps(pumps - 1) - steps(pumps - 2)) return undefined;
    const power = Math.max(2, Math.round(Math.log(ratio) / Math.log(pumps / (pumps - 1))));
    return { pumps, steps: steps(pumps), ...(mayBeExponential ? { factor: ratio } : { power }) };
  }

  // Second differences drop the linear part of the work, which can hide the rest on a small text.
  const eighth = Math.floor(pumps / 8);
  const bend = (span: number): number => steps(4 * span) - 2 * steps(3 * span) + steps(2 * span);
  const [earlierBend, lastBend] = [bend(eighth), bend(2 * eighth)];
  if (lastBend < eighth ** 2 / 8) return undefined;
  const measured = Math.round(
    Math.log2(earlierBend > 0 ? lastBend / earlierBend : steps(8 * eighth) / steps(4 * eighth)),
  );
  if (measured < 2 && tooMany < 0) return undefined;
  const power = Math.max(2, measured);

  // An exponential rises as much in each equal span, and a power less and less.
  const span = Math.floor(pumps / 4);
  const rise = (to: number): number => Math.log(steps(to) / steps(to - span));
  if (mayBeExponential && power > 3 && rise(pumps) > 0.88 * rise(pumps - span)) {
    return { pumps, steps: steps(pumps), factor: Math.exp(rise(pumps) / span) };
  }
  const leadingTerm = lastBend / (1 - 2 * 0.75 ** power + 0.5 ** power);
  return { pumps: 8 * eighth, steps: leadingTerm, power };
}
