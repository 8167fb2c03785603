import { memoized } from '../memoized.js';
import { termsOf, type Character, type Look, type Pattern, type Repeat, type Term } from './pattern.js';

/** What V8's compiled code spends on each kind of work, relative to testing one character. */
const STEPS = { character: 1, attempt: 1, choice: 2, capture: 2, round: 4, look: 4 };

const FAIL = -1;

/** Does some work at a place in the text. Returns the next place, having set what runs next, or `FAIL`. */
type Instruction = (at: number) => number;

/** Is given `NO_CODE` beyond either end of the text. */
type Test = (code: number) => boolean;

const NO_CODE = -1;
const ASCII = 128;

/**
 * What an instruction asks first: where `opens` is false, it fails after so many steps. Most tries end so, and are then
 * counted without being run.
 */
interface Gate {
  opens: (at: number) => boolean;
  steps: number;
}

const delayed = (gate: Gate | undefined, steps: number): Gate | undefined =>
  gate && { opens: gate.opens, steps: gate.steps + steps };

export interface Run {
  /** Past the limit if the run was cut short. */
  steps: number;
  /** The start and end of each match, in characters. */
  matches: [number, number][];
}

/** Whether it can match only where no character comes before, which is the one place where V8 tries it. */
function startsAtTheStart(term: Term | undefined): boolean {
  if (term?.kind === 'capture') return startsAtTheStart(term.body);
  if (term?.kind === 'sequence') return startsAtTheStart(term.terms[0]);
  if (term?.kind === 'choice') return term.terms.every(startsAtTheStart);
  if (term?.kind !== 'look' || !term.behind || !term.negate) return false;
  const { body } = term;
  return body.kind === 'character' && [...'a0 \n'].every(body.matches);
}

function testOf({ matches }: Character): Test {
  /** 1 for yes and 2 for no, once it has been asked. */
  const ascii = new Uint8Array(ASCII);
  const others = memoized((code: number) => matches(String.fromCodePoint(code)));
  return (code) =>
    code >= ASCII
      ? others(code)
      : code !== NO_CODE && (ascii[code] ||= matches(String.fromCharCode(code)) ? 1 : 2) === 1;
}

/** A backtracking matcher that takes the same paths as V8's, and counts its steps instead of taking time. */
export class Matcher {
  private readonly entry: Instruction;
  private readonly isAnchored: boolean;
  private readonly tests = new Map<Character, Test>();
  private readonly gates = new Map<Instruction, Gate | undefined>();
  private readonly entryGate: Gate | undefined;
  /** The start and end of each group, then the working values of groups and loops. */
  private readonly registers: number[];
  /** Each entry resumes an instruction at a place, or puts an old value back in a register. */
  private readonly trail: (Instruction | number)[] = [];
  private readonly trailValues: number[] = [];
  private next: Instruction | undefined;
  private text: number[] | string = [];
  private steps = 0;
  private limit = 0;

  constructor(private readonly pattern: Pattern) {
    this.registers = termsOf(pattern.root).flatMap(({ kind }) => (kind === 'capture' ? [FAIL, FAIL] : []));
    this.entry = this.compile(pattern.root, this.accept, 1);
    this.entryGate = this.gates.get(this.entry);
    this.isAnchored = startsAtTheStart(pattern.root);
  }

  run(text: string, repeated: boolean, limit: number): Run {
    this.text = this.pattern.unicode ? Array.from(text, (character) => character.codePointAt(0) ?? 0) : text;
    this.steps = 0;
    this.limit = limit;
    const matches: Run['matches'] = [];
    for (let start = 0; start <= this.text.length && this.steps <= limit;) {
      const end = this.attemptAt(start);
      this.unwind(0);
      if (end !== FAIL) matches.push([start, end]);
      if (end === FAIL ? this.pattern.sticky : !repeated) break;
      start = Math.max(end, start + 1);
    }
    return { steps: this.steps, matches };
  }

  /** The first match from `start` on, as the bounds of the whole and of each group. It reads UTF-16 units. */
  find(text: string, start: number, limit: number): { steps: number; bounds?: ([number, number] | undefined)[] } {
    [this.text, this.steps, this.limit] = [text, 0, limit];
    const last = this.pattern.sticky || this.isAnchored ? start : text.length;
    for (let at = start; at <= last && this.steps <= limit; at++) {
      const end = this.attemptAt(at);
      if (end === FAIL) {
        this.unwind(0);
        continue;
      }
      const groups = this.pattern.names.map((_, index): [number, number] | undefined =>
        this.read(2 * index) === FAIL ? undefined : [this.read(2 * index), this.read(2 * index + 1)],
      );
      this.unwind(0);
      return { steps: this.steps, bounds: [[at, end], ...groups] };
    }
    return { steps: this.steps };
  }

  private attemptAt(start: number): number {
    const gate = this.entryGate;
    this.steps += STEPS.attempt;
    if (!gate || gate.opens(start)) return this.attempt(this.entry, start);
    this.steps += gate.steps;
    return FAIL;
  }

  private gated(gate: Gate | undefined, instruction: Instruction): Instruction {
    this.gates.set(instruction, gate);
    return instruction;
  }

  private attempt(entry: Instruction, start: number): number {
    const floor = this.trail.length;
    let at = start;
    for (this.next = entry; this.next;) {
      at = this.next(at);
      if (this.steps > this.limit) return FAIL;
      while (at === FAIL) {
        if (this.trail.length === floor) return FAIL;
        at = this.backtrack();
      }
    }
    return at;
  }

  private backtrack(): number {
    const entry = this.trail.pop();
    const value = this.trailValues.pop() ?? FAIL;
    if (typeof entry !== 'number') return this.go(entry, value);
    this.registers[entry] = value;
    return FAIL;
  }

  private unwind(floor: number): void {
    while (this.trail.length > floor) this.backtrack();
  }

  private readonly accept: Instruction = (at) => this.go(undefined, at);

  private go(next: Instruction | undefined, at: number): number {
    this.next = next;
    return at;
  }

  private remember(entry: Instruction | number, value: number): void {
    this.trail.push(entry);
    this.trailValues.push(value);
  }

  private read(register: number): number {
    return this.registers[register] ?? FAIL;
  }

  private write(register: number, value: number): void {
    this.remember(register, this.read(register));
    this.registers[register] = value;
  }

  private newRegister(): number {
    return this.registers.push(FAIL) - 1;
  }

  /** The character about to be read: a lookbehind reads backward, in `direction` -1. */
  private codeAt(at: number, direction: number): number {
    const index = direction > 0 ? at : at - 1;
    const { text } = this;
    if (index < 0 || index >= text.length) return NO_CODE;
    return typeof text === 'string' ? text.charCodeAt(index) : (text[index] ?? NO_CODE);
  }

  private testFor(character: Character): Test {
    const test = this.tests.get(character) ?? testOf(character);
    this.tests.set(character, test);
    return test;
  }

  private compile(term: Term, next: Instruction, direction: number): Instruction {
    switch (term.kind) {
      case 'character': {
        const test = this.testFor(term);
        const opens = (at: number): boolean => test(this.codeAt(at, direction));
        return this.gated({ opens, steps: STEPS.character }, (at) => {
          this.steps += STEPS.character;
          return test(this.codeAt(at, direction)) ? this.go(next, at + direction) : FAIL;
        });
      }
      case 'sequence': {
        const lastFirst = direction > 0 ? term.terms.toReversed() : term.terms;
        return lastFirst.reduce((rest, inner) => this.compile(inner, rest, direction), next);
      }
      case 'choice':
        return term.terms
          .map((inner) => this.compile(inner, next, direction))
          .reduceRight((otherwise, preferred) => this.choice(preferred, otherwise));
      case 'capture':
        return this.capture(term.body, term.index, next, direction);
      case 'repeat':
        if (term.body.kind !== 'character') return this.loop(term, next, direction);
        return this[term.greedy ? 'greedyRun' : 'lazyRun'](this.testFor(term.body), term, next, direction);
      case 'look':
        return this.look(term, next);
      case 'backreference':
        return this.backreference(term.indices, term.ignoreCase, next, direction);
    }
  }

  private choice(preferred: Instruction, otherwise: Instruction): Instruction {
    const first = this.gates.get(preferred);
    if (!first) return (at) => this.fork(preferred, otherwise, at);
    return (at) => {
      if (first.opens(at)) return this.fork(preferred, otherwise, at);
      this.steps += STEPS.choice + first.steps;
      return this.go(otherwise, at);
    };
  }

  private fork(preferred: Instruction, otherwise: Instruction, at: number): number {
    this.steps += STEPS.choice;
    this.remember(otherwise, at);
    return this.go(preferred, at);
  }

  private capture(body: Term, index: number, next: Instruction, direction: number): Instruction {
    const opened = this.newRegister();
    const close: Instruction = (at) => {
      this.write(2 * index, Math.min(at, this.read(opened)));
      this.write(2 * index + 1, Math.max(at, this.read(opened)));
      return this.go(next, at);
    };
    const inside = this.compile(body, this.gated(this.gates.get(next), close), direction);
    return this.gated(delayed(this.gates.get(inside), STEPS.capture), (at) => {
      this.steps += STEPS.capture;
      this.write(opened, at);
      return this.go(inside, at);
    });
  }

  /** V8 runs a greedy loop over one character without saving its place each round, which is far cheaper. */
  private greedyRun(test: Test, { min, max }: Repeat, next: Instruction, direction: number): Instruction {
    const shortest = this.newRegister();
    const gate = this.gates.get(next);
    const giveBack: Instruction = (from) => {
      const last = this.read(shortest);
      let at = from;
      for (; gate && at !== last && !gate.opens(at); at -= direction) this.steps += STEPS.character + gate.steps;
      this.steps += STEPS.character;
      if (at !== last) this.remember(giveBack, at - direction);
      return this.go(next, at);
    };
    const opens = (at: number): boolean => test(this.codeAt(at, direction));
    return this.gated(min > 0 ? { opens, steps: STEPS.choice } : undefined, (at) => {
      let count = 0;
      while (count < max && test(this.codeAt(at + count * direction, direction))) count++;
      this.steps += STEPS.choice + count * STEPS.character;
      if (count < min) return FAIL;
      this.write(shortest, at + min * direction);
      return this.go(giveBack, at + count * direction);
    });
  }

  private lazyRun(test: Test, { min, max }: Repeat, next: Instruction, direction: number): Instruction {
    const start = this.newRegister();
    const gate = this.gates.get(next);
    const decide: Instruction = (from) => {
      let at = from;
      let count = Math.abs(at - this.read(start));
      this.steps += STEPS.character;
      if (count < min) return this.go(takeOne, at);
      for (; gate && count < max && !gate.opens(at) && test(this.codeAt(at, direction)); at += direction, count++)
        this.steps += STEPS.character + gate.steps;
      if (count < max) this.remember(takeOne, at);
      return this.go(next, at);
    };
    const takeOne: Instruction = (at) => (test(this.codeAt(at, direction)) ? this.go(decide, at + direction) : FAIL);
    return (at) => {
      this.write(start, at);
      return this.go(decide, at);
    };
  }

  private loop({ body, min, max, greedy }: Repeat, next: Instruction, direction: number): Instruction {
    const [rounds, roundStart] = [this.newRegister(), this.newRegister()];
    const groups = termsOf(body).flatMap((term) => (term.kind === 'capture' ? [term.index] : []));
    const decide: Instruction = (at) => {
      if (this.read(rounds) < min) return this.go(begin, at);
      if (this.read(rounds) >= max) return this.go(next, at);
      return greedy ? this.fork(begin, next, at) : this.fork(next, begin, at);
    };
    const begin: Instruction = (at) => {
      this.steps += STEPS.round;
      this.write(roundStart, at);
      for (const index of groups) this.write(2 * index, FAIL);
      return this.go(inside, at);
    };
    const end: Instruction = (at) => {
      if (at === this.read(roundStart) && this.read(rounds) >= min) return FAIL;
      this.write(rounds, this.read(rounds) + 1);
      return this.go(decide, at);
    };
    const inside = this.compile(body, end, direction);
    return (at) => {
      this.write(rounds, 0);
      return this.go(decide, at);
    };
  }

  private look({ body, behind, negate }: Look, next: Instruction): Instruction {
    const direction = behind ? -1 : 1;
    if (body.kind === 'character') {
      const test = this.testFor(body);
      const opens = (at: number): boolean => test(this.codeAt(at, direction)) !== negate;
      // Most negative looks at one character are anchors, which cost next to nothing.
      const steps = negate ? STEPS.character : STEPS.look;
      return this.gated({ opens, steps }, (at) => {
        this.steps += steps;
        return opens(at) ? this.go(next, at) : FAIL;
      });
    }
    const inside = this.compile(body, this.accept, direction);
    return (at) => {
      this.steps += STEPS.look;
      const floor = this.trail.length;
      const matched = this.attempt(inside, at) !== FAIL;
      // A look is never resumed, but what it captured stays until the matcher backtracks past it.
      this.trail.slice(floor).forEach((entry, offset) => {
        if (typeof entry !== 'number') this.trailValues[floor + offset] = FAIL;
      });
      return matched === negate ? FAIL : this.go(next, at);
    };
  }

  private backreference(indices: number[], ignoreCase: boolean, next: Instruction, direction: number): Instruction {
    const folded = (code: number): string => String.fromCodePoint(code).toUpperCase();
    return (at) => {
      this.steps += STEPS.choice;
      const index = indices.find((group) => this.read(2 * group) !== FAIL);
      if (index === undefined) return this.go(next, at);
      const start = this.read(2 * index);
      const length = this.read(2 * index + 1) - start;
      const from = direction > 0 ? at : at - length;
      if (from < 0 || from + length > this.text.length) return FAIL;
      for (let offset = 0; offset < length; offset++) {
        this.steps += STEPS.character;
        const [wanted, found] = [this.codeAt(start + offset, 1), this.codeAt(from + offset, 1)];
        if (wanted !== found && !(ignoreCase && folded(wanted) === folded(found))) return FAIL;
      }
      return this.go(next, at + length * direction);
    };
  }
}
