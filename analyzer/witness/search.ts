/**
 * Looks for inputs that stall some entries. It keeps each attempt that has made a test come out in a new way, and goes
 * on from those: by what they were compared with, by small changes, and by repeating their parts.
 */
import { OUTCOME, Spot } from '../concrete/meter.js';
import type { Meter } from '../concrete/meter.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';
import type { Sample } from '../result.js';
import { spell } from '../samples.js';
import { ABSENT, changed, copied, isSpelled, literal, movedTo, positionsIn, spelled, textOf } from './attempt.js';
import type { Attempt, Entry, Form } from './attempt.js';
import { applied, cluesFrom } from './clues.js';
import type { Change, Clues } from './clues.js';
import { pumped } from './growth.js';
import type { Inquiry } from './inquiry.js';
import { edgesOf, levelled, Mutator, record, sweepOf } from './mutations.js';
import { Random } from './random.js';
import { run, STEPS_FOR_AN_ATTEMPT } from './runner.js';
import { BLANKS, DOCUMENTS, FILES } from './seeds.js';
import type { Filler } from './supply.js';

export interface Budget {
  steps: number;
  /** It ends sooner once it has found nothing new for this many, and for as many as it took to get that far. */
  idle: number;
  /** Whether to give up sooner still, after so many steps with nothing new. */
  isLost?: (idle: number) => boolean;
}

/** What an export is given first. */
const FIRST_SAMPLES: Sample[] = [
  spelled('text', 'a'),
  spelled('bytes', BLANKS[0] ?? ''),
  record(),
  { kind: 'list', items: [literal(1)] },
  literal(3),
];

const PAIRS = [['6', '3'], ['', '3'], ['3', '']] as const; // prettier-ignore

const STEPS_IN_A_TURN = 30_000;
const MOST_FAILURES = 16;
/** How much a suspect counts for once some attempt has got to it, and an entry that leads to none. */
const WEIGHTS = { reached: 0.05, least: 0.0005 };

/** Anything further in than a module's own exports may be one. */
const isMethod = ({ lifeline }: Entry): boolean => (lifeline.export?.steps.length ?? 0) > 2;

type Task = () => unknown;

interface CorpusEntry {
  attempt: Attempt;
  clues: () => Clues;
  /** The steps that have gone into varying it. */
  spent: number;
}

/** In what way an attempt is new. */
interface Novelty {
  /** It holds a whole file of some format. */
  isFile?: boolean;
  /** It has made a comparison with something that is no finite number. */
  isDegenerate?: boolean;
  isAtANewLoop?: boolean;
}

/** The search's work on one entry. */
interface Line {
  entry: Entry;
  kept: CorpusEntry[];
  /** What is likely to get further, and what is worth doing once. */
  urgent: Task[];
  later: Task[];
  /** It takes the files of some format, and refuses most others. */
  readsFiles: boolean;
  spent: number;
}

export class Search {
  /** The loops and calls that some attempt has got to. */
  readonly reached = new Set<Site | undefined>();
  private readonly random = new Random();
  private readonly mutator = new Mutator(this.random);
  private readonly lines = new Map<Entry, Line>();
  private readonly spotOfField = memoized<string, Spot>(() => new Spot());
  private readonly failures = new Map<Spot, number>();
  private readonly seeded = new Set<string>();
  /** When it last got somewhere new, and when it last had something planned. */
  private lastNew = 0;
  private lastBusy = 0;

  constructor(
    private readonly meter: Meter,
    private readonly inquiry: Inquiry,
    entries: readonly Entry[],
  ) {
    for (const entry of entries) {
      const urgent = entry.mainPart ? FIRST_SAMPLES.map((sample) => () => this.begin(entry, sample)) : [];
      if (isMethod(entry)) urgent.unshift(() => this.combine(entry));
      this.lines.set(entry, { entry, kept: [], urgent, later: [], readsFiles: false, spent: 0 });
    }
  }

  run(budget: Budget, checkpoint?: () => void): void {
    const { meter } = this;
    const lines = [...this.lines.values()];
    const start = (this.lastNew = this.lastBusy = meter.spent);
    const isIdle = (): boolean =>
      meter.spent - Math.max(this.lastNew, this.lastBusy) > Math.max(budget.idle, this.lastNew - start) &&
      lines.every(({ urgent, later }) => urgent.length + later.length === 0);
    const isLost = (): boolean => budget.isLost?.(meter.spent - this.lastNew) === true;
    meter.startSearch();
    // Each entry gets its first try before any is gone into, the most promising first.
    for (const { urgent } of lines.toSorted((a, b) => this.weightOf(b) - this.weightOf(a)))
      if (meter.spent - start < budget.steps / 4) urgent.shift()?.();
    while (meter.spent - start < budget.steps && !isIdle() && !isLost()) {
      checkpoint?.();
      const line = this.cheapest(lines, 24, (one) => (one.spent + STEPS_IN_A_TURN) / this.weightOf(one)) as Line;
      const { spent } = meter;
      while (meter.spent - spent < STEPS_IN_A_TURN && !isLost()) this.advance(line);
      line.spent += meter.spent - spent;
    }
  }

  /** Of a few at random. */
  private cheapest<T>(among: readonly T[], count: number, costOf: (one: T) => number): T | undefined {
    const few = Array.from({ length: Math.min(count, among.length) }, () => this.random.pick(among));
    const costs = few.map(costOf);
    return few[costs.indexOf(Math.min(...costs))];
  }

  /** The steps go to the entries that lead to suspects, most of all to those not yet got to, and that have clues. */
  private weightOf({ entry: { shares }, urgent, later, readsFiles }: Line): number {
    let weight = WEIGHTS.least;
    for (const [site, share] of shares ?? []) weight += share * (this.reached.has(site) ? WEIGHTS.reached : 1);
    return Math.sqrt(weight) * (urgent.length > 0 ? 4 : later.length > 0 ? 2 : 1) * (readsFiles ? 6 : 1);
  }

  private advance({ entry, kept, urgent, later }: Line): void {
    const { meter, random } = this;
    const task = (random.oneIn(4) ? undefined : urgent.shift()) ?? (random.oneIn(4) ? undefined : later.shift());
    if (task) return void (task(), (this.lastBusy = meter.spent));
    const chosen = random.oneIn(6) ? undefined : this.cheapest(kept, 4, ({ spent }) => spent);
    const { spent } = meter;
    if (!chosen) return void this.try(this.freshFor(entry));
    this.vary(chosen);
    chosen.spent += meter.spent - spent;
  }

  /** A method is called on what has got some other method of its object somewhere. */
  private freshFor(entry: Entry): Attempt {
    const kept = this.random.oneIn(4)
      ? undefined
      : this.random.pick(this.random.pick(this.familyOf(entry))?.kept ?? []);
    return kept ? movedTo(entry, kept.attempt) : { entry, parts: {}, guesses: new Map() };
  }

  private readonly familyOf = memoized((entry: Entry): Line[] =>
    [...this.lines.values()].filter((line) => line.entry !== entry && line.entry.family === entry.family),
  );

  private lineOf({ entry }: Pick<Attempt, 'entry'>): Line {
    return this.lines.get(entry) as Line;
  }

  /** The other calls on the way are given nothing. */
  private begin(entry: Entry, sample: Sample): void {
    for (const part of new Set([entry.mainPart ?? '', entry.firstPart ?? ''])) {
      const attempt = { entry, parts: { [part]: copied(sample) }, guesses: new Map() };
      const isNew = this.try(attempt, () => ABSENT);
      // Bytes that are refused just as a text was may yet be put right.
      if (!isNew && sample.kind === 'bytes' && entry.shares?.size && cluesFrom(this.meter, attempt).offsets.size > 0)
        this.keep(attempt, {});
    }
  }

  /** A method of a number, a range or a set takes another of its kind. */
  private combine(entry: Entry): void {
    for (const [own, other] of PAIRS) {
      const argument: Sample = { kind: 'instance', items: [spelled('text', other)] };
      const parts = { [entry.firstPart ?? '']: spelled('text', own), [entry.mainPart ?? '']: argument };
      this.try({ entry, parts, guesses: new Map() }, () => ABSENT);
    }
  }

  private readonly sparse = (form: Form): Sample => (form === 'any' ? ABSENT : this.mutator.fresh(form));

  /** Says whether the attempt has got somewhere new. */
  private try(attempt: Attempt, filler: Filler = this.mutator.filler(), isFile = false): boolean {
    const { meter } = this;
    const noting: Filler = (form, name) => {
      // To be asked for a field that nothing has asked for is to get somewhere too.
      if (/^[a-z]/i.test(name)) meter.cover(this.spotOfField(name), OUTCOME.truthy);
      return filler(form, name);
    };
    const halt = run(attempt, { steps: STEPS_FOR_AN_ATTEMPT, filler: noting });
    const { novel } = meter;
    if (novel && !halt) this.lastNew = meter.spent;
    const isAtANewLoop =
      novel !== 0 && meter.spots.some(({ site }) => site?.node?.op === 'loop' && !this.reached.has(site));
    const novelty = { isFile, isAtANewLoop, isDegenerate: (novel & OUTCOME.degenerate) !== 0 };
    for (const { site } of novel ? meter.spots : []) this.reached.add(site);
    const { spent } = meter;
    const needsLonger = halt && this.inquiry.intoHalt(attempt, halt);
    // An entry is not held back for having led to something.
    this.lineOf(attempt).spent -= meter.spent - spent;
    if (needsLonger) return this.try(attempt, filler, isFile);
    if (halt || !novel) return false;
    this.keep(attempt, novelty);
    return true;
  }

  private keep(attempt: Attempt, novelty: Novelty): void {
    let clues: Clues | undefined;
    const kept = { attempt, clues: (): Clues => (clues ??= cluesFrom(this.meter, attempt)), spent: 0 };
    this.lineOf(attempt).kept.push(kept);
    this.lineOf(attempt).urgent.push(() => this.plan(kept, novelty));
  }

  private plan({ attempt, clues }: CorpusEntry, { isFile, isDegenerate, isAtANewLoop }: Novelty): void {
    const { urgent, later } = this.lineOf(attempt);
    for (const change of clues().urgent) urgent.push(() => this.follow(attempt, change));
    for (const change of isFile ? clues().others : [])
      later.push(() => this.try(applied(attempt, change), this.sparse));
    for (const isWhole of [true, false, false]) later.push(() => this.pump(attempt, isWhole));
    positionsIn(attempt).forEach((position, index) => {
      const key = [attempt.entry.lifeline.name, position.path, position.sample.kind].join();
      // Once for each place, and again where the attempt has got to a loop that none had.
      if (this.seeded.size === this.seeded.add(key).size && !isAtANewLoop) return;
      for (const edge of edgesOf(position)) later.push(() => this.try(changed(attempt, index, copied(edge))));
    });
    for (const text of attempt.entry.mainPart ? [] : ['a', '0', '1'])
      later.push(() => this.try(levelled(attempt, spelled('text', text)), () => spelled('text', text)));
    this.planDocuments(attempt, clues());
    for (const line of isFile ? this.familyOf(attempt.entry) : [])
      line.urgent.push(() => this.try(movedTo(line.entry, attempt), this.sparse, true));
    for (const [index, offsets] of isFile || isDegenerate ? clues().offsets : []) {
      const sample = positionsIn(attempt)[index]?.sample;
      for (const bytes of sample && isSpelled(sample) ? sweepOf(textOf(sample), offsets) : [])
        later.push(() => this.try(changed(attempt, index, spelled('bytes', bytes)), this.sparse));
    }
  }

  /** A test that many changes have not turned is one that these cannot. */
  private follow(attempt: Attempt, change: Change): void {
    const [, , spot] = change;
    const failures = this.failures.get(spot) ?? 0;
    if (this.meter.hasCovered(spot, OUTCOME.both) || (failures > MOST_FAILURES && this.random.below(failures) > 4))
      return;
    if (!this.try(applied(attempt, change), this.sparse)) this.failures.set(spot, failures + 1);
  }

  /** Once for each part that is parsed. */
  private planDocuments({ entry, parts, guesses }: Attempt, { offsets, words }: Clues): void {
    const { urgent, later } = this.lineOf({ entry });
    for (const [name, { kind }] of Object.entries(parts)) {
      const isParsed = kind === 'bytes' ? offsets.size > 0 : kind === 'text' && words.length > 0;
      const key = `${name === entry.firstPart ? entry.family : entry.lifeline.name} ${name} ${kind}`;
      if (!isParsed || this.seeded.size === this.seeded.add(key).size) continue;
      const holding = (sample: Sample): Attempt => ({ entry, guesses: new Map(guesses), parts: { [name]: sample } });
      if (kind === 'bytes') urgent.push(() => this.tryFiles(FILES.map((file) => holding(spelled('bytes', file)))));
      for (const pieces of kind === 'text' ? DOCUMENTS : []) {
        urgent.push(() => this.try(holding(spelled('text', spell(pieces, 1, 0))), this.sparse));
        later.push(() => this.inquiry.intoGrowth(holding({ kind: 'text', pieces })));
      }
    }
  }

  private tryFiles(attempts: Attempt[]): void {
    const known = attempts.filter((attempt) => !this.try(attempt, this.sparse, true));
    const taken = attempts.filter(({ isAccepted }) => isAccepted);
    // A file that a parser takes is worth going on from, even if another has gone the same way.
    for (const attempt of taken.length < attempts.length / 2 ? taken : []) {
      this.lineOf(attempt).readsFiles = true;
      if (known.includes(attempt)) this.keep(attempt, { isFile: true });
    }
  }

  private vary({ attempt, clues }: CorpusEntry): void {
    const { random } = this;
    if (random.oneIn(16)) this.pump(attempt, false);
    else if (clues().others.length > 0 && random.oneIn(5)) this.try(applied(attempt, random.pick(clues().others)));
    else this.try(this.mutator.mutated(attempt, clues()));
  }

  private pump(attempt: Attempt, isWhole: boolean): void {
    const repeating = pumped(attempt, this.random, isWhole);
    if (repeating) this.inquiry.intoGrowth(repeating);
  }
}
