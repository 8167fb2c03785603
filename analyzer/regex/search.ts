import { setImmediate as breathe } from 'node:timers/promises';
import type { Ambiguity } from './ambiguity.js';
import { compact, describe, spell, type Attack } from './attack.js';
import type { State } from './automaton.js';
import { partition, type CharacterSet } from './characters.js';
import { stallMs } from './cost.js';
import { shortestWords, type Word } from './graph.js';
import { Gauge } from './growth.js';
import type { Pattern } from './pattern.js';
import type { Growth, SlowVerdict } from './verdict.js';

/** Matcher steps for the attacks drawn from one pattern's own loops. */
const MAX_STEPS = 30_000_000;
const MAX_FILLERS = 12;
const MAX_PARTS = 4;

interface Found {
  attack: Attack;
  growth: Growth;
}

/** Tries attacks on one pattern, and keeps the costliest that the matcher bears out. */
export class AttackSearch {
  private readonly gauge: Gauge;
  /** One character of each kind that the pattern tells apart, those that it matches least first. */
  private readonly fillers: string[];
  private readonly tried = new Set<string>();
  private best: Found | undefined;

  constructor(
    private readonly pattern: Pattern,
    private readonly allowed: CharacterSet,
    repeated: boolean,
  ) {
    this.gauge = new Gauge(pattern, repeated);
    const uses = (kind: CharacterSet): number => pattern.sets.filter((set) => set & kind).length;
    const kinds = partition(allowed, pattern.sets).sort((a, b) => uses(a) - uses(b) || ((a & -a) < (b & -b) ? -1 : 1));
    this.fillers = kinds.slice(0, MAX_FILLERS).map((kind) => pattern.samples.first(kind));
  }

  get isExponential(): boolean {
    return this.best?.growth.degree === 'exponential';
  }

  get isSpent(): boolean {
    return this.gauge.spent > MAX_STEPS;
  }

  /** Pumps each ambiguity, then chains later ones on to the best: `a*a*b*b*$` needs both of its letters. */
  async tryAmbiguities(start: State, suspects: Ambiguity[]): Promise<void> {
    let chain: Attack['parts'] = [];
    let end: State | undefined = start;
    while (end && chain.length < MAX_PARTS) {
      const wordTo = shortestWords(end);
      const parts = chain;
      end = undefined;
      for (const { from, to, pump } of suspects) {
        const prefix = wordTo(from);
        if (!prefix || this.isSpent || (this.isExponential && from !== to)) continue;
        const before = this.best;
        for (const spelling of this.spellings(pump)) {
          this.tryParts([...parts, { prefix: this.text(prefix), pump: spelling }]);
        }
        if (this.best && this.best !== before) [chain, end] = [this.best.attack.parts, to];
        await breathe();
      }
      if (this.isExponential) return;
    }
  }

  /** Tries an attack from elsewhere, with any character that the subject cannot hold replaced. */
  tryForeign(attack: Attack, canSpell: (text: string) => boolean): void {
    for (const filler of canSpell(spell(attack, 1)) ? [''] : this.fillers) {
      const respell = (text: string): string => [...text].map((unit) => (canSpell(unit) ? unit : filler)).join('');
      const parts = attack.parts.map(({ prefix, pump }) => ({ prefix: respell(prefix), pump: respell(pump) }));
      this.keepIfWorse({ parts, suffix: respell(attack.suffix) });
    }
  }

  verdict(): SlowVerdict | undefined {
    if (!this.best) return undefined;
    const { attack, growth } = this.best;
    const description = describe(attack, pumpsForOneSecond(growth));
    return { kind: 'slow', ...growth, slowInput: { ...attack, description } };
  }

  private text(word: Word): string {
    return word.map((set) => this.pattern.samples.first(set)).join('');
  }

  /** The most readable spelling, and the one least likely to let another part of the pattern match. */
  private spellings(word: Word): Set<string> {
    const { samples, sets } = this.pattern;
    const narrowed = word.map((set) => sets.reduce((rest, other) => rest & ~other || rest, set & this.allowed));
    return new Set([this.text(word), narrowed.map((set) => samples.first(set)).join('')]);
  }

  /** Looks for an ending that makes the match fail, and an opening that keeps it from succeeding early. */
  private tryParts(parts: Attack['parts']): void {
    const [first, ...rest] = parts;
    if (!first || !this.isNew(parts)) return;
    const endings = ['', ...this.fillers, ...this.fillers.slice(0, 3).map((filler) => filler + this.fillers[0])];
    for (const opening of ['', ...this.fillers.slice(0, 3)]) {
      const opened = [{ ...first, prefix: opening + first.prefix }, ...rest];
      let best: Attack | undefined;
      let highest = 0;
      for (const suffix of endings) {
        const promise = this.gauge.promise({ parts: opened, suffix });
        if (promise > 1.2 * highest) [best, highest] = [{ parts: opened, suffix }, promise];
      }
      if (best && this.keepIfWorse(best)) return;
    }
  }

  /** Returns whether the attack is slow at all. */
  private keepIfWorse(attack: Attack): boolean {
    for (const form of [compact(attack), attack]) {
      const growth = this.gauge.measure(form);
      if (!growth) continue;
      if (!this.best || isWorse(growth, this.best.growth)) this.best = { attack: form, growth };
      return true;
    }
    return false;
  }

  private isNew(parts: Attack['parts']): boolean {
    return this.tried.size < this.tried.add(JSON.stringify(parts)).size;
  }
}

/** By a margin, so that of two much alike the first and simpler stays. */
function isWorse(one: Growth, other: Growth): boolean {
  const rank = ({ degree }: Growth): number => (degree === 'exponential' ? Infinity : degree);
  if (rank(one) !== rank(other)) return rank(one) > rank(other);
  const length = other.fixedLength + other.pumpLength * pumpsForOneSecond(other);
  return stallMs(one, length) > 1.3 * stallMs(other, length);
}

/** A round number of pumps that holds the thread for a second or more. */
function pumpsForOneSecond(growth: Growth): number {
  let pumps = 1;
  while (stallMs(growth, growth.fixedLength + pumps * growth.pumpLength) < 1000) {
    pumps += 10 ** Math.max(0, String(pumps).length - 2);
  }
  return pumps;
}
