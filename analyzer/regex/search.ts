import { setImmediate as breathe } from 'node:timers/promises';
import { compact, describe, spell, trimmings, type Attack } from './attack.js';
import type { State } from './automaton.js';
import { partition, type CharacterSet } from './characters.js';
import { stallMs } from './cost.js';
import { shortestWords, type Word } from './graph.js';
import { FINE_LIMIT, Gauge, ROUGH_LIMIT } from './growth.js';
import { shortestMatch, type Pattern } from './pattern.js';
import type { Suspicion } from './suspicion.js';
import type { Growth, SlowVerdict } from './verdict.js';

/** Matcher steps for the attacks drawn from one pattern's own loops. */
const MAX_STEPS = 30_000_000;
/** Once an attack is found, a worse one is worth less effort. */
const MAX_STEPS_AFTER_FIND = 6_000_000;
const MAX_TRIMMING_STEPS = 3_000_000;
const MAX_FILLERS = 12;
const MAX_PARTS = 4;
const MAX_PADDING = 16;

/** Chooses among the characters that may stand at one place. */
type Narrow = (set: CharacterSet) => CharacterSet;

/** Every suspect gets a quick try before any gets a full one, so that false ones cannot use up the budget. */
type Effort = 'quick' | 'full';

interface Found {
  attack: Attack;
  growth: Growth;
}

/** Tries attacks on one pattern, and keeps the costliest that the matcher bears out. */
export class AttackSearch {
  private readonly gauge: Gauge;
  /** The kinds of character that the pattern tells apart, those that it matches least first, and one of each. */
  private readonly kinds: CharacterSet[];
  private readonly fillers: string[];
  private readonly tried = new Map<string, Found | undefined>();
  private best: Found | undefined;

  constructor(
    private readonly pattern: Pattern,
    allowed: CharacterSet,
    private readonly suspicion: Suspicion,
    repeated: boolean,
  ) {
    const mayBeExponential = !suspicion.complete || suspicion.suspects.some(({ from, to }) => from === to);
    this.gauge = new Gauge(pattern, repeated, mayBeExponential);
    const uses = (kind: CharacterSet): number => pattern.sets.filter((set) => set & kind).length;
    const byUse = (a: CharacterSet, b: CharacterSet): number => uses(a) - uses(b) || Number((a & -a) - (b & -b));
    this.kinds = partition(allowed, pattern.sets).sort(byUse);
    this.fillers = this.kinds.slice(0, MAX_FILLERS).map((kind) => pattern.samples.first(kind));
  }

  get isSpent(): boolean {
    return this.gauge.spent > (this.best ? MAX_STEPS_AFTER_FIND : MAX_STEPS);
  }

  /** Spells the suspects readably, then so that the rest of the pattern is least likely to match, then in other ways. */
  async trySuspects(): Promise<void> {
    const rarest: Narrow = (set) => this.pattern.sets.reduce((rest, other) => rest & ~other || rest, set);
    for (const effort of ['quick', 'full'] as const) await this.tryChains([(set) => set, rarest], effort);
    for (const kind of this.kinds) if (!this.best) await this.tryChains([(set) => set & kind || set], 'quick');
  }

  /** Pumps each suspect, then chains others on to those that bear out: `^a*a*b*b*$` needs both of its letters. */
  private async tryChains(spellings: Narrow[], effort: Effort): Promise<void> {
    const { automaton, suspects } = this.suspicion;
    if (!automaton) return;
    let chains = new Map<State, Found | undefined>([[automaton.start, undefined]]);
    for (let length = 1; length <= MAX_PARTS; length++) {
      const longer = new Map<State, Found>();
      for (const [end, chain] of chains) {
        const wordTo = shortestWords(end);
        for (const { from, to, pump } of suspects) {
          if (this.isSpent || (this.best?.growth.degree === 'exponential' && (chain || from !== to))) return;
          // The pump itself leads into the search for a place to start.
          const prefix = !chain && automaton.searching.includes(from) ? [] : wordTo(from);
          if (!prefix) continue;
          for (const narrow of spellings) {
            const part = { prefix: this.text(prefix, narrow), pump: this.text(pump, narrow) };
            const found = this.tryParts([...(chain?.attack.parts ?? []), part], effort);
            const rival = longer.get(to);
            if (!found || (chain && rank(found.growth) <= rank(chain.growth))) continue;
            if (!rival || isWorse(found.growth, rival.growth)) longer.set(to, found);
          }
          await breathe();
        }
      }
      chains = new Map([...longer].sort(([, a], [, b]) => rank(b.growth) - rank(a.growth)));
    }
  }

  /** Tries an attack from elsewhere, with any character that the subject cannot hold replaced. */
  tryForeign(attack: Attack, canHold: (character: string) => boolean): void {
    for (const filler of [...spell(attack, 1)].every(canHold) ? [''] : this.fillers) {
      const respell = (text: string): string => [...text].map((unit) => (canHold(unit) ? unit : filler)).join('');
      const parts = attack.parts.map(({ prefix, pump }) => ({ prefix: respell(prefix), pump: respell(pump) }));
      this.weigh({ parts, suffix: respell(attack.suffix) });
    }
  }

  verdict(): SlowVerdict | undefined {
    if (!this.best) return undefined;
    const { attack, growth } = this.padded(this.trimmed(this.best));
    const description = describe(attack, pumpsForOneSecond(growth));
    return { kind: 'slow', ...growth, slowInput: { ...attack, description } };
  }

  private trimmed(found: Found, mostSpent = this.gauge.spent + MAX_TRIMMING_STEPS): Found {
    for (const attack of trimmings(found.attack)) {
      if (this.gauge.spent > mostSpent) break;
      const rough = this.gauge.measure(attack, ROUGH_LIMIT);
      const growth = rough && rank(rough) >= rank(found.growth) && this.gauge.measure(attack, FINE_LIMIT);
      if (growth && !isWorse(found.growth, growth)) return this.trimmed({ attack, growth }, mostSpent);
    }
    return found;
  }

  /** V8 gives up where too little text is left for a match, which spares an exponential its costliest rounds. */
  private padded(found: Found): Found {
    const missing = Math.min(MAX_PADDING, shortestMatch(this.pattern.root) - spell(found.attack, 1).length);
    if (found.growth.degree !== 'exponential' || missing < 2) return found;
    const attack = { ...found.attack, suffix: found.attack.suffix + this.fillers[0]?.repeat(missing) };
    const growth = this.gauge.measure(attack, FINE_LIMIT);
    return growth?.degree === 'exponential' ? { attack, growth } : found;
  }

  private text(word: Word, narrow: Narrow): string {
    return word.map((set) => this.pattern.samples.first(narrow(set))).join('');
  }

  /** Looks for an ending that makes the match fail, and an opening that keeps it from succeeding early. */
  private tryParts(parts: Attack['parts'], effort: Effort): Found | undefined {
    const few = this.fillers.slice(0, 4);
    let found = this.tryEndings(parts, ['', ...this.fillers]);
    if (effort === 'quick') return found;
    found ??= this.tryEndings(
      parts,
      few.flatMap((first) => few.map((second) => first + second)),
    );
    for (const opening of few) {
      const opened = parts.map((part, index) => (index === 0 ? { ...part, prefix: opening + part.prefix } : part));
      found ??= this.tryEndings(opened, ['', ...this.fillers]);
    }
    return found;
  }

  private tryEndings(parts: Attack['parts'], endings: string[]): Found | undefined {
    const key = JSON.stringify([parts, endings]);
    if (this.tried.has(key)) return this.tried.get(key);
    let best: Attack | undefined;
    let steepest = 0;
    for (const suffix of endings) {
      if (steepest === Infinity) break;
      const bend = this.gauge.glance({ parts, suffix });
      if (bend > 1.2 * steepest) [best, steepest] = [{ parts, suffix }, bend];
    }
    const found = best && this.weigh(best);
    this.tried.set(key, found);
    return found;
  }

  /** Undefined unless the attack is slow. Keeps it if it is the worst so far. */
  private weigh(wordy: Attack): Found | undefined {
    const forms = [compact(wordy), wordy].flatMap((attack): Found[] => {
      const isRepeat = attack === wordy && spell(compact(wordy), 1) === spell(wordy, 1);
      const growth = isRepeat ? undefined : this.gauge.measure(attack, ROUGH_LIMIT);
      return growth ? [{ attack, growth }] : [];
    });
    const rough = forms.find((form) => forms.every(({ growth }) => rank(growth) <= rank(form.growth)));
    // The top degree of a chain can be too faint for a rough measure.
    if (!rough || (this.best && wordy.parts.length === 1 && !isWorse(rough.growth, this.best.growth))) return rough;

    const growth = this.gauge.measure(rough.attack, FINE_LIMIT);
    const found = growth && { attack: rough.attack, growth };
    if (found && (!this.best || isWorse(found.growth, this.best.growth))) this.best = found;
    return found;
  }
}

const rank = ({ degree }: Growth): number => (degree === 'exponential' ? Number.MAX_VALUE : degree);

/** By a margin, so that of two much alike the first and simpler stays. */
function isWorse(one: Growth, other: Growth): boolean {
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
