import type { Move, State } from './automaton.js';
import type { CharacterSet } from './characters.js';

/** A text, as the characters that may stand at each place. */
export type Word = CharacterSet[];

/** A shortest word to each state that can be reached. */
export function shortestWords(from: State): (to: State) => Word | undefined {
  const arrivals = new Map<State, { from: State; on: CharacterSet } | undefined>([[from, undefined]]);
  for (const state of arrivals.keys()) {
    for (const { to, on } of state.moves) if (!arrivals.has(to)) arrivals.set(to, { from: state, on });
  }
  return (to) => {
    if (!arrivals.has(to)) return undefined;
    const word: Word = [];
    for (let step = arrivals.get(to); step; step = arrivals.get(step.from)) word.push(step.on);
    return word.reverse();
  };
}

/** For each state on a cycle, the moves that can lead back to it. Tarjan's algorithm. */
export function cyclicMoves(states: State[], movesOf: (state: State) => Move[]): Map<State, Move[]> {
  const cyclic = new Map<State, Move[]>();
  const order = new Map<State, number>();
  const open: State[] = [];

  function visit(state: State): number {
    const own = order.size;
    const depth = open.push(state) - 1;
    order.set(state, own);
    let lowest = own;
    for (const { to } of movesOf(state)) lowest = Math.min(lowest, order.get(to) ?? visit(to));
    if (lowest < own) return lowest;

    const component = new Set(open.splice(depth));
    for (const member of component) {
      order.set(member, Infinity);
      const inner = movesOf(member).filter(({ to }) => component.has(to));
      if (inner.length > 0) cyclic.set(member, inner);
    }
    return Infinity;
  }

  for (const state of states) if (!order.has(state)) visit(state);
  return cyclic;
}
