import { TooLarge, type Automaton, type Move, type State } from './automaton.js';
import type { CharacterSet } from './characters.js';
import { cyclicMoves, shortestWords, type Word } from './graph.js';

/** Each repeat of `pump` gives the matcher one more way to get from `from` to `to`, where it may fail. */
export interface Ambiguity {
  from: State;
  to: State;
  pump: Word;
}

const MAX_STEPS = 3_000_000;

type Moves = (state: State) => Move[];

/**
 * Finds the two shapes without which backtracking is linear (Weber and Seidl, 1991):
 *
 * - two different cycles through one state on the same text, as in `(a+)+$`, which is exponential;
 * - two cycles, and a way from the first to the second, all on the same text, as in `a*a*$`, which is polynomial.
 *   The search for a place to start is such a first cycle, which is why `a+$` is quadratic.
 *
 * Only paths that can fail count, since the first success ends the work. Which path is tried first is ignored, so an
 * ambiguity is a suspicion, and having none is a proof. Throws `TooLarge`.
 */
export function* ambiguities(automaton: Automaton, repeated: boolean): Generator<Ambiguity> {
  const wordTo = shortestWords(automaton.start);
  const states = automaton.states.filter((state) => wordTo(state));
  const failingMoves = new Map(states.map((state) => [state, state.moves.filter(({ to }) => !to.sure)]));
  const failing = lookUp(failingMoves);
  const failingCycles = cyclicMoves(states, failing);
  if (failingCycles.size === 0) return;

  const restarts = (state: State): Move[] =>
    automaton.searching.filter(({ set }) => set & state.set).flatMap(({ moves }) => moves);
  const cycles = cyclicMoves(states, (state) =>
    repeated && state.accepts ? [...state.moves, ...restarts(state)] : state.moves,
  );
  const [inCycle, inFailingCycle] = [lookUp(cycles), lookUp(failingCycles)];
  const walker = new Walker(automaton.states.length);

  for (const [state, moves] of failingCycles) {
    const pump = forkingCycle(state, moves, inFailingCycle, walker);
    if (pump) yield { from: state, to: state, pump };
  }
  for (const from of automaton.states.filter((state) => cycles.has(state))) {
    const reached = new Set([from]);
    for (const state of reached) for (const { to } of failing(state)) reached.add(to);
    walker.spend(reached.size);
    for (const to of reached) {
      if (to === from || !(from.set & to.set) || !failingCycles.has(to)) continue;
      if (!walker.commonWord([inCycle, inFailingCycle], [from, to], [from, to])) continue;
      const pump = walker.commonWord([inCycle, inFailingCycle, failing], [from, to, from], [from, to, to]);
      if (pump) yield { from, to, pump };
    }
  }
}

const lookUp =
  (moves: Map<State, Move[]>): Moves =>
  (state) =>
    moves.get(state) ?? [];

/** The shortest text on which two different moves out of the state both lead back to it. */
function forkingCycle(state: State, moves: Move[], inCycle: Moves, walker: Walker): Word | undefined {
  let shortest: Word | undefined;
  walker.spend(moves.length ** 2);
  for (const [index, one] of moves.entries()) {
    for (const other of moves.slice(index + 1)) {
      const on = one.on & other.on;
      if (!on) continue;
      if (one.to === state && other.to === state) return [on];
      const rest = walker.commonWord([inCycle, inCycle], [one.to, other.to], [state, state]);
      if (rest && rest.length + 1 < (shortest?.length ?? Infinity)) shortest = [on, ...rest];
    }
  }
  return shortest;
}

interface Visit {
  states: State[];
  on: CharacterSet;
  previous?: Visit;
}

/** Walks several paths side by side on one text, within a budget. */
class Walker {
  private steps = 0;

  constructor(private readonly stateCount: number) {}

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_STEPS) throw new TooLarge();
  }

  /** A shortest text, not empty, that takes each path from its start to its goal by its own kind of move. */
  commonWord(paths: Moves[], starts: State[], goals: State[]): Word | undefined {
    const goal = this.keyOf(goals);
    const seen = new Map<number, Visit>();
    const queue: Visit[] = [{ states: starts, on: 0n }];

    const advance = (previous: Visit, chosen: State[], on: CharacterSet): void => {
      const state = previous.states[chosen.length];
      const moves = state && paths[chosen.length]?.(state);
      if (moves) {
        this.spend(moves.length);
        for (const move of moves) if (move.on & on) advance(previous, [...chosen, move.to], move.on & on);
      } else if (!seen.has(this.keyOf(chosen))) {
        const visit = { states: chosen, on, previous };
        seen.set(this.keyOf(chosen), visit);
        queue.push(visit);
      }
    };

    for (const visit of queue) {
      advance(visit, [], -1n);
      if (seen.has(goal)) break;
    }
    const word: Word = [];
    for (let visit = seen.get(goal); visit?.previous; visit = visit.previous) word.unshift(visit.on);
    return word.length > 0 ? word : undefined;
  }

  private keyOf(states: State[]): number {
    return states.reduce((key, { id }) => key * this.stateCount + id, 0);
  }
}
